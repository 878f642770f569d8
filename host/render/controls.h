/* The keyboard, mouse and gamepads, as a renderer reports them. */
#pragma once
#include "context/world.h"

#include <tickwell/renderer.h>

/* Registers their events for the renderer's provider. */
tw_status controls_register_events(tw_context *tw);

/* After the renderer has been polled: sends where the mouse has come to. */
void controls_begin_tick(tw_context *tw);

/* Whether a system has asked for typed text in this tick. */
bool controls_want_text(const tw_world *world);

/* Forgets the presses and the text that this tick's systems have seen. */
void controls_end_tick(tw_context *tw);

/* False, after reporting the misuse, for a caller that could change the world by what it reads. */
bool controls_allow_reading(tw_context *tw, const char *call);

/* Adds what a key is doing to what an action's other keys are. */
void controls_add_to_action(tw_context *tw, const tw_key_event *key, tw_action_state *state);
