/* One line of progress on stderr, if that is a terminal and the work is taking a while. */
#pragma once
#include <stdint.h>

/* Cheap enough to call every tick. `unit` is a word such as "tick"; `total` is zero if unknown. */
void progress_show(const char *unit, uint64_t done, uint64_t total);

/* The same, after a bar. */
void progress_show_bar(const char *unit, uint64_t done, uint64_t total);

/* For other work, which has a pace of its own. */
void progress_restart(void);

/* In a new process: leaves the line to its parent. */
void progress_disown(void);

/* Wipes the line, as is needed before any other output. Callable from any thread. */
void progress_clear(void);
