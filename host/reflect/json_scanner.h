/* The tokens of a JSON file that is too large to parse whole. It checks nothing: comments and
 * no-break spaces are passed over, and whatever else is wrong is left for the parser. */
#pragma once
#include "io/text_file.h"

#include <jansson.h>

struct json_token {
    char first; /* its first byte, or zero at the end of the text */
    size_t start, end;
};

struct json_scanner {
    struct text_file file;
    size_t at;
    byte_array spelling;
    bool lacks_memory;
};

struct json_token scanner_next(struct json_scanner *scanner);

/* A string's or a number's value, for the caller to release. Null if it has none. */
json_t *scanner_value(struct json_scanner *scanner, struct json_token token);

/* A string's text, which lasts until the next of these two calls.
 * Null for any other token. */
const char *scanner_text(struct json_scanner *scanner, struct json_token token);

/* Whether it has had all the bytes and the memory that it needed. */
tw_status scanner_check(const struct json_scanner *scanner, struct error *error);

void scanner_close(struct json_scanner *scanner);
