#include "store/sparse_cursor.h"

enum { FIRST_WINDOW = 16, LAST_WINDOW = 4096, FEW = 4, AHEAD = 16 };

/* Entities that agree with the first of them in all that a batch must. */
struct run {
    const tw_entity *entities;
    const struct table *table;
    uint32_t row;
    bool needs_rows; /* consecutive ones of the table, and not just that table */
    uint64_t present;
    uint64_t off;
};

/* These return where, from `first` to `end`, the run stops being one. */

static size_t while_same(const tw_entity *entities, const struct table *table, size_t row,
                         size_t first, size_t end)
{
    const tw_entity *others = table->entities + row;

    end = smaller(end, table->count - row);
    if (others == entities ||
        (end > first + FEW && entities[first].index == others[first].index &&
         !memcmp(entities + first, others + first, (end - first) * sizeof *entities)))
        return end;
    while (first < end && entities[first].index == others[first].index)
        first++;
    return first;
}

static size_t while_switched_alike(const struct column *column, size_t row, size_t first,
                                   size_t end)
{
    const char *switches = column[1].data + row;
    const char *other = first < end ? memchr(switches + first, !*switches, end - first) : NULL;

    return other ? (size_t)(other - switches) : end;
}

static size_t while_in_table(const struct store *store, const struct run *run, size_t first,
                             size_t end)
{
    const entity_record *records = store->entities.records.items;

    if (run->needs_rows || run->entities == run->table->entities + run->row)
        return while_same(run->entities, run->table, run->row, first, end);
    while (first < end && record_slot(records[run->entities[first].index]) == run->table->slot)
        first++;
    return first;
}

static size_t while_in_pool(const struct pool *pool, const struct run *run, size_t first,
                            size_t end)
{
    const uint32_t place = pool_place(pool, run->entities->index);
    const struct table *table = pool->table;

    if (place && (table->columns->size || table->has_switches ||
                  run->entities == table->entities + place - 1)) {
        end = while_same(run->entities, table, place - 1, first, end);
        return table->has_switches ? while_switched_alike(table->columns, place - 1, first, end)
                                   : end;
    }
    while (first < end && !pool_place(pool, run->entities[first].index) == !place)
        first++;
    return first;
}

/* The window grows, so that one long run is not scanned again for each short run of another term.
 */
static size_t run_length(const tw_query *query, const struct run *run, size_t count)
{
    const uint64_t varying = query->sparse | (query->enableable & run->present);

    for (size_t first = 1, window = FIRST_WINDOW; first < count;) {
        const size_t limit = smaller(first + window, count);
        size_t end = while_in_table(query->store, run, first, limit);

        for (uint64_t terms = varying; terms && end > first; terms &= terms - 1) {
            const struct type *type = query->terms.items[__builtin_ctzll(terms)].type;

            end = type->pool
                      ? while_in_pool(type->pool, run, first, end)
                      : while_switched_alike(table_column(run->table, type), run->row, first, end);
        }
        if (end < limit)
            return end;
        first = limit;
        window = smaller(window * FEW, LAST_WINDOW);
    }
    return count;
}

/* Adds what the first entity has of the sparse terms, and its switches. */
static void read_first(const tw_query *query, struct run *run)
{
    for (uint64_t terms = query->sparse | (query->enableable & run->present); terms;
         terms &= terms - 1) {
        const int term = __builtin_ctzll(terms);
        const struct type *type = query->terms.items[term].type;
        const uint32_t place =
            type->pool ? pool_place(type->pool, run->entities->index) : run->row + 1;

        run->present |= (uint64_t)(place != 0) << term;
        if (place && query->enableable >> term & 1)
            run->off |= (uint64_t)column_is_off(query_column(query, run->table, term), place - 1)
                        << term;
    }
}

static void show(struct view *view, const struct run *run, size_t count)
{
    view_show(view, run->table, run->row, count);
    view->batch.entities = run->entities;
    view->off = run->off;
    view->listed = 0;
}

void view_show_run(struct view *view, const tw_entity *entities, size_t count)
{
    const struct store *store = view->query->store;
    const entity_record record = *entities_record(&store->entities, entities->index);
    const struct run run = {.entities = entities,
                            .table = store_table_of(store, record),
                            .row = record_row(record),
                            .needs_rows = true};

    show(view, &run, run_length(view->query, &run, count));
}

/* The smallest required pool, unless the tables have no more rows than it. */
static NEVER_INLINE const struct pool *choose_driver(const tw_query *query)
{
    const struct pool *smallest = NULL;
    size_t rows = 0;

    for (uint64_t terms = query->sparse & query->required; terms; terms &= terms - 1) {
        const struct pool *pool = query->terms.items[__builtin_ctzll(terms)].type->pool;

        if (!smallest || pool->table->count < smallest->table->count)
            smallest = pool;
    }
    for (size_t i = 0; smallest && i < query->tables.count - query->local_tables; i++) {
        rows += query->tables.items[i]->count;
        if (rows > smallest->table->count)
            return smallest;
    }
    return NULL;
}

static NEVER_INLINE void enter_table(struct cursor *cursor, const struct table *table)
{
    const tw_query *query = cursor->view.query;

    cursor->entered = table;
    cursor->present = query_terms_in(query, table);
    cursor->unchanged =
        query->changed | query->modified ? query_unchanged(query, table, cursor->changed_since) : 0;
}

/* Passes a run, and shows it if the query accepts it. */
ALWAYS_INLINE bool offer(struct cursor *cursor, const struct run *run, size_t count)
{
    const tw_query *query = cursor->view.query;
    const struct table *table = run->table;

    cursor->next_row += count;
    if (!query_accepts(query, run->present & ~run->off, cursor->unchanged) ||
        (table->is_global && !(run->present & ~query->excluded)) ||
        (table->is_ghost && !query->names_ghost))
        return false;
    show(&cursor->view, run, count);
    return true;
}

/* Takes the next run of `source`, which starts at a row of the entered table; false if the query
 * does not accept it. */
static NEVER_INLINE bool take_run(struct cursor *cursor, const struct table *source, uint32_t row)
{
    const tw_query *query = cursor->view.query;
    const struct table *table = cursor->entered;
    struct run run = {.entities = source->entities + cursor->next_row,
                      .table = table,
                      .row = row,
                      .needs_rows = cursor->present & query->with_columns,
                      .present = cursor->present};

    read_first(query, &run);

    const size_t count = run_length(query, &run, source->count - cursor->next_row);
    return offer(cursor, &run, count);
}

/* The rows of a pool's entities may be anywhere: their records first, and later their values. */
static void fetch_ahead(const struct cursor *cursor, const struct table *source)
{
    const tw_query *query = cursor->view.query;
    const entity_record *records = query->store->entities.records.items;
    const tw_entity *next = source->entities + cursor->next_row;

    if (cursor->next_row + AHEAD >= source->count)
        return;
    __builtin_prefetch(&records[next[AHEAD].index]);

    const entity_record record = records[next[AHEAD / 2].index];
    const struct table *table = store_table_of(query->store, record);
    for (uint64_t terms = query->with_columns & ~query->sparse; terms; terms &= terms - 1) {
        const struct column *column =
            table_column(table, query->terms.items[__builtin_ctzll(terms)].type);

        if (column && column->size)
            __builtin_prefetch(column_at(column, record_row(record)));
    }
}

/* Whether the pool's next entity is plainly a run of its own, as most are if they got the component
 * in no particular order: the query needs its row, the entity after it does not have the next row,
 * and no switch or other pool has a say. */
static bool stands_alone(const struct cursor *cursor, const struct table *source,
                         entity_record record)
{
    const tw_query *query = cursor->view.query;
    const size_t after = cursor->next_row + 1;

    return after < source->count && (cursor->present & query->with_columns) && !query->enableable &&
           !(query->sparse & (query->sparse - 1)) &&
           record_row(query->store->entities.records.items[source->entities[after].index]) !=
               record_row(record) + 1;
}

/* As take_run, for such an entity. */
static bool take_one(struct cursor *cursor, const struct table *source, uint32_t row)
{
    const struct run run = {.entities = source->entities + cursor->next_row,
                            .table = cursor->entered,
                            .row = row,
                            .present = cursor->present | cursor->view.query->sparse};

    return offer(cursor, &run, 1);
}

static bool next_from_pool(struct cursor *cursor)
{
    const struct store *store = cursor->view.query->store;
    const struct table *source = cursor->driver->table;

    while (cursor->next_row < source->count) {
        const entity_record record =
            store->entities.records.items[source->entities[cursor->next_row].index];
        const struct table *table = store_table_of(store, record);

        fetch_ahead(cursor, source);
        if (table != cursor->entered)
            enter_table(cursor, table);
        /* Only a pass that ran out of memory leaves queued spawns in a pool. */
        if (table->home != table)
            cursor->next_row++;
        else if (stands_alone(cursor, source, record)
                     ? take_one(cursor, source, record_row(record))
                     : take_run(cursor, source, record_row(record)))
            return true;
    }
    return false;
}

static NEVER_INLINE bool next_from_tables(struct cursor *cursor)
{
    const tw_query *query = cursor->view.query;

    for (; cursor->next_table < query->tables.count - query->local_tables;
         cursor->next_table++, cursor->next_row = 0) {
        const struct table *table = query->tables.items[cursor->next_table];

        if (!cursor->next_row)
            enter_table(cursor, table);
        while (cursor->next_row < table->count) {
            if (take_run(cursor, table, (uint32_t)cursor->next_row))
                return true;
        }
    }
    return false;
}

bool cursor_next_sparse(struct cursor *cursor)
{
    if (!cursor->next_table && !cursor->next_row) {
        cursor->driver = choose_driver(cursor->view.query);
        cursor->entered = NULL;
    }
    return cursor->driver ? next_from_pool(cursor) : next_from_tables(cursor);
}
