#include "cli/worlds.h"

#include "cli/sharded.h"

#include <tickwell/replay.h>

const char *worlds_path(const struct arguments *arguments, size_t index)
{
    return index < arguments->operands.count ? arguments->operands.items[index] : "world.ini";
}

/* Ahead of the scenes, so that the journal and the traces have their entities. */
static tw_status start_aids(const struct arguments *arguments, tw_context *tw)
{
    const bool keeps_journal = arguments->journal || arguments->leaks || arguments->traces.count;
    tw_status status = TW_OK;

    if (keeps_journal || arguments->profiles.count)
        status = tw_diagnose(tw, TW_WATCH_LEAKS | (keeps_journal ? TW_KEEP_JOURNAL : 0));
    for (size_t i = 0; status == TW_OK && i < arguments->traces.count; i++)
        status = tw_trace(tw, arguments->traces.items[i]);
    return status;
}

static tw_status check(const struct arguments *arguments, size_t index, tw_world *world)
{
    tw_context *tw = tw_world_context(world);
    const uint32_t flags = arguments->allow_dropping ? TW_ALLOW_DROPPING : 0;
    tw_status status = start_aids(arguments, tw);

    if (status == TW_OK && index < arguments->loads.count)
        status = tw_set_start_snapshot(tw, arguments->loads.items[index], flags);
    /* With --from, the replay starts the world, once it has chosen a snapshot. */
    if (status == TW_OK)
        return arguments->from.given ? TW_OK : tw_world_check(world);
    console_fail("%s", tw_error(tw));
    return status;
}

enum exit_status worlds_load(const struct arguments *arguments, size_t index, bool named,
                             tw_runner *runner, tw_world **world)
{
    const char *path = worlds_path(arguments, index);
    /* Private copies of their plugins keep two compared worlds from sharing static variables. */
    const bool has_rival = arguments->command == FOR_COMPARE && arguments->operands.count > 1;
    const bool headless = arguments->headless || (arguments->command & (FOR_REPLAY | FOR_COMPARE));
    const tw_world_desc options = {
        .size = sizeof options,
        .flags = arguments->watch || has_rival ? TW_RELOADABLE : 0,
        .log = console_log,
        .log_data = named ? (void *)path : NULL,
    };
    const tw_open_desc desc = {
        .size = sizeof desc,
        .flags = (headless ? TW_HEADLESS : 0) | (arguments->ticks.given ? TW_DISPLAY_OPTIONAL : 0),
        .path = path,
        .overrides = arguments->overrides.items,
        .world = &options,
    };
    tw_status status = TW_OK;

    if (arguments->command == FOR_REPLAY)
        status = tw_world_open_replay(&desc, arguments->operands.items[1], world);
    else
        status = runner ? tw_runner_open(runner, &desc, world) : tw_world_open(&desc, world);
    if (status == TW_OK)
        status = check(arguments, index, *world);
    if (status == TW_OK)
        return sharded_prepare(arguments, tw_world_context(*world), index);
    /* So early, all but a lack of memory is blamed on the input. */
    return status_of(status == TW_NO_MEMORY ? status : TW_BAD_INPUT);
}
