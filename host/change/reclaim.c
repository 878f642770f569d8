#include "change/reclaim.h"

#include "change/monitors.h"

static void hold(const struct table *table)
{
    if (table)
        table->archetype->is_held = true;
}

void changes_reclaim(struct changes *changes, bool all)
{
    if (changes->submitting || changes->reloading || changes_queued(changes) ||
        changes->parked.commands.runs.count)
        return;
    for (size_t m = 0; m < changes->monitors.count; m++) {
        const struct kept_batches *kept = &changes->monitors.items[m]->kept;

        for (size_t i = 0; i < kept->list.count; i++) {
            hold(kept->list.items[i].before);
            hold(kept->list.items[i].after);
        }
    }
    for (size_t i = 0; changes->store->pools.list.count && i < changes->store->tables.count; i++) {
        const struct table *table = changes->store->tables.items[i];

        if (table_is_shape(table))
            hold(table->base);
    }
    store_sweep(changes_store(changes), all);
    changes->ticks_since_reclaiming = 0;
}
