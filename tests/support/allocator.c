#include "support/allocator.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <tickwell/embed.h>

static size_t most_bytes;
static size_t refused_number;
static bool refuses_for_good;
static _Atomic size_t requests;
static _Atomic size_t held_bytes;
static _Atomic bool has_refused;
static void (*listener)(size_t number);

bool allocator_grants(size_t bytes)
{
    const size_t number = ++requests;
    const bool planned =
        refused_number && (refuses_for_good ? number >= refused_number : number == refused_number);

    if (listener)
        listener(number);
    if (!planned && bytes <= most_bytes && held_bytes <= most_bytes - bytes)
        return true;
    has_refused = true;
    return false;
}

static void *allocate(void *data TW_UNUSED, size_t alignment, size_t bytes)
{
    void *block = allocator_grants(bytes) ? aligned_alloc(alignment, bytes) : NULL;

    held_bytes += malloc_usable_size(block);
    return block;
}

static void *resize(void *data TW_UNUSED, void *block, size_t bytes)
{
    const size_t before = malloc_usable_size(block);
    void *resized = allocator_grants(bytes) ? realloc(block, bytes) : NULL;

    if (resized)
        held_bytes += malloc_usable_size(resized) - before;
    return resized;
}

static void release(void *data TW_UNUSED, void *block)
{
    held_bytes -= malloc_usable_size(block);
    free(block);
}

void allocator_install(size_t budget)
{
    most_bytes = budget;
    has_refused = false;
    allocator_refuse(0, false);
    if (tw_set_allocator(
            TW_DESC(tw_allocator, .allocate = allocate, .resize = resize, .release = release)))
        abort();
}

void allocator_refuse(size_t number, bool for_good)
{
    requests = 0;
    refused_number = number;
    refuses_for_good = for_good;
}

void allocator_tell(void (*told)(size_t number))
{
    listener = told;
}

bool allocator_has_refused(void)
{
    return has_refused;
}

size_t allocator_bytes(void)
{
    return held_bytes;
}

void *allocator_calloc(size_t count, size_t size)
{
    void *block = allocator_realloc(NULL, count * size);

    return block ? memset(block, 0, count * size) : NULL;
}

void *allocator_realloc(void *block, size_t bytes)
{
    void *resized = resize(NULL, block, bytes);

    if (!resized)
        errno = ENOMEM;
    return resized;
}

void allocator_free(void *block)
{
    release(NULL, block);
}
