#include "render/controls.h"

#include "base/text.h"
#include "render/key_names.h"
#include "render/renderer.h"

#include <math.h>

enum { MOST_BUTTONS = 32 };

struct control {
    float amount;
    uint32_t presses; /* since the last tick */
    bool down;
    bool tapped; /* pressed since the last step */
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
    bool wants_text;
    byte_array typed;    /* a zero follows the last item */
    uint64_t first_step; /* of this tick */
};

static void free_controls(void *data)
{
    struct controls *controls = data;

    array_free(&controls->keys);
    array_free(&controls->typed);
    memory_free(controls);
}

static const struct attachment_kind controls_kind = {.size = sizeof(struct controls),
                                                     .free = free_controls};

tw_status controls_register_events(tw_context *tw)
{
    static const tw_type *const events[] = {
        TW_TYPE_OF(KeyPressed),    TW_TYPE_OF(KeyReleased), TW_TYPE_OF(MousePressed),
        TW_TYPE_OF(MouseReleased), TW_TYPE_OF(MouseMoved),  TW_TYPE_OF(MouseScrolled),
    };
    tw_status status = TW_OK;

    for (size_t i = 0; status == TW_OK && i < COUNT_OF(events); i++)
        status = tw_register_event_type(tw, events[i]);
    if (status == TW_OK && !world_need(tw->world, &controls_kind))
        return calls_no_memory(context_calls(tw), "tw_provide_renderer");
    return status;
}

static void send(tw_context *tw, const tw_type *type, const void *payload)
{
    if (!tw->world->seal.reason && tw_input_event_type(tw, tw_null(), type, payload) != TW_OK)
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
    struct controls *controls = world_attachment(tw->world, &controls_kind);

    if (controls->moved)
        send_mouse(tw, controls, TW_TYPE_OF(MouseMoved), (tw_mouse_event){0});
    controls->moved = false;
    controls->first_step = tw_step_number(tw);
}

bool controls_want_text(const tw_world *world)
{
    const struct controls *controls = world_attachment(world, &controls_kind);

    return controls->wants_text;
}

static void end_control(struct control *control, bool keeps_taps)
{
    control->presses = 0;
    control->tapped &= keeps_taps;
}

void controls_end_tick(tw_context *tw)
{
    struct controls *controls = world_attachment(tw->world, &controls_kind);
    const bool step_is_to_come =
        tw_step_number(tw) == controls->first_step && !tw_paused(tw) && tw_time_scale(tw) > 0;

    for (size_t i = 0; i < controls->keys.count; i++)
        end_control(&controls->keys.items[i].control, step_is_to_come);
    for (size_t i = 0; i < MOST_BUTTONS; i++)
        end_control(&controls->buttons[i], step_is_to_come);
    controls->typed.count = 0;
    controls->wants_text = false;
}

static struct key *find_key(const struct controls *controls, const tw_key_event *name)
{
    for (size_t i = 0; i < controls->keys.count; i++) {
        if (strcmp(controls->keys.items[i].name.key, name->key) == 0)
            return &controls->keys.items[i];
    }
    return NULL;
}

/* Returns whether it has gone down or up. The two thresholds keep a shaky stick from chattering. */
static bool set_control(struct control *control, float amount)
{
    const bool down = amount >= (control->down ? 0.4F : 0.5F);

    control->amount = amount;
    if (control->down == down)
        return false;
    control->down = down;
    control->tapped |= down;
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
    return world_attachment(tw->world, &controls_kind);
}

static void set_key(tw_context *tw, struct key *key, float amount)
{
    if (set_control(&key->control, amount) && !key_is_gamepad(&key->name))
        send(tw, key->control.down ? TW_TYPE_OF(KeyPressed) : TW_TYPE_OF(KeyReleased), &key->name);
}

static void report_key(tw_context *tw, const char *key, float amount, const char *call)
{
    struct controls *controls = controls_to_report(tw, call);
    const tw_key_event name = key_name(key);

    if (!controls || !name.key[0])
        return;
    if (!find_key(controls, &name) && !array_push(&controls->keys, (struct key){.name = name})) {
        calls_no_memory(context_calls(tw), call);
        return;
    }
    set_key(tw, find_key(controls, &name), amount);
    for (size_t i = 0; amount == 0 && i < controls->keys.count; i++) {
        if (key_is_on_gamepad(&controls->keys.items[i].name, &name))
            set_key(tw, &controls->keys.items[i], 0);
    }
}

void tw_report_key(tw_context *tw, const char *key, bool down)
{
    report_key(tw, key, down, __func__);
}

void tw_report_axis(tw_context *tw, const char *key, float amount)
{
    report_key(tw, key, fminf(fmaxf(amount, 0), 1), __func__);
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

void tw_report_text(tw_context *tw, const char *text)
{
    struct controls *controls = controls_to_report(tw, __func__);

    if (!controls || !text || !text_is_utf8(text, strlen(text)))
        return;
    if (array_append(&controls->typed, text, strlen(text) + 1))
        controls->typed.count--;
    else
        calls_no_memory(context_calls(tw), __func__);
}

bool controls_allow_reading(tw_context *tw, const char *call)
{
    const uint32_t limits = context_calls(tw)->frame->limits;

    if (!(limits & IN_JOB) && (limits & NO_WRITES))
        return true;
    calls_misuse(context_calls(tw), call,
                 "only input and render systems may read the keyboard and mouse; elsewhere, "
                 "subscribe to KeyPressed, MousePressed and the like, or send it with tw_input");
    return false;
}

/* Null without a renderer, and for a caller that may not read. */
static struct controls *controls_to_read(tw_context *tw, const char *call)
{
    return controls_allow_reading(tw, call) ? world_attachment(tw->world, &controls_kind) : NULL;
}

/* All that a name stands for, as one control. */
static struct control combined(const struct controls *controls, const tw_key_event *name)
{
    const uint32_t button = key_mouse_button(name);
    struct control all = button ? controls->buttons[button - 1] : (struct control){0};

    for (size_t i = 0; i < controls->keys.count; i++) {
        const struct key *key = &controls->keys.items[i];

        if (!key_matches(name, &key->name))
            continue;
        all.amount = fmaxf(all.amount, key->control.amount);
        all.presses += key->control.presses;
        all.down |= key->control.down;
        all.tapped |= key->control.tapped;
    }
    return all;
}

void controls_add_to_action(tw_context *tw, const tw_key_event *key, tw_action_state *state)
{
    const struct controls *controls = world_attachment(tw->world, &controls_kind);
    const struct control control = controls ? combined(controls, key) : (struct control){0};

    state->amount = fmaxf(state->amount, control.tapped && !control.down ? 1 : control.amount);
    state->presses += control.presses;
    state->down |= control.down || control.tapped;
}

static struct control read_key(tw_context *tw, const char *key, const char *call)
{
    const struct controls *controls = controls_to_read(tw, call);
    const tw_key_event name = key_name(key);

    return controls ? combined(controls, &name) : (struct control){0};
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

const char *tw_typed_text(tw_context *tw)
{
    struct controls *controls = controls_to_read(tw, __func__);

    if (controls)
        controls->wants_text = true;
    return controls && controls->typed.count ? controls->typed.items : "";
}
