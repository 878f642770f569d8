/* The components and events of the starter plugin, for its tests and for other plugins. */
#pragma once
#include <tickwell.h>

typedef struct {
    float height;
    float speed; /* upwards */
} Ball;

/* Posted to a ball that has hit the ground. */
typedef struct {
    float speed;
} Bounce;

TW_TYPE(Ball, height, speed);
TW_TYPE(Bounce, speed);
