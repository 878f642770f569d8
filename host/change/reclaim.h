/* When empty archetypes are reclaimed. That happens only between submissions and while nothing is
 * queued, when monitors are all that point to tables. No result may depend on it. */
#pragma once
#include "change/changes.h"

/* Takes those that have not been used since the last time or, with `all`, every empty one. */
void changes_reclaim(struct changes *changes, bool all);

static inline bool changes_have_many_idle(const struct changes *changes)
{
    return UNLIKELY(store_idle_count(changes->store) > changes->store->sweep_at);
}

/* After a submission: does so if many have emptied, or were only passed through. */
static inline void changes_reclaim_if_many(struct changes *changes)
{
    enum { MOST_IDLE = 8192 };

    if (changes_have_many_idle(changes))
        changes_reclaim(changes, store_idle_count(changes->store) > MOST_IDLE);
}

/* After each tick: does so now and then, so that a world that has calmed down gives them back. */
static inline void changes_reclaim_with_time(struct changes *changes)
{
    enum { TICKS_BETWEEN = 256 };

    if (UNLIKELY(++changes->ticks_since_reclaiming >= TICKS_BETWEEN))
        changes_reclaim(changes, false);
}
