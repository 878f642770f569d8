/* Finding plugins' files and adding them to a world. */
#pragma once
#include "plugin/plugins.h"

/* The search path is the SEARCH_FIRST folders (plugin_path), TICKWELL_PLUGIN_PATH, the SEARCH_LATER
 * folders (that of world.ini), then the installed plugin folder. False without memory. */
enum search_place { SEARCH_FIRST, SEARCH_LATER };
bool loader_add_folder(tw_world *world, const char *folder, enum search_place place);

struct plugin_request {
    const char *name;   /* what the plugin must be called; may be null if there is a path */
    const char *path;   /* ready to open; null to look for NAME.so */
    const char *origin; /* "world.ini:7", put before messages; may be null */
};

/* The path of NAME.so on the search path, for the caller to free. Null with the reason. */
char *loader_search(tw_world *world, const char *name, struct error *error);

/* Finds, opens and checks a plugin's file. Null with the whole message in `error`. */
struct library *loader_open(tw_world *world, const struct plugin_request *request,
                            struct error *error);

/* Adds a plugin that the world cannot start without: a failure goes to plugins_report_problem,
 * and its settings and the plugins that need it are not reported on top. Go on to load the rest. */
tw_status loader_require(tw_world *world, const struct plugin_request *request);

/* Copies a library's descriptor if it is sound and, unless `name` is null, has that name. */
tw_status loader_check_entry(const struct library *library, const char *name, tw_plugin_desc *desc,
                             struct error *error);
