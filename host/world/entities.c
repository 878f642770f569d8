/* Submitting by hand, and asking after entities. */
#include "world/ticking.h"

tw_status world_submit(tw_world *world)
{
    bool changed = false;

    ticking_submission_started(world);

    const tw_status status = changes_submit(&world->changes, &changed);
    if (changed)
        ticking_submission_completed(world);
    ticking_submission_ended(world);
    return status ? status : world_status(world);
}

static tw_status submit_by_hand(tw_context *tw, const char *call)
{
    struct calls *calls = context_calls(tw);
    tw_world *world = tw->world;

    if (!calls_allow(calls, NO_SUBMIT | NO_CHANGES | IN_JOB, call))
        return TW_MISUSE;
    if (world->stage < STAGE_RUNNING || world->stage == STAGE_STOPPED || !world->changes.started)
        return calls_misuse(calls, call, "the world is not running");
    if (world->changes.submitting)
        return calls_misuse(calls, call, "not allowed inside a submission");
    if (lane_is_iterating(tw->lane, NULL))
        return calls_misuse(calls, call, "not allowed inside an iteration; end it with tw_stop");
    return world_submit(world);
}

tw_status tw_submit(tw_context *tw)
{
    return submit_by_hand(tw, __func__);
}

tw_status tw_compact(tw_context *tw)
{
    const tw_status status = submit_by_hand(tw, __func__);

    if (status == TW_OK) {
        changes_compact(&tw->world->changes);
        store_compact(changes_store(&tw->world->changes));
    }
    return status;
}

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
