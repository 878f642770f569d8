#include "gamepads.h"

#include <stdio.h>
#include <tickwell/renderer.h>

static const char *const BUTTONS[] = {
    [SDL_CONTROLLER_BUTTON_A] = " a",
    [SDL_CONTROLLER_BUTTON_B] = " b",
    [SDL_CONTROLLER_BUTTON_X] = " x",
    [SDL_CONTROLLER_BUTTON_Y] = " y",
    [SDL_CONTROLLER_BUTTON_BACK] = " back",
    [SDL_CONTROLLER_BUTTON_GUIDE] = " guide",
    [SDL_CONTROLLER_BUTTON_START] = " start",
    [SDL_CONTROLLER_BUTTON_LEFTSTICK] = " left stick",
    [SDL_CONTROLLER_BUTTON_RIGHTSTICK] = " right stick",
    [SDL_CONTROLLER_BUTTON_LEFTSHOULDER] = " left shoulder",
    [SDL_CONTROLLER_BUTTON_RIGHTSHOULDER] = " right shoulder",
    [SDL_CONTROLLER_BUTTON_DPAD_UP] = " up",
    [SDL_CONTROLLER_BUTTON_DPAD_DOWN] = " down",
    [SDL_CONTROLLER_BUTTON_DPAD_LEFT] = " left",
    [SDL_CONTROLLER_BUTTON_DPAD_RIGHT] = " right",
};

static const struct direction {
    const char *name;
    SDL_GameControllerAxis axis;
    float sign;
} DIRECTIONS[] = {
    {" left stick left", SDL_CONTROLLER_AXIS_LEFTX, -1},
    {" left stick right", SDL_CONTROLLER_AXIS_LEFTX, 1},
    {" left stick up", SDL_CONTROLLER_AXIS_LEFTY, -1},
    {" left stick down", SDL_CONTROLLER_AXIS_LEFTY, 1},
    {" right stick left", SDL_CONTROLLER_AXIS_RIGHTX, -1},
    {" right stick right", SDL_CONTROLLER_AXIS_RIGHTX, 1},
    {" right stick up", SDL_CONTROLLER_AXIS_RIGHTY, -1},
    {" right stick down", SDL_CONTROLLER_AXIS_RIGHTY, 1},
    {" left trigger", SDL_CONTROLLER_AXIS_TRIGGERLEFT, 1},
    {" right trigger", SDL_CONTROLLER_AXIS_TRIGGERRIGHT, 1},
};

bool gamepads_open(struct gamepads *gamepads)
{
    if (!gamepads->is_open)
        gamepads->is_open = SDL_InitSubSystem(SDL_INIT_GAMECONTROLLER) == 0;
    return gamepads->is_open;
}

void gamepads_close(struct gamepads *gamepads)
{
    for (int slot = 0; slot < MOST_GAMEPADS; slot++) {
        if (gamepads->slots[slot])
            SDL_GameControllerClose(gamepads->slots[slot]);
    }
    if (gamepads->is_open)
        SDL_QuitSubSystem(SDL_INIT_GAMECONTROLLER);
    *gamepads = (struct gamepads){0};
}

static void report(tw_context *tw, int slot, const char *control, float amount)
{
    char key[TW_KEY_NAME_SIZE];

    (void)snprintf(key, sizeof key, "pad%c%s", '1' + slot, control);
    tw_report_axis(tw, key, amount);
}

void gamepads_release(struct gamepads *gamepads, tw_context *tw)
{
    for (int slot = 0; slot < MOST_GAMEPADS; slot++) {
        if (gamepads->slots[slot])
            report(tw, slot, "", 0);
    }
    gamepads_close(gamepads);
}

/* The first slot that holds it, or -1. Null finds a free one. */
static int slot_of(const struct gamepads *gamepads, const SDL_GameController *gamepad)
{
    for (int slot = 0; slot < MOST_GAMEPADS; slot++) {
        if (gamepads->slots[slot] == gamepad)
            return slot;
    }
    return -1;
}

static int slot_of_instance(const struct gamepads *gamepads, SDL_JoystickID instance)
{
    const SDL_GameController *gamepad = SDL_GameControllerFromInstanceID(instance);

    return gamepad ? slot_of(gamepads, gamepad) : -1;
}

void gamepads_report_button(const struct gamepads *gamepads, tw_context *tw,
                            const SDL_ControllerButtonEvent *event)
{
    const int slot = slot_of_instance(gamepads, event->which);

    if (slot >= 0 && event->button < SDL_arraysize(BUTTONS))
        report(tw, slot, BUTTONS[event->button], event->state == SDL_PRESSED);
}

static void drop_unplugged(struct gamepads *gamepads, tw_context *tw)
{
    for (int slot = 0; slot < MOST_GAMEPADS; slot++) {
        if (!gamepads->slots[slot] || SDL_GameControllerGetAttached(gamepads->slots[slot]))
            continue;
        SDL_GameControllerClose(gamepads->slots[slot]);
        gamepads->slots[slot] = NULL;
        report(tw, slot, "", 0);
        tw_log(tw, TW_INFO, "pad%d is unplugged", slot + 1);
    }
}

static void add_plugged(struct gamepads *gamepads, tw_context *tw)
{
    for (int device = 0; device < SDL_NumJoysticks(); device++) {
        const int slot = slot_of(gamepads, NULL);

        if (slot < 0 || slot_of_instance(gamepads, SDL_JoystickGetDeviceInstanceID(device)) >= 0 ||
            !SDL_IsGameController(device))
            continue;
        gamepads->slots[slot] = SDL_GameControllerOpen(device);
        if (gamepads->slots[slot]) {
            const char *name = SDL_GameControllerName(gamepads->slots[slot]);

            tw_log(tw, TW_INFO, "pad%d is plugged in: %s", slot + 1, name ? name : "no name");
        }
    }
}

static void report_controls(SDL_GameController *gamepad, tw_context *tw, int slot, float dead_zone)
{
    report(tw, slot, "", 1);
    for (size_t i = 0; i < SDL_arraysize(BUTTONS); i++)
        report(tw, slot, BUTTONS[i],
               SDL_GameControllerGetButton(gamepad, (SDL_GameControllerButton)i));
    for (size_t i = 0; i < SDL_arraysize(DIRECTIONS); i++) {
        const struct direction *direction = &DIRECTIONS[i];
        const float travel = direction->sign *
                             (float)SDL_GameControllerGetAxis(gamepad, direction->axis) /
                             SDL_JOYSTICK_AXIS_MAX;

        report(tw, slot, direction->name, (travel - dead_zone) / (1 - dead_zone));
    }
}

void gamepads_poll(struct gamepads *gamepads, tw_context *tw, float dead_zone)
{
    if (!gamepads->is_open)
        return;
    drop_unplugged(gamepads, tw);
    add_plugged(gamepads, tw);
    for (int slot = 0; slot < MOST_GAMEPADS; slot++) {
        if (gamepads->slots[slot])
            report_controls(gamepads->slots[slot], tw, slot, dead_zone);
    }
}
