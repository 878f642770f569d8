#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/results.h"
#include "cli/signals.h"
#include "cli/worlds.h"

#include <stdlib.h>

static tw_status show_progress(void *data, tw_world *world, size_t index, uint64_t ticks)
{
    const struct arguments *arguments = data;

    (void)world;
    (void)index;
    progress_show("tick", ticks, arguments->ticks.value);
    return TW_OK;
}

static tw_status write_results(void *data, tw_world *world, size_t index, uint64_t ticks)
{
    return results_write(data, world, index, ticks);
}

/* No world becomes ready, and so opens a window or a file, until all are known to be sound. */
static enum exit_status run_worlds(const struct arguments *arguments, tw_runner *runner,
                                   tw_world **worlds, size_t count)
{
    enum exit_status status = STATUS_SUCCESS;

    for (size_t i = 0; i < count; i++) {
        enum exit_status own = worlds_load(arguments, i, count > 1, runner, &worlds[i]);

        if (own == STATUS_SUCCESS)
            own = results_check_files(arguments, worlds[i], i);
        if (status == STATUS_SUCCESS)
            status = own;
    }
    for (size_t i = 0; i < count && status == STATUS_SUCCESS; i++)
        status = status_of(tw_world_start(worlds[i]));
    for (size_t i = 0; i < count && status == STATUS_SUCCESS; i++)
        status = results_begin(arguments, worlds[i], i);
    if (status != STATUS_SUCCESS)
        return status;
    /* Not tw_runner_stop, after which a world on several ranks takes one more step. */
    if (arguments->ticks.given && !arguments->ticks.value) {
        for (size_t i = 0; i < count; i++)
            tw_quit(tw_world_context(worlds[i]));
    }
    return tw_runner_run(runner) == TW_OK ? STATUS_SUCCESS : STATUS_FAILED;
}

enum exit_status command_run(const struct arguments *arguments)
{
    const size_t count = arguments->operands.count ? arguments->operands.count : 1;
    const bool unpaced = arguments->fast || arguments->ticks.given;
    const tw_runner_desc desc = {
        .size = sizeof desc,
        .flags = (unpaced ? TW_UNPACED : 0) | (arguments->watch ? TW_WATCH : 0),
        .max_ticks = arguments->ticks.value,
        .ticked = unpaced ? show_progress : NULL,
        .finished = write_results,
        .data = (void *)arguments,
    };
    enum exit_status status = results_check_usage(arguments, count);

    if (status != STATUS_SUCCESS)
        return status;

    tw_runner *runner = tw_runner_new(&desc);
    tw_world **worlds = calloc(count, sizeof *worlds);
    signals_stop(runner);
    status = runner && worlds ? run_worlds(arguments, runner, worlds, count)
                              : console_fail("out of memory or file descriptors");
    signals_stop(NULL);
    tw_runner_free(runner);
    free((void *)worlds);
    return status;
}
