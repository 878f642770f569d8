/* The component of the `spawner` plugin. */
#ifndef TICKWELL_PLUGINS_SPAWNER_H
#define TICKWELL_PLUGINS_SPAWNER_H

#include <tickwell.h>

/* Instantiates a prefab around the entity's Position, or around the origin if it has none. */
typedef struct Spawner {
    char prefab[32];
    float rate;   /* entities a second */
    float due;    /* how many are owed: `rate` adds to it, and a whole number here is a burst */
    float radius; /* of the disc in which they get their Position */
    float speed;  /* outwards, at the disc's edge; it is added to their Velocity */
} Spawner;

TW_TYPE(Spawner, prefab, rate, due, radius, speed);

#endif
