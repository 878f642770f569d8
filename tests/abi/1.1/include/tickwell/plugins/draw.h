/* The components of the `draw` plugin. An entity is drawn if it has a Position and a Shape or a
 * Sprite, or if it has a tw_text: lower layers first and, within a layer, shapes, then sprites,
 * then text. */
#ifndef TICKWELL_PLUGINS_DRAW_H
#define TICKWELL_PLUGINS_DRAW_H

#include <tickwell/plugins/motion.h>
#include <tickwell/renderer.h>

/* A circle if it has a radius; otherwise a rectangle. */
typedef struct Shape {
    float radius;
    float width, height, angle;
    tw_colour colour;
    int8_t layer;
} Shape;

/* An image that the renderer knows, centred on the Position and scaled to a size in world units. */
typedef struct Sprite {
    char image[32];
    float width, height, angle;
    tw_colour tint;
    int8_t layer;
    bool faces_velocity; /* turns the image's right side towards the entity's Velocity */
} Sprite;

/* The next four go beside a Sprite. Since 1.1. */

/* A longer name, in place of the Sprite's `image`. */
typedef struct tw_image {
    char name[256];
} tw_image;

/* Shows a rectangle of the image, in its pixels; a width or height of zero reaches to its edge.
 * That is frame 0. Further frames of that size follow to the right, and then in rows below that
 * start at the same x. After the last whole one they start again. */
typedef struct tw_atlas {
    uint16_t x, y, width, height;
    uint32_t frame;
} tw_atlas;

/* Mirrors the image before it is turned: `x` swaps left and right, `y` top and bottom. */
typedef struct tw_flip {
    bool x, y;
} tw_flip;

/* Steps through frames of the tw_atlas, from its `frame` on. */
typedef struct tw_animation {
    uint32_t frames;
    float rate;      /* frames a second; below zero, backwards */
    double progress; /* in frames, from 0 to `frames`; each step, or if local each frame, advances
                        it */
    bool once;       /* stay on the last frame, with `progress` at `frames`, rather than repeat */
} tw_animation;

/* UTF-8 text at the entity's Position, or at the origin. The anchor is the point of the text that
 * goes there, from 0 (left, top) to 1 (right, bottom); its x also aligns the lines. Since 1.1. */
typedef struct tw_text {
    char text[256];
    float size;
    float anchor_x, anchor_y;
    tw_colour colour;
    int8_t layer;
    /* Size and Position are in pixels, and Position counts from the anchor's point of the frame. */
    bool on_screen;
} tw_text;

/* Clears the frame, and shows this area around the entity's Position or the origin. A local one
 * wins over any other. */
typedef struct Camera {
    float width, height;
    tw_colour background;
} Camera;

/* Transient: the Position before the last fixed step. The plugin adds it to what it draws. Its x
 * is NaN while there is nothing to interpolate from; set it so after a jump. */
typedef struct PreviousPosition {
    float x, y;
} PreviousPosition;

/* The defaults of the components above. */
static const Shape draw_default_shape TW_UNUSED = {0, 1, 1, 0, {255, 255, 255, 255}, 0};
static const Sprite draw_default_sprite TW_UNUSED = {"", 1, 1, 0, {255, 255, 255, 255}, 0, false};
static const tw_animation tw_default_animation_ TW_UNUSED = {1, 10, 0, false};
static const tw_text tw_default_text_ TW_UNUSED = {"", 16,   0.5F, 0.5F, {255, 255, 255, 255},
                                                   0,  false};
static const PreviousPosition draw_no_previous TW_UNUSED = {__builtin_nanf(""), 0};

TW_TYPE_DEFAULTS(Shape, draw_default_shape, radius, width, height, angle, colour.red, colour.green,
                 colour.blue, colour.alpha, layer);
TW_TYPE_DEFAULTS(Sprite, draw_default_sprite, image, width, height, angle, tint.red, tint.green,
                 tint.blue, tint.alpha, layer, faces_velocity);
TW_TYPE(tw_image, name);
TW_TYPE(tw_atlas, x, y, width, height, frame);
TW_TYPE(tw_flip, x, y);
TW_TYPE_DEFAULTS(tw_animation, tw_default_animation_, frames, rate, progress, once);
TW_TYPE_DEFAULTS(tw_text, tw_default_text_, text, size, anchor_x, anchor_y, colour.red,
                 colour.green, colour.blue, colour.alpha, layer, on_screen);
TW_TYPE(Camera, width, height, background.red, background.green, background.blue, background.alpha);
TW_TYPE_DEFAULTS(PreviousPosition, draw_no_previous, x, y);

#endif
