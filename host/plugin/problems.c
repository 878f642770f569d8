#include "plugin/problems.h"

#include "plugin/state.h"

static void count_problem(tw_world *world, const struct error *error)
{
    struct plugin_problems *problems = plugins_problems(world);

    if (problems->count++)
        return;
    problems->first = *error;
    if (error->status != TW_NO_MEMORY)
        problems->first.status = TW_BAD_INPUT;
}

tw_status plugins_report_problem(tw_world *world, const struct error *error)
{
    log_line(&world->logger, TW_ERROR, NULL, "%s", error->message);
    count_problem(world, error);
    return error->status;
}

void plugins_absorb_failure(tw_world *world)
{
    struct error *failure = &world->thread.calls.failure;

    if (failure->status)
        count_problem(world, failure);
    error_set(failure, TW_OK, "%s", "");
}

struct plugin_problems *plugins_problems(const tw_world *world)
{
    return &world->plugins->problems;
}
