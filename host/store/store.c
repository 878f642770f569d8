#include "store/store.h"

#include "store/query.h"
#include "store/slabs.h"

/* The fewest archetypes that must go idle before they set off a sweep. */
enum { SWEEP_STEP = 1024 };

static tw_status reserve_slot(struct store *store, struct error *error)
{
    if (store->free_slots.count)
        return TW_OK;
    if (store->by_slot.count == MAX_SLOTS)
        return error_set(
            error, TW_FAILED,
            "a world has at most %d archetypes, and as many that changes are queued for",
            MAX_TABLES);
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
    readers_enter_table(table);
}

/* The table of the set's types that are not sparse, or null if that is all of them. */
static tw_status find_base(struct store *store, const tw_archetype *archetype, struct table **base,
                           struct error *error)
{
    struct type *types[MAX_TYPES_PER_ENTITY];
    const bool is_local = archetype_has(archetype, store->local);
    size_t count = 0;

    for (size_t i = 0; i < archetype->count; i++) {
        if (is_local || !archetype->types[i]->pool)
            types[count++] = archetype->types[i];
    }
    *base = count < archetype->count ? store_table(store, types, count, error) : NULL;
    return *base || count == archetype->count ? TW_OK : error->status;
}

struct table *store_make_table(struct store *store, tw_archetype *archetype, struct error *error)
{
    struct table *base = NULL;

    INVARIANT(archetype->number && !archetype->table);
    if (find_base(store, archetype, &base, error) || reserve_slot(store, error))
        return NULL;

    struct table *table = table_new(archetype->types, archetype->count);
    if (table) {
        table->archetype = archetype;
        table->base = base ? base : table;
        table->store = store;
        table->is_tombstone = table_column(table, store->destroyed) != NULL;
        table->is_global = table_column(table, store->global) != NULL;
        table->is_ghost = store->types.ghost && table_column(table, store->types.ghost);
        table->is_mortal = !table->is_tombstone && !table->is_global;
    }
    if (!table || !array_reserve_more(&store->tables, 1) || !queries_add_table(store, table)) {
        table_free(table);
        error_no_memory(error);
        return NULL;
    }
    archetype->table = table;
    array_put(&store->tables, table);
    take_slot(store, table);
    return table;
}

struct table *store_table(struct store *store, struct type **types, size_t count,
                          struct error *error)
{
    tw_archetype *archetype = archetypes_intern(&store->archetypes, types, count, error);

    return archetype ? store_table_for(store, archetype, error) : NULL;
}

struct table *store_table_with(struct store *store, const struct table *table, struct type *type,
                               struct error *error)
{
    tw_archetype *archetype =
        archetypes_follow(&store->archetypes, table->archetype, type, EDGE_ADD, error);

    return archetype ? store_table_for(store, archetype, error) : NULL;
}

bool store_find_bases(struct store *store)
{
    struct error unused;

    for (size_t i = 0; i < store->tables.count; i++) {
        struct table *table = store->tables.items[i];
        struct table *base = NULL;

        if (find_base(store, table->archetype, &base, &unused))
            return false;
        table->base = base ? base : table;
    }
    return true;
}

struct table *store_staging(struct store *store, struct table *home, size_t more,
                            struct error *error)
{
    struct table *last = home->staging;

    if (more > MAX_ENTITIES) {
        error_set(error, TW_FAILED, "a world has at most %u entities", MAX_ENTITIES);
        return NULL;
    }
    home->archetype->is_recent = true;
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

static void drop_table(struct store *store, struct table *table)
{
    store->by_slot.items[table->slot] = NULL;
    array_put(&store->free_slots, table->slot);
    table_free(table);
}

struct table *store_pool_table(struct store *store, struct type *type)
{
    struct error unused;
    struct table *table = reserve_slot(store, &unused) ? NULL : table_new(&type, 1);

    if (table) {
        table->store = store;
        table->is_pool = true;
        take_slot(store, table);
    }
    return table;
}

void store_drop_pool_table(struct store *store, struct table *table)
{
    drop_table(store, table);
}

void store_drop_staging(struct store *store, struct table *home)
{
    struct table *staging = home->staging;

    home->staging = staging->earlier_staging;
    drop_table(store, staging);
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
            entity_record *record = entities_record(&store->entities, entity.index);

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

void store_note_filled(struct table *table, bool has_rows)
{
    table->store->filled = has_rows ? table->store->filled + 1 : table->store->filled - 1;
    table->archetype->is_recent = true;
    if (table->queries.count)
        queries_list_table(table, has_rows);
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
    readers_leave_table(from);
    readers_leave_table(to);
    from->slot = to->slot;
    to->slot = slot;
    store->by_slot.items[from->slot] = from;
    store->by_slot.items[to->slot] = to;
    readers_enter_table(from);
    readers_enter_table(to);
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
    archetypes_use_types(&store->archetypes);
}

bool store_reshape(struct store *store)
{
    if (store->types.reshaped)
        map_clear(&store->archetypes.edges); /* they depend on cleanup flags and partitions */
    for (size_t i = 0; store->types.reshaped && i < store->tables.count; i++) {
        struct table *table = store->tables.items[i];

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

void store_sweep(struct store *store, bool all)
{
    size_t kept = 0;

    for (size_t i = 0; all && i < store->archetypes.active.count; i++)
        store->archetypes.active.items[i]->is_recent = false;
    for (size_t i = 0; i < store->tables.count; i++) {
        struct table *table = store->tables.items[i];
        tw_archetype *archetype = table->archetype;

        if (!all && !archetype->is_recent)
            drop_empty_staging(store, table);
        if (table->count || archetype->is_recent || archetype->is_held || archetype->is_pinned) {
            store->tables.items[kept++] = table;
            continue;
        }
        drop_empty_staging(store, table);
        INVARIANT(!table->staging);
        queries_remove_table(table);
        archetype->table = NULL;
        drop_table(store, table);
    }
    store->tables.count = kept;
    archetypes_sweep(&store->archetypes);
    store->sweep_at = store_idle_count(store) + larger(SWEEP_STEP, store->filled / 8);
}

size_t store_alive_count(const struct store *store, bool with_locals)
{
    size_t count = 0;

    for (size_t i = 0; i < store->tables.count; i++) {
        const struct table *table = store->tables.items[i];

        if (table->is_mortal && !table->is_ghost && (with_locals || !table->is_local))
            count += table->count;
    }
    return count;
}

void store_compact(struct store *store)
{
    map_free(&store->archetypes.edges);
    array_shrink(&store->archetypes.active);
    slabs_pack(store);
    for (size_t i = 0; i < store->tables.count; i++) {
        struct table *table = store->tables.items[i];

        drop_empty_staging(store, table);
        table_shrink(table);
    }
    entities_compact(&store->entities);
    side_tables_compact(store);
    queries_compact(store);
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
    store->sweep_at = SWEEP_STEP;
    store->destroyed = add_builtin_tag(store, "Destroyed");
    store->global = add_builtin_tag(store, "(global)");
    store->local = add_builtin_tag(store, "tw_local");
    store->names.local = &store->local_names;
    store->local_names.first_index = FIRST_LOCAL;
    store->names.side = (struct side_table){.kind = &names_kind, .name = "(names)"};
    store->hierarchy.side = (struct side_table){.kind = &hierarchy_kind, .name = "(parents)"};
    store->pools.side = (struct side_table){.kind = &pools_kind, .name = "(sparse)"};
    if (!store->destroyed || !store->global || !store->local ||
        !side_tables_add(store, &store->names.side) ||
        !side_tables_add(store, &store->hierarchy.side) ||
        !side_tables_add(store, &store->pools.side) || reserve_slot(store, &error))
        return false;
    store->global->is_hidden = true;
    store->local->is_local = true;

    struct table *nowhere = table_new(NULL, 0);
    if (!nowhere)
        return false;
    take_slot(store, nowhere);
    store->empty = store_table(store, NULL, 0, &error);

    struct table *global = store->bare_global = store_table(store, &store->global, 1, &error);
    if (!store->empty || !global || !table_reserve(global, 1) ||
        entities_issue(&store->entities, global->entities, 1, global->slot, 0))
        return false;
    store_set_count(global, 1);
    store->empty->archetype->is_pinned = global->archetype->is_pinned = true;
    return true;
}

void store_free(struct store *store)
{
    while (store->queries.count)
        query_free(array_last(&store->queries));
    for (size_t slot = 0; slot < store->by_slot.count; slot++)
        table_free(store->by_slot.items[slot]);
    array_free(&store->queries);
    array_free(&store->asking_modified);
    array_free(&store->by_slot);
    array_free(&store->tables);
    array_free(&store->free_slots);
    archetypes_free(&store->archetypes);
    entities_free(&store->entities);
    side_tables_free(store);
    names_free(&store->local_names);
    types_free(&store->types);
}
