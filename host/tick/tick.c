/* One tick from start to end, with its steps, syncs and frame events. */
#include "change/reclaim.h"
#include "change/watching.h"
#include "entity/queries.h"
#include "tick/state.h"

#include <math.h>

enum { POSTERS_NAMED = 4 };

/* Handlers run as the host's callees, with `limits` on top of those that already hold. */
static void announce(tw_world *world, const struct emission *emission, uint32_t limits,
                     const char *limited_as)
{
    struct calls *calls = &world->thread.calls;
    struct frame frame;

    calls_enter(calls, &frame, calls->root.author, limits);
    if (limits)
        frame.limited_as = limited_as;
    bus_emit(&world->ticking->bus, emission);
    calls_leave(calls);
}

static struct event *frame_event(const tw_world *world, enum frame_event event)
{
    return &world->ticking->bus.events.frames[event];
}

NEVER_INLINE static void fire_for_listeners(tw_world *world, enum frame_event which)
{
    const bool is_variable =
        which == FRAME_VARIABLE_UPDATE_STARTED || which == FRAME_VARIABLE_UPDATE_COMPLETED;
    const tw_variable_update update = {world->ticking->tick.record.dt};
    const struct emission emission = {
        .event = frame_event(world, which),
        .payload = is_variable ? &update : NULL,
        .despite_failure = which == FRAME_STOPPING || which == FRAME_SHUTDOWN,
    };

    if (which == FRAME_SUBMISSION_STARTED || which == FRAME_SUBMISSION_COMPLETED)
        announce(world, &emission, NO_SUBMIT, "a handler of a submission's event");
    else if (is_variable && (world->options.flags & TW_STRICT))
        announce(world, &emission, NO_CHANGES | NO_WRITES | NO_SUBMIT,
                 "a handler of a variable update's event when strict is on");
    else
        announce(world, &emission, 0, NULL);
}

ALWAYS_INLINE void fire(tw_world *world, enum frame_event event)
{
    if (UNLIKELY(frame_event(world, event)->listeners.first))
        fire_for_listeners(world, event);
}

void ticking_fire(tw_world *world, enum frame_event event)
{
    struct ticking *ticking = world->ticking;

    fire(world, event);
    if (event == FRAME_SHUTDOWN) {
        member_leave(ticking->member);
        ticking->member = NULL;
        tasks_discard(ticking, NULL);
    }
}

void ticking_fire_ready(tw_world *world, tw_ready_reason reason, const tw_context *only)
{
    const struct emission emission = {
        .event = frame_event(world, FRAME_READY), .payload = &(tw_ready){reason}, .only = only};

    announce(world, &emission, 0, NULL);
}

bool ticking_fire_requirement(tw_world *world, bool is_met)
{
    const struct emission emission = {.event = frame_event(world, FRAME_REQUIREMENT_TESTED),
                                      .payload = &(tw_requirement){&is_met}};

    announce(world, &emission, READ_ONLY, "a handler of a requirement's event");
    return is_met && !world_status(world);
}

ALWAYS_INLINE tw_status submit(tw_world *world)
{
    bool changed = false;

    PROBE(&world->ticking->probes, .kind = PROBE_SUBMISSION);
    fire(world, FRAME_SUBMISSION_STARTED);

    tw_status status = changes_submit(&world->changes, &changed);
    if (status == TW_OK)
        status = world_submit_local(world);
    if (changed)
        fire(world, FRAME_SUBMISSION_COMPLETED);
    PROBE(&world->ticking->probes, .kind = PROBE_SUBMISSION, .ends = true);
    return status ? status : world_status(world);
}

tw_status world_submit(tw_world *world)
{
    return submit(world);
}

static void announce_pause(tw_world *world)
{
    struct clock *clock = &world->ticking->clock;

    if (UNLIKELY(clock->paused != clock->announced_paused)) {
        const struct emission emission = {.event = frame_event(world, FRAME_FIXED_PAUSE_CHANGED),
                                          .payload = &(tw_pause_change){clock->paused}};

        clock->announced_paused = clock->paused;
        announce(world, &emission, 0, NULL);
    }
}

NEVER_INLINE static void fail_endless_sync(tw_world *world)
{
    const struct posts *posts = &world->ticking->outbox.posts;
    const struct commands *commands = thread_commands(&world->thread);
    struct error error;

    error_set(&error, TW_FAILED, "possible circular submission: after %u rounds of a sync",
              world->options.max_submission_iterations);
    for (size_t i = 0; i < smaller(posts->runs.count, POSTERS_NAMED); i++) {
        const struct post_run *run = &posts->runs.items[i];

        if (run->event)
            error_append(&error, ", %s \"%s\" still posts \"%s\"", run->author->kind,
                         run->author->name, run->event->layout.name);
    }
    for (size_t i = 0; i < smaller(commands->runs.count, POSTERS_NAMED); i++) {
        const struct author *author = commands->runs.items[i].author;

        error_append(&error, ", %s \"%s\" still queues changes", author->kind, author->name);
    }
    calls_fail(&world->thread.calls, TW_FAILED, "%s", error.message);
}

/* This and the next return whether more posts may be due. */
static bool deliver_posts(tw_world *world)
{
    struct ticking *ticking = world->ticking;

    if (ticking->member && ticking->mode == TW_MODE_RUN &&
        !member_send(ticking->member, &ticking->outbox.posts))
        calls_no_memory(&world->thread.calls, "tw_post");
    else
        bus_deliver(&ticking->bus, &ticking->outbox.posts);
    return ticking->outbox.posts.count > 0;
}

/* No post with a target leaves for a shared bus. */
NEVER_INLINE static bool deliver_some(tw_world *world, const struct post_filter *filter)
{
    struct ticking *ticking = world->ticking;
    struct posts due = {0};
    struct frame frame;

    calls_enter_visitor(&world->thread.calls, &frame);

    const bool is_split = posts_split(&ticking->outbox.posts, filter, &due);
    const size_t waiting = ticking->outbox.posts.count;
    calls_leave(&world->thread.calls);
    if (!is_split)
        calls_no_memory(&world->thread.calls, "tw_submit_and_deliver");
    else if (due.count)
        bus_deliver(&ticking->bus, &due);
    posts_free(&due);
    return ticking->outbox.posts.count > waiting;
}

tw_status world_submit_and_deliver(tw_world *world, const struct post_filter *filter)
{
    const struct posts *posts = &world->ticking->outbox.posts;

    for (uint32_t round = 1; !world_status(world) && submit(world) == TW_OK; round++) {
        const bool has_more =
            posts->count && (filter ? deliver_some(world, filter) : deliver_posts(world));

        if (!has_more && !changes_queued(&world->changes))
            break;
        if (round >= world->options.max_submission_iterations)
            fail_endless_sync(world);
    }
    if (!world_status(world))
        world_submit_local(world);
    return world_status(world);
}

static tw_status run_sync(tw_world *world)
{
    struct ticking *ticking = world->ticking;

    if (UNLIKELY(ticking->member || ticking->tick.script) && ticking->tick.running)
        outside_receive(world);
    ticking->tick.syncs++;
    return world_submit_and_deliver(world, NULL);
}

/* Most syncs have nothing to submit or deliver, and nobody to tell of that. */
ALWAYS_INLINE tw_status sync_world(tw_world *world)
{
    struct ticking *ticking = world->ticking;
    const struct changes *changes = &world->changes;

    if (changes_queued(changes) || changes_are_watched(changes) ||
        changes->graveyard.graves.count || changes_have_many_idle(changes) ||
        store_has_locals(&world->store) || ticking->outbox.posts.count || ticking->member ||
        ticking->tick.script || ticking->probes.count ||
        frame_event(world, FRAME_SUBMISSION_STARTED)->listeners.first)
        return run_sync(world);
    ticking->tick.syncs++;
    return world_status(world);
}

static bool is_between_ticks(tw_world *world, const char *call)
{
    struct calls *calls = &world->thread.calls;

    if (UNLIKELY(world_status(world)))
        return false;
    if (UNLIKELY(ticking_is_busy(world)))
        calls_misuse(calls, call, "not allowed in a callback");
    else if (UNLIKELY(world->stage != STAGE_RUNNING))
        calls_misuse(calls, call, "the world has %s",
                     world->stage < STAGE_RUNNING ? "not started" : "shut down");
    else if (world->thread.cursors.count && thread_is_iterating(&world->thread, NULL))
        calls_misuse(calls, call, "not allowed inside an iteration; end it with tw_stop");
    return !world_status(world);
}

tw_status tw_sync(tw_context *tw)
{
    if (!calls_allow(context_calls(tw), IN_JOB, __func__))
        return TW_MISUSE;
    return is_between_ticks(tw->world, __func__) ? sync_world(tw->world) : world_status(tw->world);
}

/* The keys of random streams change with the step and the tick, and the count starts again. */
static void restart_streams(struct ticking *ticking)
{
    if (ticking->streams.count)
        map_clear(&ticking->streams);
}

ALWAYS_INLINE void run_step(tw_world *world)
{
    struct ticking *ticking = world->ticking;
    struct tick *tick = &ticking->tick;

    PROBE(&ticking->probes, .kind = PROBE_STEP, .script = &tick->record);
    tick->in_step = true;
    restart_streams(ticking);
    store_next_turn(&world->store, AMID_STEP);
    fire(world, FRAME_FIXED_UPDATE_STARTED);
    store_next_turn(&world->store, AMID_STEP);
    outside_apply_inputs(world);
    if (changes_are_watched(&world->changes) && !watching_settle(&world->changes))
        watching_fail(&world->changes);
    fire(world, FRAME_INPUTS_APPLIED);
    systems_run_phase(world, TW_FIXED, 1 / world->options.fixed_rate);
    store_next_turn(&world->store, AMID_STEP);
    sync_world(world);
    if (ticking->resets.count)
        outside_reset_inputs(world);
    tick->step_is_complete = true;
    fire(world, FRAME_FIXED_UPDATE_COMPLETED);
    store_next_turn(&world->store, BETWEEN_STEPS);
    restart_streams(ticking);
    PROBE(&ticking->probes, .kind = PROBE_STEP, .ends = true, .script = &tick->record);
    tick->step_is_complete = false;
    tick->in_step = tick->took_inputs = false;
    tick->record.steps++;
    ticking->clock.steps++;
}

/* Once at first and then each time the total doubles, so that a slow world does not flood its log.
 */
static void report_dropped_time(tw_world *world)
{
    struct ticking *ticking = world->ticking;

    if (LIKELY(ticking->clock.dropped <= 2 * ticking->dropped_when_reported))
        return;
    ticking->dropped_when_reported = ticking->clock.dropped;
    log_line(&world->logger, TW_WARNING, NULL,
             "the world is falling behind: %.0f ms dropped so far (max_catch_up is %u steps)",
             ticking->clock.dropped * 1000, world->options.max_catch_up);
}

static bool is_held(const struct ticking *ticking)
{
    return UNLIKELY(ticking->clock.steps >= ticking->held_at) && !ticking->tick.script;
}

static uint32_t steps_due(tw_world *world, bool one_step)
{
    struct ticking *ticking = world->ticking;
    const tw_world_desc *options = &world->options;

    if (ticking->tick.script)
        return ticking->tick.script->steps;
    if (ticking->clock.paused)
        return is_held(ticking) ? 0 : clock_take_single_step(&ticking->clock);
    if (one_step)
        return 1;

    const uint32_t steps = clock_advance(&ticking->clock, ticking->tick.record.dt,
                                         options->fixed_rate, options->max_catch_up);
    report_dropped_time(world);
    return steps;
}

ALWAYS_INLINE void run_steps(tw_world *world, bool one_step)
{
    struct ticking *ticking = world->ticking;
    struct tick *tick = &ticking->tick;

    if (tick->script && ticking->mode != TW_MODE_RESIMULATION)
        ticking->clock.paused = tick->script->paused;
    tick->record.paused = ticking->clock.paused;
    announce_pause(world);
    for (uint32_t steps = steps_due(world, one_step); steps && !world_status(world); steps--) {
        if (is_held(ticking)) {
            /* The step stays due, so that what is drawn stands still at its end. */
            ticking->clock.behind = one_step ? ticking->clock.behind : 1;
            break;
        }
        run_step(world);
        if (ticking->clock.paused && !tick->script)
            break;
    }
    announce_pause(world);
}

static NEVER_INLINE tw_status run_tick(tw_world *world, double dt, bool one_step,
                                       const struct tick_script *script)
{
    struct ticking *ticking = world->ticking;
    struct tick *tick = &ticking->tick;

    INVARIANT(!tick->running && !world->changes.submitting);
    *tick = (struct tick){.record.dt = dt, .script = script, .running = true};
    if (script) {
        tick->record.resumes = script->resumes;
        outside_start_tick(world);
    }
    PROBE(&ticking->probes, .kind = PROBE_TICK, .script = &tick->record);
    if (!script || !script->resumes) {
        fire(world, FRAME_VARIABLE_UPDATE_STARTED);
        if (changes_queued(&world->changes) && !world_status(world))
            world_submit(world);
        else if (!world_status(world))
            world_submit_local(world);
    }
    if (!script)
        systems_run_phase(world, TW_INPUT, dt);
    run_steps(world, one_step);
    if (!script || !script->halts) {
        systems_run_phase(world, TW_UPDATE, dt);
        systems_run_phase(world, TW_LATE, dt);
        sync_world(world);
        if (!script)
            systems_run_phase(world, TW_RENDER, dt);
        fire(world, FRAME_VARIABLE_UPDATE_COMPLETED);
    }
    if (script)
        outside_end_tick(world);
    restart_streams(ticking);
    /* A tick that a step back has cut short was never counted. */
    if (!script || !script->halts || ticking->mode != TW_MODE_RESIMULATION)
        ticking->clock.ticks++;
    tick->script = NULL;
    tick->running = false;
    PROBE(&ticking->probes, .kind = PROBE_TICK, .ends = true, .script = &tick->record);
    changes_reclaim_with_time(&world->changes);
    if (ticking->tasks.count)
        ticking_run_deferred(world);
    return world_status(world);
}

tw_status tw_world_tick(tw_world *world, double dt)
{
    if (!is_between_ticks(world, __func__))
        return world_status(world);
    if (!isfinite(dt) || dt < 0)
        return calls_misuse(&world->thread.calls, __func__, "dt must be finite and not negative");
    return run_tick(world, dt, false, NULL);
}

tw_status tw_world_step(tw_world *world)
{
    if (!is_between_ticks(world, __func__))
        return world_status(world);
    return run_tick(world, 1 / world->options.fixed_rate, true, NULL);
}

tw_status ticking_play(tw_world *world, const struct tick_script *script)
{
    if (!is_between_ticks(world, "replay"))
        return world_status(world);
    if (!isfinite(script->dt) || script->dt < 0)
        return calls_fail(&world->thread.calls, TW_BAD_INPUT,
                          "a recorded tick has an impossible dt");
    return run_tick(world, script->dt, false, script);
}

bool ticking_is_busy(const tw_world *world)
{
    return world->ticking->tick.running || world->thread.calls.frame != &world->thread.calls.root;
}

bool ticking_is_in_tick(const tw_world *world)
{
    return world->ticking->tick.running;
}

bool ticking_step_is_complete(const tw_world *world)
{
    return world->ticking->tick.step_is_complete;
}
