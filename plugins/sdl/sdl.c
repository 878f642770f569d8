/* A renderer on SDL2. It gathers each frame as a mesh, which it paints in a few calls. */
#include "audio.h"
#include "images.h"
#include "screen.h"
#include "text.h"

#include <dlfcn.h>
#include <tickwell/run.h>

enum { LARGEST_SIDE = 16384 };

typedef struct {
    const char *title, *screenshot;
    int width, height;
    float dead_zone;
    bool wants_window, wants_gamepads;
    bool has_started; /* the screen is in use */
    struct screen screen;
    struct images images;
    struct text text;
    struct audio audio;
    struct mesh mesh;
    tw_subscription subscriptions;
} Sdl;

TW_OPAQUE_TYPE(Sdl);

static void poll_window(tw_context *tw, void *data)
{
    Sdl *sdl = data;

    screen_poll(&sdl->screen, tw, sdl->dead_zone);
}

static void want_text(tw_context *tw TW_UNUSED, void *data, bool wanted)
{
    Sdl *sdl = data;

    screen_take_text(&sdl->screen, wanted);
}

static void play(tw_context *tw, void *data, const tw_sound *sound)
{
    Sdl *sdl = data;

    if (sdl->screen.window)
        audio_play(&sdl->audio, tw, sound);
}

static tw_extent measure_text(tw_context *tw, void *data, float size, const char *text)
{
    Sdl *sdl = data;

    return text_measure(&sdl->text, tw, size, text);
}

static tw_extent measure_image(tw_context *tw, void *data, const char *image)
{
    Sdl *sdl = data;
    SDL_Texture *texture = sdl->has_started ? images_find(&sdl->images, tw, image) : NULL;
    int width = 0;
    int height = 0;

    if (texture)
        SDL_QueryTexture(texture, NULL, NULL, &width, &height);
    return (tw_extent){(float)width, (float)height};
}

static bool begin_frame(tw_context *tw TW_UNUSED, void *data, uint32_t *width, uint32_t *height)
{
    Sdl *sdl = data;
    SDL_Window *window = sdl->screen.window;

    if (!sdl->has_started || (window && (SDL_GetWindowFlags(window) & SDL_WINDOW_MINIMIZED)))
        return false;
    SDL_GetRendererOutputSize(sdl->screen.renderer, &sdl->width, &sdl->height);
    *width = (uint32_t)sdl->width;
    *height = (uint32_t)sdl->height;
    mesh_begin(&sdl->mesh, sdl->width, sdl->height, (tw_colour){0, 0, 0, 255});
    text_begin_frame(&sdl->text);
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
        mesh_add_sprites(&sdl->mesh, drawing, images_find(&sdl->images, tw, drawing->text));
        break;
    case TW_DRAW_TEXT:
        text_add(&sdl->text, tw, &sdl->mesh, drawing);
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

    if (tw_run_mode(tw) == TW_MODE_REPLAY || sdl->has_started)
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
    if (!sdl->wants_gamepads)
        gamepads_release(&sdl->screen.gamepads, tw);
    else if (sdl->screen.window && !gamepads_open(&sdl->screen.gamepads))
        tw_log(tw, TW_WARNING, "going on without gamepads: %s", SDL_GetError());
    sdl->images.renderer = sdl->screen.renderer;
    sdl->text.renderer = sdl->screen.renderer;
    sdl->has_started = true;
}

static void save_screenshot(tw_context *tw, const tw_events *events TW_UNUSED)
{
    const Sdl *sdl = tw_state(tw, Sdl);

    if (!sdl->screenshot || !sdl->has_started)
        return;
    if (sdl->mesh.width == 0)
        tw_log(tw, TW_WARNING, "no frame was drawn, so %s is not written", sdl->screenshot);
    else if (!screen_save(&sdl->screen, tw, &sdl->mesh, sdl->screenshot))
        tw_fail(tw, "no screenshot: %s", SDL_GetError());
}

static const char *read_folder(tw_context *tw, const char *key)
{
    const char *folder = tw_config_path(tw, key, ".");

    if (!folder)
        tw_config_reject(tw, key, "must name a folder");
    return folder;
}

static void read_settings(tw_context *tw, Sdl *sdl)
{
    sdl->title = tw_config_text(tw, "title", "Tickwell");
    sdl->width = (int)tw_config_integer_between(tw, "width", 1280, 1, LARGEST_SIDE);
    sdl->height = (int)tw_config_integer_between(tw, "height", 720, 1, LARGEST_SIDE);
    sdl->wants_window = tw_config_boolean(tw, "window", true);
    sdl->screenshot = tw_config_path(tw, "screenshot", NULL);
    sdl->images.folder = read_folder(tw, "images");
    sdl->images.smooth = tw_config_boolean(tw, "smooth", true);
    sdl->text.choice.name = tw_config_text(tw, "font", NULL);
    sdl->text.choice.path = tw_config_path(tw, "font", NULL);
    sdl->audio.folder = read_folder(tw, "sounds");
    sdl->audio.volume = (float)tw_config_number_between(tw, "volume", 1, 0, 1);
    sdl->wants_gamepads = tw_config_boolean(tw, "gamepads", true);
    sdl->dead_zone = (float)tw_config_number_between(tw, "dead_zone", 0.2, 0, 0.9);
}

/* Fontconfig, and the decoders behind SDL2_mixer, never free some of their memory, which would be
 * lost each time that they were unloaded with this plugin. */
static void keep_libraries_loaded(void)
{
    static const char *const names[] = {"libfontconfig.so.1", "libSDL2_mixer-2.0.so.0"};

    for (size_t i = 0; i < SDL_arraysize(names); i++) {
        void *library = dlopen(names[i], RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);

        if (library)
            dlclose(library);
    }
}

static tw_status sdl_init(tw_context *tw)
{
    Sdl *sdl = tw_state(tw, Sdl);
    size_t bytes;
    const struct screen *inherited = tw_take_over(tw, &bytes);

    if (inherited && bytes == sizeof *inherited)
        sdl->screen = *inherited;
    keep_libraries_loaded();
    read_settings(tw, sdl);
    sdl->subscriptions = tw_group(tw);
    tw_gather(tw, sdl->subscriptions, tw_subscribe(tw, TW_READY, start));
    tw_gather(tw, sdl->subscriptions, tw_subscribe(tw, TW_STOPPING, save_screenshot));
    return tw_provide_renderer(
        tw, TW_DESC(tw_renderer_desc, .data = sdl, .poll = poll_window, .begin_frame = begin_frame,
                    .draw = draw, .end_frame = end_frame, .measure_text = measure_text,
                    .measure_image = measure_image, .play = play, .want_text = want_text));
}

static void sdl_shutdown(tw_context *tw)
{
    Sdl *sdl = tw_state(tw, Sdl);

    tw_dispose(tw, sdl->subscriptions);
    mesh_free(&sdl->mesh);
    images_free(&sdl->images);
    text_free(&sdl->text);
    audio_close(&sdl->audio);
    if (!tw_is_reloading(tw) || tw_hand_over(tw, &sdl->screen, sizeof sdl->screen) != TW_OK)
        screen_close(&sdl->screen);
}

TW_PLUGIN("sdl", "1.1", Sdl, sdl_init, sdl_shutdown);
