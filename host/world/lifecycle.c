#include "world/lifecycle.h"
#include "world/storage.h"

#include "base/float_mode.h"
#include "change/observers.h"
#include "entity/components.h"
#include "plugin/config.h"
#include "plugin/needs.h"
#include "plugin/problems.h"
#include "plugin/services.h"
#include "render/renderer.h"
#include "scene/start.h"
#include "snapshot/snapshot.h"
#include "tick/ticking.h"

#include <tickwell/run.h>

static void report_silent_failure(tw_world *world, const struct plugin *plugin, tw_status status)
{
    const struct error *refusal = &world->thread.error;
    struct error error;

    error_set(&error, status == TW_NO_MEMORY ? TW_NO_MEMORY : TW_BAD_INPUT, "init failed");
    if (refusal->status)
        error_append(&error, ": %s", refusal->message);
    else if (status == TW_NO_MEMORY)
        error_append(&error, ": out of memory");
    else
        error_append(&error, " with status %d; it can say why with tw_fail", (int)status);
    plugin_blame(plugin, &error);
    plugins_report_problem(world, &error);
}

static tw_status call_init(tw_world *world, const struct plugin *plugin)
{
    struct calls *calls = &world->thread.calls;
    const femode_t mode = float_mode_get(); /* an init may load a library of its own */
    struct frame frame;

    if (!plugin->desc.init)
        return TW_OK;
    error_set(&world->thread.error, TW_OK, "%s", "");
    calls->place = plugin->origin;
    calls_enter(calls, &frame, plugin->context->author, NO_SUBMIT);
    const tw_status status = plugin->desc.init(plugin->context);
    calls_leave(calls);
    float_mode_restore(&mode);
    calls->place = NULL;
    return status;
}

void lifecycle_init_plugin(tw_world *world, struct plugin *plugin)
{
    const struct changes_mark mark = changes_mark(&world->changes);
    const size_t earlier_problems = plugins_problems(world)->count;

    config_forget(plugin);
    plugin->stage = PLUGIN_INITIALISING;

    const tw_status status = call_init(world, plugin);
    plugin->stage = status || world_status(world) ? PLUGIN_FAILED : PLUGIN_LIVE;
    plugins_absorb_failure(world);
    if (plugin->stage == PLUGIN_LIVE) {
        config_report_unknown_keys(world, plugin);
        return;
    }
    if (plugins_problems(world)->count == earlier_problems)
        report_silent_failure(world, plugin, status);
    changes_roll_back(&world->changes, mark);
    plugins_absorb_failure(world);
}

void lifecycle_drop_plugin(tw_world *world, struct plugin *plugin, bool withdraw)
{
    const owner_id owner = plugin->context->author->owner;

    world_drop_owner(world, owner, withdraw);
    services_drop_owner(world, owner);
    if (withdraw && !store_reshape(&world->store))
        plugins_report_no_memory(world);
}

/* Whether every plugin that was asked for has initialised. */
static bool init_plugins(tw_world *world)
{
    bool complete = plugins_all_found(world);

    needs_sort(world);
    for (size_t i = 0; i < plugins_count(world); i++) {
        struct plugin *plugin = plugins_at(world, i);

        plugin->turn = subscriptions_present_turn(&world->subscriptions);
        if (plugin->stage == PLUGIN_ADDED && needs_are_live(world, plugin))
            lifecycle_init_plugin(world, plugin);
        if (plugin->stage != PLUGIN_LIVE) {
            plugin->stage = PLUGIN_FAILED;
            lifecycle_drop_plugin(world, plugin, true);
            complete = false;
        }
    }
    config_report_unknown_keys(world, plugins_owner(world, HOST_OWNER));
    config_report_unknown_plugins(world, plugins_settings(world));
    return complete;
}

tw_status world_resolve_queries(tw_world *world)
{
    tw_status status =
        world_choose_storage(world) ? TW_OK : calls_no_memory(&world->thread.calls, NULL);

    if (!watches_start(&world->changes.watches, &world->changes.parked.watches, &world->store))
        return calls_no_memory(&world->thread.calls, NULL);
    queries_sort(&world->store);
    for (size_t i = 0; i < world->store.queries.count; i++) {
        tw_query *query = world->store.queries.items[i];
        struct error error;

        if (query_resolve(query, &error) == TW_OK)
            continue;
        error_blame(&error, query->author);
        const char *origin = plugins_owner(world, query->author->owner)->origin;
        if (origin)
            error_prefix(&error, "%s: ", origin);
        if (calls_failed(&world->thread.calls))
            log_line(&world->logger, TW_ERROR, NULL, "%s", error.message);
        status = calls_fail(&world->thread.calls, error.status, "%s", error.message);
    }
    world->changes.observers_epoch++;
    if (status == TW_OK) {
        world->changes.started = true;
        /* In a reload the entities are away, and their restore reports them. */
        if (!world->changes.reloading)
            observers_report_existing(&world->changes);
    }
    return status;
}

static void link_up(tw_world *world)
{
    struct error error;

    world_resolve_queries(world);
    plugins_absorb_failure(world);
    if (ticking_build_schedule(world, &error))
        plugins_report_problem(world, &error);
    if (renderer_check_choice(world, &error))
        plugins_report_problem(world, &error);
}

tw_status lifecycle_initialise(tw_world *world)
{
    struct calls *calls = &world->thread.calls;

    if (world->stage != STAGE_BUILDING)
        return calls_misuse(calls, "tw_world_start", "a world starts only once");
    plugins_absorb_failure(world);
    world->stage = STAGE_INITIALISING;
    /* Without one plugin, the names that it would have registered would only add noise. */
    if (init_plugins(world))
        link_up(world);
    if (plugins_problems(world)->count) {
        calls->failure = plugins_problems(world)->first;
        return world_status(world);
    }
    world->stage = STAGE_RUNNING;
    world_check_cleanup(world);
    world_add_singletons(world);
    return world_status(world);
}

tw_status tw_world_check(tw_world *world)
{
    if (lifecycle_initialise(world) != TW_OK)
        return world_status(world);
    world->was_loaded = snapshots_load_at_start(world);
    if (world->was_loaded) {
        scenes_adopt_at_start(world);
    } else {
        store_next_turn(&world->store, BEFORE_FIRST_STEP);
        scenes_load_at_start(world);
    }
    world->was_populated = world_status(world) == TW_OK;
    /* What a snapshot had queued waits for its tick, as it did then. */
    if (world->was_populated && !world->was_loaded)
        world_submit(world);
    return world_status(world);
}

tw_status tw_world_start(tw_world *world)
{
    if (!world->was_populated || world->was_ready || world->stage != STAGE_RUNNING)
        tw_world_check(world);
    if (world_status(world))
        return world_status(world);
    world->was_ready = true;
    ticking_fire_ready(world, world->was_loaded ? TW_READY_LOADED : TW_READY_FRESH, NULL);
    store_next_turn(&world->store, BETWEEN_STEPS);
    return world_status(world);
}
