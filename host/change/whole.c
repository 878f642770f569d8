/* Commands for a whole table stay whole, and can relabel or splice it, only where that gives the
 * same result as a command per row. The others are expanded before planning. */
#include "change/changes.h"

static bool mark_tables_of(struct changes *changes, const struct run *run)
{
    const struct store *store = changes->store;

    for (size_t i = 0; run->operation != OP_SPAWN && !run_is_sparse(run) && i < run->count; i++) {
        struct table *table =
            store_table_of(store, entities_find(&store->entities,
                                                changes->commands->entities.items[run->first + i]));

        if (!pass_meet_table(&changes->pass, table))
            return false;
        table->plan.needs_rows = true;
    }
    return true;
}

static bool expand(struct commands *commands, struct run *run)
{
    const size_t size = run_value_size(run);
    const size_t first = commands->entities.count;
    const size_t values = commands->values.count;

    if (!array_reserve_more(&commands->values, run->count * size) ||
        !array_append(&commands->entities, run->table->entities, run->count))
        return false;
    if (size)
        values_fill(commands->values.items + values, size, run->count,
                    commands->values.items + run->values);
    commands->values.count += run->count * size;
    run->table = NULL;
    run->first = first;
    run->values = values;
    return true;
}

bool pass_expand_tables(struct changes *changes)
{
    struct run *const runs = changes->commands->runs.items;
    struct run *const end = runs + changes->commands->runs.count;
    bool any = false;

    for (const struct run *run = runs; run < end; run++) {
        if (!run_is_whole(run))
            continue;
        if (!pass_meet_table(&changes->pass, run->table))
            return false;
        run->table->plan.whole_runs++;
        any = true;
    }
    for (const struct run *run = runs; any && run < end; run++) {
        if (run_is_whole(run))
            run->table->plan.needs_rows |=
                changes->tracing_hooks || (run->has_values && run->table->plan.whole_runs > 1);
        else if (!mark_tables_of(changes, run))
            return false;
    }
    for (struct run *run = runs; any && run < end; run++) {
        if (run_is_whole(run) && run->table->plan.needs_rows && !expand(changes->commands, run))
            return false;
    }
    return true;
}
