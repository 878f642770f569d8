/* The store's times mean nothing in another world. What does is which systems have run since a
 * time. So the systems are written once, the latest to run first, and a time is a count of them. */
#pragma once
#include "context/world.h"
#include "io/stream.h"

struct last_run {
    const struct system *system;
    uint64_t time;
    bool is_previous; /* of a system that is running, and still goes by the run before */
    size_t place;     /* in the list that was read, from 1; zero if that lacks it */
};

/* Zeroed is empty. */
struct last_runs {
    ARRAY(struct last_run) list;
    uint64_t now; /* zero until they have been written or read */
};

void last_runs_write(struct last_runs *runs, const tw_world *world, struct writer *out);
/* For how many of those that were written a change at that time is no longer new. */
size_t last_runs_since(const struct last_runs *runs, uint64_t time);

/* Finds another world's systems in this one, by name. */
void last_runs_read(struct last_runs *runs, const tw_world *world, struct reader *in);
/* A time since which the first `count` of those have run here and the rest have not, as nearly as
 * may be. It takes any count. */
uint64_t last_runs_time_for(const struct last_runs *runs, uint64_t count);

void last_runs_free(struct last_runs *runs);
