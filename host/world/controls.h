/* The keyboard and mouse, as a renderer reports them. */
#pragma once
#include "world/world.h"

/* Registers their events for the renderer's provider. */
tw_status controls_register_events(tw_context *tw);

/* After the renderer has been polled: sends where the mouse has come to. */
void controls_begin_tick(tw_context *tw);

/* Forgets the presses that this tick's systems have seen. */
void controls_end_tick(tw_world *world);
