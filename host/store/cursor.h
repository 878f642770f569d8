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
    uint64_t off;   /* terms that are switched off in these rows */
    bool observed;  /* for an observer or a monitor, which may read any column that has data */
    bool in_cursor; /* handed out by tw_first */
};

struct cursor {
    struct view view;
    size_t next_table;
    size_t next_row;
    uint64_t changed_since;
    /* The terms that the present table has, and those of them that fail `changed`. */
    uint64_t present;
    uint64_t unchanged;
};

/* The caller then sets the batch's context, data, dt and alpha. `changed` terms match columns
 * written after `changed_since`; the store's time starts at 1, so zero matches all. */
static inline void cursor_start(struct cursor *cursor, const tw_query *query,
                                uint64_t changed_since)
{
    *cursor = (struct cursor){.view.query = query, .changed_since = changed_since};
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

bool cursor_next_filtered(struct cursor *cursor);

/* Starts to load the tables that come next, for a batch long enough to hide that behind. */
enum { ROWS_WORTH_FETCHING_AHEAD = 64 };
void cursor_fetch_ahead(const struct cursor *cursor);

/* Moves the view to the next batch; false at the end. */
static inline bool cursor_next(struct cursor *cursor)
{
    const tw_query *query = cursor->view.query;

    if (UNLIKELY(query->changed | query->enableable))
        return cursor_next_filtered(cursor);
    if (cursor->next_table >= query->tables.count)
        return false;

    const struct table *table = query->tables.items[cursor->next_table++];
    view_show(&cursor->view, table, 0, table->count);
    if (table->count >= ROWS_WORTH_FETCHING_AHEAD && cursor->next_table < query->tables.count)
        cursor_fetch_ahead(cursor);
    return true;
}

size_t query_count(const tw_query *query, uint64_t changed_since);

/* Marks the columns of the view's `mut` terms as written. Jobs do not stamp what they write, so
 * this is done for them before they start. */
void view_touch_writable(const struct view *view);
