#include "change/ghosts.h"

#include "store/usage.h"

/* The ghosts of a scene get their children before they are spawned. */
static bool is_protected(const struct store *store, const struct run *run, tw_entity entity)
{
    const struct table *table = store_table_of(store, entities_find(&store->entities, entity));

    return table->is_ghost && (table == table->home || run->operation != OP_PARENT ||
                               run->author->owner != HOST_OWNER);
}

/* The ghost that a command would change, or null. */
static tw_entity ghost_in(const struct changes *changes, const struct run *run, size_t index)
{
    const struct commands *commands = changes->commands;
    tw_entity entity = run_entity(commands, run, index);

    if (run->operation == OP_PARENT && !is_protected(changes->store, run, entity))
        memcpy(&entity, commands->values.items + run->values + index * sizeof entity,
               sizeof entity);
    return is_protected(changes->store, run, entity) ? entity : tw_null();
}

tw_status ghosts_check_commands(const struct changes *changes, struct error *error)
{
    static const char *const calls[] = {[OP_DESTROY] = "tw_destroy",
                                        [OP_ADD] = "tw_add",
                                        [OP_REMOVE] = "tw_remove",
                                        [OP_PARENT] = "tw_set_parent"};

    for (size_t r = 0; r < changes->commands->runs.count; r++) {
        const struct run *run = &changes->commands->runs.items[r];
        const size_t count = run_is_whole(run) ? smaller(run->count, 1) : run->count;

        if (!usage_concerns(changes->store, run->author))
            continue;
        if (!changes->is_local)
            usage_note_write(changes->store, changes->store->types.ghost, run->author);
        for (size_t i = 0; run->operation != OP_SPAWN && i < count; i++) {
            const tw_entity ghost = ghost_in(changes, run, i);

            if (tw_is_null(ghost))
                continue;
            if (run->operation == OP_PARENT)
                error_set(error, TW_MISUSE,
                          "tw_set_parent: entity %u:%u is a ghost, and a tree cannot span two "
                          "ranks; use a link, or have the new parent spawn a copy of the child",
                          ghost.index, ghost.generation);
            else
                error_set(error, TW_MISUSE, "%s: " GHOST_IS_READ_ONLY, calls[run->operation],
                          ghost.index, ghost.generation);
            error_blame(error, run->author);
            return TW_MISUSE;
        }
    }
    return TW_OK;
}
