/* Working out what a reload should take: the plugins' files, world.ini, and settings that wait. */
#pragma once
#include "io/file_stamp.h"
#include "plugin/plugins.h"
#include "run/open.h"

/* Which of the changed files a reload takes. */
struct reload_filter {
    bool (*accepts)(void *data, const char *path);
    void *data;
};

/* Between ticks: reloads what has changed, and the plugins in `names`. That and `filter` may be
 * null. `*found` says whether there was anything to do. A refusal is only put in `error`. */
tw_status reloading_try(tw_world *world, const char *names, const struct reload_filter *filter,
                        bool *found, struct error *error);

/* Between ticks: applies the edits to each scene file that has changed, and logs each outcome.
 * Sets `*found` if there is one. Returns the last refusal. */
tw_status reloading_edit_scenes(tw_world *world, const struct reload_filter *filter, bool *found);

/* Where the plugin's file is or should be, in the world's pool. Null if a search finds none. */
const char *reloading_awaited_path(tw_world *world, const struct awaited_plugin *awaited);

/* Logs a refusal as one message, and keeps it for tw_error. */
tw_status reloading_refuse(tw_world *world, struct error *error);
