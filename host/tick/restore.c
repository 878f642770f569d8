/* Reading what save.c wrote: first into storage of its own, which can fail, and then into
 * the world, which cannot. */
#include "base/text.h"
#include "io/saved_author.h"
#include "plugin/plugins.h"
#include "reflect/migration.h"
#include "reflect/saved_layout.h"
#include "tick/state.h"

#include <math.h>

struct restored {
    byte_array source; /* the bytes that the rest was read from; empty if it is not ready */
    uint32_t flags;
    struct clock clock;
    ARRAY(struct system_state) systems; /* like the schedule's `all` */
    ARRAY(enum system_switch) groups;   /* like its `groups` */
    struct map streams;
    struct posts posts;
    struct messages inputs;
    /* The posts or the input being read. */
    struct saved_layout saved;
    ARRAY(tw_entity) targets;
    byte_array values;
};

struct reading {
    tw_world *world;
    struct restored *into;
    struct reader reader;
};

void restored_free(struct restored *restored)
{
    if (!restored)
        return;
    array_free(&restored->source);
    array_free(&restored->systems);
    array_free(&restored->groups);
    map_free(&restored->streams);
    posts_free(&restored->posts);
    messages_free(&restored->inputs);
    saved_layout_free(&restored->saved);
    array_free(&restored->targets);
    array_free(&restored->values);
    memory_free(restored);
}

static double read_at_least(struct reader *reader, double least, const char *what)
{
    const double number = read_double(reader);

    if (!(number >= least))
        reader_damaged(reader, "%s is out of range", what);
    return number;
}

static void read_clock(struct reader *reader, struct clock *clock)
{
    clock->ticks = read_number(reader);
    clock->steps = read_number(reader);
    clock->behind = read_at_least(reader, -1, "the clock's remainder");
    clock->scale = read_at_least(reader, 0, "the time scale");
    clock->dropped = read_at_least(reader, 0, "the dropped time");
    clock->single_steps = (uint32_t)read_at_most(reader, UINT32_MAX, "the count of single steps");
    clock->paused = read_flag(reader);
    clock->announced_paused = read_flag(reader);
    if (clock->behind > 1 || !isfinite(clock->scale) || !isfinite(clock->dropped))
        reader_damaged(reader, "the clock is out of range");
}

static void read_systems(struct reading *reading)
{
    const struct schedule *schedule = &reading->world->ticking->schedule;
    struct reader *reader = &reading->reader;
    struct restored *into = reading->into;

    into->systems.count = into->groups.count = 0;
    if (!array_extend(&into->systems, schedule->all.count) ||
        !array_extend(&into->groups, schedule->groups.count))
        reader_no_memory(reader);
    for (size_t count = read_count(reader); count && reader_ok(reader); count--) {
        const char *name = read_text(reader);
        const struct system *system = schedule_find(schedule, NULL, name);
        const struct group *group = name_is_group(name) ? groups_find(schedule, name + 1) : NULL;
        struct system_state state;

        state.last_run = read_number(reader);
        state.elapsed = read_at_least(reader, 0, "a system's time");
        state.waited = (uint32_t)read_at_most(reader, UINT32_MAX - 1, "a system's wait");
        state.switched = (enum system_switch)read_at_most(reader, SWITCHED_OFF, "a switch");
        if (system && reader_ok(reader))
            into->systems.items[system->index] = state;
        if (group && reader_ok(reader))
            into->groups.items[group->index] = state.switched;
    }
}

static void read_streams(struct reader *reader, struct map *streams)
{
    map_clear(streams);
    for (size_t count = read_count(reader); count && reader_ok(reader); count--) {
        struct map_entry *entry = map_insert(streams, read_number(reader) | 1);

        if (entry)
            entry->number = read_number(reader);
        else
            reader_no_memory(reader);
    }
}

static void read_targets(struct reading *reading, size_t count)
{
    struct reader *reader = &reading->reader;

    reading->into->targets.count = 0;
    for (size_t i = 0; i < count && reader_ok(reader); i++) {
        tw_entity target;

        target.index = (uint32_t)read_at_most(reader, UINT32_MAX, "a handle");
        target.generation = (uint32_t)read_at_most(reader, UINT32_MAX, "a handle");
        if (!array_push(&reading->into->targets, target))
            reader_no_memory(reader);
    }
}

static bool report_loss(void *data, enum loss loss, const char *why)
{
    struct reading *reading = data;
    const char *name = reading->into->saved.layout.name;
    const uint32_t flags = reading->into->flags;

    if (!(flags & RESTORE_ALLOW_LOSS) || (loss == LOSS_OF_VALUE && (flags & RESTORE_KEEP_VALUES)))
        return reader_refuse(&reading->reader, "a pending \"%s\" would lose data: %s", name, why);
    log_line(&reading->world->logger, TW_WARNING, NULL, "a pending \"%s\" lost data: %s", name,
             why);
    return true;
}

/* Leaves the values, in the layout `to`, in the storage for those being read. */
static void convert(struct reading *reading, const tw_type *to, const char *values, size_t count)
{
    struct restored *into = reading->into;

    if (count * to->bytes > MAX_POST_BYTES)
        reader_refuse(&reading->reader, "too many \"%s\" are pending", to->name);
    else if (!array_reserve(&into->values, count * to->bytes + 1) ||
             migration_run(into->values.items, to, values, &into->saved.layout, count,
                           &(struct loss_policy){report_loss, reading}) == TW_NO_MEMORY)
        reader_no_memory(&reading->reader);
}

static void keep_posts(struct reading *reading, struct post_run *run, size_t count)
{
    struct restored *into = reading->into;

    if (run->site)
        run->site = text_intern(&reading->world->authors.texts, run->site);

    const tw_status status =
        posts_append(&into->posts, run, into->targets.items, into->values.items, count);
    if (status == TW_NO_MEMORY)
        reader_no_memory(&reading->reader);
    else if (status != TW_OK)
        reader_damaged(&reading->reader, "too many posts are pending");
}

static void keep_input(struct reading *reading, const struct post_run *run, const tw_type *layout,
                       uint64_t step)
{
    struct restored *into = reading->into;
    const struct message input = {
        .layout = inputs_layout(&reading->world->ticking->inputs, layout),
        .author = run->author,
        .entity = into->targets.items[0],
        .is_event = run->event,
        .step = step,
        .count = 1,
    };

    if (!input.layout || !messages_add(&into->inputs, &input, into->values.items))
        reader_no_memory(&reading->reader);
}

/* The layout that the world now has for what is being read; null if it has none. */
static const tw_type *present_layout(struct reading *reading, bool is_event, struct post_run *run)
{
    const char *name = reading->into->saved.layout.name;
    const struct events *events = &reading->world->ticking->bus.events;
    const struct type *type = NULL;
    struct error error;

    if (is_event)
        run->event = events_find(events, name);
    else
        type = outside_component(reading->world, name, &error);
    if (type || (run->event && !run->event->builtin))
        return type ? &type->layout : &run->event->layout;
    report_loss(reading, LOSS_OF_PLACE,
                is_event ? "no plugin registers that event" : error.message);
    return NULL;
}

static void read_pending(struct reading *reading, bool is_input)
{
    struct reader *reader = &reading->reader;
    struct restored *into = reading->into;
    struct post_run run = {.author = authors_read(&reading->world->authors, &reading->reader)};

    run.site = read_optional_text(reader);

    const uint64_t flags = read_at_most(reader, SAVED_FLAGS, "the flags of a post or an input");
    const uint64_t step = flags & SAVED_STEP ? read_number(reader) : 0;
    run.targeted = flags & SAVED_TARGETED;
    run.foreign = flags & SAVED_FOREIGN;
    if (!layout_read(reader, &into->saved, false))
        return;

    const size_t count = read_at_most(reader, is_input ? 1 : MAX_POSTS, "the count of posts");
    if (!count || !(flags & (is_input ? SAVED_TARGETED : SAVED_EVENT)))
        reader_damaged(reader, "a pending post or input is malformed");
    read_targets(reading, run.targeted ? count : 0);

    const char *values = read_bytes(reader, count * into->saved.layout.bytes, 1);
    if (!reader_ok(reader) || (is_input && (into->flags & RESTORE_KEEP_INPUTS)))
        return;

    const tw_type *layout = present_layout(reading, flags & SAVED_EVENT, &run);
    if (!layout)
        return;
    convert(reading, layout, values, count);
    if (reader_ok(reader) && is_input)
        keep_input(reading, &run, layout, step);
    else if (reader_ok(reader))
        keep_posts(reading, &run, count);
}

static void read_all(struct reading *reading)
{
    struct reader *reader = &reading->reader;
    struct restored *into = reading->into;

    read_clock(reader, &into->clock);
    read_systems(reading);
    read_streams(reader, &into->streams);
    posts_clear(&into->posts);
    for (size_t count = read_count(reader); count && reader_ok(reader); count--)
        read_pending(reading, false);
    messages_clear(&into->inputs);
    for (size_t count = read_count(reader); count && reader_ok(reader); count--)
        read_pending(reading, true);
    if (reader->at != reader->end)
        reader_damaged(reader, "bytes follow the pending inputs");
}

static tw_status prepare(tw_world *world, const char *bytes, size_t size, uint32_t flags,
                         struct error *error)
{
    struct ticking *ticking = world->ticking;

    if (!ticking->restored)
        ticking->restored = memory_zeroed(1, sizeof *ticking->restored);
    if (!ticking->restored)
        return error_no_memory(error);

    struct reading reading = {world, ticking->restored, {bytes, bytes + size, error}};
    reading.into->source.count = 0;
    reading.into->flags = flags;
    read_all(&reading);
    if (reader_ok(&reading.reader) && !array_append(&reading.into->source, bytes, size))
        error_no_memory(error);
    return error->status;
}

static void commit(struct ticking *ticking, struct restored *restored)
{
    const struct map streams = ticking->streams;

    if (restored->flags & RESTORE_KEEP_INPUTS) {
        ticking->clock.ticks = restored->clock.ticks;
        ticking->clock.steps = restored->clock.steps;
    } else {
        ticking->clock = restored->clock;
        ticking->dropped_when_reported = restored->clock.dropped;
        messages_swap(inputs_lock(&ticking->inputs), &restored->inputs);
        inputs_unlock(&ticking->inputs);
    }
    for (size_t i = 0; i < restored->systems.count; i++)
        ticking->schedule.all.items[i]->state = restored->systems.items[i];
    for (size_t i = 0; i < restored->groups.count; i++)
        ticking->schedule.groups.items[i]->switched = restored->groups.items[i];
    groups_apply_switches(&ticking->schedule);
    ticking->streams = restored->streams;
    restored->streams = streams;
    posts_swap(&ticking->outbox.posts, &restored->posts);
    restored->source.count = 0;
}

static bool is_prepared(const struct restored *restored, const void *bytes, size_t size,
                        uint32_t flags)
{
    return restored && size && restored->flags == flags && restored->source.count == size &&
           memcmp(restored->source.items, bytes, size) == 0;
}

tw_status ticking_restore(tw_world *world, const void *bytes, size_t size, uint32_t flags,
                          struct error *error)
{
    struct ticking *ticking = world->ticking;
    const uint32_t manner = flags & ~(uint32_t)RESTORE_CHECK_ONLY;

    error->status = TW_OK;
    if (!is_prepared(ticking->restored, bytes, size, manner) &&
        prepare(world, bytes, size, manner, error) != TW_OK)
        return error->status;
    if (!(flags & RESTORE_CHECK_ONLY))
        commit(ticking, ticking->restored);
    return TW_OK;
}
