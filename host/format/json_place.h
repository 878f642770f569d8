/* Places in a JSON document, and the errors that name them. */
#pragma once
#include "base/error.h"

#include <jansson.h>

/* A member or an item; null is the root. Places live on the stack of a walk. */
struct place {
    const struct place *outer;
    const char *key; /* null for an item */
    size_t index;
};

#define MEMBER(outer, key) (&(const struct place){outer, key, 0})
#define ITEM(outer, index) (&(const struct place){outer, NULL, index})

/* Sets a TW_BAD_INPUT that starts with the path, as in `entities["big fish"].tags[2]: `. */
void place_describe(const struct place *place, struct error *error, const char *format, ...)
    TW_PRINTF(3, 4);
#define place_error(place, error, ...) (place_describe(place, error, __VA_ARGS__), TW_BAD_INPUT)

/* Sets "PATH: expected WANTED, found ...". */
tw_status place_mismatch(const struct place *place, struct error *error, const char *wanted,
                         const json_t *found);
