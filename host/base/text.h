/* Text that reads the same in every locale. What returns new text returns null without memory. */
#pragma once
#include "base/map.h"

#include <tickwell/core.h>

char *text_copy(const char *text);
char *text_copy_part(const char *text, size_t length);
char *text_format(const char *format, ...) TW_PRINTF(1, 2);

static inline char text_lower(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

static inline bool text_is_space(char letter)
{
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

bool text_equal_ignoring_case(const char *a, const char *b);

/* The bytes of the well-formed UTF-8 character that starts `available` bytes, or zero. */
size_t text_character_length(const char *text, size_t available);
bool text_is_utf8(const char *text, size_t length);

/* The bytes of the control character that starts `text`, or zero. Its last byte is its code.
 * Terminals obey U+0080 to U+009F as they do the ASCII controls. */
static inline size_t text_control_length(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;

    if (bytes[0] == 0xC2 && bytes[1] >= 0x80 && bytes[1] <= 0x9F)
        return 2;
    return bytes[0] < ' ' || bytes[0] == 0x7F;
}

/* Cuts white space off both ends, in place. */
char *text_trim(char *text);

/* Cuts the next trimmed item off `*rest` in place. Null after the last; "" has one empty item. */
char *text_next_item(char **rest, char separator);

/* A pool keeps one copy of each text until it is freed. */
const char *text_intern(struct map *pool, const char *text);
void text_pool_free(struct map *pool);

/* Copies a text to `*at`, which has room, and moves that past it. Returns the copy. */
const char *text_place(char **at, const char *text);
