/* What the files behind ticking.h share. Other modules use that header instead. */
#pragma once
#include "bus/bus.h"
#include "bus/shared.h"
#include "loop/clock.h"
#include "loop/groups.h"
#include "loop/inputs.h"
#include "loop/workers.h"
#include "tick/outside.h"
#include "tick/ticking.h"

/* What a thread state needs to send events and to draw random streams. */
struct outbox {
    struct posts posts;
    struct map events;                  /* descriptor addresses to events */
    const struct author *stream_author; /* the last to ask for a stream */
    uint64_t stream_key;
};

struct job {
    struct thread_state thread;
    struct outbox outbox;
    tw_context context;
    size_t number;
    size_t first_piece;
    size_t end_piece;
    uint64_t streams; /* drawn in this run */
    byte_array scratch;
    uint64_t started; /* in real time, if the run is timed */
    uint64_t ended;
};

/* The run of a parallel system. All its storage serves the next one too. */
struct jobs {
    struct system *system;
    const struct frame *frame; /* the system's own, on the main thread */
    bool timed;
    ARRAY(struct view) pieces;
    ARRAY(struct job *) all;
    size_t count;
};

/* Bits of a saved post or input. */
enum { SAVED_TARGETED = 1, SAVED_FOREIGN = 2, SAVED_EVENT = 4, SAVED_STEP = 8, SAVED_FLAGS = 15 };

struct reset {
    struct type *type;
    tw_entity entity;
    const struct author *author; /* of the input */
};

struct task {
    struct deferred work;     /* the host's own; only its owner is set for a plugin's */
    struct callback callback; /* a tw_task_fn */
};

/* The tick that is running. */
struct tick {
    struct tick_script record; /* what probes are told */
    const struct tick_script *script;
    size_t next_item; /* of the script */
    uint32_t syncs;
    bool in_step;
    bool took_inputs; /* in this step */
    bool step_is_complete;
    bool running;
};

struct ticking {
    struct outbox outbox; /* the main thread's */
    probe_array probes;
    struct tick tick;
    struct clock clock;
    uint64_t held_at; /* the first step that may not begin */
    struct schedule schedule;
    struct bus bus;
    struct member *member; /* null unless the bus is shared */
    struct inputs inputs;
    _Atomic bool has_refused_input;
    ARRAY(struct reset) resets; /* inputs that last for this step only */
    byte_array aligned;         /* a script's value, copied so that it can be read */
    struct map streams; /* by author's key: how many it has drawn since the keys last changed */
    ARRAY(struct task) tasks;
    bool running_tasks;
    bool last_run;
    tw_mode mode;
    double dropped_when_reported;
    struct jobs jobs;
    struct workers workers;
    struct restored *restored; /* what a checked restore has prepared */
};

static inline struct outbox *context_outbox(const tw_context *tw)
{
    struct job *job = tw->thread->job;

    return UNLIKELY(job) ? &job->outbox : &tw->world->ticking->outbox;
}

/* phases.c: runs the systems of a phase that has some. */
void systems_run(tw_world *world, tw_phase phase, double dt);

/* Runs the systems of one phase, for `dt` seconds. */
static inline void systems_run_phase(tw_world *world, tw_phase phase, double dt)
{
    const size_t *start = &world->ticking->schedule.phase_start[phase_rank(phase)];

    if (start[0] != start[1])
        systems_run(world, phase, dt);
}

/* systems.c: the full name of a system, or of a group with its mark, which must exist. */
const char *systems_full_name(tw_context *tw, const char *name);

/* jobs.c: runs the batches of a parallel system, whose cursor is ready, inside its frame. */
void jobs_run(tw_world *world, struct system *system, enum sight sight);
void jobs_forget_types(struct jobs *jobs);
void jobs_free(struct jobs *jobs);

/* events.c */
void outbox_forget_types(struct outbox *outbox);
void outbox_free(struct outbox *outbox);
/* Queues posts on the main thread, and tells the probes. False after failing the run. */
bool events_post(tw_world *world, const struct post_run *model, const tw_entity *targets,
                 const void *payloads, size_t count);
/* Emits for the running author, and tells the probes. */
void events_emit(tw_world *world, const struct emission *emission);

/* outside.c: each brings in what is waiting or, in a scripted tick, what the script has. */
void outside_start_tick(tw_world *world);
void outside_apply_inputs(tw_world *world);
void outside_reset_inputs(tw_world *world);
void outside_receive(tw_world *world);
/* Fails the run if the script has items that no step or sync took. */
void outside_end_tick(tw_world *world);

/* time.c: tw_hold_clock, unchecked. */
void holds_set(tw_context *tw, uint64_t step);

/* tasks.c: discards the tasks of one owner or, if that is null, all. */
void tasks_discard(struct ticking *ticking, const owner_id *owner);

/* restore.c */
void restored_free(struct restored *restored);
