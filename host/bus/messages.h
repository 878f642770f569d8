/* Values on their way into a world from another thread or world. Each carries its own name and
 * layout, so that queueing it touches nothing of the world. */
#pragma once
#include "base/calls.h"
#include "base/sorted_list.h"

#include <tickwell/reflect.h>

struct message {
    const tw_type *layout; /* from a layout_pool */
    struct author *author; /* null if it comes from another world */
    tw_entity entity;
    bool is_event;
    uint64_t step; /* of an input: the first that may take it */
    size_t count;
    size_t offset;
};

struct messages {
    ARRAY(struct message) list;
    byte_array bytes;
    size_t total; /* of the counts */
};

/* Appends `model->count` values; null means zeroes. False without memory. */
bool messages_add(struct messages *messages, const struct message *model, const void *values);

static inline const char *message_values(const struct messages *messages,
                                         const struct message *message)
{
    return message->layout->bytes ? messages->bytes.items + message->offset : NULL;
}

void messages_swap(struct messages *a, struct messages *b);
void messages_clear(struct messages *messages);
void messages_free(struct messages *messages);

/* One copy of each name and layout, until the pool is freed. */
typedef struct sorted_list layout_pool;

/* For a checked descriptor. Null without memory. */
const tw_type *layout_pool_intern(layout_pool *pool, const tw_type *type);
void layout_pool_free(layout_pool *pool);
