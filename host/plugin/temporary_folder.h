/* A folder for a private copy, which only this user can enter, and which is not left behind: what a
 * killed process could not remove, the next one that makes a folder does. */
#pragma once
#include "base/error.h"

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

/* Zeroed is none. It must stay where it is until it is removed. */
struct temporary_folder {
    char path[PATH_MAX];
    int lock; /* -1 for none */
    pid_t maker;
    bool kept;
};

/* A `kept` one outlasts the process, by a day. */
tw_status temporary_folder_make(struct temporary_folder *folder, bool kept, struct error *error);

/* Removes it with all that is in it, unless it is kept. */
void temporary_folder_remove(struct temporary_folder *folder);

/* For a process that is ending. Async-signal-safe. */
void temporary_folders_remove_all(void);
