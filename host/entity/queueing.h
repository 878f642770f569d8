/* What the calls that queue changes share. */
#pragma once
#include "context/world.h"

/* Lets calls that repeat this one append to the last run. */
static inline void lane_open_tray(struct lane *lane, size_t request, const tw_type *type,
                                  const char *site)
{
    commands_open(&lane->commands, &(tw_tray_){.request = request,
                                               .type = type,
                                               .site = site,
                                               .callback = lane->calls.serial});
}

static inline bool lane_in_job(const struct lane *lane)
{
    return lane->calls.frame->limits & IN_JOB;
}

/* The type, if a command may add or remove it, with or without a value; otherwise reports why. */
struct type *lane_command_type(struct lane *lane, const tw_type *descriptor, bool has_value,
                               const char *call);

/* Releases values that were handed over for a command that is dropped. For a job it does so on the
 * world's thread, while no other job is running. */
void lane_release_given(struct lane *lane, const struct type *type, const void *values,
                        size_t count);

/* Queues on the main lane the spawns that a job has written down in a run. */
void spawns_merge(tw_context *main, const struct commands *job, const struct run *run);

/* Queues a job's commands on the main lane, issuing the handles of its spawns, and empties the
 * job's buffer. Call it for each job in order, on the main thread, inside the system's frame. */
void lane_merge_commands(tw_context *main, struct lane *job);
