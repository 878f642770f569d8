#include "tick/last_runs.h"

#include "tick/state.h"

#include <stdlib.h>

static int latest_first(const void *first, const void *second)
{
    const uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;

    return (a < b) - (a > b);
}

/* Zero is for one that has never run. */
static bool add_run(time_array *times, uint64_t time)
{
    return !time || array_push(times, time);
}

bool last_runs_collect(struct last_runs *runs, const tw_world *world)
{
    const system_array *order = &world->ticking->schedule.order;
    bool collected = true;

    runs->now = world->store.time;
    for (size_t i = 0; collected && i < order->count; i++) {
        const struct system *system = order->items[i];

        collected = add_run(system->info.phase == TW_FIXED ? &runs->fixed : &runs->others,
                            system->state.last_run);
    }
    /* One that is running still goes by the run before. */
    for (const struct frame *frame = world->thread.calls.frame; collected && frame;
         frame = frame->outer)
        collected = !frame->is_system || add_run(&runs->fixed, frame->changed_since);
    array_sort(&runs->fixed, latest_first);
    array_sort(&runs->others, latest_first);
    return collected;
}

void last_runs_free(struct last_runs *runs)
{
    array_free(&runs->fixed);
    array_free(&runs->others);
}

static size_t count_from(const time_array *times, uint64_t time)
{
    size_t count = 0;

    while (count < times->count && times->items[count] >= time)
        count++;
    return count;
}

struct runs_since last_runs_since(const struct last_runs *runs, uint64_t time)
{
    return (struct runs_since){count_from(&runs->fixed, time), count_from(&runs->others, time)};
}

/* The latest time from which that many have run. */
static uint64_t latest_for(const time_array *times, uint64_t count, uint64_t now)
{
    count = smaller(count, times->count);
    return count ? times->items[count - 1] : now;
}

uint64_t last_runs_time_for(const struct last_runs *runs, struct runs_since since)
{
    const uint64_t earliest =
        since.fixed < runs->fixed.count ? runs->fixed.items[since.fixed] + 1 : 1;

    return larger(earliest, smaller(latest_for(&runs->fixed, since.fixed, runs->now),
                                    latest_for(&runs->others, since.others, runs->now)));
}
