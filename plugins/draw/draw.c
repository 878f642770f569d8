/* Draws shapes, sprites and text, between where they were and where they are. */
#include "painter.h"

#include <math.h>
#include <string.h>

typedef struct {
    tw_query *shapes, *sprites, *texts, *cameras, *local_cameras, *tracked, *riders;
    float longest_step;
    tw_subscription subscriptions;
} Draw;

TW_OPAQUE_TYPE(Draw);

static bool aim_camera(const struct painter *painter, const tw_query *cameras)
{
    const tw_batch *batch = tw_first(painter->tw, cameras);

    if (!batch)
        return false;

    const Camera *camera = tw_read(batch, Camera);
    const Position at =
        painter_place(painter, tw_read(batch, Position), tw_read(batch, PreviousPosition), 0);
    tw_set_camera(painter->tw, &(tw_camera){at.x, at.y, camera->width, camera->height});
    tw_clear_frame(painter->tw, camera->background);
    tw_stop(batch);
    return true;
}

/* A paused world is shown as it is, so that a single step shows at once. */
static float alpha_of(tw_context *tw, const tw_batch *frame)
{
    return tw_paused(tw) ? 1 : frame->alpha;
}

/* Where a local entity would have been before the last step, had it come along with its ancestor in
 * the simulation. */
static PreviousPosition carried_from(tw_context *tw, tw_entity entity, Position at,
                                     const tw_type *offset)
{
    while (tw_has(tw, entity, tw_local) && tw_has_type(tw, entity, offset))
        entity = tw_parent(tw, entity);

    const Position *now = tw_get(tw, entity, Position);
    const PreviousPosition *before = tw_get(tw, entity, PreviousPosition);
    if (!now || !before || tw_has(tw, entity, tw_local))
        return draw_no_previous;
    return (PreviousPosition){at.x + before->x - now->x, at.y + before->y - now->y};
}

/* What `transform` holds to an entity that is drawn between two steps must be drawn so too. */
static void track_riders(tw_context *tw, const tw_query *riders)
{
    const tw_type *offset = tw_type_by_name(tw, "LocalPosition");

    for (const tw_batch *batch = offset ? tw_first(tw, riders) : NULL; batch;
         batch = tw_next(batch)) {
        const Position *position = tw_read(batch, Position);
        PreviousPosition *previous = tw_write(batch, PreviousPosition);

        if (!previous && tw_has_type(tw, batch->entities[0], offset))
            tw_add_many(tw, batch->entities, batch->count, PreviousPosition, NULL);
        for (size_t i = 0; previous && i < batch->count; i++)
            previous[i] = carried_from(tw, batch->entities[i], position[i], offset);
    }
}

static void aim(tw_context *tw, const tw_batch *frame)
{
    const Draw *draw = tw_state(tw, Draw);
    const struct painter painter = {
        .tw = tw, .alpha = alpha_of(tw, frame), .longest_step = draw->longest_step};

    if (!tw_system_enabled(tw, "paint"))
        return;
    track_riders(tw, draw->riders);
    if (!aim_camera(&painter, draw->local_cameras))
        aim_camera(&painter, draw->cameras);
}

static void paint(tw_context *tw, const tw_batch *frame)
{
    const Draw *draw = tw_state(tw, Draw);
    struct painter painter = {
        .tw = tw, .alpha = alpha_of(tw, frame), .longest_step = draw->longest_step};

    if (!tw_frame(tw, NULL, NULL))
        return;
    for (painter.layer = INT8_MIN; painter.layer != NO_LAYER; painter.layer = painter.next_layer) {
        painter.next_layer = NO_LAYER;
        for (const tw_batch *batch = tw_first(tw, draw->shapes); batch; batch = tw_next(batch))
            paint_shapes(&painter, batch);
        for (const tw_batch *batch = tw_first(tw, draw->sprites); batch; batch = tw_next(batch))
            paint_sprites(&painter, batch);
        for (const tw_batch *batch = tw_first(tw, draw->texts); batch; batch = tw_next(batch))
            paint_texts(&painter, batch);
    }
    painter_flush(&painter);
}

static void remember_positions(tw_context *tw, const tw_events *events TW_UNUSED)
{
    const tw_query *tracked = tw_state(tw, Draw)->tracked;

    _Static_assert(sizeof(Position) == sizeof(PreviousPosition), "they are copied as columns");
    for (const tw_batch *batch = tw_first(tw, tracked); batch; batch = tw_next(batch)) {
        memcpy(tw_write(batch, PreviousPosition), tw_read(batch, Position),
               batch->count * sizeof(Position));
    }
}

static void start_tracking(tw_context *tw, const tw_batch *batch)
{
    tw_add_many(tw, batch->entities, batch->count, PreviousPosition, NULL);
}

static tw_status draw_init(tw_context *tw)
{
    Draw *draw = tw_state(tw, Draw);

    tw_config_local(tw, "longest_step");
    draw->longest_step = (float)tw_config_number_between(tw, "longest_step", 1e18, 0, INFINITY);
    tw_component(tw, Position);
    tw_component(tw, Velocity);
    tw_component(tw, Shape);
    tw_component(tw, Sprite);
    tw_component(tw, Camera);
    tw_component_with(tw, PreviousPosition, TW_TRANSIENT);
    tw_component(tw, tw_image);
    tw_component(tw, tw_atlas);
    tw_component(tw, tw_flip);
    tw_component(tw, tw_animation);
    tw_component(tw, tw_text);
    draw->shapes = tw_query_new(tw, "Shape, Position, ?PreviousPosition");
    draw->sprites = tw_query_new(tw, "Sprite, Position, ?PreviousPosition, ?Velocity, ?tw_image, "
                                     "?tw_atlas, ?tw_flip, ?tw_animation");
    draw->texts = tw_query_new(tw, "tw_text, ?Position, ?PreviousPosition");
    draw->cameras = tw_query_new(tw, "Camera, ?Position, ?PreviousPosition");
    draw->local_cameras = tw_query_new(tw, "tw_local, Camera, ?Position, ?PreviousPosition");
    draw->riders = tw_query_new(tw, "tw_local, Position, ?mut PreviousPosition");
    draw->tracked = tw_query_new(tw, "Position, mut PreviousPosition");
    draw->subscriptions = tw_group(tw);
    tw_gather(tw, draw->subscriptions,
              tw_observe(tw, TW_ADDED,
                         "Position, Shape | Sprite | tw_text | Camera, !PreviousPosition",
                         start_tracking));
    tw_gather(tw, draw->subscriptions,
              tw_subscribe(tw, TW_FIXED_UPDATE_STARTED, remember_positions));
    tw_gather(tw, draw->subscriptions,
              tw_subscribe(tw, TW_DESERIALIZE_COMPLETED, remember_positions));
    tw_system(tw, "animate", TW_FIXED, "mut tw_animation", animate);
    tw_system(tw, "animate_local", TW_UPDATE, "tw_local, mut tw_animation", animate);
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "aim", .phase = TW_RENDER, .run = aim,
                                   .before = "paint"));
    return tw_system(tw, "paint", TW_RENDER, NULL, paint);
}

static void draw_shutdown(tw_context *tw)
{
    tw_dispose(tw, tw_state(tw, Draw)->subscriptions);
}

TW_PLUGIN("draw", "1.1", Draw, draw_init, draw_shutdown);
