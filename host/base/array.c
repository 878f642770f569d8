#include "base/array.h"

#include <stdint.h>
#include <stdlib.h>

/* Arrays of other types are copied in and out of a byte_array, so that no aliasing rule breaks. */
static byte_array load(const void *array)
{
    byte_array raw;

    memcpy(&raw, array, sizeof raw);
    return raw;
}

static bool reallocate(void *array, size_t capacity, size_t size)
{
    byte_array raw = load(array);
    char *items = capacity ? memory_aligned(capacity, size) : NULL;

    if (capacity && !items)
        return false;
    if (items && raw.count)
        memcpy(items, raw.items, raw.count * size);
    memory_free(raw.items);
    raw.items = items;
    raw.capacity = capacity;
    memcpy(array, &raw, sizeof raw);
    return true;
}

bool array_grow(void *array, size_t total, size_t size)
{
    return reallocate(array, larger(total, larger(load(array).capacity * 2, 4)), size);
}

bool array_splice(void *array, size_t at, size_t removed, const void *from, size_t added,
                  size_t size)
{
    byte_array raw = load(array);

    if (!removed && !added)
        return true;
    if (added > SIZE_MAX - raw.count)
        return false;

    const size_t total = raw.count - removed + added;
    if (total > raw.capacity && !array_grow(array, total, size))
        return false;
    raw = load(array);
    memmove(raw.items + (at + added) * size, raw.items + (at + removed) * size,
            (raw.count - at - removed) * size);
    if (from)
        memcpy(raw.items + at * size, from, added * size);
    else
        memset(raw.items + at * size, 0, added * size);
    raw.count = total;
    memcpy(array, &raw, sizeof raw);
    return true;
}

void array_fit(void *array, size_t size)
{
    const byte_array raw = load(array);

    if (raw.capacity > raw.count)
        (void)reallocate(array, raw.count, size); /* if it fails, the larger block still serves */
}

bool array_order(const void *array, size_t size, int (*compare)(const void *, const void *))
{
    const byte_array raw = load(array);

    for (size_t i = 1; i < raw.count; i++) {
        if (compare(raw.items + (i - 1) * size, raw.items + i * size) > 0) {
            qsort(raw.items, raw.count, size, compare);
            return true;
        }
    }
    return false;
}

/* The block is kept twice as large as its contents, so that these seldom move back to its start,
 * and a queue of steady length never allocates. */
bool queue_make_room(void *queue, size_t *dropped, size_t size)
{
    byte_array raw = load(queue);
    const size_t wanted = (raw.count + 1) * 2;

    if (*dropped && (wanted > raw.capacity || *dropped + raw.count == raw.capacity)) {
        raw.items = memmove(raw.items - *dropped * size, raw.items, raw.count * size);
        memcpy(queue, &raw, sizeof raw);
        *dropped = 0;
    }
    return wanted <= raw.capacity || array_grow(queue, wanted, size);
}
