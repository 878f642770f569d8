#include "change/single.h"

#include "change/observers.h"

/* Where an add or a remove leads, if that is known already and is another table. */
static struct table *destination(const struct store *store, const struct run *run,
                                 const struct table *from)
{
    const enum edge_kind edge = run->operation == OP_ADD ? EDGE_ADD : EDGE_REMOVE;

    if (run->type->pool || run->switching != SWITCH_KEPT || type_owns_values(run->type))
        return NULL;

    tw_archetype *to =
        map_get(&store->archetypes.edges, edge_key(from->archetype, run->type, edge));
    return to && to->table != from ? to->table : NULL;
}

static bool is_simply_freed(const struct changes *changes, const struct table *from)
{
    const struct entities *entities = &changes->store->entities;

    for (uint32_t i = 0; i < from->column_count; i++) {
        if (type_owns_values(from->columns[i].type))
            return false;
    }
    return !from->has_cleanup && !changes->sparse.graves &&
           entities->free.count < entities->free.capacity;
}

ALWAYS_INLINE bool plan_move(struct changes *changes, const tw_entity *entity, uint32_t row,
                             struct table *from, struct table *to, tw_cause cause)
{
    struct pass *pass = &changes->pass;
    struct run *run = changes->commands->runs.items;

    if (to && (to->count == to->capacity || changes->store->filled >= MAX_TABLES))
        return false;
    run->dropped = 0;
    pass->is_single = true;
    pass->entities.items[0] = *entity;
    pass->rows.items[0] = row;
    pass->moves.count = 1;
    pass->moves.items[0] = (struct move){.from = from,
                                         .wanted = (to ? to : from)->archetype,
                                         .to = to,
                                         .cause = cause,
                                         .count = 1,
                                         .first_row = to ? to->count : 0,
                                         .whole = cause == TW_CAUSE_SPAWN,
                                         .author = run->author};
    return true;
}

bool single_plan(struct changes *changes)
{
    const struct store *store = changes->store;
    const struct pass *pass = &changes->pass;
    const struct run *run = changes->commands->runs.items;

    if (changes->is_local || changes->hooks.count || changes->sparse_observers.count ||
        !pass->moves.capacity || !pass->entities.capacity || !pass->rows.capacity)
        return false;
    if (run->table) {
        struct table *staging = run->table->staging;

        return run->operation == OP_SPAWN && !staging->earlier_staging && !changes->sparse.graves &&
               plan_move(changes, staging->entities, 0, staging, run->table, TW_CAUSE_SPAWN);
    }

    const tw_entity *entity = &changes->commands->entities.items[run->first];
    const entity_record record = entities_find(&store->entities, entity_load(entity));
    struct table *from = store_table_of(store, record);
    if (!from->is_mortal)
        return false;
    INVARIANT(from->home == from && !changes->staged.count);
    if (!run->type)
        return run->operation == OP_DESTROY && is_simply_freed(changes, from) &&
               plan_move(changes, entity, record_row(record), from, NULL, run->cause);

    struct table *to = destination(store, run, from);
    return to && plan_move(changes, entity, record_row(record), from, to, TW_CAUSE_CHANGE);
}

bool single_reserve(struct changes *changes)
{
    struct pass *pass = &changes->pass;
    const struct move *move = pass->moves.items;

    if (!observers_plan_move(changes, 0))
        return false;
    if (pass->deliveries.count > 1)
        observers_sort_deliveries(pass);
    return !move->keeps_old_values || array_reserve(&pass->old_values, move_old_values_size(move));
}

static NEVER_INLINE void keep_old_values(struct pass *pass, struct move *move, uint32_t row)
{
    pass->old_values.count = 0;
    pass_lay_out_old_values(pass, move);
    for (uint32_t i = 0; i < move->from->column_count; i++) {
        const struct column *column = &move->from->columns[i];

        if (column->size)
            memory_copy_value(move->old_columns[i].data, column_at(column, row), column->size);
    }
}

/* Gives the added column its first value, which is small zeroes more often than not. */
static void fill_added(const struct changes *changes, const struct column *column, uint32_t row)
{
    static const uint64_t zeroes[2];
    const struct run *run = changes->commands->runs.items;

    if (run->has_values && !column->is_switch)
        memory_copy_value(column_at(column, row), changes->commands->values.items + run->values,
                          column->size);
    else if (type_initial_value(column->type) ||
             !memory_copy_small(column_at(column, row), zeroes, column->size))
        column_fill_initial(column, row, 1);
}

/* The columns of both tables are in order of name, so one walk finds the twins. */
static void arrive(struct changes *changes, const struct move *move, tw_entity entity, uint32_t row)
{
    const struct run *run = changes->commands->runs.items;
    const struct column *source = move->from->columns;
    const uint64_t time = changes->store->time;
    const uint32_t new_row = move->first_row;
    struct table *to = move->to;

    for (struct column *column = to->columns, *end = column + to->column_count; column < end;
         column++) {
        column->written = column->switched_off = time;
        if (!column->size)
            continue;
        if (column->type != run->type) {
            while (source->type != column->type || source->role != column->role)
                source++;
            memory_copy_value(column_at(column, new_row), column_at(source, row), column->size);
        } else {
            fill_added(changes, column, new_row);
        }
    }
    to->entities[new_row] = entity;
    changes->store->entities.records.items[entity.index] = record_make(entity, to->slot, new_row);
    store_set_count(to, new_row + 1);
}

static void fill_hole(struct store *store, struct table *table, uint32_t row)
{
    const uint32_t last = table->count - 1;

    if (row != last) {
        const tw_entity filler = table->entities[last];

        for (const struct column *column = table->columns, *end = column + table->column_count;
             column < end; column++) {
            if (column->size)
                memory_copy_value(column_at(column, row), column_at(column, last), column->size);
        }
        table->entities[row] = filler;
        store->entities.records.items[filler.index] = record_make(filler, table->slot, row);
    }
    store_set_count(table, last);
}

void single_apply(struct changes *changes)
{
    struct pass *pass = &changes->pass;
    struct move *move = pass->moves.items;
    const tw_entity *entity = pass->entities.items;
    const uint32_t row = pass->rows.items[0];

    if (move->keeps_old_values)
        keep_old_values(pass, move, row);
    if (move->to) {
        arrive(changes, move, *entity, row);
    } else {
        side_tables_forget(changes->store, entity, 1);
        entities_release(&changes->store->entities, entity, 1);
    }
    fill_hole(changes->store, move->from, row);
    INVARIANT(store_records_agree(changes->store, move->from));
    changes->staged.count = 0;
}
