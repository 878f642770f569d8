/* Who is playing, and with which input: the part of `net` that is in the world. */
#pragma once
#include <tickwell/plugins/net.h>

/* What one player does in one step: a value of the game's input type, then a byte that is 1 if they
 * are playing. Equal inputs have equal bytes. */
struct record {
    _Alignas(max_align_t) uint8_t bytes[TW_MAX_INPUT_BYTES + _Alignof(max_align_t)];
};

/* Listed state, which only the input event changes. */
struct players {
    bool playing[TW_MAX_PLAYERS];
    _Alignas(max_align_t) uint8_t inputs[TW_MAX_PLAYERS * TW_MAX_INPUT_BYTES];
};

/* The game's input type, as the event that carries it into the world: its fields, then "tw_playing"
 * and "tw_player". Recordings and the inspector so show an input by its own fields. */
struct input_type {
    const tw_type *event; /* the world's descriptor; null until a game has named a type */
    size_t bytes;         /* of the game's value */
    struct record absent; /* the defaults, of one who is not playing */
};

#define INPUT_EVENT "net.input"

/* Registers the event for a game's type, through the game's context. */
void input_type_register(tw_context *game, const tw_type *type);
/* Reads back what has been registered. */
struct input_type input_type_find(tw_context *tw);

/* Takes the listed fields of `value`, with only 0 and 1 for bools and zero for a float that is not
 * finite. Null stands for the defaults. */
struct record record_make(const struct input_type *type, const uint8_t *value, bool playing);
bool record_equal(const struct input_type *type, const struct record *a, const struct record *b);
bool record_is_playing(const struct input_type *type, const struct record *record);

/* Queues the input event for a step, past or present. A failure fails the run. */
void record_queue(tw_context *tw, const struct input_type *type, const struct record *record,
                  int player, uint64_t step);

struct record players_record(const struct players *players, const struct input_type *type,
                             int player);
/* Takes in the payload of an input event, and emits the join or the leave that it means. */
void players_apply(tw_context *tw, struct players *players, const struct input_type *type,
                   const uint8_t *payload);
