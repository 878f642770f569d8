/* A submission: passes, until nothing is queued. */
#include "change/ghosts.h"
#include "change/hooks.h"
#include "change/monitors.h"
#include "change/reclaim.h"
#include "change/single.h"
#include "change/watching.h"

enum { MOST_SUSPECTS = 12 };

/* The authors that keep a submission going. */
struct suspects {
    const struct author *authors[MOST_SUSPECTS];
    size_t count;
};

static void suspect(struct suspects *suspects, const struct author *author)
{
    size_t at = 0;

    while (at < suspects->count && suspects->authors[at] != author)
        at++;
    if (at == suspects->count && at < MOST_SUSPECTS)
        suspects->authors[suspects->count++] = author;
}

static void note_suspects(struct suspects *suspects, const struct changes *changes)
{
    for (size_t r = 0; r < changes->commands->runs.count; r++)
        suspect(suspects, changes->commands->runs.items[r].author->root);
    for (size_t w = 0; w < changes->watches.all.count; w++) {
        const struct watched *watch = changes->watches.all.items[w];

        for (const struct sorted_node *node = changes->observers.first;
             node && watch->now.journal.list.count; node = node->next) {
            const struct observer *observer = SORTED_RECORD(node, struct observer, node);

            if (observer_watches(observer, watch->type))
                suspect(suspects, observer->subscription.callback.author->root);
        }
    }
}

static NEVER_INLINE tw_status fail_circular(struct changes *changes,
                                            const struct suspects *suspects)
{
    struct error error;

    error_set(&error, TW_FAILED,
              "possible circular submission: changes are still queued after %u passes "
              "(max_submission_iterations), by",
              changes->max_passes);
    for (size_t i = 0; i < suspects->count; i++)
        error_append(&error, "%s %s \"%s\"", i ? "," : "", suspects->authors[i]->kind,
                     suspects->authors[i]->name);
    return calls_fail(changes->calls, error.status, "%s", error.message);
}

void changes_count_dropped(struct changes *changes, const struct run *run)
{
    static const char *const calls[] = {
        [OP_ADD] = "tw_add", [OP_REMOVE] = "tw_remove", [OP_PARENT] = "tw_set_parent"};
    const tw_entity entity = run->first_dropped;
    struct error error;

    run->author->root->dropped += run->dropped;
    if (!changes->strict || changes->closing)
        return;
    error_set(&error, TW_MISUSE, "%s%s%s: entity %u:%u is %s", calls[run->operation],
              run->type ? " of " : "", run->type ? run->type->layout.name : "", entity.index,
              entity.generation, tw_is_null(entity) ? "null" : "dead");
    if (run->site)
        error_append(&error, " (%s)", run->site);
    changes_explain_dead(changes, entity, &error);
    error_blame(&error, run->author);
    calls_fail(changes->calls, error.status, "%s", error.message);
}

static bool has_debug_hooks(const struct changes *changes)
{
    return changes->hooks.count > changes->tracing_hooks && !changes->is_local;
}

/* Notes what callbacks may ask for, and planning would hide. False without memory. */
static NEVER_INLINE bool prepare_callbacks(struct changes *changes)
{
    const struct store *store = changes->store;
    const struct commands *commands = changes->commands;
    const bool notes_deaths =
        (changes->observers.count || changes->hooks.count) &&
        (changes->is_local
             ? store->local_names.side.count || store->hierarchy.local.count
             : store->names.side.count || store->hierarchy.side.count || store->types.stable_id);

    for (size_t r = 0; notes_deaths && r < commands->runs.count; r++) {
        const struct run *run = &commands->runs.items[r];

        if (run->operation == OP_DESTROY &&
            !departed_note(&changes->departed, store, commands->entities.items + run->first,
                           run->count))
            return false;
    }
    return !has_debug_hooks(changes) || debug_hooks_plan(changes);
}

static bool may_change_families(const struct commands *commands)
{
    for (size_t r = 0; r < commands->runs.count; r++) {
        const enum operation operation = commands->runs.items[r].operation;

        if (operation == OP_PARENT || operation == OP_DESTROY)
            return true;
    }
    return false;
}

static bool may_move_rows(const struct commands *commands)
{
    for (size_t r = 0; r < commands->runs.count; r++) {
        if (!run_is_sparse(&commands->runs.items[r]))
            return true;
    }
    return false;
}

/* Plans the moves and gets their memory. */
ALWAYS_INLINE tw_status prepare_moves(struct changes *changes, struct error *error)
{
    const struct commands *commands = changes->commands;

    pass_begin(&changes->pass);
    if (commands->runs.count == 1 && commands->runs.items->count == 1 && single_plan(changes))
        return !changes->observers.count || single_reserve(changes) ? TW_OK
                                                                    : error_no_memory(error);
    if (changes->is_local || may_move_rows(commands)) {
        if (pass_plan(changes, error))
            return error->status;
    } else if (!changes->sparse.changes.count && !changes->sparse.graves && !changes->hooks.count) {
        return TW_OK; /* the pools have their room, and nobody is to be told */
    }
    return pass_reserve(changes) ? TW_OK : error_no_memory(error);
}

ALWAYS_INLINE tw_status prepare_pass(struct changes *changes, bool *changed)
{
    struct error error;
    const bool has_families = may_change_families(changes->commands);
    tw_status status = UNLIKELY(changes->store->types.ghost) && !changes->closing
                           ? ghosts_check_commands(changes, &error)
                           : TW_OK;

    if (status == TW_OK && has_families)
        status = pass_settle_hierarchy(changes, changed, &error);
    if (status == TW_OK && (has_families || changes->hooks.count) && !prepare_callbacks(changes))
        status = error_no_memory(&error);
    if (status == TW_OK && changes_have_pools(changes) && !sparse_plan(changes)) {
        status = error_no_memory(&error);
        sparse_abandon(changes);
    }
    if (status == TW_OK) {
        if (prepare_moves(changes, &error) == TW_OK) {
            if (!changes_are_watched(changes) || watching_see_off(changes))
                return TW_OK;
            error_no_memory(&error);
        }
        pass_abandon(changes);
        if (changes_have_pools(changes))
            sparse_abandon(changes);
    }
    return calls_fail(changes->calls, error.status, "cannot submit: %s", error.message);
}

ALWAYS_INLINE void apply_pass(struct changes *changes, bool *changed)
{
    const struct pass *pass = &changes->pass;

    if (changes_have_pools(changes))
        *changed |= sparse_apply(changes);
    if (pass->is_single)
        single_apply(changes);
    else if (pass->tables.count)
        pass_apply(changes);
    if (changes_have_pools(changes) && pass->moves.count)
        sparse_note_moves(changes);
    if (pass->is_single)
        *changed = true;
    else if (pass->tables.count)
        *changed |= pass_write_values(changes);
}

ALWAYS_INLINE tw_status run_pass(struct changes *changes, bool *changed)
{
    const struct pass *pass = &changes->pass;
    struct commands *commands = changes_commands(changes);

    if (UNLIKELY(changes->watch_pass))
        changes->watch_pass(changes->watch_data, false);

    tw_status status = prepare_pass(changes, changed);
    if (status)
        return status;
    apply_pass(changes, changed);
    if (changes_are_watched(changes) && !watching_receive(changes))
        status = watching_fail(changes);
    if (UNLIKELY(changes->watch_pass))
        changes->watch_pass(changes->watch_data, true);
    for (size_t i = 0; !*changed && i < pass->moves.count; i++) {
        const struct move *move = &pass->moves.items[i];
        *changed = move_is_real(move) && (move->to || !move_is_spawn(move));
    }
    subscriptions_hold(changes->subscriptions);
    if (changes->tracing_hooks && !changes->is_local)
        hooks_notify(changes);
    if (has_debug_hooks(changes))
        debug_hooks_call(changes);
    for (size_t r = 0; r < commands->runs.count; r++) {
        if (UNLIKELY(commands->runs.items[r].dropped))
            changes_count_dropped(changes, &commands->runs.items[r]);
    }
    commands_clear(commands);
    if (pass->deliveries.count)
        observers_deliver(changes);
    if (changes_are_watched(changes) && status == TW_OK && !modified_deliver(changes))
        status = watching_fail(changes);
    subscriptions_release(changes->subscriptions);
    if (changes->awaiting_existing)
        observers_catch_up(changes);
    return status;
}

/* Whether another pass is due. Links' policies wait until nothing else is, so that an observer may
 * first point a link elsewhere; their own passes come to an end, and are not counted. */
static NEVER_INLINE bool has_watched_work(struct changes *changes, bool *changed, tw_status *status)
{
    for (bool after_policies = false; *status == TW_OK;) {
        const bool settled = watching_settle(changes);

        if (!changes_queued(changes)) /* or else the next pass does it */
            watches_place_carried(&changes->watches);
        if (settled && (modified_is_due(changes) || changes_queued(changes))) {
            if (!after_policies)
                return true;
            *status = run_pass(changes, changed);
            after_policies = false;
        } else if (settled && !links_are_due(changes)) {
            return false;
        } else if (settled && links_apply_policies(changes, &(bool){false})) {
            after_policies = true;
        } else {
            *status = watching_fail(changes);
        }
    }
    return false;
}

tw_status changes_submit(struct changes *changes, bool *changed)
{
    struct suspects suspects;
    tw_status status = TW_OK;

    suspects.count = 0;
    changes->submitting = true;
    for (uint32_t passes = 0; status == TW_OK; passes++) {
        if (changes_are_watched(changes) ? !has_watched_work(changes, changed, &status)
                                         : !changes_queued(changes))
            break;
        /* The early passes may be a cascade that only leads into the loop. */
        if (passes > changes->max_passes / 2)
            note_suspects(&suspects, changes);
        status = passes < changes->max_passes ? run_pass(changes, changed)
                                              : fail_circular(changes, &suspects);
    }
    changes->submitting = false;
    if (changes->departed.list.count)
        departed_clear(&changes->departed);
    if (changes->graveyard.graves.count)
        monitors_release_values(changes);
    changes_reclaim_if_many(changes);
    return status;
}

static void free_scratch(struct changes *changes)
{
    pass_free(&changes->pass);
    sparse_pass_free(&changes->sparse);
    crossings_free(&changes->crossings);
    hook_calls_free(&changes->hook_calls);
    departed_free(&changes->departed);
    array_free(&changes->modified);
    array_free(&changes->modified_batches);
}

void changes_compact(struct changes *changes)
{
    free_scratch(changes);
    if (!changes_queued(changes))
        commands_free(changes_commands(changes));
    watches_compact(&changes->watches);
    watches_compact(&changes->parked.watches);
    array_shrink(&changes->graveyard.graves);
    array_shrink(&changes->graveyard.values);
    for (size_t i = 0; i < changes->monitors.count; i++)
        monitor_compact(changes->monitors.items[i]);
    changes_reclaim(changes, true);
}

void changes_free(struct changes *changes)
{
    free_scratch(changes);
    watches_free(&changes->watches);
    watches_free(&changes->parked.watches);
    graveyard_free(&changes->graveyard);
    array_free(&changes->staged);
    array_free(&changes->parked.staged);
    array_free(&changes->parked.commands.runs);
    array_free(&changes->parked.commands.entities);
    array_free(&changes->parked.commands.values);
    map_free(&changes->parked.commands.last_words);
    array_free(&changes->sparse_observers);
    array_free(&changes->monitors);
    array_free(&changes->hooks);
    map_free(&changes->sites);
}
