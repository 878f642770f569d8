/* What the calls that queue changes share. */
#pragma once
#include "world/world.h"

enum { WITH_VALUES = 1 << 8 };

/* Whether this call repeats the one that opened the last run, and so needs no checks. */
ALWAYS_INLINE bool lane_repeats(const struct lane *lane, uint32_t shape, const tw_type *type,
                                const char *site)
{
    const struct run_key *open = &lane->commands.open;

    return LIKELY(open->shape == shape) &&
           LIKELY(shape == OP_SPAWN || shape == OP_DESTROY || open->type == type) &&
           LIKELY(open->site == site) && LIKELY(open->frame == lane->calls.serial);
}

static inline void lane_open_run(struct lane *lane, uint32_t shape, const tw_type *type,
                                 const char *site)
{
    lane->commands.open = (struct run_key){lane->calls.serial, type, site, shape};
    lane->commands.open_count = &array_last(&lane->commands.runs).count;
}

static inline bool lane_in_job(const struct lane *lane)
{
    return lane->calls.frame->limits & IN_JOB;
}

/* The type, if a command may add or remove it, with or without a value; otherwise reports why. */
struct type *lane_command_type(struct lane *lane, const tw_type *descriptor, bool has_value,
                               const char *call);

/* Releases values that were handed over for a command that is dropped. */
void lane_release_given(struct lane *lane, const struct type *type, const void *values,
                        size_t count);

/* jobs.c: the same for a job, on the world's thread and while no other job is running. */
void job_release_given(const struct job *job, const struct type *type, const void *values,
                       size_t count);

/* Queues on the main lane the spawns that a job has written down in a run. */
void spawns_merge(tw_context *main, const struct commands *job, const struct run *run);
