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

static struct plugin *plugin_at(const struct swap *swap, size_t index)
{
    return swap->replacements.items[index].plugin;
}

bool swap_includes(const struct swap *swap, owner_id owner)
{
    for (size_t i = 0; i < swap->replacements.count; i++) {
        if (plugin_at(swap, i)->context->author->owner == owner)
            return true;
    }
    return false;
}

static bool goes_well(const struct attempt *attempt)
{
    plugins_absorb_failure(attempt->world);
    return plugins_problems(attempt->world)->count == attempt->earlier_problems;
}

static void shut_down(const struct attempt *attempt)
{
    for (size_t i = attempt->swap->replacements.count; i-- > 0;) {
        plugin_at(attempt->swap, i)->reloading = true;
        lifecycle_shut_down_plugin(attempt->world, plugin_at(attempt->swap, i));
    }
}

/* The world must have been emptied. */
static void drop(const struct attempt *attempt)
{
    for (size_t i = attempt->swap->replacements.count; i-- > 0;)
        lifecycle_drop_plugin(attempt->world, plugin_at(attempt->swap, i), true);
    store_reopen_types(&attempt->world->store);
}

static void exchange_settings(tw_world *world, struct swap *swap)
{
    const struct settings settings = *plugins_settings(world);

    *plugins_settings(world) = *swap->settings;
    *swap->settings = settings;
}

static void exchange(const struct attempt *attempt)
{
    for (size_t i = 0; i < attempt->swap->replacements.count; i++) {
        struct replacement *spare = &attempt->swap->replacements.items[i];
        const struct replacement incoming = *spare;

        if (!incoming.library)
            continue;
        spare->desc = spare->plugin->desc;
        spare->library = spare->plugin->library;
        spare->plugin->desc = incoming.desc;
        spare->plugin->library = incoming.library;
        spare->plugin->context->state_descriptor = NULL;
    }
    exchange_settings(attempt->world, attempt->swap);
}

static void init_one(tw_world *world, struct plugin *plugin)
{
    if (!plugin_make_state(plugin) || !store_reshape(&world->store)) {
        plugins_report_no_memory(world);
        return;
    }
    world->subscriptions.forced_turn = plugin->turn;
    lifecycle_init_plugin(world, plugin);
    world->subscriptions.forced_turn = 0;
    /* What the block names is this code's now, to hand over in its turn. */
    if (plugin->stage == PLUGIN_LIVE)
        plugin_forget_hand_over(plugin);
}

static bool init_all(const struct attempt *attempt)
{
    tw_world *world = attempt->world;

    world->stage = STAGE_INITIALISING;
    world->changes.started = false;
    for (size_t i = 0; i < attempt->swap->replacements.count && goes_well(attempt); i++)
        init_one(world, plugin_at(attempt->swap, i));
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
    shut_down(attempt);
    for (size_t i = 0; i < attempt->swap->replacements.count; i++)
        lifecycle_report_leftovers(world, plugin_at(attempt->swap, i));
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
    /* A subscription that is made on *ready* must not hear of the existing matches again either. */
    world->changes.reloading = true;
    for (size_t i = 0; i < swap->replacements.count; i++) {
        struct plugin *plugin = plugin_at(swap, i);
        const bool was_initialised = plugin->reloading;

        plugin->reloading = false;
        if (was_initialised && world->was_ready && !world_status(world))
            ticking_fire_ready(world, TW_READY_RELOADED, plugin->context);
    }
    world->changes.reloading = false;
}
