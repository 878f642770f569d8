/* Keeps the board in agreement with the tw_occupant components, which are the truth. */
#include "state.h"

#include <inttypes.h>
#include <tickwell/plugins/motion.h>

static inline bool put(tw_context *tw, struct board *board, tw_entity entity, uint32_t cell,
                       uint8_t kind)
{
    if (board_put(board, entity, cell, kind))
        return true;
    tw_fail(tw, "out of memory for the grid");
    return false;
}

bool occupants_move(tw_context *tw, tw_grid_state *state, tw_entity entity, tw_occupant *occupant,
                    tw_cell cell)
{
    struct board *board = &state->board;

    if (!occupant || tw_is_null(entity) || !shape_admit(&board->shape, &cell))
        return false;

    const uint32_t index = shape_index(&board->shape, cell);
    const struct member *member = board_find(board, entity);
    if (!member && tw_has(tw, entity, tw_local))
        return false;
    if ((board->totals[index] >= state->capacity && (!member || member->cell != index)) ||
        !put(tw, board, entity, index, occupant->kind))
        return false;
    occupant->cell = cell;
    return true;
}

void occupants_remove(tw_context *tw, tw_grid_state *state, tw_entity entity, bool is_leaving)
{
    tw_occupant *occupant = tw_edit(tw, entity, tw_occupant);

    if (!occupant || tw_has(tw, entity, tw_local))
        return;
    occupant->cell = tw_nowhere;
    if (is_leaving)
        board_forget(&state->board, entity);
    else
        put(tw, &state->board, entity, NO_CELL, occupant->kind);
}

static void warn(tw_context *tw, tw_grid_state *state, tw_entity entity, tw_cell cell,
                 const char *problem)
{
    if (!state->warned)
        tw_log(tw, TW_WARNING,
               "the tw_occupant of entity %" PRIu32 " has the cell %" PRId32 ", %" PRId32 ", %s",
               entity.index, cell.x, cell.y, problem);
    state->warned = true;
}

/* Returns whether that has left its cell too full. */
static __attribute__((noinline)) bool note(tw_context *tw, tw_grid_state *state, tw_entity entity,
                                           const tw_occupant *occupant)
{
    struct board *board = &state->board;
    const struct member *member = board_find(board, entity);
    const uint32_t cell = shape_has(&board->shape, occupant->cell)
                              ? shape_index(&board->shape, occupant->cell)
                              : NO_CELL;

    if (cell == NO_CELL && !tw_is_nowhere(occupant->cell))
        warn(tw, state, entity, occupant->cell, "which is off the grid");
    if (member && member->cell == cell && member->kind == occupant->kind)
        return false;
    return put(tw, board, entity, cell, occupant->kind) && cell != NO_CELL &&
           board->totals[cell] > state->capacity;
}

/* The first row from `i` on that is not where the board has it. Nearly all are. */
static __attribute__((noinline)) size_t skip_known(const struct board *board, const tw_batch *batch,
                                                   const tw_occupant *occupants, size_t i)
{
    const struct shape shape = board->shape;
    const struct member *members = board->members;
    const tw_entity *entities = batch->entities;

    for (const size_t count = batch->count, limit = board->member_limit; i < count; i++) {
        const size_t number = (size_t)entities[i].index + 1;
        const tw_cell cell = occupants[i].cell;

        if (number >= limit || members[number].generation != entities[i].generation ||
            !shape_has(&shape, cell) || members[number].cell != shape_index(&shape, cell) ||
            members[number].kind != occupants[i].kind)
            break;
    }
    return i;
}

/* As `note`, for a batch. */
static bool note_batch(tw_context *tw, tw_grid_state *state, const tw_batch *batch)
{
    const tw_occupant *occupants = tw_read(batch, tw_occupant);
    bool crowded = false;

    for (size_t i = 0; (i = skip_known(&state->board, batch, occupants, i)) < batch->count; i++)
        crowded |= note(tw, state, batch->entities[i], &occupants[i]);
    return crowded;
}

/* Only once all are noted, since two that were written to swap cells share one for a moment. */
static void check_capacity(tw_context *tw, tw_grid_state *state)
{
    const struct board *board = &state->board;

    for (size_t number = 1; number < board->member_limit && !state->warned; number++) {
        const struct member *member = &board->members[number];

        if (member->generation && member->cell != NO_CELL &&
            board->totals[member->cell] > state->capacity)
            warn(tw, state, board_entity(board, number), shape_cell(&board->shape, member->cell),
                 "which now holds more than its capacity");
    }
}

/* A batch that is a copy is not trusted, as an earlier observer may have moved its entities. */
static void note_arrivals(tw_context *tw, const tw_batch *batch)
{
    tw_grid_state *state = tw_state(tw, tw_grid_state);
    const struct shape shape = state->board.shape;
    const tw_occupant *occupants = tw_read(batch, tw_occupant);
    const bool is_copy =
        !batch->count || tw_get(tw, batch->entities[0], tw_occupant) != occupants || !occupants;
    bool crowded = false;

    for (size_t i = 0; i < batch->count; i++) {
        const tw_entity entity = batch->entities[i];
        const tw_occupant *occupant = is_copy ? tw_get(tw, entity, tw_occupant) : &occupants[i];

        if (occupant && state->capacity == NO_LIMIT && shape_has(&shape, occupant->cell))
            put(tw, &state->board, entity, shape_index(&shape, occupant->cell), occupant->kind);
        else if (occupant)
            crowded |= note(tw, state, entity, occupant);
    }
    if (crowded)
        check_capacity(tw, state);
}

static void note_departures(tw_context *tw, const tw_batch *batch)
{
    struct board *board = &tw_state(tw, tw_grid_state)->board;

    for (size_t i = 0; i < batch->count; i++)
        board_forget(board, batch->entities[i]);
}

/* Those that no query shows are gone, or are spawns that wait for a submission. */
static void note_the_unseen(tw_context *tw, tw_grid_state *state)
{
    struct board *board = &state->board;

    for (size_t number = 1; number < board->member_limit; number++) {
        const tw_entity entity = board_entity(board, number);

        if (tw_is_null(entity))
            continue;

        const tw_occupant *occupant = tw_get(tw, entity, tw_occupant);
        if (occupant)
            note(tw, state, entity, occupant);
        else
            board_forget(board, entity);
    }
}

/* For what no observer hears of: restores, inputs, and writes that pass the service by. */
static void note_all(tw_context *tw, const tw_events *events TW_UNUSED)
{
    tw_grid_state *state = tw_state(tw, tw_grid_state);
    size_t seen = 0;
    bool crowded = false;

    for (const tw_batch *batch = tw_first(tw, state->occupants); batch; batch = tw_next(batch)) {
        crowded |= note_batch(tw, state, batch);
        seen += batch->count;
    }
    if (seen != state->board.member_count)
        note_the_unseen(tw, state);
    if (crowded)
        check_capacity(tw, state);
}

/* No observer hears of an entity that is spawned, moved and destroyed before one submission. */
static void note_the_short_lived(tw_context *tw, const tw_events *events TW_UNUSED)
{
    tw_grid_state *state = tw_state(tw, tw_grid_state);

    if (tw_count(tw, state->occupants) != state->board.member_count)
        note_the_unseen(tw, state);
}

static void update_positions(tw_context *tw, const tw_events *events TW_UNUSED)
{
    const tw_grid_state *state = tw_state(tw, tw_grid_state);

    for (const tw_batch *batch = tw_first(tw, state->followers); batch; batch = tw_next(batch)) {
        const tw_occupant *occupants = tw_read(batch, tw_occupant);
        Position *positions = tw_write(batch, Position);

        for (size_t i = 0; i < batch->count; i++) {
            if (shape_has(&state->board.shape, occupants[i].cell))
                positions[i] = (Position){(float)occupants[i].cell.x, (float)occupants[i].cell.y};
        }
    }
}

static void observe_first(tw_context *tw, const tw_grid_state *state, tw_lifecycle event,
                          tw_batch_fn *handler)
{
    const tw_observer_desc *desc = TW_DESC(tw_observer_desc, .event = event, .scope = "tw_occupant",
                                           .handler = handler, .priority = INT32_MIN);

    tw_gather(tw, state->subscriptions, tw_register_observer(tw, desc));
}

void occupants_init(tw_context *tw, tw_grid_state *state)
{
    static const char *const occasions[] = {TW_READY, TW_DESERIALIZE_COMPLETED, TW_INPUTS_APPLIED};

    tw_component(tw, tw_occupant);
    tw_component(tw, Position);
    state->occupants = tw_query_new(tw, "tw_occupant, !tw_local");
    state->followers = tw_query_new(tw, "tw_occupant, mut Position, !tw_local");
    observe_first(tw, state, TW_ADDED, note_arrivals);
    observe_first(tw, state, TW_REMOVED, note_departures);
    for (size_t i = 0; i < sizeof occasions / sizeof *occasions; i++)
        subscribe_first(tw, state, occasions[i], "index", note_all);
    subscribe_first(tw, state, TW_SUBMISSION_COMPLETED, "index", note_the_short_lived);
    subscribe_first(tw, state, TW_FIXED_UPDATE_COMPLETED, "place", update_positions);
}
