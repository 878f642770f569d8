#include "cli/sweep_world.h"

#include "cli/console.h"

#include <errno.h>
#include <strings.h>
#include <tickwell/clock.h>
#include <tickwell/plugins/stats.h>

/* The host knows every override as a --set. */
static void log_in_sweep(void *data, tw_log_level level, const char *source, const char *message)
{
    const struct plan *plan = data;
    const size_t option = strlen("--set ");

    for (size_t i = 0; i < plan->axis_count && !source && !strncmp(message, "--set ", option);
         i++) {
        const size_t length = strlen(plan->axes[i].key);

        if (!strncmp(message + option, plan->axes[i].key, length) &&
            message[option + length] == '=') {
            fputs("--vary ", stderr);
            message += option;
            break;
        }
    }
    console_log(NULL, level, source, message);
}

static enum exit_status check_plugins(const struct plan *plan, tw_context *tw)
{
    static const char *const unfit[] = {"shard", "net"};

    for (size_t i = 0; i < sizeof unfit / sizeof *unfit; i++) {
        if (tw_has_plugin(tw, unfit[i]))
            return console_refuse("a sweep cannot use the plugin \"%s\", as each run is a process "
                                  "on its own; add --set plugin.%s.enabled=no",
                                  unfit[i], unfit[i]);
    }
    if (!tw_has_plugin(tw, "stats"))
        return console_refuse("%s measures nothing; a sweep needs a section [plugin.stats], with "
                              "keys such as \"measure.fish = count Fish\"",
                              plan->world);
    return STATUS_SUCCESS;
}

static enum exit_status open_world(const struct plan *plan, uint64_t run, const char *path,
                                   tw_world **world)
{
    const tw_world_desc *options = TW_DESC(tw_world_desc, .log_level = TW_WARNING,
                                           .log = log_in_sweep, .log_data = (void *)plan);
    struct words overrides = {0};
    const bool fits = plan_overrides(plan, run, &overrides) &&
                      words_add(&overrides, "%s", "plugin.inspector.enabled=no");
    const tw_status opened =
        fits ? tw_world_open(TW_DESC(tw_open_desc, .flags = TW_HEADLESS, .path = plan->world,
                                     .overrides = overrides.items, .world = options),
                             world)
             : TW_NO_MEMORY;

    words_free(&overrides);
    if (opened != TW_OK)
        return fits ? status_of(opened) : console_fail("out of memory");

    const enum exit_status status = check_plugins(plan, tw_world_context(*world));
    if (status == STATUS_SUCCESS && tw_world_set(*world, "stats", "file", path) != TW_OK)
        return console_fail("out of memory");
    return status == STATUS_SUCCESS ? status_of(tw_world_check(*world)) : status;
}

/* `table` may be null. */
static enum exit_status end_result(const char *path, const tw_stats_table *table)
{
    FILE *file = fopen(path, "ae");

    for (size_t i = 0; file && table && i < table->columns; i++) {
        tw_write_csv_cell(file, table->names[i]);
        fputc(i + 1 < table->columns ? ',' : '\n', file);
    }
    if (file)
        fputc('\n', file);
    return file && !fclose(file) ? STATUS_SUCCESS
                                 : console_fail("cannot write %s: %s", path, strerror(errno));
}

static enum exit_status write_header(tw_context *tw, const char *path)
{
    const tw_stats *stats = tw_use(tw, TW_STATS_SERVICE, TW_STATS_VERSION, tw_stats);

    if (!stats)
        return STATUS_BAD_INPUT;

    const tw_stats_table table = stats->table(tw, stats);
    for (size_t i = 0; i < table.columns; i++) {
        if (!strcasecmp(table.names[i], "run") || !strcasecmp(table.names[i], "seed"))
            return console_refuse(
                "a sweep has a column \"%s\" of its own; give the measure another name",
                table.names[i]);
    }
    return end_result(path, &table);
}

/* Each world is freed after the next has opened, which keeps the plugins loaded. */
enum exit_status sweep_world_check(const struct plan *plan, uint64_t run, uint64_t end,
                                   const char *path)
{
    tw_world *earlier = NULL;
    enum exit_status status = STATUS_SUCCESS;

    for (; run < end && status == STATUS_SUCCESS; run += plan->seeds) {
        tw_world *world = NULL;

        status = open_world(plan, run, path, &world);
        if (status == STATUS_SUCCESS)
            status = write_header(tw_world_context(world), path);
        tw_world_free(earlier);
        earlier = world;
    }
    tw_world_free(earlier);
    return status;
}

enum exit_status sweep_world_run(const struct plan *plan, uint64_t run, const char *path)
{
    tw_world *world = NULL;
    const bool has_started =
        open_world(plan, run, path, &world) == STATUS_SUCCESS && tw_world_start(world) == TW_OK;

    for (uint64_t tick = 0;
         has_started && tick < plan->arguments->ticks.value && tw_running(tw_world_context(world));
         tick++)
        tw_world_step(world);

    const bool has_succeeded = has_started && tw_world_shutdown(world) == TW_OK;
    tw_world_free(world);
    return has_succeeded ? end_result(path, NULL) : STATUS_FAILED;
}
