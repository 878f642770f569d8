/* Values as people type them: with quotes, straight or curly, and with any kind of space. */
#pragma once
#include "base/error.h"

#include <stddef.h>

/* The bytes of white space at the start of `text`, no-break and zero-width spaces included. */
size_t quoted_space_length(const char *text);

/* Cuts such space off both ends, in place. */
char *quoted_trim(char *text);

/* Adds to the error about `text` that it has a space which only looks plain, if it does. */
void quoted_note_wide_space(const char *text, struct error *error);

/* The length of the quotation that starts `text`, with both its marks; zero if there is none. */
size_t quoted_length(const char *text);

/* Trims in place and, if what is left is one quotation, cuts its marks off. */
char *quoted_strip(char *text);

/* Cuts the next stripped item off a list, in place; a comma in quotes does not end it. Empty items
 * are skipped. Null after the last. */
char *quoted_next_item(char **rest);
