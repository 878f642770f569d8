#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/results.h"
#include "cli/signals.h"
#include "cli/worlds.h"

#include <inttypes.h>
#include <tickwell/replay.h>

struct tally {
    uint64_t ticks;
    uint64_t steps;
};

static bool show_progress(void *data, uint64_t done, uint64_t total)
{
    struct tally *tally = data;

    *tally = (struct tally){tally->ticks + 1, done};
    progress_show("step", done, total);
    return !signals_came();
}

static enum exit_status replay(const struct arguments *arguments, tw_world *world)
{
    struct tally tally = {0};
    const tw_replay_desc desc = {
        .size = sizeof desc,
        .flags = (arguments->from.given ? TW_REPLAY_FROM : 0) |
                 (arguments->until.given ? TW_REPLAY_UNTIL : 0),
        .from = arguments->from.value,
        .until = arguments->until.value,
        .progress = show_progress,
        .data = &tally,
    };
    const tw_status status = tw_world_replay(world, &desc);
    /* What a desync leaves is worth a look. */
    const bool has_results =
        status == TW_OK || (status == TW_FAILED && tw_running(tw_world_context(world)));

    progress_clear();
    if (status == TW_OK) {
        FILE *stream = results_stream(arguments);

        console_print_escaped(stream, arguments->operands.items[1]);
        fprintf(stream, ": %" PRIu64 " step%s verified\n", tally.steps,
                tally.steps == 1 ? "" : "s");
    }
    if (has_results && results_write(arguments, world, 0, tally.ticks) != TW_OK)
        return STATUS_FAILED;
    return status_of(status);
}

enum exit_status command_replay(const struct arguments *arguments)
{
    tw_world *world = NULL;
    enum exit_status status = results_check_usage(arguments, 1);

    signals_stop(NULL);
    if (status == STATUS_SUCCESS)
        status = worlds_load(arguments, 0, false, NULL, &world);
    if (status == STATUS_SUCCESS)
        status = results_check_files(arguments, world, 0);
    if (status == STATUS_SUCCESS)
        status = replay(arguments, world);
    if (status == STATUS_SUCCESS && tw_world_shutdown(world) != TW_OK)
        status = STATUS_FAILED;
    tw_world_free(world);
    return status;
}
