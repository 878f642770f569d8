/* A slab holds the short columns of one type end to end, in the order in which queries visit them,
 * so that the processor streams through many archetypes as it does through one. */
#pragma once
#include "store/store.h"

/* Moves the short columns into new slabs, without spare rows. Without memory they stay put. */
void slabs_pack(struct store *store);

/* Frees a column's values. A slab goes with its last column. */
void column_free_data(struct column *column);
