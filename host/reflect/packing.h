/* Values with only their listed fields, in order of name and without gaps: the form in which files
 * hold them and checksums hash them, whatever the compiler made of the struct. */
#pragma once
#include "io/stream.h"
#include "reflect/convert.h"

/* Zeroed is empty. It points to the layout that it was planned for. */
struct packing {
    tw_type *layout; /* of packed values, which have at least one byte unless they are a tag's */
    struct conversion conversion;
};

/* False without memory; packing_free is right either way. */
bool packing_plan(struct packing *packing, const tw_type *from);
void packing_free(struct packing *packing);

/* Plans, and writes the packed layout. A lack of memory fails the writer. */
void packing_begin(struct packing *packing, struct writer *writer, const tw_type *from);

/* Writes `count` values; null stands for zeroes. */
void packing_write(const struct packing *packing, struct writer *writer, const void *values,
                   size_t count);
