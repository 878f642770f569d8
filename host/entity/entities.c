/* Asking after entities, their names and their relatives. */
#include "context/world.h"

bool tw_exists(tw_context *tw, tw_entity entity)
{
    return entities_find(&tw->lane->store->entities, entity) != 0;
}

bool tw_alive(tw_context *tw, tw_entity entity)
{
    return store_is_alive(tw->lane->store, entity);
}

size_t tw_entity_count(tw_context *tw)
{
    return store_alive_count(tw->lane->store);
}

tw_entity tw_global(tw_context *tw)
{
    (void)tw;
    return GLOBAL_ENTITY;
}

tw_status tw_set_name(tw_context *tw, tw_entity entity, const char *name)
{
    struct lane *lane = tw->lane;

    if (!calls_allow(&lane->calls, NO_CHANGES | IN_JOB, __func__))
        return TW_MISUSE;
    if (!store_is_alive(lane->store, entity)) {
        error_set(&lane->error, TW_FAILED, "tw_set_name: entity %u:%u is dead", entity.index,
                  entity.generation);
        return changes_explain_dead(&tw->world->changes, entity, &lane->error);
    }
    if (!names_set(&lane->store->names, entity.index, name && *name ? name : NULL))
        return calls_no_memory(&lane->calls, __func__);
    return TW_OK;
}

const char *tw_name(tw_context *tw, tw_entity entity)
{
    return store_is_alive(tw->lane->store, entity)
               ? names_get(&tw->lane->store->names, entity.index)
               : departed_find(&tw->world->changes.departed, entity).name;
}

tw_entity tw_find(tw_context *tw, const char *name)
{
    const struct store *store = tw->lane->store;
    uint32_t index = 0;

    return name && names_find(&store->names, name, &index) ? entities_at(&store->entities, index)
                                                           : (tw_entity){0};
}

size_t tw_find_named(tw_context *tw, const char *name, tw_entity *out, size_t capacity)
{
    const struct store *store = tw->lane->store;
    uint32_t oldest = 0;
    size_t count = 0;

    if (!name || !names_find(&store->names, name, &oldest))
        return 0;
    for (uint32_t at = oldest; !count || at != oldest; at = names_next(&store->names, at)) {
        if (out && count < capacity)
            out[count] = entities_at(&store->entities, at);
        count++;
    }
    return count;
}

static struct kin kin_of(tw_context *tw, tw_entity entity)
{
    return tw_exists(tw, entity) ? hierarchy_get(&tw->lane->store->hierarchy, entity.index)
                                 : (struct kin){0};
}

static tw_entity relative(const tw_context *tw, uint32_t index)
{
    return index ? entities_at(&tw->lane->store->entities, index) : (tw_entity){0};
}

tw_entity tw_parent(tw_context *tw, tw_entity entity)
{
    const uint32_t parent = kin_of(tw, entity).parent;
    const struct departed *departed = &tw->world->changes.departed;

    return UNLIKELY(!parent && departed->list.count) ? departed_find(departed, entity).parent
                                                     : relative(tw, parent);
}

tw_entity tw_first_child(tw_context *tw, tw_entity entity)
{
    return relative(tw, kin_of(tw, entity).first_child);
}

tw_entity tw_next_sibling(tw_context *tw, tw_entity entity)
{
    return relative(tw, kin_of(tw, entity).next);
}
