/* The crash report. Signals belong to the process, so its notes do too. */
#pragma once
#include <stdbool.h>

/* A line for the report, before the backtrace. It must last until it is removed. False if there are
 * 256 already. */
bool crash_add_note(const char *line);
void crash_remove_note(const char *line);
