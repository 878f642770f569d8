/* Computes world positions from local ones, parents before their children. */
#include <stdlib.h>
#include <string.h>
#include <tickwell/plugins/transform.h>

/* Ahead of other observers, so that they find a new entity in its place. */
enum { NOTING_PRIORITY = INT32_MIN, PLACING_PRIORITY };
/* When more than one in this many have moved, sorting them costs more than placing all. */
enum { MOVED_ONE_IN = 4 };

/* An entity to be placed, with those below it. */
struct arrival {
    tw_entity entity;
    bool is_below_another;
};

typedef struct {
    tw_subscription subscriptions;
    tw_query *placed;
    tw_query *moved;
    bool is_current;   /* nothing but a `modified` row can have put an entity out of place... */
    uint64_t revision; /* ...while the hierarchy has this one */
    struct arrival *arrivals; /* of one pass, or one step */
    size_t count;
    size_t capacity;
} Transform;

TW_OPAQUE_TYPE(Transform);

/* Position's switch is ignored, since descendants need the place either way. */
static bool is_placed_here(tw_context *tw, tw_entity entity)
{
    return tw_enabled(tw, entity, LocalPosition) && tw_has(tw, entity, Position);
}

static bool same_bits(Position a, Position b)
{
    uint64_t bits[2];

    _Static_assert(sizeof a == sizeof *bits, "a Position is two floats");
    memcpy(&bits[0], &a, sizeof a);
    memcpy(&bits[1], &b, sizeof b);
    return bits[0] == bits[1];
}

/* Writes only what has moved, since any write wakes the systems with `changed Position`. */
static void place(tw_context *tw, tw_entity entity)
{
    const LocalPosition *local = tw_get(tw, entity, LocalPosition);
    const Position *parent = tw_get(tw, tw_parent(tw, entity), Position);
    const Position base = parent ? *parent : (Position){0, 0};
    const Position due = {base.x + local->x, base.y + local->y};

    if (!same_bits(due, *tw_get(tw, entity, Position)))
        *tw_edit(tw, entity, Position) = due;
}

/* The first that this plugin places among `entity` and its later siblings, or null. */
static tw_entity first_placed(tw_context *tw, tw_entity entity)
{
    while (!tw_is_null(entity) && !is_placed_here(tw, entity))
        entity = tw_next_sibling(tw, entity);
    return entity;
}

/* Depth first, finding the way back by the parent links, so that depth costs no memory. */
static tw_entity next_below(tw_context *tw, tw_entity top, tw_entity entity, bool descend)
{
    tw_entity next = descend ? first_placed(tw, tw_first_child(tw, entity)) : tw_null();

    for (; tw_is_null(next) && !tw_same(entity, top); entity = tw_parent(tw, entity))
        next = first_placed(tw, tw_next_sibling(tw, entity));
    return next;
}

static void place_tree(tw_context *tw, tw_entity top)
{
    for (tw_entity entity = top; !tw_is_null(entity); entity = next_below(tw, top, entity, true))
        place(tw, entity);
}

static void note(tw_context *tw, Transform *state, tw_entity entity)
{
    if (state->count == state->capacity) {
        const size_t capacity = 2 * state->count + 1;
        struct arrival *arrivals = realloc(state->arrivals, capacity * sizeof *arrivals);

        if (!arrivals) {
            tw_fail(tw, "out of memory for %zu entities to place", capacity);
            return;
        }
        state->arrivals = arrivals;
        state->capacity = capacity;
    }
    state->arrivals[state->count++] = (struct arrival){entity, false};
}

/* A tree may arrive in several batches, children first, so all are noted before any is placed. */
static void note_arrivals(tw_context *tw, const tw_batch *batch)
{
    Transform *state = tw_state(tw, Transform);

    if (batch->cause == TW_CAUSE_HAND_OVER)
        return;
    for (size_t i = 0; i < batch->count; i++) {
        if (is_placed_here(tw, batch->entities[i]))
            note(tw, state, batch->entities[i]);
    }
}

static int by_index(const void *a, const void *b)
{
    const uint32_t first = ((const struct arrival *)a)->entity.index;
    const uint32_t second = ((const struct arrival *)b)->entity.index;

    return (first > second) - (first < second);
}

static void drop_repeats(Transform *state)
{
    size_t kept = 0;

    for (size_t i = 0; i < state->count; i++) {
        if (!kept || by_index(&state->arrivals[kept - 1], &state->arrivals[i]))
            state->arrivals[kept++] = state->arrivals[i];
    }
    state->count = kept;
}

/* Stops at each arrival, which marks those below it in its own turn. */
static void mark_arrivals_below(tw_context *tw, const Transform *state, tw_entity top)
{
    for (tw_entity entity = next_below(tw, top, top, true); !tw_is_null(entity);) {
        struct arrival *arrival = bsearch(&(struct arrival){.entity = entity}, state->arrivals,
                                          state->count, sizeof *arrival, by_index);

        if (arrival)
            arrival->is_below_another = true;
        entity = next_below(tw, top, entity, !arrival);
    }
}

/* Does all the work at the first batch of a pass, and places each entity once. */
static void place_arrivals(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    Transform *state = tw_state(tw, Transform);

    if (state->count > 1)
        qsort(state->arrivals, state->count, sizeof *state->arrivals, by_index);
    drop_repeats(state);
    for (size_t i = 0; i < state->count; i++)
        mark_arrivals_below(tw, state, state->arrivals[i].entity);
    for (size_t i = 0; i < state->count; i++) {
        if (!state->arrivals[i].is_below_another)
            place_tree(tw, state->arrivals[i].entity);
    }
    state->count = 0;
}

/* A parent of the simulation does not list its local children, so each of those starts a tree. */
static void propagate_local(tw_context *tw, const tw_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        const tw_entity parent = tw_parent(tw, batch->entities[i]);

        if (tw_has(tw, batch->entities[i], Position) &&
            !(tw_has(tw, parent, tw_local) && is_placed_here(tw, parent)))
            place_tree(tw, batch->entities[i]);
    }
}

static void place_all(tw_context *tw, const Transform *state)
{
    for (const tw_batch *batch = tw_first(tw, state->placed); batch; batch = tw_next(batch)) {
        for (size_t i = 0; i < batch->count; i++) {
            const tw_entity entity = batch->entities[i];

            if (!is_placed_here(tw, tw_parent(tw, entity)) && tw_has(tw, entity, Position))
                place_tree(tw, entity);
        }
    }
}

static void note_children(tw_context *tw, Transform *state, tw_entity parent)
{
    for (tw_entity child = first_placed(tw, tw_first_child(tw, parent)); !tw_is_null(child);
         child = first_placed(tw, tw_next_sibling(tw, child)))
        note(tw, state, child);
}

static bool is_enableable(tw_context *tw, const tw_type *type)
{
    return tw_component_flags_of(tw, tw_find_id(tw, type->name)) & TW_ENABLEABLE;
}

/* Notes what has moved or hangs from that. False if placing everything is less work. */
static bool note_moved(tw_context *tw, Transform *state)
{
    const size_t most = tw_count(tw, state->placed) / MOVED_ONE_IN + 1;
    size_t seen = 0;

    for (const tw_batch *batch = tw_first(tw, state->moved); batch; batch = tw_next(batch)) {
        const bool is_placed = tw_batch_has(batch, LocalPosition);

        seen += batch->count;
        for (size_t i = 0; seen <= most && i < batch->count; i++) {
            if (is_placed)
                note(tw, state, batch->entities[i]);
            else
                note_children(tw, state, batch->entities[i]);
        }
        if (seen > most || state->count > most) {
            tw_stop(batch);
            state->count = 0;
            return false;
        }
    }
    return true;
}

static void propagate(tw_context *tw, const tw_batch *batch)
{
    Transform *state = tw_state(tw, Transform);
    const uint64_t revision = tw_hierarchy_revision(tw);

    if (state->is_current && state->revision == revision && note_moved(tw, state))
        place_arrivals(tw, batch);
    else
        place_all(tw, state);
    /* A switch is no modification. */
    state->is_current =
        !is_enableable(tw, TW_TYPE_OF(Position)) && !is_enableable(tw, TW_TYPE_OF(LocalPosition));
    state->revision = revision;
}

/* The children of an entity without a Position count from the origin. */
static void note_loss(tw_context *tw, const tw_batch *batch)
{
    for (size_t i = 0; batch->cause == TW_CAUSE_CHANGE && i < batch->count; i++)
        tw_state(tw, Transform)->is_current &= tw_is_null(tw_first_child(tw, batch->entities[i]));
}

/* An entity with nowhere to keep its place would cut its descendants off from their ancestors. */
static void give_position(tw_context *tw, const tw_batch *batch)
{
    tw_add_many(tw, batch->entities, batch->count, Position, NULL);
}

static tw_subscription on_arrival(tw_context *tw, const char *name, tw_batch_fn *handler,
                                  int32_t priority)
{
    return tw_register_observer(tw, TW_DESC(tw_observer_desc, .event = TW_ADDED, .name = name,
                                            .scope = "LocalPosition, Position", .handler = handler,
                                            .priority = priority));
}

static tw_status transform_init(tw_context *tw)
{
    Transform *state = tw_state(tw, Transform);
    const tw_subscription group = state->subscriptions = tw_group(tw);

    tw_component_with(tw, Position, TW_WATCHED);
    tw_component_with(tw, LocalPosition, TW_WATCHED);
    state->placed = tw_query_new(tw, "LocalPosition");
    state->moved = tw_query_new(tw, "Position, modified Position | modified LocalPosition");
    tw_gather(tw, group, tw_observe(tw, TW_REMOVED, "Position", note_loss));
    tw_gather(tw, group, tw_observe(tw, TW_ADDED, "LocalPosition, !Position", give_position));
    tw_gather(tw, group,
              tw_observe(tw, TW_ADDED, "tw_local, LocalPosition, !Position", give_position));
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "propagate_local", .phase = TW_RENDER,
                                   .query = "tw_local, LocalPosition", .run = propagate_local,
                                   .before = "?draw.aim"));
    tw_gather(tw, group, on_arrival(tw, "note_arrivals", note_arrivals, NOTING_PRIORITY));
    tw_gather(tw, group, on_arrival(tw, "place_arrivals", place_arrivals, PLACING_PRIORITY));
    return tw_register_system(tw, TW_DESC(tw_system_desc, .name = "propagate", .run = propagate,
                                          .required = "LocalPosition",
                                          .after = "?motion.move, ?motion.confine"));
}

static void transform_shutdown(tw_context *tw)
{
    Transform *state = tw_state(tw, Transform);

    tw_dispose(tw, state->subscriptions);
    tw_query_free(tw, state->placed);
    tw_query_free(tw, state->moved);
    free(state->arrivals);
    *state = (Transform){0};
}

TW_PLUGIN("transform", "1.1", Transform, transform_init, transform_shutdown);
