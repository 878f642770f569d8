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
    size_t count_read;
    uint64_t now; /* zero until they have been written or read */
};

/* Writes for how many runs a change at that time is no longer new; the first call lists them. */
void last_runs_write_time(struct last_runs *runs, const tw_world *world, struct writer *out,
                          uint64_t time);
/* Reads that in another world, where it finds the systems by name. Gives a time since which the
 * same ones have run there, as nearly as may be. */
uint64_t last_runs_read_time(struct last_runs *runs, const tw_world *world, struct reader *in);

void last_runs_free(struct last_runs *runs);
