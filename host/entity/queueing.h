/* What the calls that queue changes share. */
#pragma once
#include "context/world.h"

/* Lets calls that repeat this one append to the last run. A tray checks no handle, so there is none
 * for a callback that may have those of local entities. */
static inline void thread_open_tray(struct thread_state *thread, size_t request,
                                    const tw_type *type, const char *site)
{
    const struct changes *changes =
        &world_of_main_thread(thread->main ? thread->main : thread)->changes;

    if (store_has_locals(thread->store) &&
        (calls_see_locals(&thread->calls) || changes->parked.staged.count))
        return;
    commands_open(&thread->commands, request, type, site, thread->calls.serial);
}

static inline bool thread_in_job(const struct thread_state *thread)
{
    return thread->calls.frame->limits & IN_JOB;
}

/* The type, if a command may add or remove it, with or without a value; otherwise reports why. */
struct type *thread_command_type(struct thread_state *thread, const tw_type *descriptor,
                                 bool has_value, const char *call);

/* Releases values that were handed over for a command that is dropped. For a job it does so on the
 * world's thread, while no other job is running. */
void thread_release_given(struct thread_state *thread, const struct type *type, const void *values,
                          size_t count);

/* Queues on the main thread state the spawns that a job has written down in a run. */
void spawns_merge(tw_context *main, const struct commands *job, const struct run *run);

/* Queues a job's commands on the main thread state, issuing the handles of its spawns, and empties
 * the job's buffer. Call it for each job in order, on the main thread, inside the system's frame.
 */
void thread_merge_commands(tw_context *main, struct thread_state *job);
