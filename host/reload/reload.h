/* Reloading plugins: opening and checking their new files, and saying what came of it. */
#pragma once
#include "loop/rules.h"
#include "plugin/loader.h"

/* A plugin to load from a file that it does not run from now. */
struct arrival {
    struct plugin_request request;
    const struct plugin *next; /* if it is new: the one that it goes before; null for the end */
};

struct reload {
    ARRAY(struct arrival) arriving;
    plugin_array leaving;
    plugin_array wanted; /* to be reloaded, from their files if they have any */
    /* Those to run with, which are the old ones after a success. A plugin for which they differ is
     * initialised again. */
    struct settings settings;
    const rule_array *rules; /* null to keep them */
    const rule_array *old_rules;
};

/* All or nothing, between ticks. Logs a success. A refusal is not logged: all its reasons are in
 * `error`, and the run goes on unless world_status says otherwise. */
tw_status reload_run(tw_world *world, struct reload *reload, struct error *error);

/* Logs how a reload ended, and keeps that for tw_latest_reload. */
void reload_report(tw_world *world, const struct error *outcome);

void reload_free(struct reload *reload);
