#include "watch/saved_watches.h"

#include "store/saved_pools.h"

/* The tables that have rows of the component, in the order in which they were saved. */
static const struct table *next_table(const struct saver *saver, const struct watched *watch,
                                      size_t *place)
{
    if (watch->type->pool)
        return (*place)++ || !watch->type->pool->table->count ? NULL : watch->type->pool->table;
    while (*place < saver->tables.count) {
        const struct table *table = saver->tables.items[(*place)++];

        if (table->count && watch_covers(watch, table) && table_column(table, watch->type))
            return table;
    }
    return NULL;
}

/* In the form that the type's values have in this snapshot. A list of these ends with a zero. */
static void save_old_value(struct saver *saver, const struct type *type, tw_entity entity,
                           struct items items)
{
    const struct packing *packing = &saver->types.items[type->id].packing;

    write_number(&saver->out, entity_key(entity));
    write_number(&saver->out, items.count);
    if (items.count && packing->layout)
        packing_write(packing, &saver->out, items.bytes, items.count);
    else if (items.count)
        write_bytes(&saver->out, items.bytes, items.count * type->layout.bytes);
}

static void save_unseen(struct saver *saver, const struct watched *watch, const struct table *table)
{
    struct column *values = table_column(table, watch->type);
    const struct column *copies = column_copies(values);

    if (copies->size &&
        memcmp(values->data, copies->data, (size_t)table->count * copies->size) == 0)
        return;
    for (uint32_t row = 0; row < table->count; row++) {
        const struct items copy = watch_second_copy(watch, table, row);
        struct items present;

        present.bytes = column_items(values, row, &present.count);
        if (watch_items_differ(watch, copy, present))
            save_old_value(saver, watch->type, table->entities[row], copy);
    }
}

static void save_watch(struct saver *saver, const struct watched *watch)
{
    const struct old_values *journal = &watch->now.journal;
    struct writer *out = &saver->out;
    const struct table *table = NULL;
    size_t count = 0;

    for (size_t place = 0; (table = next_table(saver, watch, &place));)
        count += table->count;
    if (!count || !writer_ok(out) || saver->types.items[watch->type->id].form == FORM_ABSENT)
        return;
    write_number(out, count);
    save_type(saver, watch->type);
    for (size_t place = 0; (table = next_table(saver, watch, &place));)
        write_bytes(out, table->entities, table->count * sizeof(tw_entity));
    for (size_t place = 0; (table = next_table(saver, watch, &place));)
        write_bytes(out, column_copies(table_column(table, watch->type))[1].data,
                    table->count * sizeof(uint64_t));
    for (size_t place = 0; (table = next_table(saver, watch, &place));)
        save_unseen(saver, watch, table);
    write_number(out, 0);
    for (size_t i = 0; i < journal->list.count; i++)
        save_old_value(saver, watch->type, journal->list.items[i].entity,
                       old_value_items(journal, i));
    write_number(out, 0);
}

void save_watches(struct saver *saver, const struct watches *watches)
{
    if (!watches->all.count)
        return;
    write_text(&saver->out, WATCHES_SECTION);

    const size_t start = write_section_start(&saver->out);
    for (size_t w = 0; w < watches->all.count; w++)
        save_watch(saver, watches->all.items[w]);
    write_number(&saver->out, 0);
    write_section_end(&saver->out, start);
}

/* With no `values`, they are only skipped. */
static bool load_old_values(struct reader *in, const struct saved_type *saved,
                            struct old_values *values)
{
    for (uint64_t key = read_number(in); key; key = read_number(in)) {
        const tw_entity entity = {(uint32_t)key, (uint32_t)(key >> 32)};
        const size_t count = read_count(in);
        const char *bytes = read_bytes(in, count, saved->saved.layout.bytes);

        if (!bytes || tw_is_null(entity) || entity.generation > LAST_GENERATION ||
            (saved->form != FORM_BUFFER && count != 1))
            return reader_damaged(in, "an old value of \"%s\" is malformed",
                                  saved->saved.layout.name);
        if (!values)
            continue;
        if (!old_values_add(values, saved->type, entity, (struct items){NULL, count}))
            return reader_no_memory(in);
        if (count)
            conversion_run(&saved->conversion,
                           values->bytes.items + array_last(&values->list).offset, bytes, count);
    }
    return reader_ok(in);
}

bool load_watches(struct loader *loader, struct reader *in)
{
    for (size_t count = read_count(in); count; count = read_count(in)) {
        const size_t number = read_number(in);

        if (number >= loader->type_count)
            return reader_damaged(in, "it watches a component that it does not have");

        /* Its conversion is planned if any of its values has a place. */
        const struct saved_type *saved = loader->types.items[number];
        struct watched *watch = saved->type && saved->judged ? saved->type->watch : NULL;
        const char *entities = read_bytes(in, count, sizeof(tw_entity));
        const struct incoming_stamps stamps = {entities, read_bytes(in, count, sizeof(uint64_t)),
                                               count};
        if (!load_old_values(in, saved, watch ? &watch->incoming_unseen : NULL) ||
            !load_old_values(in, saved, watch ? &watch->incoming.journal : NULL))
            return false;
        if (watch)
            watch->incoming_stamps = stamps;
    }
    return reader_ok(in);
}

/* The entity's first old value, if it has one. The unseen are numbered after the journal. */
static struct items old_or(const struct watched *watch, tw_entity entity, struct items otherwise)
{
    const struct map_entry *entry = map_find(&watch->first_old, entity_key(entity));
    const struct old_values *journal = &watch->incoming.journal;

    if (!entry)
        return otherwise;
    return entry->number <= journal->list.count
               ? old_value_items(journal, entry->number - 1)
               : old_value_items(&watch->incoming_unseen, entry->number - 1 - journal->list.count);
}

static bool build_rows(struct watches *watches, struct watched *watch, const char *handles,
                       const struct incoming *values, bool are_indexed)
{
    struct type *type = watch->type;
    struct watch_state *state = &watch->incoming;

    if (!array_reserve(&watches->values, values->count * type->value_size))
        return false;

    const struct column column = {
        .data = watches->values.items, .size = type->value_size, .type = type};
    incoming_place(values, column.data);
    for (size_t row = 0; row < values->count; row++) {
        const tw_entity entity = handle_at(handles, row);
        struct items items;

        items.bytes = column_items(&column, row, &items.count);
        if ((type->flags & TW_BUFFER) && !buffers_keep(&state->buffers, type, entity, items))
            return false;
        items = old_or(watch, entity, items);
        for (size_t i = 0; are_indexed && i < state->indexes.count; i++) {
            if (!index_add(&state->indexes.items[i], entity, items))
                return false;
        }
    }
    return true;
}

static bool build_from_tables(struct watches *watches, struct watched *watch,
                              const struct incoming_store *incoming)
{
    for (size_t r = 0; (!watch->type->pool || watch->local == watch) && r < incoming->rows.count;
         r++) {
        const struct incoming_rows *rows = &incoming->rows.items[r];

        for (size_t i = 0; rows->table && !rows->staged && watch_covers(watch, rows->table) &&
                           i < rows->column_count;
             i++) {
            const struct incoming *values = &incoming->columns.items[rows->first_column + i].values;

            if (values->type == watch->type &&
                !build_rows(watches, watch, rows->handles, values, table_is_indexed(rows->table)))
                return false;
        }
    }
    return true;
}

/* The values that go to a pool, and those that were saved from one. */
static bool build_from_pools(struct watches *watches, struct watched *watch)
{
    const struct pools *pools = &watches->store->pools;

    for (size_t i = 0; watch->local != watch && i < pools->incoming.count; i++) {
        const struct incoming_pool *part = &pools->incoming.items[i];
        const struct incoming *values = &part->column.values;

        if (values->type == watch->type && values->count &&
            !build_rows(watches, watch, part->handles, values, true))
            return false;
    }
    return true;
}

static bool build(struct watches *watches, struct watched *watch,
                  const struct incoming_store *incoming)
{
    struct watch_state *state = &watch->incoming;
    const struct old_values *unseen = &watch->incoming_unseen;
    const bool is_buffer = watch->type->flags & TW_BUFFER;
    bool built = watch_map_old(watch, &state->journal, 1) &&
                 watch_map_old(watch, unseen, 1 + state->journal.list.count);

    if (is_buffer || state->indexes.count)
        built = built && build_from_tables(watches, watch, incoming) &&
                build_from_pools(watches, watch);
    for (size_t i = 0; built && is_buffer && i < unseen->list.count; i++)
        built = buffers_keep(&state->buffers, watch->type, unseen->list.items[i].entity,
                             old_value_items(unseen, i));
    for (size_t i = 0; built && i < state->indexes.count; i++) {
        struct index *index = &state->indexes.items[i];

        built = index_apply(index, &watches->scratch, NULL) &&
                (!index_has_policy(index) ||
                 array_reserve(&index->dead_targets, index->holders.places.count));
    }
    return built;
}

bool watches_build_incoming(struct loader *loader, struct watches *watches,
                            const struct incoming_store *incoming)
{
    for (size_t w = 0; !loader->rehearsal && w < watches->all.count; w++) {
        if (!build(watches, watches->all.items[w], incoming))
            return reader_no_memory(&loader->in);
    }
    return true;
}

/* Rows without a saved stamp count as modified when their column was last written. */
static void place_columns(const struct watched *watch, const struct store *store)
{
    for (size_t slot = 0; slot < store->by_slot.count; slot++) {
        const struct table *table = store->by_slot.items[slot];
        struct column *values = table && table->count ? table_column(table, watch->type) : NULL;

        if (!values || (!table->is_local && !watch_covers(watch, table)))
            continue;

        struct column *copies = column_copies(values);
        const uint64_t time = larger(smaller(values->written, store->time), 1);
        /* Local rows that stayed keep their copies, but the time may have gone back. */
        if (copies->size && watch_covers(watch, table))
            memcpy(copies->data, values->data, (size_t)table->count * copies->size);
        values_fill(copies[1].data, sizeof time, table->count, &time);
        copies[1].written = store->time;
    }
}

static void place_watch(struct watched *watch, const struct store *store)
{
    const struct incoming_stamps *stamps = &watch->incoming_stamps;
    const struct old_values *unseen = &watch->incoming_unseen;
    const struct watch_state old = watch->now;

    watch->now = watch->incoming;
    watch->incoming = old;
    place_columns(watch, store);
    for (size_t i = 0; i < stamps->count; i++) {
        const struct marked_rows row = watch_locate(watch, store, handle_at(stamps->entities, i));
        uint64_t time = 0;

        memcpy(&time, stamps->times + i * sizeof time, sizeof time);
        if (row.table)
            column_stamps(column_copies(table_column(row.table, watch->type)) + 1)[row.first] =
                larger(smaller(time, store->time), 1);
    }
    for (size_t i = 0; i < unseen->list.count; i++) {
        const struct marked_rows row = watch_locate(watch, store, unseen->list.items[i].entity);

        if (!row.table)
            continue;

        const struct column *copies = column_copies(table_column(row.table, watch->type));
        if (copies->size)
            memcpy(column_at(copies, row.first), unseen->bytes.items + unseen->list.items[i].offset,
                   copies->size);
        watch->marks[0].everything = true; /* which needs no memory */
    }
    /* There are some only if the policy is new to this world, or waits for tw_apply_policies. */
    for (size_t i = 0; i < watch->now.indexes.count; i++) {
        if (index_has_policy(&watch->now.indexes.items[i]))
            index_find_dead_targets(&watch->now.indexes.items[i], store);
    }
}

void place_watches(struct watches *watches)
{
    for (size_t w = 0; w < watches->all.count; w++)
        place_watch(watches->all.items[w], watches->store);
}

void watches_end_load(struct watches *watches)
{
    for (size_t w = 0; w < watches->all.count; w++) {
        struct watched *watch = watches->all.items[w];

        watch_state_clear(&watch->incoming);
        map_clear(&watch->first_old);
        watch->incoming_unseen.list.count = watch->incoming_unseen.bytes.count = 0;
        watch->incoming_stamps = (struct incoming_stamps){0};
    }
}
