#include "reflect/packing.h"

#include "reflect/saved_layout.h"

#include <stdlib.h>

static int by_name(const void *a, const void *b)
{
    return strcmp(((const tw_field *)a)->name, ((const tw_field *)b)->name);
}

bool packing_plan(struct packing *packing, const tw_type *from)
{
    tw_type *packed = packing->layout = layout_copy(from);
    uint32_t end = 0;

    if (!packed)
        return false;

    tw_field *fields = (tw_field *)(packed + 1); /* where layout_copy puts them */
    qsort(fields, packed->field_count, sizeof *fields, by_name);
    for (uint32_t i = 0; i < packed->field_count; i++) {
        fields[i].offset = end;
        end += fields[i].bytes;
    }
    packed->bytes = (uint32_t)larger(end, from->bytes > 0);
    packed->alignment = 1;
    packed->defaults = NULL;
    return conversion_plan(&packing->conversion, from, packed, false);
}

void packing_free(struct packing *packing)
{
    conversion_free(&packing->conversion);
    memory_free(packing->layout);
    packing->layout = NULL;
}

void packing_begin(struct packing *packing, struct writer *writer, const tw_type *from)
{
    if (packing_plan(packing, from))
        layout_write(writer, packing->layout);
    else if (writer_ok(writer))
        error_no_memory(writer->error);
}

void packing_write(const struct packing *packing, struct writer *writer, const void *values,
                   size_t count)
{
    const size_t size = writer_ok(writer) ? count * packing->layout->bytes : 0;
    char *room = size ? write_room(writer, size) : NULL;

    if (room && values)
        conversion_run(&packing->conversion, room, values, count);
    else if (room)
        memset(room, 0, size);
}
