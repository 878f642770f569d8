/* Keeps second copies and indexes in step with the moves of a pass. */
#include "change/watching.h"

#include "change/observers.h"

static void note_observed(struct changes *changes)
{
    for (size_t w = 0; w < changes->watches.all.count; w++) {
        struct watched *watch = changes->watches.all.items[w]->type->watch;

        watch->is_observed = watch->local->is_observed = false;
        for (const struct sorted_node *node = changes->observers.first; node; node = node->next) {
            const struct observer *observer = SORTED_RECORD(node, struct observer, node);

            (observer->scope->needs_local ? watch->local : watch)->is_observed |=
                observer_watches(observer, watch->type);
        }
    }
    changes->watched_epoch = changes->observers_epoch;
}

bool watching_compare(struct changes *changes)
{
    if (changes->watched_epoch != changes->observers_epoch)
        note_observed(changes);
    if (!store_has_locals(changes->store) || changes->is_local)
        return watches_compare(&changes->watches);
    changes->parked.watches.own_time = changes->watches.own_time;

    const bool compared = watches_compare(&changes->parked.watches);
    changes->parked.watches.own_time = 0;
    return watches_compare(&changes->watches) && compared;
}

static void refuse_local_targets(const struct changes *changes, const struct watched *watch)
{
    for (size_t i = 0; i < watch->now.indexes.count; i++) {
        const tw_entity target = watch->now.indexes.items[i].local_target;

        if (!tw_is_null(target))
            calls_fail(
                changes->calls, TW_MISUSE,
                "a \"%s\" links to entity %u:%u, which is local, so its holder must be local too",
                watch->type->layout.name, target.index, target.generation);
    }
}

bool watching_settle(struct changes *changes)
{
    const bool settled = watching_compare(changes) && watches_update_indexes(&changes->watches);

    for (size_t w = 0;
         store_has_locals(changes->store) && !changes->is_local && w < changes->watches.all.count;
         w++)
        refuse_local_targets(changes, changes->watches.all.items[w]);
    return settled;
}

tw_status watching_fail(struct changes *changes)
{
    watches_free(&changes->watches);
    watches_free(&changes->parked.watches);
    return calls_fail(changes->calls, TW_NO_MEMORY, "cannot keep watched values: out of memory");
}

static bool has(const struct table *table, const struct watched *watch)
{
    return table && table == table->home && table_column(table, watch->type);
}

static bool indexes(const struct table *table, const struct watched *watch)
{
    return watch->now.indexes.count && has(table, watch) && table_is_indexed(table);
}

/* What a move means to one watched component. */
struct parting {
    bool leaves_indexes;
    bool loses_copy;
    bool may_be_target;
};

static struct parting parting_of(const struct watched *watch, const struct move *move)
{
    struct parting parting = {
        .leaves_indexes = indexes(move->from, watch) && !indexes(move->to, watch),
        .loses_copy = watch->now.buffers.count && has(move->from, watch) && !has(move->to, watch)};

    for (size_t i = 0; cause_is_death(move->cause) && i < watch->now.indexes.count; i++) {
        const struct index *index = &watch->now.indexes.items[i];

        parting.may_be_target |= index_has_policy(index) && index->holders.places.count;
    }
    return parting;
}

static bool matters(struct parting parting)
{
    return parting.leaves_indexes || parting.loses_copy || parting.may_be_target;
}

static bool see_off_row(struct watched *watch, struct parting parting, const struct table *from,
                        uint32_t row)
{
    const tw_entity entity = from->entities[row];

    if (parting.leaves_indexes && !watch_index_row(watch, from, row, false))
        return false;
    if (parting.loses_copy)
        watch_abandon(watch, entity);
    for (size_t i = 0; parting.may_be_target && i < watch->now.indexes.count; i++) {
        struct index *index = &watch->now.indexes.items[i];
        size_t count = 0;

        if (index_has_policy(index) && index_linked(index, entity, &count) &&
            !array_push(&index->dead_targets, entity))
            return false;
    }
    return true;
}

/* The pass's changes are not yet in order of move. */
static bool see_off(struct watched *watch, const struct pass *pass)
{
    const struct move *last = NULL;
    struct parting parting = {0};
    bool has_listed_rows = false;
    bool seen = true;

    if (pass->is_single)
        return see_off_row(watch, parting_of(watch, pass->moves.items), pass->moves.items->from,
                           pass->rows.items[0]);
    for (size_t m = 0; seen && m < pass->moves.count; m++) {
        const struct move *move = &pass->moves.items[m];

        parting = parting_of(watch, move);
        has_listed_rows |= !move->whole && matters(parting);
        for (uint32_t row = 0; seen && move->whole && matters(parting) && row < move->count; row++)
            seen = see_off_row(watch, parting, move->from, row);
    }
    for (size_t i = 0; seen && has_listed_rows && i < pass->entities.count; i++) {
        const struct move *move = &pass->moves.items[pass->move_of.items[i]];

        parting = move == last ? parting : parting_of(watch, move);
        last = move;
        seen = see_off_row(watch, parting, move->from, pass->rows.items[i]);
    }
    return seen;
}

/* A spawn's sparse values are in their pools by now, but have no second copies yet. */
static bool see_off_sparse(const struct sparse_pass *sparse)
{
    for (size_t i = 0; i < sparse->changes.count; i++) {
        const struct sparse_change *change = &sparse->changes.items[i];
        struct watched *watch = change->pool->type->watch;

        if (!watch || change->is_spawn || !change->place || change->has)
            continue;
        if (!watch_index_row(watch, change->pool->table, change->place - 1, false))
            return false;
        watch_abandon(watch, change->entity);
    }
    return true;
}

bool watching_see_off(struct changes *changes)
{
    for (size_t w = 0; w < changes->watches.all.count; w++) {
        if (!see_off(changes->watches.all.items[w], &changes->pass))
            return false;
    }
    return !changes_have_pools(changes) || see_off_sparse(&changes->sparse);
}

/* For an entity that has just got a sparse component, if it has it at all. */
static bool receive_in_pool(struct watched *watch, const struct store *store, tw_entity entity)
{
    const struct marked_rows row = watch_locate(watch, store, entity);

    return !row.table || (watch_adopt(watch, row, store->time) &&
                          watch_index_row(watch, row.table, row.first, true));
}

static bool receive_sparse(const struct changes *changes, struct watched *watch)
{
    const struct store *store = changes->store;
    const struct pool *pool = watch->type->pool;
    bool received = true;

    if (pool->gained != store->time)
        return true;
    for (size_t m = 0; m < changes->pass.moves.count; m++) {
        const struct move *move = &changes->pass.moves.items[m];

        for (uint32_t i = 0; received && move->to && move_is_spawn(move) && i < move->count; i++)
            received = receive_in_pool(watch, store, move->to->entities[move->first_row + i]);
    }
    for (size_t i = 0; received && i < changes->sparse.changes.count; i++) {
        const struct sparse_change *change = &changes->sparse.changes.items[i];

        if (change->pool == pool && !change->is_spawn && !change->place)
            received = receive_in_pool(watch, store, change->entity);
    }
    return received;
}

static bool receive(struct watched *watch, const struct move *move, uint64_t time)
{
    const bool enters_indexes = indexes(move->to, watch) && !indexes(move->from, watch);

    if (has(move->to, watch) && !has(move->from, watch) &&
        !watch_adopt(watch, (struct marked_rows){move->to, move->first_row, move->count}, time))
        return false;
    for (uint32_t i = 0; enters_indexes && i < move->count; i++) {
        if (!watch_index_row(watch, move->to, move->first_row + i, true))
            return false;
    }
    return true;
}

/* Policies pass ghosts over. Listing the links of a former ghost again finds those that dangle. */
static bool receive_former_ghosts(struct watched *watch, const struct store *store,
                                  const struct move *move)
{
    if (!watch->now.indexes.count || !move->from->is_ghost || !move->to || move->to->is_ghost)
        return true;
    for (uint32_t i = 0; i < move->count; i++) {
        const struct marked_rows row =
            watch_locate(watch, store, move->to->entities[move->first_row + i]);

        if (row.table && table_is_indexed(row.table) &&
            !watch_index_row(watch, row.table, row.first, true))
            return false;
    }
    return true;
}

/* An add also writes the values of those that have the component already. */
static void mark_added_values(const struct changes *changes, const struct run *run)
{
    struct watched *watch = run->type->watch;

    if (!run_is_whole(run)) {
        for (size_t i = 0; i < run->count; i++)
            watch_mark_entity(watch, changes->store,
                              changes->commands->entities.items[run->first + i], false);
        return;
    }

    const uint32_t index = run->table->plan.whole_move;
    const struct move *move = index == NO_MOVE ? NULL : &changes->pass.moves.items[index];
    const struct marked_rows rows = {move ? move->to : run->table, move ? move->first_row : 0,
                                     (uint32_t)run->count};
    if (!run->dropped && has(run->table, watch) && has(rows.table, watch))
        watch_mark(watch, changes->store, rows, false);
}

bool watching_receive(struct changes *changes)
{
    const struct pass *pass = &changes->pass;

    for (size_t w = 0; w < changes->watches.all.count; w++) {
        struct watched *watch = changes->watches.all.items[w];

        if (watch->type->pool && !changes->is_local && !receive_sparse(changes, watch))
            return false;
        for (size_t m = 0; m < pass->moves.count; m++) {
            const struct move *move = &pass->moves.items[m];

            if (move_is_real(move) && !(receive(watch, move, changes->store->time) &&
                                        receive_former_ghosts(watch, changes->store, move)))
                return false;
        }
    }
    for (size_t r = 0; r < changes->commands->runs.count; r++) {
        const struct run *run = &changes->commands->runs.items[r];

        if (run->operation == OP_ADD && run->has_values && run->count && run->type->watch)
            mark_added_values(changes, run);
    }
    if (!watching_settle(changes))
        return false;
    watches_place_carried(&changes->watches);
    return true;
}
