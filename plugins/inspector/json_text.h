/* JSON as text, whatever the process's locale. Jansson copes with a decimal mark of one byte only:
 * with a longer one it writes invalid numbers, and aborts on reading any. */
#pragma once
#include <jansson.h>

/* As json_loadb. */
json_t *json_text_read(const char *text, size_t size, size_t flags, json_error_t *error);

/* Compact text for free, with its length in `*size` and no zero byte. Null without memory. */
char *json_text_write(const json_t *json, size_t *size);
