#include "scene/files.h"

#include "base/text.h"
#include "io/path.h"
#include "scene/scenes.h"

struct scene_files {
    ARRAY(struct scene_file) list; /* by scene */
};

static void unbind(struct scene_file *file)
{
    tree_free(&file->shape);
    map_free(&file->roots);
    array_free(&file->entities);
}

void scene_file_free(struct scene_file *file)
{
    unbind(file);
    array_free(&file->text);
}

static void free_files(void *data)
{
    struct scene_files *files = data;

    for (size_t i = 0; i < files->list.count; i++)
        scene_file_free(&files->list.items[i]);
    array_free(&files->list);
    memory_free(files);
}

static const struct attachment_kind files_kind = {.size = sizeof(struct scene_files),
                                                  .free = free_files};

static bool bind_node(struct scene_file *file, struct map *pool, const struct node *node)
{
    const char *name = text_intern(pool, node->name);
    const char *entity_name = text_intern(pool, node->entity_name ? node->entity_name : "");

    if (!name || !entity_name || !tree_add(&file->shape, node->parent, name))
        return false;
    array_last(&file->shape.nodes).entity_name = entity_name;
    array_last(&file->shape.nodes).is_global = node->is_global;
    if (node->parent != NO_NODE)
        return true;

    struct map_entry *root = map_insert_text(&file->roots, name);
    if (root)
        root->number = file->shape.nodes.count - 1;
    return root != NULL;
}

/* The entities are those of the plan's last spawn, unless `listed` has them. */
static bool bind(struct scene_file *file, tw_world *world, const struct scene_plan *plan,
                 const entity_array *listed)
{
    uint32_t first = 0;
    bool bound = !listed || array_assign(&file->entities, listed);

    for (size_t i = 0; bound && i < plan->entries.nodes.count; i++) {
        const struct node *node = tree_at(&plan->entries, i);
        /* A snapshot lists no local entities. */
        const uint32_t total =
            listed && tree_is_local(&plan->entries, (uint32_t)i, &world->store) ? 0 : node->total;
        const uint32_t count = node->is_global ? 0 : total;

        bound = bind_node(file, &world->authors.texts, node) &&
                (listed || !count || array_append(&file->entities, node_entities(node), count));
        if (bound)
            array_last(&file->shape.nodes).rows =
                (struct staged_rows){.first = first, .count = total};
        first += count;
    }
    if (!bound)
        unbind(file);
    file->is_bound = bound;
    return bound;
}

/* A snapshot file may have another scene under the same id, or the same by another path. */
static const struct loaded_scene *scene_of(const struct scene_file *file, const tw_world *world)
{
    const struct loaded_scene *scene = scene_list_find(scenes_of(world), (tw_scene){file->scene});

    return scene && strcmp(path_name(scene->name), path_name(file->name)) == 0 ? scene : NULL;
}

bool scene_file_is_loaded(const struct scene_file *file, const tw_world *world)
{
    return scene_of(file, world) != NULL;
}

bool scene_file_bind(struct scene_file *file, tw_world *world, const struct scene_plan *plan)
{
    return bind(file, world, plan, &scene_of(file, world)->entities);
}

/* Until then a rewind may bring an unloaded scene back. */
static void forget_unloaded(struct scene_files *files, const tw_world *world)
{
    size_t kept = 0;

    for (size_t i = 0; i < files->list.count; i++) {
        if (scene_of(&files->list.items[i], world))
            files->list.items[kept++] = files->list.items[i];
        else
            scene_file_free(&files->list.items[i]);
    }
    files->list.count = kept;
}

bool scene_files_add(tw_world *world, struct scene_file *model, const struct scene_plan *plan)
{
    struct scene_files *files = world_need(world, &files_kind);

    if (files && files->list.count == files->list.capacity)
        forget_unloaded(files, world);
    model->path = text_intern(&world->authors.texts, model->path);
    model->name = text_intern(&world->authors.texts, model->name);
    model->checks_names = !plan;
    if (!files || !model->path || !model->name || !array_reserve_more(&files->list, 1) ||
        (plan && !bind(model, world, plan, NULL)))
        return false;
    array_put(&files->list, *model);
    model->text = (byte_array){0};
    return true;
}

void scene_files_forget_from(tw_world *world, uint64_t scene)
{
    struct scene_files *files = world_attachment(world, &files_kind);

    for (; files && files->list.count && array_last(&files->list).scene >= scene;
         files->list.count--)
        scene_file_free(&array_last(&files->list));
}

void scene_files_distrust(tw_world *world)
{
    const struct scene_files *files = world_attachment(world, &files_kind);

    for (size_t i = 0; files && i < files->list.count; i++)
        files->list.items[i].checks_names = true;
}

struct scene_file *scene_files_next(const tw_world *world, size_t *at)
{
    const struct scene_files *files = world_attachment(world, &files_kind);

    while (files && *at < files->list.count) {
        struct scene_file *file = &files->list.items[(*at)++];

        if (scene_of(file, world))
            return file;
    }
    return NULL;
}

tw_entity scene_file_entity(const struct scene_file *file, const tw_world *world, uint32_t node,
                            size_t index)
{
    const struct node *entry = tree_at(&file->shape, node);

    if (entry->is_global)
        return GLOBAL_ENTITY;
    if (index >= entry->rows.count || entry->rows.first + index >= file->entities.count)
        return tw_null();

    const tw_entity entity = file->entities.items[entry->rows.first + index];
    if (!file->checks_names || !store_is_alive(&world->store, entity))
        return entity;

    const char *name = names_get(&world->store.names, entity.index);
    return strcmp(name ? name : "", entry->entity_name) == 0 ? entity : tw_null();
}
