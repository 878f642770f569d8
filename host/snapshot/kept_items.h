/* What the outside contributed to one tick, open to correction. Zeroed is empty. */
#pragma once
#include "base/array.h"
#include "base/map.h"
#include "loop/script.h"

struct kept_item {
    struct outside_item item; /* without its bytes, which lie in `values` */
    size_t offset;
    size_t serial;
    size_t earlier; /* one more than the index of the last item before it with its key, or zero */
    bool is_cancelled;
};

struct kept_items {
    ARRAY(struct kept_item) list; /* once settled: in order of item_rank, without the cancelled */
    byte_array values;
    size_t added;
    /* Only a correction fills the index, so that a tick does not pay for it. */
    struct map latest; /* keys to one more than an index in `list` */
    size_t indexed;    /* the items that it covers */
};

/* Items take effect in this order: those before the tick, then each step's inputs and its sync. */
static inline uint64_t item_rank(const struct outside_item *item)
{
    if (outside_precedes_tick(item->kind))
        return 0;
    return (uint64_t)item->moment * 2 + (item->kind == OUTSIDE_ARRIVAL ? 2 : 1);
}

/* Adds a copy of an item, to take effect after the others of its rank. Null bytes are zeroes, and
 * its name goes in `pool`. False without memory. */
bool kept_items_add(struct kept_items *kept, struct map *pool, struct outside_item item);

/* Gives its bytes to the last item of the same kind, moment, entity and name, or else adds it. */
bool kept_items_replace(struct kept_items *kept, struct map *pool, struct outside_item item);

/* Takes away all items of the same kind, moment, entity and name. */
void kept_items_cancel(struct kept_items *kept, const struct outside_item *like);

/* Must come before `list` is read or shortened. */
void kept_items_settle(struct kept_items *kept);

/* With its bytes. */
struct outside_item kept_items_at(const struct kept_items *kept, size_t index);

void kept_items_clear(struct kept_items *kept);
void kept_items_free(struct kept_items *kept);
