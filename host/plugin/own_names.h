/* Making a plugin's names its own, by edits to the bytes of a file that has passed elf_check. */
#pragma once
#include "base/array.h"

/* The dynamic loader prefers the process's `wait` or `step` to the one that a plugin defines. This
 * gives each such definition protected visibility, and returns the name of one, which points into
 * the file, or null if there is none. Unlike RTLD_DEEPBIND it leaves alone what the plugin imports,
 * so sanitizers, a replaced malloc and the program's copies of `stdout` or `environ` still work. */
const char *own_names_protect(byte_array *file);
/* Whether that would find none. */
bool own_names_are_free(const byte_array *file);

/* g++ marks the statics of inline functions and templates as unique in the process, so that a later
 * build would use those of the first, which could never be unloaded. This makes them weak, as other
 * compilers do. */
void own_names_weaken_unique(byte_array *file);
