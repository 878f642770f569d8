/* Owned values that have left the world, kept until no observer or monitor can still show them. */
#pragma once
#include "store/type.h"

struct changes;

struct grave {
    const struct type *type;
    uint64_t pass; /* the latest pass whose events may show it */
    size_t offset;
};

struct graveyard {
    ARRAY(struct grave) graves; /* oldest first */
    byte_array values;
    size_t held;      /* the first graves, which a monitor held when they were last looked at */
    bool holds_ended; /* since then, so they must be looked at again */
    bool releasing;
};

/* The room that a value takes in `values`. */
size_t graveyard_room(const struct type *type);
bool graveyard_reserve(struct graveyard *graveyard, size_t count, size_t room);
/* Copies a value into reserved room. */
void graveyard_put(struct graveyard *graveyard, const struct type *type, const void *value,
                   uint64_t pass);

typedef bool grave_test_fn(const struct changes *changes, const struct grave *grave);

/* Releases, oldest first, the values that are not held. One that is held is not asked about again
 * before graveyard_reconsider. */
void graveyard_release(struct graveyard *graveyard, grave_test_fn *is_held,
                       const struct changes *changes, struct calls *calls);

static inline void graveyard_reconsider(struct graveyard *graveyard)
{
    graveyard->holds_ended = true;
}

void graveyard_free(struct graveyard *graveyard);
