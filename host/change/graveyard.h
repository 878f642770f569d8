/* Owned values that have left the world, kept until no observer or monitor can still show them. */
#pragma once
#include "store/type.h"

struct grave {
    const struct type *type;
    uint64_t pass; /* the latest pass whose events may show it */
    size_t offset;
};

struct graveyard {
    ARRAY(struct grave) graves; /* oldest first */
    byte_array values;
    bool releasing;
};

/* The room that a value takes in `values`. */
size_t graveyard_room(const struct type *type);
bool graveyard_reserve(struct graveyard *graveyard, size_t count, size_t room);
/* Copies a value into reserved room. */
void graveyard_put(struct graveyard *graveyard, const struct type *type, const void *value,
                   uint64_t pass);
/* Releases the values of passes before `pass`; UINT64_MAX releases all. */
void graveyard_release(struct graveyard *graveyard, uint64_t pass, struct calls *calls);
void graveyard_free(struct graveyard *graveyard);
