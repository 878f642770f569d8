/* The first step of a pass: changes of parent, and what a destroy takes with it. */
#include "change/changes.h"

static void refuse_cycle(struct changes *changes, const struct run *run, tw_entity child,
                         tw_entity parent)
{
    struct error error;

    error_set(&error, TW_MISUSE,
              "tw_set_parent: making entity %u:%u the parent of %u:%u would form a cycle",
              parent.index, parent.generation, child.index, child.generation);
    if (run->site)
        error_append(&error, " (%s)", run->site);
    error_blame(&error, run->author);
    if (changes->strict)
        calls_fail(changes->calls, error.status, "%s", error.message);
    else
        log_line(changes->calls->logger, TW_ERROR, NULL, "%s", error.message);
}

/* Uses the run up as it goes, so that a pass that runs out of memory can be tried again. */
static bool change_parents(struct changes *changes, struct run *run, bool *changed)
{
    struct store *store = changes->store;

    for (; run->count; run->count--, run->first++, run->values += sizeof(tw_entity)) {
        const tw_entity child = changes->commands->entities.items[run->first];
        tw_entity parent;

        memcpy(&parent, changes->commands->values.items + run->values, sizeof parent);
        parent.index = tw_is_null(parent) ? 0 : parent.index;
        if (index_is_local(child.index) && store_is_alive(store, child) && !tw_is_null(parent) &&
            !index_is_local(parent.index)) {
            /* If that parent has just died, the child follows it. */
            if (!hierarchy_attach_outer(&store->hierarchy, child.index, parent))
                return false;
        } else if (!store_is_alive(store, child) ||
                   (!tw_is_null(parent) && !store_is_alive(store, parent))) {
            run->dropped = 1;
            run->first_dropped = store_is_alive(store, child) ? parent : child;
            changes_count_dropped(changes, run);
            run->dropped = 0;
        } else if (hierarchy_would_cycle(&store->hierarchy, child.index, parent.index)) {
            refuse_cycle(changes, run, child, parent);
        } else {
            const struct table *table =
                store_table_of(store, *entities_record(&store->entities, child.index));
            const bool moves = hierarchy_get(&store->hierarchy, child.index).parent != parent.index;

            *changed |= moves;
            store->hierarchy.revision += moves && table == table->home && !table->is_local;
            if (!hierarchy_attach(&store->hierarchy, child.index, parent.index))
                return false;
        }
    }
    return true;
}

/* A descendant that is doomed already has a command of its own, which takes its subtree. */
static bool doom_descendants(struct changes *changes, const struct run *run, uint32_t root)
{
    struct store *store = changes->store;
    struct commands *commands = changes->commands;
    const struct run model = {
        .operation = OP_DESTROY, .cause = run->cause, .author = run->author, .site = run->site};
    bool descend = true;

    for (uint32_t at = hierarchy_walk(&store->hierarchy, root, root, true); at;
         at = hierarchy_walk(&store->hierarchy, root, at, descend)) {
        const tw_entity entity = entities_at(&store->entities, at);

        descend = store_can_doom(store, entity);
        if (!descend)
            continue;
        if (!commands_begin(commands, &model) || !commands_append(commands, &entity, 1, NULL, 0))
            return false;
        store_doom(store, entity);
    }
    return true;
}

tw_status pass_settle_hierarchy(struct changes *changes, bool *changed, struct error *error)
{
    struct commands *commands = changes->commands;
    const size_t run_count = changes_mark(changes).runs;

    for (size_t r = 0; r < run_count; r++) {
        if (commands->runs.items[r].operation == OP_PARENT &&
            !change_parents(changes, &commands->runs.items[r], changed))
            return error_no_memory(error);
    }
    const struct hierarchy *hierarchy = &changes->store->hierarchy;
    for (size_t r = 0;
         (changes->is_local ? hierarchy->local.count : hierarchy->side.count) && r < run_count;
         r++) {
        const struct run run = commands->runs.items[r];

        for (size_t i = 0; run.operation == OP_DESTROY && i < run.count; i++) {
            if (!doom_descendants(changes, &run, commands->entities.items[run.first + i].index))
                return error_no_memory(error);
        }
    }
    return TW_OK;
}
