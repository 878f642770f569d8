#include "screen.h"

#include "keys.h"

#include <SDL_image.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwell.h>
#include <tickwell/run.h>

/* With no display, SDL falls back on a driver that shows nothing. */
static bool has_display(void)
{
    const char *driver = SDL_GetCurrentVideoDriver();

    return getenv("SDL_VIDEODRIVER") ||
           (strcmp(driver, "offscreen") != 0 && strcmp(driver, "dummy") != 0 &&
            strcmp(driver, "evdev") != 0);
}

/* Closes the screen, keeping the reason for a failure. */
static enum opening give_up(struct screen *screen)
{
    char reason[256];

    SDL_GetErrorMsg(reason, sizeof reason);
    screen_close(screen);
    SDL_SetError("%s", reason);
    return SCREEN_FAILED;
}

enum opening screen_open_window(struct screen *screen, const char *title, int width, int height)
{
    /* Signals are the host's, and one closed window must not end the other worlds. */
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    SDL_SetHint(SDL_HINT_QUIT_ON_LAST_WINDOW_CLOSE, "0");
    SDL_SetHint(SDL_HINT_MOUSE_FOCUS_CLICKTHROUGH, "1");
    SDL_SetHint(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");
    /* Wayland's library prints an error of its own if it is tried with nowhere to connect to. */
    if (!getenv("XDG_RUNTIME_DIR") && !getenv("WAYLAND_DISPLAY") && !getenv("WAYLAND_SOCKET"))
        SDL_SetHint(SDL_HINT_VIDEODRIVER, "x11,KMSDRM");
    if (SDL_InitSubSystem(SDL_INIT_VIDEO) != 0)
        return SCREEN_NO_DISPLAY;
    if (!has_display()) {
        SDL_QuitSubSystem(SDL_INIT_VIDEO);
        SDL_SetError("neither X11 nor Wayland answers");
        return SCREEN_NO_DISPLAY;
    }
    screen->window = SDL_CreateWindow(title, SDL_WINDOWPOS_UNDEFINED, SDL_WINDOWPOS_UNDEFINED,
                                      width, height, SDL_WINDOW_RESIZABLE | SDL_WINDOW_HIDDEN);
    if (!screen->window) {
        SDL_QuitSubSystem(SDL_INIT_VIDEO);
        return SCREEN_FAILED;
    }
    screen->renderer = SDL_CreateRenderer(screen->window, -1, 0);
    if (!screen->renderer)
        return give_up(screen);
    SDL_StopTextInput();
    SDL_ShowWindow(screen->window);
    return SCREEN_OPENED;
}

enum opening screen_open_surface(struct screen *screen, int width, int height)
{
    screen->surface = SDL_CreateRGBSurfaceWithFormat(0, width, height, 32, SDL_PIXELFORMAT_RGB888);
    screen->renderer = screen->surface ? SDL_CreateSoftwareRenderer(screen->surface) : NULL;
    return screen->renderer ? SCREEN_OPENED : give_up(screen);
}

void screen_close(struct screen *screen)
{
    gamepads_close(&screen->gamepads);
    if (screen->renderer)
        SDL_DestroyRenderer(screen->renderer);
    SDL_FreeSurface(screen->surface);
    if (screen->window) {
        SDL_DestroyWindow(screen->window);
        SDL_QuitSubSystem(SDL_INIT_VIDEO);
    }
    *screen = (struct screen){0};
}

static uint32_t window_of(const SDL_Event *event)
{
    switch (event->type) {
    case SDL_WINDOWEVENT:
        return event->window.windowID;
    case SDL_KEYDOWN:
    case SDL_KEYUP:
        return event->key.windowID;
    case SDL_TEXTINPUT:
        return event->text.windowID;
    case SDL_MOUSEMOTION:
        return event->motion.windowID;
    case SDL_MOUSEBUTTONDOWN:
    case SDL_MOUSEBUTTONUP:
        return event->button.windowID;
    case SDL_MOUSEWHEEL:
        return event->wheel.windowID;
    default:
        return 0;
    }
}

/* SDL's text has no control characters. A key that is held repeats here, as a letter does. */
static void report_editing_key(tw_context *tw, SDL_Keycode key)
{
    if (key == SDLK_BACKSPACE)
        tw_report_text(tw, "\b");
    else if (key == SDLK_RETURN || key == SDLK_KP_ENTER)
        tw_report_text(tw, "\n");
}

static void report(const struct screen *screen, tw_context *tw, const SDL_Event *event)
{
    switch (event->type) {
    case SDL_WINDOWEVENT:
        if (event->window.event == SDL_WINDOWEVENT_CLOSE)
            tw_quit(tw);
        break;
    case SDL_KEYDOWN:
    case SDL_KEYUP:
        tw_report_key(tw, keys_name(&event->key.keysym), event->type == SDL_KEYDOWN);
        if (screen->takes_text && event->type == SDL_KEYDOWN)
            report_editing_key(tw, event->key.keysym.sym);
        break;
    case SDL_TEXTINPUT:
        tw_report_text(tw, event->text.text);
        break;
    case SDL_MOUSEMOTION:
        tw_report_mouse(tw, (float)event->motion.x, (float)event->motion.y);
        break;
    case SDL_MOUSEWHEEL:
        tw_report_scroll(tw, event->wheel.preciseY);
        break;
    default:
        tw_report_mouse(tw, (float)event->button.x, (float)event->button.y);
        tw_report_button(tw, event->button.button, event->type == SDL_MOUSEBUTTONDOWN);
    }
}

struct listener {
    tw_context *tw;
    const struct screen *screen;
};

/* All worlds share SDL's one queue. Returns whether the event stays there, for another's window. */
static int take_event(void *data, SDL_Event *event)
{
    const struct listener *listener = data;
    const SDL_Window *window = SDL_GetWindowFromID(window_of(event));

    if (event->type == SDL_CONTROLLERBUTTONDOWN || event->type == SDL_CONTROLLERBUTTONUP)
        gamepads_report_button(&listener->screen->gamepads, listener->tw, &event->cbutton);
    if (window != listener->screen->window)
        return window != NULL;
    report(listener->screen, listener->tw, event);
    return false;
}

void screen_poll(struct screen *screen, tw_context *tw, float dead_zone)
{
    if (screen->window) {
        SDL_PumpEvents();
        SDL_FilterEvents(take_event, &(struct listener){tw, screen});
        gamepads_poll(&screen->gamepads, tw, dead_zone);
    }
}

void screen_take_text(struct screen *screen, bool on)
{
    if (!screen->window || on == screen->takes_text)
        return;
    screen->takes_text = on;
    if (on)
        SDL_StartTextInput();
    else
        SDL_StopTextInput();
}

static bool write_png(tw_context *tw, SDL_Surface *picture, const char *path)
{
    char *bytes = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&bytes, &size);
    SDL_RWops *stream = memory ? SDL_RWFromFP(memory, SDL_FALSE) : NULL;
    bool written = stream && IMG_SavePNG_RW(picture, stream, true) == 0 && !ferror(memory);

    if (!memory || fclose(memory) != 0 || !written) {
        SDL_SetError("%s: cannot encode the picture", path);
        written = false;
    } else if (tw_write_file(tw, path, bytes, size) != TW_OK) {
        SDL_SetError("%s", tw_error(tw));
        written = false;
    }
    free(bytes);
    return written;
}

bool screen_save(const struct screen *screen, tw_context *tw, const struct mesh *mesh,
                 const char *path)
{
    const SDL_Rect all = {0, 0, (int)mesh->width, (int)mesh->height};
    SDL_Surface *picture =
        SDL_CreateRGBSurfaceWithFormat(0, all.w, all.h, 24, SDL_PIXELFORMAT_RGB24);
    const bool saved = picture && mesh_paint(mesh, screen->renderer) &&
                       SDL_RenderReadPixels(screen->renderer, &all, SDL_PIXELFORMAT_RGB24,
                                            picture->pixels, picture->pitch) == 0 &&
                       write_png(tw, picture, path);

    SDL_FreeSurface(picture);
    return saved;
}
