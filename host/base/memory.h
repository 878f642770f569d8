/* All of the library's allocation. Null always means failure, even for zero bytes. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum { CACHE_LINE = 64 };

void *memory_zeroed(size_t count, size_t size);
/* Leaves the block as it was on failure. Not for blocks from memory_aligned. */
void *memory_resize(void *block, size_t count, size_t size);
/* Starts on a cache line; a large block also asks for huge pages. */
void *memory_aligned(size_t count, size_t size);
void *memory_duplicate(const void *bytes, size_t size);
void memory_free(void *block);

static inline size_t round_up(size_t value, size_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

static inline size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* Copies a value of a common size without a call; false for any other size. */
ALWAYS_INLINE bool memory_copy_small(void *to, const void *from, size_t size)
{
    if (size == 12)
        memcpy(to, from, 12);
    else if (size == 8)
        memcpy(to, from, 8);
    else if (size == 4)
        memcpy(to, from, 4);
    else if (size == 16)
        memcpy(to, from, 16);
    else
        return false;
    return true;
}

ALWAYS_INLINE void memory_copy_value(void *to, const void *from, size_t size)
{
    if (!memory_copy_small(to, from, size))
        memcpy(to, from, size);
}
