/* The thread's floating-point mode: rounding, precision, and flushing tiny numbers to zero. Loading
 * a library that was linked with -Ofast sets the last, which would change everyone's results. */
#pragma once
#include <fenv.h>

static inline femode_t float_mode_get(void)
{
    femode_t mode;

    (void)fegetmode(&mode);
    return mode;
}

/* Traps that were enabled since stay so: they change no result, and serve to find a NaN. */
static inline void float_mode_restore(const femode_t *mode)
{
    const int traps = fegetexcept();

    (void)fesetmode(mode);
    if (traps > 0)
        (void)feenableexcept(traps);
}
