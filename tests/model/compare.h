/* Holds what the real world shows to what the reference says. */
#ifndef TESTS_MODEL_COMPARE_H
#define TESTS_MODEL_COMPARE_H

#include "model/subject.h"

/* Every entity there has been, by handle, and the names and the hierarchy. */
void compare_entities(void);

/* Counting and iterating a query. */
void compare_query(const scope *terms);

/* Each row must be due in `due`, where it is then ticked off. */
void compare_batch(const tw_batch *batch, const watcher *to, transition *due,
                   bool shows_live_values);

/* With nothing queued and no monitor behind: only the values on entities are unreleased. */
void compare_releases(void);

/* A digest of the order in which a query gives all rows. */
uint64_t row_order(void);

#endif
