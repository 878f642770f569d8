/* The one hook through which tools watch a world tick. Probes are called on the world's thread
 * alone, and cost a branch while there are none. */
#pragma once
#include "base/author.h"
#include "base/calls.h"
#include "loop/script.h"

#include <tickwell/systems.h>

enum probe_kind {
    /* Spans, which nest, and are told twice: the second time with `ends` set. */
    PROBE_TICK, /* `script` has dt; from the first step on, paused; at the end, steps; no items */
    PROBE_STEP, /* at both ends, the clock's step number is that of this step */
    PROBE_PHASE,
    PROBE_SYSTEM, /* with its merges, without its submit_after */
    PROBE_SUBMISSION,
    PROBE_DEFERRED, /* one piece of work after a tick, which may change anything */
    /* Moments. */
    PROBE_JOB, /* told in job order once all have run, each before its posts */
    PROBE_EMIT,
    PROBE_POST,
    PROBE_OUTSIDE, /* told before `item` takes effect; not in a replay */
    PROBE_RELOAD,  /* between ticks, the plugins or the schedule have changed */
    PROBE_REWRITE  /* between ticks, data has changed in a way that no script can repeat */
};

struct probe_note {
    enum probe_kind kind;
    bool ends;
    tw_phase phase;              /* of a phase, a system or a job */
    const struct author *author; /* the system, or the sender of an event */
    const struct tick_script *script;
    const struct outside_item *item;
    /* Of an emit or a post; `type` also of an outside item. */
    const tw_type *type;
    const void *payload;
    tw_entity target;
    const char *site;
    /* Of a job. Worker 0 is the world's thread; times are nanoseconds of CLOCK_MONOTONIC. */
    uint32_t job;
    uint32_t worker;
    uint64_t started;
    uint64_t ended;
};

struct probe {
    void (*notify)(void *data, const struct probe_note *note);
    void *data;
};

typedef ARRAY(struct probe) probe_array;

/* Out of line, so that the loop does not weigh on each place that has a probe. */
static NEVER_INLINE __attribute__((unused, cold)) void probes_tell(const probe_array *probes,
                                                                   const struct probe_note *note)
{
    for (size_t i = 0; i < probes->count; i++)
        probes->items[i].notify(probes->items[i].data, note);
}

/* Builds the note only if somebody listens. */
#define PROBE(probes, ...) \
    (AID_IS_ON((probes)->count) ? probes_tell(probes, &(struct probe_note){__VA_ARGS__}) : (void)0)
