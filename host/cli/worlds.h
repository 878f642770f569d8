/* From the arguments to checked worlds, for every command that has them. */
#pragma once
#include "cli/console.h"

/* The operand at `index`, or "world.ini" if there is none. */
const char *worlds_path(const struct arguments *arguments, size_t index);

/* Opens and checks the world of one operand, which `runner` owns unless it is null. With `named`,
 * its log lines start with its path. `*world` is null if it could not be opened. */
enum exit_status worlds_load(const struct arguments *arguments, size_t index, bool named,
                             tw_runner *runner, tw_world **world);
