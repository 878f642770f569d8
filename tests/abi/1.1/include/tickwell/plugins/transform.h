/* The component of the `transform` plugin. */
#ifndef TICKWELL_PLUGINS_TRANSFORM_H
#define TICKWELL_PLUGINS_TRANSFORM_H

#include <tickwell/plugins/motion.h>

/* The submission that adds it, and then each fixed step, sets the entity's Position to its parent's
 * plus this. Without a parent that has a Position, it counts from the origin. */
typedef struct LocalPosition {
    float x, y;
} LocalPosition;

TW_TYPE(LocalPosition, x, y);

#endif
