#include "store/owned.h"

#include <string.h>

typedef tw_status copy_fn(tw_context *tw, void *copy, const void *value);

bool type_can_save_and_load(const struct type *type)
{
    return type->save.function && type->load.function;
}

bool type_is_carried(const struct type *type)
{
    return type->release.function && !type_can_save_and_load(type);
}

void values_release(const struct type *type, char *values, size_t count, bool spare_carried,
                    struct calls *calls)
{
    if (!type_owns_values(type) || (spare_carried && type_is_carried(type)))
        return;
    for (size_t i = 0; i < count; i++)
        type_release_value(type, values + i * type->value_size, calls);
}

tw_status values_copy(const struct type *type, char *copies, struct originals originals,
                      size_t *made, struct calls *calls)
{
    const size_t size = type->value_size;
    tw_status status = TW_OK;
    struct frame frame;

    calls_enter(calls, &frame, type->copy.author, READ_ONLY);
    frame.limited_as = "a copy hook";
    for (*made = 0; *made < originals.count && !status; *made += !status) {
        const char *value = originals.values + *made * originals.stride;
        void *copy = memcpy(copies + *made * size, value, size);

        status = ((copy_fn *)type->copy.function)(type->copy.context, copy, value);
    }
    calls_leave(calls);
    return status;
}
