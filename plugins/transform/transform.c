/* Computes world positions from local ones, parents before their children. */
#include <tickwell/plugins/transform.h>

typedef struct {
    tw_subscription unplaced;
} Transform;

TW_OPAQUE_TYPE(Transform);

static bool is_placed_here(tw_context *tw, tw_entity entity)
{
    return tw_has(tw, entity, LocalPosition) && tw_has(tw, entity, Position);
}

static void place(tw_context *tw, tw_entity entity)
{
    const LocalPosition *local = tw_get(tw, entity, LocalPosition);
    const Position *parent = tw_get(tw, tw_parent(tw, entity), Position);
    const Position base = parent ? *parent : (Position){0, 0};

    tw_set(tw, entity, Position, &(Position){base.x + local->x, base.y + local->y});
}

/* The first that this plugin places among `entity` and its later siblings, or null. */
static tw_entity first_placed(tw_context *tw, tw_entity entity)
{
    while (!tw_is_null(entity) && !is_placed_here(tw, entity))
        entity = tw_next_sibling(tw, entity);
    return entity;
}

/* Depth first, finding the way back by the parent links, so that depth costs no memory. */
static tw_entity next_below(tw_context *tw, tw_entity top, tw_entity entity)
{
    tw_entity next = first_placed(tw, tw_first_child(tw, entity));

    for (; tw_is_null(next) && !tw_same(entity, top); entity = tw_parent(tw, entity))
        next = first_placed(tw, tw_next_sibling(tw, entity));
    return next;
}

static void propagate(tw_context *tw, const tw_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        const tw_entity top = batch->entities[i];

        if (is_placed_here(tw, tw_parent(tw, top)))
            continue;
        for (tw_entity entity = top; !tw_is_null(entity); entity = next_below(tw, top, entity))
            place(tw, entity);
    }
}

/* An entity with nowhere to keep its place would cut its descendants off from their ancestors. */
static void give_position(tw_context *tw, const tw_batch *batch)
{
    tw_add_many(tw, batch->entities, batch->count, Position, NULL);
}

static tw_status transform_init(tw_context *tw)
{
    tw_component(tw, Position);
    tw_component(tw, LocalPosition);
    tw_state(tw, Transform)->unplaced =
        tw_observe(tw, TW_ADDED, "LocalPosition, !Position", give_position);
    return tw_register_system(tw, TW_DESC(tw_system_desc, .name = "propagate", .run = propagate,
                                          .query = "LocalPosition, mut Position",
                                          .after = "?motion.move, ?motion.confine"));
}

static void transform_shutdown(tw_context *tw)
{
    tw_dispose(tw, tw_state(tw, Transform)->unplaced);
}

TW_PLUGIN("transform", "1.0", Transform, transform_init, transform_shutdown);
