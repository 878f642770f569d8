#include "base/memory.h"

#include "base/descriptor.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <tickwell/embed.h>

#define HUGE_PAGE ((size_t)2 << 20)

/* Without functions, the C library's. */
static tw_allocator custom;

tw_status tw_set_allocator(const tw_allocator *allocator)
{
    tw_allocator copy = {0};

    if (allocator && (!descriptor_read(&copy, sizeof copy, allocator) || copy.reserved ||
                      !copy.allocate || !copy.resize || !copy.release))
        return TW_MISUSE;
    custom = copy;
    return TW_OK;
}

static bool total_bytes(size_t count, size_t size, size_t *bytes)
{
    if (__builtin_mul_overflow(count, size, bytes) || *bytes > PTRDIFF_MAX)
        return false;
    *bytes = larger(*bytes, 1);
    return true;
}

void *memory_resize(void *block, size_t count, size_t size)
{
    size_t bytes = 0;

    if (!total_bytes(count, size, &bytes))
        return NULL;
    return custom.resize ? custom.resize(custom.data, block, bytes) : realloc(block, bytes);
}

void *memory_zeroed(size_t count, size_t size)
{
    void *block = memory_resize(NULL, count, size);

    return block ? memset(block, 0, count * size) : NULL;
}

/* Only whole huge pages inside the block, so that a full block costs no more memory. */
static void ask_for_huge_pages(char *block, size_t bytes)
{
#ifdef MADV_HUGEPAGE
    const size_t skipped = round_up((uintptr_t)block, HUGE_PAGE) - (uintptr_t)block;

    if (bytes >= skipped + HUGE_PAGE)
        (void)madvise(block + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#else
    (void)block;
    (void)bytes;
#endif
}

void *memory_aligned(size_t count, size_t size)
{
    size_t bytes = 0;

    if (!total_bytes(count, size, &bytes))
        return NULL;
    bytes = round_up(bytes, CACHE_LINE);
    if (custom.allocate)
        return custom.allocate(custom.data, CACHE_LINE, bytes);

    char *block = aligned_alloc(CACHE_LINE, bytes);
    if (block)
        ask_for_huge_pages(block, bytes);
    return block;
}

void *memory_duplicate(const void *bytes, size_t size)
{
    void *block = memory_resize(NULL, size, 1);

    return block && size ? memcpy(block, bytes, size) : block;
}

void memory_free(void *block)
{
    if (!custom.release)
        free(block);
    else if (block)
        custom.release(custom.data, block);
}

void memory_copy_column(void *restrict to, const void *restrict from, size_t size)
{
    enum { LARGE = 256 << 10, AHEAD = 1024 };
    size_t done = 0;

    for (; size >= LARGE && done + AHEAD < size; done += CACHE_LINE) {
        __builtin_prefetch((const char *)from + done + AHEAD);
        __builtin_prefetch((char *)to + done + AHEAD, 1);
        memcpy((char *)to + done, (const char *)from + done, CACHE_LINE);
    }
    memcpy((char *)to + done, (const char *)from + done, size - done);
}

void values_fill(char *values, size_t size, size_t count, const void *value)
{
    if (!size || !count)
        return;
    if (!value) {
        memset(values, 0, size * count);
        return;
    }
    memcpy(values, value, size);
    for (size_t done = 1; done < count; done *= 2)
        memcpy(values + done * size, values, smaller(done, count - done) * size);
}
