/* Who is in each cell: an index of the tw_occupant components. The order within a cell depends on
 * the past, so no answer may show it. */
#pragma once
#include "shape.h"

enum { KINDS = UINT8_MAX + 1, BLOCK = 256 };

#define NO_CELL UINT32_MAX

/* An entity that has a tw_occupant. Its number is one more than its index, so zero ends a list. */
struct member {
    uint32_t generation; /* zero if there is no such entity */
    uint32_t cell;       /* an index, or NO_CELL */
    uint32_t previous, next;
    uint32_t kind;
};

struct board {
    struct shape shape;
    struct member *members; /* by number; the first takes writes that are meant for none */
    size_t member_limit;
    size_t member_count;
    uint32_t *first;         /* by cell: a member's number */
    uint32_t *totals;        /* by cell */
    uint32_t *counts[KINDS]; /* by cell; null until the kind is seen */
    uint32_t *filled;        /* by block of cells: how many hold something */
};

/* For a zeroed board. False without memory; it must be freed even then. */
bool board_init(struct board *board, struct shape shape);
void board_free(struct board *board);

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

/* The two halves of a move, for a member whose kind stays. */
static inline void board_leave(struct board *board, const struct member *member)
{
    const struct member was = *member;

    if (was.cell == NO_CELL)
        return;

    uint32_t *const links[] = {&board->members[was.previous].next, &board->first[was.cell]};
    *links[was.previous == 0] = was.next; /* a branch here could not be predicted */
    board->members[was.next].previous = was.previous;
    board->counts[was.kind][was.cell]--;
    board->filled[was.cell / BLOCK] -= --board->totals[was.cell] == 0;
}

static inline void board_enter(struct board *board, uint32_t number, uint32_t cell)
{
    struct member *member = &board->members[number];
    const uint32_t next = board->first[cell];

    member->cell = cell;
    member->previous = 0;
    member->next = next;
    board->members[next].previous = number;
    board->first[cell] = number;
    board->counts[member->kind][cell]++;
    board->filled[cell / BLOCK] += board->totals[cell]++ == 0;
}

/* Notes where an entity is, in place of any that had its index. False, changing nothing, without
 * memory. */
bool board_put(struct board *board, tw_entity entity, uint32_t cell, uint8_t kind);
void board_forget(struct board *board, tw_entity entity);

/* The service's header has the contracts of these. */
size_t board_count(const struct board *board, tw_cell cell, uint32_t radius, int kind);
size_t board_occupants(const struct board *board, tw_cell cell, uint32_t radius, int kind,
                       tw_entity *out, size_t capacity);
tw_entity board_random_occupant(const struct board *board, tw_cell cell, uint32_t radius, int kind,
                                tw_random *random);
tw_cell board_random_empty(const struct board *board, tw_random *random);
