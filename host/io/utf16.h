/* Converting UTF-16 to UTF-8, whole or in pieces. */
#pragma once
#include "base/array.h"
#include "base/error.h"

struct utf16_reader {
    const char *name;     /* for messages */
    const char *encoding; /* null if the text is not UTF-16 */
    size_t offset;        /* of the first byte that is not converted yet */
    size_t line;
    bool is_after_return;
};

/* For a text that starts with these bytes. */
struct utf16_reader utf16_begin(const char *name, const byte_array *start);

/* Replaces `text` with the conversion of the bytes from the reader's offset on. Unless they are the
 * last, a character that is cut short is left for the next call. A BOM and the line ends stay. */
tw_status utf16_convert(struct utf16_reader *reader, char *bytes, size_t size, bool are_last,
                        byte_array *text, struct error *error);
