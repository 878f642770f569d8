/* The components of the `motion` plugin. */
#ifndef TICKWELL_PLUGINS_MOTION_H
#define TICKWELL_PLUGINS_MOTION_H

#include <tickwell.h>

/* In world units; x grows to the right and y downwards. */
typedef struct Position {
    float x, y;
} Position;

/* Units a second. */
typedef struct Velocity {
    float x, y;
} Velocity;

/* A singleton: the area around the origin that moving things stay in, by bouncing off its edges or
 * by wrapping round. A side of zero is endless. */
typedef struct MotionBounds {
    float width, height;
    bool wrap;
} MotionBounds;

TW_TYPE(Position, x, y);
TW_TYPE(Velocity, x, y);
TW_TYPE(MotionBounds, width, height, wrap);

#endif
