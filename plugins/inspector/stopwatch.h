/* The mean time of something that repeats. */
#pragma once
#include <stdint.h>

enum { RECENT_LAPS = 120 }; /* as many as the ticks of tw_timing's per_tick */

/* Zeroed, it has timed nothing. */
struct stopwatch {
    double started; /* zero while it stands */
    uint64_t laps;
    double recent[RECENT_LAPS]; /* a ring */
};

/* Seconds on a clock that never goes back. */
double stopwatch_now(void);

void stopwatch_start(struct stopwatch *stopwatch);
/* Ignored unless it was started. */
void stopwatch_stop(struct stopwatch *stopwatch);
double stopwatch_mean(const struct stopwatch *stopwatch);
