/* What a command leaves of a world that has had its last tick: files, and a summary. */
#pragma once
#include "cli/console.h"

/* Refuses options that do not fit the number of worlds. */
enum exit_status results_check_usage(const struct arguments *arguments, size_t world_count);

/* Before the run: refuses a file that could not be written after it. */
enum exit_status results_check_files(const struct arguments *arguments, tw_world *world,
                                     size_t index);

/* Once every world has started: opens the files that are written during the run. */
enum exit_status results_begin(const struct arguments *arguments, tw_world *world, size_t index);

/* Where a summary goes: stdout, unless a file is written there. */
FILE *results_stream(const struct arguments *arguments);

/* After the last tick and before shutdown. Says why if it fails. */
tw_status results_write(const struct arguments *arguments, tw_world *world, size_t index,
                        uint64_t ticks);

/* Refuses a path that cannot be written, or that is a world's own file. */
enum exit_status results_check_file(const struct arguments *arguments, tw_context *tw,
                                    const char *option, const char *path);
