#include "context/world.h"

#include "base/descriptor.h"
#include "change/monitors.h"
#include "plugin/plugins.h"
#include "store/saved_store.h"
#include "tick/ticking.h"
#include "world/lifecycle.h"

#include <math.h>

enum { DEFAULT_RATE = 60, DEFAULT_CATCH_UP = 8, DEFAULT_PASSES = 10 };

const char *tw_version(void)
{
    return PACKAGE_VERSION;
}

static const char *read_options(tw_world_desc *options, const tw_world_desc *desc)
{
    *options = (tw_world_desc){0};
    if (desc && !descriptor_read(options, sizeof *options, desc))
        return BAD_DESCRIPTOR;
    if (!isfinite(options->fixed_rate) || options->fixed_rate < 0)
        return "fixed_rate must be a positive number";
    if (options->flags & ~(uint32_t)WORLD_FLAGS)
        return "`flags` has a bit that this Tickwell does not know";
    options->size = sizeof *options;
    options->fixed_rate = options->fixed_rate > 0 ? options->fixed_rate : DEFAULT_RATE;
    options->max_catch_up = options->max_catch_up ? options->max_catch_up : DEFAULT_CATCH_UP;
    options->max_submission_iterations =
        options->max_submission_iterations ? options->max_submission_iterations : DEFAULT_PASSES;
    options->threads = options->threads ? options->threads : 1;
    return NULL;
}

static bool assemble(tw_world *world, const tw_world_desc *options)
{
    world->options = *options;
    logger_init(&world->logger, options->log, options->log_data, options->log_level);
    world->changes = (struct changes){
        .store = &world->store,
        .calls = &world->thread.calls,
        .commands = &world->thread.commands,
        .subscriptions = &world->subscriptions,
        .authors = &world->authors,
        .max_passes = options->max_submission_iterations,
        .strict = options->flags & TW_STRICT,
        .observers_epoch = 1,
    };

    const tw_context *host = world_add_owner(world, "host");
    thread_init(&world->thread, &world->store, &world->logger, host ? host->author : NULL);
    return host && store_init(&world->store) && ticking_create(world) && plugins_create(world);
}

static void dismantle(tw_world *world)
{
    while (world->attachments.count) {
        const struct attachment attachment = world->attachments.items[--world->attachments.count];
        attachment.kind->free(attachment.data);
    }
    subscriptions_free(&world->subscriptions);
    ticking_free(world);
    /* Only buffers can be left: the shutdown has released all that had a hook. */
    for (size_t owner = 0; owner < world->contexts.count; owner++)
        types_drop_owner(&world->store.types, (owner_id)owner, false);
    world_release_values(world);
    plugins_free(world);
    changes_free(&world->changes);
    store_free(&world->store);
    thread_free(&world->thread);
    for (size_t owner = 0; owner < world->contexts.count; owner++)
        memory_free(world->contexts.items[owner]);
    array_free(&world->contexts);
    array_free(&world->attachments);
    authors_free(&world->authors);
    logger_free(&world->logger);
    memory_free(world);
}

tw_world *tw_world_new(const tw_world_desc *desc)
{
    tw_world_desc options;
    const char *problem = read_options(&options, desc);
    tw_world *world = problem ? NULL : memory_zeroed(1, sizeof *world);
    struct logger logger;

    if (world && assemble(world, &options))
        return world;
    if (world)
        dismantle(world);
    logger_init(&logger, options.log, options.log_data, TW_ERROR);
    log_line(&logger, TW_ERROR, NULL, "cannot make a world: %s",
             problem ? problem : "out of memory");
    logger_free(&logger);
    return NULL;
}

void tw_world_free(tw_world *world)
{
    if (!world)
        return;
    if (world->thread.calls.frame != &world->thread.calls.root) {
        calls_misuse(&world->thread.calls, "tw_world_free",
                     "not allowed in a callback; use tw_quit");
        return;
    }
    (void)tw_world_shutdown(world); /* a failure has been logged */
    dismantle(world);
}

void world_drop_owner(tw_world *world, owner_id owner, bool withdraw)
{
    subscriptions_drop_owner(&world->subscriptions, owner);
    monitors_release_values(&world->changes);
    ticking_drop_owner(world, owner);
    for (size_t i = world->attachments.count; i-- > 0;) {
        const struct attachment *attachment = &world->attachments.items[i];

        if (attachment->kind->drop_owner)
            attachment->kind->drop_owner(attachment->data, owner);
    }
    queries_drop_owner(&world->store, owner);
    types_drop_owner(&world->store.types, owner, withdraw);
    changes_forget_sites(&world->changes);
    thread_forget_types(&world->thread);
}

void world_release_values(tw_world *world)
{
    changes_roll_back(&world->changes, (struct changes_mark){0});
    for (size_t i = 0; i < world->changes.monitors.count; i++)
        monitor_clear(world->changes.monitors.items[i]);
    monitors_release_values(&world->changes);
    store_release_rows(&world->store, RELEASE_ALL, &world->thread.calls);
}
