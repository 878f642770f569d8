/* Carries out the moves of a pass, column by column. In each table the leaving rows go first, their
 * holes being filled from the end, and then the arrivals follow in order of move. */
#include "change/rows.h"

static const tw_entity *entities_of(const struct pass *pass, const struct move *move)
{
    return move->whole ? move->from->entities : pass->entities.items + move->first;
}

static void sort_changes(struct pass *pass)
{
    struct move *moves = pass->moves.items;
    const size_t count = pass->entities.count;

    for (size_t i = 0; i < count; i++) {
        const uint32_t place = moves[pass->move_of.items[i]].first++;
        pass->spare_entities.items[place] = pass->entities.items[i];
        pass->spare_rows.items[place] = pass->rows.items[i];
    }
    for (size_t i = 0; i < pass->moves.count; i++)
        moves[i].first -= moves[i].whole ? 0 : moves[i].count;
    memcpy(pass->entities.items, pass->spare_entities.items, count * sizeof(tw_entity));
    memcpy(pass->rows.items, pass->spare_rows.items, count * sizeof(uint32_t));
}

static void *take_old_values(struct pass *pass, size_t size)
{
    char *block = pass->old_values.items + pass->old_values.count;

    pass->old_values.count += round_up(size, CACHE_LINE);
    return block;
}

void pass_lay_out_old_values(struct pass *pass, struct move *move)
{
    const struct table *from = move->from;
    const size_t handle_bytes = move->count * sizeof(tw_entity);

    move->old_columns = take_old_values(pass, from->column_count * sizeof(struct column));
    move->old_entities =
        move->whole ? memcpy(take_old_values(pass, handle_bytes), from->entities, handle_bytes)
                    : entities_of(pass, move);
    for (uint32_t i = 0; i < from->column_count; i++) {
        struct column *old = &move->old_columns[i];

        *old = from->columns[i];
        if (old->size)
            old->data = take_old_values(pass, (size_t)move->count * old->size);
    }
}

static void bury_dropped_values(struct changes *changes, const struct move *move)
{
    const struct pass *pass = &changes->pass;
    const struct table *from = move->from;

    for (const struct column *column = from->columns; column < from->columns + from->column_count;
         column++) {
        if (!move_drops_owned(move, column))
            continue;
        for (uint32_t i = 0; i < move->count; i++) {
            const uint32_t row = move->whole ? i : pass->rows.items[move->first + i];
            graveyard_put(&changes->graveyard, column->type, column_at(column, row), pass->number);
        }
    }
}

static void fill_new_columns(const struct move *move)
{
    const struct table *to = move->to;

    for (const struct column *column = to->columns; column < to->columns + to->column_count;
         column++) {
        if (column->size && !table_twin(move->from, column) &&
            (column->type != move->given || column->is_switch))
            column_fill_initial(column, move->first_row, move->count);
    }
}

static void stay(struct changes *changes, const struct move *move)
{
    const struct pass *pass = &changes->pass;

    for (uint32_t i = move->first; !move->whole && i < move->first + move->count; i++)
        entities_place(&changes->store->entities, &pass->entities.items[i], 1, move->from->slot,
                       pass->rows.items[i]);
}

static void depart(struct changes *changes, struct move *move)
{
    struct pass *pass = &changes->pass;
    struct entities *entities = &changes->store->entities;
    const tw_entity *handles = entities_of(pass, move);
    struct table *from = move->from;

    if (move->keeps_old_values)
        pass_lay_out_old_values(pass, move);
    if (changes->graveyard.graves.capacity)
        bury_dropped_values(changes, move);
    if (cause_is_death(move->cause))
        side_tables_forget(changes->store, handles, move->count);
    if (!move->to && pass->clears_records)
        entities_recycle(entities, handles, move->count);
    else if (!move->to)
        entities_release(entities, handles, move->count);
    else if (move->relabel)
        from->plan.leaving = move->to->plan.arriving = 0;
    else
        entities_place(entities, handles, move->count, move->to->slot, move->first_row);
    if (move->whole && move->to && !move->relabel)
        memcpy(move->to->entities + move_waiting_row(move), handles, move->count * sizeof *handles);
}

static void remove_leaving_rows(struct changes *changes, struct table *table)
{
    rows_take_out(changes, table);
    store_set_count(table, table->count - table->plan.leaving + table->plan.arriving);
}

/* In order of move, so that none is written over rows that are still waiting. */
static void settle(const struct move *move, const tw_entity *handles)
{
    const struct table *to = move->to;

    memory_move_column(to->entities + move->first_row, handles, move->count * sizeof *handles);
    for (const struct column *column = to->columns; column < to->columns + to->column_count;
         column++) {
        const struct column *source = column->size ? table_twin(move->from, column) : NULL;

        if (!source)
            continue;

        const char *values =
            move_is_plain_spawn(move) ? source->data : move_values_in_transit(move, source);
        if (values != column_at(column, move->first_row))
            memory_move_column(column_at(column, move->first_row), values,
                               (size_t)move->count * column->size);
    }
}

static void arrive(struct changes *changes, const struct move *move)
{
    struct table *to = move->to;

    if (move->relabel) {
        store_relabel(changes->store, move->from, to);
    } else if (move_is_plain_spawn(move)) {
        entities_place(&changes->store->entities, move->from->entities, move->count, to->slot,
                       move->first_row);
        settle(move, move->from->entities);
        store_set_count(to, move->first_row + move->count);
        store_set_count(move->from, 0);
    } else {
        settle(move, move->whole ? to->entities + move_waiting_row(move)
                                 : entities_of(&changes->pass, move));
    }
    fill_new_columns(move);
    store_touch(changes->store, to);
}

void pass_apply(struct changes *changes)
{
    struct pass *pass = &changes->pass;
    struct move *moves = pass->moves.items;

    if (pass->conflicted)
        pass_choose_values(changes);
    if (pass->interleaved)
        sort_changes(pass);
    pass->old_values.count = 0;
    for (size_t i = 0; i < pass->moves.count; i++) {
        if (!move_is_real(&moves[i]))
            stay(changes, &moves[i]);
        else if (!move_is_plain_spawn(&moves[i]))
            depart(changes, &moves[i]);
    }
    for (size_t i = 0; i < pass->tables.count; i++)
        remove_leaving_rows(changes, pass->tables.items[i]);
    for (size_t i = 0; i < pass->moves.count; i++) {
        if (move_is_real(&moves[i]) && moves[i].to)
            arrive(changes, &moves[i]);
    }
    for (size_t i = 0; i < pass->tables.count; i++)
        INVARIANT(store_records_agree(changes->store, pass->tables.items[i]));
    changes->staged.count = 0;
}
