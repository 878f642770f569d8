/* All of the library's allocation. Null always means failure, even for zero bytes. */
#pragma once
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

/* memcpy for one component value, without a call for the common sizes. */
ALWAYS_INLINE void memory_copy_value(void *to, const void *from, size_t size)
{
    char *out = to;
    const char *in = from;

    if (size - 8 <= 8) {
        /* Overlapping loads would stall on a value that the caller has just stored. */
        memcpy(out, in, 8);
        if (size == 12)
            memcpy(out + 8, in + 8, 4);
        else
            memcpy(out + size - 8, in + size - 8, 8);
    } else if (size == 4) {
        memcpy(out, in, 4);
    } else {
        memcpy(out, in, size);
    }
}
