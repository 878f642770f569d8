#include "world/controls.h"

#include "base/text.h"
#include "world/renderer.h"

enum { MOST_BUTTONS = 32 };
static const char ATTACHMENT[] = "controls";

struct control {
    bool down;
    uint32_t presses; /* since the last tick */
};

struct key {
    tw_key_event name;
    struct control control;
};

struct controls {
    ARRAY(struct key) keys; /* all that have been reported */
    struct control buttons[MOST_BUTTONS];
    float x, y; /* in pixels */
    bool moved;
};

static void free_controls(void *data)
{
    struct controls *controls = data;

    array_free(&controls->keys);
    memory_free(controls);
}

tw_status controls_register_events(tw_context *tw)
{
    static const tw_type *const events[] = {
        TW_TYPE_OF(KeyPressed),    TW_TYPE_OF(KeyReleased), TW_TYPE_OF(MousePressed),
        TW_TYPE_OF(MouseReleased), TW_TYPE_OF(MouseMoved),  TW_TYPE_OF(MouseScrolled),
    };
    tw_status status = TW_OK;

    for (size_t i = 0; status == TW_OK && i < COUNT_OF(events); i++)
        status = tw_register_event_type(tw, events[i]);
    if (status != TW_OK || world_attachment(tw->world, ATTACHMENT))
        return status;

    struct controls *controls = memory_zeroed(1, sizeof *controls);
    if (!controls ||
        !world_attach(tw->world, &(struct attachment){ATTACHMENT, controls, free_controls, NULL}))
        return calls_no_memory(context_calls(tw), "tw_provide_renderer");
    return TW_OK;
}

static void send(tw_context *tw, const tw_type *type, const void *payload)
{
    if (tw_input_event_type(tw, tw_null(), type, payload) != TW_OK)
        tw_log(tw, TW_WARNING, "a %s event was lost: no room for more inputs", type->name);
}

static void send_mouse(tw_context *tw, const struct controls *controls, const tw_type *type,
                       tw_mouse_event event)
{
    event.x = controls->x;
    event.y = controls->y;
    renderer_locate(tw->world, &event.x, &event.y);
    send(tw, type, &event);
}

void controls_begin_tick(tw_context *tw)
{
    struct controls *controls = world_attachment(tw->world, ATTACHMENT);

    if (controls->moved)
        send_mouse(tw, controls, TW_TYPE_OF(MouseMoved), (tw_mouse_event){0});
    controls->moved = false;
}

void controls_end_tick(tw_world *world)
{
    struct controls *controls = world_attachment(world, ATTACHMENT);

    for (size_t i = 0; i < controls->keys.count; i++)
        controls->keys.items[i].control.presses = 0;
    for (size_t i = 0; i < MOST_BUTTONS; i++)
        controls->buttons[i].presses = 0;
}

/* A name that is too long is cut short. */
static tw_key_event key_name(const char *key)
{
    tw_key_event name = {{0}};

    for (size_t i = 0; key && key[i] && i < sizeof name.key - 1; i++)
        name.key[i] = text_lower(key[i]);
    return name;
}

static struct control *find_key(const struct controls *controls, const tw_key_event *name)
{
    for (size_t i = 0; i < controls->keys.count; i++) {
        if (strcmp(controls->keys.items[i].name.key, name->key) == 0)
            return &controls->keys.items[i].control;
    }
    return NULL;
}

/* Returns whether that is a change. */
static bool set_control(struct control *control, bool down)
{
    if (control->down == down)
        return false;
    control->down = down;
    control->presses += down;
    return true;
}

static struct controls *controls_to_report(tw_context *tw, const char *call)
{
    if (!calls_allow(context_calls(tw), IN_JOB, call))
        return NULL;
    if (!renderer_is_provided(tw->world)) {
        calls_misuse(context_calls(tw), call, "this world has no renderer");
        return NULL;
    }
    return world_attachment(tw->world, ATTACHMENT);
}

void tw_report_key(tw_context *tw, const char *key, bool down)
{
    struct controls *controls = controls_to_report(tw, __func__);
    const tw_key_event name = key_name(key);

    if (!controls || !name.key[0])
        return;
    if (!find_key(controls, &name) && !array_push(&controls->keys, (struct key){.name = name}))
        calls_no_memory(context_calls(tw), __func__);
    else if (set_control(find_key(controls, &name), down))
        send(tw, down ? TW_TYPE_OF(KeyPressed) : TW_TYPE_OF(KeyReleased), &name);
}

void tw_report_mouse(tw_context *tw, float x, float y)
{
    struct controls *controls = controls_to_report(tw, __func__);

    if (!controls)
        return;
    controls->moved |= controls->x != x || controls->y != y;
    controls->x = x;
    controls->y = y;
}

void tw_report_button(tw_context *tw, uint32_t button, bool down)
{
    struct controls *controls = controls_to_report(tw, __func__);

    if (controls && button - 1 < MOST_BUTTONS &&
        set_control(&controls->buttons[button - 1], down)) {
        send_mouse(tw, controls, down ? TW_TYPE_OF(MousePressed) : TW_TYPE_OF(MouseReleased),
                   (tw_mouse_event){.button = button});
    }
}

void tw_report_scroll(tw_context *tw, float notches)
{
    const struct controls *controls = controls_to_report(tw, __func__);

    if (controls)
        send_mouse(tw, controls, TW_TYPE_OF(MouseScrolled), (tw_mouse_event){.scroll = notches});
}

/* Null without a renderer, and for a caller that could change the world by what it reads. */
static const struct controls *controls_to_read(tw_context *tw, const char *call)
{
    const uint32_t limits = context_calls(tw)->frame->limits;

    if ((limits & IN_JOB) || !(limits & NO_WRITES)) {
        calls_misuse(context_calls(tw), call,
                     "only input and render systems may read the keyboard and mouse; elsewhere, "
                     "subscribe to KeyPressed, MousePressed and the like");
        return NULL;
    }
    return world_attachment(tw->world, ATTACHMENT);
}

static struct control read_key(tw_context *tw, const char *key, const char *call)
{
    const struct controls *controls = controls_to_read(tw, call);
    const tw_key_event name = key_name(key);
    const struct control *control = controls ? find_key(controls, &name) : NULL;

    return control ? *control : (struct control){0};
}

static struct control read_button(tw_context *tw, uint32_t button, const char *call)
{
    const struct controls *controls = controls_to_read(tw, call);

    return controls && button - 1 < MOST_BUTTONS ? controls->buttons[button - 1]
                                                 : (struct control){0};
}

uint32_t tw_key_presses(tw_context *tw, const char *key)
{
    return read_key(tw, key, __func__).presses;
}

bool tw_key_down(tw_context *tw, const char *key)
{
    return read_key(tw, key, __func__).down;
}

uint32_t tw_button_presses(tw_context *tw, uint32_t button)
{
    return read_button(tw, button, __func__).presses;
}

bool tw_button_down(tw_context *tw, uint32_t button)
{
    return read_button(tw, button, __func__).down;
}

void tw_mouse_position(tw_context *tw, float *x, float *y)
{
    const struct controls *controls = controls_to_read(tw, __func__);

    *x = controls ? controls->x : 0;
    *y = controls ? controls->y : 0;
    if (controls)
        renderer_locate(tw->world, x, y);
}
