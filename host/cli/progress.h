/* One line of progress on stderr, if that is a terminal and the work is taking a while. */
#pragma once
#include <stdint.h>

/* Cheap enough to call every tick. `unit` is a word such as "tick"; `total` is zero if unknown. */
void progress_show(const char *unit, uint64_t done, uint64_t total);

/* Wipes the line, as is needed before any other output. Callable from any thread. */
void progress_clear(void);
