#include "store/saved_pools.h"

#include <stdlib.h>

static void save(const struct side_table *side, struct saver *saver)
{
    const struct pools *pools = &side->store->pools;

    write_number(&saver->out, pools->list.count);
    for (size_t i = 0; i < pools->list.count; i++) {
        const struct pool *pool = pools->list.items[i];

        save_type(saver, pool->type);
        write_number(&saver->out, pool->gained);
        write_number(&saver->out, pool->lost);
        write_number(&saver->out, pool->table->count);
        if (pool->table->count)
            save_columns(saver, pool->table);
    }
}

static bool load_pool(struct loader *loader, const struct incoming_store *rows)
{
    struct reader *in = &loader->in;
    struct saved_type *saved = load_type(loader);
    struct incoming_pool pool = {.gained = read_number(in)};

    pool.lost = read_number(in);

    const size_t count = read_at_most(in, rows->row_count, "the size of a pool");
    if (!saved || !reader_ok(in))
        return false;
    if (saved->type && saved->type->builtin)
        return reader_damaged(in, "\"%s\" cannot be sparse", saved->saved.layout.name);
    pool.column.values.type = saved->type;
    pool.handles = count ? read_bytes(in, count, sizeof(tw_entity)) : NULL;
    if (count &&
        (!pool.handles || !load_column(loader, saved, count, saved->type != NULL, &pool.column)))
        return false;
    return !saved->type || array_push(&loader->store->pools.incoming, pool) || reader_no_memory(in);
}

static bool load(struct side_table *side, struct loader *loader, const struct incoming_store *rows)
{
    (void)side;
    for (size_t left = read_at_most(&loader->in, MAX_TYPES, "the number of pools"); left; left--) {
        if (!load_pool(loader, rows))
            return false;
    }
    return reader_ok(&loader->in);
}

/* Whether the rows' sparse components, if they can have any, are in pools. */
static bool uses_pools(const struct incoming_rows *rows)
{
    return rows->table && !rows->staged && !rows->table->is_tombstone && !rows->table->is_local;
}

/* The columns of saved tables whose types are now sparse, in the order of their rows. */
static bool take_from_tables(struct pools *pools, const struct incoming_store *incoming)
{
    for (size_t r = 0; r < incoming->rows.count; r++) {
        const struct incoming_rows *rows = &incoming->rows.items[r];

        for (size_t i = 0; uses_pools(rows) && i < rows->column_count; i++) {
            const struct incoming_pool pool = {incoming->columns.items[rows->first_column + i],
                                               rows->handles, incoming->time, incoming->time};

            if (pool.column.values.type->pool && !array_push(&pools->incoming, pool))
                return false;
        }
    }
    return true;
}

/* An entity that may have sparse components, by its index. */
struct member {
    uint32_t generation;
    tw_id checked;       /* the last type that it was found to have */
    struct table *table; /* where it goes; null for any other index */
};

static struct member *list_members(const struct incoming_store *incoming)
{
    struct member *members = memory_zeroed(incoming->record_count, sizeof *members);

    for (size_t r = 0; members && r < incoming->rows.count; r++) {
        const struct incoming_rows *rows = &incoming->rows.items[r];

        if (!uses_pools(rows))
            continue;
        for (size_t i = 0; i < rows->count; i++) {
            const tw_entity entity = handle_at(rows->handles, i);

            members[entity.index] = (struct member){entity.generation, 0, rows->table};
        }
    }
    return members;
}

static bool join_table(struct loader *loader, struct member *member, struct type *type)
{
    const uint32_t columns = member->table->column_count;

    member->table = store_table_with(loader->store, member->table, type, loader->in.error);
    return member->table &&
           (member->table->column_count > columns ||
            reader_refuse(&loader->in, "an entity has \"%s\" and another tag of its partition",
                          type->layout.name));
}

static bool check_members(struct loader *loader, const struct incoming_store *incoming,
                          const struct incoming_pool *pool, struct member *members)
{
    struct type *type = loader->store->types.by_id.items[pool->column.values.type->id];

    for (size_t i = 0; i < pool->column.values.count; i++) {
        const tw_entity entity = handle_at(pool->handles, i);
        struct member *member =
            entity.index < incoming->record_count ? &members[entity.index] : NULL;

        if (!member || !member->table || member->generation != entity.generation)
            return reader_damaged(&loader->in, "\"%s\" is on an entity that cannot have it",
                                  type->layout.name);

        /* The global entity may just have been given it, as a new singleton. */
        const bool has_it = table_column(member->table, type) != NULL;
        if (member->checked == type->id ||
            (has_it && !(type->flags & TW_SINGLETON && !entity.index)))
            return reader_damaged(&loader->in, "an entity has \"%s\" twice", type->layout.name);
        member->checked = type->id;
        if (!type->pool && !has_it && !join_table(loader, member, type))
            return false;
    }
    return true;
}

/* Type by type, as one may come in several parts. */
static bool check_all_members(struct loader *loader, const struct incoming_store *incoming,
                              struct member *members)
{
    const struct pools *pools = &loader->store->pools;
    struct map seen = {0};
    bool sound = true;

    for (size_t i = 0; sound && i < pools->incoming.count; i++) {
        const struct type *type = pools->incoming.items[i].column.values.type;
        struct map_entry *entry = map_insert(&seen, type->id);

        sound = entry || reader_no_memory(&loader->in);
        if (!entry || entry->number++)
            continue;
        for (size_t part = i; sound && part < pools->incoming.count; part++) {
            if (pools->incoming.items[part].column.values.type == type)
                sound = check_members(loader, incoming, &pools->incoming.items[part], members);
        }
    }
    map_free(&seen);
    return sound;
}

static struct incoming_column slice(struct incoming_column column, size_t first, size_t count)
{
    struct incoming *values = &column.values;

    values->count = count;
    if (values->built)
        values->built += first * values->type->value_size;
    if (values->bytes)
        values->bytes += first * values->conversion->from->bytes;
    if (column.switches)
        column.switches += first;
    return column;
}

/* What a `changed` term would have learnt from a pool, it must now learn from the columns. */
static bool add_slice(struct incoming_store *incoming, struct incoming_rows rows, size_t first,
                      size_t count, uint64_t changed)
{
    const size_t first_column = incoming->columns.count;

    for (size_t i = 0; i < rows.column_count; i++) {
        struct incoming_column column =
            slice(incoming->columns.items[rows.first_column + i], first, count);

        column.written = larger(column.written, changed);
        if (!array_push(&incoming->columns, column))
            return false;
    }
    rows.first_column = first_column;
    rows.handles += first * sizeof(tw_entity);
    rows.count = (uint32_t)count;
    return array_push(&incoming->rows, rows);
}

/* Cuts the rows into runs that go to one table, and keeps their order. */
static bool split_rows(struct incoming_store *incoming, const struct member *members,
                       uint64_t changed)
{
    const size_t whole = incoming->rows.count;

    for (size_t r = 0; r < whole; r++) {
        struct incoming_rows rows = incoming->rows.items[r];
        const bool is_kept = !uses_pools(&rows);

        if (is_kept && !array_push(&incoming->rows, rows))
            return false;
        for (size_t first = 0, end = 0; !is_kept && first < rows.count; first = end) {
            rows.table = members[handle_at(rows.handles, first).index].table;
            while (end < rows.count &&
                   members[handle_at(rows.handles, end).index].table == rows.table)
                end++;
            if (!add_slice(incoming, rows, first, end - first, changed))
                return false;
        }
    }
    return array_splice(&incoming->rows, 0, whole, NULL, 0, array_item_size(&incoming->rows));
}

static bool reserve_pools(const struct pools *pools, const struct incoming_store *incoming)
{
    for (size_t i = 0; i < pools->list.count; i++)
        pools->list.items[i]->plan = (struct pool_plan){0};
    for (size_t i = 0; i < pools->incoming.count; i++) {
        const struct incoming_pool *part = &pools->incoming.items[i];
        const size_t count = part->column.values.count;
        struct pool *pool = part->column.values.type->pool;

        if (!pool || !count)
            continue;
        pool->plan.adds += count;
        if (!table_reserve(pool->table, pool->plan.adds) ||
            !pool_reserve_indices(pool, part->handles, count, incoming->record_count))
            return false;
    }
    return true;
}

bool pools_direct(struct loader *loader, struct incoming_store *incoming, bool *redirected)
{
    struct pools *pools = &loader->store->pools;
    uint64_t changed = 0;
    bool to_tables = false;

    if (pools->list.count && !take_from_tables(pools, incoming))
        return reader_no_memory(&loader->in);
    if (!pools->incoming.count)
        return true;
    pools->side.is_loading = true;
    for (size_t i = 0; i < pools->incoming.count; i++) {
        const struct incoming_pool *pool = &pools->incoming.items[i];

        if (pool->column.values.type->pool)
            continue;
        *redirected = to_tables = true;
        changed = larger(changed, larger(pool->gained, pool->lost));
    }
    if (to_tables || loader->purpose == FOR_FILE) {
        struct member *members = list_members(incoming);
        const bool directed = members ? check_all_members(loader, incoming, members) &&
                                            (!to_tables || split_rows(incoming, members, changed) ||
                                             reader_no_memory(&loader->in))
                                      : reader_no_memory(&loader->in);

        memory_free(members);
        if (!directed)
            return false;
    }
    return reserve_pools(pools, incoming) || reader_no_memory(&loader->in);
}

static void place_in_pool(struct pool *pool, const struct incoming_pool *part)
{
    const size_t count = part->column.values.count;

    pool->gained = larger(pool->gained, part->gained);
    pool->lost = larger(pool->lost, part->lost);
    if (count)
        place_column(pool_column(pool), pool_append(pool, part->handles, count), &part->column);
}

static void place_in_tables(const struct store *store, const struct incoming_pool *part)
{
    for (size_t i = 0; i < part->column.values.count; i++) {
        const struct cell cell =
            store_find(store, handle_at(part->handles, i), part->column.values.type);
        const struct incoming_column one = slice(part->column, i, 1);

        place_column(cell.column, cell.row, &one);
    }
}

static void end_load(struct side_table *side, bool placed)
{
    struct pools *pools = &side->store->pools;

    if (placed)
        pools_clear(side);
    for (size_t i = 0; placed && i < pools->incoming.count; i++) {
        const struct incoming_pool *part = &pools->incoming.items[i];

        if (part->column.values.type->pool)
            place_in_pool(part->column.values.type->pool, part);
        else
            place_in_tables(side->store, part);
    }
    pools->incoming.count = 0;
}

/* A pass takes the dead out itself, as their values must be shown and released; and the checksum
 * counts pools with the tables. */
const struct side_table_kind pools_kind = {
    .clear = pools_clear,
    .compact = pools_compact,
    .free = pools_free,
    .save = save,
    .load = load,
    .end_load = end_load,
};
