#include "reflect/compare.h"

#include "reflect/scalar.h"

#include <math.h>

static bool element_differs(tw_kind kind, const char *a, const char *b)
{
    if (memcmp(a, b, tw_kind_size(kind)) == 0)
        return false;
    if (kind == TW_BOOL)
        return !*a != !*b;
    /* The sign and payload of a NaN depend on the compiler. */
    if (kind_is_real(kind))
        return !isnan(number_load(kind, a).real) || !isnan(number_load(kind, b).real);
    return true;
}

bool field_differs(const tw_field *field, const char *a, const char *b)
{
    const tw_kind kind = (tw_kind)field->kind;
    const size_t end = (size_t)field->offset + field->bytes;

    if (kind == TW_CHARS)
        return strncmp(a + field->offset, b + field->offset, field->bytes) != 0;
    for (size_t at = field->offset; at < end; at += tw_kind_size(kind)) {
        if (element_differs(kind, a + at, b + at))
            return true;
    }
    return false;
}

const tw_field *next_different_field(const tw_type *type, const tw_field *previous, const char *a,
                                     const char *b)
{
    for (size_t i = previous ? (size_t)(previous - type->fields) + 1 : 0; i < type->field_count;
         i++) {
        if (field_differs(&type->fields[i], a, b))
            return &type->fields[i];
    }
    return NULL;
}

size_t first_different_item(const tw_type *item, const struct buffer *a, const struct buffer *b)
{
    const size_t shared = smaller(a->count, b->count);

    for (size_t i = 0; i < shared; i++) {
        if (next_different_field(item, NULL, (const char *)a->items + i * item->bytes,
                                 (const char *)b->items + i * item->bytes))
            return i;
    }
    return a->count == b->count ? SIZE_MAX : shared;
}
