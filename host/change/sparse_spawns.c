/* Spawns that were given sparse components wait in the staging table of a shape. */
#include "change/changes.h"

static bool reserve_pools(const struct store *store, const struct table *from)
{
    for (uint32_t i = 0; i < from->column_count; i++) {
        struct pool *pool = from->columns[i].is_switch ? NULL : from->columns[i].type->pool;

        if (pool && !(pool_reserve(pool, from->count) &&
                      pool_reserve_indices(pool, from->entities, from->count,
                                           store->entities.records.count)))
            return false;
    }
    return true;
}

static void move_rows(struct store *store, struct table *from, struct table *to)
{
    for (const struct column *column = from->columns; column < from->columns + from->column_count;
         column++) {
        struct pool *pool = column->type->pool;

        if (pool && !column->is_switch) {
            pool_append(pool, from->entities, from->count);
            pool_touch(pool, store->time);
        }
        if (column->size)
            memcpy(column_at(table_twin(pool ? pool->table : to, column),
                             pool ? pool->table->count - from->count : to->count),
                   column->data, (size_t)from->count * column->size);
    }
    for (uint32_t row = 0; row < from->count; row++) {
        const tw_entity entity = from->entities[row];
        entity_record *record = &store->entities.records.items[entity.index];

        *record = record_make(entity, to->slot, to->count) | (*record & RECORD_DOOMED);
        to->entities[to->count++] = entity;
    }
    from->count = 0;
}

/* Leaves in the shape's plan how many spawns of the archetype come before its own. */
static bool unstage(struct store *store, struct table *shape)
{
    struct error unused;

    if (!store_join_staging(store, shape) || !reserve_pools(store, shape->staging))
        return false;

    struct table *to = store_staging(store, shape->base, shape->staging->count, &unused);
    if (!to)
        return false;
    shape->plan.arriving = 0;
    for (const struct table *staging = to; staging; staging = staging->earlier_staging)
        shape->plan.arriving += staging->count;
    move_rows(store, shape->staging, to);
    return true;
}

static void redirect_runs(const struct commands *commands)
{
    for (size_t r = 0; r < commands->runs.count; r++) {
        struct run *run = &commands->runs.items[r];
        const struct table *shape = run->operation == OP_SPAWN ? run->table : NULL;

        if (shape && table_is_shape(shape) && !shape->staging->count &&
            !shape->staging->earlier_staging) {
            run->first += shape->plan.arriving;
            run->table = shape->base;
        }
    }
}

bool sparse_unstage(struct changes *changes)
{
    size_t kept = 0;
    bool done = true;
    bool moved = false;

    for (size_t i = 0; i < changes->staged.count; i++) {
        struct table *home = changes->staged.items[i];

        if (done && table_is_shape(home))
            done = unstage(changes->store, home);
        if (done && table_is_shape(home)) {
            moved = true;
            home = home->plan.arriving ? NULL : home->base;
        }
        if (home)
            changes->staged.items[kept++] = home;
    }
    changes->staged.count = kept;
    if (moved)
        redirect_runs(changes->commands);
    return done;
}

void sparse_unspawn(struct changes *changes, tw_entity entity)
{
    const struct pools *pools = &changes->store->pools;

    for (size_t i = 0; i < pools->list.count; i++) {
        const struct pool *pool = pools->list.items[i];
        const uint32_t place = pool_place(pool, entity.index);

        if (place && type_owns_values(pool->type))
            type_release_value(pool->type, column_at(pool_column(pool), place - 1), changes->calls);
        if (place)
            pool_remove(pool, entity.index, place - 1, pool->type->value_size);
    }
}
