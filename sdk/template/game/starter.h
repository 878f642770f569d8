/* The components of the starter game, for its tests too. scene.json gives the values. */
#pragma once
#include <tickwell/plugins/draw.h>

/* All that the simulation knows of the player. */
typedef struct {
    float steer; /* from -1 (left) to 1 */
    bool fire, start;
} Controls;

typedef struct {
    float speed;
    int32_t reload, wait; /* in steps */
    tw_entity gun;
} Ship;

typedef struct {
    int32_t points;
} Score;

TW_TYPE(Controls, steer, fire, start);
TW_TYPE(Ship, speed, reload, wait, gun);
TW_TYPE(Score, points);
TW_TAG(Bullet);
TW_TAG(Raider);

/* The screens. The global entity has one of them, and world.ini says what runs in each. */
TW_TAG(Menu);
TW_TAG(Playing);
