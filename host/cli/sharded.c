#include "cli/sharded.h"

#include "cli/console.h"
#include "cli/launch.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

const tw_shard *sharded_service(tw_context *tw)
{
    return tw_find_service(tw, TW_SHARD_SERVICE, TW_SHARD_VERSION, sizeof(tw_shard));
}

static const char *unfit_for_ranks(const struct arguments *arguments)
{
    if (arguments->command != FOR_RUN)
        return arguments->command == FOR_REPLAY ? "tickwell replay" : "tickwell compare";
    if (arguments->operands.count > 1)
        return "running several worlds";
    if (arguments->dumps.count)
        return "--dump";
    if (arguments->records.count)
        return "--record";
    if (arguments->profiles.count)
        return "--profile";
    return arguments->watch ? "--watch" : NULL;
}

static bool is_a_stream(const char *path)
{
    struct stat file;

    return !strcmp(path, "-") ||
           (!stat(path, &file) && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode));
}

/* Other ranks that have the plugin would wait for this one, and cannot tell why. */
static void warn_of_running_alone(tw_context *tw)
{
    const struct launch launch = launch_from_environment();

    if (launch.ranks > 1)
        tw_log(tw, TW_WARNING,
               "rank %" PRIu64 " of %" PRIu64
               " runs by itself, since its world lacks the plugin shard",
               launch.rank, launch.ranks);
}

enum exit_status sharded_prepare(const struct arguments *arguments, tw_context *tw, size_t index)
{
    const tw_shard *shard = arguments->command == FOR_CHECK ? NULL : sharded_service(tw);
    const uint32_t flags = arguments->allow_dropping ? TW_ALLOW_DROPPING : 0;

    if (!shard && arguments->command == FOR_RUN)
        warn_of_running_alone(tw);
    if (!shard)
        return STATUS_SUCCESS;
    if (shard->ranks(tw, shard) > 1 && unfit_for_ranks(arguments))
        return console_refuse("%s does not work across ranks; use one rank, perhaps with --load",
                              unfit_for_ranks(arguments));
    for (size_t i = 0; i < arguments->saves.count; i++) {
        if (is_a_stream(arguments->saves.items[i]))
            return console_refuse("--save %s: a world with the plugin shard is saved as a file and "
                                  "a folder beside it",
                                  arguments->saves.items[i]);
    }
    return index >= arguments->loads.count ||
                   shard->load(tw, shard, arguments->loads.items[index], flags) == TW_OK
               ? STATUS_SUCCESS
               : STATUS_BAD_INPUT;
}

tw_status sharded_save(tw_context *tw, const char *path)
{
    const tw_shard *shard = sharded_service(tw);

    return shard ? shard->save(tw, shard, path) : tw_save_snapshot(tw, path);
}
