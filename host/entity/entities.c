/* Asking after entities, their names and their relatives. */
#include "context/world.h"
#include "entity/access.h"

bool tw_exists(tw_context *tw, tw_entity entity)
{
    access_note_read(tw->thread, entity, NULL, false);
    return entities_find(&tw->thread->store->entities, thread_sight(tw->thread, entity)) != 0;
}

bool tw_alive(tw_context *tw, tw_entity entity)
{
    access_note_read(tw->thread, entity, NULL, false);
    return store_is_alive(tw->thread->store, thread_sight(tw->thread, entity));
}

bool tw_submitted(tw_context *tw, tw_entity entity)
{
    const struct store *store = tw->thread->store;
    const struct table *table = store_table_of(store, entities_find(&store->entities, entity));

    return tw_alive(tw, entity) && table == table->home;
}

size_t tw_entity_count(tw_context *tw)
{
    return store_alive_count(tw->thread->store, calls_see_locals(context_calls(tw)));
}

tw_entity tw_global(tw_context *tw)
{
    (void)tw;
    return GLOBAL_ENTITY;
}

tw_status tw_set_name(tw_context *tw, tw_entity entity, const char *name)
{
    struct thread_state *thread = tw->thread;

    if (!calls_allow(&thread->calls, change_limit(index_is_local(entity.index)) | IN_JOB,
                     __func__) ||
        !access_spares_ghosts(thread, entity, __func__))
        return TW_MISUSE;
    if (!tw_alive(tw, entity)) {
        error_set(&thread->error, TW_FAILED, "tw_set_name: entity %u:%u is dead", entity.index,
                  entity.generation);
        return changes_explain_dead(&tw->world->changes, entity, &thread->error);
    }
    if (!names_set(&thread->store->names, entity.index, name && *name ? name : NULL))
        return calls_no_memory(&thread->calls, __func__);
    usage_note_renaming(thread->store, entity, thread->calls.frame->author);
    return TW_OK;
}

const char *tw_name(tw_context *tw, tw_entity entity)
{
    usage_note_name_read(tw->thread->store, entity, context_calls(tw)->frame->author);
    return tw_alive(tw, entity) ? names_get(&tw->thread->store->names, entity.index)
                                : departed_find(&tw->world->changes.departed, entity).name;
}

/* Those of local entities, if the running callback sees any. In a reload it does not. */
static const struct names *local_names(const tw_context *tw)
{
    return calls_see_locals(context_calls(tw)) && tw->world->stage > STAGE_INITIALISING
               ? &tw->thread->store->local_names
               : NULL;
}

tw_entity tw_find(tw_context *tw, const char *name)
{
    const struct store *store = tw->thread->store;
    const struct names *local = local_names(tw);
    uint32_t index = 0;

    return name && (names_find(&store->names, name, &index) ||
                    (local && names_find(local, name, &index)))
               ? entities_at(&store->entities, index)
               : (tw_entity){0};
}

size_t tw_find_named(tw_context *tw, const char *name, tw_entity *out, size_t capacity)
{
    const struct store *store = tw->thread->store;
    const struct names *const lists[] = {&store->names, local_names(tw)};
    size_t count = 0;

    for (size_t i = 0; name && i < COUNT_OF(lists); i++) {
        uint32_t oldest = 0;
        bool more = lists[i] && names_find(lists[i], name, &oldest);

        for (uint32_t at = oldest; more; more = at != oldest) {
            if (out && count < capacity)
                out[count] = entities_at(&store->entities, at);
            count++;
            at = names_next(lists[i], at);
        }
    }
    return count;
}

static struct tree_node node_of(tw_context *tw, tw_entity entity)
{
    return tw_exists(tw, entity) ? hierarchy_get(&tw->thread->store->hierarchy, entity.index)
                                 : (struct tree_node){0};
}

static tw_entity relative(const tw_context *tw, uint32_t index)
{
    return index ? entities_at(&tw->thread->store->entities, index) : (tw_entity){0};
}

tw_entity tw_parent(tw_context *tw, tw_entity entity)
{
    const tw_entity parent =
        tw_exists(tw, entity) ? store_parent(tw->thread->store, entity.index) : (tw_entity){0};
    const struct departed *departed = &tw->world->changes.departed;

    return UNLIKELY(tw_is_null(parent) && departed->list.count)
               ? departed_find(departed, entity).parent
               : parent;
}

uint64_t tw_hierarchy_revision(tw_context *tw)
{
    return tw->thread->store->hierarchy.revision;
}

tw_entity tw_first_child(tw_context *tw, tw_entity entity)
{
    return relative(tw, node_of(tw, entity).first_child);
}

tw_entity tw_next_sibling(tw_context *tw, tw_entity entity)
{
    return relative(tw, node_of(tw, entity).next);
}
