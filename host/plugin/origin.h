/* Keeping $ORIGIN's meaning for a shared object that is copied elsewhere. The file must have passed
 * elf_check. */
#pragma once
#include "base/array.h"

/* How many folders above $ORIGIN the paths anywhere in the file can reach. */
size_t origin_levels_up(const byte_array *file);

/* Puts `folder` in place of $ORIGIN in the file's run paths, so that the libraries it needs are
 * loaded from where they really are, and find theirs. A folder that no run path can spell changes
 * nothing. False without memory. */
bool origin_write_out(byte_array *file, const char *folder);
