/* What a name in a scene refers to: a relative, an entry, or an entity of an earlier scene. */
#pragma once
#include "reflect/json_place.h"
#include "scene/plan.h"

struct references {
    tw_world *world;
    const struct tree *entries;
    uint64_t loaded_as;                /* as in the plan */
    const struct selection *selection; /* likewise */
    struct map roots;   /* the names of the entries without a parent node, to their numbers */
    struct map earlier; /* entity indices, plus one, to scene ids; filled when first needed */
    byte_array names;   /* of the path that is being followed, each with its end */
};

/* Finds what `name` means to a node of the entries or of a prefab: a tree_reference, a
 * plan_reference if a prefab names an entry, or a handle. */
tw_status references_find(struct references *references, const struct tree *tree, uint32_t node,
                          const char *name, const struct place *place, tw_entity *found,
                          struct error *error);

/* Refuses a name that no entry has, with a suggestion. */
tw_status references_refuse(const struct references *references, const char *name,
                            const struct place *place, struct error *error);

void references_free(struct references *references);
