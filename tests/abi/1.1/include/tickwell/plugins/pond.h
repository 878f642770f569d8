/* The components of the `pond` plugin. */
#ifndef TICKWELL_PLUGINS_POND_H
#define TICKWELL_PLUGINS_POND_H

#include <tickwell/plugins/motion.h>

/* On every live fish. */
TW_TAG(Fish);

/* A partition. Only hungry fish look for food. */
TW_TAG(Fed);
TW_TAG(Hungry);

/* A fish starves at 0, grows hungry at one half, and is fed at 1. */
typedef struct Energy {
    float level;
} Energy;

/* The Velocity that a fish or a hunter is turning towards. */
typedef struct Course {
    float x, y;
} Course;

/* The food that a fish is after. It wants it first, and may then reserve it. */
typedef struct Meal {
    tw_entity food;
    bool reserved;
} Meal;

/* On food that a fish has reserved, which hides it from the others. */
TW_TAG(Reserved);

/* A crumb, and the energy of eating it. */
typedef struct Food {
    float energy;
    tw_entity reserved_by;
} Food;

/* A predator, which lunges at fish and then rests. */
typedef struct Hunter {
    tw_entity prey; /* the fish that it is lunging at */
    Position aim;   /* where that fish was when the step began */
    int32_t rest;   /* steps until it may lunge again */
} Hunter;

/* A cleanup component: a fish's place in the pond, which is free some steps after its death. */
typedef struct Slot {
    int32_t steps_dead;
    Position grave;
    bool caught;
} Slot;

/* A singleton. The first two are counts of the present, the others since the start. */
typedef struct Census {
    uint64_t fish, hungry;
    uint64_t born, starved, caught;
    uint64_t meals;    /* eaten */
    uint64_t released; /* meals that were still reserved when their fish died */
    uint64_t clicks;
} Census;

TW_TYPE(Energy, level);
TW_TYPE(Course, x, y);
TW_TYPE(Meal, food, reserved);
TW_TYPE(Food, energy, reserved_by);
TW_TYPE(Hunter, prey, aim.x, aim.y, rest);
TW_TYPE(Slot, steps_dead, grave.x, grave.y, caught);
TW_TYPE(Census, fish, hungry, born, starved, caught, meals, released, clicks);

#endif
