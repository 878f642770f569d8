/* What the queued adds and removes come to, for one component of one entity. */
#pragma once
#include "change/commands.h"

enum word {
    WORD_NONE,
    WORD_REMOVE,
    WORD_ADD,         /* without a value */
    WORD_VALUE,       /* an add with a value of its own */
    WORD_SHARED_VALUE /* an add of one value to a whole table */
};

struct last_word {
    enum word word;
    size_t value; /* where that starts among the commands' values */
};

/* Indexes what was queued since the last call, so each command is read once. The type must have a
 * value, and the tray be closed. False without memory. */
bool commands_last_word(struct commands *commands, const struct store *store, tw_entity entity,
                        const struct type *type, struct last_word *last);
