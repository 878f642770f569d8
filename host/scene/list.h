/* The loaded scenes, and the prefabs that they put in force. Zeroed is empty. */
#pragma once
#include "base/sorted_list.h"
#include "scene/prefab.h"

#include <tickwell/scenes.h>

/* A prefab, in a chain with the others of its name. The newest is in force. */
struct prefab_definition {
    struct prefab *prefab;
    uint64_t scene;
    struct prefab_definition *older;
    struct prefab_definition *newer;
};

typedef ARRAY(struct prefab *) prefab_array;

struct loaded_scene {
    struct sorted_node node;
    uint64_t id;
    const char *name;      /* in the world's pool */
    entity_array entities; /* as they were spawned or added; some may have died */
    struct map members;    /* their handles, from the first that is added */
    ARRAY(struct prefab_definition *) prefabs;
};

struct scene_list {
    struct sorted_list scenes; /* oldest first */
    struct map in_force;       /* names to definitions */
    uint64_t last_id;
};

/* Adds an empty scene, whose id is the highest yet. Null without memory. */
struct loaded_scene *scene_list_add(struct scene_list *list, uint64_t id, const char *name);

/* These give null if there is no such scene. */
static inline struct loaded_scene *scene_list_oldest(const struct scene_list *list)
{
    return (struct loaded_scene *)list->scenes.first;
}

static inline struct loaded_scene *scene_list_after(const struct loaded_scene *scene)
{
    return (struct loaded_scene *)scene->node.next;
}

struct loaded_scene *scene_list_newest(const struct scene_list *list);
struct loaded_scene *scene_list_find(const struct scene_list *list, tw_scene scene);

/* Adds a live entity, unless it is there, and at times forgets the dead. False without memory. */
bool scene_add_entity(struct loaded_scene *scene, const struct store *store, tw_entity entity);

/* Gives a prefab to the newest scene. Without memory, or for null, frees it and returns false. */
bool scene_list_add_prefab(struct scene_list *list, struct prefab *prefab);

/* Withdraws a scene's prefabs after the first `kept`; those that they hid come back in force. */
void scene_list_drop_prefabs(struct scene_list *list, struct loaded_scene *scene, size_t kept);
void scene_list_remove(struct scene_list *list, struct loaded_scene *scene);

static inline struct prefab *scene_list_prefab(const struct scene_list *list, const char *name)
{
    const struct prefab_definition *definition = map_get_text(&list->in_force, name);

    return definition ? definition->prefab : NULL;
}

/* The one that was in force before a scene was loaded; for zero, the one that is now. */
struct prefab *scene_list_prefab_before(const struct scene_list *list, const char *name,
                                        uint64_t scene);

/* Walks the prefabs in force, in order of definition. Start with a zeroed walk. */
struct prefab_walk {
    bool has_started;
    const struct loaded_scene *scene;
    size_t prefab;
};
struct prefab *scene_list_next_prefab(const struct scene_list *list, struct prefab_walk *walk);

void scene_list_suggest_prefab(const struct scene_list *list, struct suggestion *suggestion);
void scene_list_forget_recipes(const struct scene_list *list);

/* As prefab_redirect, for all of them. */
bool scene_list_redirect(const struct scene_list *list, struct redirection *redirection);

/* As prefab_judge, for all of them. */
bool scene_list_judge(const struct scene_list *list, struct loader *loader);

void scene_list_write(const struct scene_list *list, struct writer *writer, bool with_entities);
/* The same, as if one scene had these prefabs in place of those of the same names. */
void scene_list_write_with(const struct scene_list *list, uint64_t scene_id,
                           const prefab_array *prefabs, struct writer *writer);
/* Fills an empty list, which must be freed after a failure too. Names go in `pool`; `types` is
 * as for prefab_read. */
bool scene_list_read(struct scene_list *list, struct reader *reader, struct map *pool,
                     struct types *types);

void scene_list_free(struct scene_list *list);
