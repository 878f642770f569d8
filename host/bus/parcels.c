#include "bus/parcels.h"

#include "store/layout.h"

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

const tw_type *layout_pool_intern(layout_pool *pool, const tw_type *type)
{
    struct error difference;

    for (size_t i = 0; i < pool->count; i++) {
        const tw_type *known = pool->items[i];

        if (strcmp(known->name, type->name) == 0 && layout_equal(known, type, &difference))
            return known;
    }

    tw_type *copy = array_reserve_more(pool, 1) ? layout_copy(type) : NULL;
    if (copy)
        array_put(pool, copy);
    return copy;
}

void layout_pool_free(layout_pool *pool)
{
    for (size_t i = 0; i < pool->count; i++)
        memory_free(pool->items[i]);
    array_free(pool);
}
