#include "stopwatch.h"

#include <time.h>

double stopwatch_now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void stopwatch_start(struct stopwatch *stopwatch)
{
    stopwatch->started = stopwatch_now();
}

void stopwatch_stop(struct stopwatch *stopwatch)
{
    if (stopwatch->started > 0)
        stopwatch->recent[stopwatch->laps++ % RECENT_LAPS] = stopwatch_now() - stopwatch->started;
    stopwatch->started = 0;
}

double stopwatch_mean(const struct stopwatch *stopwatch)
{
    const uint64_t laps = stopwatch->laps < RECENT_LAPS ? stopwatch->laps : RECENT_LAPS;
    double total = 0;

    for (uint64_t i = 0; i < laps; i++)
        total += stopwatch->recent[i];
    return laps ? total / (double)laps : 0;
}
