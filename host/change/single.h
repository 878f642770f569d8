/* A pass of one command, which moves one row. Sorting commands out and working column by column
 * would be most of its cost, so it goes straight from the command to the row. It leaves the same
 * move, rows and stamps as the plain pass, which takes whatever is unusual. */
#pragma once
#include "change/changes.h"

/* Stands for pass_plan, if the pass is such a one; otherwise returns false and changes nothing. */
bool single_plan(struct changes *changes);

/* These stand for pass_reserve, which only observers need, and for pass_apply with
 * pass_write_values. */
bool single_reserve(struct changes *changes);
void single_apply(struct changes *changes);
