/* Layouts in a stream, which make the values after them self-describing. */
#pragma once
#include "io/stream.h"
#include "reflect/layout.h"

/* Zeroed is empty. Its names point into the stream. */
struct saved_layout {
    tw_type layout;
    ARRAY(tw_field) fields;
    ARRAY(tw_enum) enums;
    ARRAY(tw_enumerator) enumerators;
};

/* Writes the name, the size, the fields and their named values, but not the alignment or the
 * defaults. */
void layout_write(struct writer *writer, const tw_type *layout);

/* Reuses the memory of `saved`. Unless it is `trusted`, refuses a layout that no type could have.
 */
bool layout_read(struct reader *reader, struct saved_layout *saved, bool trusted);

void saved_layout_free(struct saved_layout *saved);
