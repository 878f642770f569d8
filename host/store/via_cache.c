#include "store/via_cache.h"

#include "store/via.h"

#include <limits.h>

/* A copy of small values pays with this many rows for each index that it covers, and with a block
 * of rows and this many for each table of the world. */
enum { ROWS_PER_INDEX = 6, ROWS_PER_TABLE = 16, LARGEST_VALUE = 16 };

static size_t entry_size(size_t value_size)
{
    return sizeof(int32_t) + value_size;
}

/* False if there are too many. */
static bool list_table(struct via_cache *cache, const struct table *table, const struct type *type)
{
    const struct column *column =
        table->count && !table->is_tombstone && !table->is_local ? table_column(table, type) : NULL;

    if (!column)
        return true;
    if (cache->table_count == MOST_CACHED_TABLES)
        return false;
    cache->tables[cache->table_count] = table;
    cache->columns[cache->table_count++] = column;
    return true;
}

static bool list_tables(struct via_cache *cache, const struct store *store, const struct type *type)
{
    cache->table_count = 0;
    if (type->pool)
        return list_table(cache, type->pool->table, type);
    for (size_t i = 0; i < store->tables.count; i++) {
        if (!list_table(cache, store->tables.items[i], type))
            return false;
    }
    return true;
}

/* Finds the indices of the tables' entities; false if they are none, or span more than `most`. */
static bool find_indices(struct via_cache *cache, size_t most)
{
    enum { SEEN_AT_ONCE = 256 };
    uint32_t first = UINT32_MAX, last = 0;
    size_t count = 0;

    for (size_t i = 0; i < cache->table_count; i++)
        count += cache->tables[i]->count;
    if (!count || count > most)
        return false;
    for (size_t i = 0; i < cache->table_count; i++) {
        const struct table *table = cache->tables[i];

        for (size_t row = 0; row < table->count;) {
            for (const size_t end = smaller(row + SEEN_AT_ONCE, table->count); row < end; row++) {
                const uint32_t index = table->entities[row].index;

                first = index < first ? index : first;
                last = index > last ? index : last;
            }
            if (last - first >= most)
                return false;
        }
    }
    cache->first_index = first;
    cache->index_count = last - first + 1;
    return true;
}

ALWAYS_INLINE void copy_rows(const struct via_cache *cache, const struct table *table,
                             const struct column *column, size_t size)
{
    char *const entries = cache->entries.items;
    const uint32_t first_index = cache->first_index;
    const tw_entity *const entities = table->entities;
    const char *const values = column->data;
    const char *const off = column->type->flags & TW_ENABLEABLE ? column[1].data : NULL;

    for (size_t row = 0, count = table->count; row < count; row++) {
        const tw_entity entity = entities[row];
        const int32_t generation = off && off[row] ? -1 : (int32_t)entity.generation;
        char *entry = entries + (entity.index - first_index) * entry_size(size);

        memcpy(entry, &generation, sizeof generation);
        if (size)
            memcpy(entry + sizeof generation, values + row * size, size);
    }
}

static size_t copy_size(const struct via_cache *cache)
{
    return (cache->index_count + 1) * entry_size(cache->value_size);
}

void via_cache_drop(struct via_cache *cache)
{
    cache->index_count = 0;
    if (cache->entries.items)
        array_free(&cache->entries);
}

void via_cache_fill(struct via_cache *cache, const struct store *store, const struct type *type,
                    uint32_t value_size, size_t rows)
{
    cache->value_size = value_size;
    if (rows < VIA_BLOCK + ROWS_PER_TABLE * store->tables.count || value_size > LARGEST_VALUE ||
        !list_tables(cache, store, type) || !find_indices(cache, rows / ROWS_PER_INDEX) ||
        !array_reserve(&cache->entries, copy_size(cache))) {
        via_cache_drop(cache);
        return;
    }
    memset(cache->entries.items, UINT8_MAX, copy_size(cache));
    for (size_t i = 0; i < cache->table_count; i++) {
        WITH_CONSTANT_SIZE(value_size, size,
                           copy_rows(cache, cache->tables[i], cache->columns[i], size));
    }
}

bool via_cache_is_current(const struct via_cache *cache, const struct store *store)
{
    uint64_t written = 0;

    if (!cache->index_count)
        return false;
    /* tw_enable stamps the column too. */
    for (size_t i = 0; i < cache->table_count; i++)
        written = larger(written, cache->columns[i]->written);
    /* The running system's own writes are dated one before the store's time. */
    return written + 1 < store->time;
}

/* A bit for each of a word's worth of bytes, which are zero or one. */
static uint64_t pack_bits(const uint8_t *bytes)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the first byte is the lowest");
    const uint64_t to_top_byte = 0x0102040810204080;
    uint64_t bits = 0;

#pragma GCC unroll 8
    for (size_t i = 0; i < WORD_BITS; i += CHAR_BIT) {
        uint64_t eight;

        memcpy(&eight, bytes + i, sizeof eight);
        bits |= eight * to_top_byte >> (WORD_BITS - CHAR_BIT) << i;
    }
    return bits;
}

/* As entity_key gives it. Loops that load the whole are vectorised at -O2 too. */
ALWAYS_INLINE uint64_t key_at(struct targets targets, size_t i)
{
    uint64_t key;

    memcpy(&key, targets.first + i * targets.stride, sizeof key);
    return key;
}

/* With nothing in the loop that waits for an entry, the processor loads many at once. */
ALWAYS_INLINE void read_entries(const char *entries, const uint32_t *places, size_t count,
                                int32_t *generations, char *values, size_t size)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        const char *entry = entries + places[i] * entry_size(size);

        memcpy(&generations[i], entry, sizeof *generations);
        if (size)
            memcpy(values + i * size, entry + sizeof *generations, size);
    }
}

ALWAYS_INLINE void follow(const struct via_cache *cache, struct targets targets, size_t count,
                          uint64_t *lacking, char *values)
{
    const uint32_t first_index = cache->first_index, index_count = cache->index_count;
    const char *const ahead = targets_ahead(targets, count);
    uint32_t places[VIA_BLOCK];
    int32_t generations[VIA_BLOCK];
    uint8_t lacks[VIA_BLOCK];

    for (size_t i = 0; i < count; i++) {
        const uint32_t place = (uint32_t)key_at(targets, i) - first_index;

        places[i] = place < index_count ? place : index_count;
    }
    for (size_t i = 0; i < count; i += CACHE_LINE / sizeof(tw_entity))
        __builtin_prefetch(ahead + i * targets.stride);
    WITH_CONSTANT_SIZE(
        cache->value_size, size,
        read_entries(cache->entries.items, places, count, generations, values, size));
    for (size_t i = 0; i < count; i++) {
        const uint32_t wanted = (uint32_t)(key_at(targets, i) >> 32);

        lacks[i] = (generations[i] < 0) | ((uint32_t)generations[i] != wanted);
    }
    memset(lacks + count, 0, round_up(count, WORD_BITS) - count);
    for (size_t first = 0; first < count; first += WORD_BITS)
        lacking[first / WORD_BITS] = pack_bits(lacks + first);
}

void via_cache_follow(const struct via_cache *cache, struct targets targets, size_t count,
                      uint64_t *lacking, char *values)
{
    /* Given constants, the compiler takes several targets with each instruction. */
    if (count == VIA_BLOCK && targets.stride == sizeof(tw_entity))
        follow(cache, (struct targets){targets.first, sizeof(tw_entity), targets.last}, VIA_BLOCK,
               lacking, values);
    else
        follow(cache, targets, count, lacking, values);
}
