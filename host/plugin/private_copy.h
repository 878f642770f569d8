/* A copy of a plugin's file that nothing else writes. It has a path of its own, so dlopen never
 * takes it for code that is loaded, and it stays on disk, so that debuggers find its symbols. */
#pragma once
#include "base/array.h"
#include "plugin/temporary_folder.h"

/* Zeroed is none. */
struct private_copy {
    struct temporary_folder folder;
    char path[PATH_MAX];
};

/* Copies `bytes`, which were read from the absolute path `original`. Links stand in for the
 * original's neighbours. A `kept` copy outlasts the process. Remove its folder whatever the result.
 */
tw_status private_copy_make(struct private_copy *copy, const char *original,
                            const byte_array *bytes, bool kept, struct error *error);
