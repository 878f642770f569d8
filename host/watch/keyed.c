/* A radix sort, since qsort allocates and a steady tick must not. */
#include "watch/keyed.h"

#include <limits.h>

enum { FEW = 48, DIGITS = 1 << CHAR_BIT };

static bool precedes(const struct keyed *a, const struct keyed *b)
{
    return a->key != b->key ? a->key < b->key : a->entity.index < b->entity.index;
}

static void sort_few(const keyed_array *list)
{
    for (size_t i = 1; i < list->count; i++) {
        const struct keyed item = list->items[i];
        size_t at = i;

        for (; at && precedes(&item, &list->items[at - 1]); at--)
            list->items[at] = list->items[at - 1];
        list->items[at] = item;
    }
}

ALWAYS_INLINE uint64_t number_of(const struct keyed *item, bool by_key)
{
    return by_key ? item->key : item->entity.index;
}

/* Passes over the bytes in which all agree. */
ALWAYS_INLINE void sort_by(keyed_array *list, keyed_array *spare, bool by_key)
{
    const size_t count = list->count;
    uint64_t differing = 0;
    bool descends = false;

    for (size_t i = 1; i < count; i++) {
        const uint64_t before = number_of(&list->items[i - 1], by_key);

        differing |= number_of(&list->items[i], by_key) ^ before;
        descends |= number_of(&list->items[i], by_key) < before;
    }
    for (unsigned shift = 0; descends && shift < sizeof differing * CHAR_BIT; shift += CHAR_BIT) {
        if (!(uint8_t)(differing >> shift))
            continue;

        const keyed_array from = *list;
        struct keyed *to = spare->items;
        size_t starts[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(uint8_t)(number_of(&from.items[i], by_key) >> shift) + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[(uint8_t)(number_of(&from.items[i], by_key) >> shift)]++] = from.items[i];
        *list = (keyed_array){to, count, spare->capacity};
        *spare = (keyed_array){from.items, 0, from.capacity};
    }
}

bool keyed_sort(keyed_array *list, keyed_array *spare)
{
    if (list->count <= FEW) {
        sort_few(list);
        return true;
    }
    if (!array_reserve(spare, list->count))
        return false;
    sort_by(list, spare, false);
    sort_by(list, spare, true);
    return true;
}
