#include "scene/adoption.h"

#include "reflect/json_text.h"
#include "scene/files.h"
#include "scene/reader.h"
#include "scene/sharing.h"

/* Gives each node of the simulation the entities that the snapshot has for it, with null for those
 * that are gone. They are kept in `entities`. False without memory. */
static bool find_existing(tw_world *world, const struct scene_file *file, struct scene_plan *plan,
                          entity_array *entities)
{
    struct scene_file bound = {
        .scene = file->scene, .path = file->path, .name = file->name, .checks_names = true};
    struct tree *entries = &plan->entries;
    const bool has_room =
        scene_file_bind(&bound, world, plan) && array_reserve(entities, tree_count(entries, 0) + 1);

    for (uint32_t i = 0; has_room && i < entries->nodes.count; i++) {
        struct node *node = tree_at(entries, i);

        if (!node->is_global && tree_is_local(entries, i, &world->store))
            continue;
        node->existing = entities->items + entities->count;
        for (size_t k = 0; k < node->total; k++) {
            const tw_entity entity = scene_file_entity(&bound, world, i, k);

            array_put(entities, store_is_alive(&world->store, entity) ? entity : tw_null());
        }
    }
    scene_file_free(&bound);
    return has_room;
}

/* The file may have been spoilt since the snapshot, which must load all the same. */
static void warn_of_loss(tw_world *world, const struct selection *selection, struct error *error)
{
    selection_correct_line(selection, error);
    log_line(&world->logger, TW_WARNING, NULL, "going on without the local entities of a scene: %s",
             error->message);
}

static bool adopt_with_locals(tw_world *world, struct scene_file *file, json_t *root,
                              const struct selection *selection)
{
    struct json_document document = {.source = file->path, .text = file->text.items, .root = root};
    struct scene_plan plan = {.loaded_as = file->scene, .selection = selection};
    entity_array existing = {0};
    struct error error;
    tw_status status = scene_read(world, &document, &plan, &error);

    if (status == TW_OK) {
        sharing_trim(&plan, &world->store);
        (void)tree_count(&plan.entries, 0);
        status = find_existing(world, file, &plan, &existing)
                     ? plan_spawn(&plan, tw_world_context(world), &error)
                     : TW_NO_MEMORY;
    }
    if (status == TW_BAD_INPUT)
        warn_of_loss(world, selection, &error);

    const bool had_memory =
        status != TW_NO_MEMORY && (selection || !(world->options.flags & TW_RELOADABLE) ||
                                   scene_files_add(world, file, status == TW_OK ? &plan : NULL));
    plan_free(&plan);
    array_free(&existing);
    map_free(&document.lines);
    return had_memory;
}

bool scene_adopt_file(tw_world *world, const struct scene_source *source, uint64_t scene,
                      bool *names_local)
{
    const char *path = source->name;
    const bool is_watched = !source->text && (world->options.flags & TW_RELOADABLE);
    struct scene_file file = {.scene = scene, .path = path, .stamp = file_stamp_of(path)};
    struct error error = {0};
    json_t *root = NULL;

    if (file_stamp_exists(file.stamp) && scene_source_read(source, &file.text, &error) == TW_OK) {
        *names_local = *names_local || strstr(file.text.items, world->store.local->layout.name);
        if (is_watched || *names_local)
            root = json_text_parse(path, &file.text, &error);
    }

    const char *name = json_string_value(json_object_get(root, "name"));
    bool had_memory = error.status != TW_NO_MEMORY;
    file.name = name ? name : path;
    if (*names_local && error.status == TW_BAD_INPUT)
        warn_of_loss(world, source->selection, &error);
    if (root && *names_local && scene_file_is_loaded(&file, world))
        had_memory = adopt_with_locals(world, &file, root, source->selection);
    else if (root && is_watched)
        had_memory = scene_files_add(world, &file, NULL);
    json_decref(root);
    array_free(&file.text);
    return had_memory;
}
