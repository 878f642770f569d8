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

    INVARIANT(graveyard->values.count + type->value_size <= graveyard->values.capacity);
    memmove(graveyard->values.items + offset, value, type->value_size);
    graveyard->values.count = offset + type->value_size;
    array_put(&graveyard->graves, (struct grave){type, pass, offset});
}

/* Where the values of the first `count` graves end. */
static size_t end_of(const struct graveyard *graveyard, size_t count)
{
    const struct grave *last = count ? &graveyard->graves.items[count - 1] : NULL;

    return last ? last->offset + last->type->value_size : 0;
}

/* Moves a later grave down, to follow those that are held. */
static void hold(struct graveyard *graveyard, struct grave grave)
{
    char *values = graveyard->values.items;
    const size_t offset = round_up(end_of(graveyard, graveyard->held), alignment_of(grave.type));

    memmove(values + offset, values + grave.offset, grave.type->value_size);
    grave.offset = offset;
    graveyard->graves.items[graveyard->held++] = grave;
}

void graveyard_release(struct graveyard *graveyard, grave_test_fn *is_held,
                       const struct changes *changes, struct calls *calls)
{
    if (graveyard->releasing)
        return;
    if (graveyard->holds_ended)
        graveyard->held = 0;
    graveyard->holds_ended = false;
    graveyard->releasing = true;
    for (size_t i = graveyard->held; i < graveyard->graves.count; i++) {
        const struct grave grave = graveyard->graves.items[i];

        if (is_held(changes, &grave))
            hold(graveyard, grave);
        else
            type_release_value(grave.type, graveyard->values.items + grave.offset, calls);
    }
    graveyard->releasing = false;
    graveyard->graves.count = graveyard->held;
    graveyard->values.count = end_of(graveyard, graveyard->held);
}

void graveyard_free(struct graveyard *graveyard)
{
    array_free(&graveyard->graves);
    array_free(&graveyard->values);
}
