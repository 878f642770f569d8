/* Looking at a shared object before the dynamic loader does, which trusts what it is given: a file
 * that is cut short or half written would crash it. */
#pragma once
#include "base/array.h"
#include "base/error.h"

struct elf_facts {
    bool uses_origin; /* its run path or a library that it needs names $ORIGIN */
    size_t levels_up; /* how many folders above that one those paths can reach */
};

/* TW_BAD_INPUT says what is wrong with the file, but not which file it is. */
tw_status elf_check(const byte_array *file, struct elf_facts *facts, struct error *error);

/* g++ marks the statics of inline functions and templates as unique in the process, so that a later
 * build would use those of the first, which could never be unloaded. This makes them weak, as other
 * compilers do, in a file that has passed elf_check. */
void elf_weaken_unique_symbols(byte_array *file);
