/* Reloading a world when its files change. They are polled, which works on every file system and
 * through links, renames and folders that are deleted and made again. */
#pragma once
#include "context/world.h"
#include "io/file_stamp.h"

struct watched_file {
    const char *path;
    struct file_stamp seen; /* at the last look */
    double seen_since;
    struct file_stamp tried; /* at the last reload, whether or not that succeeded */
    bool is_listed;          /* the world still uses it */
    bool is_world_file;
    bool is_scene;
};

/* Zeroed has not looked yet. */
struct watch {
    ARRAY(struct watched_file) files;
    double next_look; /* in seconds */
};

/* Between ticks. Reloads once files have changed and then stayed the same from one look to the
 * next. `now` is in seconds, from any steady clock. */
void watch_poll(struct watch *watch, tw_world *world, double now);

void watch_free(struct watch *watch);
