#include "base/descriptor.h"

#include "base/memory.h"

#include <stdint.h>

enum { LARGEST_DESCRIPTOR = 4096 };

bool descriptor_read(void *copy, size_t size, const void *descriptor)
{
    const char *bytes = descriptor;
    uint32_t given = 0;

    memset(copy, 0, size);
    if (descriptor)
        memcpy(&given, descriptor, sizeof given);
    if (given < sizeof given || given > LARGEST_DESCRIPTOR)
        return false;
    memcpy(copy, descriptor, smaller(size, given));
    for (size_t at = size; at < given; at++) {
        if (bytes[at])
            return false;
    }
    return true;
}
