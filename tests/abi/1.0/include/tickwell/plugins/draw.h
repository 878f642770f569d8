/* The components of the `draw` plugin. An entity is drawn if it has a Position and a Shape or a
 * Sprite: lower layers first and, within a layer, shapes before sprites. */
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

typedef struct Sprite {
    char image[32];
    float width, height, angle;
    tw_colour tint;
    int8_t layer;
    bool faces_velocity; /* turns the image's right side towards the entity's Velocity */
} Sprite;

/* Clears the frame, and shows this area around the entity's Position or the origin. */
typedef struct Camera {
    float width, height;
    tw_colour background;
} Camera;

/* Transient: the Position before the last fixed step. The plugin adds it to what it draws. Its x
 * is NaN while there is nothing to interpolate from; set it so after a jump. */
typedef struct PreviousPosition {
    float x, y;
} PreviousPosition;

static const Shape draw_default_shape TW_UNUSED = {0, 1, 1, 0, {255, 255, 255, 255}, 0};
static const Sprite draw_default_sprite TW_UNUSED = {"", 1, 1, 0, {255, 255, 255, 255}, 0, false};
static const PreviousPosition draw_no_previous TW_UNUSED = {__builtin_nanf(""), 0};

TW_TYPE_DEFAULTS(Shape, draw_default_shape, radius, width, height, angle, colour.red, colour.green,
                 colour.blue, colour.alpha, layer);
TW_TYPE_DEFAULTS(Sprite, draw_default_sprite, image, width, height, angle, tint.red, tint.green,
                 tint.blue, tint.alpha, layer, faces_velocity);
TW_TYPE(Camera, width, height, background.red, background.green, background.blue, background.alpha);
TW_TYPE_DEFAULTS(PreviousPosition, draw_no_previous, x, y);

#endif
