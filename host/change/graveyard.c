#include "change/graveyard.h"

static size_t alignment_of(const struct type *type)
{
    return larger(type->layout.alignment, _Alignof(max_align_t));
}

size_t graveyard_room(const struct type *type)
{
    return type->value_size + alignment_of(type);
}

bool graveyard_reserve(struct graveyard *graveyard, size_t count, size_t room)
{
    return array_reserve_more(&graveyard->graves, count) &&
           array_reserve_more(&graveyard->values, room);
}

void graveyard_put(struct graveyard *graveyard, const struct type *type, const void *value,
                   uint64_t pass)
{
    const size_t offset = round_up(graveyard->values.count, alignment_of(type));

    memmove(graveyard->values.items + offset, value, type->value_size);
    graveyard->values.count = offset + type->value_size;
    array_put(&graveyard->graves, (struct grave){type, pass, offset});
}

void graveyard_release(struct graveyard *graveyard, uint64_t pass, struct calls *calls)
{
    const size_t count = graveyard->graves.count;
    size_t released = 0;

    if (graveyard->releasing)
        return;
    graveyard->releasing = true;
    for (; released < count && graveyard->graves.items[released].pass < pass; released++) {
        const struct grave *grave = &graveyard->graves.items[released];
        type_release_value(grave->type, graveyard->values.items + grave->offset, calls);
    }
    graveyard->releasing = false;
    if (!released)
        return;
    graveyard->graves.count = graveyard->values.count = 0;
    for (size_t i = released; i < count; i++) {
        const struct grave grave = graveyard->graves.items[i];
        graveyard_put(graveyard, grave.type, graveyard->values.items + grave.offset, grave.pass);
    }
}

void graveyard_free(struct graveyard *graveyard)
{
    array_free(&graveyard->graves);
    array_free(&graveyard->values);
}
