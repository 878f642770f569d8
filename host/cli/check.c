#include "cli/commands.h"
#include "cli/worlds.h"

enum exit_status command_check(const struct arguments *arguments)
{
    const uint32_t flags = arguments->verbose ? TW_DESCRIBE_PLUGINS : 0;
    tw_world *world = NULL;
    enum exit_status status = worlds_load(arguments, 0, false, NULL, &world);

    if (status == STATUS_SUCCESS)
        status = status_of(tw_world_describe(world, flags, console_write, NULL));
    console_flush();
    if (status == STATUS_SUCCESS && tw_world_shutdown(world) != TW_OK)
        status = STATUS_FAILED;
    tw_world_free(world);
    return status;
}
