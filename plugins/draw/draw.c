/* Draws shapes and sprites, between where they were and where they are. */
#include <math.h>
#include <string.h>
#include <tickwell/plugins/draw.h>

enum { CHUNK = 256, NO_LAYER = INT8_MAX + 1 };

typedef struct {
    tw_query *shapes, *sprites, *cameras, *tracked;
    float longest_step;
    tw_subscription subscriptions;
} Draw;

TW_OPAQUE_TYPE(Draw);

/* One sweep over the entities draws one layer, and finds the next. Like items that follow each
 * other wait here, to be drawn in one call. */
struct painter {
    tw_context *tw;
    float alpha;
    float longest_step;
    int layer, next_layer;
    tw_drawing_kind kind;
    char image[sizeof draw_default_sprite.image + 1];
    size_t count;
    union {
        tw_circle circles[CHUNK];
        tw_rectangle rectangles[CHUNK];
        tw_sprite sprites[CHUNK];
    };
};

static void flush(struct painter *painter)
{
    if (painter->count == 0)
        return;
    if (painter->kind == TW_DRAW_CIRCLES)
        tw_draw_circles(painter->tw, TW_IN_WORLD, painter->circles, painter->count);
    else if (painter->kind == TW_DRAW_RECTANGLES)
        tw_draw_rectangles(painter->tw, TW_IN_WORLD, painter->rectangles, painter->count);
    else
        tw_draw_sprites(painter->tw, TW_IN_WORLD, painter->image, painter->sprites, painter->count);
    painter->count = 0;
}

/* The index for one more item of a kind. */
static size_t next_item(struct painter *painter, tw_drawing_kind kind)
{
    if (kind != painter->kind || painter->count == CHUNK)
        flush(painter);
    painter->kind = kind;
    return painter->count++;
}

static bool is_due(struct painter *painter, int layer)
{
    if (layer > painter->layer && layer < painter->next_layer)
        painter->next_layer = layer;
    return layer == painter->layer;
}

static Position place_of(const struct painter *painter, const Position *position,
                         const PreviousPosition *previous, size_t row)
{
    const Position now = position[row];

    if (!previous)
        return now;

    const float x = now.x - previous[row].x;
    const float y = now.y - previous[row].y;
    if (!(x * x + y * y <= painter->longest_step * painter->longest_step))
        return now;
    return (Position){previous[row].x + x * painter->alpha, previous[row].y + y * painter->alpha};
}

static void paint_shapes(struct painter *painter, const tw_batch *batch)
{
    const Shape *shapes = tw_read(batch, Shape);
    const Position *position = tw_read(batch, Position);
    const PreviousPosition *previous = tw_read(batch, PreviousPosition);

    for (size_t i = 0; i < batch->count; i++) {
        const Shape *shape = &shapes[i];

        if (!is_due(painter, shape->layer))
            continue;

        const Position at = place_of(painter, position, previous, i);
        if (shape->radius > 0) {
            painter->circles[next_item(painter, TW_DRAW_CIRCLES)] =
                (tw_circle){at.x, at.y, shape->radius, shape->colour};
        } else {
            painter->rectangles[next_item(painter, TW_DRAW_RECTANGLES)] = (tw_rectangle){
                at.x, at.y, shape->width, shape->height, shape->angle, shape->colour};
        }
    }
}

static void paint_sprites(struct painter *painter, const tw_batch *batch)
{
    const Sprite *sprites = tw_read(batch, Sprite);
    const Position *position = tw_read(batch, Position);
    const PreviousPosition *previous = tw_read(batch, PreviousPosition);
    const Velocity *velocity = tw_read(batch, Velocity);

    for (size_t i = 0; i < batch->count; i++) {
        const Sprite *sprite = &sprites[i];

        if (!is_due(painter, sprite->layer) || !sprite->image[0])
            continue;
        if (strncmp(painter->image, sprite->image, sizeof sprite->image) != 0) {
            flush(painter);
            memcpy(painter->image, sprite->image, sizeof sprite->image);
        }

        const Position at = place_of(painter, position, previous, i);
        const float heading =
            sprite->faces_velocity && velocity ? atan2f(velocity[i].y, velocity[i].x) : 0;
        painter->sprites[next_item(painter, TW_DRAW_SPRITES)] = (tw_sprite){
            .x = at.x,
            .y = at.y,
            .width = sprite->width,
            .height = sprite->height,
            .angle = sprite->angle + heading,
            .tint = sprite->tint,
        };
    }
}

static void aim_camera(const struct painter *painter, const tw_query *cameras)
{
    const tw_batch *batch = tw_first(painter->tw, cameras);

    if (!batch)
        return;

    const Camera *camera = tw_read(batch, Camera);
    const Position *position = tw_read(batch, Position);
    const Position at = position ? place_of(painter, position, tw_read(batch, PreviousPosition), 0)
                                 : (Position){0, 0};
    tw_set_camera(painter->tw, &(tw_camera){at.x, at.y, camera->width, camera->height});
    tw_clear_frame(painter->tw, camera->background);
    tw_stop(batch);
}

static void paint(tw_context *tw, const tw_batch *frame)
{
    const Draw *draw = tw_state(tw, Draw);
    /* A paused world is shown as it is, so that a single step shows at once. */
    struct painter painter = {
        .tw = tw, .alpha = tw_paused(tw) ? 1 : frame->alpha, .longest_step = draw->longest_step};

    aim_camera(&painter, draw->cameras);
    if (!tw_frame(tw, NULL, NULL))
        return;
    for (painter.layer = INT8_MIN; painter.layer != NO_LAYER; painter.layer = painter.next_layer) {
        painter.next_layer = NO_LAYER;
        for (const tw_batch *batch = tw_first(tw, draw->shapes); batch; batch = tw_next(batch))
            paint_shapes(&painter, batch);
        for (const tw_batch *batch = tw_first(tw, draw->sprites); batch; batch = tw_next(batch))
            paint_sprites(&painter, batch);
    }
    flush(&painter);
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

    draw->longest_step = (float)tw_config_number_between(tw, "longest_step", 1e18, 0, INFINITY);
    tw_component(tw, Position);
    tw_component(tw, Velocity);
    tw_component(tw, Shape);
    tw_component(tw, Sprite);
    tw_component(tw, Camera);
    tw_component_with(tw, PreviousPosition, TW_TRANSIENT);
    draw->shapes = tw_query_new(tw, "Shape, Position, ?PreviousPosition");
    draw->sprites = tw_query_new(tw, "Sprite, Position, ?PreviousPosition, ?Velocity");
    draw->cameras = tw_query_new(tw, "Camera, ?Position, ?PreviousPosition");
    draw->tracked = tw_query_new(tw, "Position, mut PreviousPosition");
    draw->subscriptions = tw_group(tw);
    tw_gather(tw, draw->subscriptions,
              tw_observe(tw, TW_ADDED, "Position, Shape | Sprite | Camera, !PreviousPosition",
                         start_tracking));
    tw_gather(tw, draw->subscriptions,
              tw_subscribe(tw, TW_FIXED_UPDATE_STARTED, remember_positions));
    tw_gather(tw, draw->subscriptions,
              tw_subscribe(tw, TW_DESERIALIZE_COMPLETED, remember_positions));
    return tw_system(tw, "paint", TW_RENDER, NULL, paint);
}

static void draw_shutdown(tw_context *tw)
{
    tw_dispose(tw, tw_state(tw, Draw)->subscriptions);
}

TW_PLUGIN("draw", "1.0", Draw, draw_init, draw_shutdown);
