#include "bus/messages.h"

#include "reflect/enums.h"
#include "reflect/layout.h"

bool messages_add(struct messages *messages, const struct message *model, const void *values)
{
    struct message message = *model;
    const size_t bytes = message.count * message.layout->bytes;

    message.offset = round_up(messages->bytes.count, larger(message.layout->alignment, 1));
    if (!array_reserve_more(&messages->list, 1) ||
        !array_extend(&messages->bytes, message.offset + bytes))
        return false;
    if (bytes && values)
        memcpy(messages->bytes.items + message.offset, values, bytes);
    array_put(&messages->list, message);
    messages->total += message.count;
    return true;
}

void messages_swap(struct messages *a, struct messages *b)
{
    const struct messages kept = *a;

    *a = *b;
    *b = kept;
}

void messages_clear(struct messages *messages)
{
    messages->list.count = 0;
    messages->bytes.count = 0;
    messages->total = 0;
}

void messages_free(struct messages *messages)
{
    array_free(&messages->list);
    array_free(&messages->bytes);
    messages->total = 0;
}

struct pooled_layout {
    struct sorted_node node; /* in order of name */
    tw_type *layout;
};

static int compare_name(const void *name, const struct sorted_node *node)
{
    return strcmp(name, ((const struct pooled_layout *)node)->layout->name);
}

const tw_type *layout_pool_intern(layout_pool *pool, const tw_type *type)
{
    struct error difference;

    for (const struct sorted_node *node = sorted_find(pool, type->name, compare_name); node;
         node = node->next && compare_name(type->name, node->next) == 0 ? node->next : NULL) {
        const tw_type *known = ((const struct pooled_layout *)node)->layout;

        if (layout_equal(known, type, &difference) && enums_include(known, type) &&
            enums_include(type, known))
            return known;
    }

    struct pooled_layout *pooled = memory_zeroed(1, sizeof *pooled);
    tw_type *copy = pooled ? layout_copy(type) : NULL;
    if (!copy) {
        memory_free(pooled);
        return NULL;
    }
    pooled->layout = copy;
    sorted_insert(pool, &pooled->node, copy->name, compare_name);
    return copy;
}

void layout_pool_free(layout_pool *pool)
{
    while (pool->first) {
        struct pooled_layout *pooled = (struct pooled_layout *)pool->first;

        sorted_remove(pool, &pooled->node);
        memory_free(pooled->layout);
        memory_free(pooled);
    }
}
