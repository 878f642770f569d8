/* The one comparison of reflected values. It agrees with the checksum: padding, unlisted bytes and
 * what follows the end of a text do not count. */
#pragma once
#include "reflect/layout.h"

/* `a` and `b` point to whole structs, at any alignment. */
bool field_differs(const tw_field *field, const char *a, const char *b);

/* The first listed field that differs and comes after `previous`, or null. Start with null. */
const tw_field *next_different_field(const tw_type *type, const tw_field *previous, const char *a,
                                     const char *b);

/* The first item in which two buffers differ or that only one has; SIZE_MAX if they are equal. */
size_t first_different_item(const tw_type *item, const struct buffer *a, const struct buffer *b);
