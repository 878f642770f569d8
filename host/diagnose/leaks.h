/* Tombstones that linger, fields that hold dead handles, and dropped commands. */
#pragma once
#include "diagnose/journal.h"

/* Since when the handles that the world still holds have been dead. Zeroed knows of none. */
struct leak_ages {
    struct map first_seen; /* by entity_key: one more than the step */
    struct map spare;
    uint64_t steps; /* that have been watched */
};

/* Called after each fixed step. */
void leak_ages_update(struct leak_ages *ages, tw_world *world);
/* The age at which the end of a run reports a leak, which is lower after a short one. */
uint64_t leak_ages_lingering(const struct leak_ages *ages);
void leak_ages_free(struct leak_ages *ages);

/* `ages` may be null. */
size_t leaks_visit(const struct leak_ages *ages, tw_context *tw, uint64_t steps, tw_leak_fn *visit,
                   void *data);

/* Logs a leak; its data is the journal. */
tw_leak_fn leak_log;
