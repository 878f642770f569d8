#include "snapshot/history.h"

#include "tick/outside.h"
#include "tick/ticking.h"

#include <inttypes.h>
#include <tickwell/clock.h>

/* A paused world ticks without end; beyond this many, idle ticks are merged. */
enum { MOST_TICKS_PER_STEP = 256 };

static const struct attachment_kind history_kind;

static void free_step(struct kept_step *step)
{
    snapshot_free(step->snapshot);
    array_free(&step->shares);
}

static void keep_oldest(struct history *history, size_t steps, size_t ticks)
{
    for (; history->steps.count > steps; history->steps.count--)
        free_step(&array_last(&history->steps));
    for (; history->ticks.count > ticks; history->ticks.count--)
        kept_items_free(&array_last(&history->ticks).items);
}

static void forget_if_untrue(struct history *history)
{
    const uint64_t restores = snapshot_restore_count(history->world);

    if (history->resimulating || (restores == history->restores && !history->has_gap))
        return;
    keep_oldest(history, 0, 0);
    kept_items_clear(&history->open.items);
    history->restores = restores;
    history->has_gap = false;
}

struct history *history_of(const tw_world *world)
{
    struct history *history = world_attachment(world, &history_kind);

    if (history)
        forget_if_untrue(history);
    return history;
}

const struct kept_step *history_step(const struct history *history, uint64_t step)
{
    if (!history || !history->steps.count || step < history->steps.items[0].number ||
        step > array_last(&history->steps).number)
        return NULL;
    return &history->steps.items[step - history->steps.items[0].number];
}

struct kept_tick *history_tick(struct history *history, uint64_t step)
{
    size_t low = 0;

    for (size_t high = history->ticks.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const struct kept_tick *tick = &history->ticks.items[middle];

        if (step < tick->first_step + tick->steps)
            high = middle;
        else
            low = middle + 1;
    }
    return low < history->ticks.count ? &history->ticks.items[low] : &history->open;
}

void history_cut(struct history *history, uint64_t step)
{
    struct kept_tick *tick = history_tick(history, step);
    size_t ticks = (size_t)(tick - history->ticks.items) + 1;

    tick->steps = (uint32_t)(step - tick->first_step);
    tick->halts = true;
    kept_items_settle(&tick->items);
    while (tick->items.list.count &&
           item_rank(&array_last(&tick->items.list).item) > (uint64_t)tick->steps * 2)
        tick->items.list.count--;
    kept_items_clear(&history->open.items);
    if (!tick->steps) {
        const struct kept_tick open = history->open;

        /* What was sent before that tick now comes before the next. */
        history->open = *tick;
        *tick = open;
        ticks--;
    }
    keep_oldest(history, (size_t)(step - history->steps.items[0].number), ticks);
}

static void note_gap(struct history *history, const char *reason)
{
    if (!history->has_complained)
        log_line(&history->world->logger, TW_ERROR, NULL, "cannot keep steps for a rewind: %s",
                 reason);
    history->has_gap = history->has_complained = true;
}

/* Adds a step, with the memory of one that is no longer needed. False without memory. */
static bool add_step(struct history *history, uint64_t number)
{
    struct kept_step spare = {0};

    while (history->steps.count >= history->length &&
           history->steps.items[0].number < history->pinned) {
        free_step(&spare);
        spare = history->steps.items[0];
        queue_drop_first(&history->steps);
    }
    spare.number = number;
    spare.snapshot = spare.snapshot ? spare.snapshot : snapshot_new(history->world, HOST_OWNER);
    if (!spare.snapshot || !queue_reserve_one(&history->steps)) {
        free_step(&spare);
        return false;
    }
    array_put(&history->steps, spare);
    return true;
}

static void keep_step(struct history *history, uint32_t earlier_in_tick)
{
    const uint64_t number = tw_step_number(tw_world_context(history->world));
    struct error error;

    if (!history->resimulating) {
        if (!add_step(history, number)) {
            note_gap(history, "out of memory");
            return;
        }
        history->open.first_step = number - earlier_in_tick;
    }

    struct kept_step *step = &history->steps.items[number - history->steps.items[0].number];
    if (snapshot_take(history->world, step->snapshot, 0, &error))
        note_gap(history, error.message);
    else if (history->keeps_checksums &&
             !world_checksum(history->world, &step->checksum, &step->shares))
        note_gap(history, "out of memory");
    else
        history->has_complained = false;
}

static bool is_idle(const struct kept_tick *tick)
{
    return !tick->steps && !tick->items.list.count;
}

static void keep_tick(struct history *history, const struct tick_script *record)
{
    const uint64_t now = tw_step_number(tw_world_context(history->world));
    const uint64_t oldest = history->steps.count ? history->steps.items[0].number : now;
    struct kept_tick *open = &history->open;

    open->dt = record->dt;
    open->halts = false;
    open->steps = record->steps;
    open->first_step = now - record->steps;
    if (history->ticks.count > history->steps.count * MOST_TICKS_PER_STEP && is_idle(open) &&
        is_idle(&array_last(&history->ticks))) {
        array_last(&history->ticks).dt += open->dt;
        return;
    }
    if (!queue_reserve_one(&history->ticks)) {
        note_gap(history, "out of memory");
        return;
    }
    array_put(&history->ticks, *open);
    *open = (struct kept_tick){0};
    while (history->ticks.count &&
           history->ticks.items[0].first_step + history->ticks.items[0].steps <= oldest) {
        kept_items_free(&open->items);
        *open = history->ticks.items[0];
        kept_items_clear(&open->items);
        queue_drop_first(&history->ticks);
    }
}

static void notice(void *data, const struct probe_note *note)
{
    struct history *history = data;
    const bool step_begins = note->kind == PROBE_STEP && !note->ends;
    const bool tick_ends = note->kind == PROBE_TICK && note->ends;

    history->has_gap |= note->kind == PROBE_RELOAD || note->kind == PROBE_REWRITE;
    if (!step_begins && !tick_ends && note->kind != PROBE_OUTSIDE)
        return;
    forget_if_untrue(history);
    if (step_begins)
        keep_step(history, note->script->steps);
    else if (history->resimulating)
        return;
    else if (tick_ends)
        keep_tick(history, note->script);
    else if (!kept_items_add(&history->open.items, &history->world->authors.texts, *note->item))
        note_gap(history, "out of memory");
}

/* Listens only while somebody wants steps kept. False without memory. */
static bool apply_requests(struct history *history)
{
    const struct probe probe = {notice, history};
    uint32_t length = 0;

    for (size_t owner = 0; owner < history->requests.count; owner++)
        length = (uint32_t)larger(length, history->requests.items[owner]);
    if (length && !history->length && !ticking_add_probe(history->world, &probe))
        return false;
    if (!length) {
        ticking_remove_probe(history->world, &probe);
        history->has_gap = true;
        forget_if_untrue(history);
    }
    history->length = length;
    return true;
}

/* Kept inputs have no layouts of their own, so none can outlast a plugin. */
static void drop_owner(void *data, owner_id owner)
{
    struct history *history = data;

    if (owner < history->requests.count)
        history->requests.items[owner] = 0;
    (void)apply_requests(history); /* it can only shrink */
    history->has_gap = true;
    forget_if_untrue(history);
}

/* The snapshots are left to the world, which may have freed them already. */
static void history_free(void *data)
{
    struct history *history = data;

    for (size_t i = 0; i < history->steps.count; i++)
        array_free(&history->steps.items[i].shares);
    keep_oldest(history, history->steps.count, 0);
    kept_items_free(&history->open.items);
    array_free(&history->requests);
    queue_free(&history->steps);
    queue_free(&history->ticks);
    array_free(&history->script);
    memory_free(history);
}

static void history_start(void *data, tw_world *world)
{
    *(struct history *)data = (struct history){.world = world, .pinned = NO_STEP};
}

static const struct attachment_kind history_kind = {sizeof(struct history), history_start,
                                                    history_free, drop_owner};

tw_status tw_keep_steps(tw_context *tw, uint32_t count)
{
    const owner_id owner = tw->author->owner;

    if (!snapshots_allow_objects(tw, __func__))
        return TW_MISUSE;

    struct history *history = world_need(tw->world, &history_kind);
    if (history && array_extend(&history->requests, (size_t)owner + 1)) {
        history->requests.items[owner] = count;
        if (apply_requests(history))
            return TW_OK;
        history->requests.items[owner] = 0;
    }
    return context_no_memory(tw);
}

uint64_t tw_oldest_step(tw_context *tw)
{
    const struct history *history =
        snapshots_allow_objects(tw, __func__) ? history_of(tw->world) : NULL;

    return history && history->steps.count ? history->steps.items[0].number : tw_step_number(tw);
}

bool history_keep_checksums(tw_world *world)
{
    struct history *history = world_need(world, &history_kind);

    if (history)
        history->keeps_checksums = true;
    return history != NULL;
}

static void show_shares(const checksum_parts *shares, tw_share_fn *visit, void *data)
{
    for (size_t i = 0; visit && i < shares->count; i++)
        visit(data, shares->items[i].name, shares->items[i].is_state, shares->items[i].value);
}

tw_status tw_kept_checksum(tw_context *tw, uint64_t step, uint64_t *checksum, tw_share_fn *visit,
                           void *data)
{
    struct error error;

    if (!snapshots_allow_objects(tw, __func__))
        return TW_MISUSE;
    if (!checksum)
        return calls_misuse(context_calls(tw), __func__, "the place for the checksum is null");

    const struct kept_step *kept = history_step(history_of(tw->world), step);
    if (kept && kept->shares.count) {
        *checksum = kept->checksum;
        show_shares(&kept->shares, visit, data);
        return TW_OK;
    }
    if (step != tw_step_number(tw) || step != outside_next_step(tw->world)) {
        error_set(&error, TW_BAD_INPUT, "step %" PRIu64 " %s", step,
                  kept ? "was kept without TW_KEEP_CHECKSUMS" : "is not kept");
        return context_refuse(tw, &error);
    }

    checksum_parts shares = {0};
    const bool taken = world_checksum(tw->world, checksum, &shares);
    if (taken)
        show_shares(&shares, visit, data);
    array_free(&shares);
    return taken ? TW_OK : context_no_memory(tw);
}
