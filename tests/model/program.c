/* The order of batches within one handler's turn is the library's choice, and handlers act on what
 * they get. So the real world leads: when it calls a handler, the reference catches up to the pass
 * that has something due, and the call must be the one that is due next. */
#include "model/program.h"
#include "model/actions.h"
#include "model/changed.h"
#include "model/compare.h"
#include "support/support.h"

#include <string.h>
#include <tickwell/replay.h>

enum { TURNS = 90, ACTIONS_FOR_HANDLERS = 12, RECORDED_ONE_IN = 8 };

static const char *recording(void)
{
    return test_path("model.twr");
}

static struct {
    tally *totals;
    tw_world *world;
    bool uses_scenes;
    bool uses_snapshots; /* its monitors then live from start to end, so a restore finds them */
    bool is_recorded; /* its handlers then sit out the ticks, as a replay could not repeat them */
    int fuel;         /* the actions that handlers may still take, which ends cascades */
    int observer_depth;
    int posts_in_round;
    backlog draining;
    tw_snapshot *snapshot;
    uint64_t saved_order;
    tw_entity saved_next_handle;
    reference_state saved;
} run;

static void act(void);

static void act_as_handler(void)
{
    for (int left = draw(3); left > 0 && run.fuel > 0; left--) {
        run.fuel--;
        act();
    }
}

/* Runs the reference's passes until one has something to report or no work is left. */
static const watcher *catch_up(void)
{
    while (!reference_next_observer() && model.state.has_work) {
        narrate("  pass");
        reference_pass();
    }
    return reference_next_observer();
}

static void require_nothing_due(const watcher *due)
{
    require(!due, "watcher %td missed %d events of kind %d in \"%s\"", due - model.watchers,
            due->due_count, due->event, due->scope.text);
}

/* The real world has just finished a submission. */
static void settle(void)
{
    require_nothing_due(catch_up());
    reference_end_submission();
    require(subject_hooks_agree(), "the debug hooks saw other changes");
    compare_entities();
}

static void observe(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    watcher *self = batch->data;
    const watcher *due = catch_up();

    require(self->active, "watcher %td was called after its disposal", self - model.watchers);
    require(run.posts_in_round == 0 || self->catching_up, "a pass began amid the posts");
    require(due == self || (due && due->catching_up && self->catching_up),
            "watcher %td of \"%s\" was called out of turn for entity %d", self - model.watchers,
            self->scope.text, reference_find(batch->entities[0]));
    compare_batch(batch, self, self->reports, self->event != TW_REMOVED);
    self->due_count -= (int)batch->count;
    run.totals->observed += batch->count;
    if (draw(8) == 0)
        compare_entities();
    run.observer_depth++;
    act_as_handler();
    run.observer_depth--;
}

static watcher *new_watcher(int monitor)
{
    watcher *it = &model.watchers[model.watcher_count++];

    memset(it, 0, sizeof *it);
    it->monitor = monitor;
    draw_scope(&it->scope, monitor == NOBODY);
    return it;
}

static void act_observe(void)
{
    if (model.watcher_count == MAX_WATCHERS)
        return;

    watcher *it = new_watcher(NOBODY);

    it->event = (tw_lifecycle)(TW_ADDED + draw(3));
    it->priority = draw(3) - 1;

    const bool existing = it->event == TW_ADDED && draw(2);

    narrate("watcher %td observes %d in \"%s\", exact %d, existing %d, priority %d",
            it - model.watchers, it->event, it->scope.text, it->scope.exact, existing,
            it->priority);
    reference_subscribe(it, existing);
    it->subscription = tw_register_observer(
        host, TW_DESC(tw_observer_desc, .event = it->event, .scope = it->scope.text,
                      .handler = observe, .data = it, .priority = it->priority,
                      .flags = (it->scope.exact ? TW_EXACT : 0) | (existing ? TW_EXISTING : 0)));
    require(it->subscription.id != 0, "%s", tw_error(host));
    if (run.observer_depth == 0)
        require_nothing_due(reference_next_observer());
}

static void act_monitor(void)
{
    if (model.watcher_count == MAX_WATCHERS || model.monitor_count == MAX_MONITORS)
        return;

    watcher *it = new_watcher(model.monitor_count++);

    narrate("watcher %td monitors \"%s\"", it - model.watchers, it->scope.text);
    reference_subscribe(it, true);
    it->subscription = tw_monitor(host, it->scope.text);
}

static void act_dispose(void)
{
    watcher *it = &model.watchers[draw(model.watcher_count)];

    if (it->subscription.id == 0 || (it->monitor != NOBODY && run.uses_snapshots))
        return;
    narrate("dispose watcher %td", it - model.watchers);
    reference_dispose(it);
    tw_dispose(host, it->subscription);
}

static void act(void)
{
    const int choice = draw(40);

    if (choice < 2)
        act_observe();
    else if (choice == 2)
        act_dispose();
    else if (choice == 3 && !run.uses_snapshots)
        act_monitor();
    else if (choice > 34 && run.uses_scenes)
        act_on_scenes();
    else
        act_on_entities();
}

static void require_drained(const transition *side, const char *kind)
{
    for (int who = 0; who < model.state.entity_count; who++)
        require(!side[who].due, "a monitor still owes the %s of entity %d", kind, who);
}

static void take_from_monitor(const tw_batch *batch, transition *side)
{
    const watcher *self = batch->data;

    require(self->active, "a monitor reported after its disposal");
    compare_batch(batch, self, side, false);
    run.totals->drained += batch->count;
    act_as_handler();
}

static void take_exits(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    take_from_monitor(batch, run.draining.exits);
}

static void take_enters(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    require_drained(run.draining.exits, "exit");
    take_from_monitor(batch, run.draining.enters);
}

static void drain(watcher *it)
{
    if (it->monitor == NOBODY)
        return;
    narrate("drain watcher %td", it - model.watchers);
    run.draining = model.state.backlogs[it->monitor];
    memset(&model.state.backlogs[it->monitor], 0, sizeof(backlog));
    tw_drain(host, it->subscription, take_exits, take_enters, it);
    if (it->active) {
        require_drained(run.draining.exits, "exit");
        require_drained(run.draining.enters, "enter");
    }
}

static void receive(tw_context *tw TW_UNUSED, const tw_events *events)
{
    if (run.posts_in_round == 0) {
        settle();
        run.posts_in_round = model.state.post_count;
    }

    const post due = model.state.posts[0];
    const int target = events->targets ? reference_find(events->targets[0]) : NOBODY;

    narrate("  post %d arrives", tw_payload(events, Ping)->n);
    require(run.posts_in_round > 0 && tw_payload(events, Ping)->n == due.value &&
                target == due.target,
            "post %d arrived out of turn", tw_payload(events, Ping)->n);
    memmove(model.state.posts, model.state.posts + 1,
            (size_t)--model.state.post_count * sizeof(post));
    run.posts_in_round--;
    run.totals->posts++;
    act_as_handler();
}

static void act_as_system(tw_context *tw TW_UNUSED, const tw_batch *batch TW_UNUSED)
{
    settle();
    act_as_handler();
    if (!run.is_recorded)
        drain(&model.watchers[draw(model.watcher_count)]);
}

static void submit(void)
{
    narrate("submit");
    require(tw_submit(host) == TW_OK, "%s", tw_error(host));
    settle();
}

/* What arrives and what observers write here is still news to the running system. */
static void maybe_submit(void)
{
    if (!run.is_recorded && draw(2))
        submit();
}

static void step(void)
{
    narrate("step");
    if (run.is_recorded)
        run.fuel = 0;
    require(tw_world_step(run.world) == TW_OK, "%s", tw_error(host));
    settle();
    require(model.state.post_count == 0, "%d posts were not delivered", model.state.post_count);
}

static void compact(void)
{
    submit();

    const uint64_t order = row_order();

    narrate("compact");
    require(tw_compact(host) == TW_OK && row_order() == order, "compaction changed the order");
    settle();
}

static void check_releases(void)
{
    run.fuel = 0;
    submit();
    for (int i = 0; i < model.watcher_count; i++)
        drain(&model.watchers[i]);
    submit();
    if (!run.snapshot)
        compare_releases();
}

static void copy_state(reference_state *to, const reference_state *from)
{
    memcpy(to, from,
           offsetof(reference_state, commands) + (size_t)from->command_count * sizeof(command));
}

static void take_snapshot(void)
{
    const bool portable = draw(2);
    tw_snapshot *taken = run.snapshot && draw(2) ? run.snapshot : tw_snapshot_new(host);

    narrate("snapshot, portable %d", portable);
    if (taken != run.snapshot)
        tw_snapshot_free(host, run.snapshot);
    run.snapshot = taken;
    require(tw_take_snapshot(host, taken, portable ? TW_PORTABLE : 0) == TW_OK, "%s",
            tw_error(host));
    if (portable) {
        size_t size;
        const void *bytes = tw_snapshot_bytes(taken, &size);

        run.snapshot = tw_snapshot_new(host);
        require(tw_snapshot_from_bytes(host, run.snapshot, bytes, size) == TW_OK, "%s",
                tw_error(host));
        tw_snapshot_free(host, taken);
    }
    copy_state(&run.saved, &model.state);
    run.saved_order = row_order();
    run.saved_next_handle = act_spawn_bare();
}

static void restore_snapshot(void)
{
    narrate("restore");
    require(tw_restore_snapshot(host, run.snapshot, 0) == TW_OK, "%s", tw_error(host));
    copy_state(&model.state, &run.saved);
    compare_entities();
    require(row_order() == run.saved_order, "a restore changed the order of rows");
    require(tw_same(act_spawn_bare(), run.saved_next_handle), "a restore changed the next handle");
    run.totals->restores++;
    if (draw(2)) {
        tw_snapshot_free(host, run.snapshot);
        run.snapshot = NULL;
    }
}

static void take_turn(void)
{
    const int choice = draw(100);

    run.fuel = ACTIONS_FOR_HANDLERS;
    if (choice < 12)
        submit();
    else if (choice < 16)
        step();
    else if (choice < 24)
        drain(&model.watchers[draw(model.watcher_count)]);
    else if (choice < 25)
        compact();
    else if (choice < 27)
        check_releases();
    else if (choice < 29)
        compare_entities();
    else if (choice < 32 && run.uses_snapshots)
        take_snapshot();
    else if (choice < 36 && run.snapshot)
        restore_snapshot();
    else if (choice == 96)
        changed_write_behind_switches(step);
    else if (choice > 96)
        act_rewrite_buffers();
    else
        act();
}

static void narrate_log(void *data TW_UNUSED, tw_log_level level TW_UNUSED,
                        const char *source TW_UNUSED, const char *message)
{
    narrate("    log: %s", message);
}

static tw_world *new_world(void)
{
    return tw_world_new(TW_DESC(tw_world_desc, .log = narrate_log,
                                .max_submission_iterations = 2 * ACTIONS_FOR_HANDLERS));
}

static void open_world(unsigned long seed)
{
    run.world = new_world();
    subject_open(tw_world_context(run.world), seed, draw(2));
    tw_system(host, "act", TW_FIXED, NULL, act_as_system);
    changed_open(maybe_submit);
    tw_on(host, Ping, receive);
    require(tw_world_start(run.world) == TW_OK, "%s", tw_error(host));
    reference_reset(tw_global(host));
    run.fuel = 0;
    run.snapshot = NULL;
    act_observe();
    for (int left = draw(6); left > 0; left--)
        act_observe();
    for (int left = draw(MAX_MONITORS + 1); left > 0; left--)
        act_monitor();
}

/* With or without work still queued; when orderly, the observers are watching. */
static void close_world(void)
{
    const bool orderly = draw(2);

    run.fuel = 0;
    if (orderly && draw(2))
        step();
    narrate("shut down, orderly %d", orderly);
    for (int who = 0; orderly && who < model.state.entity_count; who++)
        reference_destroy(who, TW_CAUSE_SHUTDOWN);
    for (int i = 0; !orderly && i < model.watcher_count; i++)
        tw_dispose(host, model.watchers[i].subscription);
    require(tw_world_shutdown(run.world) == TW_OK, "%s", tw_error(host));
    if (orderly)
        require_nothing_due(catch_up());
    tw_world_free(run.world);
    require(subject_unreleased() == 0 && (!orderly || subject_unreleased_defaults() == 0),
            "%ld given and %ld default values were never released", subject_unreleased(),
            subject_unreleased_defaults());
}

static void idle(tw_context *tw TW_UNUSED, const tw_batch *batch TW_UNUSED)
{
}

/* A new world must get to where the recorded one stood. */
static void replay(unsigned long seed)
{
    tw_world *world = new_world();

    narrate("replay");
    subject_open(tw_world_context(world), seed, false);
    tw_system(host, "act", TW_FIXED, NULL, idle);
    tw_system(host, "look", TW_FIXED, NULL, idle);
    tw_event(host, Ping);
    for (int i = 0; i < model.watcher_count; i++) {
        if (model.watchers[i].monitor != NOBODY)
            tw_monitor(host, model.watchers[i].scope.text);
    }
    require(tw_set_replay_file(host, recording()) == TW_OK && tw_world_replay(world, NULL) == TW_OK,
            "%s", tw_error(host));
    copy_state(&model.state, &run.saved);
    compare_entities();
    require(row_order() == run.saved_order, "a replay changed the order of rows");
    tw_world_free(world);
    run.totals->replays++;
}

static void finish_recording(void)
{
    step();
    require(tw_finish_recording(host) == TW_OK, "%s", tw_error(host));
    copy_state(&run.saved, &model.state);
    run.saved_order = row_order();
}

void run_program(unsigned long seed, tally *totals)
{
    actions_reset(seed);
    run.totals = totals;
    run.uses_scenes = seed & 1;
    run.uses_snapshots = seed & 2;
    run.is_recorded = run.uses_snapshots && draw(RECORDED_ONE_IN) == 0;
    open_world(seed);
    require(!run.is_recorded || tw_start_recording(host, recording()) == TW_OK, "%s",
            tw_error(host));
    for (int turn = 0; turn < TURNS; turn++)
        take_turn();
    if (run.is_recorded)
        finish_recording();
    close_world();
    if (run.is_recorded)
        replay(seed);
}
