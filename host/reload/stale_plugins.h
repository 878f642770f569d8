/* Naming the plugins that a reload would leave behind, with an old layout of a shared component. */
#pragma once
#include "reload/swap.h"

typedef ARRAY(tw_type *) layout_list;

/* Copies of the layouts that there were before a reload. Zeroed is empty. */
struct old_layouts {
    layout_list components;
    layout_list events;
};

/* False without memory; old_layouts_free is right either way. */
bool old_layouts_keep(struct old_layouts *layouts, tw_world *world);
void old_layouts_free(struct old_layouts *layouts);

/* After a failed init: reports the plugin outside the swap whose registration stood in its way. */
void stale_plugins_report_conflict(tw_world *world, const struct swap *swap);

/* After the new inits: reports each plugin that has not registered a component or event whose
 * layout has changed, but would go on to read it with the old one. */
void stale_plugins_report_readers(tw_world *world, const struct old_layouts *layouts);

/* Likewise: reports each new build that has a component or event in a layout that is not the
 * registered one, which would fail the run at its first use. */
void stale_plugins_report_new_builds(tw_world *world, const struct swap *swap,
                                     const struct old_layouts *layouts);
