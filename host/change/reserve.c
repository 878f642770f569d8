/* Gets all the memory that a planned pass needs, so that applying it cannot fail. */
#include "change/hooks.h"
#include "change/observers.h"

#include <limits.h>

static uint32_t count_after(const struct table *table)
{
    return table->count - table->plan.leaving + table->plan.arriving;
}

/* Rows change tables without being copied if they are all that their new table will hold. */
static bool can_relabel(const struct move *move)
{
    const struct table *to = move->to;

    if (move_is_plain_spawn(move))
        return count_after(to) == 0;
    return move->whole && !to->count && to->plan.arriving == move->count &&
           !move->from->plan.arriving && !(to->staging && to->staging->count);
}

static bool reserve_rows(struct move *move)
{
    struct table *to = move->to;

    move->relabel = can_relabel(move);
    if (move_is_plain_spawn(move)) {
        move->first_row = count_after(to);
        return move->relabel || table_reserve(to, (size_t)move->first_row + move->count);
    }
    move->first_row += to->count - to->plan.leaving;
    /* With room for the arrivals to wait behind the leaving rows. */
    return move->relabel ? table_reserve_unshared(to, move->from)
                         : table_reserve(to, (size_t)to->count + to->plan.arriving);
}

size_t move_old_values_size(const struct move *move)
{
    const struct table *from = move->from;
    /* Never zero, so that rows without components also get a block, which is not null. */
    size_t size = round_up(from->column_count * sizeof(struct column) + 1, CACHE_LINE);

    if (move->whole)
        size += round_up(move->count * sizeof(tw_entity), CACHE_LINE);
    for (uint32_t i = 0; i < from->column_count; i++)
        size += round_up((size_t)move->count * from->columns[i].size, CACHE_LINE);
    return size;
}

struct needs {
    size_t freed;
    size_t old_values;
    size_t marks;
    size_t graves;
    size_t grave_room;
};

static void add_needs(struct changes *changes, struct move *move, struct needs *needs)
{
    const struct table *from = move->from;

    move->keeps_old_values |= changes->tracing_hooks && !move_is_spawn(move);
    needs->old_values += move->keeps_old_values ? move_old_values_size(move) : 0;
    needs->freed += move->to ? 0 : move->count;
    if (!move->whole) {
        const size_t bitmap = from->count / CHAR_BIT + sizeof(uint64_t);
        needs->marks =
            larger(needs->marks, table_loses_many(from) ? bitmap : from->plan.leaving + 1);
    }
    for (const struct column *column = from->columns; column < from->columns + from->column_count;
         column++) {
        if (move_drops_owned(move, column)) {
            needs->graves += move->count;
            needs->grave_room += move->count * graveyard_room(column->type);
        }
    }
}

bool pass_reserve(struct changes *changes)
{
    struct pass *pass = &changes->pass;
    struct needs needs = {0};

    if (!observers_plan(changes))
        return false;
    for (size_t i = 0; i < pass->moves.count; i++) {
        struct move *move = &pass->moves.items[i];

        if (!move_is_real(move))
            continue;
        if (move->to && !reserve_rows(move))
            return false;
        add_needs(changes, move, &needs);
    }
    if (changes_have_pools(changes)) {
        needs.graves += changes->sparse.graves;
        needs.grave_room += changes->sparse.grave_room;
    }
    if (pass->conflicted && !pass_reserve_values(changes, &needs.graves, &needs.grave_room))
        return false;
    if (pass->interleaved && !array_reserve(&pass->spare_entities, pass->entities.count))
        return false;
    return (changes->is_local || array_reserve_more(&changes->store->entities.free, needs.freed)) &&
           array_reserve(&pass->old_values, needs.old_values) &&
           array_reserve(&pass->marks, needs.marks) &&
           graveyard_reserve(&changes->graveyard, needs.graves, needs.grave_room) &&
           (!changes->tracing_hooks || hooks_reserve(changes));
}
