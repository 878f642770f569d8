/* Reads the grid's shape, and offers the service. */
#include "state.h"

enum { LONGEST_SIDE = 1 << 20, MOST_CELLS = 1 << 28 };

/* The host copies all of this, and users know only its start. Models call the service several times
 * an agent, so it is spared the search that tw_provider_state makes. */
struct offer {
    tw_grid table;
    tw_grid_state *state;
};

static tw_grid_state *state_of(const tw_grid *grid)
{
    return ((const struct offer *)grid)->state;
}

/* Asking for the provider's context from a job is misuse, and gives the job's own. A context that
 * has passed is a plugin's, and need not ask again. */
static bool is_refused_in_a_job(tw_context *tw, const tw_grid *grid)
{
    tw_grid_state *state = state_of(grid);

    if (tw != state->latest_mover && tw_provider(tw, grid) == tw)
        return true;
    state->latest_mover = tw;
    return false;
}

static __attribute__((noinline)) bool move_anyhow(tw_context *tw, const tw_grid *grid,
                                                  tw_entity entity, tw_occupant *occupant,
                                                  tw_cell cell)
{
    return !is_refused_in_a_job(tw, grid) &&
           occupants_move(tw, state_of(grid), entity, occupant, cell);
}

/* The usual move, of a known entity to a cell in range that has room, needs no further call. */
static bool move_row(tw_context *tw, const tw_grid *grid, tw_entity entity, tw_occupant *occupant,
                     tw_cell cell)
{
    tw_grid_state *state = state_of(grid);
    struct board *board = &state->board;

    if (tw != state->latest_mover || !occupant || tw_is_null(entity) ||
        !shape_has(&board->shape, cell))
        return move_anyhow(tw, grid, entity, occupant, cell);

    const struct member *member = board_find(board, entity);
    const uint32_t index = shape_index(&board->shape, cell);
    if (!member || member->kind != occupant->kind ||
        (state->capacity != NO_LIMIT && board->totals[index] >= state->capacity))
        return move_anyhow(tw, grid, entity, occupant, cell);

    const struct upkeep upkeep = board_upkeep(board, member->kind);
    occupant->cell = cell;
    board_leave(board, upkeep, entity.index + 1, member->cell);
    board_enter(board, upkeep, entity.index + 1, index);
    board->members[entity.index + 1].cell = index;
    return true;
}

static bool move(tw_context *tw, const tw_grid *grid, tw_entity entity, tw_cell cell)
{
    return move_row(tw, grid, entity, tw_edit(tw, entity, tw_occupant), cell);
}

static const tw_occupant *wander(tw_context *tw, const tw_grid *grid, const tw_batch *batch,
                                 tw_random *random)
{
    tw_occupant *occupants = tw_write(batch, tw_occupant);

    if (occupants && !is_refused_in_a_job(tw, grid))
        wander_rows(tw, state_of(grid), batch, occupants, random);
    return occupants;
}

static void take_off(tw_context *tw, const tw_grid *grid, tw_entity entity)
{
    if (!is_refused_in_a_job(tw, grid))
        occupants_remove(tw, state_of(grid), entity, false);
}

static void destroy(tw_context *tw, const tw_grid *grid, tw_entity entity)
{
    if (is_refused_in_a_job(tw, grid))
        return;
    occupants_remove(tw, state_of(grid), entity, true);
    tw_destroy(tw, entity);
}

static size_t count(tw_context *tw TW_UNUSED, const tw_grid *grid, tw_cell cell, uint32_t radius,
                    int kind)
{
    return board_count(&state_of(grid)->board, cell, radius, kind);
}

static size_t occupants(tw_context *tw TW_UNUSED, const tw_grid *grid, tw_cell cell,
                        uint32_t radius, int kind, tw_entity *out, size_t capacity)
{
    return board_occupants(&state_of(grid)->board, cell, radius, kind, out, capacity);
}

static tw_entity random_occupant(tw_context *tw TW_UNUSED, const tw_grid *grid, tw_cell cell,
                                 uint32_t radius, int kind, tw_random *random)
{
    return board_random_occupant(&state_of(grid)->board, cell, radius, kind, random);
}

static size_t neighbours(tw_context *tw TW_UNUSED, const tw_grid *grid, tw_cell cell,
                         uint32_t radius, tw_cell *out, size_t capacity)
{
    return shape_neighbours(&state_of(grid)->board.shape, cell, radius, out, capacity);
}

static tw_cell random_neighbour(tw_context *tw TW_UNUSED, const tw_grid *grid, tw_cell cell,
                                uint32_t radius, tw_random *random)
{
    return shape_random_neighbour(&state_of(grid)->board.shape, cell, radius, random);
}

static tw_cell random_cell(tw_context *tw TW_UNUSED, const tw_grid *grid, tw_random *random)
{
    return shape_cell(&state_of(grid)->board.shape, tw_random_below(random, grid->cells));
}

static tw_cell random_empty(tw_context *tw TW_UNUSED, const tw_grid *grid, tw_random *random)
{
    return board_random_empty(&state_of(grid)->board, random);
}

static const float *layer(tw_context *tw, const tw_grid *grid, const char *name)
{
    return layers_read(tw, state_of(grid), name);
}

static float *edit_layer(tw_context *tw, const tw_grid *grid, const char *name)
{
    return layers_edit(tw, state_of(grid), name);
}

static struct shape read_shape(tw_context *tw)
{
    const int64_t width = tw_config_integer_between(tw, "width", 100, 1, LONGEST_SIDE);
    const int64_t height = tw_config_integer_between(tw, "height", 100, 1, LONGEST_SIDE);
    const int64_t sides = tw_config_integer(tw, "neighbours", 8);
    const bool wraps = tw_config_boolean(tw, "wrap", false);

    if (sides != 4 && sides != 8)
        tw_config_reject(tw, "neighbours", "must be 4 or 8");
    if (width * height <= MOST_CELLS)
        return (struct shape){(int32_t)width, (int32_t)height, wraps, sides == 8};
    tw_config_reject(tw, "height", "with this width, makes more than %d cells", MOST_CELLS);
    return (struct shape){1, 1, wraps, sides == 8};
}

static void grid_shutdown(tw_context *tw)
{
    tw_grid_state *state = tw_state(tw, tw_grid_state);

    tw_dispose(tw, state->subscriptions);
    board_free(&state->board);
}

static tw_status grid_init(tw_context *tw)
{
    tw_grid_state *state = tw_state(tw, tw_grid_state);
    const struct shape shape = read_shape(tw);
    const struct offer offer = {{shape.width, shape.height, shape_cells(&shape), shape.wraps, move,
                                 move_row, take_off, destroy, count, occupants, random_occupant,
                                 neighbours, random_neighbour, random_cell, random_empty, layer,
                                 edit_layer, wander},
                                state};

    state->capacity = (uint32_t)tw_config_integer_between(tw, "capacity", NO_LIMIT, 1, NO_LIMIT);
    state->subscriptions = tw_group(tw);
    occupants_init(tw, state);
    layers_init(tw, state);
    paint_init(tw, state);
    tw_offer(tw, TW_GRID_SERVICE, TW_GRID_VERSION, &offer);
    if (*tw_error(tw))
        return TW_FAILED; /* and no shutdown would free the board */
    if (!board_init(&state->board, shape)) {
        board_free(&state->board);
        return tw_fail(tw, "out of memory for the grid");
    }
    if (state->capacity != NO_LIMIT)
        board_total(&state->board);
    return TW_OK;
}

TW_PLUGIN("grid", "1.1", tw_grid_state, grid_init, grid_shutdown);
