#include "board.h"

#include <pthread.h>
#include <string.h>

enum { BLIND_TRIES = 48, LANES = 4 };

/* The counts of several cells in a row. Arrays of counts have room to load one at any cell. */
typedef uint32_t lanes __attribute__((vector_size(LANES * sizeof(uint32_t))));

bool board_init(struct board *board, struct shape shape)
{
    const size_t cells = shape_cells(&shape);

    board->shape = shape;
    board->totals = calloc(cells + LANES, sizeof *board->totals);
    board->filled = calloc(cells / BLOCK + 1, sizeof *board->filled);
    board->kinds = calloc(KINDS, sizeof *board->kinds);
    board->is_totalled = calloc(1, sizeof *board->is_totalled);
    return board->totals && board->filled && board->kinds && board->is_totalled;
}

void board_free(struct board *board)
{
    for (size_t kind = 0; kind < board->kind_limit; kind++)
        free(board->kinds[kind].counts);
    free(board->kinds);
    free(board->is_totalled);
    free(board->members);
    free(board->links);
    free(board->totals);
    free(board->filled);
}

bool board_make_room(struct board *board, size_t number, uint8_t kind)
{
    const size_t cells = shape_cells(&board->shape);
    struct kind *seen = &board->kinds[kind];

    if (!seen->counts) {
        seen->counts = calloc(2 * cells + LANES, sizeof *seen->counts);
        if (!seen->counts)
            return false;
        seen->first = seen->counts + cells + LANES;
        if (kind >= board->kind_limit)
            board->kind_limit = kind + 1U;
    }
    if (number >= board->member_limit) {
        const size_t limit = number + number / 2 + 1024;
        struct link *links = realloc(board->links, limit * sizeof *links);

        if (!links)
            return false;
        board->links = links;

        struct member *members = realloc(board->members, limit * sizeof *members);
        if (!members)
            return false;
        memset(members + board->member_limit, 0, (limit - board->member_limit) * sizeof *members);
        board->members = members;
        board->member_limit = limit;
    }
    return true;
}

/* Held while a part of an index is first filled. No search reads that part meanwhile. */
static pthread_mutex_t filling = PTHREAD_MUTEX_INITIALIZER;

static bool is_placed(const struct member *member)
{
    return member->generation && member->cell != NO_CELL;
}

void board_total(struct board *board)
{
    pthread_mutex_lock(&filling);
    for (size_t number = 1; !*board->is_totalled && number < board->member_limit; number++) {
        const struct member *member = &board->members[number];

        if (is_placed(member))
            board->filled[member->cell / BLOCK] += board->totals[member->cell]++ == 0;
    }
    *board->is_totalled = true;
    pthread_mutex_unlock(&filling);
}

static __attribute__((noinline)) void add_detail(struct board *board, uint32_t sought,
                                                 enum detail detail)
{
    struct kind *kind = &board->kinds[sought];

    pthread_mutex_lock(&filling);

    const enum detail had = kind->detail;
    for (uint32_t number = 1; had < detail && number < board->member_limit; number++) {
        const struct member *member = &board->members[number];

        if (!is_placed(member) || member->kind != sought)
            continue;
        if (had == UNSOUGHT)
            kind->counts[member->cell]++;
        if (detail == LISTED)
            board_link(board, &kind->first[member->cell], number);
    }
    kind->detail = had < detail ? detail : had;
    pthread_mutex_unlock(&filling);
}

/* Null if there has been none of the kind. */
static inline const uint32_t *counts_of(struct board *board, int kind)
{
    if (kind == TW_ANY_KIND) {
        if (!*board->is_totalled)
            board_total(board);
        return board->totals;
    }
    if ((unsigned)kind >= KINDS)
        return NULL;
    if (board->kinds[kind].detail == UNSOUGHT)
        add_detail(board, (uint32_t)kind, COUNTED);
    return board->kinds[kind].counts;
}

/* The kinds that a search takes, from `first` to before `limit`. */
struct kinds {
    uint32_t first, limit;
};

/* For a kind that has counts. */
static inline struct kinds listed_kinds(struct board *board, int kind)
{
    const struct kinds kinds = kind == TW_ANY_KIND
                                   ? (struct kinds){0, board->kind_limit}
                                   : (struct kinds){(uint32_t)kind, (uint32_t)kind + 1};

    for (uint32_t i = kinds.first; i < kinds.limit; i++) {
        if (board->kinds[i].detail != LISTED)
            add_detail(board, i, LISTED);
    }
    return kinds;
}

static inline uint32_t first_in(const struct board *board, uint32_t kind, uint32_t cell)
{
    return board->kinds[kind].first ? board->kinds[kind].first[cell] : 0;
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

static __attribute__((noinline)) size_t count_around(struct board *board, tw_cell cell,
                                                     uint32_t radius, int kind)
{
    const struct shape *shape = &board->shape;
    const uint32_t *counts = counts_of(board, kind);

    if (!counts)
        return 0;
    if (!shape->diagonals || !shape_has_box(shape, cell, radius))
        return count_runs(shape, counts, cell, radius);

    const int32_t reach = (int32_t)radius;
    return count_box(counts + shape_index(shape, (tw_cell){cell.x - reach, cell.y - reach}),
                     (size_t)shape->width, 2 * reach + 1, 2 * reach + 1);
}

size_t board_count(struct board *board, tw_cell cell, uint32_t radius, int kind)
{
    if (radius == 0 && (unsigned)kind < KINDS && board->kinds[kind].detail != UNSOUGHT &&
        board->kinds[kind].counts && shape_has(&board->shape, cell))
        return board->kinds[kind].counts[shape_index(&board->shape, cell)];
    return count_around(board, cell, radius, kind);
}

struct gathering {
    const struct board *board;
    const uint32_t *counts;
    struct kinds kinds;
    tw_entity *next;
};

static void gather(void *data, uint32_t first, uint32_t count)
{
    struct gathering *gathering = data;
    const struct board *board = gathering->board;
    const struct kinds kinds = gathering->kinds;

    for (uint32_t cell = first; cell < first + count; cell++) {
        for (uint32_t kind = kinds.first; gathering->counts[cell] && kind < kinds.limit; kind++) {
            for (uint32_t number = first_in(board, kind, cell); number;
                 number = board->links[number].next)
                *gathering->next++ = board_entity(board, number);
        }
    }
}

static int by_index(const void *a, const void *b)
{
    const tw_entity *one = a, *other = b;

    return (one->index > other->index) - (one->index < other->index);
}

size_t board_occupants(struct board *board, tw_cell cell, uint32_t radius, int kind, tw_entity *out,
                       size_t capacity)
{
    const size_t count = board_count(board, cell, radius, kind);

    if (count > 0 && count <= capacity) {
        struct gathering gathering = {board, counts_of(board, kind), listed_kinds(board, kind),
                                      out};

        shape_visit(&board->shape, cell, radius, gather, &gathering);
        qsort(out, count, sizeof *out, by_index);
    }
    return count;
}

/* Each occupant's ticket comes from its index and one draw, so the order of the lists is lost. */
struct lottery {
    const struct board *board;
    const uint32_t *counts;
    struct kinds kinds;
    uint64_t draw;
    uint64_t best_ticket;
    uint32_t winner;
};

static inline void give_ticket(struct lottery *lottery, uint32_t number)
{
    const uint64_t ticket =
        tw_random_bits(&(tw_random){lottery->draw + number * UINT64_C(0x9E3779B97F4A7C15)});
    const bool leads = ticket >= lottery->best_ticket;

    lottery->best_ticket = leads ? ticket : lottery->best_ticket;
    lottery->winner = leads ? number : lottery->winner;
}

static inline void draw_tickets(void *data, uint32_t first, uint32_t count)
{
    struct lottery *lottery = data;
    const struct board *board = lottery->board;
    const struct kinds kinds = lottery->kinds;

    for (uint32_t cell = first; cell < first + count; cell++) {
        for (uint32_t kind = kinds.first; lottery->counts[cell] && kind < kinds.limit; kind++) {
            for (uint32_t number = first_in(board, kind, cell); number;
                 number = board->links[number].next)
                give_ticket(lottery, number);
        }
    }
}

tw_entity board_random_occupant(struct board *board, tw_cell cell, uint32_t radius, int kind,
                                tw_random *random)
{
    struct lottery lottery = {board, counts_of(board, kind), {0, 0}, tw_random_bits(random), 0, 0};

    if (!lottery.counts)
        return tw_null();
    lottery.kinds = listed_kinds(board, kind);
    shape_visit(&board->shape, cell, radius, draw_tickets, &lottery);
    return lottery.winner ? board_entity(board, lottery.winner) : tw_null();
}

/* Tries cells blindly and, if the grid is too full for that, counts its way to one. */
tw_cell board_random_empty(struct board *board, tw_random *random)
{
    const uint32_t cells = shape_cells(&board->shape);
    const uint32_t *totals = counts_of(board, TW_ANY_KIND);
    uint32_t empty = cells, cell = 0;

    for (int tries = 0; tries < BLIND_TRIES; tries++) {
        const uint32_t tried = tw_random_below(random, cells);

        if (!totals[tried])
            return shape_cell(&board->shape, tried);
    }
    for (uint32_t block = 0; block <= cells / BLOCK; block++)
        empty -= board->filled[block];
    if (empty == 0)
        return tw_nowhere;

    uint32_t skip = tw_random_below(random, empty);
    for (; skip >= BLOCK - board->filled[cell / BLOCK]; cell += BLOCK)
        skip -= BLOCK - board->filled[cell / BLOCK];
    while (totals[cell] || skip-- > 0)
        cell++;
    return shape_cell(&board->shape, cell);
}
