/* Copying and releasing runs of values that own something. */
#pragma once
#include "store/type.h"

bool type_can_save_and_load(const struct type *type);

/* Whether the type's values cross a reload as their bytes. */
bool type_is_carried(const struct type *type);

/* Releases what the values own, if anything; with `spare_carried`, not if they are carried. */
void values_release(const struct type *type, char *values, size_t count, bool spare_carried,
                    struct calls *calls);

/* `count` values, each `stride` bytes after the last; a stride of zero repeats one value. */
struct originals {
    const char *values;
    size_t stride;
    size_t count;
};

/* Makes consecutive copies with the type's copy hook, until it fails. The first `*made` must be
 * released in any case; the one that failed holds bytes that must not be. */
tw_status values_copy(const struct type *type, char *copies, struct originals originals,
                      size_t *made, struct calls *calls);
