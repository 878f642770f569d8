/* The start of a world, in the stages that tw_world_start runs in turn. Each logs its problems and
 * returns the first; after a failure the later ones do nothing and return it again.
 * tw_world_shutdown is right after any stage. */
#pragma once
#include "world/plugins.h"

/* Logs a problem that will fail the start, but lets the search for others go on. For use until
 * lifecycle_initialise returns; later, fail the run. Returns the error's status. */
tw_status lifecycle_problem(tw_world *world, const struct error *error);

/* Orders and initialises the plugins, reports unknown settings, resolves the queries and builds the
 * schedule. Afterwards the stage is STAGE_RUNNING, with the singletons queued, and scenes or a
 * snapshot may be loaded. Fails if any problem has been reported. */
tw_status lifecycle_initialise(tw_world *world);

/* The first submission. `check` stops after this. */
tw_status lifecycle_populate(tw_world *world);

/* Fires *ready*; `loaded` says that the world came from a snapshot. */
tw_status lifecycle_ready(tw_world *world, bool loaded);
