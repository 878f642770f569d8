/* A scene that has been read and checked, and is ready to spawn. Zeroed is empty. */
#pragma once
#include "scene/selection.h"
#include "scene/tree.h"

/* What a prefab's entity field holds for an entry, until the spawn. */
static inline tw_entity plan_reference(uint32_t entry)
{
    return (tw_entity){entry, UINT32_MAX - 1};
}

static inline bool is_node_reference(tw_entity entity)
{
    return is_tree_reference(entity) || tw_same(entity, plan_reference(entity.index));
}

/* The text belongs to whoever filled the plan in. */
struct scene_plan {
    const char *name; /* may be null */
    /* If the scene is loaded already, its id: it then knows only of those before it. */
    uint64_t loaded_as;
    const struct selection *selection; /* null unless the text is an excerpt */
    struct tree entries;
    ARRAY(struct tree) prefabs;
};

/* That of the entry with this place among those of the text. */
static inline struct portion plan_portion(const struct scene_plan *plan, size_t entry)
{
    return plan->selection && entry < plan->selection->portions.count
               ? plan->selection->portions.items[entry]
               : (struct portion){0, MAX_TREE_ENTITIES};
}

/* Queues the entities, and gives the prefabs the handles of the entries that they refer to. No
 * handle is issued unless every archetype exists. After a failure the caller takes back what is
 * queued. */
tw_status plan_spawn(struct scene_plan *plan, tw_context *tw, struct error *error);

void plan_free(struct scene_plan *plan);
