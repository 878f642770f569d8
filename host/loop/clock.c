#include "loop/clock.h"

#include <float.h>
#include <math.h>
#include <time.h>

/* A dt of one step may round to a hair less, and must still give that step in this tick. */
static const double tolerance = 1e-6;

uint32_t clock_advance(struct clock *clock, double dt, double rate, uint32_t cap)
{
    const double behind = fmin(clock->behind + dt * clock->scale * rate, DBL_MAX);
    const double due = fmax(floor(behind + tolerance), 0);

    clock->behind = behind - due;
    if (due <= cap)
        return (uint32_t)due;
    clock->dropped = fmin(clock->dropped + (due - cap) / rate, DBL_MAX);
    return cap;
}

uint32_t clock_take_single_step(struct clock *clock)
{
    const uint32_t steps = clock->single_steps > 0;

    clock->single_steps -= steps;
    return steps;
}

float clock_alpha(const struct clock *clock)
{
    return clock->behind > 0 ? (float)clock->behind : 0;
}

uint64_t clock_real_time(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
