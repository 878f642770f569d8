/* The values that add commands give. Written in order, the last one wins by itself; only where a
 * loser must be released, or a remove lies between two adds, are they sorted out first. */
#include "change/changes.h"

enum { AHEAD = 16 };

static bool has_conflict(const struct pass *pass, const struct run *run)
{
    return run->type && run->type->conflicted == pass->number && !run_is_whole(run) &&
           (run->has_values || run->operation == OP_REMOVE);
}

bool pass_reserve_values(struct changes *changes, size_t *graves, size_t *room)
{
    struct pass *pass = &changes->pass;
    size_t commands = 0;

    for (size_t r = 0; r < changes->commands->runs.count; r++) {
        const struct run *run = &changes->commands->runs.items[r];

        if (!has_conflict(pass, run))
            continue;
        commands += run->count;
        if (run->has_values && type_owns_values(run->type)) {
            *graves += run->count;
            *room += run->count * graveyard_room(run->type);
        }
    }
    return map_reserve(&pass->settled, commands);
}

/* Whether a value that has the last word finds a place; buries the owned one that it replaces. */
static bool make_way(struct changes *changes, tw_entity entity, const struct type *type)
{
    const struct pass *pass = &changes->pass;
    const entity_record record = entities_find(&changes->store->entities, entity);
    const struct column *old = table_column(store_table_of(changes->store, record), type);
    uint32_t row = record_row(record);

    if (record & RECORD_CHANGING) {
        const struct table *to = pass->moves.items[pass->move_of.items[row]].to;
        if (!to || !table_column(to, type))
            return false;
        row = pass->rows.items[row];
    }
    if (old && type_owns_values(type))
        graveyard_put(&changes->graveyard, type, column_at(old, row), pass->number);
    return true;
}

static void choose_in_run(struct changes *changes, const struct run *run)
{
    struct pass *pass = &changes->pass;

    for (size_t i = run->count; i-- > 0;) {
        tw_entity *entity = &changes->commands->entities.items[run->first + i];
        const bool is_last = !tw_is_null(*entity) &&
                             !map_insert(&pass->settled, word_key(*entity, run->type))->number++;

        if (!run->has_values || (is_last && make_way(changes, *entity, run->type)))
            continue;
        *entity = (tw_entity){0};
        if (type_owns_values(run->type))
            graveyard_put(&changes->graveyard, run->type,
                          changes->commands->values.items + run->values + i * run->type->value_size,
                          pass->number);
    }
}

void pass_choose_values(struct changes *changes)
{
    for (size_t r = changes->commands->runs.count; r-- > 0;) {
        if (has_conflict(&changes->pass, &changes->commands->runs.items[r]))
            choose_in_run(changes, &changes->commands->runs.items[r]);
    }
    map_clear(&changes->pass.settled);
}

static bool write_whole(struct changes *changes, const struct run *run, const char *value)
{
    const uint32_t index = run->table->plan.whole_move;
    const struct move *move = index == NO_MOVE ? NULL : &changes->pass.moves.items[index];

    if (run->dropped)
        return false;

    struct column *column = table_column(move ? move->to : run->table, run->type);
    values_fill(column_at(column, move ? move->first_row : 0), column->size, run->count, value);
    column->written = changes->store->time;
    return true;
}

/* The run's entities are consecutive rows of one table, so its values are one block. */
static bool write_block(struct changes *changes, const struct run *run, const char *values)
{
    const struct store *store = changes->store;
    const entity_record first =
        entities_find(&store->entities, changes->pass.entities.items[run->first_change]);
    const struct column *column = table_column(store_table_of(store, first), run->type);

    memory_copy_column(column_at(column, record_row(first)), values, run->count * column->size);
    return true;
}

static bool write_each(struct changes *changes, const struct run *run, const char *values)
{
    const struct store *store = changes->store;
    const tw_entity *entities = changes->commands->entities.items + run->first;
    const size_t size = run->type->value_size;
    bool wrote = false;

    for (size_t i = 0; i < run->count; i++) {
        if (i + AHEAD < run->count)
            __builtin_prefetch(&store->entities.records.items[entities[i + AHEAD].index]);

        const entity_record record = entities_find(&store->entities, entities[i]);
        struct column *column = table_column(store_table_of(store, record), run->type);
        if (column) {
            memory_copy_value(column_at(column, record_row(record)), values + i * size, size);
            column->written = store->time;
            wrote = true;
        }
    }
    return wrote;
}

static bool write_switches(struct changes *changes, const struct run *run)
{
    const struct store *store = changes->store;
    bool wrote = false;

    for (size_t i = 0; i < run->count; i++) {
        const tw_entity entity = changes->commands->entities.items[run->first + i];
        const entity_record record = entities_find(&store->entities, entity);
        struct column *column = table_column(store_table_of(store, record), run->type);

        if (column) {
            column_switch(column, record_row(record), run->switching == SWITCH_ON, store->time);
            column->written = store->time;
            wrote = true;
        }
    }
    return wrote;
}

bool pass_write_values(struct changes *changes)
{
    const struct commands *commands = changes->commands;
    const bool orderly = !changes->pass.repeats && !changes->pass.interleaved;
    bool wrote = false;

    for (const struct run *run = commands->runs.items;
         run < commands->runs.items + commands->runs.count; run++) {
        if (run_is_sparse(run))
            continue;
        if (run->switching != SWITCH_KEPT)
            wrote |= write_switches(changes, run);
        if (run->operation != OP_ADD || !run->has_values || !run->count)
            continue;

        const char *values = commands->values.items + run->values;
        if (run_is_whole(run))
            wrote |= write_whole(changes, run, values);
        else if (orderly && run->in_order)
            wrote |= write_block(changes, run, values);
        else
            wrote |= write_each(changes, run, values);
    }
    return wrote;
}
