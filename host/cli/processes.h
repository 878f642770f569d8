/* Does numbered tasks, each in a process of its own and several at a time. So a crash ends only its
 * task, and none sees the static variables of another. */
#pragma once
#include "cli/arguments.h"

struct bytes {
    const char *at;
    size_t size;
};

/* What a process has left. It lasts until the function that gets it returns. */
struct outcome {
    uint64_t task;
    int wait_status;
    struct bytes result;
    struct bytes log; /* its stdout and stderr */
};

struct tasks {
    size_t jobs;
    void *data;
    /* Gives the next task; false if there is none. */
    bool (*next)(void *data, uint64_t *task);
    /* In the new process: does it, writing to the file at `result_path`, and gives its status. */
    enum exit_status (*perform)(void *data, uint64_t task, const char *result_path);
    /* Anything but success ends all the work. */
    enum exit_status (*finish)(void *data, const struct outcome *outcome);
};

/* A signal that asks for a stop kills the processes at work, and gives STATUS_FAILED unannounced.
 */
enum exit_status processes_run(const struct tasks *tasks);

/* The contents of an open file. False, with errno set, if they cannot be had. */
bool bytes_map(struct bytes *bytes, int descriptor);
void bytes_unmap(struct bytes *bytes);
