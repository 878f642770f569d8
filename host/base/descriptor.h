/* Reading the descriptors of programs built against an older or newer SDK. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* Copies a descriptor that starts with a uint32_t size; fields that it lacks become zero. False if
 * it is null, if its size is not set, or if it sets a field that this version does not know; in
 * the last case the known fields are copied all the same. */
bool descriptor_read(void *copy, size_t size, const void *descriptor);

#define BAD_DESCRIPTOR "the descriptor is null, its size is not set, or it needs a newer Tickwell"

/* The size that a growable struct had when `member` was its last. A check of a caller's `size`
 * compares with this, and never with `sizeof`, which later releases raise. */
#define SIZE_THROUGH(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))
