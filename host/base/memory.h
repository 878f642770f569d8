/* All of the library's allocation. Null always means failure, even for zero bytes. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/invariant.h"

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

/* memcpy for a column: faster where neither side fits the core's own caches. */
void memory_copy_column(void *restrict to, const void *restrict from, size_t size);

/* The same where the two may overlap. */
static inline void memory_move_column(void *to, const void *from, size_t size)
{
    if ((uintptr_t)to - (uintptr_t)from >= size && (uintptr_t)from - (uintptr_t)to >= size)
        memory_copy_column(to, from, size);
    else
        memmove(to, from, size);
}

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

/* memset to zero for a struct of a few lines. Given all of it at once, gcc would use a string
 * instruction that takes longer to start than these stores take to finish. */
ALWAYS_INLINE void *memory_clear(void *block, size_t size)
{
#pragma GCC unroll 8
    for (size_t at = 0; at < size; at += CACHE_LINE)
        memset((char *)block + at, 0, smaller(CACHE_LINE, size - at));
    return block;
}

/* Four bytes at a time: the caller has often just stored the value field by field, and a wider
 * load would have to wait for those stores to finish. */
ALWAYS_INLINE void memory_copy_word(void *to, const void *from, size_t offset)
{
    typedef uint32_t word __attribute__((may_alias, aligned(1)));

    *(word *)((char *)to + offset) = *(const volatile word *)((const char *)from + offset);
}

static inline bool memory_is_small(size_t size)
{
    return size >= 4 && size <= 16;
}

/* Copies a small value without a call, in words that may overlap; false for any other. */
ALWAYS_INLINE bool memory_copy_small(void *to, const void *from, size_t size)
{
    if (LIKELY(size - 8 <= 8)) {
        memory_copy_word(to, from, 0);
        memory_copy_word(to, from, 4);
        memory_copy_word(to, from, size - 8);
        memory_copy_word(to, from, size - 4);
    } else if (memory_is_small(size)) {
        memory_copy_word(to, from, 0);
        memory_copy_word(to, from, size - 4);
    } else {
        return false;
    }
    return true;
}

ALWAYS_INLINE void memory_copy_value(void *to, const void *from, size_t size)
{
    if (!memory_copy_small(to, from, size))
        memcpy(to, from, size);
}

/* Runs `statement` with `name` set to `size`, which for the common sizes is a constant, so that a
 * loop of copies needs no calls. */
#define CASE_OF_SIZE(size, name, statement) \
    {                                       \
        const size_t name = (size);         \
        statement;                          \
    }                                       \
    break
#define WITH_CONSTANT_SIZE(size, name, statement) \
    switch (size) {                               \
    case 1:                                       \
        CASE_OF_SIZE(1, name, statement);         \
    case 4:                                       \
        CASE_OF_SIZE(4, name, statement);         \
    case 8:                                       \
        CASE_OF_SIZE(8, name, statement);         \
    case 12:                                      \
        CASE_OF_SIZE(12, name, statement);        \
    case 16:                                      \
        CASE_OF_SIZE(16, name, statement);        \
    default:                                      \
        CASE_OF_SIZE(size, name, statement);      \
    }

/* Repeats `value`, or zeroes if it is null, over `count` values. */
void values_fill(char *values, size_t size, size_t count, const void *value);
