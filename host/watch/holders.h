/* For each key, a list of entities. The lists share one block, and the map's entry says where a
 * list is and how long, so a look-up waits for one load. Zeroed is empty. */
#pragma once
#include "base/map.h"
#include "store/entities.h"

struct list_place {
    uint32_t first;
    uint32_t count;
};

enum { LIST_CLASSES = 128 };

struct holders {
    struct map places; /* by key, to a list_place */
    struct list_place of_zero;
    entity_array block;
    size_t used; /* the room of the present lists */
    /* By class of length: one more than the start of a free list, whose first item leads on. */
    uint32_t free[LIST_CLASSES];
};

/* Null if there are none. The list lasts until the next change to any. */
static inline const tw_entity *holders_of(const struct holders *holders, uint64_t key,
                                          size_t *count)
{
    struct list_place place = holders->of_zero;

    if (LIKELY(key)) {
        const struct map_entry *entry = map_find(&holders->places, key);

        place = (struct list_place){0};
        if (entry)
            memcpy(&place, &entry->number, sizeof place);
    }
    *count = place.count;
    return place.count ? holders->block.items + place.first : NULL;
}

/* Replaces all but the first `kept` of a key's list by `rest`. False without memory, when nothing
 * has changed. */
bool holders_set(struct holders *holders, uint64_t key, size_t kept, const entity_array *rest);

void holders_clear(struct holders *holders);
void holders_compact(struct holders *holders);
void holders_free(struct holders *holders);
