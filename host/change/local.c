/* The queue of local entities. */
#include "change/watching.h"

void changes_exchange_queues(struct changes *changes)
{
    struct commands *commands = changes_commands(changes);
    struct parked_queue incoming = changes->parked;

    changes->parked = (struct parked_queue){*commands, changes->staged, changes->watches};
    incoming.commands.tray = commands->tray;
    incoming.commands.store = commands->store;
    *commands = incoming.commands;
    changes->staged = incoming.staged;
    changes->watches = incoming.watches;
    changes->is_local = !changes->is_local;
}

static void doom_orphans(struct changes *changes)
{
    const struct store *store = changes->store;

    for (uint32_t i = 0; i < store->hierarchy.local.count; i++) {
        const tw_entity parent = store->hierarchy.local.items[i].outer_parent;

        if (!tw_is_null(parent) && !store_is_alive(store, parent)) {
            const tw_entity orphan = entities_at(&store->entities, FIRST_LOCAL + i);

            changes_destroy(changes, &orphan, 1, TW_CAUSE_DESTROY, NULL);
        }
    }
}

/* Its passes do not see the simulation's entities die. False without memory. */
static bool find_dead_targets(const struct changes *changes)
{
    for (size_t w = 0; w < changes->watches.all.count; w++) {
        const struct watch_state *state = &changes->watches.all.items[w]->now;

        for (size_t i = 0; i < state->indexes.count; i++) {
            struct index *index = &state->indexes.items[i];

            if (!index_has_policy(index))
                continue;
            if (!array_reserve_more(&index->dead_targets, index->holders.places.count))
                return false;
            index_find_dead_targets(index, changes->store);
        }
    }
    return true;
}

static tw_status submit(struct changes *changes)
{
    bool changed = false;

    return changes_queued(changes) || changes_are_watched(changes)
               ? changes_submit(changes, &changed)
               : TW_OK;
}

static void drop_repeated(struct changes *changes)
{
    changes_roll_back(changes, (struct changes_mark){SIZE_MAX, changes->kept_local_runs});
}

tw_status changes_submit_local(struct changes *changes)
{
    INVARIANT(!changes->is_local && !changes->submitting);
    if (changes->is_repeating) {
        drop_repeated(changes);
        return TW_OK;
    }
    changes_select(changes, true);

    /* The commands go first, since they may give an entity another parent or target. */
    tw_status status = submit(changes);
    if (status == TW_OK) {
        doom_orphans(changes);
        status = find_dead_targets(changes)
                     ? submit(changes)
                     : calls_fail(changes->calls, TW_NO_MEMORY, "cannot submit: out of memory");
    }
    changes_select(changes, false);
    return status;
}

void changes_repeat(struct changes *changes, bool is_repeating)
{
    if (changes->is_repeating)
        drop_repeated(changes);
    changes->kept_local_runs = changes_mark(changes).parked_runs;
    changes->is_repeating = is_repeating;
}
