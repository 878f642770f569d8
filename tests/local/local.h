/* What the tests of local entities add to the world of the lifecycle tests. */
#ifndef TESTS_LOCAL_LOCAL_H
#define TESTS_LOCAL_LOCAL_H

#include "watch/watched.h"

/* Queues a local entity with a Value. */
tw_entity spawn_local(tw_context *tw, int32_t n);

void reopen_strict(void);

/* A system that traces its rows as `record` does. */
void add_recorder(const char *name, tw_phase phase, const char *query);

TCase *sight_cases(void);
TCase *stored_cases(void);

#endif
