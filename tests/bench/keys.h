/* What the drivers of look-ups share, in C and C++: ten entities have each key, far apart. */
#pragma once
#include "bench.h"

enum { PER_KEY = 10, SAMPLES = 9 };

static inline uint32_t scatter(uint32_t number)
{
    number *= 0x9E3779B1U;
    return (number ^ number >> 15) * 0x85EBCA6BU >> 4;
}

static inline int key_of(int entity, int n)
{
    return (int)((int64_t)entity * 7919 % (n / PER_KEY));
}

static inline int key_asked(int turn, int n)
{
    return (int)(scatter((uint32_t)turn) % (uint32_t)(n / PER_KEY));
}

static inline double nanoseconds(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* The median time of a call of `work`, after one to warm up. */
static inline double median_time(void (*work)(void))
{
    double samples[SAMPLES];

    work();
    for (int sample = 0; sample < SAMPLES; sample++) {
        const double start = nanoseconds();
        int at = sample;

        work();

        const double time = nanoseconds() - start;
        for (; at && samples[at - 1] > time; at--)
            samples[at] = samples[at - 1];
        samples[at] = time;
    }
    return samples[SAMPLES / 2];
}
