#include "bus/posts.h"

static bool continues(const struct posts *posts, const struct post_run *model)
{
    const struct post_run *last = posts->runs.count ? &array_last(&posts->runs) : NULL;

    return last && last->event == model->event && last->author == model->author &&
           last->site == model->site && last->targeted == model->targeted &&
           last->foreign == model->foreign;
}

tw_status posts_append(struct posts *posts, const struct post_run *model, const tw_entity *targets,
                       const void *payloads, size_t count)
{
    const tw_type *layout = &model->event->layout;

    posts_close(posts);

    const size_t start = round_up(posts->payloads.count, larger(layout->alignment, 1));
    const size_t bytes = count * layout->bytes;
    if (count > MAX_POSTS - posts->count || start + bytes > MAX_POST_BYTES)
        return TW_FAILED;
    if (!array_reserve_more(&posts->runs, 1) || !array_reserve(&posts->payloads, start + bytes) ||
        !array_reserve_more(&posts->targets, model->targeted ? count : 0))
        return TW_NO_MEMORY;

    if (!continues(posts, model)) {
        struct post_run run = *model;

        run.first = posts->count;
        run.payloads = start;
        run.targets = posts->targets.count;
        array_put(&posts->runs, run);
    }
    if (bytes && payloads)
        memcpy(posts->payloads.items + start, payloads, bytes);
    else if (bytes)
        values_fill(posts->payloads.items + start, layout->bytes, count, layout->defaults);
    for (size_t i = 0; model->targeted && i < count; i++)
        array_put(&posts->targets, targets[i]);
    posts->payloads.count = start + bytes;
    posts->count += count;
    return TW_OK;
}

void posts_open(struct posts *posts, const tw_tray_ *key)
{
    const struct post_run *run = &array_last(&posts->runs);
    const size_t size = run->event->layout.bytes;
    const size_t free_bytes =
        smaller(posts->payloads.capacity, MAX_POST_BYTES) - posts->payloads.count;
    tw_tray_ *tray = &posts->tray;

    *tray = *key;
    tray->count = &posts->count;
    tray->first = posts->count;
    tray->room = MAX_POSTS - posts->count;
    if (size) {
        tray->room = smaller(tray->room, free_bytes / size);
        tray->values = posts->payloads.items + posts->payloads.count;
    }
    if (run->targeted) {
        tray->room = smaller(tray->room, posts->targets.capacity - posts->targets.count);
        tray->entities = posts->targets.items + posts->targets.count;
    }
}

void posts_close(struct posts *posts)
{
    if (posts->tray.request) {
        const struct post_run *run = &array_last(&posts->runs);
        const size_t added = posts->count - posts->tray.first;

        posts->payloads.count += added * run->event->layout.bytes;
        posts->targets.count += run->targeted ? added : 0;
    }
    posts->tray.request = TW_NO_REQUEST_;
}

static bool picks(const struct post_filter *filter, const tw_entity *target)
{
    return target && filter->picks(filter->tw, *target, filter->data);
}

bool posts_split(struct posts *posts, const struct post_filter *filter, struct posts *picked)
{
    struct posts others = {0};
    bool has_any = false, has_memory = true;

    posts_close(posts);
    for (size_t i = 0; !has_any && i < posts->targets.count; i++)
        has_any = picks(filter, &posts->targets.items[i]);
    for (size_t r = 0; has_any && has_memory && r < posts->runs.count; r++) {
        const struct post_run *run = &posts->runs.items[r];

        for (size_t i = 0; run->event && has_memory && i < posts_in_run(posts, r); i++) {
            const tw_entity *target = posts_targets(posts, run, i);

            has_memory = posts_append(picks(filter, target) ? picked : &others, run, target,
                                      posts_payloads(posts, run, i), 1) == TW_OK;
        }
    }
    if (has_any && has_memory)
        posts_swap(posts, &others);
    posts_free(&others);
    return has_memory;
}

void posts_drop_event(struct posts *posts, const struct event *event)
{
    posts_close(posts);
    for (size_t i = 0; i < posts->runs.count; i++) {
        if (posts->runs.items[i].event == event)
            posts->runs.items[i].event = NULL;
    }
}

void posts_swap(struct posts *a, struct posts *b)
{
    posts_close(a);
    posts_close(b);

    const struct posts kept = *a;
    *a = *b;
    *b = kept;
}

void posts_clear(struct posts *posts)
{
    posts_close(posts);
    posts->count = 0;
    posts->payloads.count = 0;
    posts->targets.count = 0;
    posts->runs.count = 0;
}

void posts_free(struct posts *posts)
{
    posts_clear(posts);
    array_free(&posts->payloads);
    array_free(&posts->targets);
    array_free(&posts->runs);
}
