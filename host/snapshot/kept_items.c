#include "snapshot/kept_items.h"

#include "base/text.h"
#include "store/entities.h"

#include <xxhash.h>

bool kept_items_add(struct kept_items *kept, struct map *pool, struct outside_item item)
{
    struct kept_item added = {
        .item = item, .offset = round_up(kept->values.count, CACHE_LINE), .serial = kept->added++};

    added.item.bytes = NULL;
    added.item.name = text_intern(pool, item.name);
    return added.item.name && array_extend(&kept->values, added.offset) &&
           array_append(&kept->values, item.bytes, item.size) && array_push(&kept->list, added);
}

static uint64_t key_of(const struct outside_item *item)
{
    const uint64_t parts[] = {XXH3_64bits(item->name, strlen(item->name)), entity_key(item->entity),
                              item->moment, item->kind};

    return XXH3_64bits(parts, sizeof parts) | 1;
}

static bool is_like(const struct kept_item *kept, const struct outside_item *like)
{
    const struct outside_item *item = &kept->item;

    return !kept->is_cancelled && item->kind == like->kind && item->moment == like->moment &&
           tw_same(item->entity, like->entity) && strcmp(item->name, like->name) == 0;
}

/* Without memory it covers what it can; the rest is then searched item by item. */
static void extend_index(struct kept_items *kept)
{
    while (kept->indexed < kept->list.count) {
        struct kept_item *next = &kept->list.items[kept->indexed];
        struct map_entry *entry = map_insert(&kept->latest, key_of(&next->item));

        if (!entry)
            return;
        next->earlier = entry->number;
        entry->number = ++kept->indexed;
    }
}

static struct kept_item *last_like(struct kept_items *kept, const struct outside_item *like)
{
    struct kept_item *items = kept->list.items;

    extend_index(kept);
    for (size_t at = kept->list.count; at > kept->indexed; at--) {
        if (is_like(&items[at - 1], like))
            return &items[at - 1];
    }

    struct map_entry *entry = map_find(&kept->latest, key_of(like));
    while (entry && entry->number && items[entry->number - 1].is_cancelled)
        entry->number = items[entry->number - 1].earlier;
    for (size_t at = entry ? entry->number : 0; at; at = items[at - 1].earlier) {
        if (is_like(&items[at - 1], like))
            return &items[at - 1];
    }
    return NULL;
}

bool kept_items_replace(struct kept_items *kept, struct map *pool, struct outside_item item)
{
    const struct kept_item *replaced = last_like(kept, &item);

    if (!replaced)
        return kept_items_add(kept, pool, item);
    if (item.size)
        values_fill(kept->values.items + replaced->offset, item.size, 1, item.bytes);
    return true;
}

void kept_items_cancel(struct kept_items *kept, const struct outside_item *like)
{
    for (struct kept_item *found; (found = last_like(kept, like));)
        found->is_cancelled = true;
}

static int compare_items(const void *first, const void *second)
{
    const struct kept_item *a = first;
    const struct kept_item *b = second;

    if (a->is_cancelled != b->is_cancelled)
        return a->is_cancelled ? 1 : -1;
    if (item_rank(&a->item) != item_rank(&b->item))
        return item_rank(&a->item) < item_rank(&b->item) ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

static void forget_index(struct kept_items *kept)
{
    map_clear(&kept->latest);
    kept->indexed = 0;
}

void kept_items_settle(struct kept_items *kept)
{
    forget_index(kept);
    array_sort(&kept->list, compare_items);
    while (kept->list.count && array_last(&kept->list).is_cancelled)
        kept->list.count--;
}

struct outside_item kept_items_at(const struct kept_items *kept, size_t index)
{
    struct outside_item item = kept->list.items[index].item;

    item.bytes = item.size ? kept->values.items + kept->list.items[index].offset : NULL;
    return item;
}

void kept_items_clear(struct kept_items *kept)
{
    forget_index(kept);
    kept->list.count = kept->values.count = 0;
}

void kept_items_free(struct kept_items *kept)
{
    array_free(&kept->list);
    array_free(&kept->values);
    map_free(&kept->latest);
    kept->indexed = 0;
}
