#include "base/text.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>

char *text_copy(const char *text)
{
    return memory_duplicate(text, strlen(text) + 1);
}

char *text_copy_part(const char *text, size_t length)
{
    char *copy = memory_zeroed(length + 1, 1);

    return copy ? memcpy(copy, text, length) : NULL;
}

char *text_format(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *text = length < 0 ? NULL : memory_resize(NULL, (size_t)length + 1, 1);
    if (text) {
        va_start(arguments, format);
        (void)vsnprintf(text, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    return text;
}

bool text_equal_ignoring_case(const char *a, const char *b)
{
    while (*a && text_lower(*a) == text_lower(*b)) {
        a++;
        b++;
    }
    return !*a && !*b;
}

size_t text_character_length(const char *text, size_t available)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *at = (const unsigned char *)text;

    if (at[0] < 0x80)
        return 1;

    const size_t length = at[0] >= 0xF0 ? 4 : at[0] >= 0xE0 ? 3 : 2;
    uint32_t code = at[0] & (0x7FU >> length);
    if (at[0] < 0xC0 || at[0] > 0xF4 || length > available)
        return 0;
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3FU);
    }
    const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code >= least[length] && code <= 0x10FFFF && !surrogate ? length : 0;
}

bool text_is_utf8(const char *text, size_t length)
{
    for (size_t at = 0, size = 0; at < length; at += size) {
        size = text_character_length(text + at, length - at);
        if (!size)
            return false;
    }
    return true;
}

char *text_trim(char *text)
{
    size_t length = strlen(text);

    while (length && text_is_space(text[length - 1]))
        text[--length] = '\0';
    while (text_is_space(*text))
        text++;
    return text;
}

char *text_next_item(char **rest, char separator)
{
    char *item = strsep(rest, (const char[]){separator, '\0'});

    return item ? text_trim(item) : NULL;
}

const char *text_intern(struct map *pool, const char *text)
{
    char *copy = map_get_text(pool, text);

    if (copy)
        return copy;
    copy = text_copy(text);
    if (copy && map_put_text(pool, copy, copy))
        return copy;
    memory_free(copy);
    return NULL;
}

void text_pool_free(struct map *pool)
{
    for (const struct map_entry *entry = NULL; (entry = map_next(pool, entry));)
        memory_free(entry->pointer);
    map_free(pool);
}

const char *text_place(char **at, const char *text)
{
    const size_t size = strlen(text) + 1;

    *at += size;
    return memcpy(*at - size, text, size);
}
