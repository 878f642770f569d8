/* What the tests of watched values add to the world of the lifecycle tests. */
#ifndef TESTS_WATCH_WATCHED_H
#define TESTS_WATCH_WATCHED_H

#include "lifecycle/fixture.h"

typedef struct {
    int32_t number;
} Cell;
typedef struct {
    tw_entity who;
} Target;
typedef struct {
    tw_entity what;
    int32_t amount;
} Holds; /* buffer */

TW_TYPE(Cell, number);
TW_TYPE(Target, who);
TW_TYPE(Holds, what, amount);

/* The Values of some entities, joined by spaces. It lasts until the next call. */
const char *values_of(const tw_entity *entities, size_t count);
const char *in_cell(int32_t number);
const char *aiming_at(tw_entity target);
const char *holding(tw_entity what);

/* These queue an entity whose Value is `n`. */
tw_entity spawn_in_cell(int32_t n, int32_t number);
tw_entity spawn_aiming(int32_t n, tw_entity target);

/* Traces "modified:OLD>NEW" for each row's Value. */
void record_modified(tw_context *tw, const tw_batch *batch);

TCase *indexes_cases(void);
TCase *links_cases(void);
TCase *modified_observers_cases(void);
TCase *terms_cases(void);
TCase *shared_targets_cases(void);
TCase *restores_cases(void);

#endif
