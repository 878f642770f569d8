#include "store/store.h"

#include "store/query.h"
#include "store/slabs.h"

#include <stdlib.h>

static tw_status reserve_slot(struct store *store, struct error *error)
{
    if (store->free_slots.count)
        return TW_OK;
    if (store->by_slot.count == MAX_SLOTS)
        return error_set(error, TW_FAILED, "too many archetypes have queued spawns");
    if (!array_reserve_more(&store->by_slot, 1) ||
        !array_reserve(&store->free_slots, store->by_slot.capacity))
        return error_no_memory(error);
    return TW_OK;
}

static void take_slot(struct store *store, struct table *table)
{
    table->slot = store->free_slots.count ? store->free_slots.items[--store->free_slots.count]
                                          : (uint32_t)store->by_slot.count++;
    store->by_slot.items[table->slot] = table;
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(struct type *const *)a)->layout.name, (*(struct type *const *)b)->layout.name);
}

static bool has_exactly(const struct table *table, struct type *const *types, size_t count)
{
    size_t matched = 0;

    for (uint32_t i = 0; i < table->column_count; i++) {
        if (!table->columns[i].is_switch &&
            (matched == count || table->columns[i].type != types[matched++]))
            return false;
    }
    return matched == count;
}

static struct table *add_table(struct store *store, struct type *const *types, size_t count,
                               uint64_t hash, struct error *error)
{
    if (store->tables.count == MAX_TABLES) {
        error_set(error, TW_FAILED, "a world has at most %d archetypes", MAX_TABLES);
        return NULL;
    }
    if (reserve_slot(store, error))
        return NULL;

    struct table *table = table_new(types, count);
    struct map_entry *bucket = map_insert(&store->by_hash, hash);
    if (table) {
        table->is_tombstone = table_column(table, store->destroyed) != NULL;
        table->is_global = table_column(table, store->global) != NULL;
        table->is_mortal = !table->is_tombstone && !table->is_global;
    }
    if (!table || !bucket || !array_reserve_more(&store->tables, 1) ||
        !queries_add_table(store, table)) {
        table_free(table);
        error_no_memory(error);
        return NULL;
    }
    table->same_hash = bucket->pointer;
    bucket->pointer = table;
    array_put(&store->tables, table);
    take_slot(store, table);
    return table;
}

struct table *store_table(struct store *store, struct type **types, size_t count,
                          struct error *error)
{
    uint64_t hash = 0;

    if (count > MAX_TYPES_PER_ENTITY) {
        error_set(error, TW_FAILED, "an entity has at most %d components and tags",
                  MAX_TYPES_PER_ENTITY);
        return NULL;
    }
    if (count > 1)
        qsort(types, count, sizeof(struct type *), by_name);
    for (size_t i = 0; i < count; i++)
        hash = (hash + types[i]->id) * 0x100000001B3ULL;
    hash = hash << 1 | 1;
    for (struct table *table = map_get(&store->by_hash, hash); table; table = table->same_hash) {
        if (has_exactly(table, types, count))
            return table;
    }
    return add_table(store, types, count, hash, error);
}

/* Whether a type of the old table stays when `changed` is added or removed. */
static bool survives(const struct store *store, const struct type *type, const struct type *changed,
                     bool add)
{
    if (changed == store->destroyed)
        return (type->flags & TW_CLEANUP) != 0;
    return type != changed && !(add && changed->partition && type->partition == changed->partition);
}

struct table *store_edge(struct store *store, struct table *from, struct type *type, bool add,
                         struct error *error)
{
    const uint64_t key = (uint64_t)type->id << 1 | add;
    struct table *to = map_get(&from->edges, key);
    struct type *types[MAX_TYPES_PER_ENTITY + 1];
    size_t count = 0;

    if (to)
        return to;
    for (uint32_t i = 0; i < from->column_count; i++) {
        if (!from->columns[i].is_switch && survives(store, from->columns[i].type, type, add))
            types[count++] = from->columns[i].type;
    }
    if (add)
        types[count++] = type;
    to = store_table(store, types, count, error);
    if (to && !map_put(&from->edges, key, to)) {
        error_no_memory(error);
        return NULL;
    }
    return to;
}

struct table *store_tombstone(struct store *store, struct table *from, struct error *error)
{
    return store_edge(store, from, store->destroyed, true, error);
}

struct table *store_staging(struct store *store, struct table *home, size_t more,
                            struct error *error)
{
    struct table *last = home->staging;

    if (more > MAX_ENTITIES) {
        error_set(error, TW_FAILED, "a world has at most %u entities", MAX_ENTITIES);
        return NULL;
    }
    /* An empty table will take these rows by relabelling, so one set of columns serves both. */
    if (last && !last->count && !home->count && home->capacity > last->capacity)
        table_swap_storage(last, home);
    if (last && (!last->count || last->count + more <= last->capacity)) {
        if (table_reserve(last, more))
            return last;
        error_no_memory(error);
        return NULL;
    }
    if (reserve_slot(store, error))
        return NULL;

    struct table *staging = table_new_staging(home);
    if (!staging || !table_reserve(staging, larger(more, last ? (size_t)last->count * 2 : 0))) {
        table_free(staging);
        error_no_memory(error);
        return NULL;
    }
    staging->earlier_staging = last;
    home->staging = staging;
    take_slot(store, staging);
    return staging;
}

void store_drop_staging(struct store *store, struct table *home)
{
    struct table *staging = home->staging;

    home->staging = staging->earlier_staging;
    store->by_slot.items[staging->slot] = NULL;
    array_put(&store->free_slots, staging->slot);
    table_free(staging);
}

bool store_join_staging(struct store *store, struct table *home)
{
    struct table *first = home->staging;
    uint32_t total = first->count;

    for (; first->earlier_staging; total += first->count)
        first = first->earlier_staging;
    if (!table_reserve(first, total))
        return false;
    for (uint32_t end = total; home->staging != first; store_drop_staging(store, home)) {
        const struct table *last = home->staging;

        end -= last->count;
        for (uint32_t i = 0; i < last->column_count; i++) {
            if (last->columns[i].size)
                memcpy(column_at(&first->columns[i], end), last->columns[i].data,
                       (size_t)last->count * last->columns[i].size);
        }
        for (uint32_t row = 0; row < last->count; row++) {
            const tw_entity entity = last->entities[row];
            entity_record *record = &store->entities.records.items[entity.index];

            first->entities[end + row] = entity;
            *record = record_make(entity, first->slot, end + row) | (*record & RECORD_DOOMED);
        }
    }
    first->count = total;
    return true;
}

size_t store_doom_all(struct store *store, const tw_entity *entities, size_t count, tw_entity *kept)
{
    enum { AHEAD = 32 };
    const entity_record *records = store->entities.records.items;
    size_t first_requests = 0;

    for (size_t i = 1; i < smaller(count, AHEAD); i++)
        __builtin_prefetch(&records[entities[i].index], 1);
    for (size_t i = 0; i < count; i++) {
        const tw_entity entity = entity_load(&entities[i]);

        if (i + AHEAD < count)
            __builtin_prefetch(&records[entities[i + AHEAD].index], 1);
        if (store_doom(store, entity))
            kept[first_requests++] = entity;
    }
    return first_requests;
}

void store_remember_column(const struct store *store, tw_entity entity, struct type *type)
{
    const struct table *table = store_table_of(store, entities_find(&store->entities, entity));
    const struct column *column = table_column(table, type);

    if (column && array_extend(&type->values_by_slot, (size_t)table->slot + 1))
        type->values_by_slot.items[table->slot] = column->data;
}

void store_set_count(struct table *table, uint32_t count)
{
    INVARIANT(count <= table->capacity);
    if (!table->count != !count)
        queries_list_table(table, count > 0);
    table->count = count;
}

void store_touch(const struct store *store, struct table *table)
{
    for (uint32_t i = 0; i < table->column_count; i++)
        table->columns[i].written = table->columns[i].switched_off = store->time;
}

void store_relabel(struct store *store, struct table *from, struct table *to)
{
    const uint32_t slot = from->slot;

    INVARIANT(!to->count);
    table_swap_storage(from, to);
    from->slot = to->slot;
    to->slot = slot;
    store->by_slot.items[from->slot] = from;
    store->by_slot.items[to->slot] = to;
    store_set_count(to, from->count);
    store_set_count(from, 0);
}

static void drop_empty_staging(struct store *store, struct table *table)
{
    while (table->staging && !table->staging->count)
        store_drop_staging(store, table);
}

void store_reopen_types(struct store *store)
{
    store->types.reshaped = true;
    for (size_t i = 0; i < store->tables.count; i++)
        drop_empty_staging(store, store->tables.items[i]);
    for (size_t id = 0; id < store->types.by_id.count; id++) {
        if (store->types.by_id.items[id])
            store->types.by_id.items[id]->in_use = false;
    }
}

void store_close_types(const struct store *store)
{
    for (size_t i = 0; i < store->tables.count; i++) {
        const struct table *table = store->tables.items[i];

        for (uint32_t column = 0; column < table->column_count; column++)
            table->columns[column].type->in_use = true;
    }
}

bool store_reshape(struct store *store)
{
    for (size_t i = 0; store->types.reshaped && i < store->tables.count; i++) {
        struct table *table = store->tables.items[i];

        map_clear(&table->edges); /* they depend on cleanup flags and partitions */
        if (table_fits_types(table))
            continue;
        drop_empty_staging(store, table);
        if (!table_reshape(table))
            return false;
    }
    store->types.reshaped = false;
    return true;
}

struct table **store_sorted_tables(const struct store *store)
{
    struct table **tables =
        memory_duplicate(store->tables.items, store->tables.count * sizeof(struct table *));

    if (tables)
        tables_sort(tables, store->tables.count);
    return tables;
}

bool store_records_agree(const struct store *store, const struct table *table)
{
    enum { SAMPLES = 256 };
    bool agree = store->by_slot.items[table->slot] == table;

    for (uint32_t row = 0; agree && row < table->count; row += table->count / SAMPLES + 1) {
        const tw_entity entity = table->entities[row];

        agree = (entities_find(&store->entities, entity) & ~RECORD_DOOMED) ==
                record_make(entity, table->slot, row);
    }
    return agree;
}

size_t store_alive_count(const struct store *store)
{
    size_t count = 0;

    for (size_t i = 0; i < store->tables.count; i++) {
        const struct table *table = store->tables.items[i];
        count += table->is_tombstone || table->is_global ? 0 : table->count;
    }
    return count;
}

void store_compact(struct store *store)
{
    slabs_pack(store);
    for (size_t i = 0; i < store->tables.count; i++) {
        struct table *table = store->tables.items[i];

        drop_empty_staging(store, table);
        table_shrink(table);
    }
    entities_compact(&store->entities);
    side_tables_compact(store);
}

static struct type *add_builtin_tag(struct store *store, const char *name)
{
    struct error error;
    struct type *type = types_introduce_tag(&store->types, name, &error);

    if (type)
        type->builtin = true;
    return type;
}

bool store_init(struct store *store)
{
    struct error error;

    store->time = 1;
    store->destroyed = add_builtin_tag(store, "Destroyed");
    store->global = add_builtin_tag(store, "(global)");
    store->names.side = (struct side_table){.kind = &names_kind, .name = "(names)"};
    store->hierarchy.side = (struct side_table){.kind = &hierarchy_kind, .name = "(parents)"};
    if (!store->destroyed || !store->global || !side_tables_add(store, &store->names.side) ||
        !side_tables_add(store, &store->hierarchy.side) || reserve_slot(store, &error))
        return false;

    struct table *nowhere = table_new(NULL, 0);
    if (!nowhere)
        return false;
    take_slot(store, nowhere);
    store->empty = store_table(store, NULL, 0, &error);

    struct table *global = store_table(store, &store->global, 1, &error);
    if (!store->empty || !global || !table_reserve(global, 1) ||
        entities_issue(&store->entities, global->entities, 1, global->slot, 0))
        return false;
    store_set_count(global, 1);
    return true;
}

void store_free(struct store *store)
{
    while (store->queries.count)
        query_free(array_last(&store->queries));
    for (size_t slot = 0; slot < store->by_slot.count; slot++)
        table_free(store->by_slot.items[slot]);
    array_free(&store->queries);
    array_free(&store->by_slot);
    array_free(&store->tables);
    array_free(&store->free_slots);
    map_free(&store->by_hash);
    entities_free(&store->entities);
    side_tables_free(store);
    types_free(&store->types);
}
