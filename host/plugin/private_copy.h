/* A copy of a plugin's file that nothing else writes. It has a path of its own, so dlopen never
 * takes it for code that is loaded, and it stays on disk, so that debuggers find its symbols. */
#pragma once
#include "base/array.h"
#include "plugin/temporary_folder.h"

struct private_copy {
    struct temporary_folder *folder;
    char *path;
};

/* Copies `bytes`, which were read from the absolute path `original`, to a zeroed `copy`. Links
 * stand in for the original's neighbours. A `kept` copy outlasts the process. On failure nothing
 * else is left. */
tw_status private_copy_make(struct private_copy *copy, const char *original,
                            const byte_array *bytes, bool kept, struct error *error);

/* A zeroed copy is ignored. */
void private_copy_remove(struct private_copy *copy);
