/* Computes world positions from local ones, parents before their children. */
#include <stdlib.h>
#include <string.h>
#include <tickwell/plugins/transform.h>

/* Ahead of other observers, so that they find a new entity in its place. */
enum { NOTING_PRIORITY = INT32_MIN, PLACING_PRIORITY };

/* An entity that has just got both components. */
struct arrival {
    tw_entity entity;
    bool is_below_another;
};

typedef struct {
    tw_subscription subscriptions;
    struct arrival *arrivals; /* of one pass */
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

static void propagate(tw_context *tw, const tw_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        const tw_entity entity = batch->entities[i];

        if (!is_placed_here(tw, tw_parent(tw, entity)) && tw_has(tw, entity, Position))
            place_tree(tw, entity);
    }
}

/* A tree may arrive in several batches, children first, so all are noted before any is placed. */
static void note_arrivals(tw_context *tw, const tw_batch *batch)
{
    Transform *state = tw_state(tw, Transform);

    if (state->count + batch->count > state->capacity) {
        const size_t capacity = 2 * state->count + batch->count;
        struct arrival *arrivals = realloc(state->arrivals, capacity * sizeof *arrivals);

        if (!arrivals) {
            tw_fail(tw, "out of memory for %zu new entities", state->count + batch->count);
            return;
        }
        state->arrivals = arrivals;
        state->capacity = capacity;
    }
    for (size_t i = 0; i < batch->count; i++) {
        if (is_placed_here(tw, batch->entities[i]))
            state->arrivals[state->count++] = (struct arrival){batch->entities[i], false};
    }
}

static int by_index(const void *a, const void *b)
{
    const uint32_t first = ((const struct arrival *)a)->entity.index;
    const uint32_t second = ((const struct arrival *)b)->entity.index;

    return (first > second) - (first < second);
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
    const tw_subscription group = tw_state(tw, Transform)->subscriptions = tw_group(tw);

    tw_component(tw, Position);
    tw_component(tw, LocalPosition);
    tw_gather(tw, group, tw_observe(tw, TW_ADDED, "LocalPosition, !Position", give_position));
    tw_gather(tw, group,
              tw_observe(tw, TW_ADDED, "tw_local, LocalPosition, !Position", give_position));
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "propagate_local", .phase = TW_RENDER,
                                   .query = "tw_local, LocalPosition", .run = propagate_local,
                                   .before = "?draw.aim"));
    tw_gather(tw, group, on_arrival(tw, "note_arrivals", note_arrivals, NOTING_PRIORITY));
    tw_gather(tw, group, on_arrival(tw, "place_arrivals", place_arrivals, PLACING_PRIORITY));
    return tw_register_system(tw, TW_DESC(tw_system_desc, .name = "propagate", .run = propagate,
                                          .query = "LocalPosition, ?mut Position",
                                          .after = "?motion.move, ?motion.confine"));
}

static void transform_shutdown(tw_context *tw)
{
    Transform *state = tw_state(tw, Transform);

    tw_dispose(tw, state->subscriptions);
    free(state->arrivals);
    *state = (Transform){0};
}

TW_PLUGIN("transform", "1.0", Transform, transform_init, transform_shutdown);
