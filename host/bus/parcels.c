#include "bus/parcels.h"

#include "reflect/layout.h"

bool parcels_add(struct parcels *parcels, const struct parcel *model, const void *values)
{
    struct parcel parcel = *model;
    const size_t bytes = parcel.count * parcel.layout->bytes;

    parcel.offset = round_up(parcels->bytes.count, larger(parcel.layout->alignment, 1));
    if (!array_reserve_more(&parcels->list, 1) ||
        !array_extend(&parcels->bytes, parcel.offset + bytes))
        return false;
    if (bytes && values)
        memcpy(parcels->bytes.items + parcel.offset, values, bytes);
    array_put(&parcels->list, parcel);
    parcels->total += parcel.count;
    return true;
}

void parcels_swap(struct parcels *a, struct parcels *b)
{
    const struct parcels kept = *a;

    *a = *b;
    *b = kept;
}

void parcels_clear(struct parcels *parcels)
{
    parcels->list.count = 0;
    parcels->bytes.count = 0;
    parcels->total = 0;
}

void parcels_free(struct parcels *parcels)
{
    array_free(&parcels->list);
    array_free(&parcels->bytes);
    parcels->total = 0;
}

struct pooled_layout {
    struct sorted_node node; /* in order of name */
    tw_type *layout;
};

static int compare_name(const void *name, const struct sorted_node *node)
{
    return strcmp(name, ((const struct pooled_layout *)node)->layout->name);
}

const tw_type *layout_pool_intern(layout_pool *pool, const tw_type *type)
{
    struct error difference;

    for (const struct sorted_node *node = sorted_find(pool, type->name, compare_name); node;
         node = node->next && compare_name(type->name, node->next) == 0 ? node->next : NULL) {
        const tw_type *known = ((const struct pooled_layout *)node)->layout;

        if (layout_equal(known, type, &difference))
            return known;
    }

    struct pooled_layout *pooled = memory_zeroed(1, sizeof *pooled);
    tw_type *copy = pooled ? layout_copy(type) : NULL;
    if (!copy) {
        memory_free(pooled);
        return NULL;
    }
    pooled->layout = copy;
    sorted_insert(pool, &pooled->node, copy->name, compare_name);
    return copy;
}

void layout_pool_free(layout_pool *pool)
{
    while (pool->first) {
        struct pooled_layout *pooled = (struct pooled_layout *)pool->first;

        sorted_remove(pool, &pooled->node);
        memory_free(pooled->layout);
        memory_free(pooled);
    }
}
