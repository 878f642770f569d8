#include "change/departed.h"

/* The entities of one submission are all local or none is, so the two ranges can share places. */
static uint32_t place_of(tw_entity entity)
{
    return entity.index % MAX_ENTITIES;
}

bool departed_note(struct departed *departed, const struct store *store, const tw_entity *entities,
                   size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const uint32_t index = entities[i].index;
        const uint32_t place = place_of(entities[i]);
        const tw_entity parent = store_parent(store, index);
        const uint64_t id = store_stable_id(store, entities[i]);

        if (tw_is_null(parent) && !id && !names_get(&store->names, index))
            continue;
        if (!array_extend(&departed->latest, (size_t)place + 1) ||
            !array_reserve_more(&departed->list, 1))
            return false;

        const struct departure departure = {
            .entity = entities[i],
            .parent = parent,
            .name = names_hold(&store->names, index),
            .id = id,
            .earlier = departed->latest.items[place],
        };
        array_put(&departed->list, departure);
        departed->latest.items[place] = (uint32_t)departed->list.count;
    }
    return true;
}

struct departure departed_find(const struct departed *departed, tw_entity entity)
{
    uint32_t next =
        place_of(entity) < departed->latest.count ? departed->latest.items[place_of(entity)] : 0;

    for (; next; next = departed->list.items[next - 1].earlier) {
        if (tw_same(departed->list.items[next - 1].entity, entity))
            return departed->list.items[next - 1];
    }
    return (struct departure){0};
}

void departed_clear(struct departed *departed)
{
    for (size_t i = 0; i < departed->list.count; i++) {
        departed->latest.items[place_of(departed->list.items[i].entity)] = 0;
        name_release(departed->list.items[i].name);
    }
    departed->list.count = 0;
}

void departed_free(struct departed *departed)
{
    array_free(&departed->list);
    array_free(&departed->latest);
}
