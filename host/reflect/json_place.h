/* Places in a JSON document, and the errors that name them. */
#pragma once
#include "base/error.h"

#include <jansson.h>

struct json_document;

/* A member, an item or the root. Places live on the stack of a walk. Null is the root of a text
 * whose errors need no line. */
struct place {
    const struct place *outer;
    const char *key; /* null for an item */
    size_t index;
    struct json_document *document; /* only of a root */
};

#define ROOT(document) (&(const struct place){NULL, NULL, 0, document})
#define MEMBER(outer, key) (&(const struct place){outer, key, 0, NULL})
#define ITEM(outer, index) (&(const struct place){outer, NULL, index, NULL})

/* Sets a TW_BAD_INPUT that starts with the document's name and line, if there is one, and the path,
 * as in `reef.json:7: entities["big fish"].tags[2]: `. */
void place_describe(const struct place *place, struct error *error, const char *format, ...)
    TW_PRINTF(3, 4);
#define place_error(place, error, ...) (place_describe(place, error, __VA_ARGS__), TW_BAD_INPUT)

/* Sets "PATH: expected WANTED, found ...". */
tw_status place_mismatch(const struct place *place, struct error *error, const char *wanted,
                         const json_t *found);
