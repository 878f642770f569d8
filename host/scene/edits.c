#include "scene/edits.h"

#include "io/file.h"
#include "reflect/json_text.h"
#include "scene/differences.h"
#include "scene/reader.h"
#include "scene/redirect.h"
#include "scene/scenes.h"
#include "tick/ticking.h"

#include <tickwell/values.h>

/* One text of a scene's file. */
struct version {
    struct json_document document;
    struct scene_plan plan;
};

static tw_status parse(struct version *version, const struct scene_file *file, byte_array *text,
                       struct error *error)
{
    json_t *root = json_text_parse(file->path, text, error);

    version->document =
        (struct json_document){.source = file->path, .text = text->items, .root = root};
    version->plan.loaded_as = file->scene;
    return root ? TW_OK : error->status;
}

static void version_free(struct version *version)
{
    plan_free(&version->plan);
    map_free(&version->document.lines);
    json_decref(version->document.root);
}

/* What a reference means to one of the entities of a loaded node; any other handle stays. */
static tw_entity resolve(const struct differences *differences, tw_entity reference, size_t index,
                         size_t count)
{
    if (!is_node_reference(reference))
        return reference;

    const uint32_t target = differences_target(differences, reference);
    const size_t targets = tree_at(&differences->file->shape, target)->rows.count;
    return scene_file_entity(differences->file, differences->world, target,
                             index * targets / count);
}

static void write_difference(const struct differences *differences,
                             const struct difference *difference, tw_entity entity, size_t index,
                             size_t count)
{
    tw_context *tw = tw_world_context(differences->world);
    const struct ingredient *ingredient = difference->ingredient;
    const tw_type *layout = &ingredient->type->layout;
    size_t items = 1;

    if (!difference->field) {
        tw_resize_buffer_type(tw, entity, layout, ingredient->count);
        return;
    }

    char *to = ingredient->type->flags & TW_BUFFER ? tw_edit_buffer_type(tw, entity, layout, &items)
                                                   : tw_edit_type(tw, entity, layout);
    if (!to || difference->item >= items)
        return;

    const struct recipe *recipe = &tree_at(&differences->plan->entries, difference->node)->recipe;
    const char *from = recipe_value(recipe, ingredient, difference->item) + difference->offset;
    tw_entity target;
    if (difference->field->kind == TW_ENTITY) {
        memcpy(&target, from, sizeof target);
        target = resolve(differences, target, index, count);
        from = (const char *)&target;
    }
    memcpy(to + (size_t)difference->item * layout->bytes + difference->offset, from,
           difference->size);
}

static void write_values(const struct differences *differences)
{
    const tw_world *world = differences->world;

    for (size_t i = 0; i < differences->list.count; i++) {
        const struct difference *difference = &differences->list.items[i];
        const uint32_t node = differences->loaded.items[difference->node];
        const size_t count = tree_at(&differences->file->shape, node)->rows.count;

        for (size_t k = 0; k < count; k++) {
            const tw_entity entity = scene_file_entity(differences->file, world, node, k);

            if (store_is_alive(&world->store, entity))
                write_difference(differences, difference, entity, k, count);
        }
    }
}

struct prefab_links {
    struct redirection redirection;
    const struct differences *differences;
    tw_entity unknown; /* a reference to a new entry, or null */
};

static tw_entity link_to_entry(struct redirection *redirection, tw_entity entity)
{
    struct prefab_links *links = (struct prefab_links *)redirection;

    if (!tw_same(entity, plan_reference(entity.index)))
        return entity;
    if (differences_target(links->differences, entity) != NO_NODE)
        return resolve(links->differences, entity, 0, 1);
    links->unknown = entity;
    return entity;
}

static tw_status make_prefabs(const struct differences *differences, struct version *version,
                              prefab_array *prefabs)
{
    if (!array_reserve(prefabs, version->plan.prefabs.count))
        return error_no_memory(differences->error);
    for (size_t i = 0; i < version->plan.prefabs.count; i++) {
        const struct tree *tree = &version->plan.prefabs.items[i];
        struct prefab_links links = {{.target = link_to_entry}, differences, {0}};

        for (size_t k = 0; k < tree->nodes.count; k++)
            redirect_recipe(&links.redirection, &tree_at(tree, k)->recipe);
        if (links.unknown.generation)
            return differences_refuse_target(
                differences, links.unknown,
                MEMBER(MEMBER(ROOT(&version->document), "prefabs"), tree_at(tree, 0)->name));
        array_put(prefabs, prefab_new(tree));
        if (!array_last(prefabs))
            return error_no_memory(differences->error);
    }
    return TW_OK;
}

static tw_status replace_prefabs(const struct differences *differences, struct version *version)
{
    tw_world *world = differences->world;
    struct error *error = differences->error;
    prefab_array prefabs = {0};
    byte_array saved = {0};

    error->status = TW_OK;
    if (make_prefabs(differences, version, &prefabs) == TW_OK && prefabs.count)
        scene_list_write_with(scenes_of(world), differences->file->scene, &prefabs,
                              &(struct writer){&saved, error});
    if (error->status == TW_OK && prefabs.count)
        scenes_restore(world, (struct reader){saved.items, saved.items + saved.count, error});
    for (size_t i = 0; i < prefabs.count; i++)
        prefab_free(prefabs.items[i]);
    array_free(&prefabs);
    array_free(&saved);
    return error->status;
}

static void report(const struct differences *differences, bool has_new_prefabs)
{
    const size_t count = differences->list.count;

    if (differences->left_out)
        log_line(&differences->world->logger, TW_WARNING, NULL,
                 "%sonly values change in a running world, so this edit%s waits for the next load",
                 differences->first_left_out.message,
                 differences->left_out > 1 ? ", like some others," : "");
    if (has_new_prefabs && !count)
        error_set(differences->error, TW_OK, "applied %s: its prefabs, for later instances",
                  differences->file->path);
    else
        error_set(differences->error, TW_OK, "applied %s: %zu edited value%s%s",
                  differences->file->path, count, count == 1 ? "" : "s",
                  has_new_prefabs ? ", and its prefabs" : "");
}

static tw_status bind_to_snapshot(tw_world *world, struct scene_file *file, struct version *old,
                                  struct error *error)
{
    if (scene_read(world, &old->document, &old->plan, error))
        return error_prefix(error, "the file as it was at the start does not fit the snapshot: ");
    return scene_file_bind(file, world, &old->plan) ? TW_OK : error_no_memory(error);
}

/* Brings the scene from the file's kept text to `text`, which may be that. */
static tw_status apply(tw_world *world, struct scene_file *file, byte_array *text,
                       bool *has_new_prefabs, struct error *error)
{
    const size_t known_types = world->store.types.by_id.count;
    struct version old = {0};
    struct version new = {0};
    struct differences differences = {
        .world = world, .file = file, .plan = &new.plan, .error = error};
    const bool failed = parse(&old, file, &file->text, error) || parse(&new, file, text, error) ||
                        (!file->is_bound && bind_to_snapshot(world, file, &old, error)) ||
                        scene_read(world, &new.document, &new.plan, error) ||
                        differences_find(&differences, old.document.root, &new.document) ||
                        replace_prefabs(&differences, &new);

    if (!failed) {
        *has_new_prefabs =
            new.plan.prefabs.count && !json_equal(json_object_get(old.document.root, "prefabs"),
                                                  json_object_get(new.document.root, "prefabs"));
        write_values(&differences);
        if (differences.list.count || *has_new_prefabs)
            ticking_tell(world, PROBE_REWRITE);
        report(&differences, *has_new_prefabs);
    }
    differences_free(&differences);
    version_free(&new);
    version_free(&old);
    if (failed) {
        scene_list_forget_recipes(scenes_of(world)); /* one may have introduced a tag */
        types_take_back(&world->store.types, known_types);
    }
    return error->status;
}

/* The prefabs of later scenes may start from those that have been edited. */
static void renew_later_prefabs(tw_world *world, uint64_t edited)
{
    size_t at = 0;

    for (struct scene_file *file = NULL; (file = scene_files_next(world, &at));) {
        struct error error;

        if (file->scene > edited &&
            scene_list_find(scenes_of(world), (tw_scene){file->scene})->prefabs.count &&
            apply(world, file, &file->text, &(bool){false}, &error))
            log_line(&world->logger, TW_WARNING, NULL, "the prefabs of %s stay as they were: %s",
                     file->path, error.message);
    }
}

tw_status scene_edits_apply(tw_world *world, struct scene_file *file, struct error *outcome)
{
    const struct file_stamp stamp = file_stamp_of(file->path);
    byte_array text = {0};
    bool has_new_prefabs = false;

    if (file_read_text(file->path, MAX_SCENE_BYTES, &text, outcome) ||
        apply(world, file, &text, &has_new_prefabs, outcome)) {
        array_free(&text);
        return outcome->status;
    }
    array_free(&file->text);
    file->text = text;
    file->stamp = stamp;
    if (has_new_prefabs)
        renew_later_prefabs(world, file->scene);
    if (world_status(world))
        *outcome = world->thread.calls.failure;
    return outcome->status;
}
