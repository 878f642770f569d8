/* What is to be heard: effects and music wait here for the end of a tick. */
#pragma once
#include "context/world.h"

#include <tickwell/renderer.h>

/* Gives the renderer, which must have `play`, what is waiting. `tw` is the renderer's. */
void sound_end_tick(tw_context *tw, const tw_renderer_desc *renderer);

/* Learns, after a restore, which effects the steps to come have played already. */
void sound_after_restore(tw_context *tw);

/* Has the music sent again, to a renderer that is new or reloaded. */
void sound_change_renderer(tw_world *world);
