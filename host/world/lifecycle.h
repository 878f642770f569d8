/* Starting and stopping a world and its plugins. The start logs all its problems and returns the
 * first; tw_world_shutdown is right however far it got. */
#pragma once
#include "world/plugins.h"

/* Logs a problem that will fail the start, but lets the search for others go on. For use until
 * lifecycle_initialise returns; later, fail the run. Returns the error's status. */
tw_status lifecycle_problem(tw_world *world, const struct error *error);

/* Orders and initialises the plugins, reports unknown settings, resolves the queries and builds the
 * schedule. Afterwards the stage is STAGE_RUNNING, with the singletons queued, and scenes or a
 * snapshot may be loaded. Fails if any problem has been reported. */
tw_status lifecycle_initialise(tw_world *world);

/* The steps that a reload shares with the start and the shutdown. */

/* Turns the run's failure, which has been logged, into a problem, and lets callbacks run again. */
void lifecycle_absorb_failure(tw_world *world);

/* Runs a plugin's init. If that fails, reports a problem and takes back what it queued; the caller
 * drops the rest. */
void lifecycle_init_plugin(tw_world *world, struct plugin *plugin);

/* Runs the shutdown hook of a live plugin. */
void lifecycle_shut_down_plugin(tw_world *world, struct plugin *plugin);

/* Warns of each subscription that a plugin which has shut down did not dispose. */
void lifecycle_report_leftovers(tw_world *world, const struct plugin *plugin);

/* Drops all that a plugin owns but its context and its state. */
void lifecycle_drop_plugin(tw_world *world, struct plugin *plugin, bool withdraw);
