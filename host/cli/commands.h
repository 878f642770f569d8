/* The subcommands, a file each. */
#pragma once
#include "cli/arguments.h"

enum exit_status command_run(const struct arguments *arguments);
enum exit_status command_check(const struct arguments *arguments);
enum exit_status command_replay(const struct arguments *arguments);
enum exit_status command_compare(const struct arguments *arguments);
enum exit_status command_new(const struct arguments *arguments);
enum exit_status command_sweep(const struct arguments *arguments);
