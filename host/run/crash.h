/* The crash report. Signals belong to the process, so its hooks do too. */
#pragma once
#include <stdbool.h>

struct crash_hook {
    /* Called in the signal handler, before the backtrace, on the thread that crashed and while
     * others may run: it may make only async-signal-safe calls. Returns a line for the report, or
     * null. */
    const char *(*run)(void *data);
    void *data;
};

/* The hook must stay where it is until it is removed. False if there are 256 already. */
bool crash_add_hook(const struct crash_hook *hook);
void crash_remove_hook(const struct crash_hook *hook);
