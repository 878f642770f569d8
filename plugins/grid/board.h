/* Who is in each cell: an index of the tw_occupant components. The order within a cell depends on
 * the past, so no answer may show it.
 *
 * Each part of the index is filled when a search first needs it, and kept up from then on. So a
 * move costs least for a kind that nobody looks for. Searches may do that from several jobs. */
#pragma once
#include "shape.h"

#include <stdatomic.h>

enum { KINDS = UINT8_MAX + 1, BLOCK = 256 };

#define NO_CELL UINT32_MAX
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* An entity that has a tw_occupant. Its number is one more than its index, so zero ends a list. */
struct member {
    uint32_t generation; /* zero if there is no such entity */
    uint32_t cell;       /* an index, or NO_CELL */
    uint32_t kind;
};

/* A member's place in the list of its kind and cell. */
struct link {
    uint32_t previous, next;
};

/* How much is kept up for a kind. Each includes the one before. */
enum detail { UNSOUGHT, COUNTED, LISTED };

/* The arrays are by cell, and null until the kind is seen. */
struct kind {
    uint32_t *counts;
    uint32_t *first; /* a member's number */
    _Atomic enum detail detail;
};

struct board {
    struct shape shape;
    struct member *members; /* by number */
    struct link *links;     /* likewise; the first takes writes that are meant for none */
    size_t member_limit;
    size_t member_count;
    uint32_t *totals;    /* by cell; all zero until `is_totalled`, as is `filled` */
    uint32_t *filled;    /* by block of cells: how many hold something */
    uint32_t kind_limit; /* above every kind that has been seen */
    /* Jobs may write these two, so they lie outside the plugin's state. */
    struct kind *kinds; /* KINDS of them */
    atomic_bool *is_totalled;
};

/* For a zeroed board. False without memory; it must be freed even then. */
bool board_init(struct board *board, struct shape shape);
void board_free(struct board *board);

/* Has `totals` kept up from now on. */
void board_total(struct board *board);

/* The entity's record, or null. */
static inline const struct member *board_find(const struct board *board, tw_entity entity)
{
    const size_t number = (size_t)entity.index + 1;

    return number < board->member_limit && board->members[number].generation == entity.generation
               ? &board->members[number]
               : NULL;
}

static inline tw_entity board_entity(const struct board *board, size_t number)
{
    return (tw_entity){(uint32_t)number - 1, board->members[number].generation};
}

static inline void board_link(struct board *board, uint32_t *first, uint32_t number)
{
    const uint32_t next = *first;

    board->links[number].previous = 0;
    board->links[number].next = next;
    board->links[next].previous = number;
    *first = number;
}

/* What a move has to keep up for one kind; the arrays that it need not are null. A copy holds until
 * the next search. */
struct upkeep {
    uint32_t *totals, *counts, *first;
};

static inline struct upkeep board_upkeep(const struct board *board, uint32_t kind)
{
    const struct kind *kept = &board->kinds[kind];
    const enum detail detail = atomic_load_explicit(&kept->detail, memory_order_relaxed);
    const bool is_totalled = atomic_load_explicit(board->is_totalled, memory_order_relaxed);

    return (struct upkeep){is_totalled ? board->totals : NULL,
                           detail >= COUNTED ? kept->counts : NULL,
                           detail == LISTED ? kept->first : NULL};
}

/* The two halves of a move, for a member whose kind stays. */
ALWAYS_INLINE void board_leave(struct board *board, struct upkeep upkeep, uint32_t number,
                               uint32_t cell)
{
    if (cell == NO_CELL)
        return;
    if (upkeep.totals)
        board->filled[cell / BLOCK] -= --upkeep.totals[cell] == 0;
    if (upkeep.counts)
        upkeep.counts[cell]--;
    if (upkeep.first) {
        const struct link link = board->links[number];

        /* Both are written, since a branch here could not be predicted. */
        upkeep.first[cell] ^= (upkeep.first[cell] ^ link.next) & -(uint32_t)(link.previous == 0);
        board->links[link.previous].next = link.next;
        board->links[link.next].previous = link.previous;
    }
}

ALWAYS_INLINE void board_enter(struct board *board, struct upkeep upkeep, uint32_t number,
                               uint32_t cell)
{
    if (upkeep.totals)
        board->filled[cell / BLOCK] += upkeep.totals[cell]++ == 0;
    if (upkeep.counts)
        upkeep.counts[cell]++;
    if (upkeep.first)
        board_link(board, &upkeep.first[cell], number);
}

/* For board_put. */
bool board_make_room(struct board *board, size_t number, uint8_t kind);

/* Notes where an entity is, in place of any that had its index. False, changing nothing, without
 * memory. */
static inline bool board_put(struct board *board, tw_entity entity, uint32_t cell, uint8_t kind)
{
    const uint32_t number = entity.index + 1;

    if ((number >= board->member_limit || !board->kinds[kind].counts) &&
        !board_make_room(board, number, kind))
        return false;

    struct member *member = &board->members[number];
    if (member->generation)
        board_leave(board, board_upkeep(board, member->kind), number, member->cell);
    else
        board->member_count++;
    *member = (struct member){entity.generation, cell, kind};
    if (cell != NO_CELL)
        board_enter(board, board_upkeep(board, kind), number, cell);
    return true;
}

static inline void board_forget(struct board *board, tw_entity entity)
{
    const struct member *member = board_find(board, entity);

    if (!member)
        return;
    board_leave(board, board_upkeep(board, member->kind), entity.index + 1, member->cell);
    board->members[entity.index + 1].generation = 0;
    board->member_count--;
}

/* The service's header has the contracts of these. */
size_t board_count(struct board *board, tw_cell cell, uint32_t radius, int kind);
size_t board_occupants(struct board *board, tw_cell cell, uint32_t radius, int kind, tw_entity *out,
                       size_t capacity);
tw_entity board_random_occupant(struct board *board, tw_cell cell, uint32_t radius, int kind,
                                tw_random *random);
tw_cell board_random_empty(struct board *board, tw_random *random);
