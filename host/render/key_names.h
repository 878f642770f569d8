/* The names of keys: of the keyboard, the mouse ("mouse left") and gamepads ("pad2 start"). */
#pragma once
#include "base/error.h"

#include <tickwell/renderer.h>

/* In lower case. A name that is too long is cut short, and null is empty. */
tw_key_event key_name(const char *key);

/* Whether an action may be bound to it. If not, `error` says so, with the nearest name. */
bool key_is_known(const char *key, struct error *error);

/* Whether `name` stands for `key`: it is the same, or "pad a" where the key is "pad1 a". */
bool key_matches(const tw_key_event *name, const tw_key_event *key);

/* Whether it is a gamepad itself, as "pad1" is; and whether a key is one of such a gamepad's. */
bool key_is_gamepad(const tw_key_event *key);
bool key_is_on_gamepad(const tw_key_event *key, const tw_key_event *gamepad);

/* The tw_mouse_button of that name, or zero. */
uint32_t key_mouse_button(const tw_key_event *key);
