/* Entities with a number each, and sorting them by it. */
#pragma once
#include "store/entities.h"

struct keyed {
    uint64_t key;
    tw_entity entity;
};

typedef ARRAY(struct keyed) keyed_array;

/* By key and then by index, keeping the order of equals. It may exchange the memory of the two
 * arrays. False without memory. */
bool keyed_sort(keyed_array *list, keyed_array *spare);

/* Empties scratch. It keeps its memory, unless a burst such as the first spawns has blown it up. */
#define scratch_end(array) \
    ((array)->capacity > MOST_KEPT_SCRATCH ? array_free(array) : (void)((array)->count = 0))
enum { MOST_KEPT_SCRATCH = 1 << 17 };
