/* Paints one frame, layer by layer. */
#pragma once
#include <tickwell/plugins/draw.h>

enum { CHUNK = 256, NO_LAYER = INT8_MAX + 1 };

/* One sweep over the entities draws one layer, and finds the next. Like items that follow each
 * other wait here, to be drawn in one call. */
struct painter {
    tw_context *tw;
    float alpha;
    float longest_step;
    int layer, next_layer;
    tw_drawing_kind kind;
    char image[sizeof(tw_image) + 1];
    bool image_is_measured;
    tw_extent image_size;
    size_t count;
    union {
        tw_circle circles[CHUNK];
        tw_rectangle rectangles[CHUNK];
        tw_sprite sprites[CHUNK];
    };
};

/* Draws what is waiting. */
void painter_flush(struct painter *painter);

/* The index for one more item of a kind. */
size_t painter_next_item(struct painter *painter, tw_drawing_kind kind);

/* Whether this sweep draws that layer. */
bool painter_is_due(struct painter *painter, int layer);

/* Where a row is in this frame; the origin if `position` is null. */
Position painter_place(const struct painter *painter, const Position *position,
                       const PreviousPosition *previous, size_t row);

/* Each paints the rows of a batch that are in this sweep's layer. */
void paint_shapes(struct painter *painter, const tw_batch *batch);
void paint_sprites(struct painter *painter, const tw_batch *batch);
void paint_texts(struct painter *painter, const tw_batch *batch);

/* Advances the animations of a batch. */
void animate(tw_context *tw, const tw_batch *batch);
