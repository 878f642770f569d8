/* A lane: what one thread of execution keeps for the contexts that run on it. */
#include "store/layout.h"
#include "world/context.h"

/* Stands for no descriptor, since a caller might pass null. */
static const tw_type none;

void lane_init(struct lane *lane, struct store *store, struct logger *logger, struct author *root)
{
    lane->store = store;
    calls_init(&lane->calls, logger, root);
    lane_forget_types(lane);
}

void lane_free(struct lane *lane)
{
    for (size_t i = 0; i < lane->cursors.count; i++)
        memory_free(lane->cursors.items[i]);
    for (size_t i = 0; i < lane->scratch.count; i++)
        memory_free(lane->scratch.items[i]);
    for (size_t i = 0; i < lane->retired.count; i++)
        memory_free(lane->retired.items[i].buffer.items);
    array_free(&lane->retired);
    array_free(&lane->cursors);
    array_free(&lane->scratch);
    map_free(&lane->types);
    commands_free(&lane->commands);
}

void lane_forget_types(struct lane *lane)
{
    for (size_t i = 0; i < COUNT_OF(lane->recent); i++)
        lane->recent[i] = (struct recent_type){.descriptor = &none, .readable = &none};
    queries_forget_descriptors(lane->store);
    lane->spawn = (struct spawn_memory){0};
    map_clear(&lane->types);
    commands_close(&lane->commands);
}

static NEVER_INLINE struct type *find_by_name(struct lane *lane, const tw_type *descriptor,
                                              const char *call)
{
    struct error error;

    if (!descriptor || !descriptor->name) {
        calls_misuse(&lane->calls, call, "the type is null");
        return NULL;
    }

    struct type *type = types_find(&lane->store->types, descriptor->name);
    if (!type) {
        calls_misuse(&lane->calls, call,
                     "\"%s\" is not a registered component; call tw_component in init",
                     descriptor->name);
    } else if (!layout_equal(&type->layout, descriptor, &error)) {
        calls_misuse(&lane->calls, call, "\"%s\" as registered and as used here differ: %s",
                     descriptor->name, error.message);
        type = NULL;
    } else {
        (void)map_put(&lane->types, (uintptr_t)descriptor, type); /* only a cache */
    }
    return type;
}

struct type *lane_look_up_type(struct lane *lane, const tw_type *descriptor, const char *call)
{
    struct type *type = map_get(&lane->types, (uintptr_t)descriptor);

    type = type ? type : find_by_name(lane, descriptor, call);
    if (type)
        *lane_recent(lane, descriptor) = (struct recent_type){descriptor, type, &none};
    return type;
}

void *lane_scratch(struct lane *lane, size_t count, size_t size)
{
    const size_t bytes = larger(count * size, 1);

    /* A misused accessor in a loop must not take a block a call. */
    if (bytes > lane->scratch_size) {
        void *block = array_reserve_more(&lane->scratch, 1) ? memory_aligned(bytes, 1) : NULL;
        if (!block)
            return NULL;
        array_put(&lane->scratch, block);
        lane->scratch_size = bytes;
    }
    return memset(array_last(&lane->scratch), 0, bytes);
}
