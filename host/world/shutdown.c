/* The end of a world, and of one plugin. */
#include "tick/ticking.h"
#include "world/lifecycle.h"

void lifecycle_shut_down_plugin(tw_world *world, struct plugin *plugin)
{
    struct calls *calls = &world->thread.calls;
    struct frame frame;

    if (plugin->stage != PLUGIN_LIVE)
        return;
    plugin->stage = PLUGIN_SHUTTING_DOWN;
    if (plugin->desc.shutdown) {
        calls_enter(calls, &frame, plugin->context->author, NO_SUBMIT);
        frame.limited_as = "a shutdown hook";
        plugin->desc.shutdown(plugin->context);
        calls_leave(calls);
    }
    plugin->stage = PLUGIN_SHUT_DOWN;
}

static bool is_leftover(const struct subscription *subscription)
{
    const bool awaits_shutdown = strcmp(subscription->kind->name, "handler") == 0 &&
                                 strcmp(subscription->topic, TW_SHUTDOWN) == 0;

    return !subscription->disposed && !subscription->automatic && !awaits_shutdown;
}

void lifecycle_report_leftovers(tw_world *world, const struct plugin *plugin)
{
    for (const struct subscription *left = world->subscriptions.first; left; left = left->next) {
        if (left->callback.author->owner == plugin->context->author->owner && is_leftover(left))
            log_line(&world->logger, TW_WARNING, NULL,
                     "plugin \"%s\" left its %s of \"%s\" subscribed; dispose it in shutdown",
                     plugin->name, left->kind->name, left->topic);
    }
}

static size_t count_tombstones(const struct store *store, const struct type *type)
{
    size_t count = 0;

    for (size_t i = 0; i < store->tables.count; i++) {
        const struct table *table = store->tables.items[i];
        if (table->is_tombstone && table_column(table, type))
            count += table->count;
    }
    return count;
}

static void report_tombstones(tw_world *world)
{
    const struct store *store = &world->store;

    for (size_t id = 0; id < store->types.by_id.count; id++) {
        const struct type *type = store->types.by_id.items[id];
        const size_t count = type && (type->flags & TW_CLEANUP) ? count_tombstones(store, type) : 0;

        if (count)
            log_line(&world->logger, TW_WARNING, NULL,
                     "%zu tombstone%s left at shutdown with cleanup component \"%s\" of plugin "
                     "\"%s\"",
                     count, count == 1 ? "" : "s", type->layout.name,
                     type->registrants.count ? type->registrants.items[0]->plugin : "host");
    }
}

/* After a failure too, since observers may have things to free: the failure is set aside, and the
 * commands of the callback that it cut short are taken back. */
static void destroy_entities(tw_world *world)
{
    struct calls *calls = &world->thread.calls;
    const struct error first_failure = calls->failure;

    if (first_failure.status)
        changes_roll_back(&world->changes, (struct changes_mark){0});
    error_set(&calls->failure, TW_OK, "%s", "");
    changes_destroy_everything(&world->changes, TW_CAUSE_SHUTDOWN);
    if (!calls_failed(calls) && world_submit(world) == TW_OK)
        ticking_last_run(world);
    if (!calls_failed(calls) && world_submit(world) == TW_OK)
        report_tombstones(world);
    if (first_failure.status)
        calls->failure = first_failure;
}

static void unload_plugins(tw_world *world)
{
    for (size_t i = plugins_count(world); i-- > 0;) {
        lifecycle_report_leftovers(world, plugins_at(world, i));
        lifecycle_drop_plugin(world, plugins_at(world, i), false);
    }
    for (size_t i = plugins_count(world); i-- > 0;)
        plugin_close(plugins_at(world, i));
}

tw_status tw_world_shutdown(tw_world *world)
{
    if (world->stage == STAGE_STOPPED || !world->plugins || !world->ticking)
        return world_status(world);
    if (world->stage == STAGE_STOPPING || ticking_is_busy(world))
        return calls_misuse(&world->thread.calls, __func__, "not from a callback; call tw_quit");

    world->stage = STAGE_STOPPING;
    if (world->was_ready)
        ticking_fire(world, FRAME_STOPPING);
    world->changes.closing = true;
    if (world->was_populated)
        destroy_entities(world);
    for (size_t i = plugins_count(world); i-- > 0;)
        lifecycle_shut_down_plugin(world, plugins_at(world, i));
    ticking_fire(world, FRAME_SHUTDOWN);
    world_release_values(world);
    unload_plugins(world);
    world->stage = STAGE_STOPPED;
    return world_status(world);
}
