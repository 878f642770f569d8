/* The problems of a start or a reload, gathered so that one attempt can report them all. */
#pragma once
#include "context/world.h"

/* Logs a problem that will fail the start, but lets the search for others go on. For use until
 * lifecycle_initialise returns; later, fail the run. Returns the error's status. */
tw_status plugins_report_problem(tw_world *world, const struct error *error);
#define plugins_report_no_memory(world) \
    plugins_report_problem(world, &(struct error){TW_NO_MEMORY, "out of memory"})

/* Turns the run's failure, which has been logged, into a problem, and lets callbacks run again. */
void plugins_absorb_failure(tw_world *world);

struct plugin_problems {
    size_t count;
    struct error first; /* if there is any */
};

struct plugin_problems *plugins_problems(const tw_world *world);
