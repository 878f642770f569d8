#include "reload/swap.h"

#include "entity/components.h"
#include "plugin/problems.h"
#include "plugin/services.h"
#include "reload/stale_plugins.h"
#include "snapshot/snapshot.h"
#include "tick/ticking.h"
#include "world/lifecycle.h"

/* One swap in progress. */
struct attempt {
    tw_world *world;
    struct swap *swap;
    tw_snapshot *snapshot;
    struct old_layouts layouts;
    size_t earlier_problems;
    bool rules_changed;
};

static const struct replacement *find(const struct swap *swap, owner_id owner)
{
    for (size_t i = 0; i < swap->replacements.count; i++) {
        if (swap->replacements.items[i].plugin->context->author->owner == owner)
            return &swap->replacements.items[i];
    }
    return NULL;
}

/* For the world's plugin at `index`; null if the swap leaves that alone. */
static const struct replacement *replacement_at(const tw_world *world, const struct swap *swap,
                                                size_t index)
{
    return find(swap, plugins_at(world, index)->context->author->owner);
}

bool swap_includes(const struct swap *swap, owner_id owner)
{
    return find(swap, owner) != NULL;
}

static bool goes_well(const struct attempt *attempt)
{
    plugins_absorb_failure(attempt->world);
    return plugins_problems(attempt->world)->count == attempt->earlier_problems;
}

/* A plugin that has no successor must close what it holds, instead of handing it over. */
static void shut_down(const struct attempt *attempt)
{
    for (size_t i = plugins_count(attempt->world); i-- > 0;) {
        const struct replacement *replacement = replacement_at(attempt->world, attempt->swap, i);

        if (!replacement)
            continue;
        replacement->plugin->reloading = replacement->kind == PLUGIN_STAYS;
        lifecycle_shut_down_plugin(attempt->world, replacement->plugin);
    }
}

/* The world must have been emptied. */
static void drop(const struct attempt *attempt)
{
    for (size_t i = plugins_count(attempt->world); i-- > 0;) {
        if (replacement_at(attempt->world, attempt->swap, i))
            lifecycle_drop_plugin(attempt->world, plugins_at(attempt->world, i), true);
    }
    store_reopen_types(&attempt->world->store);
}

static void exchange_settings(tw_world *world, struct swap *swap)
{
    const struct settings settings = *plugins_settings(world);

    *plugins_settings(world) = *swap->settings;
    *swap->settings = settings;
}

void swap_exchange(tw_world *world, struct swap *swap)
{
    for (size_t i = 0; i < swap->replacements.count; i++) {
        struct replacement *spare = &swap->replacements.items[i];
        const struct replacement incoming = *spare;

        if (!incoming.library && incoming.kind == PLUGIN_STAYS)
            continue;
        spare->desc = spare->plugin->desc;
        spare->library = spare->plugin->library;
        spare->plugin->desc = incoming.desc;
        spare->plugin->library = incoming.library;
        spare->plugin->context->state_descriptor = NULL;
    }
    plugins_exchange_list(world, &swap->list);
    exchange_settings(world, swap);
}

static void exchange(const struct attempt *attempt)
{
    swap_exchange(attempt->world, attempt->swap);
    for (size_t i = 0; i < attempt->swap->replacements.count; i++) {
        const struct replacement *replacement = &attempt->swap->replacements.items[i];

        if (replacement->kind != PLUGIN_STAYS && !replacement->plugin->library)
            (void)plugin_make_state(replacement->plugin); /* without code it gets none */
    }
}

/* The restore takes the place of all that an init queues, so the handles that it got mean others.
 */
static void discard_queued(tw_world *world, const struct plugin *plugin)
{
    const tw_type *layout = plugin->context->state_layout;

    log_line(&world->logger, TW_WARNING, NULL,
             "plugin \"%s\" joins a running world, so what its init spawned or added is discarded; "
             "do that in tw_on_start",
             plugin->name);
    for (uint32_t i = 0; layout && i < layout->field_count; i++) {
        const tw_field *field = &layout->fields[i];
        tw_entity *handles = (tw_entity *)((char *)plugin->context->state + field->offset);

        for (size_t k = 0; field->kind == TW_ENTITY && k < field->bytes / sizeof *handles; k++) {
            if (!tw_same(handles[k], GLOBAL_ENTITY))
                handles[k] = tw_null();
        }
    }
}

static void init_one(tw_world *world, const struct replacement *replacement)
{
    struct plugin *plugin = replacement->plugin;
    const bool is_new = replacement->kind == PLUGIN_COMES;
    const size_t queued = changes_mark(&world->changes).runs;

    if (!plugin_make_state(plugin) || !store_reshape(&world->store)) {
        plugins_report_no_memory(world);
        return;
    }
    plugin->reloading = world->changes.reloading = !is_new;
    world->subscriptions.forced_turn = plugin->turn;
    lifecycle_init_plugin(world, plugin);
    world->subscriptions.forced_turn = 0;
    world->changes.reloading = true;
    /* What the block names is this code's now, to hand over in its turn. */
    if (plugin->stage == PLUGIN_LIVE)
        plugin_forget_hand_over(plugin);
    if (is_new && changes_mark(&world->changes).runs != queued)
        discard_queued(world, plugin);
}

static bool init_all(const struct attempt *attempt)
{
    tw_world *world = attempt->world;

    world->stage = STAGE_INITIALISING;
    world->changes.started = false;
    for (size_t i = 0; i < plugins_count(world) && goes_well(attempt); i++) {
        const struct replacement *replacement = replacement_at(world, attempt->swap, i);

        if (replacement)
            init_one(world, replacement);
    }
    store_close_types(&world->store);
    world->stage = STAGE_RUNNING;
    return goes_well(attempt);
}

static bool link_up(struct attempt *attempt, const rule_array *rules)
{
    tw_world *world = attempt->world;
    struct error error;

    world_resolve_queries(world);
    if (!goes_well(attempt))
        return false;
    if (services_check(world, &error) ||
        (rules ? ticking_set_rules(world, rules->items, rules->count, &error)
               : ticking_build_schedule(world, &error))) {
        plugins_report_problem(world, &error);
        return false;
    }
    attempt->rules_changed = rules != NULL;
    return true;
}

static bool refill(const struct attempt *attempt)
{
    struct error error;

    if (snapshot_restore(attempt->world, attempt->snapshot, SNAPSHOT_RELOAD, &error) == TW_OK)
        return true;
    plugins_report_problem(attempt->world, &error);
    return false;
}

static bool start_new_code(struct attempt *attempt)
{
    attempt->world->store.types.disputed = NULL;
    if (!init_all(attempt)) {
        stale_plugins_report_conflict(attempt->world, attempt->swap);
        return false;
    }
    stale_plugins_report_readers(attempt->world, &attempt->layouts);
    if (goes_well(attempt))
        stale_plugins_report_new_builds(attempt->world, attempt->swap, &attempt->layouts);
    return goes_well(attempt) && link_up(attempt, attempt->swap->rules) && refill(attempt);
}

static void go_back(struct attempt *attempt)
{
    tw_world *world = attempt->world;

    shut_down(attempt);
    snapshot_vacate(world, false);
    drop(attempt);
    exchange(attempt);
    plugins_absorb_failure(world);
    attempt->earlier_problems = plugins_problems(world)->count;
    if (init_all(attempt) &&
        link_up(attempt, attempt->rules_changed ? attempt->swap->old_rules : NULL) &&
        refill(attempt))
        return;
    world->was_populated = false;
    calls_fail(&world->thread.calls, TW_FAILED, "the old code could not start again either");
}

static void add_new_singletons(tw_world *world)
{
    const size_t queued = changes_mark(&world->changes).runs;

    world_add_singletons(world);
    if (changes_mark(&world->changes).runs != queued)
        world_submit(world);
}

static void replace(struct attempt *attempt)
{
    tw_world *world = attempt->world;

    world->changes.reloading = true;
    attempt->swap->has_shut_down = true;
    shut_down(attempt);
    for (size_t i = 0; i < attempt->swap->replacements.count; i++)
        lifecycle_report_leftovers(world, attempt->swap->replacements.items[i].plugin);
    snapshot_vacate(world, true);
    drop(attempt);
    exchange(attempt);
    if (start_new_code(attempt))
        add_new_singletons(world);
    else
        go_back(attempt);
    world->changes.reloading = false;
}

static void change_only_rules(tw_world *world, struct swap *swap)
{
    struct error error;

    if (swap->rules && ticking_set_rules(world, swap->rules->items, swap->rules->count, &error))
        plugins_report_problem(world, &error);
    else
        exchange_settings(world, swap);
}

void swap_run(tw_world *world, struct swap *swap)
{
    struct attempt attempt = {
        .world = world, .swap = swap, .earlier_problems = plugins_problems(world)->count};
    struct error error;

    if (!swap->replacements.count) {
        change_only_rules(world, swap);
        return;
    }
    if (world_submit_local(world))
        return;
    ticking_hold_inputs(world);
    attempt.snapshot = snapshot_new(world, HOST_OWNER);
    if (!attempt.snapshot || !old_layouts_keep(&attempt.layouts, world))
        plugins_report_no_memory(world);
    else if (snapshot_take(world, attempt.snapshot, SNAPSHOT_RELOAD, &error))
        plugins_report_problem(world, &error);
    else
        replace(&attempt);
    old_layouts_free(&attempt.layouts);
    snapshot_free(attempt.snapshot);
    ticking_release_inputs(world);
}

void swap_announce(tw_world *world, const struct swap *swap)
{
    for (size_t i = 0; swap->has_shut_down && i < plugins_count(world); i++) {
        const struct replacement *replacement = replacement_at(world, swap, i);

        if (!replacement)
            continue;

        const bool is_new = replacement->kind == PLUGIN_COMES;
        replacement->plugin->reloading = false;
        /* A subscription that is made on *ready* must not hear of the existing matches again. */
        world->changes.reloading = !is_new;
        if (world->was_ready && !world_status(world))
            ticking_fire_ready(world, is_new ? TW_READY_FRESH : TW_READY_RELOADED,
                               replacement->plugin->context);
    }
    world->changes.reloading = false;
}
