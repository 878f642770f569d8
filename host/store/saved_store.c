#include "store/saved_pools.h"

#include <stdlib.h>

#define LATEST_TIME (UINT64_MAX / 2)

void save_columns(struct saver *saver, const struct table *table)
{
    struct writer *out = &saver->out;

    write_bytes(out, table->entities, table->count * sizeof(tw_entity));
    for (uint32_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];

        if (column->role >= COLUMN_COPIES)
            continue;
        if (column->is_switch) {
            write_bytes(out, column->data, table->count);
            write_number(out, column->written);
            write_number(out, column->switched_off);
            continue;
        }
        write_number(out, column->written);
        save_values(saver, column->type, column->data, table->count);
    }
}

static void save_rows(struct saver *saver, const struct table *table)
{
    if (!table->count)
        return;
    write_number(&saver->out, table->count);
    write_number(&saver->out, table != table->home);
    save_archetype(saver, table);
    save_columns(saver, table);
}

/* Oldest first. Each is at least twice the one before, so they are few. */
static void save_staged_rows(struct saver *saver, const struct table *home)
{
    for (const struct table *done = NULL; done != home->staging;) {
        const struct table *next = home->staging;

        while (next->earlier_staging != done)
            next = next->earlier_staging;
        save_rows(saver, next);
        done = next;
    }
}

static void save_singletons(struct saver *saver)
{
    const struct types *types = &saver->store->types;

    for (size_t id = 0; id < types->by_id.count; id++) {
        const struct type *type = types->by_id.items[id];
        if (type && (type->flags & TW_SINGLETON))
            write_text(&saver->out, type->layout.name);
    }
    write_text(&saver->out, NULL);
}

void save_store(struct saver *saver)
{
    const struct store *store = saver->store;

    if (!array_assign(&saver->tables, &store->tables)) {
        error_no_memory(saver->out.error);
        return;
    }
    for (size_t i = saver->tables.count; store->local->in_use && i-- > 0;) {
        if (!purpose_takes(saver->purpose, saver->tables.items[i]))
            array_remove(&saver->tables, i);
    }
    if (saver->purpose == FOR_FILE)
        tables_sort(saver->tables.items, saver->tables.count);
    write_number(&saver->out, store->time);
    save_handles(saver);
    save_singletons(saver);
    for (size_t i = 0; i < saver->tables.count; i++) {
        save_rows(saver, saver->tables.items[i]);
        save_staged_rows(saver, saver->tables.items[i]);
    }
    write_number(&saver->out, 0);
    write_number(&saver->out, count_retired(store));
    side_tables_save(saver);
}

static uint64_t total_key(const struct table *home, bool staged)
{
    return (uintptr_t)home + staged;
}

uint32_t incoming_row_count(const struct incoming_store *incoming, const struct table *home,
                            bool staged)
{
    const struct map_entry *total = map_find(&incoming->totals, total_key(home, staged));

    return total ? (uint32_t)total->number : 0;
}

static bool load_singletons(struct loader *loader, struct incoming_store *incoming)
{
    for (const char *name = read_optional_text(&loader->in); name;
         name = read_optional_text(&loader->in)) {
        const struct type *type = types_find(&loader->store->types, name);

        if (type && !array_push(&incoming->singletons, type))
            return reader_no_memory(&loader->in);
    }
    return reader_ok(&loader->in);
}

static bool is_new_singleton(const struct incoming_store *incoming,
                             const struct saved_archetype *archetype, const struct type *type)
{
    if (!type || !(type->flags & TW_SINGLETON))
        return false;
    for (size_t i = 0; i < incoming->singletons.count; i++) {
        if (incoming->singletons.items[i] == type)
            return false;
    }
    for (size_t i = 0; i < archetype->kept_count; i++) {
        if (archetype->kept[i] == type ||
            (type->partition && archetype->kept[i]->partition == type->partition))
            return false;
    }
    return true;
}

/* Gives the global entity the singletons of plugins that the saved world lacked. */
static bool add_new_singletons(struct loader *loader, struct incoming_store *incoming,
                               struct saved_archetype *archetype)
{
    const struct types *types = &loader->store->types;

    for (size_t id = 0; id < types->by_id.count; id++) {
        struct type *type = types->by_id.items[id];
        const struct incoming_column column = {.values = {.type = type, .count = 1},
                                               .written = incoming->time};

        if (!is_new_singleton(incoming, archetype, type) ||
            archetype->kept_count == MAX_TYPES_PER_ENTITY)
            continue;
        if (!array_push(&incoming->columns, column))
            return reader_no_memory(&loader->in);
        archetype->kept[archetype->kept_count++] = type;
    }
    return true;
}

static bool load_switches(struct loader *loader, const struct saved_type *saved,
                          struct incoming_column *column)
{
    const size_t count = column->values.count;
    const struct type *type = column->values.type;
    const char *switches = read_bytes(&loader->in, count, 1);

    if (!switches)
        return false;
    for (size_t row = 0; loader->purpose == FOR_FILE && row < count; row++) {
        if (switches[row] & ~1)
            return reader_damaged(&loader->in, "a switch is neither on nor off");
    }
    if (saved->flags & SAVED_SWITCH_TIMES) {
        column->switched_on = read_number(&loader->in);
        column->switched_off = read_number(&loader->in);
    }
    column->switches = switches;
    if (!type || (type->flags & TW_ENABLEABLE) || !memchr(switches, 1, count))
        return true;
    return loader_drop(loader, "the switches of \"%s\" (it is no longer enableable)",
                       saved->saved.layout.name);
}

bool load_column(struct loader *loader, struct saved_type *saved, size_t count, bool wanted,
                 struct incoming_column *column)
{
    *column = (struct incoming_column){.written = read_number(&loader->in)};
    if (!wanted && saved->type != loader->store->destroyed && !loader_drop_type(loader, saved))
        return false;
    return load_values(loader, saved, count, wanted, &column->values) &&
           (!(saved->flags & SAVED_SWITCHED) || load_switches(loader, saved, column));
}

static bool add_column(struct loader *loader, struct incoming_store *incoming,
                       const struct incoming_rows *rows, struct saved_type *saved)
{
    const struct table *table = rows->table;
    const bool wanted =
        table && saved->type &&
        (table_column(table, saved->type) || (saved->type->pool && !table->is_tombstone));
    struct incoming_column column;

    if (!load_column(loader, saved, rows->count, wanted, &column))
        return false;
    return !wanted || array_push(&incoming->columns, column) || reader_no_memory(&loader->in);
}

/* Finds where the rows go, after those that are going there already. */
static bool direct_rows(struct loader *loader, struct incoming_store *incoming,
                        struct saved_archetype *archetype, struct incoming_rows *rows)
{
    if ((rows->staged && (archetype->is_tombstone || archetype->is_global)) ||
        (archetype->is_global && rows->count != 1))
        return reader_damaged(&loader->in, "a table has rows that it cannot have");
    if (archetype->is_tombstone && archetype->kept_count == 1U + archetype->is_local) {
        incoming->freed_count += rows->count;
        return true;
    }
    if (archetype->is_global && !add_new_singletons(loader, incoming, archetype))
        return false;
    rows->table = loader_table(loader, archetype);
    if (!rows->table)
        return false;
    if (!rows->staged)
        rows->table = rows->table->base;

    struct map_entry *total = map_insert(&incoming->totals, total_key(rows->table, rows->staged));
    if (!total)
        return reader_no_memory(&loader->in);
    rows->first_row = (uint32_t)total->number;
    total->number += rows->count;
    return true;
}

static bool keep_names(struct incoming_store *incoming, const struct saved_archetype *archetype,
                       struct incoming_rows *rows)
{
    if (!array_reserve_more(&incoming->type_names, archetype->count))
        return false;
    rows->first_name = incoming->type_names.count;
    rows->name_count = archetype->count;
    for (size_t i = 0; i < archetype->count; i++)
        array_put(&incoming->type_names, archetype->types[i]->saved.layout.name);
    return true;
}

/* The next of the types that the rows were saved with, or "" after the last. */
static const char *next_name(const struct incoming_store *incoming,
                             const struct incoming_rows *rows, size_t *place)
{
    const struct table *table = rows->table;

    if (rows->name_count || !table)
        return *place < rows->name_count ? incoming->type_names.items[rows->first_name + (*place)++]
                                         : "";
    while (*place < table->column_count && table->columns[*place].is_switch)
        ++*place;
    return *place < table->column_count ? table->columns[(*place)++].type->layout.name : "";
}

static int in_file_order(const void *first, const void *second, void *incoming)
{
    const struct incoming_rows *a = first;
    const struct incoming_rows *b = second;

    for (size_t in_a = 0, in_b = 0;;) {
        const char *name = next_name(incoming, a, &in_a);
        const int order = strcmp(name, next_name(incoming, b, &in_b));

        if (order)
            return order;
        if (!*name)
            return (a->handles > b->handles) - (a->handles < b->handles);
    }
}

/* Dropping a type merges tables. Only a file has them in the fixed order; other snapshots have the
 * order of their creation, which must not show in the merged rows. */
static void order_merged_rows(struct incoming_store *incoming)
{
    qsort_r(incoming->rows.items, incoming->rows.count, sizeof *incoming->rows.items, in_file_order,
            incoming);
}

/* After rows were reordered or redirected. False without memory. */
static bool count_rows_again(struct incoming_store *incoming)
{
    map_clear(&incoming->totals);
    for (size_t i = 0; i < incoming->rows.count; i++) {
        struct incoming_rows *rows = &incoming->rows.items[i];

        if (!rows->table)
            continue;

        struct map_entry *total =
            map_insert(&incoming->totals, total_key(rows->table, rows->staged));
        if (!total)
            return false;
        rows->first_row = (uint32_t)total->number;
        total->number += rows->count;
    }
    return true;
}

/* Whether the rows go to a table that lacks some of the types that they were saved with. */
static bool loses_types(const struct saved_archetype *archetype)
{
    for (size_t i = 0; i < archetype->kept_count; i++) {
        if (archetype->kept[i]->pool)
            return true;
    }
    return archetype->kept_count != archetype->count;
}

static bool load_rows(struct loader *loader, struct incoming_store *incoming, uint32_t count)
{
    struct incoming_rows rows = {
        .count = count, .staged = read_flag(&loader->in), .first_column = incoming->columns.count};
    struct saved_archetype archetype;

    if (!load_archetype(loader, &archetype))
        return false;

    incoming->row_count += archetype.is_local ? 0 : count;
    incoming->staged_count += rows.staged ? count : 0;
    if (loader->purpose != FOR_FILE && loses_types(&archetype) &&
        !keep_names(incoming, &archetype, &rows))
        return reader_no_memory(&loader->in);
    rows.handles = read_bytes(&loader->in, count, sizeof(tw_entity));
    if (!rows.handles || !direct_rows(loader, incoming, &archetype, &rows))
        return false;
    for (size_t i = 0; i < archetype.count; i++) {
        if (!add_column(loader, incoming, &rows, archetype.types[i]))
            return false;
    }
    rows.column_count = incoming->columns.count - rows.first_column;
    return array_push(&incoming->rows, rows) || reader_no_memory(&loader->in);
}

/* All staged rows go to the oldest staging table. */
static bool reserve_rows(struct loader *loader, const struct incoming_store *incoming,
                         const struct incoming_rows *rows)
{
    const uint32_t total = incoming_row_count(incoming, rows->table, rows->staged);
    struct table *table = rows->staged ? rows->table->staging : rows->table;

    if (!table)
        return store_staging(loader->store, rows->table, total, loader->in.error) != NULL;
    while (table->earlier_staging)
        table = table->earlier_staging;
    return table_reserve(table, total) || reader_no_memory(&loader->in);
}

bool saved_store_has_entities(struct reader in)
{
    read_number(&in); /* the time, before the next index */
    return read_number(&in) > GLOBAL_ENTITY.index + 1;
}

bool load_store(struct loader *loader, struct incoming_store *incoming)
{
    struct reader *in = &loader->in;

    incoming->has_locals = loader->purpose == FOR_RELOAD;
    incoming->time = read_at_most(in, LATEST_TIME, "the time");
    if (!incoming->time)
        return reader_damaged(in, "the time is zero");
    if (!load_handles(loader, incoming) || !load_singletons(loader, incoming))
        return false;
    for (size_t count = read_count(in); count; count = read_count(in)) {
        if (count >
            (incoming->has_locals ? MAX_ENTITIES : incoming->record_count - incoming->row_count))
            return reader_damaged(in, "it has more rows than entities");
        if (!load_rows(loader, incoming, (uint32_t)count))
            return false;
    }

    bool redirected = incoming->type_names.count > 0;
    if (redirected)
        order_merged_rows(incoming);

    const size_t retired = read_at_most(in, MAX_ENTITIES, "the number of retired handles");
    if (!reader_ok(in) || !reserve_handles(loader, incoming, retired) ||
        !side_tables_load(loader, incoming) || !pools_direct(loader, incoming, &redirected))
        return false;
    if (redirected && !count_rows_again(incoming))
        return reader_no_memory(in);
    for (size_t i = 0; i < incoming->rows.count; i++) {
        const struct incoming_rows *rows = &incoming->rows.items[i];
        if (rows->table && !reserve_rows(loader, incoming, rows))
            return false;
    }
    return true;
}

/* Rows that join those of another saved table keep the later time. */
static void place_time(uint64_t *time, uint32_t first_row, uint64_t saved)
{
    if (!first_row || saved > *time)
        *time = saved;
}

void place_column(struct column *column, uint32_t first_row, const struct incoming_column *incoming)
{
    const size_t count = incoming->values.count;

    place_time(&column->written, first_row, incoming->written);
    if (column->size)
        incoming_place(&incoming->values, column_at(column, first_row));
    if (!(column->type->flags & TW_ENABLEABLE))
        return;
    place_time(&column[1].written, first_row, incoming->switched_on);
    place_time(&column[1].switched_off, first_row, incoming->switched_off);
    if (incoming->switches)
        memcpy(column_at(column + 1, first_row), incoming->switches, count);
    else
        column_fill_initial(column + 1, first_row, count);
}

static void place_rows(struct store *store, const struct incoming_store *incoming,
                       const struct incoming_rows *rows)
{
    struct table *table = rows->staged ? rows->table->staging : rows->table;
    tw_entity *handles = table->entities + rows->first_row;

    memcpy(handles, rows->handles, rows->count * sizeof *handles);
    entities_place(&store->entities, handles, rows->count, table->slot, rows->first_row);
    for (size_t i = 0; i < rows->column_count; i++) {
        const struct incoming_column *values = &incoming->columns.items[rows->first_column + i];
        struct column *column = table_column(table, values->values.type);

        if (column) /* or they go to a pool */
            place_column(column, rows->first_row, values);
    }
}

static void set_counts(struct store *store, struct table *home, uint32_t count, uint32_t staged)
{
    store_set_count(home, count);
    while (home->staging && home->staging->earlier_staging)
        store_drop_staging(store, home);
    if (home->staging)
        store_set_count(home->staging, staged);
}

void place_store(struct store *store, struct incoming_store *incoming)
{
    store->time = incoming->time;
    place_handles(&store->entities, incoming);
    for (size_t i = 0; i < store->tables.count; i++) {
        struct table *table = store->tables.items[i];

        if (table->is_local && !incoming->has_locals)
            store_touch(store, table); /* since the time may have gone back */
        else
            set_counts(store, table, incoming_row_count(incoming, table, false),
                       table->staging ? incoming_row_count(incoming, table, true) : 0);
    }
    for (size_t i = 0; i < incoming->rows.count; i++) {
        if (incoming->rows.items[i].table)
            place_rows(store, incoming, &incoming->rows.items[i]);
    }
    for (size_t i = 0; i < store->tables.count; i++)
        INVARIANT(store_records_agree(store, store->tables.items[i]));
    side_tables_end_load(store, true);
}

void incoming_store_end(const struct store *store, struct incoming_store *incoming)
{
    incoming->row_count = incoming->staged_count = incoming->freed_count = 0;
    incoming->singletons.count = incoming->rows.count = incoming->columns.count = 0;
    incoming->type_names.count = 0;
    map_clear(&incoming->totals);
    side_tables_end_load(store, false);
    array_free(&incoming->handle_states);
}

void incoming_store_free(struct incoming_store *incoming)
{
    array_free(&incoming->singletons);
    array_free(&incoming->rows);
    array_free(&incoming->columns);
    array_free(&incoming->type_names);
    map_free(&incoming->totals);
}

void store_release_rows(struct store *store, enum release release, struct calls *calls)
{
    for (size_t slot = 0; slot < store->by_slot.count; slot++) {
        const struct table *table = store->by_slot.items[slot];

        if (!table || (table->is_local && release == RELEASE_SIMULATION))
            continue;
        for (uint32_t i = 0; table->count && i < table->column_count; i++) {
            const struct column *column = &table->columns[i];

            if (column->is_switch || !type_owns_values(column->type))
                continue;
            values_release(column->type, column->data, table->count, release == RELEASE_UNCARRIED,
                           calls);
            /* A later release hook may still read this column. */
            column_fill_initial(column, 0, table->count);
        }
    }
}

void store_forget_rows(struct store *store)
{
    struct entities *entities = &store->entities;
    struct table *global = store_table_of(store, entities_find(entities, GLOBAL_ENTITY));
    struct table *bare = store->bare_global;

    if (global != bare)
        store_relabel(store, global, bare);
    for (size_t i = 0; i < store->tables.count; i++)
        set_counts(store, store->tables.items[i], store->tables.items[i] == bare, 0);
    memset(entities->records.items, 0, entities->records.count * sizeof(entity_record));
    for (size_t i = 0; i < entities->local.records.count; i++)
        entities->local.records.items[i] = 0;
    entities_place(entities, bare->entities, 1, bare->slot, 0);
    side_tables_clear(store);
}
