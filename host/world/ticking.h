/* The moving parts of a world: its bus, schedule, clock and workers. */
#pragma once
#include "world/world.h"

/* Sets world->ticking. False without memory; ticking_free is right either way. */
bool ticking_create(tw_world *world);
/* Called after the subscriptions are freed, and before the store is. */
void ticking_free(tw_world *world);

/* Drops an owner's systems and events, and makes the jobs' lanes forget their types. */
void ticking_drop_owner(tw_world *world, owner_id owner);

/* Fire the two frame events of a submission. */
void ticking_submission_started(tw_world *world);
void ticking_submission_completed(tw_world *world);
