/* The moving parts of a world: its bus, schedule, clock and workers. */
#pragma once
#include "bus/frame_events.h"
#include "context/world.h"
#include "io/stream.h"
#include "loop/probes.h"
#include "loop/rules.h"

/* Sets world->ticking. False without memory; ticking_free is right either way. */
bool ticking_create(tw_world *world);
/* Called after the subscriptions are freed, and before the store is. */
void ticking_free(tw_world *world);

/* Drops an owner's systems, events and tasks, and makes the jobs' thread states forget their types.
 * A system that is registered again under its name has its place and its state back. */
void ticking_drop_owner(tw_world *world, owner_id owner);

/* A submission with its two frame events. */
tw_status world_submit(tw_world *world);

/* Only the changes to local entities, which fire no event. */
static inline tw_status world_submit_local(tw_world *world)
{
    return store_has_locals(&world->store) ? changes_submit_local(&world->changes) : TW_OK;
}

/* Starting, reloading and stopping. */

/* After world_resolve_queries, at the start and in a reload: checks the names that handlers
 * subscribed to and the layouts on a shared bus, and orders the systems. Every problem but the last
 * is logged; the last is left in `error`. It does not fail the run, and a failure changes nothing.
 */
tw_status ticking_build_schedule(tw_world *world, struct error *error);

/* Replaces the rules with a copy of these. Before the start, that is all. Later, between ticks, it
 * also rebuilds the schedule as above, and keeps the old rules if that fails. */
tw_status ticking_set_rules(tw_world *world, const struct rule *rules, size_t count,
                            struct error *error);

struct post_filter;

/* Until neither has work. Not inside a submission or a delivery. Without a filter, all posts are
 * delivered. */
tw_status world_submit_and_deliver(tw_world *world, const struct post_filter *filter);

/* Fires a frame event that has no payload. After a failure only *stopping* and *shutdown* fire. */
void ticking_fire(tw_world *world, enum frame_event event);
/* Fires *ready* for all subscribers or, if `only` is not null, for those of that plugin. */
void ticking_fire_ready(tw_world *world, tw_ready_reason reason, const tw_context *only);
/* Fires *requirement tested*, and gives the outcome. */
bool ticking_fire_requirement(tw_world *world, bool is_met);

/* Runs the enabled systems that name Destroyed a last time; the caller submits. */
void ticking_last_run(tw_world *world);

/* Around a reload, so that its restore does not replace the inputs that other threads queue
 * meanwhile. Without memory, the release fails the run. */
void ticking_hold_inputs(tw_world *world);
void ticking_release_inputs(tw_world *world);

/* Work that must wait for the end of a tick. */

/* Whether a tick or any callback is running. */
bool ticking_is_busy(const tw_world *world);
bool ticking_is_in_tick(const tw_world *world);

struct deferred {
    /* Called outside any callback; it may restore, reload and run ticks. */
    void (*run)(tw_world *world, void *data);
    /* Called instead if the run fails, the world ends or `owner` is dropped first. May be null. */
    void (*discard)(void *data);
    void *data;
    owner_id owner;
};

/* Queues work for the end of this tick or, between ticks, of the next. Without memory, discards it
 * and returns false. */
bool ticking_defer(tw_world *world, const struct deferred *work);
/* Runs what is queued now, unless the world is busy. */
void ticking_run_deferred(tw_world *world);
/* While the queue is held, as it is while it runs, ticks leave it alone. Returns whether it was. */
bool ticking_hold_deferred(tw_world *world, bool held);

/* Replay and resimulation. */

/* In TW_MODE_REPLAY, queued inputs are dropped. Outside TW_MODE_RUN, no post leaves for a shared
 * bus. */
void ticking_set_mode(tw_world *world, tw_mode mode);

/* Runs a tick as a script says, without `input` and `render` systems. Inputs and arrivals that are
 * waiting go on waiting; inputs that its callbacks queue are dropped, as a script has them. */
tw_status ticking_play(tw_world *world, const struct tick_script *script);

/* Snapshots, between ticks. */

/* True while *fixed update completed* is delivered. A save made then counts that step as ended. */
bool ticking_step_is_complete(const tw_world *world);

/* Forgets the pending posts, so that none is left with a layout that a reload changes. */
void ticking_clear_posts(tw_world *world);

/* Appends the clock, the systems' state, the random streams and the pending posts and inputs, all
 * by name. The systems' last runs are in the store's time, so store->time and the columns'
 * `written` must be saved with them. */
void ticking_save(tw_world *world, struct writer *writer);

enum ticking_restore_flags {
    RESTORE_CHECK_ONLY = 1,  /* changes nothing; the same call without it then needs no memory */
    RESTORE_KEEP_INPUTS = 2, /* the waiting inputs, the pause and the pacing stay, as in a rewind */
    RESTORE_ALLOW_LOSS = 4,  /* posts and inputs that no longer fit are dropped, not refused */
    RESTORE_KEEP_VALUES = 8  /* even so, a value that does not fit its field is refused */
};

/* All or nothing; the bytes may be damaged. Systems that they do not name start afresh. */
tw_status ticking_restore(tw_world *world, const void *bytes, size_t size, uint32_t flags,
                          struct error *error);

/* Whether `test` holds for a callback of some system or waiting task. */
bool ticking_any_callback(const tw_world *world, callback_test *test, const void *data);

/* Tools. */

/* Not from a probe. False without memory. */
bool ticking_add_probe(tw_world *world, const struct probe *probe);
void ticking_remove_probe(tw_world *world, const struct probe *probe);
/* Tells them of a moment that has no details. */
void ticking_tell(const tw_world *world, enum probe_kind kind);

/* Whether `before` and `after`, in code or in rules, order two systems, directly or through others.
 * The listed order and the phases do not count. */
bool ticking_related(tw_world *world, const struct author *a, const struct author *b);
