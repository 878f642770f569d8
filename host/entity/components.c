/* Registering and finding components. */
#include "entity/components.h"
#include "base/descriptor.h"
#include "base/text.h"
#include "context/world.h"
#include "reflect/layout.h"

#include <tickwell/transfer.h>

struct type *context_register_type(tw_context *tw, const tw_component_desc *desc, const char *call)
{
    struct types *types = &tw->world->store.types;
    struct error error;

    if (!context_may_register(tw, call))
        return NULL;

    struct type *type = types_register(types, desc, tw->author, tw, &error);
    if (type && !store_reshape(changes_store(&tw->world->changes))) {
        error_no_memory(&error);
        type = NULL;
    }
    if (!type)
        context_fail(tw, call, &error);
    else if (!(type->flags & TW_TRANSIENT) && !type->save.function &&
             layout_has_unlisted_bytes(&type->layout))
        tw_log(tw, TW_WARNING,
               "component \"%s\" has bytes that TW_TYPE does not list, which scenes, files and "
               "checksums will miss; list them, or register it as TW_TRANSIENT",
               type->layout.name);
    return type;
}

static tw_id id_of(const struct type *type)
{
    return type ? type->id : 0;
}

tw_id tw_register_component(tw_context *tw, const tw_component_desc *desc)
{
    tw_component_desc copy;

    if (descriptor_read(&copy, sizeof copy, desc))
        return id_of(context_register_type(tw, &copy, __func__));
    calls_misuse(context_calls(tw), __func__, BAD_DESCRIPTOR);
    return 0;
}

tw_id tw_register_type(tw_context *tw, const tw_type *type, uint32_t flags)
{
    return id_of(context_register_type(tw, &(tw_component_desc){.type = type, .flags = flags},
                                       "tw_component"));
}

static struct type *register_tag(tw_context *tw, const char *name, const char *call)
{
    const tw_type layout = {.size = sizeof layout, .alignment = 1, .name = name};

    return context_register_type(tw, &(tw_component_desc){.type = &layout}, call);
}

tw_id tw_tag(tw_context *tw, const char *name)
{
    return id_of(register_tag(tw, name, __func__));
}

/* Plugins may declare one partition each, as long as they list the same tags. */
static tw_status join_partition(tw_context *tw, struct type *const *tags, size_t count)
{
    const struct types *types = &tw->world->store.types;
    struct type *const existing = tags[0]->partition;
    size_t members = 0;

    for (size_t id = 0; existing && id < types->by_id.count; id++)
        members += types->by_id.items[id] && types->by_id.items[id]->partition == existing;
    for (size_t i = 0; i < count; i++) {
        const char *problem = NULL;

        if (tags[i]->partition != existing || (existing && members != count))
            problem = "belongs to another partition, or is missing from it";
        else if (tags[i]->builtin)
            problem = "is built in";
        else if (tags[i]->flags & TW_SPARSE)
            problem = "is TW_SPARSE, and a partition is a set of archetypes";
        else if (!existing && tags[i]->in_use)
            problem = "was given to entities before the partition was declared";
        if (problem)
            return calls_blame(context_calls(tw), TW_BAD_INPUT, "tw_partition", "\"%s\" %s",
                               tags[i]->layout.name, problem);
    }
    for (size_t i = 0; i < count; i++) {
        tags[i]->partition = existing ? existing : tags[0];
        type_claim_partition(tags[i], tw->author->owner);
    }
    return TW_OK;
}

tw_status tw_partition(tw_context *tw, const char *tags)
{
    struct calls *calls = context_calls(tw);
    ARRAY(struct type *) members = {0};
    char *words = text_copy(tags ? tags : "");
    char *rest = words;
    tw_status status = words ? TW_OK : calls_no_memory(calls, __func__);

    for (char *name = text_next_item(&rest, ','); !status && name;
         name = text_next_item(&rest, ',')) {
        struct type *tag = register_tag(tw, name, __func__);

        if (!tag)
            status = calls->failure.status;
        else if (!array_push(&members, tag))
            status = calls_no_memory(calls, __func__);
    }
    if (!status && members.count)
        status = join_partition(tw, members.items, members.count);
    array_free(&members);
    memory_free(words);
    return status;
}

static const struct type *type_at(const tw_context *tw, tw_id id)
{
    const struct store *store = tw->thread->store;
    const struct type *type = id < store->types.by_id.count ? store->types.by_id.items[id] : NULL;

    return type == store->global ? NULL : type;
}

tw_id tw_find_id(tw_context *tw, const char *name)
{
    return name ? id_of(type_at(tw, id_of(types_find(&tw->thread->store->types, name)))) : 0;
}

const tw_type *tw_type_by_id(tw_context *tw, tw_id id)
{
    const struct type *type = type_at(tw, id);

    return type ? &type->layout : NULL;
}

const tw_type *tw_type_by_name(tw_context *tw, const char *name)
{
    return tw_type_by_id(tw, tw_find_id(tw, name));
}

tw_id tw_id_limit(tw_context *tw)
{
    return (tw_id)tw->thread->store->types.by_id.count;
}

uint32_t tw_component_flags_of(tw_context *tw, tw_id id)
{
    const struct type *type = type_at(tw, id);

    return type ? type->flags : 0;
}

void world_add_singletons(tw_world *world)
{
    const struct store *store = &world->store;
    const struct table *global =
        store_table_of(store, entities_find(&store->entities, GLOBAL_ENTITY));

    for (size_t id = 0; id < store->types.by_id.count; id++) {
        const struct type *type = store->types.by_id.items[id];
        if (type && (type->flags & TW_SINGLETON) && !table_column(global, type))
            tw_add_type(tw_world_context(world), GLOBAL_ENTITY, &type->layout, NULL, NULL);
    }
}

static bool is_handled(const struct store *store, const struct type *type)
{
    for (size_t i = 0; i < store->queries.count; i++) {
        const tw_query *query = store->queries.items[i];
        if (query->names_destroyed && (query_terms_of(query, type) & ~query->excluded))
            return true;
    }
    return false;
}

void world_check_cleanup(tw_world *world)
{
    const struct store *store = &world->store;

    for (size_t id = 0; id < store->types.by_id.count; id++) {
        const struct type *type = store->types.by_id.items[id];

        if (type && (type->flags & TW_CLEANUP) && !is_handled(store, type))
            log_line(&world->logger, TW_WARNING,
                     type->registrants.count ? type->registrants.items[0]->plugin : NULL,
                     "no system or observer names both Destroyed and the cleanup component \"%s\", "
                     "so its tombstones will never be freed",
                     type->layout.name);
    }
}

tw_usage tw_take_usage(tw_context *tw, tw_id component)
{
    struct store *store = tw->thread->store;
    struct type *type =
        component < store->types.by_id.count ? store->types.by_id.items[component] : NULL;

    if (!calls_allow(context_calls(tw), IN_JOB, __func__) || !type)
        return (tw_usage){0};

    const struct usage usage = type->usage;
    type->usage = (struct usage){0};
    readers_recall(store->entities.readers);
    return (tw_usage){.first_write = usage.first_write,
                      .last_read = usage.last_read,
                      .writer = usage.writer ? usage.writer->name : NULL,
                      .reader = usage.reader ? usage.reader->name : NULL,
                      .first_reindex = usage.first_reindex,
                      .last_lookup = usage.last_lookup,
                      .looker = usage.looker ? usage.looker->name : NULL,
                      .was_listed = usage.was_listed,
                      .owns_data = type->release.function || type->save.function};
}
