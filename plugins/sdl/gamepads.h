/* Gamepads, as they are plugged in and out. Zeroed is closed. */
#pragma once
#include <SDL.h>
#include <tickwell.h>

enum { MOST_GAMEPADS = 8 };

struct gamepads {
    bool is_open;
    SDL_GameController *slots[MOST_GAMEPADS]; /* the first is "pad1" */
};

/* False with the reason in SDL_GetError. */
bool gamepads_open(struct gamepads *gamepads);
void gamepads_close(struct gamepads *gamepads);
/* Closes them in a world that goes on, which is told that they are gone. */
void gamepads_release(struct gamepads *gamepads, tw_context *tw);

/* Reports a button's event, so that a tap between two polls is not lost. */
void gamepads_report_button(const struct gamepads *gamepads, tw_context *tw,
                            const SDL_ControllerButtonEvent *event);

/* After SDL's events have been pumped: reports which are there, and all their controls. A stick or
 * a trigger that is within `dead_zone` of its rest counts as resting. */
void gamepads_poll(struct gamepads *gamepads, tw_context *tw, float dead_zone);
