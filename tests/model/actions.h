/* Random calls, each made on the real world and on the reference. All may be made by handlers. */
#ifndef TESTS_MODEL_ACTIONS_H
#define TESTS_MODEL_ACTIONS_H

#include "model/subject.h"

typedef struct {
    int32_t n;
} Ping;
TW_TYPE(Ping, n);

/* Seeds the draws, and picks the components that this program favours. */
void actions_reset(unsigned long seed);

/* A number below `limit`. */
int draw(int limit);
void draw_scope(scope *terms, bool may_be_exact);

/* Spawns an entity without parts; null if the reference has no room. */
tw_entity act_spawn_bare(void);

/* One structural change, write, post or look-up. */
void act_on_entities(void);

/* Writes to every buffer in place. Not for observers: a removed batch would show it. */
void act_rewrite_buffers(void);

/* One clone, instance of a prefab, or loading or unloading of a scene. */
void act_on_scenes(void);

/* Sets a component to a new number, if the entity has it. */
void act_set_on(int who, component what);

#endif
