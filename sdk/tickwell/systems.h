/* Systems and the phases of a tick. */
#ifndef TICKWELL_SYSTEMS_H
#define TICKWELL_SYSTEMS_H

#include "queries.h"

TW_BEGIN_DECLS

typedef enum tw_phase {
    TW_FIXED = 0,  /* zero or more times a tick, with a constant dt: the simulation */
    TW_INPUT = 1,  /* first, even when paused; only queues inputs and controls the clock */
    TW_UPDATE = 2, /* once a tick, after the fixed steps */
    TW_LATE = 3,   /* after `update` */
    TW_RENDER = 4  /* last; only draws and writes transient components */
} tw_phase;

/* Registers a system, during init only. `run` gets each batch of `query` or, if that is null, one
 * empty batch each time the phase runs. A registration that fails also fails the load. */
TW_API tw_status tw_system(tw_context *tw, const char *name, tw_phase phase, const char *query,
                           tw_batch_fn *run);

TW_END_DECLS

#endif
