/* A random step for each row of a batch. The rows go in chunks: first all draw their cells, and
 * then all move, which keeps each loop short. */
#include "state.h"

/* One draw of 64 bits has the three bits of a step for each of a group. */
enum { GROUP = 16, CHUNK = 16 * GROUP };

struct chunk {
    const tw_entity *entities;
    tw_occupant *occupants;
    size_t count;
    tw_cell cells[CHUNK]; /* on the grid, or nowhere */
};

static __attribute__((noinline)) void draw_cells(const struct shape *given, struct chunk *chunk,
                                                 tw_random *random)
{
    const struct shape shape = *given;
    const tw_occupant *occupants = chunk->occupants;
    const uint64_t mask = shape.diagonals ? 7 : 3;

    for (size_t i = 0, count = chunk->count; i < count;) {
        const size_t end = i + GROUP < count ? i + GROUP : count;

        for (uint64_t bits = tw_random_bits(random); i < end; i++, bits >>= 3) {
            const tw_cell from = occupants[i].cell, step = shape_steps[bits & mask];

            if (shape_surrounds(&shape, from))
                chunk->cells[i] = (tw_cell){from.x + step.x, from.y + step.y};
            else
                chunk->cells[i] = shape_draw_from_box(given, from, 1, random);
        }
    }
}

/* Moves the rows from `i` on while the board knows them as of one kind, and returns the row at
 * which it stopped. For a grid with no capacity. */
ALWAYS_INLINE size_t move_alike(struct board *board, const struct chunk *chunk, size_t i,
                                struct upkeep upkeep)
{
    struct member *members = board->members;
    const tw_entity *entities = chunk->entities;
    tw_occupant *occupants = chunk->occupants;
    const size_t limit = board->member_limit, count = chunk->count;
    const struct shape shape = board->shape;
    const uint32_t kind = occupants[i].kind;

    for (; i < count; i++) {
        const uint32_t number = entities[i].index + 1;
        const tw_cell cell = chunk->cells[i];

        if (number >= limit || members[number].generation != entities[i].generation ||
            members[number].kind != kind || occupants[i].kind != kind || tw_is_nowhere(cell))
            break;

        const uint32_t index = shape_index(&shape, cell);
        board_leave(board, upkeep, number, members[number].cell);
        board_enter(board, upkeep, number, index);
        members[number].cell = index;
        occupants[i].cell = cell;
    }
    return i;
}

static __attribute__((noinline)) size_t move_run(struct board *board, const struct chunk *chunk,
                                                 size_t i)
{
    const struct upkeep upkeep = board_upkeep(board, chunk->occupants[i].kind);

    if (upkeep.totals || upkeep.counts)
        return move_alike(board, chunk, i, upkeep);
    return move_alike(board, chunk, i, (struct upkeep){NULL, NULL, NULL});
}

void wander_rows(tw_context *tw, tw_grid_state *state, const tw_batch *batch,
                 tw_occupant *occupants, tw_random *random)
{
    struct chunk chunk;

    for (size_t done = 0; done < batch->count; done += CHUNK) {
        chunk.entities = batch->entities + done;
        chunk.occupants = occupants + done;
        chunk.count = batch->count - done < CHUNK ? batch->count - done : CHUNK;
        draw_cells(&state->board.shape, &chunk, random);
        for (size_t i = 0; i < chunk.count; i++) {
            if (state->capacity == NO_LIMIT)
                i = move_run(&state->board, &chunk, i);
            if (i < chunk.count)
                occupants_move(tw, state, chunk.entities[i], &chunk.occupants[i], chunk.cells[i]);
        }
    }
}
