/* Starting and stopping a world and its plugins. The start logs all its problems and returns the
 * first; tw_world_shutdown is right however far it got. */
#pragma once
#include "plugin/plugins.h"

/* Orders and initialises the plugins, reports unknown settings, resolves the queries and builds the
 * schedule. Afterwards the stage is STAGE_RUNNING, with the singletons queued, and scenes or a
 * snapshot may be loaded. Fails if any problem has been reported. */
tw_status lifecycle_initialise(tw_world *world);

/* The steps that a reload shares with the start and the shutdown. */

/* Runs a plugin's init. If that fails, reports a problem and takes back what it queued; the caller
 * drops the rest. */
void lifecycle_init_plugin(tw_world *world, struct plugin *plugin);

/* Runs the shutdown hook of a live plugin. */
void lifecycle_shut_down_plugin(tw_world *world, struct plugin *plugin);

/* Warns of each subscription that a plugin which has shut down did not dispose. */
void lifecycle_report_leftovers(tw_world *world, const struct plugin *plugin);

/* Drops all that a plugin owns but its context and its state. */
void lifecycle_drop_plugin(tw_world *world, struct plugin *plugin, bool withdraw);

/* Once all plugins have initialised: resolves every query, logging each bad one. After success,
 * submissions may run. */
tw_status world_resolve_queries(tw_world *world);

/* Drops all that a plugin owns: subscriptions, queries, systems, type hooks and whatever the
 * attachments keep, but not its context or state. With `withdraw`, as after a failed init, the
 * types that it alone registered go too. */
void world_drop_owner(tw_world *world, owner_id owner, bool withdraw);

/* Releases every value that is left in the world, in commands or in the graveyard. */
void world_release_values(tw_world *world);
