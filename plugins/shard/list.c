#include "list.h"

#include <stdarg.h>
#include <stdio.h>

bool run_fail(struct run *run, const char *format, ...)
{
    char message[2048];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return run_check(run, tw_fail(run->tw, "%s", message));
}

bool run_no_memory(struct run *run)
{
    return run_fail(run, "out of memory");
}

bool list_grow(struct run *run, void *list, size_t more, size_t size)
{
    byte_list any;

    memcpy(&any, list, sizeof any);
    any.capacity = 2 * any.count + more;
    any.items = any.capacity >= more ? reallocarray(any.items, any.capacity, size) : NULL;
    if (!any.items)
        return run_no_memory(run);
    memcpy(list, &any, sizeof any);
    return true;
}

bool list_copy_in(struct run *run, void *list, const void *from, size_t more, size_t size)
{
    byte_list any;

    memcpy(&any, list, sizeof any);
    if (any.capacity - any.count < more && !list_grow(run, list, more, size))
        return false;
    memcpy(&any, list, sizeof any);
    if (more)
        memcpy(any.items + any.count * size, from, more * size);
    any.count += more;
    memcpy(list, &any, sizeof any);
    return true;
}

static int by_index(const void *a, const void *b)
{
    return ORDER_OF(((const tw_entity *)a)->index, ((const tw_entity *)b)->index);
}

void entities_sort_unique(entity_list *entities)
{
    size_t kept = 0;

    list_sort(entities, by_index);
    for (size_t i = 0; i < entities->count; i++) {
        if (!kept || !tw_same(entities->items[kept - 1], entities->items[i]))
            entities->items[kept++] = entities->items[i];
    }
    entities->count = kept;
}
