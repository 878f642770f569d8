#include "scene/scenes.h"

#include "base/descriptor.h"
#include "base/text.h"
#include "scene/files.h"

struct scenes {
    struct scene_list list;
    tw_scene_options options;
    uint64_t last_in_parts; /* the scenes up to this id are shared with other processes */
    ARRAY(struct local_member) locals;
    /* While a scene loads, it is the newest in the list. */
    bool is_loading;
    bool has_own_name;
    const char *global_name; /* of its world entity */
};

static void free_scenes(void *data)
{
    struct scenes *scenes = data;

    scene_list_free(&scenes->list);
    array_free(&scenes->locals);
    memory_free(scenes);
}

/* A plugin that goes may come back with other layouts and defaults. */
static void forget_recipes(void *data, owner_id owner TW_UNUSED)
{
    scene_list_forget_recipes(&((struct scenes *)data)->list);
}

static const struct attachment_kind scenes_kind = {
    .size = sizeof(struct scenes), .free = free_scenes, .drop_owner = forget_recipes};

static struct scenes *find_scenes(const tw_world *world)
{
    return world_attachment(world, &scenes_kind);
}

const struct scene_list *scenes_of(const tw_world *world)
{
    static const struct scene_list none;
    const struct scenes *scenes = find_scenes(world);

    return scenes ? &scenes->list : &none;
}

bool scenes_skip_unknown(const tw_world *world)
{
    const struct scenes *scenes = find_scenes(world);

    return scenes && (scenes->options.flags & TW_SKIP_UNKNOWN);
}

bool scenes_have_loader(const tw_world *world)
{
    const struct scenes *scenes = find_scenes(world);

    return scenes && scenes->options.loader;
}

bool scenes_allow(tw_context *tw, const char *call)
{
    return scenes_allow_for(tw, false, call);
}

bool scenes_allow_for(tw_context *tw, bool only_local, const char *call)
{
    if (!calls_allow(context_calls(tw), change_limit(only_local) | IN_JOB, call))
        return false;
    if (tw->world->stage >= STAGE_RUNNING)
        return true;
    calls_misuse(context_calls(tw), call,
                 "not before every plugin has initialised; wait for ready");
    return false;
}

static const char *keep_text(tw_world *world, const char *text)
{
    return text_intern(&world->authors.texts, text);
}

/* Of several JSON files that a loader joins, the first that has a name gives it. */
static bool adopt_names(tw_world *world, struct scenes *scenes, const struct scene_plan *plan)
{
    if (plan->name && !scenes->has_own_name) {
        const char *name = keep_text(world, plan->name);

        if (!name)
            return false;
        scene_list_newest(&scenes->list)->name = name;
        scenes->has_own_name = true;
    }
    for (size_t i = 0; i < plan->entries.nodes.count; i++) {
        const struct node *entry = tree_at(&plan->entries, i);

        if (entry->is_global && *entry->entity_name) {
            scenes->global_name = keep_text(world, entry->entity_name);
            return scenes->global_name != NULL;
        }
    }
    return true;
}

tw_status scenes_spawn(tw_context *tw, struct scene_plan *plan, struct error *error)
{
    struct scenes *scenes = find_scenes(tw->world);

    if (plan_spawn(plan, tw, error))
        return error->status;
    for (size_t i = 0; i < plan->prefabs.count; i++) {
        if (!scene_list_add_prefab(&scenes->list, prefab_new(&plan->prefabs.items[i])))
            return error_no_memory(error);
    }
    return adopt_names(tw->world, scenes, plan) ? TW_OK : error_no_memory(error);
}

static tw_status call_loader(tw_context *tw, const tw_scene_options *options, const char *path,
                             struct error *error)
{
    struct calls *calls = context_calls(tw);
    char reason[ERROR_MESSAGE_SIZE] = "";
    struct frame frame;

    tw->thread->error.message[0] = '\0';
    calls_enter(calls, &frame, calls->frame->author, NO_SUBMIT);
    frame.limited_as = "a scene loader";
    tw_status status =
        options->loader(tw_world_context(tw->world), path, options->data, reason, sizeof reason);
    calls_leave(calls);
    reason[sizeof reason - 1] = '\0';
    status = status == TW_OK ? world_status(tw->world) : status;
    if (status == TW_OK)
        return TW_OK;

    const char *cause = *reason ? reason : *tw_error(tw) ? tw_error(tw) : "the loader refused it";
    error_set(error, status, "%s", cause);
    return strncmp(cause, path, strlen(path)) == 0 ? status : error_prefix(error, "%s: ", path);
}

/* A part of the scene that a loader is building. If it fails, the loader may go on without it. */
static tw_status load_part(tw_context *tw, struct scenes *scenes, const struct scene_source *source,
                           struct error *error)
{
    const struct changes_mark mark = changes_mark(&tw->world->changes);
    const size_t prefab_count = scene_list_newest(&scenes->list)->prefabs.count;

    if (scenes_spawn_json(tw, source, error) == TW_OK)
        return TW_OK;
    changes_roll_back(&tw->world->changes, mark);
    scene_list_drop_prefabs(&scenes->list, scene_list_newest(&scenes->list), prefab_count);
    return error->status;
}

static bool is_member(const struct local_member *member, const struct loaded_scene *scene)
{
    return scene && scene->id == member->scene && scene->name == member->name;
}

void scenes_drop_strays(tw_world *world)
{
    struct scenes *scenes = find_scenes(world);
    size_t kept = 0;

    if (!scenes || world->changes.is_repeating)
        return;
    for (size_t i = 0; i < scenes->locals.count; i++) {
        const struct local_member member = scenes->locals.items[i];

        if (!is_member(&member, scene_list_find(&scenes->list, (tw_scene){member.scene})))
            changes_destroy(&world->changes, &member.entity, 1, TW_CAUSE_UNLOAD, NULL);
        else if (store_is_alive(&world->store, member.entity))
            scenes->locals.items[kept++] = member;
    }
    scenes->locals.count = kept;
}

tw_entity scenes_next_local(tw_context *tw, const struct loaded_scene *scene, size_t *place)
{
    const struct scenes *scenes = find_scenes(tw->world);

    while (scenes && calls_see_locals(context_calls(tw)) && *place < scenes->locals.count) {
        const struct local_member *member = &scenes->locals.items[(*place)++];

        if (is_member(member, scene) && store_is_alive(&tw->world->store, member->entity))
            return member->entity;
    }
    return tw_null();
}

static bool add_local(tw_world *world, const struct loaded_scene *scene, tw_entity entity)
{
    struct scenes *scenes = find_scenes(world);

    /* The dead go before the list grows. */
    if (scenes->locals.count == scenes->locals.capacity)
        scenes_drop_strays(world);
    return array_push(&scenes->locals, (struct local_member){scene->id, scene->name, entity});
}

bool scenes_adopt_locals(tw_world *world, const struct loaded_scene *scene,
                         struct changes_mark mark)
{
    const bool was_local = changes_select(&world->changes, true);
    entity_array spawned = {0};
    bool adopted = changes_spawned_since(&world->changes,
                                         (struct changes_mark){.runs = mark.parked_runs}, &spawned);

    changes_select(&world->changes, was_local);
    for (size_t i = 0; adopted && i < spawned.count; i++)
        adopted = add_local(world, scene, spawned.items[i]);
    array_free(&spawned);
    return adopted;
}

/* The last steps that can fail. Naming the global entity cannot be taken back, so it ends them. */
static bool complete(tw_world *world, struct scenes *scenes, struct changes_mark mark)
{
    struct names *names = &world->store.names;

    return changes_spawned_since(&world->changes, mark,
                                 &scene_list_newest(&scenes->list)->entities) &&
           scenes_adopt_locals(world, scene_list_newest(&scenes->list), mark) &&
           (!scenes->global_name || names_set(names, GLOBAL_ENTITY.index, scenes->global_name));
}

static tw_status load_whole(tw_context *tw, struct scenes *scenes,
                            const struct scene_source *source, struct error *error)
{
    tw_world *world = tw->world;
    const char *name = keep_text(world, source->name);
    struct loaded_scene *scene =
        name ? scene_list_add(&scenes->list, scenes->list.last_id + 1, name) : NULL;

    if (!scene)
        return error_no_memory(error);

    const struct changes_mark mark = changes_mark(&world->changes);
    struct scene_source whole = *source;
    whole.is_watched = !source->text && (world->options.flags & TW_RELOADABLE);
    scene_files_forget_from(world, scene->id);
    scenes->is_loading = true;
    scenes->has_own_name = false;
    scenes->global_name = NULL;
    tw_status status = scenes->options.loader && !source->text
                           ? call_loader(tw, &scenes->options, source->name, error)
                           : scenes_spawn_json(tw, &whole, error);
    scenes->is_loading = false;
    if (status == TW_OK && !complete(world, scenes, mark))
        status = error_no_memory(error);
    if (status == TW_OK) {
        scenes->list.last_id = scene->id;
    } else {
        changes_roll_back(&world->changes, mark);
        scene_list_remove(&scenes->list, scene);
    }
    return status;
}

tw_status scenes_load(tw_context *tw, const struct scene_source *source, struct error *error)
{
    struct scenes *scenes = world_need(tw->world, &scenes_kind);

    if (!scenes)
        return error_no_memory(error);
    if (tw->world->changes.closing)
        return error_set(error, TW_FAILED, "%s: the world is shutting down", source->name);
    return scenes->is_loading ? load_part(tw, scenes, source, error)
                              : load_whole(tw, scenes, source, error);
}

void scenes_note_parts(tw_world *world, uint64_t last)
{
    struct scenes *scenes = find_scenes(world);

    if (scenes)
        scenes->last_in_parts = last;
}

static tw_status load_for_call(tw_context *tw, const char *call, const struct scene_source *source,
                               tw_scene *scene)
{
    struct error error;

    if (scene)
        *scene = (tw_scene){0};
    if (!scenes_allow(tw, call))
        return TW_MISUSE;
    if (scenes_load(tw, source, &error))
        return context_refuse(tw, &error);
    if (scene)
        scene->id = scene_list_newest(scenes_of(tw->world))->id;
    return TW_OK;
}

tw_status tw_load_scene(tw_context *tw, const char *path, tw_scene *scene)
{
    if (!path)
        return calls_misuse(context_calls(tw), __func__, "the path is null");
    return load_for_call(tw, __func__, &(struct scene_source){.name = path}, scene);
}

tw_status tw_load_scene_text(tw_context *tw, const char *source, const char *text, size_t size,
                             tw_scene *scene)
{
    if (!source || !text)
        return calls_misuse(context_calls(tw), __func__, "the source or the text is null");
    return load_for_call(tw, __func__,
                         &(struct scene_source){.name = source, .text = text, .size = size}, scene);
}

bool scenes_allow_owner(tw_context *tw, const char *call)
{
    if (tw == tw_world_context(tw->world))
        return true;
    calls_misuse(context_calls(tw), call, "only the program that owns the world may call it");
    return false;
}

tw_status tw_set_scene_options(tw_context *tw, const tw_scene_options *options)
{
    tw_scene_options copy;

    if (!scenes_allow_owner(tw, __func__))
        return context_calls(tw)->failure.status;
    if (!descriptor_read(&copy, sizeof copy, options) || (copy.flags & ~(uint32_t)TW_SKIP_UNKNOWN))
        return calls_misuse(context_calls(tw), __func__, BAD_DESCRIPTOR);

    struct scenes *scenes = world_need(tw->world, &scenes_kind);
    if (!scenes)
        return calls_no_memory(context_calls(tw), __func__);
    scenes->options = copy;
    return TW_OK;
}

/* Finds a scene that `call` is about to change, or reports why not. */
static tw_status find_to_change(tw_context *tw, const char *call, tw_scene scene,
                                struct loaded_scene **loaded)
{
    const struct scenes *scenes = find_scenes(tw->world);
    struct error error;

    if (!scenes_allow(tw, call))
        return TW_MISUSE;
    *loaded = scenes ? scene_list_find(&scenes->list, scene) : NULL;
    if (!*loaded) {
        error_set(&error, TW_BAD_INPUT, "scene %llu is not loaded", (unsigned long long)scene.id);
        context_refuse(tw, &error);
        return TW_BAD_INPUT;
    }
    if (scenes->is_loading)
        return calls_misuse(context_calls(tw), call, "not from a scene loader");
    return TW_OK;
}

tw_status tw_add_to_scene(tw_context *tw, tw_scene scene, tw_entity entity)
{
    struct loaded_scene *loaded = NULL;
    const tw_status status = find_to_change(tw, __func__, scene, &loaded);
    const bool is_global = tw_same(entity, GLOBAL_ENTITY);
    struct error error;

    if (status != TW_OK)
        return status;
    if (is_global || !tw_alive(tw, entity)) {
        error_set(&error, TW_BAD_INPUT, "cannot add entity %u:%u to a scene: it is %s",
                  entity.index, entity.generation, is_global ? "the global entity" : "not alive");
        changes_explain_dead(&tw->world->changes, entity, &error);
        return context_refuse(tw, &error);
    }
    return (index_is_local(entity.index) ? add_local(tw->world, loaded, entity)
                                         : scene_add_entity(loaded, &tw->world->store, entity))
               ? TW_OK
               : calls_no_memory(context_calls(tw), __func__);
}

tw_status tw_unload_scene(tw_context *tw, tw_scene scene)
{
    struct loaded_scene *loaded = NULL;
    const tw_status status = find_to_change(tw, __func__, scene, &loaded);

    if (status != TW_OK)
        return status;

    struct scenes *scenes = find_scenes(tw->world);
    if (scene.id <= scenes->last_in_parts)
        return calls_misuse(context_calls(tw), __func__,
                            "unloading a scene of the start does not work across ranks, since "
                            "none knows all the entities of \"%s\"",
                            loaded->name);
    changes_destroy(&tw->world->changes, loaded->entities.items, loaded->entities.count,
                    TW_CAUSE_UNLOAD, NULL);
    scene_list_remove(&scenes->list, loaded);
    scenes_drop_strays(tw->world);
    return world_status(tw->world);
}

void scenes_save(const tw_world *world, struct writer *writer, bool with_entities)
{
    scene_list_write(scenes_of(world), writer, with_entities);
}

bool scenes_judge(tw_world *world, struct reader reader, struct loader *loader)
{
    struct scene_list list = {0};
    const bool fits = scene_list_read(&list, &reader, &world->authors.texts, NULL) &&
                      scene_list_judge(&list, loader);

    scene_list_free(&list);
    return fits;
}

tw_status scenes_restore(tw_world *world, struct reader reader)
{
    struct scenes *scenes = world_need(world, &scenes_kind);
    struct error *error = reader.error;
    struct scene_list list = {0};

    if (!scenes)
        return error_no_memory(error);
    error->status = TW_OK;
    if (scene_list_read(&list, &reader, &world->authors.texts, &world->store.types)) {
        const struct scene_list replaced = scenes->list;

        scenes->list = list;
        list = replaced;
    }
    scene_list_free(&list);
    return error->status;
}
