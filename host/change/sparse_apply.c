/* Applies the sparse commands of a pass. Knowing all its handles, it fetches their lines ahead. */
#include "change/changes.h"

/* A pool of up to CACHED_ROWS is likely to be in the core's own caches. */
enum { AHEAD = 24, CACHED_ROWS = 1 << 16, LONG_RUN = 256 };

/* Where a pool's index is, in locals that stores cannot be taken to change. */
struct paged_index {
    uint32_t *const *pages;
    size_t limit;
};

ALWAYS_INLINE struct paged_index index_of(const struct pool *pool)
{
    return (struct paged_index){pool->pages.items, pool->pages.count << POOL_PAGE_BITS};
}

ALWAYS_INLINE uint32_t *entry_at(struct paged_index index, uint32_t at)
{
    return &index.pages[at >> POOL_PAGE_BITS][at % POOL_PAGE];
}

ALWAYS_INLINE void fetch_entry(struct paged_index index, uint32_t at)
{
    if (LIKELY(at < index.limit))
        __builtin_prefetch(entry_at(index, at), 1);
}

ALWAYS_INLINE void fetch_for_add(const struct entities *known, struct paged_index index,
                                 uint32_t at)
{
    if (LIKELY(at < known->records.count)) {
        __builtin_prefetch(&known->records.items[at]);
        __builtin_prefetch(entry_at(index, at), 1);
    }
}

void sparse_fetch(const struct changes *changes, const struct run *run)
{
    const struct pool *pool = run->type->pool;
    const struct paged_index index = index_of(pool);
    const tw_entity *handles = changes->commands->entities.items + run->first;
    const size_t count = smaller(run->count, AHEAD);

    if (run->operation == OP_ADD) {
        const struct entities known = changes->store->entities;

        for (size_t i = 0; i < count; i++)
            fetch_for_add(&known, index, handles[i].index);
        return;
    }
    for (size_t i = 0; i < count; i++)
        fetch_entry(index, handles[i].index);
}

/* Enters handles in the index, from `at` up to `end`, for as long as they are alive, are not doomed
 * and lack the component; returns where it stops. The first gets the row after `rows`. */
ALWAYS_INLINE const tw_entity *enter_handles(const struct store *store, const struct pool *pool,
                                             const tw_entity *at, const tw_entity *end,
                                             uint32_t rows, bool fetches)
{
    const struct entities known = store->entities;
    const struct paged_index index = index_of(pool);
    const bool has_tombstones = store->pools.has_tombstones;

    for (; at < end; at++) {
        if (fetches)
            fetch_for_add(&known, index, at[AHEAD].index);
        if (UNLIKELY(at->index >= known.records.count))
            break;

        const entity_record record = known.records.items[at->index];
        uint32_t *entry = entry_at(index, at->index);
        if (UNLIKELY(record_generation(record) != at->generation) || UNLIKELY(!record) ||
            UNLIKELY(record & RECORD_DOOMED) || UNLIKELY(*entry) ||
            (UNLIKELY(has_tombstones) && store_table_of(store, record)->is_tombstone))
            break;
        *entry = ++rows;
    }
    return at;
}

/* Returns how many of the first handles it has entered. A large pass spends its time here. */
static NEVER_INLINE size_t enter_streak(const struct store *store, const struct pool *pool,
                                        const tw_entity *handles, size_t count)
{
    const uint32_t rows = pool->table->count;
    const tw_entity *at =
        enter_handles(store, pool, handles, handles + count - smaller(count, AHEAD), rows, true);

    at = enter_handles(store, pool, at, handles + count, rows + (uint32_t)(at - handles), false);
    return (size_t)(at - handles);
}

/* For the command that has ended a streak. Returns whether it replaced a value. */
static bool add_again(const struct store *store, struct run *run, tw_entity *entity,
                      const char *value)
{
    const struct column *column = pool_column(run->type->pool);

    if (!store_is_alive(store, *entity)) {
        run_drop(run, entity);
        return false;
    }
    if (!value || store->entities.records.items[entity->index] & RECORD_DOOMED)
        return false;
    memory_copy_value(column_at(column, *pool_entry(run->type->pool, entity->index) - 1), value,
                      column->size);
    return true;
}

static bool add_run(struct changes *changes, struct run *run)
{
    const struct store *store = changes->store;
    struct pool *pool = run->type->pool;
    struct table *table = pool->table;
    tw_entity *const handles = changes->commands->entities.items + run->first;
    const size_t size = run_value_size(run);
    const char *const given = size ? changes->commands->values.items + run->values : NULL;
    const uint32_t first = table->count;
    bool replaced = false;

    for (size_t i = 0; i < run->count; i++) {
        const size_t added = enter_streak(store, pool, handles + i, run->count - i);

        if (added)
            memcpy(table->entities + table->count, handles + i, added * sizeof *handles);
        if (added && given)
            memcpy(column_at(table->columns, table->count), given + i * size, added * size);
        table->count += (uint32_t)added;
        i += added;
        if (i < run->count)
            replaced |= add_again(store, run, &handles[i], given ? given + i * size : NULL);
    }
    for (uint32_t i = run->has_values; i < table->column_count; i++)
        column_fill_initial(&table->columns[i], first, table->count - first);
    if (table->count > first)
        pool_touch(pool, changes->store->time);
    else if (replaced)
        pool_column(pool)->written = changes->store->time;
    return replaced || table->count > first;
}

/* What is fetched ahead of a remove: its entry, and perhaps also its row and its filler's entry. */
enum fetching { FETCH_NOTHING, FETCH_ENTRIES, FETCH_ROWS };

/* As pool_remove, from `at` up to `end` for as long as the pool has them; returns where it stops.
 */
ALWAYS_INLINE const tw_entity *remove_handles(const struct pool *pool, const tw_entity *at,
                                              const tw_entity *end, size_t size,
                                              enum fetching fetching)
{
    const struct paged_index index = index_of(pool);
    tw_entity *const entities = pool->table->entities;
    char *const values = pool_column(pool)->data;
    size_t rows = pool->table->count;

    for (; at < end; at++) {
        if (fetching != FETCH_NOTHING)
            fetch_entry(index, at[AHEAD].index);
        if (fetching == FETCH_ROWS && rows > CACHED_ROWS && at[AHEAD / 2].index < index.limit) {
            const size_t soon = larger(*entry_at(index, at[AHEAD / 2].index), 1) - 1;

            __builtin_prefetch(entities + soon, 1);
            if (size)
                __builtin_prefetch(values + soon * size, 1);
            __builtin_prefetch(entry_at(index, entities[rows - AHEAD].index), 1);
        }
        if (UNLIKELY(at->index >= index.limit))
            break;

        uint32_t *entry = entry_at(index, at->index);
        const size_t place = *entry;
        if (UNLIKELY(!place) || UNLIKELY(entities[place - 1].generation != at->generation))
            break;

        const tw_entity filler = entity_load(&entities[--rows]);
        entities[place - 1] = filler;
        if (size)
            memmove(values + (place - 1) * size, values + rows * size, size);
        *entry_at(index, filler.index) = (uint32_t)place;
        *entry = 0;
    }
    pool->table->count = (uint32_t)rows;
    return at;
}

/* Returns how many of the first handles it has removed. */
ALWAYS_INLINE size_t remove_sized(const struct pool *pool, const tw_entity *handles, size_t count,
                                  size_t size)
{
    const tw_entity *const last_ahead = handles + count - smaller(count, AHEAD);
    const tw_entity *at = count > LONG_RUN && pool->table->count > CACHED_ROWS
                              ? remove_handles(pool, handles, last_ahead, size, FETCH_ROWS)
                              : remove_handles(pool, handles, last_ahead, size, FETCH_ENTRIES);

    return (size_t)(remove_handles(pool, at, handles + count, size, FETCH_NOTHING) - handles);
}

static NEVER_INLINE size_t remove_streak(const struct pool *pool, const tw_entity *handles,
                                         size_t count)
{
    size_t removed = 0;

    if (!pool->type->value_size)
        return remove_sized(pool, handles, count, 0);
    WITH_CONSTANT_SIZE(pool->type->value_size, size,
                       removed = remove_sized(pool, handles, count, size));
    return removed;
}

/* For a run of removes or of destroys. An entity that the pool has is alive, so only the others
 * need their records. */
static bool remove_run(struct changes *changes, struct pool *pool, struct run *run)
{
    const struct paged_index index = index_of(pool);
    tw_entity *const handles = changes->commands->entities.items + run->first;
    const uint32_t before = pool->table->count;

    for (size_t i = 0; i < run->count; i++) {
        const uint32_t place = pool_place(pool, handles[i].index);

        if (i + AHEAD < run->count)
            fetch_entry(index, handles[i + AHEAD].index);
        if (!place || pool->table->entities[place - 1].generation != handles[i].generation) {
            if (run->operation == OP_REMOVE && !store_is_alive(changes->store, handles[i]))
                run_drop(run, &handles[i]);
        } else if (pool->table->column_count > 1) {
            pool_remove(pool, handles[i].index, place - 1, pool->type->value_size);
        } else {
            i += remove_streak(pool, handles + i, run->count - i) - 1;
        }
    }
    if (pool->table->count == before)
        return false;
    pool->lost = changes->store->time;
    return true;
}

static bool apply_runs(struct changes *changes, enum operation operation)
{
    bool changed = false;

    for (size_t r = 0; r < changes->commands->runs.count; r++) {
        struct run *run = &changes->commands->runs.items[r];

        if (run->operation == operation && run->type->pool && !run->type->pool->plan.is_netted)
            changed |= operation == OP_ADD ? add_run(changes, run)
                                           : remove_run(changes, run->type->pool, run);
    }
    return changed;
}

static void remove_dead(struct changes *changes, struct pool *pool)
{
    for (size_t r = 0; pool->table->count && r < changes->commands->runs.count; r++) {
        if (changes->commands->runs.items[r].operation == OP_DESTROY)
            remove_run(changes, pool, &changes->commands->runs.items[r]);
    }
}

static void take_out(struct changes *changes, const struct sparse_change *change)
{
    struct pool *pool = change->pool;
    const uint32_t row = *pool_entry(pool, change->entity.index) - 1;

    if (type_owns_values(pool->type) && (!change->has || change->given != NO_VALUE))
        graveyard_put(&changes->graveyard, pool->type, column_at(pool_column(pool), row),
                      changes->pass.number);
    if (change->has)
        return;
    pool_remove(pool, change->entity.index, row, pool->type->value_size);
    pool->lost = changes->store->time;
}

static void put_in(struct changes *changes, const struct sparse_change *change)
{
    struct pool *pool = change->pool;
    struct column *column = pool_column(pool);
    const uint64_t time = changes->store->time;
    const uint32_t row = change->place ? *pool_entry(pool, change->entity.index) - 1
                                       : pool_append(pool, &change->entity, 1);

    if (!change->place) {
        for (uint32_t i = change->given != NO_VALUE; i < pool->table->column_count; i++)
            column_fill_initial(&column[i], row, 1);
        pool_touch(pool, time);
    }
    if (change->given != NO_VALUE)
        memory_copy_value(column_at(column, row), changes->commands->values.items + change->given,
                          column->size);
    if (change->switching != SWITCH_KEPT)
        column_switch(column, row, change->switching == SWITCH_ON, time);
    if (change->given != NO_VALUE || change->switching != SWITCH_KEPT)
        column->written = time;
}

static NEVER_INLINE bool apply_changes(struct changes *changes)
{
    const struct sparse_pass *sparse = &changes->sparse;
    const struct sparse_change *list = sparse->changes.items;
    const size_t count = sparse->changes.count;
    bool changed = false;

    for (size_t i = 0; i < sparse->unused.count; i++)
        graveyard_put(&changes->graveyard, sparse->unused.items[i].type,
                      changes->commands->values.items + sparse->unused.items[i].offset,
                      changes->pass.number);
    for (size_t i = 0; i < count; i++)
        *pool_entry(list[i].pool, list[i].entity.index) = list[i].place;
    for (size_t i = 0; i < count; i++) {
        if (list[i].place)
            take_out(changes, &list[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (list[i].has)
            put_in(changes, &list[i]);
        changed |= !list[i].is_spawn &&
                   (sparse_change_is_real(&list[i]) ||
                    (list[i].has && (list[i].given != NO_VALUE || list[i].switching)));
    }
    return changed;
}

bool sparse_apply(struct changes *changes)
{
    const struct pools *pools = &changes->store->pools;
    bool changed = apply_runs(changes, OP_REMOVE);

    for (size_t i = 0; changes->sparse.has_deaths && i < pools->list.count; i++) {
        if (!pools->list.items[i]->plan.is_netted)
            remove_dead(changes, pools->list.items[i]);
    }
    changed |= apply_runs(changes, OP_ADD);
    if (changes->sparse.changes.count || changes->sparse.unused.count)
        changed |= apply_changes(changes);
    return changed;
}

static bool holds_any(const struct pool *pool, const tw_entity *entities, size_t count)
{
    size_t i = 0;

    while (i < count && !pool_place(pool, entities[i].index))
        i++;
    return i < count;
}

void sparse_note_moves(struct changes *changes)
{
    const struct store *store = changes->store;

    for (size_t i = 0; changes->pass.moves.count && i < store->pools.list.count; i++) {
        const struct pool *pool = store->pools.list.items[i];
        struct column *column = pool_column(pool);

        for (size_t m = 0; pool->has_changed_term && column->written != store->time &&
                           m < changes->pass.moves.count;
             m++) {
            const struct move *move = &changes->pass.moves.items[m];

            if (move_is_real(move) && move->to &&
                holds_any(pool, move->to->entities + move->first_row, move->count))
                column->written = store->time;
        }
    }
}
