/* Switches the aids on, and passes them what the hooks of the lower layers tell. A world on which
 * none has been asked for has no record here and no hook set. */
#include "diagnose/event_log.h"
#include "diagnose/leaks.h"
#include "diagnose/profile.h"
#include "diagnose/races.h"
#include "diagnose/report.h"
#include "diagnose/timings.h"
#include "diagnose/trace.h"
#include "snapshot/history.h"
#include "tick/ticking.h"

enum {
    KNOWN_FLAGS = TW_KEEP_JOURNAL | TW_DETECT_RACES | TW_WATCH_LEAKS | TW_TIME_SYSTEMS |
                  TW_KEEP_EVENTS | TW_KEEP_CHECKSUMS
};

struct diagnostics {
    tw_world *world;
    uint32_t flags;
    bool probing;
    bool in_tick;
    bool follows_restores;
    struct journal journal;
    struct leak_ages leak_ages;
    struct timings timings;
    /* Null while they are off. */
    struct tracer *tracer;
    struct races *races;
    struct profile *profile;
    struct event_log *events;
};

static struct moment now(const struct diagnostics *diagnostics)
{
    tw_context *tw = tw_world_context(diagnostics->world);

    return (struct moment){tw_tick_number(tw), tw_step_number(tw), diagnostics->in_tick};
}

/* What the hooks tell. */

static void tell_clocks(struct diagnostics *diagnostics, const struct probe_note *note)
{
    const bool timed = diagnostics->flags & TW_TIME_SYSTEMS;

    if ((timed && !timings_probe(&diagnostics->timings, note)) ||
        (diagnostics->profile && !profile_probe(diagnostics->profile, note)))
        report_no_memory(diagnostics->world);
}

/* The clocks are innermost, so that a system's time leaves out the other aids' work on it. */
static void on_probe(void *data, const struct probe_note *note)
{
    struct diagnostics *diagnostics = data;

    if (note->kind == PROBE_TICK)
        diagnostics->in_tick = !note->ends;
    if (note->ends)
        tell_clocks(diagnostics, note);
    if (diagnostics->tracer)
        tracer_probe(diagnostics->tracer, note);
    if (diagnostics->races)
        races_probe(diagnostics->races, note);
    if (diagnostics->events && !event_log_probe(diagnostics->events, note))
        report_no_memory(diagnostics->world);
    if (note->kind == PROBE_STEP && note->ends && (diagnostics->flags & TW_WATCH_LEAKS))
        leak_ages_update(&diagnostics->leak_ages, diagnostics->world);
    if (!note->ends)
        tell_clocks(diagnostics, note);
}

static void on_pass(void *data, bool applied)
{
    const struct diagnostics *diagnostics = data;

    if (diagnostics->tracer)
        tracer_pass(diagnostics->tracer, applied);
    if (diagnostics->races)
        races_pass(diagnostics->races, applied);
}

static void on_switch(void *data, const struct frame *entering)
{
    const struct diagnostics *diagnostics = data;

    if (diagnostics->tracer)
        tracer_switch(diagnostics->tracer);
    if (diagnostics->races)
        races_switch(diagnostics->races, entering);
}

static void watch_switches(struct diagnostics *diagnostics)
{
    diagnostics->world->thread.calls.before_switch = on_switch;
    diagnostics->world->thread.calls.switch_data = diagnostics;
}

static void on_change(const struct hook *hook, const struct change_note *note)
{
    struct diagnostics *diagnostics = hook->subscription.callback.data;

    journal_add(&diagnostics->journal, note, now(diagnostics));
    if (diagnostics->tracer)
        tracer_note_change(diagnostics->tracer, note);
}

static void on_dead_handle(void *data, tw_entity entity, struct error *error)
{
    const struct diagnostics *diagnostics = data;

    journal_explain(&diagnostics->journal, entity, error);
}

static void on_restored(tw_context *tw, const tw_events *events)
{
    struct diagnostics *diagnostics = events->data;

    (void)tw;
    journal_rewind(&diagnostics->journal, now(diagnostics));
    if (diagnostics->events)
        event_log_rewind(diagnostics->events, now(diagnostics));
    if (diagnostics->tracer)
        tracer_restored(diagnostics->tracer);
}

static void on_stopping(tw_context *tw, const tw_events *events)
{
    const struct diagnostics *diagnostics = events->data;

    tw_log_leaks(tw, leak_ages_lingering(&diagnostics->leak_ages));
}

static void on_owner_dropped(void *data, owner_id owner)
{
    const struct diagnostics *diagnostics = data;

    (void)owner;
    if (diagnostics->events)
        event_log_doubt_layouts(diagnostics->events);
}

/* The record. */

static void diagnostics_free(void *data)
{
    struct diagnostics *diagnostics = data;
    tw_world *world = diagnostics->world;
    struct error error;

    if (diagnostics->profile && profile_close(diagnostics->profile, &error) != TW_OK)
        log_line(&world->logger, TW_ERROR, NULL, "%s", error.message);
    if (diagnostics->probing)
        ticking_remove_probe(world, &(struct probe){on_probe, diagnostics});
    world->thread.calls.before_switch = NULL;
    world->changes.watch_pass = NULL;
    world->changes.explain_dead = NULL;
    journal_free(&diagnostics->journal);
    leak_ages_free(&diagnostics->leak_ages);
    timings_free(&diagnostics->timings);
    tracer_free(diagnostics->tracer);
    races_free(diagnostics->races);
    event_log_free(diagnostics->events);
    memory_free(diagnostics);
}

static void diagnostics_start(void *data, tw_world *world)
{
    ((struct diagnostics *)data)->world = world;
    world->changes.watch_pass = on_pass;
    world->changes.watch_data = data;
}

static const struct attachment_kind diagnostics_kind = {
    sizeof(struct diagnostics), diagnostics_start, diagnostics_free, on_owner_dropped};

static struct diagnostics *attached(const tw_context *tw)
{
    return world_attachment(tw->world, &diagnostics_kind);
}

static struct diagnostics *attach(tw_context *tw)
{
    tw_world *world = tw->world;
    struct diagnostics *diagnostics = world_need(world, &diagnostics_kind);

    if (!diagnostics)
        return NULL;
    if (!diagnostics->probing)
        diagnostics->probing = ticking_add_probe(world, &(struct probe){on_probe, diagnostics});
    return diagnostics->probing ? diagnostics : NULL;
}

/* Switching on. The subscriptions are the host's, so that they outlast the plugin that asked. */

static tw_subscription subscribe(struct diagnostics *diagnostics, const char *event,
                                 tw_event_fn *handler, int32_t priority)
{
    return tw_register_subscriber(tw_world_context(diagnostics->world),
                                  TW_DESC(tw_subscriber_desc, .event = event, .handler = handler,
                                          .data = diagnostics, .name = "diagnostics",
                                          .priority = priority));
}

static bool follow_restores(struct diagnostics *diagnostics)
{
    if (!diagnostics->follows_restores)
        diagnostics->follows_restores =
            subscribe(diagnostics, TW_DESERIALIZE_COMPLETED, on_restored, INT32_MIN).id != 0;
    return diagnostics->follows_restores;
}

static bool start_journal(struct diagnostics *diagnostics)
{
    tw_context *host = tw_world_context(diagnostics->world);
    struct changes *changes = &diagnostics->world->changes;
    const struct hook hook = {
        .subscription.callback = {.data = diagnostics,
                                  .context = host,
                                  .author = context_author(host, "debug hook", "journal")},
        .subscription.topic = "",
        .notify = on_change,
    };

    if (!hook.subscription.callback.author ||
        !(diagnostics->journal.capacity ||
          journal_resize(&diagnostics->journal, DEFAULT_JOURNAL_CAPACITY)))
        return false;
    if (!follow_restores(diagnostics) || !hooks_add(changes, &hook).id)
        return false;
    changes->explain_dead = on_dead_handle;
    changes->explain_data = diagnostics;
    return true;
}

static bool start(struct diagnostics *diagnostics, uint32_t flag)
{
    switch (flag) {
    case TW_KEEP_JOURNAL:
        return start_journal(diagnostics);
    case TW_DETECT_RACES:
        diagnostics->races = races_new(diagnostics->world);
        watch_switches(diagnostics);
        return diagnostics->races != NULL;
    case TW_WATCH_LEAKS:
        return subscribe(diagnostics, TW_STOPPING, on_stopping, INT32_MAX).id != 0;
    case TW_KEEP_EVENTS:
        diagnostics->events =
            follow_restores(diagnostics) ? event_log_new(diagnostics->world) : NULL;
        return diagnostics->events != NULL;
    case TW_KEEP_CHECKSUMS:
        return history_keep_checksums(diagnostics->world);
    default:
        return true;
    }
}

static bool may_call(tw_context *tw, const char *call)
{
    return calls_allow(context_calls(tw), IN_JOB, call);
}

static tw_status switch_on(tw_context *tw, uint32_t flags)
{
    struct diagnostics *diagnostics = attach(tw);

    if (!diagnostics)
        return context_no_memory(tw);
    for (uint32_t flag = 1; flag <= KNOWN_FLAGS; flag <<= 1) {
        if ((flags & ~diagnostics->flags & flag) && !start(diagnostics, flag))
            return context_no_memory(tw);
        diagnostics->flags |= flags & flag;
    }
    return TW_OK;
}

tw_status tw_diagnose(tw_context *tw, uint32_t flags)
{
    if (!may_call(tw, __func__))
        return TW_MISUSE;
    if (flags & ~(uint32_t)KNOWN_FLAGS)
        return calls_misuse(context_calls(tw), __func__, "unknown flags 0x%x",
                            flags & ~(uint32_t)KNOWN_FLAGS);
    return flags ? switch_on(tw, flags) : TW_OK;
}

uint32_t tw_diagnostics(tw_context *tw)
{
    const struct diagnostics *diagnostics = attached(tw);

    return diagnostics ? diagnostics->flags : 0;
}

tw_status tw_set_journal_capacity(tw_context *tw, size_t capacity)
{
    if (!may_call(tw, __func__))
        return TW_MISUSE;
    if (!capacity)
        return calls_misuse(context_calls(tw), __func__, "the capacity must be at least 1");

    struct diagnostics *diagnostics = attach(tw);
    if (!diagnostics || !journal_resize(&diagnostics->journal, capacity))
        return context_no_memory(tw);
    return switch_on(tw, TW_KEEP_JOURNAL);
}

tw_status tw_trace(tw_context *tw, const char *subject)
{
    struct error error;

    if (!may_call(tw, __func__))
        return TW_MISUSE;
    if (!subject)
        return calls_misuse(context_calls(tw), __func__, "the subject is null");

    struct diagnostics *diagnostics = attach(tw);
    if (diagnostics && !diagnostics->tracer)
        diagnostics->tracer = tracer_new(tw->world);
    if (!diagnostics || !diagnostics->tracer)
        return context_no_memory(tw);
    watch_switches(diagnostics);
    if (tracer_add(diagnostics->tracer, subject, &error) != TW_OK)
        return context_refuse(tw, &error);
    return switch_on(tw, TW_KEEP_JOURNAL);
}

tw_status tw_start_profile(tw_context *tw, const char *path)
{
    struct error error;

    if (!may_call(tw, __func__))
        return TW_MISUSE;
    if (!path)
        return calls_misuse(context_calls(tw), __func__, "the path is null");

    struct diagnostics *diagnostics = attach(tw);
    if (!diagnostics)
        return context_no_memory(tw);
    if (diagnostics->profile)
        return error_set(&tw->thread->error, TW_BAD_INPUT, "a profile is running already");
    diagnostics->profile = profile_open(tw->world, path, &error);
    return diagnostics->profile ? switch_on(tw, TW_TIME_SYSTEMS) : context_refuse(tw, &error);
}

tw_status tw_finish_profile(tw_context *tw)
{
    struct diagnostics *diagnostics = attached(tw);
    struct error error;

    if (!may_call(tw, __func__))
        return TW_MISUSE;
    if (!diagnostics || !diagnostics->profile)
        return error_set(&tw->thread->error, TW_BAD_INPUT, "no profile is running");

    const tw_status status = profile_close(diagnostics->profile, &error);
    diagnostics->profile = NULL;
    return status == TW_OK ? TW_OK : context_refuse(tw, &error);
}

/* Listing. */

/* The record if an aid is on, inside the frame of a visit that end_visit ends; otherwise null. */
static const struct diagnostics *begin_visit(tw_context *tw, struct frame *frame, uint32_t flag,
                                             const char *call)
{
    return may_call(tw, call) && (tw_diagnostics(tw) & flag) && visit_begin(tw, frame, call)
               ? attached(tw)
               : NULL;
}

static size_t end_visit(tw_context *tw, size_t count)
{
    calls_leave(context_calls(tw));
    return count;
}

size_t tw_each_change(tw_context *tw, tw_entity entity, tw_change_fn *visit, void *data)
{
    struct frame frame;
    const struct diagnostics *on = begin_visit(tw, &frame, TW_KEEP_JOURNAL, __func__);

    return on ? end_visit(tw, journal_visit(&on->journal, tw, entity, visit, data)) : 0;
}

size_t tw_each_conflict(tw_context *tw, tw_conflict_fn *visit, void *data)
{
    struct frame frame;
    const struct diagnostics *on = begin_visit(tw, &frame, TW_DETECT_RACES, __func__);

    return on ? end_visit(tw, conflicts_visit(races_conflicts(on->races), tw, visit, data)) : 0;
}

size_t tw_each_timing(tw_context *tw, tw_timing_fn *visit, void *data)
{
    struct frame frame;
    const struct diagnostics *on = begin_visit(tw, &frame, TW_TIME_SYSTEMS, __func__);

    return on ? end_visit(tw, timings_visit(&on->timings, tw, visit, data)) : 0;
}

size_t tw_each_event(tw_context *tw, tw_event_info_fn *visit, void *data)
{
    struct frame frame;
    const struct diagnostics *on = begin_visit(tw, &frame, TW_KEEP_EVENTS, __func__);

    return on ? end_visit(tw, event_log_visit(on->events, tw, NULL, visit, data)) : 0;
}

size_t tw_each_event_named(tw_context *tw, const char *name, tw_event_info_fn *visit, void *data)
{
    struct frame frame;
    const struct diagnostics *on = begin_visit(tw, &frame, TW_KEEP_EVENTS, __func__);

    return on ? end_visit(tw, event_log_visit(on->events, tw, name, visit, data)) : 0;
}

size_t tw_each_event_kind(tw_context *tw, tw_event_kind_fn *visit, void *data)
{
    struct frame frame;
    const struct diagnostics *on = begin_visit(tw, &frame, TW_KEEP_EVENTS, __func__);

    return on ? end_visit(tw, event_log_visit_kinds(on->events, tw, visit, data)) : 0;
}

size_t tw_each_leak(tw_context *tw, uint64_t steps, tw_leak_fn *visit, void *data)
{
    const struct diagnostics *diagnostics = attached(tw);
    const struct leak_ages *ages = diagnostics ? &diagnostics->leak_ages : NULL;
    struct frame frame;

    return visit_begin(tw, &frame, __func__)
               ? end_visit(tw, leaks_visit(ages, tw, steps, visit, data))
               : 0;
}

size_t tw_log_leaks(tw_context *tw, uint64_t steps)
{
    struct diagnostics *diagnostics = attached(tw);
    struct journal none = {0};

    return tw_each_leak(tw, steps, leak_log, diagnostics ? &diagnostics->journal : &none);
}

tw_status tw_write_timings(tw_context *tw, tw_write_fn *write, void *data)
{
    const struct diagnostics *diagnostics = attached(tw);
    struct error error;

    if (!may_call(tw, __func__))
        return TW_MISUSE;
    if (!write)
        return calls_misuse(context_calls(tw), __func__, "the function is null");
    if (!(tw_diagnostics(tw) & TW_TIME_SYSTEMS))
        return error_set(&tw->thread->error, TW_BAD_INPUT, "TW_TIME_SYSTEMS is off");
    return timings_write(&diagnostics->timings, tw, write, data, &error) == TW_OK
               ? TW_OK
               : context_refuse(tw, &error);
}
