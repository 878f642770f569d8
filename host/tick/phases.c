/* Running the systems of a phase. */
#include "change/watching.h"
#include "store/usage.h"
#include "store/via.h"
#include "tick/state.h"

/* What all systems of one run of a phase have in common. */
struct turn {
    tw_world *world;
    uint32_t limits;
    const char *limited_as;
    float alpha;
};

static struct turn turn_of(tw_world *world, tw_phase phase)
{
    const uint32_t only_transient = NO_CHANGES | NO_WRITES | NO_SUBMIT;

    if (phase == TW_INPUT)
        return (struct turn){world, READ_ONLY, "an input system", 0};
    if (phase == TW_RENDER)
        return (struct turn){world, only_transient, "a render system",
                             clock_alpha(&world->ticking->clock)};
    if (phase != TW_FIXED && (world->options.flags & TW_STRICT))
        return (struct turn){world, only_transient,
                             "an update or late system when strict is on, since the result would "
                             "depend on frame times",
                             0};
    return (struct turn){.world = world, .limits = phase == TW_FIXED ? IN_SIMULATION : 0};
}

static enum sight sight_of(const struct turn *turn)
{
    return turn->limits & IN_SIMULATION ? SEES_SIMULATION : SEES_ALL;
}

/* The callbacks of a run share a frame; a new serial ends what the last one left open. */
ALWAYS_INLINE void call(struct calls *calls, const struct callback *callback, const tw_batch *batch)
{
    ((tw_batch_fn *)callback->function)(callback->context, batch);
    calls->frame->serial = ++calls->serial;
}

NEVER_INLINE static void call_with_no_rows(struct calls *calls, const struct system *system,
                                           const struct callback *callback)
{
    const tw_batch *model = &system->cursor.view.batch;
    const struct view view = {.batch = {.context = model->context,
                                        .data = model->data,
                                        .dt = model->dt,
                                        .alpha = model->alpha},
                              .query = system->definition.query};

    if (!calls_failed(calls))
        call(calls, callback, &view.batch);
}

/* Rows that fail a via term make many short batches, so those of a block get a loop of their own.
 */
NEVER_INLINE static void run_via_batches(struct calls *calls, struct system *system)
{
    struct cursor *cursor = &system->cursor;

    via_prepare(system->definition.query);
    while (!calls_failed(calls) && cursor_next(cursor)) {
        const size_t count = cursor->filter.batch_count;

        call(calls, &system->definition.run, &cursor->view.batch);
        for (size_t i = cursor->filter.next_batch; i < count && !calls_failed(calls); i++) {
            cursor_show_batch(cursor, i);
            call(calls, &system->definition.run, &cursor->view.batch);
        }
    }
}

/* For a system that has jobs, a filter or local entities. */
NEVER_INLINE static void run_any_batches(tw_world *world, struct system *system, uint32_t limits)
{
    struct calls *calls = &world->thread.calls;
    struct cursor *cursor = &system->cursor;
    /* Local entities have lived through the time that a rewind repeats. */
    const enum sight sight =
        (limits & IN_SIMULATION) || world->changes.is_repeating ? SEES_SIMULATION : SEES_ALL;

    cursor_rewind(cursor, sight);
    cursor->filter.gathers = !(system->info.flags & TW_PARALLEL);
    if (system->info.flags & TW_PARALLEL) {
        jobs_run(world, system, sight);
    } else if (system->definition.query->via.count) {
        run_via_batches(calls, system);
    } else {
        while (!calls_failed(calls) && cursor_next(cursor))
            call(calls, &system->definition.run, &cursor->view.batch);
    }
}

ALWAYS_INLINE void run_batches(tw_world *world, struct system *system, struct frame *frame)
{
    struct calls *calls = &world->thread.calls;
    struct cursor *cursor = &system->cursor;
    const tw_query *query = system->definition.query;
    const uint32_t limits = frame->limits;

    if (!query) {
        if (!calls_failed(calls))
            call(calls, &system->definition.run, &cursor->view.batch);
        return;
    }
    cursor->changed_since = frame->changed_since;
    frame->limits |= NO_SUBMIT;
    if (UNLIKELY((system->info.flags & TW_PARALLEL) || query_is_filtered(query) ||
                 query->local_tables)) {
        run_any_batches(world, system, limits);
    } else {
        cursor->next_table = cursor->hidden_tables = 0;
        while (!calls_failed(calls) && cursor_next_whole(cursor))
            call(calls, &system->definition.run, &cursor->view.batch);
    }
    frame->limits = limits;
}

/* Only a world with ghosts is ever AMID_STEP. */
NEVER_INLINE static bool is_met(const struct turn *turn, const struct system *system,
                                const tw_query *required)
{
    struct cursor cursor;

    cursor_start(&cursor, required, system->state.last_run);
    cursor_rewind(&cursor, sight_of(turn));

    const bool has_match = cursor_next(&cursor);
    return turn->world->store.step_part == AMID_STEP
               ? ticking_fire_requirement(turn->world, has_match)
               : has_match;
}

NEVER_INLINE static bool groups_are_met(const struct turn *turn, const struct system *system)
{
    for (size_t i = 0; i < system->groups.count; i++) {
        const tw_query *required = system_group(system, i)->required;

        if (required && !is_met(turn, system, required))
            return false;
    }
    return true;
}

NEVER_INLINE static bool is_gated_by_modified(const struct system *system)
{
    bool is_gated = system->definition.required && system->definition.required->modified;

    for (size_t i = 0; i < system->groups.count; i++) {
        const tw_query *required = system_group(system, i)->required;

        is_gated |= required && required->modified;
    }
    return is_gated;
}

NEVER_INLINE static bool asks_modified(const tw_world *world, const struct system *system)
{
    const tw_query *query = system->definition.query;

    return (query && query->modified) || is_gated_by_modified(system) ||
           queries_ask_modified(&world->store, system->author->owner);
}

NEVER_INLINE static void compare(tw_world *world)
{
    if (!watching_compare(&world->changes))
        watching_fail(&world->changes);
}

/* Returns whether the system has all that it requires, and compares the watched values that it asks
 * about. */
NEVER_INLINE static bool prepare_run(const struct turn *turn, const struct system *system)
{
    tw_world *world = turn->world;
    const struct system_definition *definition = &system->definition;

    if (changes_are_watched(&world->changes) && is_gated_by_modified(system))
        compare(world);
    if (definition->required && !is_met(turn, system, definition->required))
        return false;
    if (system->groups.count && !groups_are_met(turn, system))
        return false;
    if (changes_are_watched(&world->changes) && asks_modified(world, system)) {
        compare(world);
        world->changes.watches.own_time = world->store.time + 1;
    }
    if (world->store.types.ghost && definition->query)
        usage_note_query(definition->query, system->author);
    return true;
}

/* In a turn of its own, which only the ranks that have run the system take. */
NEVER_INLINE static void submit_after(tw_world *world)
{
    const uint64_t turn = world->store.turn;

    if (world->store.types.ghost)
        store_move_to_turn(&world->store, turn + 1);
    world_submit(world);
    world->store.turn = turn;
}

ALWAYS_INLINE void run_system(const struct turn *turn, struct system *system, double dt)
{
    tw_world *world = turn->world;
    const struct system_definition *definition = &system->definition;
    const probe_array *probes = &world->ticking->probes;
    struct calls *calls = &world->thread.calls;
    struct frame frame;

    if (UNLIKELY(changes_are_watched(&world->changes) || definition->required ||
                 system->groups.count || world->store.types.ghost) &&
        !prepare_run(turn, system))
        return;
    /* One time for its own writes, and the next for those of the callbacks that it sets off. */
    world->store.time++;
    PROBE(probes, .kind = PROBE_SYSTEM, .phase = system->info.phase, .author = system->author);
    calls_enter(calls, &frame, system->author, turn->limits);
    frame.is_system = true;
    frame.limited_as = turn->limited_as;
    frame.changed_since = system->state.last_run;
    system->state.last_run = world->store.time++;
    system->cursor.view.batch.dt = (float)dt;
    system->cursor.view.batch.alpha = turn->alpha;
    if (definition->begin.function)
        call_with_no_rows(calls, system, &definition->begin);
    if (LIKELY(definition->run.function))
        run_batches(world, system, &frame);
    if (definition->end.function)
        call_with_no_rows(calls, system, &definition->end);
    calls_leave(calls);
    if (UNLIKELY(world->changes.watches.own_time)) {
        compare(world);
        world->changes.watches.own_time = 0;
    }
    PROBE(probes, .kind = PROBE_SYSTEM, .ends = true, .phase = system->info.phase,
          .author = system->author);
    if (UNLIKELY(system->info.flags & TW_SUBMIT_AFTER) && !calls_failed(calls))
        submit_after(world);
}

/* The same in every world that has this schedule, whatever the system then does. */
static bool may_submit(const struct system *system)
{
    const struct system_definition *definition = &system->definition;

    return (system->info.flags & TW_SUBMIT_AFTER) || !definition->query ||
           definition->begin.function || definition->end.function;
}

/* In a world with ghosts. `previous` is null for the first. False if the run has failed. */
NEVER_INLINE static bool begin_turn(tw_world *world, const struct system *system,
                                    const struct system *previous)
{
    if (!(system->info.flags & TW_OWN_ROWS) || !previous || may_submit(previous))
        ticking_fire(world, FRAME_BEFORE_SYSTEM);
    store_next_turn(&world->store, AMID_STEP);
    return !world_status(world);
}

void systems_run(tw_world *world, tw_phase phase, double dt)
{
    const struct schedule *schedule = &world->ticking->schedule;
    const size_t first = schedule->phase_start[phase_rank(phase)];
    const size_t end = schedule->phase_start[phase_rank(phase) + 1];
    const struct turn turn = turn_of(world, phase);

    PROBE(&world->ticking->probes, .kind = PROBE_PHASE, .phase = phase);
    for (size_t i = first; i < end && !world_status(world); i++) {
        struct system *system = schedule->order.items[i];
        struct system_state *state = &system->state;
        const double elapsed = state->elapsed + dt;

        if (phase == TW_FIXED && UNLIKELY(world->store.types.ghost) &&
            !begin_turn(world, system, i > first ? schedule->order.items[i - 1] : NULL))
            break;
        if (system->info.flags & TW_DISABLED)
            continue;
        if (state->waited + 1 < system->info.every) {
            state->waited++;
            state->elapsed = elapsed;
            continue;
        }
        state->waited = 0;
        state->elapsed = 0;
        run_system(&turn, system, elapsed);
    }
    PROBE(&world->ticking->probes, .kind = PROBE_PHASE, .ends = true, .phase = phase);
}

void ticking_last_run(tw_world *world)
{
    struct ticking *ticking = world->ticking;
    const system_array *order = &ticking->schedule.order;

    ticking->last_run = true;
    for (size_t i = 0; i < order->count && !world_status(world); i++) {
        struct system *system = order->items[i];
        const tw_query *query = system->definition.query;
        const struct turn turn = turn_of(world, system->info.phase);

        if (query && query->names_destroyed && !(system->info.flags & TW_DISABLED))
            run_system(&turn, system, 1 / world->options.fixed_rate);
    }
    ticking->last_run = false;
}
