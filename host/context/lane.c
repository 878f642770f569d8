/* A lane: what one thread of execution keeps for the contexts that run on it. */
#include "context/context.h"
#include "reflect/layout.h"

/* Stands for no descriptor, since a caller might pass null. */
static const tw_type none;

_Static_assert(offsetof(struct tw_context, lane) == 0 && offsetof(struct lane, shortcuts) == 0,
               "plugins find the shortcuts there");

static void forget_readable(struct lane *lane)
{
    for (size_t i = 0; i < COUNT_OF(lane->readable); i++)
        lane->readable[i] = (struct readable_type){.descriptor = &none};
}

void lane_init(struct lane *lane, struct store *store, struct logger *logger, struct author *root)
{
    static const tw_tray_ closed;

    lane->shortcuts = (tw_shortcuts_){
        .callback = &lane->calls.serial,
        .posts = &closed,
    };
    lane->commands.tray = &lane->shortcuts.changes;
    lane->store = lane->commands.store = store;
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
        lane->recent[i] = (struct recent_type){.descriptor = &none};
    forget_readable(lane);
    queries_forget_descriptors(lane->store);
    lane->spawn = (struct spawn_memory){0};
    map_clear(&lane->types);
    (void)lane_commands(lane); /* an open tray knows a descriptor by its address */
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
        lane->recent[descriptor_hash(descriptor)] = (struct recent_type){descriptor, type};
    return type;
}

void lane_allow_reading(struct lane *lane, const tw_type *descriptor, struct type *type,
                        tw_entity entity)
{
    const size_t capacity = type->values_by_slot.capacity;

    store_remember_column(lane->store, entity, type);
    /* Other descriptors of the type may point to where the list was. */
    if (type->values_by_slot.capacity != capacity)
        forget_readable(lane);
    lane->readable[descriptor_hash(descriptor)] = (struct readable_type){
        descriptor, type->values_by_slot.items, type->values_by_slot.count, type->value_size};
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
