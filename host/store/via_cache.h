/* Where a system has many rows to each target, a via term first copies all entities that have its
 * component to an array by index. A row then costs one read, with no branch, wherever its target is
 * stored. The copy serves only until the system writes the component. */
#pragma once
#include "store/store.h"

enum { MOST_CACHED_TABLES = 32 };

/* Entities, one every `stride` bytes. */
struct targets {
    const char *first;
    size_t stride;
    size_t last; /* the last that may be read, which can be past those that were asked for */
};

/* Where to prefetch `count` targets for the next block, since the work between blocks stops the
 * processor's own prefetching. */
static inline const char *targets_ahead(struct targets targets, size_t count)
{
    const size_t following = targets.last >= count ? targets.last + 1 - count : 0;

    return targets.first + smaller(following, count) * targets.stride;
}

struct via_cache {
    /* For each index from `first_index` on, an int32_t generation and `value_size` bytes. The
     * generation is negative where no entity has the component, and in one more entry at the end.
     */
    byte_array entries;
    uint32_t first_index;
    uint32_t index_count; /* zero if there is no copy */
    uint32_t value_size;
    uint32_t table_count;
    const struct table *tables[MOST_CACHED_TABLES]; /* that were copied, and the column of each */
    const struct column *columns[MOST_CACHED_TABLES];
};

/* Before a system runs over `rows` rows: makes a copy if that pays and there is memory, and drops
 * the old one either way. It leaves out local entities, and the values if `value_size` is zero. */
void via_cache_fill(struct via_cache *cache, const struct store *store, const struct type *type,
                    uint32_t value_size, size_t rows);

void via_cache_drop(struct via_cache *cache);

/* Whether there is a copy, and the running system has neither written nor switched its source. */
bool via_cache_is_current(const struct via_cache *cache, const struct store *store);

/* For at most a block of targets: gives `lacking` a bit for each that is not in the copy, and
 * copies the values of the others. */
void via_cache_follow(const struct via_cache *cache, struct targets targets, size_t count,
                      uint64_t *lacking, char *values);
