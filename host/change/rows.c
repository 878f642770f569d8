#include "change/rows.h"

#include <limits.h>

enum { AHEAD = 24, FAR_AHEAD = 64, WORD_BITS = 64 };

/* A table of up to CACHED_ROWS is likely to stay in the cache while a pass works on it. */
enum { CACHED_ROWS = 1 << 17, STRETCH = 1024 };

/* The holes that are still to be filled, and the row that goes to each. */
struct pairs {
    uint32_t *holes;
    uint32_t *fillers;
    size_t count;
};

/* A value whose size does not divide a line may lie across two. */
ALWAYS_INLINE void fetch_value(const char *value, size_t size)
{
    __builtin_prefetch(value);
    if (size & (size - 1))
        __builtin_prefetch(value + size - 1);
}

/* Row `i` of `to` becomes row `rows[i]` of `from`. */
ALWAYS_INLINE void gather_sized(char *to, const char *from, const uint32_t *rows, size_t count,
                                size_t size)
{
    const size_t ahead = count < STRETCH ? AHEAD : FAR_AHEAD;
    size_t i = 0;

    for (; i + ahead < count; i++) {
        fetch_value(from + rows[i + ahead] * size, size);
        memcpy(to + i * size, from + rows[i] * size, size);
    }
    for (; i < count; i++)
        memcpy(to + i * size, from + rows[i] * size, size);
}

ALWAYS_INLINE void fill_sized(char *values, const uint32_t *holes, const uint32_t *fillers,
                              size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++) {
        if (i + AHEAD < count)
            fetch_value(values + holes[i + AHEAD] * size, size);
        memcpy(values + holes[i] * size, values + fillers[i] * size, size);
    }
}

char *move_values_in_transit(const struct move *move, const struct column *column)
{
    if (move->old_columns)
        return move->old_columns[column - move->from->columns].data;

    const struct column *twin = move->to && !move->relabel ? table_twin(move->to, column) : NULL;
    return twin ? column_at(twin, move_waiting_row(move)) : NULL;
}

/* Copies the values of `count` of a move's rows, from its `first` on. */
static void gather(const struct pass *pass, const struct move *move, size_t first, size_t count)
{
    const struct table *from = move->from;

    for (const struct column *column = from->columns; column < from->columns + from->column_count;
         column++) {
        char *to = column->size ? move_values_in_transit(move, column) : NULL;

        if (to && move->whole) {
            memory_copy_column(to + first * column->size, column_at(column, first),
                               count * column->size);
        } else if (to) {
            WITH_CONSTANT_SIZE(column->size, size,
                               gather_sized(to + first * size, column->data,
                                            pass->rows.items + move->first + first, count, size));
        }
    }
}

/* Fills the values of the next `count` holes. */
static void fill_values(const struct table *table, struct pairs *pairs, size_t count)
{
    for (const struct column *column = table->columns;
         column < table->columns + table->column_count; column++) {
        if (column->size) {
            WITH_CONSTANT_SIZE(column->size, size,
                               fill_sized(column->data, pairs->holes, pairs->fillers, count, size));
        }
    }
    *pairs = (struct pairs){pairs->holes + count, pairs->fillers + count, pairs->count - count};
}

static void fill_handles(struct store *store, const struct table *table, const struct pairs *pairs)
{
    entity_record *records = store->entities.records.items;
    tw_entity *entities = table->entities;
    const uint32_t *holes = pairs->holes;
    const uint32_t *fillers = pairs->fillers;
    const uint32_t slot = table->slot;

    for (size_t i = 0; table->is_local && i < pairs->count; i++) {
        entities[holes[i]] = entities[fillers[i]];
        entities_place(&store->entities, &entities[holes[i]], 1, slot, holes[i]);
    }
    for (size_t i = 0, count = table->is_local ? 0 : pairs->count; i < count; i++) {
        const tw_entity entity = entities[fillers[i]];

        if (i + AHEAD < count) {
            __builtin_prefetch(&records[entities[fillers[i + AHEAD]].index], 1);
            __builtin_prefetch(&entities[holes[i + AHEAD]], 1);
        }
        entities[holes[i]] = entity;
        records[entity.index] = record_make(entity, slot, holes[i]);
    }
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

static size_t count_below(const uint32_t *rows, size_t count, uint32_t end)
{
    uint32_t below = 0;

    for (size_t i = 0; i < count; i++)
        below += rows[i] < end;
    return below;
}

/* Where the holes are in order of change, those of a stretch of rows are filled as soon as it has
 * been gathered, while their lines are in the cache. */
static void gather_and_fill(const struct pass *pass, const struct move *move, struct pairs *pairs)
{
    const struct table *from = move->from;

    for (size_t first = 0; first < move->count; first += STRETCH) {
        const size_t count = smaller(STRETCH, move->count - first);

        gather(pass, move, first, count);
        fill_values(from, pairs,
                    count_below(pass->rows.items + move->first + first, count,
                                from->count - from->plan.leaving));
    }
}

void rows_take_out(struct changes *changes, struct table *table)
{
    struct pass *pass = &changes->pass;
    const uint32_t end = table->count - table->plan.leaving;
    /* `move_of` is no longer needed, and is large enough. */
    struct pairs pairs = {pass->spare_rows.items, pass->move_of.items, 0};
    const bool many = table_loses_many(table);

    if (table->plan.leaving && end) {
        pairs.count = (many ? pair_many : pair_few)(pass, table, end, pairs.holes, pairs.fillers);
        fill_handles(changes->store, table, &pairs); /* while planning's records are in the cache */
    }
    for (uint32_t m = table->plan.first_move; m != NO_MOVE;
         m = pass->moves.items[m].next_from_table) {
        const struct move *move = &pass->moves.items[m];

        if (move_is_real(move) && pairs.count && !many && table->count > CACHED_ROWS)
            gather_and_fill(pass, move, &pairs);
        else if (move_is_real(move))
            gather(pass, move, 0, move->count);
    }
    if (pairs.count)
        fill_values(table, &pairs, pairs.count);
}
