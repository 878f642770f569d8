/* A scene that has been read and checked, and is ready to spawn. Zeroed is empty. */
#pragma once
#include "scene/recipe.h"

/* Until the spawn, an entity field or a parent holds the number of an entry, under a generation
 * that no real handle has. */
static inline tw_entity plan_reference(size_t entry)
{
    return (tw_entity){(uint32_t)entry, UINT32_MAX};
}

struct plan_entry {
    const char *name;
    struct recipe recipe;
    tw_entity parent;
    uint32_t count; /* of entities */
    bool is_global;
};

struct plan_prefab {
    const char *name;
    struct recipe recipe;
};

/* The text belongs to whoever filled the plan in. */
struct scene_plan {
    const char *name; /* may be null */
    ARRAY(struct plan_entry) entries;
    ARRAY(struct plan_prefab) prefabs;
};

/* Queues the entities, and replaces the references in all the recipes with their handles. No handle
 * is issued unless every archetype exists. After a failure the caller takes back what is queued. */
tw_status plan_spawn(struct scene_plan *plan, tw_context *tw, struct error *error);

void plan_free(struct scene_plan *plan);
