/* Plugins that require others. */
#pragma once
#include "plugin/plugins.h"

/* Sorts the plugins: those that one needs come just before it, and the rest stay as they were
 * added. Each missing or circular requirement is a problem, and fails a plugin that has yet to
 * initialise. */
void needs_sort(tw_world *world);

/* Whether all that a plugin needs has initialised. */
bool needs_are_live(const tw_world *world, const struct plugin *plugin);

/* For a reload, which keeps the order: refuses `needs` unless they all come before `plugin`. */
tw_status needs_check_order(const tw_world *world, const struct plugin *plugin, const char *needs,
                            struct error *error);

/* Whether one plugin needs another, directly or through others. Only once they are sorted. */
bool needs_include(const tw_world *world, owner_id owner, owner_id needed);
