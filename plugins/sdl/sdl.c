/* A renderer on SDL2. It gathers each frame as a mesh, which it paints in a few calls. */
#include "pictures.h"
#include "screen.h"

#include <tickwell/run.h>
#include <unistd.h>

enum { LARGEST_SIDE = 16384 };

typedef struct {
    const char *title, *images, *font, *screenshot;
    int width, height;
    bool wants_window;
    struct screen screen;
    struct pictures *pictures; /* null until the screen is in use */
    struct mesh mesh;
    tw_subscription subscriptions;
} Sdl;

TW_OPAQUE_TYPE(Sdl);

static void poll_window(tw_context *tw, void *data)
{
    const Sdl *sdl = data;

    screen_poll(&sdl->screen, tw);
}

static bool begin_frame(tw_context *tw TW_UNUSED, void *data, uint32_t *width, uint32_t *height)
{
    Sdl *sdl = data;
    SDL_Window *window = sdl->screen.window;

    if (!sdl->pictures || (window && (SDL_GetWindowFlags(window) & SDL_WINDOW_MINIMIZED)))
        return false;
    SDL_GetRendererOutputSize(sdl->screen.renderer, &sdl->width, &sdl->height);
    *width = (uint32_t)sdl->width;
    *height = (uint32_t)sdl->height;
    mesh_begin(&sdl->mesh, sdl->width, sdl->height, (tw_colour){0, 0, 0, 255});
    return true;
}

static void draw(tw_context *tw, void *data, const tw_drawing *drawing)
{
    Sdl *sdl = data;

    switch (drawing->kind) {
    case TW_DRAW_CLEAR:
        mesh_begin(&sdl->mesh, sdl->width, sdl->height, *drawing->items.colour);
        break;
    case TW_DRAW_RECTANGLES:
        mesh_add_rectangles(&sdl->mesh, drawing);
        break;
    case TW_DRAW_CIRCLES:
        mesh_add_circles(&sdl->mesh, drawing);
        break;
    case TW_DRAW_LINES:
        mesh_add_lines(&sdl->mesh, drawing);
        break;
    case TW_DRAW_SPRITES:
        if (!pictures_add_sprites(sdl->pictures, &sdl->mesh, drawing))
            tw_fail(tw, "cannot load the image \"%s\": %s", drawing->text, SDL_GetError());
        break;
    case TW_DRAW_TEXT:
        if (!pictures_add_text(sdl->pictures, &sdl->mesh, drawing))
            tw_fail(tw, "cannot draw text with %s: %s", sdl->font, SDL_GetError());
        break;
    }
}

/* Without a window, only the frame that is saved is ever painted. */
static void end_frame(tw_context *tw, void *data)
{
    const Sdl *sdl = data;

    if (sdl->mesh.out_of_memory)
        tw_fail(tw, "out of memory for the frame");
    else if (sdl->screen.window && !mesh_paint(&sdl->mesh, sdl->screen.renderer))
        tw_fail(tw, "cannot paint the frame: %s", SDL_GetError());
    else if (sdl->screen.window)
        SDL_RenderPresent(sdl->screen.renderer);
}

/* A screenshot needs no display. */
static enum opening open_screen(tw_context *tw, Sdl *sdl)
{
    if (sdl->wants_window) {
        const enum opening opening =
            screen_open_window(&sdl->screen, sdl->title, sdl->width, sdl->height);
        if (opening != SCREEN_NO_DISPLAY || !sdl->screenshot)
            return opening;
        tw_log(tw, TW_INFO, "no display; drawing only for %s", sdl->screenshot);
    }
    return screen_open_surface(&sdl->screen, sdl->width, sdl->height);
}

static void start(tw_context *tw, const tw_events *events TW_UNUSED)
{
    Sdl *sdl = tw_state(tw, Sdl);

    if (tw_run_mode(tw) == TW_MODE_REPLAY || sdl->pictures)
        return;
    if (sdl->screenshot && tw_check_output(tw, sdl->screenshot) != TW_OK) {
        tw_fail(tw, "%s", tw_error(tw));
        return;
    }

    const enum opening opening = sdl->screen.renderer ? SCREEN_OPENED : open_screen(tw, sdl);
    if (opening == SCREEN_NO_DISPLAY) {
        tw_report_no_display(tw, SDL_GetError());
        return;
    }
    if (opening == SCREEN_FAILED) {
        tw_fail(tw, "cannot open a window: %s; use --headless to run without one", SDL_GetError());
        return;
    }
    if (sdl->screen.window)
        SDL_SetWindowTitle(sdl->screen.window, sdl->title);
    if (!sdl->font)
        tw_log(tw, TW_WARNING, "text is left out: install DejaVu Sans, or set \"font\"");
    sdl->pictures = pictures_new(sdl->screen.renderer, sdl->images, sdl->font);
    if (!sdl->pictures)
        tw_fail(tw, "out of memory for images and fonts");
}

static void save_screenshot(tw_context *tw, const tw_events *events TW_UNUSED)
{
    const Sdl *sdl = tw_state(tw, Sdl);

    if (!sdl->screenshot || !sdl->pictures)
        return;
    if (sdl->mesh.width == 0)
        tw_log(tw, TW_WARNING, "no frame was drawn, so %s is not written", sdl->screenshot);
    else if (!screen_save(&sdl->screen, tw, &sdl->mesh, sdl->screenshot))
        tw_fail(tw, "no screenshot: %s", SDL_GetError());
}

static void read_settings(tw_context *tw, Sdl *sdl)
{
    sdl->title = tw_config_text(tw, "title", "Tickwell");
    sdl->width = (int)tw_config_integer_between(tw, "width", 1280, 1, LARGEST_SIDE);
    sdl->height = (int)tw_config_integer_between(tw, "height", 720, 1, LARGEST_SIDE);
    sdl->wants_window = tw_config_boolean(tw, "window", true);
    sdl->screenshot = tw_config_path(tw, "screenshot", NULL);
    sdl->images = tw_config_path(tw, "images", ".");
    if (!sdl->images)
        tw_config_reject(tw, "images", "must name a folder");
    sdl->font = tw_config_path(tw, "font", NULL);
    if (!sdl->font)
        sdl->font = pictures_system_font();
    else if (access(sdl->font, R_OK) != 0)
        tw_config_reject(tw, "font", "cannot be read");
}

static tw_status sdl_init(tw_context *tw)
{
    Sdl *sdl = tw_state(tw, Sdl);
    size_t bytes;
    const struct screen *inherited = tw_take_over(tw, &bytes);

    if (inherited && bytes == sizeof *inherited)
        sdl->screen = *inherited;
    read_settings(tw, sdl);
    sdl->subscriptions = tw_group(tw);
    tw_gather(tw, sdl->subscriptions, tw_subscribe(tw, TW_READY, start));
    tw_gather(tw, sdl->subscriptions, tw_subscribe(tw, TW_STOPPING, save_screenshot));
    return tw_provide_renderer(tw, TW_DESC(tw_renderer_desc, .data = sdl, .poll = poll_window,
                                           .begin_frame = begin_frame, .draw = draw,
                                           .end_frame = end_frame));
}

static void sdl_shutdown(tw_context *tw)
{
    Sdl *sdl = tw_state(tw, Sdl);

    tw_dispose(tw, sdl->subscriptions);
    mesh_free(&sdl->mesh);
    pictures_free(sdl->pictures);
    if (!tw_is_reloading(tw) || tw_hand_over(tw, &sdl->screen, sizeof sdl->screen) != TW_OK)
        screen_close(&sdl->screen);
}

TW_PLUGIN("sdl", "1.0", Sdl, sdl_init, sdl_shutdown);
