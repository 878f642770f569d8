/* The clock, and the inputs that wait for its steps. Any callback may read the clock; all but
 * parallel jobs may control it. */
#ifndef TICKWELL_CLOCK_H
#define TICKWELL_CLOCK_H

#include "events.h"

TW_BEGIN_DECLS

/* How many ticks, and how many fixed steps, have ended. So the first of each is number 0. */
TW_API uint64_t tw_tick_number(tw_context *tw);
TW_API uint64_t tw_step_number(tw_context *tw);

/* The seconds in one fixed step. */
TW_API double tw_fixed_dt(tw_context *tw);

/* The seconds that the cap on catch-up has dropped so far. */
TW_API double tw_dropped_time(tw_context *tw);

/* Stops or resumes the fixed steps; the other phases go on. A change is announced by *fixed pause
 * changed* just before or just after a tick's steps, whichever comes first. */
TW_API void tw_pause(tw_context *tw, bool paused);
TW_API bool tw_paused(tw_context *tw);

/* Lets a paused clock take one step; each tick grants one request. Ignored if it is not paused. */
TW_API void tw_single_step(tw_context *tw);

/* Multiplies the time that reaches the fixed clock, so steps come more or less often; their dt
 * stays. Misuse unless it is finite and not negative. */
TW_API void tw_set_time_scale(tw_context *tw, double scale);
TW_API double tw_time_scale(tw_context *tw);

/* Lets no step of this number or a later one begin, until the caller moves its hold, ends it with
 * UINT64_MAX, or unloads. The earliest of all plugins' holds counts. The other phases go on, and
 * the time is not made up. A hold is no pause and no part of the world: snapshots, rewinds and
 * replays pass it by. Since 1.1. */
TW_API void tw_hold_clock(tw_context *tw, uint64_t step);

/* During init, for a plugin that keeps this world equal to others: from now on only the caller may
 * queue or correct inputs, pause or scale the clock, restore or rewind. Others' inputs, and all
 * amendments and reloads, are TW_BAD_INPUT; the keyboard and mouse send no events; and the world is
 * strict. A rewind that cannot be done at the end of its tick fails the run. `reason` follows
 * "while" in refusals. TW_BAD_INPUT in a reload, or if another plugin has sealed the world.
 * Since 1.1. */
TW_API tw_status tw_seal(tw_context *tw, const char *reason);

/* Whether the world has started, and has neither quit, failed nor begun to shut down. */
TW_API bool tw_running(tw_context *tw);

/* Why the steps are being run. */
typedef enum tw_mode {
    TW_MODE_RUN = 0,
    TW_MODE_REPLAY = 1,      /* of a recording */
    TW_MODE_RESIMULATION = 2 /* of steps that have run before, after a rewind */
} tw_mode;

/* Lets a plugin hold back effects on the outside that have happened already. */
TW_API tw_mode tw_run_mode(tw_context *tw);

/* Queues a component's value for the start of the next fixed step; null means the defaults. It is
 * dropped if the entity is then dead or lacks the component. Callable from any thread, and from any
 * callback but a job. The type is checked at that step: it may not be a tag or a buffer, or have a
 * release hook. TW_NO_MEMORY, or TW_FAILED if 2^20 inputs are waiting; neither fails the run or
 * sets tw_error. */
TW_API tw_status tw_input_type(tw_context *tw, tw_entity entity, const tw_type *type,
                               const void *value);
#define tw_input(tw, entity, T, ...) \
    tw_input_type(tw, entity, TW_TYPE_OF(T), TW_CHECKED_(T, __VA_ARGS__))

/* The same for an event, which that step emits in its place among the inputs. */
TW_API tw_status tw_input_event_type(tw_context *tw, tw_entity target, const tw_type *type,
                                     const void *payload);
#define tw_input_event_to(tw, target, T, ...) \
    tw_input_event_type(tw, target, TW_TYPE_OF(T), TW_CHECKED_(T, __VA_ARGS__))
#define tw_input_event(tw, T, ...) tw_input_event_to(tw, tw_null(), T, __VA_ARGS__)

/* For tools: set a component's value or a system's switch at once, even while paused, as an act of
 * the outside that recordings and rewinds repeat. Only between ticks, as in a task of tw_defer.
 * TW_BAD_INPUT, and the run goes on, for an unknown system, an entity that is not alive or lacks
 * the component, a tag, a buffer or a component with a release hook, and outside TW_MODE_RUN. */
TW_API tw_status tw_amend_type(tw_context *tw, tw_entity entity, const tw_type *type,
                               const void *value);
#define tw_amend(tw, entity, T, ...) \
    tw_amend_type(tw, entity, TW_TYPE_OF(T), TW_CHECKED_(T, __VA_ARGS__))
TW_API tw_status tw_amend_system(tw_context *tw, const char *name, bool on);

/* Has a recording keep a snapshot before the next tick. It does so unasked after a restore, a
 * reload, and any change since the last tick that was queued, posted, switched a system or shows in
 * the checksum; this is for the rest, such as a write that only a `changed` term would notice. Not
 * in a parallel job. */
TW_API void tw_note_outside_change(tw_context *tw);

/* Gets the context that deferred it, and the `data` that was given. */
typedef void tw_task_fn(tw_context *tw, void *data);

/* Calls `task` once, free of the caller's limits, when this tick (between ticks, the next) has
 * ended. It is dropped if its plugin unloads first. Not in a parallel job. */
TW_API tw_status tw_defer(tw_context *tw, tw_task_fn *task, void *data);

TW_END_DECLS

#endif
