/* Where frames go: a window, or a picture in memory. It points to none of the plugin's code, so a
 * reload can hand it over. Zeroed is closed. Failures leave their reason in SDL_GetError. */
#pragma once
#include "gamepads.h"
#include "mesh.h"

struct screen {
    SDL_Window *window;
    SDL_Surface *surface; /* in place of a window */
    SDL_Renderer *renderer;
    struct gamepads gamepads;
    bool takes_text;
};

enum opening { SCREEN_OPENED, SCREEN_NO_DISPLAY, SCREEN_FAILED };

enum opening screen_open_window(struct screen *screen, const char *title, int width, int height);
enum opening screen_open_surface(struct screen *screen, int width, int height);
void screen_close(struct screen *screen);

/* Reports this window's keyboard, mouse and gamepads, and quits the world if it is closed. */
void screen_poll(struct screen *screen, tw_context *tw, float dead_zone);

/* Whether polls report typed text too. */
void screen_take_text(struct screen *screen, bool on);

/* Paints a frame and writes it as a PNG file, whole or not at all. */
bool screen_save(const struct screen *screen, tw_context *tw, const struct mesh *mesh,
                 const char *path);
