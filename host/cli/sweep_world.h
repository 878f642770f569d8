/* One run of a sweep, in its own process. Each function writes the table of `stats` to `path`, and
 * then an empty line, which tells a whole result from that of a plugin that has called exit. */
#pragma once
#include "cli/sweep_plan.h"

/* Only checks the combinations of the runs before `end`, and writes a header alone for each. */
enum exit_status sweep_world_check(const struct plan *plan, uint64_t run, uint64_t end,
                                   const char *path);
enum exit_status sweep_world_run(const struct plan *plan, uint64_t run, const char *path);
