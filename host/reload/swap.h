/* Replacing the code of running plugins, and putting the old code back if the new will not do. */
#pragma once
#include "loop/rules.h"
#include "plugin/plugins.h"

enum replacement_kind { PLUGIN_STAYS, PLUGIN_COMES, PLUGIN_GOES };

struct replacement {
    struct plugin *plugin;
    enum replacement_kind kind;
    /* The code that is not in use: the new before a swap, the old after one that succeeded. If it
     * has no library, a plugin that stays keeps its code and is only initialised again. */
    tw_plugin_desc desc;
    struct library *library;
};

struct swap {
    ARRAY(struct replacement) replacements;
    plugin_array list; /* all the plugins, in order; exchanged with the world's, as the code is */
    struct settings *settings; /* exchanged with the world's, as the code is */
    const rule_array *rules;   /* null to keep them */
    const rule_array *old_rules;
    bool has_shut_down; /* the old code */
};

/* Exchanges the code, the list and the settings with the world's; a second call undoes that. */
void swap_exchange(tw_world *world, struct swap *swap);

/* Between ticks. Each failure goes to plugins_report_problem and leaves the old code running on the
 * old data, unless the old code cannot start again, which fails the run. */
void swap_run(tw_world *world, struct swap *swap);

/* Fires *ready* for the plugins that swap_run has initialised, whether new or old. */
void swap_announce(tw_world *world, const struct swap *swap);

bool swap_includes(const struct swap *swap, owner_id owner);
