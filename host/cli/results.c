#include "cli/results.h"

#include "cli/progress.h"
#include "cli/sharded.h"
#include "cli/worlds.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <tickwell/clock.h>
#include <tickwell/replay.h>

/* An option that names a file for each world. */
struct result {
    const char *option;
    size_t offset; /* of its struct words in the arguments */
    tw_status (*write)(tw_context *tw, const char *path);
    /* Or else, for one that is written as the world runs. */
    tw_status (*begin)(tw_context *tw, const char *path);
    tw_status (*finish)(tw_context *tw);
};

static const struct result results[] = {
    {"--dump", offsetof(struct arguments, dumps), .write = tw_dump_scene},
    {"--save", offsetof(struct arguments, saves), .write = sharded_save},
    {"--record", offsetof(struct arguments, records), NULL, tw_start_recording,
     tw_finish_recording},
    {"--profile", offsetof(struct arguments, profiles), NULL, tw_start_profile, tw_finish_profile},
    {0},
};

static const struct words *paths_of(const struct arguments *arguments, const struct result *result)
{
    return (const void *)((const char *)arguments + result->offset);
}

/* Null if the option was not given. One "-" serves every world. */
static const char *path_of(const struct arguments *arguments, const struct result *result,
                           size_t index)
{
    const struct words *paths = paths_of(arguments, result);

    return paths->count ? paths->items[paths->count > 1 ? index : 0] : NULL;
}

enum exit_status results_check_usage(const struct arguments *arguments, size_t world_count)
{
    if (arguments->loads.count && arguments->loads.count != world_count)
        return console_refuse("give --load once for each world, in the order of the worlds");
    if (arguments->allow_dropping && !arguments->loads.count)
        return console_refuse("--allow-dropping is for --load");
    for (const struct result *result = results; result->option; result++) {
        const struct words *paths = paths_of(arguments, result);

        if (paths->count && paths->count != world_count &&
            (paths->count > 1 || result->begin || strcmp(paths->items[0], "-") != 0))
            return console_refuse("give %s once for each world, in the order of the worlds",
                                  result->option);
    }
    return STATUS_SUCCESS;
}

/* A file that exists, or else the folder that it will be in and its name there. */
struct destination {
    struct stat place;
    const char *name;
};

static bool find_destination(const char *path, struct destination *destination)
{
    const char *slash = strrchr(path, '/');
    char folder[PATH_MAX] = ".";

    destination->name = "";
    if (!stat(path, &destination->place))
        return S_ISREG(destination->place.st_mode);
    destination->name = slash ? slash + 1 : path;
    if (slash)
        (void)snprintf(folder, sizeof folder, "%.*s/", (int)(slash - path), path);
    return !stat(folder, &destination->place);
}

/* Devices and pipes may be shared. */
static bool is_same_file(const char *one, const char *other)
{
    struct destination a;
    struct destination b;

    if (!strcmp(one, "-") || !strcmp(other, "-"))
        return !strcmp(one, other);
    return find_destination(one, &a) && find_destination(other, &b) &&
           a.place.st_dev == b.place.st_dev && a.place.st_ino == b.place.st_ino &&
           !strcmp(a.name, b.name);
}

/* Whether another result goes to the same place. The worlds of one option may share stdout. */
static bool is_taken(const struct arguments *arguments, const struct result *own, const char *path)
{
    for (const struct result *result = results; result->option; result++) {
        const struct words *paths = paths_of(arguments, result);
        const bool shares = result == own && !own->begin && !strcmp(path, "-");

        for (size_t i = 0; !shares && i < paths->count; i++) {
            if (paths->items[i] != path && is_same_file(paths->items[i], path))
                return true;
        }
    }
    return false;
}

static bool is_world_file(const struct arguments *arguments, const char *path)
{
    struct stat result;
    struct stat world;

    if (stat(path, &result) || !S_ISREG(result.st_mode))
        return false;
    for (size_t i = 0; i == 0 || i < arguments->operands.count; i++) {
        if (!stat(worlds_path(arguments, i), &world) && world.st_dev == result.st_dev &&
            world.st_ino == result.st_ino)
            return true;
    }
    return false;
}

enum exit_status results_check_file(const struct arguments *arguments, tw_context *tw,
                                    const char *option, const char *path)
{
    const tw_status status = tw_check_output(tw, path);

    if (status != TW_OK)
        return console_complain(status_of(status), "%s", tw_error(tw));
    if (is_world_file(arguments, path))
        return console_refuse("%s %s would overwrite a world's own file", option, path);
    return STATUS_SUCCESS;
}

enum exit_status results_check_files(const struct arguments *arguments, tw_world *world,
                                     size_t index)
{
    tw_context *tw = tw_world_context(world);

    for (const struct result *result = results; result->option; result++) {
        const char *path = path_of(arguments, result, index);
        const enum exit_status status =
            path ? results_check_file(arguments, tw, result->option, path) : STATUS_SUCCESS;

        if (status != STATUS_SUCCESS)
            return status;
        if (path && is_taken(arguments, result, path))
            return console_refuse("%s is named for two results; give each its own file", path);
    }
    return STATUS_SUCCESS;
}

enum exit_status results_begin(const struct arguments *arguments, tw_world *world, size_t index)
{
    tw_context *tw = tw_world_context(world);

    for (const struct result *result = results; result->option; result++) {
        const char *path = path_of(arguments, result, index);
        const tw_status status = path && result->begin ? result->begin(tw, path) : TW_OK;

        if (status != TW_OK)
            return console_complain(status_of(status), "%s", tw_error(tw));
    }
    return STATUS_SUCCESS;
}

FILE *results_stream(const struct arguments *arguments)
{
    for (const struct result *result = results; result->option; result++) {
        const struct words *paths = paths_of(arguments, result);

        for (size_t i = 0; i < paths->count; i++) {
            if (console_is_stdout(paths->items[i]))
                return stderr;
        }
    }
    return stdout;
}

/* It has no measured time, so that equal runs print equal lines, on any number of ranks. */
static tw_status print_summary(FILE *stream, tw_context *tw, const char *name, uint64_t ticks)
{
    const tw_shard *shard = sharded_service(tw);
    tw_shard_summary shared = {0};

    if (shard && shard->summarize(tw, shard, &shared) != TW_OK)
        return TW_FAILED;
    if (shard && shard->rank(tw, shard))
        return TW_OK;

    const size_t entities = shard ? shared.entities : tw_entity_count(tw);
    console_print_escaped(stream, name);
    fprintf(stream, ": %" PRIu64 " tick%s, step %" PRIu64 " (%.6g s), %zu entit%s", ticks,
            ticks == 1 ? "" : "s", tw_step_number(tw), (double)tw_step_number(tw) * tw_fixed_dt(tw),
            entities, entities == 1 ? "y" : "ies");
    if (tw_dropped_time(tw) > 0)
        fprintf(stream, ", %.3g s dropped", tw_dropped_time(tw));
    fprintf(stream, ", %schecksum %016" PRIx64 "\n", shard ? "shared " : "",
            shard ? shared.checksum : tw_checksum(tw));
    console_flush();
    return TW_OK;
}

tw_status results_write(const struct arguments *arguments, tw_world *world, size_t index,
                        uint64_t ticks)
{
    tw_context *tw = tw_world_context(world);
    tw_status status = TW_OK;

    progress_clear();
    for (const struct result *result = results; result->option; result++) {
        const char *path = path_of(arguments, result, index);

        if (path && (result->write ? result->write(tw, path) : result->finish(tw)) != TW_OK) {
            console_fail("%s", tw_error(tw));
            status = TW_FAILED;
        }
    }

    FILE *stream = results_stream(arguments);
    if (arguments->profiles.count && tw_write_timings(tw, console_write_to, stream) != TW_OK) {
        console_fail("%s", tw_error(tw));
        status = TW_FAILED;
    }
    return print_summary(stream, tw, worlds_path(arguments, index), ticks) == TW_OK ? status
                                                                                    : TW_FAILED;
}
