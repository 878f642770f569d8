#include "base/map.h"

#include "base/memory.h"

#include <xxhash.h>

static size_t text_home(const struct map *map, const char *text)
{
    return map_home(map, XXH3_64bits(text, strlen(text)));
}

static size_t home_of(const struct map *map, const struct map_entry *entry)
{
    return map->has_text_keys ? text_home(map, entry->text) : map_home(map, entry->key);
}

static size_t after(const struct map *map, size_t at)
{
    return (at + 1) & (map->capacity - 1);
}

static struct map_entry *place(struct map *map, struct map_entry entry)
{
    size_t at = home_of(map, &entry);

    while (map->entries[at].key)
        at = after(map, at);
    map->entries[at] = entry;
    map->count++;
    return &map->entries[at];
}

bool map_reserve(struct map *map, size_t total)
{
    struct map grown = {.capacity = 8, .has_text_keys = map->has_text_keys};

    if (total <= map->capacity / 2)
        return true;
    if (total > SIZE_MAX / 4)
        return false;
    while (grown.capacity / 2 < total)
        grown.capacity *= 2;
    grown.entries = memory_zeroed(grown.capacity, sizeof *grown.entries);
    if (!grown.entries)
        return false;
    for (size_t at = 0; at < map->capacity; at++) {
        if (map->entries[at].key)
            place(&grown, map->entries[at]);
    }
    memory_free(map->entries);
    *map = grown;
    return true;
}

struct map_entry *map_find_text(const struct map *map, const char *text)
{
    if (!map->count)
        return NULL;
    for (size_t at = text_home(map, text); map->entries[at].key; at = after(map, at)) {
        if (strcmp(map->entries[at].text, text) == 0)
            return &map->entries[at];
    }
    return NULL;
}

void *map_get_text(const struct map *map, const char *text)
{
    const struct map_entry *entry = map_find_text(map, text);

    return entry ? entry->pointer : NULL;
}

struct map_entry *map_insert(struct map *map, uint64_t key)
{
    struct map_entry *entry = map_find(map, key);

    if (entry || !map_reserve(map, map->count + 1))
        return entry;
    return place(map, (struct map_entry){.key = key, .number = 0});
}

struct map_entry *map_insert_text(struct map *map, const char *text)
{
    struct map_entry *entry = map_find_text(map, text);
    struct map_entry fresh = {.key = 0, .number = 0};

    map->has_text_keys = true;
    if (entry || !map_reserve(map, map->count + 1))
        return entry;
    fresh.text = text;
    return place(map, fresh);
}

static bool set_pointer(struct map_entry *entry, void *pointer)
{
    if (entry)
        entry->pointer = pointer;
    return entry != NULL;
}

bool map_put(struct map *map, uint64_t key, void *pointer)
{
    return set_pointer(map_insert(map, key), pointer);
}

bool map_put_text(struct map *map, const char *text, void *pointer)
{
    return set_pointer(map_insert_text(map, text), pointer);
}

const struct map_entry *map_next(const struct map *map, const struct map_entry *entry)
{
    for (size_t at = entry ? (size_t)(entry - map->entries) + 1 : 0; at < map->capacity; at++) {
        if (map->entries[at].key)
            return &map->entries[at];
    }
    return NULL;
}

void map_erase(struct map *map, struct map_entry *entry)
{
    if (!entry)
        return;

    const size_t mask = map->capacity - 1;
    size_t hole = (size_t)(entry - map->entries);
    /* Later entries of the cluster move back, so that no search stops early at the hole. */
    for (size_t at = after(map, hole); map->entries[at].key; at = after(map, at)) {
        if (((at - home_of(map, &map->entries[at])) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].key = 0;
    map->count--;
}

void map_clear(struct map *map)
{
    if (map->count)
        memset(map->entries, 0, map->capacity * sizeof *map->entries);
    map->count = 0;
}

void map_free(struct map *map)
{
    memory_free(map->entries);
    *map = (struct map){0};
}
