#include "cli/commands.h"
#include "cli/results.h"
#include "cli/worlds.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* "--schema scene.json" reads as "the schema of scene.json", and must not cost the scene. */
static bool is_other_file(const char *path)
{
    static const char mark[] = "json-schema.org/draft";
    struct stat file;
    char start[128] = "";

    if (console_is_stdout(path) || stat(path, &file) || !S_ISREG(file.st_mode) || !file.st_size)
        return false;

    FILE *stream = fopen(path, "re");
    if (stream) {
        start[fread(start, 1, sizeof start - 1, stream)] = '\0';
        (void)fclose(stream);
    }
    return !strstr(start, mark);
}

static enum exit_status write_schema(const struct arguments *arguments, tw_world *world,
                                     const char *path)
{
    tw_context *tw = tw_world_context(world);
    enum exit_status status = results_check_file(arguments, tw, "--schema", path);
    char *text = NULL;
    size_t size = 0;

    if (status != STATUS_SUCCESS)
        return status;
    if (is_other_file(path))
        return console_refuse("--schema %s would overwrite a file that is no schema; name a new "
                              "one, such as scene.schema.json",
                              path);

    FILE *stream = open_memstream(&text, &size);
    const bool is_whole =
        stream && tw_world_describe(world, TW_DESCRIBE_SCHEMA, console_write_to, stream) == TW_OK;
    if (!stream || fclose(stream) || !is_whole || !text)
        status = console_fail("out of memory");
    else if (tw_write_file(tw, path, text, size) != TW_OK)
        status = console_fail("%s", tw_error(tw));
    free(text);
    return status;
}

enum exit_status command_check(const struct arguments *arguments)
{
    const uint32_t flags = arguments->verbose ? TW_DESCRIBE_PLUGINS : 0;
    const char *schema = words_last(&arguments->schemas, NULL);
    FILE *stream = schema && console_is_stdout(schema) ? stderr : stdout;
    tw_world *world = NULL;
    enum exit_status status = worlds_load(arguments, 0, false, NULL, &world);

    if (status == STATUS_SUCCESS && schema)
        status = write_schema(arguments, world, schema);
    if (status == STATUS_SUCCESS)
        status = status_of(tw_world_describe(
            world, flags, stream == stdout ? console_write : console_write_to, stream));
    console_flush();
    if (status == STATUS_SUCCESS && tw_world_shutdown(world) != TW_OK)
        status = STATUS_FAILED;
    tw_world_free(world);
    return status;
}
