#include "store/sparse_cursor.h"

enum { FIRST_WINDOW = 64 };

/* Whether a switch or a sparse component may have brought a row into the query, with values that it
 * has not shown. */
static bool rows_were_revealed(const tw_query *query, const struct table *table, uint64_t since)
{
    uint64_t deciding = query->required | query->excluded;

    for (size_t i = 0; i < query->choices.count; i++)
        deciding |= query->choices.items[i];
    for (uint64_t terms = deciding & query->enableable; terms; terms &= terms - 1) {
        const int term = __builtin_ctzll(terms);
        const struct column *column = query_column(query, table, term);

        if (column &&
            (query->excluded >> term & 1 ? column[1].switched_off : column[1].written) > since)
            return true;
    }
    for (uint64_t terms = table->is_local ? 0 : deciding & query->sparse; terms;
         terms &= terms - 1) {
        const int term = __builtin_ctzll(terms);
        const struct pool *pool = query->terms.items[term].type->pool;

        if ((query->excluded >> term & 1 ? pool->lost : pool->gained) > since)
            return true;
    }
    return false;
}

uint64_t query_unchanged(const tw_query *query, const struct table *table, uint64_t since)
{
    uint64_t unchanged = 0;

    for (uint64_t terms = query->changed; terms; terms &= terms - 1) {
        const int term = __builtin_ctzll(terms);
        const struct column *column = query_column(query, table, term);
        if (column && column->written <= since)
            unchanged |= (uint64_t)1 << term;
    }
    if (unchanged && (query->enableable | query->sparse) && rows_were_revealed(query, table, since))
        unchanged = 0;
    for (uint64_t terms = query->modified; terms; terms &= terms - 1) {
        const int term = __builtin_ctzll(terms);
        struct column *column = query_column(query, table, term);
        if (column && column_copies(column)[1].written <= since)
            unchanged |= (uint64_t)1 << term;
    }
    return unchanged;
}

/* Where the switches of `terms` first differ from those in `row`, which go to `*off`. The window
 * doubles, so that one long run is not scanned again for each short run of another column. */
static size_t end_of_run(const tw_query *query, const struct table *table, uint64_t terms,
                         size_t row, uint64_t *off)
{
    size_t start = row;

    for (size_t window = FIRST_WINDOW; start < table->count; window *= 2) {
        const size_t limit = smaller(start + window, table->count);
        size_t end = limit;

        for (uint64_t rest = terms; rest; rest &= rest - 1) {
            const int term = __builtin_ctzll(rest);
            const char *switches = table_column(table, query->terms.items[term].type)[1].data;
            const char *other = memchr(switches + start, !switches[row], end - start);

            *off |= (uint64_t)(switches[row] != 0) << term;
            end = other ? (size_t)(other - switches) : end;
        }
        if (end < limit)
            return end;
        start = limit;
    }
    return table->count;
}

bool cursor_next_run(struct cursor *cursor)
{
    const tw_query *query = cursor->view.query;

    if (query->sparse && !cursor->is_past_pools) {
        if (cursor_next_sparse(cursor))
            return true;
        cursor->is_past_pools = true;
        cursor->next_table = query->tables.count - query->local_tables;
        cursor->next_row = 0;
    }
    for (; cursor->next_table < cursor_table_count(cursor);
         cursor->next_table++, cursor->next_row = 0) {
        const struct table *table = query->tables.items[cursor->next_table];

        if (cursor->next_row == 0) {
            cursor->present = query_terms_in(query, table);
            cursor->unchanged = query_unchanged(query, table, cursor->changed_since);
        }

        const uint64_t switched = cursor->present & query->enableable;
        while (cursor->next_row < table->count) {
            const size_t row = cursor->next_row;
            uint64_t off = 0;

            cursor->next_row =
                switched ? end_of_run(query, table, switched, row, &off) : table->count;
            if (query_accepts(query, cursor->present & ~off, cursor->unchanged)) {
                view_show(&cursor->view, table, row, cursor->next_row - row);
                cursor->view.off = off;
                cursor->view.listed = 0;
                return true;
            }
        }
    }
    /* A system keeps its cursor, and a reload may leave that to cursor_next_whole. */
    cursor->view.row = 0;
    cursor->view.off = 0;
    return false;
}

bool cursor_next_filtered(struct cursor *cursor)
{
    const tw_query *query = cursor->view.query;

    return query->modified | query->via.count ? cursor_next_by_row(cursor)
                                              : cursor_next_run(cursor);
}

size_t cursor_count(const struct cursor *from)
{
    struct cursor cursor = *from;
    size_t count = 0;

    while (cursor_next(&cursor))
        count += cursor.view.batch.count;
    return count;
}

void view_touch_writable(const struct view *view)
{
    const tw_query *query = view->query;

    for (uint64_t terms = query && view->table ? query->writable & ~view->off : 0; terms;
         terms &= terms - 1) {
        struct column *column = query_column(query, view->table, __builtin_ctzll(terms));
        if (column)
            column_stamp(column, query->store->time, true);
    }
}
