#include "plugin/problems.h"

#include "plugin/state.h"

static void count_problem(tw_world *world, const struct error *error)
{
    struct plugins *plugins = world->plugins;

    if (plugins->problem_count++)
        return;
    plugins->first_problem = *error;
    if (error->status != TW_NO_MEMORY)
        plugins->first_problem.status = TW_BAD_INPUT;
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

size_t plugins_problem_count(const tw_world *world)
{
    return world->plugins->problem_count;
}

const struct error *plugins_first_problem(const tw_world *world)
{
    return world->plugins->problem_count ? &world->plugins->first_problem : NULL;
}

void plugins_forget_problems(tw_world *world)
{
    world->plugins->problem_count = 0;
}
