/* A queue of posted events. Consecutive posts of one event, author and site form a run. The
 * payloads of consecutive runs of one event form one array, so sites never change what subscribers
 * see. */
#pragma once
#include "bus/events.h"

enum { MAX_POSTS = 1 << 24, MAX_POST_BYTES = 1 << 30, WRITTEN_AHEAD = 1024 };

struct post_run {
    struct event *event; /* null if the run was dropped */
    struct author *author;
    const char *site;
    size_t first; /* the number of its first post; it ends where the next run starts */
    size_t payloads;
    size_t targets;
    bool targeted;
    bool foreign; /* it came from a shared bus, and does not go back */
};

/* What the last run was opened with, as the caller gave it. A call that repeats it has passed the
 * same checks, and only appends. */
struct post_key {
    uint64_t frame; /* calls->serial, so the same callback is running */
    const tw_type *type;
    const char *site;
    bool targeted;
};

struct posts {
    struct post_key open;
    size_t open_size;
    size_t open_until; /* there is room until `count` reaches this; zero when no run is open */
    size_t count;
    byte_array payloads;
    ARRAY(tw_entity) targets;
    ARRAY(struct post_run) runs;
};

static inline bool posts_repeats(const struct posts *posts, const struct post_key *key)
{
    return LIKELY(posts->open.frame == key->frame) && LIKELY(posts->open.type == key->type) &&
           LIKELY(posts->open.site == key->site) && LIKELY(posts->open.targeted == key->targeted) &&
           LIKELY(posts->count < posts->open_until);
}

/* Appends to the open run. `payload` may be null only if the event has no data. */
ALWAYS_INLINE void posts_repeat(struct posts *posts, tw_entity target, const void *payload)
{
    const size_t size = posts->open_size;
    const size_t at = posts->payloads.count;

    posts->count++;
    posts->payloads.count = at + size;
    if (!tw_is_null(target))
        array_put(&posts->targets, target);
    if (LIKELY(payload) && (LIKELY(size - 8 <= 8) || size)) {
        char *to = posts->payloads.items + at;

        __builtin_prefetch(to + WRITTEN_AHEAD, 1);
        memory_copy_value(to, payload, size);
    }
}

/* Appends `count` posts like `model`, whose offsets are ignored; null payloads are the defaults.
 * Closes the open run. TW_NO_MEMORY, or TW_FAILED if the queue is full. */
tw_status posts_append(struct posts *posts, const struct post_run *model, const tw_entity *targets,
                       const void *payloads, size_t count);

/* Opens the last run for posts that repeat `key`. */
void posts_open(struct posts *posts, const struct post_key *key);

static inline void posts_close(struct posts *posts)
{
    posts->open_until = 0;
}

static inline size_t posts_in_run(const struct posts *posts, size_t run)
{
    const size_t end =
        run + 1 < posts->runs.count ? posts->runs.items[run + 1].first : posts->count;

    return end - posts->runs.items[run].first;
}

/* The payloads and the targets of a run from its post number `skip` on; null if it has none. */
static inline const char *posts_payloads(const struct posts *posts, const struct post_run *run,
                                         size_t skip)
{
    const size_t size = run->event->layout.bytes;

    return size ? posts->payloads.items + run->payloads + skip * size : NULL;
}

static inline const tw_entity *posts_targets(const struct posts *posts, const struct post_run *run,
                                             size_t skip)
{
    return run->targeted ? posts->targets.items + run->targets + skip : NULL;
}

void posts_drop_event(struct posts *posts, const struct event *event);
void posts_swap(struct posts *a, struct posts *b);
void posts_clear(struct posts *posts);
void posts_free(struct posts *posts);
