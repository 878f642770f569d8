/* An allocator for the library that counts its blocks and refuses on demand. */
#ifndef TESTS_SUPPORT_ALLOCATOR_H
#define TESTS_SUPPORT_ALLOCATOR_H

#include <stdbool.h>
#include <stddef.h>

/* From now on the library may hold `budget` bytes. Forgets all refusals, past and planned. */
void allocator_install(size_t budget);

/* Refuses the allocation of that number, counted from 1 and from now, and if `for_good` all that
 * follow it. Zero refuses none. */
void allocator_refuse(size_t number, bool for_good);

/* Counts a request for memory that is to come from elsewhere, and says whether to grant it. */
bool allocator_grants(size_t bytes);

/* Has `told` called at each request, on the thread that makes it. Null ends that. */
void allocator_tell(void (*told)(size_t number));

bool allocator_has_refused(void);

/* What the library holds. */
size_t allocator_bytes(void);

/* For a plugin under test, in place of the C library's: they are counted and refused with the
 * library's blocks. */
void *allocator_calloc(size_t count, size_t size);
void *allocator_realloc(void *block, size_t bytes);
void allocator_free(void *block);

#endif
