/* Working out what a reload should take: the plugins' files, world.ini, and settings that wait. */
#pragma once
#include "io/file_stamp.h"
#include "plugin/plugins.h"

/* Which of the changed files a reload takes. */
struct reload_filter {
    bool (*accepts)(void *data, const char *path);
    void *data;
};

/* Between ticks: reloads what has changed, and the plugins in `names`. That and `filter` may be
 * null. `*found` says whether there was anything to do. A refusal is only put in `error`. */
tw_status reloading_try(tw_world *world, const char *names, const struct reload_filter *filter,
                        bool *found, struct error *error);

/* Logs a refusal as one message, and keeps it for tw_error. */
tw_status reloading_refuse(tw_world *world, struct error *error);
