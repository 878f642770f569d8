/* The clock: turns the time of ticks into fixed steps. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct clock {
    uint64_t ticks; /* that have ended */
    uint64_t steps;
    double behind; /* the part of a step that has passed and is not simulated yet */
    double scale;
    double dropped; /* seconds */
    uint32_t single_steps;
    bool paused;
    bool announced_paused;
};

/* How many steps are due after `dt` seconds, at `rate` a second and at most `cap`. */
uint32_t clock_advance(struct clock *clock, double dt, double rate, uint32_t cap);

/* For a paused clock: one if a single step was asked for, or zero. */
uint32_t clock_take_single_step(struct clock *clock);

float clock_alpha(const struct clock *clock);

/* Nanoseconds of CLOCK_MONOTONIC. No result may depend on it. */
uint64_t clock_real_time(void);
