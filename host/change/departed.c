#include "change/departed.h"

bool departed_note(struct departed *departed, const struct store *store, const tw_entity *entities,
                   size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const uint32_t index = entities[i].index;
        const uint32_t parent = hierarchy_get(&store->hierarchy, index).parent;

        if (!parent && !names_get(&store->names, index))
            continue;
        if (!array_extend(&departed->latest, (size_t)index + 1) ||
            !array_reserve_more(&departed->list, 1))
            return false;

        const struct departure departure = {
            .entity = entities[i],
            .parent = parent ? entities_at(&store->entities, parent) : tw_null(),
            .name = names_hold(&store->names, index),
            .earlier = departed->latest.items[index],
        };
        array_put(&departed->list, departure);
        departed->latest.items[index] = (uint32_t)departed->list.count;
    }
    return true;
}

struct departure departed_find(const struct departed *departed, tw_entity entity)
{
    uint32_t next =
        entity.index < departed->latest.count ? departed->latest.items[entity.index] : 0;

    for (; next; next = departed->list.items[next - 1].earlier) {
        if (tw_same(departed->list.items[next - 1].entity, entity))
            return departed->list.items[next - 1];
    }
    return (struct departure){0};
}

void departed_clear(struct departed *departed)
{
    for (size_t i = 0; i < departed->list.count; i++) {
        departed->latest.items[departed->list.items[i].entity.index] = 0;
        name_release(departed->list.items[i].name);
    }
    departed->list.count = 0;
}

void departed_free(struct departed *departed)
{
    array_free(&departed->list);
    array_free(&departed->latest);
}
