/* JSON as people write it, parsed by jansson. */
#pragma once
#include "base/array.h"
#include "base/error.h"

#include <jansson.h>

/* Parses decoded text, which it changes: comments and no-break spaces count as white space. A
 * duplicate key is an error. -0 and whole numbers beyond 64 signed bits are reals. Null with
 * "SOURCE:LINE:COLUMN: PATH: cause" in `error`. */
json_t *json_text_parse(const char *source, byte_array *text, struct error *error);
