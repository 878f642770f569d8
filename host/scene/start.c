#include "scene/start.h"

#include "base/text.h"
#include "scene/adoption.h"
#include "scene/excerpt.h"

struct start {
    ARRAY(const char *) paths; /* in the world's pool */
    ARRAY(uint64_t) hashes;    /* of those files, if several processes have shared them */
};

static void free_start(void *data)
{
    struct start *start = data;

    array_free(&start->paths);
    array_free(&start->hashes);
    memory_free(start);
}

static const struct attachment_kind start_kind = {.size = sizeof(struct start), .free = free_start};

tw_status tw_add_start_scene(tw_context *tw, const char *path)
{
    if (!path)
        return calls_misuse(context_calls(tw), __func__, "the path is null");
    if (!scenes_allow_owner(tw, __func__))
        return context_calls(tw)->failure.status;
    if (tw->world->stage != STAGE_BUILDING)
        return calls_misuse(context_calls(tw), __func__,
                            "the world has started; use tw_load_scene");

    struct start *start = world_need(tw->world, &start_kind);
    const char *kept = text_intern(&tw->world->authors.texts, path);
    if (!start || !kept || !array_push(&start->paths, kept))
        return calls_no_memory(context_calls(tw), __func__);
    return TW_OK;
}

/* What a loader makes of a file is its own affair. */
static struct share share_of(const tw_world *world)
{
    return scenes_have_loader(world) ? (struct share){0} : sharing_of(world);
}

/* Leaves them empty unless there are several parts. */
static tw_status cut(const tw_world *world, const struct start *start, excerpt_array *excerpts,
                     struct error *error)
{
    const struct share share = share_of(world);

    return share.parts > 1
               ? excerpts_cut(start->paths.items, start->paths.count, share, excerpts, error)
               : TW_OK;
}

/* A file, or this process's excerpt of it. */
static struct scene_source source_of(const tw_world *world, const struct start *start,
                                     const excerpt_array *excerpts, size_t number)
{
    struct scene_source source = {.name = start->paths.items[number],
                                  .is_shared = share_of(world).parts > 0};

    if (number < excerpts->count && excerpts->items[number].text.count) {
        source.text = excerpts->items[number].text.items;
        source.size = excerpts->items[number].text.count;
        source.selection = &excerpts->items[number].selection;
    }
    if (number < excerpts->count && excerpts->items[number].refusal.status)
        source.refusal = &excerpts->items[number].refusal;
    return source;
}

tw_status scenes_load_at_start(tw_world *world)
{
    struct start *start = world_attachment(world, &start_kind);
    excerpt_array excerpts = {0};
    struct error error;
    tw_status status = start ? cut(world, start, &excerpts, &error) : TW_OK;

    for (size_t i = 0; start && !status && i < start->paths.count; i++) {
        const struct scene_source source = source_of(world, start, &excerpts, i);

        status = scenes_load(tw_world_context(world), &source, &error);
        if (!status && i < excerpts.count &&
            !array_push(&start->hashes, excerpts.items[i].file_hash))
            status = error_no_memory(&error);
    }
    scenes_note_parts(world, excerpts.count);
    excerpts_free(&excerpts);
    return status ? calls_fail(&world->thread.calls, error.status, "%s", error.message) : TW_OK;
}

void scenes_adopt_at_start(tw_world *world)
{
    const struct start *start = world_attachment(world, &start_kind);
    excerpt_array excerpts = {0};
    bool names_local = false;
    struct error error;

    if (!start || scenes_have_loader(world) || world_status(world))
        return;
    if (cut(world, start, &excerpts, &error))
        calls_fail(&world->thread.calls, error.status, "%s", error.message);
    for (size_t i = 0; i < start->paths.count && !world_status(world); i++) {
        const struct loaded_scene *scene = scene_list_find(scenes_of(world), (tw_scene){i + 1});
        const struct scene_source source = source_of(world, start, &excerpts, i);
        const struct changes_mark mark = changes_mark(&world->changes);

        if (!scene_adopt_file(world, &source, i + 1, &names_local) ||
            (scene && !scenes_adopt_locals(world, scene, mark)))
            calls_no_memory(&world->thread.calls, NULL);
    }
    scenes_note_parts(world, excerpts.count);
    excerpts_free(&excerpts);
}

const char *scenes_shared_file(const tw_world *world, size_t number, uint64_t *hash)
{
    const struct start *start = world_attachment(world, &start_kind);

    if (!start || number >= start->hashes.count)
        return NULL;
    *hash = start->hashes.items[number];
    return start->paths.items[number];
}
