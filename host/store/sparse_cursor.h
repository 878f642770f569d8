/* Batches of a query that names sparse components. One is a run of entities whose rows are
 * consecutive in their table and in each pool, so nothing is copied. */
#pragma once
#include "store/cursor.h"

/* cursor_next for such a query. */
bool cursor_next_sparse(struct cursor *cursor);

/* Shows as many of the first `count` entities as make one batch of the view's query, in which any
 * column of their table may be read. */
void view_show_run(struct view *view, const tw_entity *entities, size_t count);
