/* Reading reflected values from JSON. A value that is refused may be partly set. */
#pragma once
#include "reflect/json_place.h"

#include <tickwell/reflect.h>

struct value_reader {
    struct error *error;
    /* Reads the text in an entity field. */
    tw_status (*read_entity)(struct value_reader *reader, const char *text,
                             const struct place *place, tw_entity *entity);
    /* Decides on an unknown field, which `error` describes: TW_OK skips it. May be null. */
    tw_status (*excuse)(struct value_reader *reader, const char *type, const char *field);
};

/* Sets the fields that an object names. `value` need not be aligned. */
tw_status value_read(struct value_reader *reader, const tw_type *type, char *value, json_t *json,
                     const struct place *place);

/* Reads a whole number from 0 to `limit`. */
tw_status value_read_count(const json_t *json, uint32_t limit, uint32_t *count,
                           const struct place *place, struct error *error);

/* Parses JSON into a copy of `size` bytes of a field or, without one, of a type. */
tw_status value_parse(const tw_type *type, const tw_field *field, char *bytes, size_t size,
                      const char *json, struct error *error);
