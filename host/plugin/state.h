/* What the files behind plugins.h share. */
#pragma once
#include "plugin/plugins.h"

struct service;

struct plugins {
    /* In the order added; from the start on, in the order of initialisation. */
    ARRAY(struct plugin *) list;
    struct plugin host;            /* stands for the program's own context; not in the list */
    struct settings settings;      /* fill it before the start */
    struct settings next_settings; /* from tw_world_set after the start, for the next reload */
    ARRAY(struct service *) services;
    ARRAY(const char *) missing; /* names of those that could not be loaded */
    size_t problem_count;        /* see plugins_report_problem */
    struct error first_problem;
    struct reload_report latest_reload;
};
