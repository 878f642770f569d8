/* The renderer adapter's side in the host. */
#pragma once
#include "context/world.h"

#include <tickwell/renderer.h>

/* Lets the run go on, with a warning, if its renderer finds no display. False without memory. */
bool renderer_allow_no_display(tw_world *world);

/* Gives the world the mock in place of the renderer that its file names. False on failure. */
bool renderer_make_headless(tw_world *world, bool record);

/* Notes which plugin the world's file names as the renderer, and where. False without memory. */
bool renderer_choose(tw_world *world, const char *plugin, const char *origin);
/* After the inits: TW_BAD_INPUT if that plugin has not provided one. */
tw_status renderer_check_choice(const tw_world *world, struct error *error);

/* Told each time a system sets a renderer object: "camera" or "background". */
struct renderer_watcher {
    void (*set)(void *data, const struct author *author, const char *object, bool changed);
    void *data;
};

/* Replaces the world's one watcher; a zeroed one is none. False without memory. */
bool renderer_watch(tw_world *world, struct renderer_watcher watcher);

/* For the keyboard and mouse: the place in the world that the last frame showed at a pixel. */
void renderer_locate(const tw_world *world, float *x, float *y);

/* The step number of the last frame, in a world that has a renderer. */
uint64_t renderer_step_shown(const tw_world *world);

/* Whether the world has a renderer that plays sounds. */
bool renderer_plays(const tw_world *world);

/* Whether the world has a renderer. */
bool renderer_is_provided(const tw_world *world);
