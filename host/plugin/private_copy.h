/* A copy of a plugin's file that nothing else writes. It has a path of its own, so dlopen never
 * takes it for code that is loaded, and it stays on disk, so that debuggers find its symbols. */
#pragma once
#include "plugin/elf_file.h"

struct private_copy {
    char *folder; /* only this user can enter it */
    char *path;
};

/* Copies `bytes`, which were read from the absolute path `original`, to a zeroed `copy`. If they
 * use $ORIGIN, links stand in for the original's neighbours. On failure nothing is left. */
tw_status private_copy_make(struct private_copy *copy, const char *original,
                            const byte_array *bytes, const struct elf_facts *facts,
                            struct error *error);

/* A zeroed copy is ignored. */
void private_copy_remove(struct private_copy *copy);
