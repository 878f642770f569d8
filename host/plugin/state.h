/* What the files behind plugins.h share. */
#pragma once
#include "plugin/loader.h"
#include "plugin/problems.h"

struct service;
typedef ARRAY(const char *) folder_list; /* the text is in the world's pool */

struct plugins {
    plugin_array list;        /* in the order added; from the start on, in that of initialisation */
    plugin_array records;     /* owns those, and the ones that are not loaded now */
    struct plugin host;       /* stands for the program's own context; not in the list */
    struct settings settings; /* fill it before the start */
    struct settings next_settings; /* from tw_world_set after the start, for the next reload */
    ARRAY(struct service *) services;
    folder_list folders[SEARCH_LATER + 1]; /* to search, by enum search_place */
    ARRAY(const char *) missing;           /* names of those that could not be loaded */
    struct plugin_problems problems;
    struct reload_report latest_reload;
};
