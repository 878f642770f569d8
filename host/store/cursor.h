/* Batches over rows, and walking a cached query batch by batch. */
#pragma once
#include "store/query.h"

/* What stands behind every tw_batch. A copy with a later `row`, later `batch.entities` and a
 * smaller `batch.count` is a valid view of part of the rows. */
struct view {
    tw_batch batch;
    const tw_query *query;     /* null for a system without one */
    const struct table *table; /* the shape of the rows; null for an empty batch */
    struct column *columns;    /* the table's own, or copies of some rows laid out like them */
    size_t row;
    /* Where the table's part of the query's `columns` ends. Zero if they are not known to serve, as
     * with a filter, for an observer, or in an iteration inside a job. */
    size_t listed;
    uint64_t off;         /* terms that are switched off in these rows */
    uint64_t via_lacking; /* optional via terms whose targets lacked the component when matched */
    /* For an observer: the archetypes of its batch, with the sparse types of its scope. */
    struct table *before;
    struct table *after;
    bool observed;  /* for an observer or a monitor, which may read any column that has data */
    bool in_cursor; /* handed out by tw_first */
    /* One more than where its rows start in the `values` of via terms; zero if those are not
     * theirs. */
    uint16_t gathered;
    bool has_old_values; /* for an observer of TW_MODIFIED */
};

/* Via terms are matched for this many rows at a time, so that their targets stay in the cache. */
enum { VIA_BLOCK = 256, VIA_WORDS = VIA_BLOCK / 64 };
_Static_assert(VIA_BLOCK <= UINT8_MAX + 1, "a byte holds a row of a block");

/* How `modified` and via terms cut up the runs that the other terms match. The first two counts are
 * of rows that follow the view's, or its block. */
struct row_filter {
    uint32_t in_run;
    uint32_t in_stretch; /* that the `modified` terms accept */
    /* The block in hand, unless its size is zero: the view's `row` and entities at its start. */
    size_t block_row;
    const tw_entity *block_entities;
    uint16_t block_size;
    bool gathers;      /* it is a system's own cursor, and fills the `values` of its via terms */
    uint64_t optional; /* the via terms that are */
    /* The batches of the block, by their first and last rows in it. */
    uint16_t next_batch, batch_count;
    uint8_t firsts[VIA_BLOCK + 1], lasts[VIA_BLOCK + 1]; /* one is written past the last */
    /* By via term, a bit for each row of the block whose target lacks the component. */
    uint64_t lacking[MAX_TERMS][VIA_WORDS];
};

struct cursor {
    struct view view;
    size_t next_table;
    size_t next_row;
    size_t hidden_tables; /* the last of the query's, which it passes over */
    uint64_t changed_since;
    /* The terms that the present table has, and those of them that fail `changed`. */
    uint64_t present;
    uint64_t unchanged;
    /* With sparse terms: that table, and the pool whose rows `next_row` counts, if any. */
    const struct table *entered;
    const struct pool *driver;
    bool is_past_pools; /* only local tables are left, which need none */
    struct row_filter filter;
};

/* Whose rows a cursor shows. */
enum sight { SEES_SIMULATION, SEES_ALL, SEES_LOCAL };

/* Goes back to the first row, of a query that may be null. */
static inline void cursor_rewind(struct cursor *cursor, enum sight sight)
{
    const tw_query *query = cursor->view.query;

    cursor->next_table = sight == SEES_LOCAL ? query->tables.count - query->local_tables : 0;
    cursor->next_row = 0;
    cursor->hidden_tables = sight == SEES_SIMULATION && query ? query->local_tables : 0;
    cursor->is_past_pools = sight == SEES_LOCAL;
    cursor->filter.in_run = cursor->filter.in_stretch = 0;
    cursor->filter.block_size = cursor->filter.next_batch = cursor->filter.batch_count = 0;
}

static inline size_t cursor_table_count(const struct cursor *cursor)
{
    return cursor->view.query->tables.count - cursor->hidden_tables;
}

/* It sees only the simulation. The caller then sets the batch's context, data, dt and alpha.
 * `changed` terms match columns written after `changed_since`; the store's time starts at 1, so
 * zero matches all. */
static inline void cursor_start(struct cursor *cursor, const tw_query *query,
                                uint64_t changed_since)
{
    /* The filter's batches are listed for each block. */
    memory_clear(cursor, offsetof(struct cursor, filter.firsts));
    cursor->view.query = query;
    cursor->changed_since = changed_since;
    cursor_rewind(cursor, SEES_SIMULATION);
}

static inline void view_show(struct view *view, const struct table *table, size_t row, size_t count)
{
    view->table = table;
    view->columns = table->columns;
    view->row = row;
    view->batch.entities = table->entities + row;
    view->batch.count = count;
    view->batch.after = table_archetype(table);
}

/* The `changed` and `modified` terms that all rows of the table fail. */
uint64_t query_unchanged(const tw_query *query, const struct table *table, uint64_t since);

bool cursor_next_filtered(struct cursor *cursor);
/* Its parts: the next run that all but `modified` and via terms match, and the next that all do. */
bool cursor_next_run(struct cursor *cursor);
bool cursor_next_by_row(struct cursor *cursor);

/* cursor_next for a query without `changed` terms, switches or sparse terms; the view's `row` and
 * `off` must be zero. It starts to load the next table and its columns, as the values of many
 * archetypes push those out of the cache. */
ALWAYS_INLINE bool cursor_next_whole(struct cursor *cursor)
{
    enum { LISTED_AHEAD = CACHE_LINE / sizeof(struct table *) };
    const tw_query *query = cursor->view.query;
    struct view *view = &cursor->view;
    const size_t next = cursor->next_table + 1;

    if (next > cursor_table_count(cursor))
        return false;

    const struct table *table = query->tables.items[next - 1];
    const size_t terms = query->terms.count;
    const size_t listed = next * terms;
    if (next < query->tables.count) {
        __builtin_prefetch(query->tables.items + next + LISTED_AHEAD);
        if (LIKELY(terms)) /* or there is no list */
            __builtin_prefetch(query->columns.items + listed + LISTED_AHEAD);
        __builtin_prefetch(query->tables.items[next]);
        for (size_t i = listed; i < listed + terms; i++)
            __builtin_prefetch(query->columns.items[i]);
    }
    cursor->next_table = next;
    view->listed = listed;
    view->table = table;
    view->columns = table->columns;
    view->batch.entities = table->entities;
    view->batch.count = table->count;
    view->batch.after = table_archetype(table);
    return true;
}

static inline bool query_is_filtered(const tw_query *query)
{
    return query->changed | query->enableable | query->sparse | query->modified | query->via.count;
}

/* Moves the view to the next batch; false at the end. */
static inline bool cursor_next(struct cursor *cursor)
{
    return UNLIKELY(query_is_filtered(cursor->view.query)) ? cursor_next_filtered(cursor)
                                                           : cursor_next_whole(cursor);
}

/* How many rows it has yet to show. */
size_t cursor_count(const struct cursor *from);

/* Marks the columns of the view's `mut` terms as written by the running system. Jobs do not stamp
 * what they write, so this is done for them before they start. */
void view_touch_writable(const struct view *view);
