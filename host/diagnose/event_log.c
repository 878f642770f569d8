#include "diagnose/event_log.h"

#include "reflect/layout.h"
#include "snapshot/history.h"
#include "tick/ticking.h"

enum { KEPT_EVENTS = 256, KEPT_OF_A_KIND = 64, MOST_PAYLOAD_BYTES = 255, PAYLOAD_TEXT_SIZE = 8192 };

/* The payload becomes text only if somebody asks: few events stay long enough. */
struct kept_event {
    tw_event_info info;    /* without the name and the payload */
    const tw_type *layout; /* as it was when the event was sent */
    bool in_tick;
    bool in_step;
    char payload[MOST_PAYLOAD_BYTES];
};

/* The newest few of a stream of events. */
struct event_ring {
    QUEUE(struct kept_event) events;
    size_t most;
};

typedef bool event_test_fn(const struct kept_event *event, struct moment now);

/* How many events of a kind were sent from the start of one step to the start of the next. */
struct tally {
    uint64_t steps_begun;
    uint64_t count;
};

struct kind {
    /* Copies of each layout that it has had, so that a reload leaves earlier payloads readable. */
    ARRAY(tw_type *) layouts;
    bool layout_is_current;
    uint64_t count;
    ARRAY(struct tally) tallies; /* the part of `count` that a rewind can still take back */
    struct event_ring newest;
};

struct event_log {
    tw_world *world;
    uint64_t next_number;
    uint64_t counted_since;
    uint64_t oldest_step; /* that a rewind can reach */
    bool in_step;
    struct event_ring newest;
    ARRAY(struct kind) kinds;
    struct map by_name; /* one more than an index */
};

/* Pushes the oldest out of a full ring. False without memory. */
static bool event_ring_add(struct event_ring *ring, const struct kept_event *event)
{
    if (ring->events.count == ring->most)
        queue_drop_first(&ring->events);
    if (!queue_reserve_one(&ring->events))
        return false;
    array_put(&ring->events, *event);
    return true;
}

/* The undone need not be the newest: observers may send events while a restore ends. */
static void event_ring_drop(struct event_ring *ring, event_test_fn *is_undone, struct moment now)
{
    size_t kept = 0;

    for (size_t i = 0; i < ring->events.count; i++) {
        if (!is_undone(&ring->events.items[i], now))
            ring->events.items[kept++] = ring->events.items[i];
    }
    ring->events.count = kept;
}

static size_t event_ring_visit(const struct event_ring *ring, tw_context *tw,
                               tw_event_info_fn *visit, void *data)
{
    char text[PAYLOAD_TEXT_SIZE];

    for (size_t i = 0; visit && i < ring->events.count; i++) {
        const struct kept_event *kept = &ring->events.items[i];
        tw_event_info info = kept->info;

        info.event = kept->layout->name;
        info.payload_bytes = kept->layout->bytes;
        if (info.payload_bytes && info.payload_bytes <= MOST_PAYLOAD_BYTES &&
            tw_format_value(kept->layout, kept->payload, text, sizeof text) < sizeof text)
            info.payload = text;
        visit(tw, &info, data);
    }
    return ring->events.count;
}

struct event_log *event_log_new(tw_world *world)
{
    const struct event_log log = {.world = world,
                                  .counted_since = tw_step_number(tw_world_context(world)),
                                  .newest.most = KEPT_EVENTS};

    return memory_duplicate(&log, sizeof log);
}

void event_log_free(struct event_log *log)
{
    if (!log)
        return;
    for (size_t i = 0; i < log->kinds.count; i++) {
        struct kind *kind = &log->kinds.items[i];

        for (size_t j = 0; j < kind->layouts.count; j++)
            memory_free(kind->layouts.items[j]);
        array_free(&kind->layouts);
        array_free(&kind->tallies);
        queue_free(&kind->newest.events);
    }
    queue_free(&log->newest.events);
    array_free(&log->kinds);
    map_free(&log->by_name);
    memory_free(log);
}

static struct kind *find_kind(const struct event_log *log, const char *name)
{
    const struct map_entry *entry = map_find_text(&log->by_name, name);

    return entry ? &log->kinds.items[entry->number - 1] : NULL;
}

static bool update_layout(struct kind *kind, const tw_type *type)
{
    struct error difference;

    if (!kind->layouts.count || !layout_equal(array_last(&kind->layouts), type, &difference)) {
        tw_type *copy = array_reserve_more(&kind->layouts, 1) ? layout_copy(type) : NULL;

        if (!copy)
            return false;
        array_put(&kind->layouts, copy);
    }
    kind->layout_is_current = true;
    return true;
}

static struct kind *add_kind(struct event_log *log, const tw_type *type)
{
    struct kind kind = {.newest.most = KEPT_OF_A_KIND};

    if (!array_reserve_more(&log->kinds, 1) || !update_layout(&kind, type)) {
        array_free(&kind.layouts);
        return NULL;
    }

    struct map_entry *entry = map_insert_text(&log->by_name, kind.layouts.items[0]->name);
    array_put(&log->kinds, kind);
    if (entry)
        entry->number = log->kinds.count;
    return entry ? &array_last(&log->kinds) : NULL;
}

static uint64_t steps_begun(const struct kept_event *event)
{
    return event->info.step + event->in_step;
}

static bool count_event(const struct event_log *log, struct kind *kind, uint64_t begun)
{
    if (!kind->tallies.count || array_last(&kind->tallies).steps_begun != begun) {
        while (kind->tallies.count && kind->tallies.items[0].steps_begun <= log->oldest_step)
            array_remove(&kind->tallies, 0);
        if (!array_push(&kind->tallies, (struct tally){.steps_begun = begun}))
            return false;
    }
    array_last(&kind->tallies).count++;
    kind->count++;
    return true;
}

static bool keep(struct event_log *log, const struct probe_note *note)
{
    tw_context *tw = tw_world_context(log->world);
    struct kind *kind = find_kind(log, note->type->name);
    const size_t bytes = note->type->bytes;

    if (!kind)
        kind = add_kind(log, note->type);
    if (!kind || (!kind->layout_is_current && !update_layout(kind, note->type)))
        return false;

    struct kept_event event = {
        .info = {.number = log->next_number++,
                 .tick = tw_tick_number(tw),
                 .step = tw_step_number(tw),
                 .target = note->target,
                 .origin = {note->author->plugin, note->author->name,
                            changes_site(&log->world->changes, note->site)},
                 .posted = note->kind == PROBE_POST},
        .layout = array_last(&kind->layouts),
        .in_tick = ticking_is_in_tick(log->world),
        .in_step = log->in_step,
    };
    if (bytes && bytes <= MOST_PAYLOAD_BYTES)
        values_fill(event.payload, bytes, 1, note->payload ? note->payload : note->type->defaults);
    return count_event(log, kind, steps_begun(&event)) && event_ring_add(&kind->newest, &event) &&
           event_ring_add(&log->newest, &event);
}

bool event_log_probe(struct event_log *log, const struct probe_note *note)
{
    if (note->kind == PROBE_STEP)
        log->in_step = !note->ends;
    if (note->kind == PROBE_STEP && note->ends)
        log->oldest_step = tw_oldest_step(tw_world_context(log->world));
    return (note->kind != PROBE_EMIT && note->kind != PROBE_POST) || keep(log, note);
}

void event_log_doubt_layouts(struct event_log *log)
{
    for (size_t i = 0; i < log->kinds.count; i++)
        log->kinds.items[i].layout_is_current = false;
}

/* A kept step starts inside its tick, after the input phase. */
static bool follows_start_of_step(const struct kept_event *event, struct moment now)
{
    return steps_begun(event) > now.step;
}

static bool follows_start_of_tick(const struct kept_event *event, struct moment now)
{
    return moment_follows((struct moment){event->info.tick, event->info.step, event->in_tick}, now);
}

static void take_back_tallies(struct kind *kind, uint64_t step)
{
    size_t kept = 0;

    for (size_t i = 0; i < kind->tallies.count; i++) {
        const struct tally tally = kind->tallies.items[i];

        if (tally.steps_begun > step)
            kind->count -= tally.count;
        else
            kind->tallies.items[kept++] = tally;
    }
    kind->tallies.count = kept;
}

/* Any snapshot but that of a kept step may be from anywhere, so counting starts again. */
void event_log_rewind(struct event_log *log, struct moment now)
{
    const struct history *history = history_of(log->world);
    const bool to_kept_step = history && history->resimulating;
    event_test_fn *is_undone = to_kept_step ? follows_start_of_step : follows_start_of_tick;

    event_ring_drop(&log->newest, is_undone, now);
    for (size_t i = 0; i < log->kinds.count; i++) {
        struct kind *kind = &log->kinds.items[i];

        event_ring_drop(&kind->newest, is_undone, now);
        if (to_kept_step)
            take_back_tallies(kind, now.step);
        else
            kind->count = kind->tallies.count = 0;
    }
    if (!to_kept_step)
        log->oldest_step = now.step;
    if (!to_kept_step || now.step < log->counted_since)
        log->counted_since = now.step;
}

size_t event_log_visit(const struct event_log *log, tw_context *tw, const char *name,
                       tw_event_info_fn *visit, void *data)
{
    if (!name)
        return event_ring_visit(&log->newest, tw, visit, data);

    const struct kind *kind = find_kind(log, name);
    return kind ? event_ring_visit(&kind->newest, tw, visit, data) : 0;
}

size_t event_log_visit_kinds(const struct event_log *log, tw_context *tw, tw_event_kind_fn *visit,
                             void *data)
{
    for (size_t i = 0; visit && i < log->kinds.count; i++) {
        const struct kind *kind = &log->kinds.items[i];
        const tw_event_kind_info info = {kind->layouts.items[0]->name, kind->count,
                                         log->counted_since};

        visit(tw, &info, data);
    }
    return log->kinds.count;
}
