/* Telling observers of TW_MODIFIED: in batches of consecutive rows, in the order of queries. */
#include "change/watching.h"

#include "change/observers.h"
#include "store/sparse_cursor.h"

bool modified_is_due(const struct changes *changes)
{
    bool due = false;

    for (size_t w = 0; w < changes->watches.all.count; w++) {
        struct watched *watch = changes->watches.all.items[w];

        if (!watch->is_observed)
            watch_end_journal(watch);
        due |= watch->now.journal.list.count > 0;
    }
    return due;
}

void modified_old_values(const struct watched *watch, const struct store *store,
                         const tw_entity *entities, size_t count, char *values)
{
    const size_t size = watch->type->value_size;

    for (size_t i = 0; i < count; i++) {
        const struct map_entry *entry = map_find(&watch->first_old, entity_key(entities[i]));
        const struct marked_rows row = watch_locate(watch, store, entities[i]);
        const struct items old = entry ? old_value_items(&watch->now.journal, entry->number - 1)
                                       : watch_second_copy(watch, row.table, row.first);

        values_fill(values + i * size, size, 1, old.bytes);
    }
}

/* Lists the entities in the scope whose value is not what it was, keyed by slot and row. */
static bool list_modified(struct changes *changes, const struct watched *watch,
                          const tw_query *scope)
{
    const struct store *store = changes->store;
    const struct old_values *journal = &watch->now.journal;
    uint32_t last_slot = 0;
    bool matches = false;

    for (size_t i = 0; i < journal->list.count; i++) {
        const tw_entity entity = journal->list.items[i].entity;
        const struct marked_rows row = watch_locate(watch, store, entity);

        if (!row.table || map_find(&watch->first_old, entity_key(entity))->number != i + 1 ||
            !watch_items_differ(watch, old_value_items(journal, i),
                                watch_second_copy(watch, row.table, row.first)))
            continue;

        const entity_record record = *entities_record(&store->entities, entity.index);
        const struct table *table = store_table_of(store, record);
        if (table->slot != last_slot || scope->sparse)
            matches = query_matches_with(scope, table, query_sparse_terms_of(scope, entity));
        last_slot = table->slot;
        if (matches &&
            !array_push(&changes->modified,
                        (struct keyed){(uint64_t)table->slot << 32 | record_row(record), entity}))
            return false;
    }
    return true;
}

static int in_order_of_queries(const void *first, const void *second)
{
    const struct marked_rows *a = first;
    const struct marked_rows *b = second;

    return a->table != b->table ? table_compare(a->table, b->table)
                                : (a->first > b->first) - (a->first < b->first);
}

static bool list_batches(struct changes *changes)
{
    const keyed_array *modified = &changes->modified;

    if (!keyed_sort(&changes->modified, &changes->watches.scratch.spare))
        return false;
    for (size_t i = 0; i < modified->count; i++) {
        const uint64_t key = modified->items[i].key;
        const struct marked_rows row = {changes->store->by_slot.items[key >> 32], (uint32_t)key, 1};

        if (i && key - modified->items[i - 1].key <= 1)
            array_last(&changes->modified_batches).count += key != modified->items[i - 1].key;
        else if (!array_push(&changes->modified_batches, row))
            return false;
    }
    array_sort(&changes->modified_batches, in_order_of_queries);
    return true;
}

/* Sparse components may cut them into several batches. */
static void tell_rows(struct observer *observer, struct marked_rows rows, uint64_t delivery)
{
    while (rows.count && !observer->subscription.disposed) {
        struct view view = {
            .query = observer->scope, .batch.cause = TW_CAUSE_CHANGE, .has_old_values = true};

        view_show_run(&view, rows.table->entities + rows.first, rows.count);
        view_set_transition(&view, rows.table, rows.table);
        rows.first += (uint32_t)view.batch.count;
        rows.count -= (uint32_t)view.batch.count;
        observer_tell(observer, TW_MODIFIED, &view, NULL, delivery);
    }
}

static bool tell(struct changes *changes, struct observer *observer, uint64_t delivery)
{
    changes->modified.count = changes->modified_batches.count = 0;
    for (size_t w = 0; w < changes->watches.all.count; w++) {
        const struct watched *watch = changes->watches.all.items[w];

        if (observer_watches(observer, watch->type) &&
            !list_modified(changes, watch, observer->scope))
            return false;
    }
    if (!list_batches(changes))
        return false;
    for (size_t i = 0; i < changes->modified_batches.count; i++)
        tell_rows(observer, changes->modified_batches.items[i], delivery);
    return true;
}

bool modified_deliver(struct changes *changes)
{
    const uint64_t delivery = calls_new_delivery(changes->calls);
    bool told = true;

    if (!modified_is_due(changes))
        return true;
    for (size_t w = 0; told && w < changes->watches.all.count; w++)
        told = watch_map_old(changes->watches.all.items[w],
                             &changes->watches.all.items[w]->now.journal, 1);
    for (const struct sorted_node *node = changes->observers.first; told && node;
         node = node->next) {
        struct observer *observer = SORTED_RECORD(node, struct observer, node);

        if ((observer->events & EVENT_BIT(TW_MODIFIED)) &&
            observer->first_pass <= changes->pass.number)
            told = tell(changes, observer, delivery);
    }
    for (size_t w = 0; w < changes->watches.all.count; w++)
        watch_end_journal(changes->watches.all.items[w]);
    return told;
}
