/* The loaded scenes, and the prefabs that they put in force. Zeroed is empty. */
#pragma once
#include "world/prefab.h"

#include <tickwell/scenes.h>

struct loaded_scene {
    uint64_t id;
    const char *name;      /* in the world's pool */
    entity_array entities; /* as they were spawned; some may have died */
    ARRAY(struct prefab *) prefabs;
};

struct scene_list {
    ARRAY(struct loaded_scene) scenes; /* oldest first */
    struct map in_force;               /* names to prefabs */
    uint64_t last_id;
};

/* Null if it is not loaded. Scenes move when the list changes. */
struct loaded_scene *scene_list_find(const struct scene_list *list, tw_scene scene);

/* Gives a prefab to the newest scene. Without memory, or for null, frees it and returns false. */
bool scene_list_add_prefab(struct scene_list *list, struct prefab *prefab);

/* Withdraws a scene's prefabs after the first `kept`; those that they hid come back in force. */
void scene_list_drop_prefabs(struct scene_list *list, struct loaded_scene *scene, size_t kept);
void scene_list_remove(struct scene_list *list, struct loaded_scene *scene);

static inline struct prefab *scene_list_prefab(const struct scene_list *list, const char *name)
{
    return map_get_text(&list->in_force, name);
}

/* Walks the prefabs in force, in order of definition. Start with a zeroed walk. */
struct prefab_walk {
    size_t scene;
    size_t prefab;
};
struct prefab *scene_list_next_prefab(const struct scene_list *list, struct prefab_walk *walk);

void scene_list_suggest_prefab(const struct scene_list *list, struct suggestion *suggestion);
void scene_list_forget_recipes(const struct scene_list *list);

/* As prefab_judge, for all of them. */
bool scene_list_judge(const struct scene_list *list, struct loader *loader);

void scene_list_write(const struct scene_list *list, struct writer *writer);
/* Fills an empty list, which must be freed after a failure too. Names go in `pool`; `types` is
 * as for prefab_read. */
bool scene_list_read(struct scene_list *list, struct reader *reader, struct map *pool,
                     struct types *types);

void scene_list_free(struct scene_list *list);
