/* Carries out the moves of a pass, column by column. In each table the leaving rows go first, their
 * holes being filled from the end, and then the arrivals follow in order of move. */
#include "change/changes.h"

#include <limits.h>

enum { AHEAD = 24, WORD_BITS = 64 };

/* Row `i` of `to`, or `to_rows[i]` if they are given, becomes row `from_rows[i]` of `from`. */
ALWAYS_INLINE void copy_rows_sized(char *to, const uint32_t *to_rows, const char *from,
                                   const uint32_t *from_rows, size_t count, size_t size)
{
    if (to_rows) {
        for (size_t i = 0; i < count; i++) {
            if (i + AHEAD < count)
                __builtin_prefetch(to + to_rows[i + AHEAD] * size, 1);
            memcpy(to + to_rows[i] * size, from + from_rows[i] * size, size);
        }
    } else {
        for (size_t i = 0; i < count; i++)
            memcpy(to + i * size, from + from_rows[i] * size, size);
    }
}

static void copy_rows(char *to, const uint32_t *to_rows, const char *from,
                      const uint32_t *from_rows, size_t count, size_t size)
{
    WITH_CONSTANT_SIZE(size, known, copy_rows_sized(to, to_rows, from, from_rows, count, known));
}

/* Copies a move's values out of a column of its old table. */
static void gather(const struct pass *pass, const struct move *move, const struct column *column,
                   char *to)
{
    if (move->whole)
        memcpy(to, column->data, (size_t)move->count * column->size);
    else
        copy_rows(to, NULL, column->data, pass->rows.items + move->first, move->count,
                  column->size);
}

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

static void keep_old_values(struct pass *pass, struct move *move)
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
        if (old->size) {
            old->data = take_old_values(pass, (size_t)move->count * old->size);
            gather(pass, move, &from->columns[i], old->data);
        }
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

static void end_lives(struct store *store, const tw_entity *entities, size_t count)
{
    for (size_t i = 0; i < count && (store->names.oldest.count || store->hierarchy.child_count);
         i++) {
        names_set(&store->names, entities[i].index, NULL);
        hierarchy_remove(&store->hierarchy, entities[i].index);
    }
}

static void fill_new_columns(const struct move *move, size_t row)
{
    const struct table *to = move->to;

    for (const struct column *column = to->columns; column < to->columns + to->column_count;
         column++) {
        if (column->size && !table_twin(move->from, column) &&
            (column->type != move->given || column->is_switch))
            column_fill_initial(column, row, move->count);
    }
}

/* Copies the rows to `row` onwards of their new table, and points their records at `first_row`. */
static void copy_arrivals(struct changes *changes, const struct move *move, size_t row)
{
    const struct pass *pass = &changes->pass;
    const tw_entity *entities = entities_of(pass, move);
    struct table *to = move->to;

    entities_place(&changes->store->entities, entities, move->count, to->slot, move->first_row);
    memcpy(to->entities + row, entities, move->count * sizeof *entities);
    for (const struct column *column = to->columns; column < to->columns + to->column_count;
         column++) {
        const struct column *source = column->size ? table_twin(move->from, column) : NULL;

        if (source && move->old_columns)
            memcpy(column_at(column, row), move->old_columns[source - move->from->columns].data,
                   (size_t)move->count * column->size);
        else if (source)
            gather(pass, move, source, column_at(column, row));
    }
    fill_new_columns(move, row);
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

    if (move->keeps_old_values)
        keep_old_values(pass, move);
    if (changes->graveyard.graves.capacity)
        bury_dropped_values(changes, move);
    if (cause_is_death(move->cause))
        end_lives(changes->store, entities_of(pass, move), move->count);
    if (!move->to && pass->clears_records)
        entities_recycle(&changes->store->entities, entities_of(pass, move), move->count);
    else if (!move->to)
        entities_release(&changes->store->entities, entities_of(pass, move), move->count);
    else if (move->relabel)
        move->from->plan.leaving = move->to->plan.arriving = 0;
    else
        copy_arrivals(changes, move, (size_t)move->first_row + move->to->plan.leaving);
}

/* Lists the holes below `end`, in order of change, and the rows above it that fill them. */
static size_t pair_few(struct pass *pass, const struct table *table, uint32_t end, uint32_t *holes,
                       uint32_t *fillers)
{
    const uint32_t leaving = table->plan.leaving;
    char *marks = pass->marks.items;
    size_t count = 0;

    memset(marks, 0, leaving);
    for (uint32_t m = table->plan.first_move; m != NO_MOVE;
         m = pass->moves.items[m].next_from_table) {
        const struct move *move = &pass->moves.items[m];
        const uint32_t *rows = pass->rows.items + move->first;
        const uint32_t moved = move_is_real(move) ? move->count : 0;

        /* Without branches, which would be mispredicted: a row below `end` marks a spare byte. */
        for (uint32_t i = 0; i < moved; i++) {
            const uint32_t row = rows[i];
            holes[count] = row;
            count += row < end;
            marks[smaller(row - end, leaving)] = 1;
        }
    }
    for (uint32_t i = 0, found = 0; found < count; i++) {
        fillers[found] = end + i;
        found += !marks[i];
    }
    return count;
}

/* Lists the rows from `first` to before `end` whose bit, after `flip`, is set. */
static size_t list_rows(const uint64_t *bits, uint64_t flip, uint32_t first, uint32_t end,
                        uint32_t *rows)
{
    size_t count = 0;

    for (uint32_t base = first / WORD_BITS * WORD_BITS; base < end; base += WORD_BITS) {
        uint64_t word = bits[base / WORD_BITS] ^ flip;

        if (base < first)
            word &= UINT64_MAX << (first - base);
        if (end - base < WORD_BITS)
            word &= ~(UINT64_MAX << (end - base));
        for (; word; word &= word - 1)
            rows[count++] = base + (uint32_t)__builtin_ctzll(word);
    }
    return count;
}

/* The same with the holes in order of row, so that filling them sweeps each column once. */
static size_t pair_many(struct pass *pass, const struct table *table, uint32_t end, uint32_t *holes,
                        uint32_t *fillers)
{
    uint64_t *bits = (void *)pass->marks.items;

    memset(bits, 0, round_up(table->count, WORD_BITS) / CHAR_BIT);
    for (uint32_t m = table->plan.first_move; m != NO_MOVE;
         m = pass->moves.items[m].next_from_table) {
        const struct move *move = &pass->moves.items[m];
        const uint32_t *rows = pass->rows.items + move->first;
        const uint32_t moved = move_is_real(move) ? move->count : 0;

        for (uint32_t i = 0; i < moved; i++)
            bits[rows[i] / WORD_BITS] |= (uint64_t)1 << rows[i] % WORD_BITS;
    }
    list_rows(bits, UINT64_MAX, end, table->count, fillers);
    return list_rows(bits, 0, 0, end, holes);
}

static void fill_holes(struct changes *changes, struct table *table, uint32_t end)
{
    struct pass *pass = &changes->pass;
    uint32_t *holes = pass->spare_rows.items;
    uint32_t *fillers = pass->move_of.items; /* no longer needed, and large enough */
    const size_t count = table_loses_many(table) ? pair_many(pass, table, end, holes, fillers)
                                                 : pair_few(pass, table, end, holes, fillers);

    /* The records first, while planning has left them in the cache. */
    entity_record *records = changes->store->entities.records.items;
    tw_entity *entities = table->entities;
    const uint32_t slot = table->slot;
    for (size_t i = 0; i < count; i++) {
        const tw_entity entity = entities[fillers[i]];

        if (i + AHEAD < count) {
            __builtin_prefetch(&records[entities[fillers[i + AHEAD]].index], 1);
            __builtin_prefetch(&entities[holes[i + AHEAD]], 1);
        }
        entities[holes[i]] = entity;
        records[entity.index] = record_make(entity, slot, holes[i]);
    }
    for (const struct column *column = table->columns;
         column < table->columns + table->column_count; column++) {
        if (column->size)
            copy_rows(column->data, holes, column->data, fillers, count, column->size);
    }
}

static void close_ranks(struct changes *changes, struct table *table)
{
    const uint32_t end = table->count - table->plan.leaving;
    const size_t arriving = table->plan.arriving;

    if (table->plan.leaving && end)
        fill_holes(changes, table, end);
    if (table->plan.leaving && arriving) {
        memmove(table->entities + end, table->entities + table->count,
                arriving * sizeof(tw_entity));
        for (const struct column *column = table->columns;
             column < table->columns + table->column_count; column++) {
            if (column->size)
                memmove(column_at(column, end), column_at(column, table->count),
                        arriving * column->size);
        }
    }
    store_set_count(table, end + (uint32_t)arriving);
}

static void arrive(struct changes *changes, const struct move *move)
{
    if (move->relabel) {
        store_relabel(changes->store, move->from, move->to);
        fill_new_columns(move, 0);
    } else if (move_is_plain_spawn(move)) {
        copy_arrivals(changes, move, move->first_row);
        store_set_count(move->to, move->first_row + move->count);
        store_set_count(move->from, 0);
    }
    store_touch(changes->store, move->to);
}

void pass_apply(struct changes *changes)
{
    struct pass *pass = &changes->pass;
    struct move *moves = pass->moves.items;

    if (pass->contested)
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
        close_ranks(changes, pass->tables.items[i]);
    for (size_t i = 0; i < pass->moves.count; i++) {
        if (move_is_real(&moves[i]) && moves[i].to)
            arrive(changes, &moves[i]);
    }
    changes->staged.count = 0;
}
