#include "render/key_names.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

enum { PAD_LENGTH = sizeof "pad" - 1, FUNCTION_KEYS = 24 };

static const char MOUSE_KEYS[][TW_KEY_NAME_SIZE] = {"mouse left", "mouse middle", "mouse right"};

/* Those whose name is not one character or F and a number. */
static const char KEYBOARD_KEYS[][TW_KEY_NAME_SIZE] = {
    "space",      "return",     "escape",      "backspace",  "tab",          "left",
    "right",      "up",         "down",        "insert",     "delete",       "home",
    "end",        "pageup",     "pagedown",    "left shift", "right shift",  "left ctrl",
    "right ctrl", "left alt",   "right alt",   "left gui",   "right gui",    "capslock",
    "numlock",    "scrolllock", "printscreen", "pause",      "menu",         "application",
    "keypad 0",   "keypad 1",   "keypad 2",    "keypad 3",   "keypad 4",     "keypad 5",
    "keypad 6",   "keypad 7",   "keypad 8",    "keypad 9",   "keypad +",     "keypad -",
    "keypad *",   "keypad /",   "keypad .",    "keypad =",   "keypad enter",
};

/* What may follow "pad" or "pad1". */
static const char GAMEPAD_KEYS[][TW_KEY_NAME_SIZE] = {
    "",
    " a",
    " b",
    " x",
    " y",
    " back",
    " guide",
    " start",
    " up",
    " down",
    " left",
    " right",
    " left shoulder",
    " right shoulder",
    " left trigger",
    " right trigger",
    " left stick",
    " left stick up",
    " left stick down",
    " left stick left",
    " left stick right",
    " right stick",
    " right stick up",
    " right stick down",
    " right stick left",
    " right stick right",
};

/* What people call some keys, too unlike their names to be taken for a misspelling. */
static const struct {
    const char *usual, *name;
} OTHER_NAMES[] = {{"enter", "return"},     {"esc", "escape"},     {"del", "delete"},
                   {"spacebar", "space"},   {"ctrl", "left ctrl"}, {"control", "left ctrl"},
                   {"shift", "left shift"}, {"alt", "left alt"}};

tw_key_event key_name(const char *key)
{
    tw_key_event name = {{0}};
    const size_t length = key ? strnlen(key, sizeof name.key - 1) : 0;

    for (size_t i = 0; i < length; i++)
        name.key[i] = text_lower(key[i]);
    return name;
}

/* The number of the gamepad that a name starts with, or zero. */
static int gamepad_of(const tw_key_event *key)
{
    const char digit = key->key[PAD_LENGTH];

    return strncmp(key->key, "pad", PAD_LENGTH) == 0 && digit >= '1' && digit <= '8' ? digit - '0'
                                                                                     : 0;
}

/* A walk over the known names. */
struct search {
    tw_key_event wanted;
    tw_key_event nearest;
    struct suggestion suggestion;
    bool found;
};

static void consider(struct search *search, const char *known)
{
    search->found |= strcmp(search->wanted.key, known) == 0;
    suggestion_consider(&search->suggestion, known);
    if (search->suggestion.best == known) {
        search->nearest = key_name(known);
        search->suggestion.best = search->nearest.key;
    }
}

bool key_is_known(const char *key, struct error *error)
{
    struct search search = {.wanted = key_name(key), .suggestion.word = key};
    const int prefix = gamepad_of(&search.wanted) ? PAD_LENGTH + 1 : 0;
    char made[2 * TW_KEY_NAME_SIZE];

    if (*key && !text_is_space(*key) && text_character_length(key, strlen(key)) == strlen(key))
        return true;
    for (size_t i = 0; i < COUNT_OF(MOUSE_KEYS); i++)
        consider(&search, MOUSE_KEYS[i]);
    for (size_t i = 0; i < COUNT_OF(KEYBOARD_KEYS); i++)
        consider(&search, KEYBOARD_KEYS[i]);
    for (size_t i = 0; i < COUNT_OF(GAMEPAD_KEYS); i++) {
        (void)snprintf(made, sizeof made, "%.*s%.*s", prefix ? prefix : PAD_LENGTH,
                       prefix ? search.wanted.key : "pad", TW_KEY_NAME_SIZE, GAMEPAD_KEYS[i]);
        consider(&search, made);
    }
    for (int i = 1; i <= FUNCTION_KEYS; i++) {
        (void)snprintf(made, sizeof made, "f%d", i);
        consider(&search, made);
    }
    for (size_t i = 0; i < COUNT_OF(OTHER_NAMES); i++) {
        if (strcmp(search.wanted.key, OTHER_NAMES[i].usual) == 0)
            search.suggestion.best = OTHER_NAMES[i].name;
    }
    if (!search.found) {
        error_set(error, TW_BAD_INPUT, "there is no key \"%.100s\"", key);
        error_suggest(error, &search.suggestion);
    }
    return search.found;
}

bool key_matches(const tw_key_event *name, const tw_key_event *key)
{
    return strcmp(name->key, key->key) == 0 ||
           (gamepad_of(key) && strncmp(name->key, "pad", PAD_LENGTH) == 0 &&
            strcmp(name->key + PAD_LENGTH, key->key + PAD_LENGTH + 1) == 0);
}

bool key_is_gamepad(const tw_key_event *key)
{
    return gamepad_of(key) && !key->key[PAD_LENGTH + 1];
}

bool key_is_on_gamepad(const tw_key_event *key, const tw_key_event *gamepad)
{
    return key_is_gamepad(gamepad) && gamepad_of(key) == gamepad_of(gamepad);
}

uint32_t key_mouse_button(const tw_key_event *key)
{
    for (uint32_t i = 0; i < COUNT_OF(MOUSE_KEYS); i++) {
        if (strcmp(key->key, MOUSE_KEYS[i]) == 0)
            return TW_LEFT_BUTTON + i;
    }
    return 0;
}
