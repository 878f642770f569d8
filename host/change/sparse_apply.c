/* Applies the sparse commands of a pass. Knowing all its handles, it fetches their lines ahead. */
#include "change/changes.h"

enum { AHEAD = 24 };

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

/* Returns whether it wrote a value or added a row. */
ALWAYS_INLINE bool add_sized(struct changes *changes, struct run *run, size_t size)
{
    const struct store *store = changes->store;
    const struct entities known = store->entities;
    const struct paged_index index = index_of(run->type->pool);
    const bool has_tombstones = store->pools.has_tombstones;
    struct table *table = run->type->pool->table;
    tw_entity *const handles = changes->commands->entities.items + run->first;
    const char *const given = size ? changes->commands->values.items + run->values : NULL;
    tw_entity *const entities = table->entities;
    char *const values = table->columns->data;
    const size_t count = run->count;
    uint32_t rows = table->count;
    size_t ignored = 0;

    for (size_t i = 0; i < smaller(count, AHEAD); i++) {
        __builtin_prefetch(&known.records.items[handles[i].index]);
        fetch_entry(index, handles[i].index);
    }
    for (size_t i = 0; i < count; i++) {
        if (LIKELY(i + AHEAD < count)) {
            __builtin_prefetch(&known.records.items[handles[i + AHEAD].index]);
            fetch_entry(index, handles[i + AHEAD].index);
        }

        const tw_entity entity = entity_load(&handles[i]);
        const entity_record record = entities_find(&known, entity);
        if (UNLIKELY(!record || (has_tombstones && store_table_of(store, record)->is_tombstone))) {
            run_drop(run, &handles[i]);
            ignored++;
        } else if (UNLIKELY(record & RECORD_DOOMED)) {
            ignored++;
        } else {
            uint32_t *entry = entry_at(index, entity.index);
            uint32_t place = *entry;

            /* A branch, so that the stores need not wait for the entry to load. */
            if (LIKELY(!place)) {
                entities[rows] = entity;
                *entry = place = ++rows;
            }
            if (size)
                memcpy(values + (place - 1) * size, given + i * size, size);
        }
    }

    const bool changed = rows > table->count || (size && ignored < count);
    table->count = rows;
    return changed;
}

static bool add_run(struct changes *changes, struct run *run)
{
    struct pool *pool = run->type->pool;
    const struct table *table = pool->table;
    const uint32_t first = table->count;
    bool changed = false;

    if (run->has_values) {
        WITH_CONSTANT_SIZE(run->type->value_size, size, changed = add_sized(changes, run, size));
    } else {
        changed = add_sized(changes, run, 0);
    }
    for (uint32_t i = run->has_values; i < table->column_count; i++)
        column_fill_initial(&table->columns[i], first, table->count - first);
    if (table->count > first)
        pool_touch(pool, changes->store->time);
    else if (changed)
        pool_column(pool)->written = changes->store->time;
    return changed;
}

/* An entity that the pool has is alive, so only the others need their records. */
ALWAYS_INLINE void remove_sized(struct changes *changes, const struct pool *pool, struct run *run,
                                size_t size)
{
    const struct paged_index index = index_of(pool);
    tw_entity *const handles = changes->commands->entities.items + run->first;
    const tw_entity *const entities = pool->table->entities;
    const char *const values = pool_column(pool)->data;
    const size_t count = run->count;

    for (size_t i = 0; i < smaller(count, AHEAD); i++)
        fetch_entry(index, handles[i].index);
    for (size_t i = 0; i < count; i++) {
        if (LIKELY(i + AHEAD < count)) {
            const uint32_t soon = handles[i + AHEAD / 2].index;
            const uint32_t place = LIKELY(soon < index.limit) ? *entry_at(index, soon) : 0;

            fetch_entry(index, handles[i + AHEAD].index);
            if (place)
                __builtin_prefetch(entities + place - 1, 1);
            if (place && size)
                __builtin_prefetch(values + (place - 1) * size, 1);
        }

        const tw_entity entity = entity_load(&handles[i]);
        const uint32_t place =
            LIKELY(entity.index < index.limit) ? *entry_at(index, entity.index) : 0;
        if (LIKELY(place && entities[place - 1].generation == entity.generation))
            pool_remove(pool, entity.index, place - 1, size);
        else if (run->operation == OP_REMOVE && !store_is_alive(changes->store, entity))
            run_drop(run, &handles[i]);
    }
}

/* For a run of removes or of destroys. */
static bool remove_run(struct changes *changes, struct pool *pool, struct run *run)
{
    const uint32_t before = pool->table->count;

    WITH_CONSTANT_SIZE(pool->type->value_size, size, remove_sized(changes, pool, run, size));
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

static bool apply_changes(struct changes *changes)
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
    return apply_changes(changes) || changed;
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
