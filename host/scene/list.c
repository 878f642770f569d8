#include "scene/list.h"

#include "base/text.h"

static int compare_id(const void *key, const struct sorted_node *node)
{
    const uint64_t id = *(const uint64_t *)key;
    const struct loaded_scene *scene = (const struct loaded_scene *)node;

    return (id > scene->id) - (id < scene->id);
}

struct loaded_scene *scene_list_add(struct scene_list *list, uint64_t id, const char *name)
{
    struct loaded_scene *scene =
        memory_duplicate(&(struct loaded_scene){.id = id, .name = name}, sizeof *scene);

    if (scene)
        sorted_insert(&list->scenes, &scene->node, &id, compare_id);
    return scene;
}

struct loaded_scene *scene_list_newest(const struct scene_list *list)
{
    return (struct loaded_scene *)sorted_at(&list->scenes, list->scenes.count - 1);
}

struct loaded_scene *scene_list_find(const struct scene_list *list, tw_scene scene)
{
    return (struct loaded_scene *)sorted_find(&list->scenes, &scene.id, compare_id);
}

static uint64_t member_key(tw_entity entity)
{
    return (uint64_t)entity.generation << 32 | entity.index;
}

/* Only if that halves the list, which keeps the cost for each entity constant. */
static void forget_dead(struct loaded_scene *scene, const struct store *store)
{
    entity_array *entities = &scene->entities;
    size_t alive = 0;

    for (size_t i = 0; i < entities->count; i++)
        alive += store_is_alive(store, entities->items[i]);
    if (alive > entities->count / 2)
        return;
    alive = 0;
    for (size_t i = 0; i < entities->count; i++) {
        if (store_is_alive(store, entities->items[i]))
            entities->items[alive++] = entities->items[i];
    }
    entities->count = alive;
    map_clear(&scene->members);
}

bool scene_add_entity(struct loaded_scene *scene, const struct store *store, tw_entity entity)
{
    entity_array *entities = &scene->entities;
    const bool is_listed = scene->members.count > 0;

    if (!array_reserve_more(entities, 1) || !map_reserve(&scene->members, entities->count + 1))
        return false;
    for (size_t i = 0; !is_listed && i < entities->count; i++) {
        if (!tw_is_null(entities->items[i]))
            (void)map_insert(&scene->members, member_key(entities->items[i])); /* has room */
    }
    if (map_find(&scene->members, member_key(entity)))
        return true;
    (void)map_insert(&scene->members, member_key(entity)); /* has room */
    array_put(entities, entity);
    if (!(entities->count & (entities->count - 1)))
        forget_dead(scene, store);
    return true;
}

/* The key is replaced too, since each prefab owns its name. */
static void put_in_force(struct map_entry *entry, struct prefab_definition *definition)
{
    entry->text = prefab_name(definition->prefab);
    entry->pointer = definition;
}

bool scene_list_add_prefab(struct scene_list *list, struct prefab *prefab)
{
    struct loaded_scene *scene = scene_list_newest(list);
    struct prefab_definition *definition = prefab && array_reserve_more(&scene->prefabs, 1)
                                               ? memory_zeroed(1, sizeof *definition)
                                               : NULL;
    struct map_entry *entry =
        definition ? map_insert_text(&list->in_force, prefab_name(prefab)) : NULL;

    if (!entry) {
        memory_free(definition);
        prefab_free(prefab);
        return false;
    }
    *definition =
        (struct prefab_definition){.prefab = prefab, .scene = scene->id, .older = entry->pointer};
    if (definition->older)
        definition->older->newer = definition;
    put_in_force(entry, definition);
    array_put(&scene->prefabs, definition);
    return true;
}

struct prefab *scene_list_prefab_before(const struct scene_list *list, const char *name,
                                        uint64_t scene)
{
    const struct prefab_definition *definition = map_get_text(&list->in_force, name);

    while (definition && scene && definition->scene >= scene)
        definition = definition->older;
    return definition ? definition->prefab : NULL;
}

/* Also those that a newer one hides. */
static struct prefab *next_defined(const struct scene_list *list, struct prefab_walk *walk)
{
    if (!walk->has_started)
        *walk = (struct prefab_walk){.has_started = true, .scene = scene_list_oldest(list)};
    for (; walk->scene; walk->scene = scene_list_after(walk->scene), walk->prefab = 0) {
        if (walk->prefab < walk->scene->prefabs.count)
            return walk->scene->prefabs.items[walk->prefab++]->prefab;
    }
    return NULL;
}

static void withdraw(struct scene_list *list, struct prefab_definition *definition)
{
    struct map_entry *entry = map_find_text(&list->in_force, prefab_name(definition->prefab));

    if (definition->older)
        definition->older->newer = definition->newer;
    if (definition->newer)
        definition->newer->older = definition->older;
    else if (definition->older)
        put_in_force(entry, definition->older);
    else
        map_erase(&list->in_force, entry);
    prefab_free(definition->prefab);
    memory_free(definition);
}

void scene_list_drop_prefabs(struct scene_list *list, struct loaded_scene *scene, size_t kept)
{
    while (scene->prefabs.count > kept)
        withdraw(list, scene->prefabs.items[--scene->prefabs.count]);
}

void scene_list_remove(struct scene_list *list, struct loaded_scene *scene)
{
    scene_list_drop_prefabs(list, scene, 0);
    sorted_remove(&list->scenes, &scene->node);
    array_free(&scene->prefabs);
    array_free(&scene->entities);
    map_free(&scene->members);
    memory_free(scene);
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

bool scene_list_redirect(const struct scene_list *list, struct redirection *redirection)
{
    struct prefab_walk walk = {0};
    struct prefab *prefab = next_defined(list, &walk);

    while (prefab && prefab_redirect(prefab, redirection))
        prefab = next_defined(list, &walk);
    return !prefab;
}

bool scene_list_judge(const struct scene_list *list, struct loader *loader)
{
    struct prefab_walk walk = {0};
    const struct prefab *prefab = next_defined(list, &walk);

    while (prefab && prefab_judge(prefab, loader))
        prefab = next_defined(list, &walk);
    return !prefab;
}

static bool is_replaced(const struct prefab *prefab, const prefab_array *others)
{
    for (size_t i = 0; i < others->count; i++) {
        if (strcmp(prefab_name(others->items[i]), prefab_name(prefab)) == 0)
            return true;
    }
    return false;
}

static void write_prefabs(const struct loaded_scene *scene, const prefab_array *others,
                          struct writer *writer)
{
    size_t count = others->count;

    for (size_t i = 0; i < scene->prefabs.count; i++)
        count += !is_replaced(scene->prefabs.items[i]->prefab, others);
    write_number(writer, count);
    for (size_t i = 0; i < others->count; i++)
        prefab_write(others->items[i], writer);
    for (size_t i = 0; i < scene->prefabs.count; i++) {
        if (!is_replaced(scene->prefabs.items[i]->prefab, others))
            prefab_write(scene->prefabs.items[i]->prefab, writer);
    }
}

static void write_list(const struct scene_list *list, uint64_t scene_id,
                       const prefab_array *prefabs, struct writer *writer, bool with_entities)
{
    static const prefab_array none;

    write_number(writer, list->last_id);
    write_number(writer, list->scenes.count);
    for (const struct loaded_scene *scene = scene_list_oldest(list); scene;
         scene = scene_list_after(scene)) {
        const size_t count = with_entities ? scene->entities.count : 0;

        write_number(writer, scene->id);
        write_text(writer, scene->name);
        write_number(writer, count);
        write_bytes(writer, scene->entities.items, count * sizeof(tw_entity));
        write_prefabs(scene, prefabs && scene->id == scene_id ? prefabs : &none, writer);
    }
}

void scene_list_write(const struct scene_list *list, struct writer *writer, bool with_entities)
{
    write_list(list, 0, NULL, writer, with_entities);
}

void scene_list_write_with(const struct scene_list *list, uint64_t scene_id,
                           const prefab_array *prefabs, struct writer *writer)
{
    write_list(list, scene_id, prefabs, writer, true);
}

static bool read_scene(struct scene_list *list, struct reader *reader, struct map *pool,
                       struct types *types)
{
    const uint64_t id = read_at_most(reader, list->last_id, "the id of a scene");
    const char *name = read_text(reader);
    const size_t count = read_count(reader);
    const char *entities = read_bytes(reader, count, sizeof(tw_entity));

    if (!reader_ok(reader) || id <= (list->scenes.count ? scene_list_newest(list)->id : 0))
        return reader_damaged(reader, "the scenes are out of order");
    name = text_intern(pool, name);

    struct loaded_scene *scene = name ? scene_list_add(list, id, name) : NULL;
    if (!scene || !array_append(&scene->entities, entities, count))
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
    while (list->scenes.count)
        scene_list_remove(list, scene_list_oldest(list));
    map_free(&list->in_force);
}
