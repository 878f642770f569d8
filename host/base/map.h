/* The hash map. Zeroed is empty. One map has either number keys (never zero; an address will do)
 * or text keys, which it does not own. Nothing that a user can see may depend on its order. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_entry {
    union {
        uint64_t key; /* zero in an unused entry */
        const char *text;
        void *address; /* a number key that was made from one */
    };
    union {
        void *pointer;
        uint64_t number;
    };
};

struct map {
    struct map_entry *entries;
    size_t count;
    size_t capacity; /* zero or a power of two */
    bool has_text_keys;
};

/* By the product's top bits, which spread consecutive keys almost without a collision. */
static inline size_t map_home(const struct map *map, uint64_t hash)
{
    return (size_t)(hash * 0x9E3779B97F4A7C15ULL >> 1 >> __builtin_clzll(map->capacity));
}

/* The entry, or null. Entries move when the map changes. */
static inline struct map_entry *map_find(const struct map *map, uint64_t key)
{
    if (!map->count)
        return NULL;
    for (size_t at = map_home(map, key);; at = (at + 1) & (map->capacity - 1)) {
        struct map_entry *entry = &map->entries[at];
        if (!entry->key)
            return NULL;
        if (entry->key == key)
            return entry;
    }
}

struct map_entry *map_find_text(const struct map *map, const char *text);

/* The entry's pointer, or null. */
static inline void *map_get(const struct map *map, uint64_t key)
{
    const struct map_entry *entry = map_find(map, key);

    return entry ? entry->pointer : NULL;
}

void *map_get_text(const struct map *map, const char *text);

/* Finds the entry or adds one with a zero value. Null without memory. */
struct map_entry *map_insert(struct map *map, uint64_t key);
struct map_entry *map_insert_text(struct map *map, const char *text);
bool map_put(struct map *map, uint64_t key, void *pointer);
bool map_put_text(struct map *map, const char *text, void *pointer);

/* The entry after `entry`, or for null the first, in no set order; null at the end. */
const struct map_entry *map_next(const struct map *map, const struct map_entry *entry);

/* After this, insertions cannot fail until the map holds `total` entries. */
bool map_reserve(struct map *map, size_t total);
/* Removes an entry that a find returned; null is ignored. */
void map_erase(struct map *map, struct map_entry *entry);
void map_clear(struct map *map);
void map_free(struct map *map);
