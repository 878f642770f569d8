#include "watch/holders.h"

/* Lengths up to twice STEPS have a class each. Past that, each doubling has STEPS classes. */
enum { STEP_BITS = 2, STEPS = 1 << STEP_BITS, LEAST_BLOCK = 64 };

static unsigned shift_of(size_t count)
{
    return count <= (size_t)STEPS * 2 ? 0 : 63 - STEP_BITS - (unsigned)__builtin_clzll(count - 1);
}

static size_t room_of(size_t count)
{
    return count ? (((count - 1) >> shift_of(count)) + 1) << shift_of(count) : 0;
}

static size_t class_of(size_t count)
{
    return (size_t)shift_of(count) * STEPS + ((count - 1) >> shift_of(count));
}

static struct list_place place_in(const struct map_entry *entry)
{
    struct list_place place;

    memcpy(&place, &entry->number, sizeof place);
    return place;
}

static struct list_place move_list(const struct holders *holders, struct list_place place,
                                   entity_array *block)
{
    const struct list_place moved = {(uint32_t)block->count, place.count};

    if (place.count)
        memcpy(block->items + block->count, holders->block.items + place.first,
               place.count * sizeof(tw_entity));
    block->count += room_of(place.count);
    return moved;
}

/* Moves the lists to a new block, without the gaps between them. */
static bool repack(struct holders *holders, size_t capacity)
{
    entity_array block = {0};

    if (capacity >= UINT32_MAX || !array_reserve(&block, larger(capacity, 1)))
        return false;
    holders->of_zero = move_list(holders, holders->of_zero, &block);
    for (size_t i = 0; i < holders->places.capacity; i++) {
        struct map_entry *entry = &holders->places.entries[i];

        if (entry->key) {
            const struct list_place place = move_list(holders, place_in(entry), &block);
            memcpy(&entry->number, &place, sizeof place);
        }
    }
    array_free(&holders->block);
    holders->block = block;
    memset(holders->free, 0, sizeof holders->free);
    return true;
}

static bool make_room(struct holders *holders, size_t count)
{
    const size_t needed = holders->used + room_of(count);

    return holders->free[class_of(count)] ||
           holders->block.count + room_of(count) <= holders->block.capacity ||
           repack(holders, needed + needed / 8 + LEAST_BLOCK);
}

static uint32_t take_room(struct holders *holders, size_t count)
{
    uint32_t *free = &holders->free[class_of(count)];
    const uint32_t first = *free ? *free - 1 : (uint32_t)holders->block.count;

    if (*free)
        *free = holders->block.items[first].index;
    else
        holders->block.count += room_of(count);
    holders->used += room_of(count);
    return first;
}

static void give_back(struct holders *holders, struct list_place place)
{
    holders->block.items[place.first].index = holders->free[class_of(place.count)];
    holders->free[class_of(place.count)] = place.first + 1;
    holders->used -= room_of(place.count);
}

bool holders_set(struct holders *holders, uint64_t key, size_t kept, const entity_array *rest)
{
    const size_t count = kept + rest->count;
    struct map_entry *entry = key ? map_find(&holders->places, key) : NULL;
    const struct list_place none = {0};
    struct list_place old = entry ? place_in(entry) : key ? none : holders->of_zero;
    const bool moves = room_of(count) != room_of(old.count);

    if (!count && !old.count)
        return true;
    if (moves && count && !make_room(holders, count))
        return false;
    if (key && !entry && !(entry = map_insert(&holders->places, key)))
        return false;
    old = entry ? place_in(entry) : holders->of_zero;

    const struct list_place place = {moves && count ? take_room(holders, count) : old.first,
                                     (uint32_t)count};
    tw_entity *items = holders->block.items;
    if (moves && kept)
        memcpy(items + place.first, items + old.first, kept * sizeof *items);
    if (rest->count)
        memcpy(items + place.first + kept, rest->items, rest->count * sizeof *items);
    if (moves && old.count)
        give_back(holders, old);
    if (!entry)
        holders->of_zero = place;
    else if (count)
        memcpy(&entry->number, &place, sizeof place);
    else
        map_erase(&holders->places, entry);
    return true;
}

void holders_clear(struct holders *holders)
{
    map_clear(&holders->places);
    holders->of_zero = (struct list_place){0};
    holders->block.count = holders->used = 0;
    memset(holders->free, 0, sizeof holders->free);
}

void holders_compact(struct holders *holders)
{
    if (!holders->used)
        holders_free(holders);
    else
        (void)repack(holders, holders->used); /* or the larger block still serves */
}

void holders_free(struct holders *holders)
{
    map_free(&holders->places);
    array_free(&holders->block);
    *holders = (struct holders){0};
}
