/* Looking at a shared object before the dynamic loader does, which trusts what it is given: a file
 * that is cut short or half written would crash it. */
#pragma once
#include "base/array.h"
#include "base/error.h"

/* TW_BAD_INPUT says what is wrong with the file, but not which file it is. */
tw_status elf_check(const byte_array *file, struct error *error);
