/* Assembling a world from its file. */
#pragma once
#include "context/world.h"
#include "ini/world_file.h"
#include "io/file_stamp.h"
#include "plugin/plugins.h"

/* A plugin that a refused edit asked for, and its file as it was then. */
struct awaited_plugin {
    const char *name; /* in the world's pool */
    const char *path; /* likewise; null if it is searched for */
    struct file_stamp stamp;
};

/* What a world that was opened from a file keeps of that, as long as it lasts. */
struct opening {
    struct world_file file;
    struct world_file edited;     /* as the last reload read it; zeroed until one has */
    struct file_stamp stamp;      /* of the file, before the later of those two was read */
    struct world_request request; /* to read the file again with */
    ARRAY(char *) texts;          /* the request's: the path, the overrides, then a null */
    ARRAY(struct awaited_plugin) awaited;
};

/* Null for a world that tw_world_open did not make. */
struct opening *opening_of(const tw_world *world);

/* Whether the simulation is the same without a plugin: it is the renderer, or has said so. */
bool plugin_is_local(const tw_world *world, const struct plugin *plugin);
