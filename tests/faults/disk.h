/* Stands in for the C library's calls that create, write and replace files, and refuses on demand.
 * It never waits for the real disk. */
#ifndef TESTS_FAULTS_DISK_H
#define TESTS_FAULTS_DISK_H

#include <stdbool.h>
#include <stddef.h>

/* Each has the atomic writer take another way. */
enum disk_kind {
    ORDINARY,
    WITHOUT_UNNAMED_FILES,
    MOUNTED_FILE,     /* it cannot be renamed over */
    READ_ONLY_FOLDER, /* only the files that it has can be written */
    DISK_KINDS
};

/* Fails the call of that number, counted from 1 and from now, and if `for_good` all that follow it,
 * with ENOSPC. Zero refuses none. Forgets earlier refusals. */
void disk_refuse(enum disk_kind kind, size_t number, bool for_good);

bool disk_has_refused(void);

/* Whether room has been granted for writing over a file, after which a real disk is not full. */
bool disk_has_granted_room(void);

#endif
