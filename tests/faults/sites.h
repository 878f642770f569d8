/* Tells which of a run's allocations come from the same site, by their call stacks. */
#ifndef TESTS_FAULTS_SITES_H
#define TESTS_FAULTS_SITES_H

#include <stdbool.h>
#include <stddef.h>

/* Notes each allocation from now on. If `ignores_host`, the library's own frames do not count. */
void sites_begin(bool ignores_host);

/* Returns how many allocations there were. */
size_t sites_end(void);

/* Allocations are numbered from 1, as for allocator_refuse. */
bool is_last_of_its_site(size_t number);

#endif
