#include "store/pool.h"

#include "store/saved_store.h"

/* Never written, so that a look-up need not ask whether a page exists. */
static uint32_t blank_page[POOL_PAGE];

bool pool_reserve(struct pool *pool, size_t more)
{
    return table_reserve(pool->table, smaller(pool->table->count + more, MAX_ENTITIES));
}

bool pool_reserve_indices(struct pool *pool, const void *handles, size_t count, size_t index_limit)
{
    const size_t pages = (index_limit + POOL_PAGE - 1) >> POOL_PAGE_BITS;

    if (pages > pool->pages.capacity)
        readers_recall(pool->table->store->entities.readers);
    if (!array_reserve(&pool->pages, pages))
        return false;
    for (; pool->pages.count < pages; pool->blank_pages++)
        array_put(&pool->pages, blank_page);
    for (size_t i = 0; pool->blank_pages && i < count; i++) {
        const uint32_t index = handle_at(handles, i).index;

        if (index >= index_limit || pool->pages.items[index >> POOL_PAGE_BITS] != blank_page)
            continue;

        uint32_t *page = memory_zeroed(POOL_PAGE, sizeof *page);
        if (!page)
            return false;
        pool->pages.items[index >> POOL_PAGE_BITS] = page;
        pool->blank_pages--;
    }
    return true;
}

uint32_t pool_append(struct pool *pool, const void *handles, size_t count)
{
    struct table *table = pool->table;
    const uint32_t first = table->count;

    INVARIANT(first + count <= table->capacity);
    for (size_t i = 0; i < count; i++) {
        const tw_entity entity = handle_at(handles, i);

        table->entities[table->count++] = entity;
        *pool_entry(pool, entity.index) = table->count;
    }
    return first;
}

void pool_move_companions(const struct table *table, uint32_t to, uint32_t from)
{
    for (uint32_t i = 1; to != from && i < table->column_count; i++) {
        const struct column *column = &table->columns[i];

        if (column->size)
            memory_copy_value(column_at(column, to), column_at(column, from), column->size);
    }
}

void pool_touch(struct pool *pool, uint64_t time)
{
    pool->gained = time;
    for (uint32_t i = 0; i < pool->table->column_count; i++)
        pool->table->columns[i].written = pool->table->columns[i].switched_off = time;
}

static void drop_page(struct pool *pool, size_t number)
{
    if (pool->pages.items[number] == blank_page)
        return;
    memory_free(pool->pages.items[number]);
    pool->pages.items[number] = blank_page;
    pool->blank_pages++;
}

static void free_index(struct pool *pool)
{
    for (size_t page = 0; page < pool->pages.count; page++)
        drop_page(pool, page);
    array_free(&pool->pages);
}

static void drop_pools(struct store *store)
{
    for (size_t i = 0; i < store->pools.list.count; i++) {
        struct pool *pool = store->pools.list.items[i];

        INVARIANT(!pool->table->count);
        pool->type->pool = NULL;
        store_drop_pool_table(store, pool->table);
        free_index(pool);
        memory_free(pool);
    }
    store->pools.list.count = store->pools.side.count = 0;
}

static bool add_pool(struct store *store, struct type *type)
{
    struct pool *pool =
        array_reserve_more(&store->pools.list, 1) ? memory_zeroed(1, sizeof *pool) : NULL;

    if (pool)
        pool->table = store_pool_table(store, type);
    if (!pool || !pool->table) {
        memory_free(pool);
        return false;
    }
    pool->type = type;
    type->pool = pool;
    array_put(&store->pools.list, pool);
    store->pools.side.count++;
    return true;
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(struct pool *const *)a)->type->layout.name,
                  (*(struct pool *const *)b)->type->layout.name);
}

bool pools_rebuild(struct store *store)
{
    bool built = true;

    readers_recall(store->entities.readers);
    drop_pools(store);
    store->pools.has_tombstones = false;
    for (size_t id = 0; built && id < store->types.by_id.count; id++) {
        struct type *type = store->types.by_id.items[id];

        built = !type || !(type->flags & TW_SPARSE) || add_pool(store, type);
        store->pools.has_tombstones |= type && (type->flags & TW_CLEANUP);
    }
    array_sort(&store->pools.list, by_name);
    if (built && store_find_bases(store))
        return true;
    drop_pools(store);
    (void)store_find_bases(store); /* each table is its own, which takes no memory */
    return false;
}

void pools_clear(struct side_table *side)
{
    const struct pools *pools = &side->store->pools;

    for (size_t i = 0; i < pools->list.count; i++) {
        struct pool *pool = pools->list.items[i];

        while (pool->table->count)
            *pool_entry(pool, pool->table->entities[--pool->table->count].index) = 0;
        pool->gained = pool->lost = 0;
        pool_touch(pool, 0);
    }
}

void pools_compact(struct side_table *side)
{
    struct pools *pools = &side->store->pools;

    for (size_t i = 0; i < pools->list.count; i++) {
        struct pool *pool = pools->list.items[i];

        table_shrink(pool->table);
        for (size_t page = 0; page < pool->pages.count; page++) {
            if (memcmp(pool->pages.items[page], blank_page, sizeof blank_page) == 0)
                drop_page(pool, page);
        }
    }
    array_free(&pools->incoming);
}

/* Their tables have slots, and are freed with the others that do. */
void pools_free(struct side_table *side)
{
    struct pools *pools = &side->store->pools;

    for (size_t i = 0; i < pools->list.count; i++) {
        free_index(pools->list.items[i]);
        memory_free(pools->list.items[i]);
    }
    array_free(&pools->list);
    array_free(&pools->incoming);
}
