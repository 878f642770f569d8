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
    char *item = *rest;

    if (!item)
        return NULL;
    *rest = strchr(item, separator);
    if (*rest)
        *(*rest)++ = '\0';
    return text_trim(item);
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
    for (size_t at = 0; at < pool->capacity; at++) {
        if (pool->entries[at].key)
            memory_free(pool->entries[at].pointer);
    }
    map_free(pool);
}
