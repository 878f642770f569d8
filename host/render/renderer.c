#include "render/renderer.h"

#include "base/descriptor.h"
#include "base/text.h"
#include "render/controls.h"
#include "render/sound.h"

#include <math.h>
#include <stdio.h>

enum { DEFAULT_WIDTH = 1280, DEFAULT_HEIGHT = 720, UNMEASURED_IMAGE = 256 };

enum frame_stage { FRAME_NOT_BEGUN, FRAME_SKIPPED, FRAME_BEGUN };

struct renderer {
    tw_context *provider; /* null while there is none */
    tw_renderer_desc desc;
    const char *chosen, *chosen_at; /* the plugin that should provide it, if any, and the line */
    bool headless;
    bool may_lack_display;
    bool lacks_display;
    enum frame_stage stage;
    uint64_t step_shown;
    uint32_t width, height;
    bool has_camera;
    tw_camera camera;
    tw_colour background;
    byte_array text;
    struct renderer_watcher watcher;
};

static void free_renderer(void *data)
{
    struct renderer *renderer = data;

    array_free(&renderer->text);
    memory_free(renderer);
}

static void drop_provider(void *data, owner_id owner)
{
    struct renderer *renderer = data;

    if (renderer->provider && renderer->provider->author->owner == owner) {
        renderer->provider = NULL;
        renderer->desc = (tw_renderer_desc){0};
    }
}

static void start_renderer(void *data, tw_world *world TW_UNUSED)
{
    struct renderer *renderer = data;

    renderer->width = DEFAULT_WIDTH;
    renderer->height = DEFAULT_HEIGHT;
}

static const struct attachment_kind renderer_kind = {sizeof(struct renderer), start_renderer,
                                                     free_renderer, drop_provider};

bool renderer_allow_no_display(tw_world *world)
{
    struct renderer *renderer = world_need(world, &renderer_kind);

    if (renderer)
        renderer->may_lack_display = true;
    return renderer != NULL;
}

bool renderer_make_headless(tw_world *world, bool record)
{
    if (tw_provide_mock_renderer(tw_world_context(world), record) != TW_OK)
        return false;

    struct renderer *renderer = world_attachment(world, &renderer_kind);
    renderer->headless = true;
    return true;
}

bool renderer_choose(tw_world *world, const char *plugin, const char *origin)
{
    struct renderer *renderer = world_need(world, &renderer_kind);

    if (!renderer)
        return false;
    renderer->chosen_at = text_intern(&world->authors.texts, origin);
    renderer->chosen = renderer->chosen_at ? text_intern(&world->authors.texts, plugin) : NULL;
    return renderer->chosen != NULL;
}

tw_status renderer_check_choice(const tw_world *world, struct error *error)
{
    const struct renderer *renderer = world_attachment(world, &renderer_kind);

    if (!renderer || !renderer->chosen ||
        (renderer->provider &&
         text_equal_ignoring_case(renderer->provider->author->plugin, renderer->chosen)))
        return TW_OK;
    return error_set(error, TW_BAD_INPUT,
                     "%s: plugin \"%s\" is named as the renderer, but does not provide one",
                     renderer->chosen_at, renderer->chosen);
}

bool renderer_watch(tw_world *world, struct renderer_watcher watcher)
{
    struct renderer *renderer = world_need(world, &renderer_kind);

    if (renderer)
        renderer->watcher = watcher;
    return renderer != NULL;
}

bool renderer_is_provided(const tw_world *world)
{
    const struct renderer *renderer = world_attachment(world, &renderer_kind);

    return renderer && renderer->provider;
}

uint64_t renderer_step_shown(const tw_world *world)
{
    const struct renderer *renderer = world_attachment(world, &renderer_kind);

    return renderer->step_shown;
}

bool renderer_plays(const tw_world *world)
{
    const struct renderer *renderer = world_attachment(world, &renderer_kind);

    return renderer && renderer->desc.play && !renderer->lacks_display;
}

/* A drawing with only its way from a space to pixels filled in. */
static tw_drawing view_of(const struct renderer *renderer, tw_space space)
{
    if (space == TW_ON_SCREEN || !renderer->has_camera)
        return (tw_drawing){.scale = 1};

    const tw_camera *camera = &renderer->camera;
    const float width = (float)renderer->width;
    const float height = (float)renderer->height;
    const float fit = fminf(camera->width > 0 ? width / camera->width : INFINITY,
                            camera->height > 0 ? height / camera->height : INFINITY);
    const float scale = isnormal(fit) ? fit : 1;

    return (tw_drawing){.scale = scale,
                        .offset_x = width / 2 - camera->x * scale,
                        .offset_y = height / 2 - camera->y * scale};
}

void renderer_locate(const tw_world *world, float *x, float *y)
{
    const tw_drawing view = view_of(world_attachment(world, &renderer_kind), TW_IN_WORLD);

    *x = (*x - view.offset_x) / view.scale;
    *y = (*y - view.offset_y) / view.scale;
}

/* The provider answers for what its functions do, not the system that is drawing. */
static void enter_provider(const struct renderer *renderer, struct frame *frame)
{
    calls_enter(context_calls(renderer->provider), frame, renderer->provider->author, 0);
}

/* Begins the frame if that is still to do, and returns whether it is wanted. */
static bool frame_is_wanted(struct renderer *renderer)
{
    if (renderer->stage == FRAME_NOT_BEGUN) {
        const tw_renderer_desc *desc = &renderer->desc;
        struct frame frame;

        renderer->stage = FRAME_SKIPPED;
        enter_provider(renderer, &frame);
        if (!renderer->lacks_display &&
            (!desc->begin_frame || desc->begin_frame(renderer->provider, desc->data,
                                                     &renderer->width, &renderer->height)))
            renderer->stage = FRAME_BEGUN;
        calls_leave(context_calls(renderer->provider));
    }
    return renderer->stage == FRAME_BEGUN;
}

static void begin_tick(tw_context *tw, const tw_events *events)
{
    const struct renderer *renderer = events->data;

    if (tw_run_mode(tw) != TW_MODE_RUN)
        return;
    if (renderer->desc.poll && !renderer->lacks_display)
        renderer->desc.poll(tw, renderer->desc.data);
    controls_begin_tick(tw);
}

static void end_tick(tw_context *tw, const tw_events *events)
{
    struct renderer *renderer = events->data;

    if (tw_run_mode(tw) != TW_MODE_RUN)
        return;
    if (frame_is_wanted(renderer) && renderer->desc.end_frame)
        renderer->desc.end_frame(tw, renderer->desc.data);
    renderer->stage = FRAME_NOT_BEGUN;
    renderer->step_shown = tw_step_number(tw);
    if (renderer_plays(tw->world))
        sound_end_tick(tw, &renderer->desc);
    if (renderer->desc.want_text && !renderer->lacks_display)
        renderer->desc.want_text(tw, renderer->desc.data, controls_want_text(tw->world));
    controls_end_tick(tw);
}

static void after_restore(tw_context *tw, const tw_events *events TW_UNUSED)
{
    sound_after_restore(tw);
}

static bool subscribe(tw_context *tw, struct renderer *renderer, const char *event,
                      tw_event_fn *handler)
{
    const tw_subscription handle =
        tw_register_subscriber(tw, TW_DESC(tw_subscriber_desc, .event = event, .handler = handler,
                                           .data = renderer, .name = "renderer"));
    struct subscription *subscription = subscriptions_find(&tw->world->subscriptions, handle);

    if (subscription)
        subscription->automatic = true;
    return subscription != NULL;
}

tw_status tw_provide_renderer(tw_context *tw, const tw_renderer_desc *desc)
{
    struct calls *calls = context_calls(tw);
    tw_renderer_desc copy;

    if (!context_may_register(tw, __func__))
        return TW_MISUSE;
    if (!descriptor_read(&copy, sizeof copy, desc) || copy.reserved)
        return calls_misuse(calls, __func__, BAD_DESCRIPTOR);

    struct renderer *renderer = world_need(tw->world, &renderer_kind);
    if (!renderer)
        return calls_no_memory(calls, __func__);
    if (renderer->headless) {
        return calls_blame(calls, TW_BAD_INPUT, __func__,
                           "the run is headless; set \"renderer = %s\" in [world], so that such a "
                           "run leaves this plugin out",
                           tw->author->plugin);
    }
    if (renderer->provider) {
        return calls_blame(calls, TW_BAD_INPUT, __func__,
                           "this world has a renderer already, from \"%s\"",
                           renderer->provider->author->plugin);
    }
    if (controls_register_events(tw) != TW_OK ||
        !subscribe(tw, renderer, TW_VARIABLE_UPDATE_STARTED, begin_tick) ||
        !subscribe(tw, renderer, TW_VARIABLE_UPDATE_COMPLETED, end_tick) ||
        (copy.play && !subscribe(tw, renderer, TW_DESERIALIZE_COMPLETED, after_restore)))
        return calls_failed(calls) ? calls->failure.status : TW_FAILED;
    renderer->provider = tw;
    renderer->desc = copy;
    renderer->lacks_display = false;
    sound_change_renderer(tw->world);
    return TW_OK;
}

void tw_report_no_display(tw_context *tw, const char *reason)
{
    struct renderer *renderer = world_attachment(tw->world, &renderer_kind);

    if (!renderer || renderer->provider != tw) {
        calls_misuse(context_calls(tw), __func__, "the caller is not this world's renderer");
        return;
    }
    renderer->lacks_display = true;
    if (renderer->may_lack_display)
        tw_log(tw, TW_WARNING, "no display (%s); going on without a window, as with --headless",
               reason);
    else
        tw_fail(tw, "no display (%s); use --headless to run without a window", reason);
}

/* Null, after reporting the misuse, if the caller may not draw. */
static struct renderer *renderer_to_draw_with(tw_context *tw, const char *call)
{
    struct calls *calls = context_calls(tw);
    /* Only a render system may write transient components and no others. */
    const uint32_t limits = calls->frame->limits & (NO_WRITES | NO_TRANSIENT_WRITES | IN_JOB);

    if (limits != NO_WRITES) {
        calls_misuse(calls, call, "only a render system may draw, and not in a parallel job");
        return NULL;
    }
    if (!renderer_is_provided(tw->world)) {
        calls_misuse(calls, call,
                     "this world has no renderer; set \"renderer = sdl\" in [world], or run with "
                     "--headless");
        return NULL;
    }
    return world_attachment(tw->world, &renderer_kind);
}

static void pass_on(struct renderer *renderer, tw_space space, tw_drawing drawing)
{
    if (drawing.count == 0 || !frame_is_wanted(renderer) || !renderer->desc.draw)
        return;

    const tw_drawing view = view_of(renderer, space);
    struct frame frame;

    drawing.scale = view.scale;
    drawing.offset_x = view.offset_x;
    drawing.offset_y = view.offset_y;
    enter_provider(renderer, &frame);
    renderer->desc.draw(renderer->provider, renderer->desc.data, &drawing);
    calls_leave(context_calls(renderer->provider));
}

static void draw_items(tw_context *tw, tw_space space, tw_drawing drawing, const char *call)
{
    struct renderer *renderer = renderer_to_draw_with(tw, call);

    if (!renderer)
        return;
    if (drawing.count > 0 && !drawing.items.bytes)
        calls_misuse(context_calls(tw), call, "the array is null");
    else if (drawing.kind == TW_DRAW_SPRITES && !drawing.text)
        calls_misuse(context_calls(tw), call, "the image is null");
    else
        pass_on(renderer, space, drawing);
}

void tw_draw_rectangles(tw_context *tw, tw_space space, const tw_rectangle *rectangles,
                        size_t count)
{
    draw_items(tw, space,
               (tw_drawing){.kind = TW_DRAW_RECTANGLES, .count = count, .items = {rectangles}},
               __func__);
}

void tw_draw_circles(tw_context *tw, tw_space space, const tw_circle *circles, size_t count)
{
    draw_items(tw, space, (tw_drawing){.kind = TW_DRAW_CIRCLES, .count = count, .items = {circles}},
               __func__);
}

void tw_draw_lines(tw_context *tw, tw_space space, const tw_line *lines, size_t count)
{
    draw_items(tw, space, (tw_drawing){.kind = TW_DRAW_LINES, .count = count, .items = {lines}},
               __func__);
}

void tw_draw_sprites(tw_context *tw, tw_space space, const char *image, const tw_sprite *sprites,
                     size_t count)
{
    draw_items(
        tw, space,
        (tw_drawing){.kind = TW_DRAW_SPRITES, .count = count, .items = {sprites}, .text = image},
        __func__);
}

TW_PRINTF(2, 0) static bool format_text(byte_array *text, const char *format, va_list arguments)
{
    va_list again;

    va_copy(again, arguments);
    const int length = vsnprintf(NULL, 0, format, arguments);
    const bool fits = length >= 0 && array_reserve(text, (size_t)length + 1);
    if (fits)
        vsnprintf(text->items, text->capacity, format, again);
    va_end(again);
    return fits;
}

void tw_draw_text(tw_context *tw, tw_space space, const tw_label *label, const char *format, ...)
{
    struct renderer *renderer = renderer_to_draw_with(tw, __func__);
    va_list arguments;

    if (!renderer)
        return;
    if (!label || !format) {
        calls_misuse(context_calls(tw), __func__, "the label or the text is null");
        return;
    }
    va_start(arguments, format);
    if (format_text(&renderer->text, format, arguments)) {
        pass_on(
            renderer, space,
            (tw_drawing){
                .kind = TW_DRAW_TEXT, .count = 1, .items = {label}, .text = renderer->text.items});
    } else {
        calls_no_memory(context_calls(tw), __func__);
    }
    va_end(arguments);
}

static tw_extent estimate_text(float size, const char *text)
{
    size_t lines = 1;
    size_t column = 0;
    size_t widest = 0;

    for (; *text; text++) {
        const bool starts_character = ((unsigned char)*text & 0xC0) != 0x80;

        lines += *text == '\n';
        column = *text == '\n' ? 0 : column + starts_character;
        widest = larger(widest, column);
    }
    return (tw_extent){(float)widest * size / 2, (float)lines * size * 1.25F};
}

/* Null, after reporting the misuse, if the caller may not measure. */
static struct renderer *renderer_to_measure_with(tw_context *tw, const char *text, const char *call)
{
    struct renderer *renderer = renderer_to_draw_with(tw, call);

    if (renderer && !text)
        calls_misuse(context_calls(tw), call, "what is to be measured is null");
    return text ? renderer : NULL;
}

tw_extent tw_measure_text(tw_context *tw, tw_space space, float size, const char *text)
{
    struct renderer *renderer = renderer_to_measure_with(tw, text, __func__);
    struct frame frame;

    if (!renderer || !(size > 0))
        return (tw_extent){0};
    if (!frame_is_wanted(renderer) || !renderer->desc.measure_text)
        return estimate_text(size, text);

    const float scale = view_of(renderer, space).scale;
    enter_provider(renderer, &frame);
    const tw_extent pixels =
        renderer->desc.measure_text(renderer->provider, renderer->desc.data, size * scale, text);
    calls_leave(context_calls(renderer->provider));
    return (tw_extent){pixels.width / scale, pixels.height / scale};
}

tw_extent tw_measure_image(tw_context *tw, const char *image)
{
    struct renderer *renderer = renderer_to_measure_with(tw, image, __func__);
    struct frame frame;

    if (!renderer)
        return (tw_extent){0};
    if (renderer->lacks_display || !renderer->desc.measure_image)
        return (tw_extent){UNMEASURED_IMAGE, UNMEASURED_IMAGE};
    enter_provider(renderer, &frame);
    const tw_extent pixels =
        renderer->desc.measure_image(renderer->provider, renderer->desc.data, image);
    calls_leave(context_calls(renderer->provider));
    return pixels;
}

static void set_object(tw_context *tw, const struct renderer *renderer, const char *name,
                       void *object, const void *value, size_t size)
{
    if (renderer->watcher.set) {
        renderer->watcher.set(renderer->watcher.data, context_calls(tw)->frame->author, name,
                              memcmp(object, value, size) != 0);
    }
    memcpy(object, value, size);
}

void tw_clear_frame(tw_context *tw, tw_colour colour)
{
    struct renderer *renderer = renderer_to_draw_with(tw, __func__);

    if (!renderer)
        return;
    set_object(tw, renderer, "background", &renderer->background, &colour, sizeof colour);
    pass_on(renderer, TW_ON_SCREEN,
            (tw_drawing){.kind = TW_DRAW_CLEAR, .count = 1, .items = {&colour}});
}

void tw_set_camera(tw_context *tw, const tw_camera *camera)
{
    struct renderer *renderer = renderer_to_draw_with(tw, __func__);

    if (!renderer)
        return;
    if (!camera) {
        calls_misuse(context_calls(tw), __func__, "the camera is null");
        return;
    }
    set_object(tw, renderer, "camera", &renderer->camera, camera, sizeof *camera);
    renderer->has_camera = true;
}

bool tw_frame(tw_context *tw, uint32_t *width, uint32_t *height)
{
    struct renderer *renderer = renderer_to_draw_with(tw, __func__);
    const bool wanted = renderer && frame_is_wanted(renderer);

    if (width)
        *width = renderer ? renderer->width : 0;
    if (height)
        *height = renderer ? renderer->height : 0;
    return wanted;
}
