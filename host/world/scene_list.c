#include "world/scene_list.h"

#include "base/text.h"

struct loaded_scene *scene_list_find(const struct scene_list *list, tw_scene scene)
{
    for (size_t i = 0; i < list->scenes.count; i++) {
        if (list->scenes.items[i].id == scene.id)
            return &list->scenes.items[i];
    }
    return NULL;
}

bool scene_list_add_prefab(struct scene_list *list, struct prefab *prefab)
{
    struct loaded_scene *scene = &array_last(&list->scenes);

    if (!prefab || !array_reserve_more(&scene->prefabs, 1) ||
        !map_put_text(&list->in_force, prefab_name(prefab), prefab)) {
        prefab_free(prefab);
        return false;
    }
    array_put(&scene->prefabs, prefab);
    return true;
}

/* Also those that a newer one hides. */
static struct prefab *next_defined(const struct scene_list *list, struct prefab_walk *walk)
{
    for (; walk->scene < list->scenes.count; walk->scene++, walk->prefab = 0) {
        const struct loaded_scene *scene = &list->scenes.items[walk->scene];

        if (walk->prefab < scene->prefabs.count)
            return scene->prefabs.items[walk->prefab++];
    }
    return NULL;
}

static void free_prefabs(struct loaded_scene *scene, size_t kept)
{
    while (scene->prefabs.count > kept)
        prefab_free(scene->prefabs.items[--scene->prefabs.count]);
}

void scene_list_drop_prefabs(struct scene_list *list, struct loaded_scene *scene, size_t kept)
{
    struct prefab_walk walk = {0};

    if (scene->prefabs.count == kept)
        return;
    free_prefabs(scene, kept);
    map_clear(&list->in_force);
    for (struct prefab *prefab; (prefab = next_defined(list, &walk));) {
        struct map_entry *hidden = map_find_text(&list->in_force, prefab_name(prefab));

        if (hidden)
            hidden->pointer = prefab;
        else
            (void)map_put_text(&list->in_force, prefab_name(prefab), prefab); /* has room */
    }
}

static void free_scene(struct loaded_scene *scene)
{
    free_prefabs(scene, 0);
    array_free(&scene->prefabs);
    array_free(&scene->entities);
}

void scene_list_remove(struct scene_list *list, struct loaded_scene *scene)
{
    scene_list_drop_prefabs(list, scene, 0);
    free_scene(scene);
    array_remove(&list->scenes, (size_t)(scene - list->scenes.items));
}

struct prefab *scene_list_next_prefab(const struct scene_list *list, struct prefab_walk *walk)
{
    struct prefab *prefab = next_defined(list, walk);

    while (prefab && scene_list_prefab(list, prefab_name(prefab)) != prefab)
        prefab = next_defined(list, walk);
    return prefab;
}

void scene_list_suggest_prefab(const struct scene_list *list, struct suggestion *suggestion)
{
    struct prefab_walk walk = {0};

    for (const struct prefab *prefab; (prefab = next_defined(list, &walk));)
        suggestion_consider(suggestion, prefab_name(prefab));
}

void scene_list_forget_recipes(const struct scene_list *list)
{
    struct prefab_walk walk = {0};

    for (struct prefab *prefab; (prefab = next_defined(list, &walk));)
        prefab_forget_recipe(prefab);
}

bool scene_list_judge(const struct scene_list *list, struct loader *loader)
{
    struct prefab_walk walk = {0};
    const struct prefab *prefab = next_defined(list, &walk);

    while (prefab && prefab_judge(prefab, loader))
        prefab = next_defined(list, &walk);
    return !prefab;
}

void scene_list_write(const struct scene_list *list, struct writer *writer)
{
    write_number(writer, list->last_id);
    write_number(writer, list->scenes.count);
    for (size_t i = 0; i < list->scenes.count; i++) {
        const struct loaded_scene *scene = &list->scenes.items[i];

        write_number(writer, scene->id);
        write_text(writer, scene->name);
        write_number(writer, scene->entities.count);
        write_bytes(writer, scene->entities.items, scene->entities.count * sizeof(tw_entity));
        write_number(writer, scene->prefabs.count);
        for (size_t k = 0; k < scene->prefabs.count; k++)
            prefab_write(scene->prefabs.items[k], writer);
    }
}

static bool read_scene(struct scene_list *list, struct reader *reader, struct map *pool,
                       struct types *types)
{
    const uint64_t id = read_at_most(reader, list->last_id, "the id of a scene");
    const char *name = read_text(reader);
    const size_t count = read_count(reader);
    const char *entities = read_bytes(reader, count, sizeof(tw_entity));

    if (!reader_ok(reader) || id <= (list->scenes.count ? array_last(&list->scenes).id : 0))
        return reader_damaged(reader, "the scenes are out of order");
    name = text_intern(pool, name);
    if (!name || !array_push(&list->scenes, (struct loaded_scene){.id = id, .name = name}) ||
        !array_append(&array_last(&list->scenes).entities, entities, count))
        return reader_no_memory(reader);
    for (size_t left = read_count(reader); left; left--) {
        if (!scene_list_add_prefab(list, prefab_read(reader, types)))
            return reader_no_memory(reader);
    }
    return reader_ok(reader);
}

bool scene_list_read(struct scene_list *list, struct reader *reader, struct map *pool,
                     struct types *types)
{
    list->last_id = read_number(reader);
    for (size_t left = read_count(reader); left; left--) {
        if (!read_scene(list, reader, pool, types))
            return false;
    }
    return reader_ok(reader);
}

void scene_list_free(struct scene_list *list)
{
    for (size_t i = 0; i < list->scenes.count; i++)
        free_scene(&list->scenes.items[i]);
    array_free(&list->scenes);
    map_free(&list->in_force);
}
