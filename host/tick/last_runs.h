/* The store's times mean nothing in another world. What does, if that has run the same systems in
 * the same order, is how many of them have run since a time. Worlds that take the same steps may
 * still have different ticks, so the fixed systems are counted apart, and come out exactly. */
#pragma once
#include "context/world.h"

typedef ARRAY(uint64_t) time_array;

/* Zeroed is empty. */
struct last_runs {
    time_array fixed, others; /* latest first */
    uint64_t now;
};

struct runs_since {
    uint64_t fixed, others;
};

/* False without memory; last_runs_free is right either way. */
bool last_runs_collect(struct last_runs *runs, const tw_world *world);
void last_runs_free(struct last_runs *runs);

/* The systems for which a write at that time is no longer new. */
struct runs_since last_runs_since(const struct last_runs *runs, uint64_t time);
/* A time of which that holds here, as nearly as may be. It takes any numbers. */
uint64_t last_runs_time_for(const struct last_runs *runs, struct runs_since since);
