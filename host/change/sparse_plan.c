/* Reserves room for the sparse commands of a pass, and nets those that need it. */
#include "change/observers.h"

enum { AHEAD = 16 };

static struct pool_plan *plan_of(const struct sparse_pass *sparse, struct pool *pool)
{
    if (pool->plan.pass != sparse->number)
        pool->plan = (struct pool_plan){.pass = sparse->number};
    return &pool->plan;
}

static bool survey_run(struct changes *changes, struct run *run)
{
    struct pool *pool = run->type->pool;
    struct pool_plan *plan = plan_of(&changes->sparse, pool);

    run->dropped = 0;
    plan->removes |= run->operation == OP_REMOVE;
    plan->adds += run->operation == OP_ADD ? run->count : 0;
    plan->is_netted |= (plan->adds && plan->removes) || run->switching != SWITCH_KEPT;
    if (run->operation == OP_ADD &&
        !(pool_reserve(pool, plan->adds) &&
          pool_reserve_indices(pool, changes->commands->entities.items + run->first, run->count,
                               changes->store->entities.records.count)))
        return false;
    sparse_fetch(changes, run);
    return true;
}

static bool is_netted(const struct changes *changes, struct pool *pool)
{
    struct pool_plan *plan = plan_of(&changes->sparse, pool);

    plan->is_netted |= changes->tracing_hooks || type_owns_values(pool->type) || pool->type->watch;
    return plan->is_netted;
}

static bool list_observers(struct changes *changes)
{
    if (changes->sparse_observers_epoch == changes->observers_epoch)
        return true;
    changes->sparse_observers.count = 0;
    for (const struct sorted_node *node = changes->observers.first; node; node = node->next) {
        struct observer *observer = SORTED_RECORD(node, struct observer, node);

        if (observer->scope->sparse && !array_push(&changes->sparse_observers, observer))
            return false;
    }
    changes->sparse_observers_epoch = changes->observers_epoch;
    return true;
}

static void mark_observed_pools(const struct changes *changes)
{
    for (size_t i = 0; i < changes->sparse_observers.count; i++) {
        const tw_query *scope = changes->sparse_observers.items[i]->scope;

        for (uint64_t terms = scope->sparse; terms; terms &= terms - 1)
            plan_of(&changes->sparse, scope->terms.items[__builtin_ctzll(terms)].type->pool)
                ->is_netted = true;
    }
}

static void count_grave(struct sparse_pass *sparse, const struct type *type)
{
    sparse->graves++;
    sparse->grave_room += graveyard_room(type);
}

static bool leave_unused(struct sparse_pass *sparse, const struct type *type, size_t offset)
{
    if (offset == NO_VALUE || !type_owns_values(type))
        return true;
    count_grave(sparse, type);
    return array_push(&sparse->unused, (struct unused_value){type, offset});
}

/* The entity's change, which is made if it has none. Null without memory. */
static struct sparse_change *need_change(struct changes *changes, struct pool *pool,
                                         const struct run *run, tw_entity entity)
{
    struct sparse_pass *sparse = &changes->sparse;
    const struct store *store = changes->store;
    uint32_t *entry = pool_entry(pool, entity.index);

    if (*entry & POOL_CHANGING)
        return &sparse->changes.items[*entry & ~POOL_CHANGING];
    if (sparse->changes.count == POOL_CHANGING || !array_reserve_more(&sparse->changes, 1))
        return NULL;

    const struct table *table = store_table_of(store, store->entities.records.items[entity.index]);
    array_put(&sparse->changes, (struct sparse_change){.entity = entity,
                                                       .pool = pool,
                                                       .place = *entry,
                                                       .is_spawn = table->home != table,
                                                       .cause = TW_CAUSE_CHANGE,
                                                       .given = NO_VALUE,
                                                       .author = run->author});
    *entry = POOL_CHANGING | (uint32_t)(sparse->changes.count - 1);
    return &array_last(&sparse->changes);
}

static bool net_command(struct changes *changes, struct run *run, size_t index)
{
    struct sparse_pass *sparse = &changes->sparse;
    const struct store *store = changes->store;
    tw_entity *entity = &changes->commands->entities.items[run->first + index];
    const entity_record record = entities_find(&store->entities, *entity);
    const size_t given = run->has_values ? run->values + index * run->type->value_size : NO_VALUE;
    const bool adds = run->operation == OP_ADD;

    if (!record || store_table_of(store, record)->is_tombstone) {
        run_drop(run, entity);
        return leave_unused(sparse, run->type, given);
    }
    if (adds ? record & RECORD_DOOMED : !pool_place(run->type->pool, entity->index))
        return leave_unused(sparse, run->type, given);

    struct sparse_change *change = need_change(changes, run->type->pool, run, *entity);
    if (!change)
        return false;
    change->has = adds;
    change->switching = run->switching == SWITCH_KEPT ? change->switching : run->switching;
    if (adds && !run->has_values)
        return true;

    const size_t earlier = change->given;
    change->given = given;
    return leave_unused(sparse, run->type, earlier);
}

static bool net_run(struct changes *changes, struct run *run)
{
    const tw_entity *entities = changes->commands->entities.items + run->first;
    const struct entities *known = &changes->store->entities;
    const struct pool *pool = run->type->pool;

    for (size_t i = 0; i < run->count; i++) {
        const uint32_t ahead = entities[smaller(i + AHEAD, run->count - 1)].index;

        if (ahead < known->records.count && ahead >> POOL_PAGE_BITS < pool->pages.count) {
            __builtin_prefetch(&known->records.items[ahead]);
            __builtin_prefetch(pool_entry(pool, ahead), 1);
        }
        if (!net_command(changes, run, i))
            return false;
    }
    return true;
}

static bool net_deaths(struct changes *changes, struct pool *pool)
{
    const struct commands *commands = changes->commands;

    for (size_t r = 0; r < commands->runs.count; r++) {
        const struct run *run = &commands->runs.items[r];

        for (size_t i = 0; run->operation == OP_DESTROY && i < run->count; i++) {
            const tw_entity entity = commands->entities.items[run->first + i];

            if (!pool_place(pool, entity.index))
                continue;

            struct sparse_change *change = need_change(changes, pool, run, entity);
            if (!change)
                return false;
            change->has = false;
            change->cause = run->cause;
        }
    }
    return true;
}

/* Counts the old values that must be released, and copies those that tracing hooks are shown. */
static bool keep_old_values(struct changes *changes)
{
    struct sparse_pass *sparse = &changes->sparse;

    for (size_t i = 0; i < sparse->changes.count; i++) {
        struct sparse_change *change = &sparse->changes.items[i];
        const struct type *type = change->pool->type;

        if (!change->place || !type->value_size)
            continue;
        if (type_owns_values(type))
            count_grave(sparse, type);
        if (change->has || !changes->tracing_hooks)
            continue;
        change->old = round_up(sparse->old_values.count,
                               larger(type->layout.alignment, _Alignof(struct buffer)));
        if (!array_extend(&sparse->old_values, change->old + type->value_size))
            return false;
        memcpy(sparse->old_values.items + change->old,
               column_at(pool_column(change->pool), change->place - 1), type->value_size);
    }
    return true;
}

bool sparse_plan(struct changes *changes)
{
    struct sparse_pass *sparse = &changes->sparse;
    const struct pools *pools = &changes->store->pools;
    struct run *const runs = changes->commands->runs.items;
    struct run *const end = runs ? runs + changes->commands->runs.count : NULL;

    sparse->number++;
    sparse->has_deaths = false;
    sparse->changes.count = sparse->unused.count = sparse->old_values.count = 0;
    sparse->graves = sparse->grave_room = 0;
    if ((changes->staged.count && !sparse_unstage(changes)) || !list_observers(changes))
        return false;
    mark_observed_pools(changes);
    for (struct run *run = runs; run < end; run++) {
        sparse->has_deaths |= run->operation == OP_DESTROY;
        if (run_is_sparse(run) && !survey_run(changes, run))
            return false;
    }
    for (struct run *run = runs; run < end; run++) {
        if (run_is_sparse(run) && is_netted(changes, run->type->pool) && !net_run(changes, run))
            return false;
    }
    for (size_t i = 0; sparse->has_deaths && i < pools->list.count; i++) {
        struct pool *pool = pools->list.items[i];

        if (is_netted(changes, pool) && pool->table->count && !net_deaths(changes, pool))
            return false;
    }
    return keep_old_values(changes);
}

void sparse_abandon(struct changes *changes)
{
    for (size_t i = 0; i < changes->sparse.changes.count; i++) {
        const struct sparse_change *change = &changes->sparse.changes.items[i];

        *pool_entry(change->pool, change->entity.index) = change->place;
    }
    changes->sparse.changes.count = 0;
}

void sparse_pass_free(struct sparse_pass *sparse)
{
    array_free(&sparse->changes);
    array_free(&sparse->unused);
    array_free(&sparse->old_values);
}
