/* The storage of TW_SPARSE components. A pool is a table of that one type, whose rows no record
 * leads to, and a paged index from entities to those rows.
 *
 * A table whose types include a sparse one is a *shape*. It never has rows of its own: it lays out
 * spawns that are still queued, and the copies that observers and monitors are shown. Its `base` is
 * the archetype, which lacks the sparse types. */
#pragma once
#include "store/side_table.h"
#include "store/table.h"

enum { POOL_PAGE_BITS = 10, POOL_PAGE = 1 << POOL_PAGE_BITS };

/* What the commands of the present pass do to a pool. */
struct pool_plan {
    uint64_t pass; /* the other fields hold only if this is the present one */
    size_t adds;
    bool removes;
    bool is_netted; /* its commands are reduced to a change per entity before they are applied */
};

struct pool {
    /* By entity index: one more than its row, or zero. Unused pages are one shared blank page. */
    ARRAY(uint32_t *) pages;
    size_t blank_pages;
    struct table *table;
    struct type *type;
    uint64_t gained; /* the store's time when an entity last got the component... */
    uint64_t lost;   /* ...and when one last lost it */
    bool has_changed_term;
    struct pool_plan plan;
};

struct incoming_pool;

struct pools {
    struct side_table side;
    ARRAY(struct pool *) list; /* in order of name */
    bool has_tombstones;       /* some component of the world is TW_CLEANUP */
    ARRAY(struct incoming_pool) incoming;
};

extern const struct side_table_kind pools_kind;

/* For an index that a page covers. */
static inline uint32_t *pool_entry(const struct pool *pool, uint32_t index)
{
    return &pool->pages.items[index >> POOL_PAGE_BITS][index % POOL_PAGE];
}

/* One more than the row of the entity that has an index, or zero. */
static inline uint32_t pool_place(const struct pool *pool, uint32_t index)
{
    return index >> POOL_PAGE_BITS < pool->pages.count ? *pool_entry(pool, index) : 0;
}

static inline struct column *pool_column(const struct pool *pool)
{
    return pool->table->columns;
}

static inline bool table_is_shape(const struct table *table)
{
    return table->base != table;
}

/* Gives a pool to each type with TW_SPARSE, and to no other, while no entity has a component.
 * Queries must be resolved next. False without memory; then there are none. */
bool pools_rebuild(struct store *store);

/* Makes room for `more` rows, and for the indices below `index_limit` of those `handles`, which
 * need not be aligned. False without memory. */
bool pool_reserve(struct pool *pool, size_t more);
bool pool_reserve_indices(struct pool *pool, const void *handles, size_t count, size_t index_limit);

/* Adds rows in reserved room, for entities that have none; returns the first. The caller fills the
 * columns. */
uint32_t pool_append(struct pool *pool, const void *handles, size_t count);

/* For pool_remove: copies a row's switch, second copy and stamp. */
void pool_move_companions(const struct table *table, uint32_t to, uint32_t from);

/* Fills the row of the entity with an index from the end. Releases nothing. `size` is that of a
 * value, which a loop may know as a constant. */
ALWAYS_INLINE void pool_remove(const struct pool *pool, uint32_t index, uint32_t row, size_t size)
{
    struct table *table = pool->table;
    const uint32_t last = --table->count;
    const tw_entity filler = table->entities[last];

    table->entities[row] = filler;
    if (size)
        memmove(table->columns->data + row * size, table->columns->data + last * size, size);
    if (UNLIKELY(table->column_count > 1))
        pool_move_companions(table, row, last);
    *pool_entry(pool, filler.index) = row + 1;
    *pool_entry(pool, index) = 0;
}

/* Stamps an arrival. */
void pool_touch(struct pool *pool, uint64_t time);

void pools_clear(struct side_table *side);
void pools_compact(struct side_table *side);
void pools_free(struct side_table *side);
