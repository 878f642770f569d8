/* Taking the leaving rows of a pass out of their tables. */
#pragma once
#include "change/changes.h"

/* Arrivals wait behind the old rows of their new table until the leaving ones are gone. */
static inline size_t move_waiting_row(const struct move *move)
{
    return (size_t)move->first_row + move->to->plan.leaving;
}

/* Where the values of one of the old table's columns are between departure and arrival; null if
 * nothing needs them then. */
char *move_values_in_transit(const struct move *move, const struct column *column);

/* Puts the values of a table's leaving rows in transit, and fills the holes from its end. */
void rows_take_out(struct changes *changes, struct table *table);
