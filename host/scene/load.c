/* Loading JSON scenes, from files and from text. */
#include "io/file.h"
#include "reflect/json_text.h"
#include "scene/files.h"
#include "scene/reader.h"
#include "scene/scenes.h"
#include "scene/sharing.h"

/* Bad input here is an entry for which no archetype could be made. */
static tw_status spawn_plan(tw_context *tw, struct json_document *document, struct scene_plan *plan,
                            struct error *error)
{
    const tw_status status = scenes_spawn(tw, plan, error);

    if (status != TW_BAD_INPUT)
        return status;
    if (!plan->entries.nodes.count)
        return place_error(ROOT(document), error, "%s", error->message);

    const struct node *entry = plan->entries.nodes.items;
    while (entry < &array_last(&plan->entries.nodes) && entry->recipe.archetype)
        entry++;
    entry = tree_at(&plan->entries, entry->root);
    return place_error(MEMBER(MEMBER(ROOT(document), "entities"), entry->name), error, "%s",
                       error->message);
}

/* Frees the file's text, or keeps it for later edits. */
static tw_status spawn_decoded(tw_context *tw, struct scene_file *file,
                               const struct scene_source *origin, struct error *error)
{
    const char *source = file->path;
    byte_array *text = &file->text;
    struct types *types = &tw->world->store.types;
    const size_t known_types = types->by_id.count;
    struct scene_plan plan = {.selection = origin->selection};
    json_t *root = json_text_parse(source, text, error);

    if (!root) {
        array_free(text);
        return error->status;
    }

    struct json_document document = {.source = source, .text = text->items, .root = root};
    tw_status status = scene_read(tw->world, &document, &plan, error);
    if (status == TW_OK && origin->is_shared && !sharing_prepare(&plan, &tw->world->store))
        status = error_no_memory(error);
    if (status == TW_OK)
        status = spawn_plan(tw, &document, &plan, error);
    if (status == TW_OK && origin->is_shared)
        sharing_give_ids(tw->world, &plan);
    if (status == TW_OK && origin->is_watched) {
        file->scene = scene_list_newest(scenes_of(tw->world))->id;
        file->name = scene_list_newest(scenes_of(tw->world))->name;
        if (!scene_files_add(tw->world, file, &plan))
            status = error_no_memory(error);
    }
    plan_free(&plan);
    map_free(&document.lines);
    json_decref(root);
    array_free(text);
    if (status == TW_OK)
        return TW_OK;
    scene_list_forget_recipes(scenes_of(tw->world)); /* one may have introduced a tag */
    types_take_back(types, known_types);
    return status == TW_BAD_INPUT ? status : error_prefix(error, "%s: ", source);
}

tw_status scene_source_read(const struct scene_source *source, byte_array *text,
                            struct error *error)
{
    if (source->refusal) {
        *error = *source->refusal;
        return error->status;
    }
    if (source->size > MAX_SCENE_BYTES)
        return error_set(error, TW_BAD_INPUT, "%s: larger than the limit of %d MiB", source->name,
                         MAX_SCENE_BYTES >> 20);
    if (!array_append(text, source->text, source->size))
        return error_no_memory(error);
    return source->text ? file_decode_text(source->name, text, error)
                        : file_read_text(source->name, MAX_SCENE_BYTES, text, error);
}

tw_status scenes_spawn_json(tw_context *tw, const struct scene_source *source, struct error *error)
{
    struct scene_file file = {.path = source->name};

    if (source->is_watched)
        file.stamp = file_stamp_of(source->name);
    if (!scene_source_read(source, &file.text, error) && !spawn_decoded(tw, &file, source, error))
        return TW_OK;
    selection_correct_line(source->selection, error);
    return error->status;
}
