#include "board.h"

#include <string.h>

enum { BLIND_TRIES = 48, LANES = 4 };

/* The counts of several cells in a row. Arrays of counts have room to load one at any cell. */
typedef uint32_t lanes __attribute__((vector_size(LANES * sizeof(uint32_t))));

bool board_init(struct board *board, struct shape shape)
{
    const size_t cells = shape_cells(&shape);

    board->shape = shape;
    board->first = calloc(cells, sizeof *board->first);
    board->totals = calloc(cells + LANES, sizeof *board->totals);
    board->filled = calloc(cells / BLOCK + 1, sizeof *board->filled);
    return board->first && board->totals && board->filled;
}

void board_free(struct board *board)
{
    for (size_t kind = 0; kind < KINDS; kind++)
        free(board->counts[kind]);
    free(board->members);
    free(board->first);
    free(board->totals);
    free(board->filled);
}

static __attribute__((noinline)) bool make_room(struct board *board, size_t number, uint8_t kind)
{
    if (!board->counts[kind])
        board->counts[kind] = calloc(shape_cells(&board->shape) + LANES, sizeof **board->counts);
    if (number >= board->member_limit) {
        const size_t limit = number + number / 2 + 1024;
        struct member *members = realloc(board->members, limit * sizeof *members);

        if (!members)
            return false;
        memset(members + board->member_limit, 0, (limit - board->member_limit) * sizeof *members);
        board->members = members;
        board->member_limit = limit;
    }
    return board->counts[kind] != NULL;
}

bool board_put(struct board *board, tw_entity entity, uint32_t cell, uint8_t kind)
{
    const uint32_t number = entity.index + 1;

    if ((number >= board->member_limit || !board->counts[kind]) && !make_room(board, number, kind))
        return false;

    struct member *member = &board->members[number];
    if (member->generation)
        board_leave(board, member);
    else
        board->member_count++;
    *member = (struct member){entity.generation, NO_CELL, 0, 0, kind};
    if (cell != NO_CELL)
        board_enter(board, number, cell);
    return true;
}

void board_forget(struct board *board, tw_entity entity)
{
    const struct member *member = board_find(board, entity);

    if (!member)
        return;
    board_leave(board, member);
    board->members[entity.index + 1].generation = 0;
    board->member_count--;
}

/* Null if there has been none of the kind. */
static const uint32_t *counts_of(const struct board *board, int kind)
{
    return kind == TW_ANY_KIND      ? board->totals
           : (unsigned)kind < KINDS ? board->counts[kind]
                                    : NULL;
}

struct sum {
    const uint32_t *counts;
    uint32_t total;
};

static inline void add_counts(void *data, uint32_t first, uint32_t count)
{
    struct sum *sum = data;
    const uint32_t *counts = sum->counts + first;

    for (size_t i = 0; i < count; i++)
        sum->total += counts[i];
}

/* Adds the rows of a box a few columns at a time, which needs no loop for a row's odd end. */
static uint32_t count_box(const uint32_t *corner, size_t stride, int32_t across, int32_t down)
{
    const lanes columns = {0, 1, 2, 3};
    lanes total = {0};

    for (; across > 0; across -= LANES, corner += LANES) {
        lanes strip = {0}, part;

        for (size_t row = 0; row < (size_t)down; row++) {
            memcpy(&part, corner + row * stride, sizeof part);
            strip += part;
        }
        total += strip & (lanes)(columns < (uint32_t)across);
    }
    return total[0] + total[1] + total[2] + total[3];
}

static __attribute__((noinline)) size_t
count_runs(const struct shape *shape, const uint32_t *counts, tw_cell cell, uint32_t radius)
{
    struct sum sum = {counts, 0};

    shape_visit(shape, cell, radius, add_counts, &sum);
    return sum.total;
}

size_t board_count(const struct board *board, tw_cell cell, uint32_t radius, int kind)
{
    const struct shape *shape = &board->shape;
    const uint32_t *counts = counts_of(board, kind);

    if (!counts)
        return 0;
    if (radius == 0 && shape_has(shape, cell))
        return counts[shape_index(shape, cell)];
    if (!shape->diagonals || !shape_has_box(shape, cell, radius))
        return count_runs(shape, counts, cell, radius);

    const int32_t reach = (int32_t)radius;
    return count_box(counts + shape_index(shape, (tw_cell){cell.x - reach, cell.y - reach}),
                     (size_t)shape->width, 2 * reach + 1, 2 * reach + 1);
}

static bool is_of_kind(const struct member *member, int kind)
{
    return kind == TW_ANY_KIND || member->kind == (uint32_t)kind;
}

struct gathering {
    const struct board *board;
    int kind;
    tw_entity *next;
};

static void gather(void *data, uint32_t first, uint32_t count)
{
    struct gathering *gathering = data;
    const struct board *board = gathering->board;

    for (uint32_t cell = first; cell < first + count; cell++) {
        for (uint32_t number = board->first[cell]; number; number = board->members[number].next) {
            if (is_of_kind(&board->members[number], gathering->kind))
                *gathering->next++ = board_entity(board, number);
        }
    }
}

static int by_index(const void *a, const void *b)
{
    const tw_entity *one = a, *other = b;

    return (one->index > other->index) - (one->index < other->index);
}

size_t board_occupants(const struct board *board, tw_cell cell, uint32_t radius, int kind,
                       tw_entity *out, size_t capacity)
{
    const size_t count = board_count(board, cell, radius, kind);

    if (count > 0 && count <= capacity) {
        shape_visit(&board->shape, cell, radius, gather, &(struct gathering){board, kind, out});
        qsort(out, count, sizeof *out, by_index);
    }
    return count;
}

/* Each occupant's ticket comes from its index and one draw, so the order of the lists is lost. */
struct lottery {
    const struct board *board;
    const uint32_t *counts;
    int kind;
    uint64_t draw;
    uint64_t best_ticket;
    uint32_t winner;
};

static inline void draw_tickets(void *data, uint32_t first, uint32_t count)
{
    struct lottery *lottery = data;
    const struct board *board = lottery->board;

    for (uint32_t cell = first; cell < first + count; cell++) {
        if (!lottery->counts[cell])
            continue;
        for (uint32_t number = board->first[cell]; number; number = board->members[number].next) {
            const uint64_t ticket =
                tw_random_bits(&(tw_random){lottery->draw + number * UINT64_C(0x9E3779B97F4A7C15)});

            if (is_of_kind(&board->members[number], lottery->kind) &&
                ticket >= lottery->best_ticket) {
                lottery->best_ticket = ticket;
                lottery->winner = number;
            }
        }
    }
}

tw_entity board_random_occupant(const struct board *board, tw_cell cell, uint32_t radius, int kind,
                                tw_random *random)
{
    struct lottery lottery = {board, counts_of(board, kind), kind, tw_random_bits(random), 0, 0};

    if (lottery.counts)
        shape_visit(&board->shape, cell, radius, draw_tickets, &lottery);
    return lottery.winner ? board_entity(board, lottery.winner) : tw_null();
}

/* Tries cells blindly and, if the grid is too full for that, counts its way to one. */
tw_cell board_random_empty(const struct board *board, tw_random *random)
{
    const uint32_t cells = shape_cells(&board->shape);
    uint32_t empty = cells, cell = 0;

    for (int tries = 0; tries < BLIND_TRIES; tries++) {
        const uint32_t tried = tw_random_below(random, cells);

        if (!board->totals[tried])
            return shape_cell(&board->shape, tried);
    }
    for (uint32_t block = 0; block <= cells / BLOCK; block++)
        empty -= board->filled[block];
    if (empty == 0)
        return tw_nowhere;

    uint32_t skip = tw_random_below(random, empty);
    for (; skip >= BLOCK - board->filled[cell / BLOCK]; cell += BLOCK)
        skip -= BLOCK - board->filled[cell / BLOCK];
    while (board->totals[cell] || skip-- > 0)
        cell++;
    return shape_cell(&board->shape, cell);
}
