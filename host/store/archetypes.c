#include "store/archetypes.h"

#include <stdlib.h>

static int by_name(const void *a, const void *b)
{
    return strcmp((*(struct type *const *)a)->layout.name, (*(struct type *const *)b)->layout.name);
}

static uint64_t key_of(struct type *const *types, size_t count)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < count; i++)
        hash += archetype_hash_part(types[i]);
    return hash | 1;
}

static bool has_exactly(const tw_archetype *archetype, struct type *const *types, size_t count)
{
    return archetype->count == count &&
           (!count || memcmp(archetype->types, types, count * sizeof(struct type *)) == 0);
}

static tw_archetype *find_or_add(struct archetypes *all, struct type *const *types, size_t count)
{
    const uint64_t key = key_of(types, count);
    tw_archetype *const first = map_get(&all->by_hash, key);

    for (tw_archetype *known = first; known; known = known->same_hash) {
        if (has_exactly(known, types, count))
            return known;
    }

    tw_archetype *archetype = memory_zeroed(1, sizeof *archetype + count * sizeof(struct type *));
    if (!archetype || !map_put(&all->by_hash, key, archetype)) {
        memory_free(archetype);
        return NULL;
    }
    archetype->same_hash = first;
    archetype->count = (uint16_t)count;
    for (size_t i = 0; i < count; i++) {
        archetype->types[i] = types[i];
        types[i]->in_use = true;
    }
    return archetype;
}

static tw_archetype *intern_sorted(struct archetypes *all, struct type *const *types, size_t count,
                                   struct error *error)
{
    if (count > MAX_TYPES_PER_ENTITY) {
        error_set(error, TW_FAILED, "an entity has at most %d components and tags",
                  MAX_TYPES_PER_ENTITY);
        return NULL;
    }

    tw_archetype *archetype =
        array_reserve_more(&all->active, 1) ? find_or_add(all, types, count) : NULL;
    if (!archetype) {
        error_no_memory(error);
        return NULL;
    }
    if (!archetype->number) {
        array_put(&all->active, archetype);
        archetype->number = (uint32_t)all->active.count;
    }
    archetype->is_recent = true;
    return archetype;
}

tw_archetype *archetypes_intern(struct archetypes *all, struct type **types, size_t count,
                                struct error *error)
{
    if (count > 1)
        qsort(types, count, sizeof(struct type *), by_name);
    return intern_sorted(all, types, count, error);
}

static bool survives(const struct type *type, const struct type *changed, enum edge_kind edge)
{
    if (edge == EDGE_DESTROY)
        return (type->flags & TW_CLEANUP) || type->is_local;
    return type != changed &&
           !(edge == EDGE_ADD && changed->partition && type->partition == changed->partition);
}

tw_archetype *archetypes_make_edge(struct archetypes *all, const tw_archetype *from,
                                   struct type *type, enum edge_kind edge, struct error *error)
{
    struct type *types[MAX_TYPES_PER_ENTITY + 1];
    size_t count = 0;

    INVARIANT(from->number);
    for (size_t i = 0; i < from->count; i++) {
        if (survives(from->types[i], type, edge))
            types[count++] = from->types[i];
    }
    if (edge != EDGE_REMOVE) {
        size_t at = count++;

        for (; at && by_name(&types[at - 1], &type) > 0; at--)
            types[at] = types[at - 1];
        types[at] = type;
    }

    tw_archetype *to = intern_sorted(all, types, count, error);
    if (to && !map_put(&all->edges, edge_key(from, type, edge), to)) {
        error_no_memory(error);
        return NULL;
    }
    return to;
}

static void forget(struct archetypes *all, tw_archetype *archetype)
{
    struct map_entry *entry = map_find(&all->by_hash, key_of(archetype->types, archetype->count));
    tw_archetype *first = entry->pointer;
    tw_archetype **link = &first;

    while (*link != archetype)
        link = &(*link)->same_hash;
    *link = archetype->same_hash;
    entry->pointer = first;
    if (!first)
        map_erase(&all->by_hash, entry);
    memory_free(archetype);
}

void archetypes_sweep(struct archetypes *all)
{
    size_t kept = 0;

    for (size_t i = 0; i < all->active.count; i++) {
        tw_archetype *archetype = all->active.items[i];

        if (archetype->table || archetype->is_recent) {
            all->active.items[kept++] = archetype;
            archetype->number = (uint32_t)kept;
            archetype->is_recent = archetype->is_held = false;
        } else if (archetype->is_shown) {
            archetype->number = 0;
        } else {
            forget(all, archetype);
        }
    }
    if (kept < all->active.count)
        map_clear(&all->edges);
    all->active.count = kept;
}

void archetypes_use_types(const struct archetypes *all)
{
    for (const struct map_entry *entry = NULL; (entry = map_next(&all->by_hash, entry));) {
        for (const tw_archetype *set = entry->pointer; set; set = set->same_hash) {
            for (size_t i = 0; i < set->count; i++)
                set->types[i]->in_use = true;
        }
    }
}

void archetypes_free(struct archetypes *all)
{
    for (const struct map_entry *entry = NULL; (entry = map_next(&all->by_hash, entry));) {
        for (tw_archetype *next = entry->pointer; next;) {
            tw_archetype *archetype = next;

            next = archetype->same_hash;
            memory_free(archetype);
        }
    }
    map_free(&all->by_hash);
    map_free(&all->edges);
    array_free(&all->active);
}
