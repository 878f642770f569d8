/* The one queue of work that waits for the end of a tick. */
#include "tick/state.h"

static void discard(const struct task *task)
{
    if (task->work.discard)
        task->work.discard(task->work.data);
}

/* A task leaves a blank behind, since the queue may be running. */
static struct task take(struct ticking *ticking, size_t index)
{
    const struct task task = ticking->tasks.items[index];

    ticking->tasks.items[index] = (struct task){0};
    return task;
}

void tasks_discard(struct ticking *ticking, const owner_id *owner)
{
    for (size_t i = 0; i < ticking->tasks.count; i++) {
        if (!owner || ticking->tasks.items[i].work.owner == *owner) {
            const struct task task = take(ticking, i);

            discard(&task);
        }
    }
}

bool ticking_defer(tw_world *world, const struct deferred *work)
{
    const struct task task = {.work = *work};

    if (array_push(&world->ticking->tasks, task))
        return true;
    discard(&task);
    return false;
}

tw_status tw_defer(tw_context *tw, tw_task_fn *task, void *data)
{
    struct calls *calls = context_calls(tw);

    if (!calls_allow(calls, IN_JOB, __func__))
        return TW_MISUSE;
    if (!task)
        return calls_misuse(calls, __func__, "the task is null");

    const struct task entry = {
        .work.owner = tw->author->owner,
        .callback = {(void (*)(void))task, data, tw, tw->author},
    };
    return array_push(&tw->world->ticking->tasks, entry) ? TW_OK : calls_no_memory(calls, __func__);
}

static void run(tw_world *world, const struct task *task)
{
    const struct callback *callback = &task->callback;
    struct frame frame;

    PROBE(&world->ticking->probes, .kind = PROBE_DEFERRED, .author = callback->author);
    if (task->work.run) {
        task->work.run(world, task->work.data);
    } else {
        calls_enter(&world->thread.calls, &frame, callback->author, 0);
        ((tw_task_fn *)callback->function)(callback->context, callback->data);
        calls_leave(&world->thread.calls);
    }
    PROBE(&world->ticking->probes, .kind = PROBE_DEFERRED, .ends = true,
          .author = callback->author);
}

static void drop_blanks(struct ticking *ticking)
{
    size_t kept = 0;

    for (size_t i = 0; i < ticking->tasks.count; i++) {
        const struct task *task = &ticking->tasks.items[i];

        if (task->work.run || task->callback.function)
            ticking->tasks.items[kept++] = *task;
    }
    ticking->tasks.count = kept;
}

/* The host's work that the queued tasks ask for, such as a restore, follows them at once. All else
 * that they queue waits for the next tick, so that nothing can keep the queue running for ever. */
void ticking_run_deferred(tw_world *world)
{
    struct ticking *ticking = world->ticking;
    const size_t queued = ticking->tasks.count;
    size_t end = queued;

    if (ticking->running_tasks || ticking_is_busy(world))
        return;
    ticking->running_tasks = true;
    for (size_t i = 0; i < end && !world_status(world); i++) {
        if (i >= queued && !ticking->tasks.items[i].work.run)
            continue;

        const struct task task = take(ticking, i);
        if (task.work.run || task.callback.function)
            run(world, &task);
        if (i + 1 == queued)
            end = ticking->tasks.count;
    }
    if (world_status(world))
        tasks_discard(ticking, NULL);
    drop_blanks(ticking);
    ticking->running_tasks = false;
}

bool ticking_hold_deferred(tw_world *world, bool held)
{
    const bool was_held = world->ticking->running_tasks;

    world->ticking->running_tasks = held;
    return was_held;
}
