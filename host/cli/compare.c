#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "cli/worlds.h"

#include <inttypes.h>
#include <tickwell/replay.h>

struct report {
    const struct words *paths;
    uint64_t ticks;
};

static bool show_progress(void *data, uint64_t done, uint64_t total)
{
    struct report *report = data;

    report->ticks = done;
    progress_show("tick", done, total);
    return !signals_came();
}

static void print_between(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    console_print_escaped(stdout, text);
    fputs(after, stdout);
}

static void print_value(const char *run, const char *value)
{
    print_between("  ", run, ": ");
    print_between("", value, "\n");
}

static void print_difference(void *data, const tw_difference *difference)
{
    const struct words *paths = ((const struct report *)data)->paths;
    const bool is_alone = paths->count == 1;

    progress_clear();
    printf("first difference at tick %" PRIu64, difference->tick);
    print_between(", ", difference->moment, "\n");
    if (tw_is_null(difference->entity)) {
        print_between("  state of plugin ", difference->component, "");
    } else {
        printf("  entity %" PRIu32 ":%" PRIu32, difference->entity.index,
               difference->entity.generation);
        if (*difference->entity_name)
            print_between(" \"", difference->entity_name, "\"");
        print_between(*difference->component == '(' ? ", " : ", component ", difference->component,
                      "");
    }
    print_between(*difference->field ? ", field " : "", difference->field, "\n");
    print_value(is_alone ? "first run" : paths->items[0], difference->first);
    print_value(is_alone ? "second run" : paths->items[1], difference->second);
    if (is_alone)
        puts("It depends on something outside the world, such as a static variable, plugin state\n"
             "that is not listed, rand() or the time.");
}

static enum exit_status compare(const struct arguments *arguments, tw_world *const worlds[2])
{
    struct report report = {.paths = &arguments->operands};
    const tw_compare_desc desc = {
        .size = sizeof desc,
        .ticks = arguments->ticks.value,
        .found = print_difference,
        .progress = show_progress,
        .data = &report,
    };
    tw_context *first = tw_world_context(worlds[0]);
    const uint64_t first_step = tw_step_number(first);
    const tw_status status = tw_world_compare(worlds[0], worlds[1], &desc);

    progress_clear();
    if (status != TW_OK)
        return STATUS_FAILED;
    if (report.ticks && tw_step_number(first) == first_step && tw_running(first) &&
        !tw_paused(first))
        return console_fail("no step was compared, as a plugin holds the clock; a networked game "
                            "must be compared without plugin.net.listen and plugin.net.connect");
    printf("no difference in %" PRIu64 " tick%s\n", report.ticks, report.ticks == 1 ? "" : "s");
    if (worlds[1] && tw_running(first) != tw_running(tw_world_context(worlds[1])))
        return console_fail("but only %s has quit", worlds_path(arguments, tw_running(first)));
    return STATUS_SUCCESS;
}

enum exit_status command_compare(const struct arguments *arguments)
{
    const size_t count = arguments->operands.count > 1 ? 2 : 1;
    tw_world *worlds[2] = {0};
    enum exit_status status = STATUS_SUCCESS;

    if (!arguments->ticks.value)
        return console_refuse("compare needs --ticks N, with N at least 1");
    signals_stop(NULL);
    for (size_t i = 0; i < count && status == STATUS_SUCCESS; i++)
        status = worlds_load(arguments, i, count > 1, NULL, &worlds[i]);
    for (size_t i = 0; i < count && status == STATUS_SUCCESS; i++)
        status = status_of(tw_world_start(worlds[i]));
    if (status == STATUS_SUCCESS)
        status = compare(arguments, worlds);
    console_flush();
    for (size_t i = count; i-- > 0;) {
        if (status == STATUS_SUCCESS && tw_world_shutdown(worlds[i]) != TW_OK)
            status = STATUS_FAILED;
        tw_world_free(worlds[i]);
    }
    return status;
}
