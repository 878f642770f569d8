/* A folder for a private copy, which only this user can enter, and which is not left behind: what a
 * killed process could not remove, the next one that makes a folder does. */
#pragma once
#include "base/error.h"

#include <stdbool.h>

struct temporary_folder;

/* A `kept` one outlasts the process, by a day. Null with the reason in `error`. */
struct temporary_folder *temporary_folder_new(bool kept, struct error *error);
/* Removes it with all that is in it, unless it is kept. Null is ignored. */
void temporary_folder_free(struct temporary_folder *folder);

const char *temporary_folder_path(const struct temporary_folder *folder);

/* For a process that is ending. Async-signal-safe. */
void temporary_folders_remove_all(void);
