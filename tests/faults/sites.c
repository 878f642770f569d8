#include "faults/sites.h"

#include "support/allocator.h"
#include "support/support.h"

#include <execinfo.h>
#include <link.h>
#include <stdint.h>
#include <string.h>

/* The allocator and the containers take about half of a site's frames. */
enum { MOST_ALLOCATIONS = 1 << 15, SITE_FRAMES = 10, MOST_FRAMES = 64 };

static uint64_t sites[MOST_ALLOCATIONS + 1];
static _Atomic size_t count;
static uintptr_t ignored_start, ignored_end;

static int ignore_if_host(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    (void)data;
    if (!strstr(object->dlpi_name, "/libtickwell.so"))
        return 0;
    ignored_start = object->dlpi_addr;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

        if (segment->p_type == PT_LOAD)
            ignored_end = ignored_start + segment->p_vaddr + segment->p_memsz;
    }
    return 1;
}

static void note_site(size_t number)
{
    void *frames[MOST_FRAMES];
    const int depth = backtrace(frames, ignored_end ? MOST_FRAMES : SITE_FRAMES);
    uint64_t hash = 0;

    for (int i = 0; i < depth; i++) {
        const uintptr_t address = (uintptr_t)frames[i];

        if (address < ignored_start || address >= ignored_end)
            hash = (hash ^ address) * UINT64_C(0x100000001B3);
    }
    if (number <= MOST_ALLOCATIONS)
        sites[number] = hash;
    count++;
}

void sites_begin(bool ignores_host)
{
    count = ignored_start = ignored_end = 0;
    ck_assert(!ignores_host || dl_iterate_phdr(ignore_if_host, NULL));
    allocator_tell(note_site);
}

size_t sites_end(void)
{
    allocator_tell(NULL);
    ck_assert_uint_le(count, MOST_ALLOCATIONS);
    return count;
}

bool is_last_of_its_site(size_t number)
{
    for (size_t later = number + 1; later <= count; later++) {
        if (sites[later] == sites[number])
            return false;
    }
    return true;
}
