#include "painter.h"

void painter_flush(struct painter *painter)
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

size_t painter_next_item(struct painter *painter, tw_drawing_kind kind)
{
    if (kind != painter->kind || painter->count == CHUNK)
        painter_flush(painter);
    painter->kind = kind;
    return painter->count++;
}

bool painter_is_due(struct painter *painter, int layer)
{
    if (layer > painter->layer && layer < painter->next_layer)
        painter->next_layer = layer;
    return layer == painter->layer;
}

Position painter_place(const struct painter *painter, const Position *position,
                       const PreviousPosition *previous, size_t row)
{
    const Position now = position ? position[row] : (Position){0, 0};

    if (!position || !previous)
        return now;

    const float x = now.x - previous[row].x;
    const float y = now.y - previous[row].y;
    if (!(x * x + y * y <= painter->longest_step * painter->longest_step))
        return now;
    return (Position){previous[row].x + x * painter->alpha, previous[row].y + y * painter->alpha};
}

void paint_shapes(struct painter *painter, const tw_batch *batch)
{
    const Shape *shapes = tw_read(batch, Shape);
    const Position *position = tw_read(batch, Position);
    const PreviousPosition *previous = tw_read(batch, PreviousPosition);

    for (size_t i = 0; i < batch->count; i++) {
        const Shape *shape = &shapes[i];

        if (!painter_is_due(painter, shape->layer))
            continue;

        const Position at = painter_place(painter, position, previous, i);
        if (shape->radius > 0) {
            painter->circles[painter_next_item(painter, TW_DRAW_CIRCLES)] =
                (tw_circle){at.x, at.y, shape->radius, shape->colour};
        } else {
            painter->rectangles[painter_next_item(painter, TW_DRAW_RECTANGLES)] = (tw_rectangle){
                at.x, at.y, shape->width, shape->height, shape->angle, shape->colour};
        }
    }
}
