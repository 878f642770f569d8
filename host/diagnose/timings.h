/* How long each system takes. */
#pragma once
#include "context/world.h"
#include "loop/probes.h"

#include <tickwell/diagnose.h>

struct system_times;

/* Zeroed is empty. */
struct timings {
    ARRAY(struct system_times) systems;
    struct map by_name; /* one more than an index */
    uint64_t ticks;     /* that have ended while it listened */
    uint64_t started;   /* of the running system; zero if there is none */
};

/* False without memory. */
bool timings_probe(struct timings *timings, const struct probe_note *note);
void timings_free(struct timings *timings);

size_t timings_visit(const struct timings *timings, tw_context *tw, tw_timing_fn *visit,
                     void *data);
tw_status timings_write(const struct timings *timings, tw_context *tw, tw_write_fn *write,
                        void *data, struct error *error);
