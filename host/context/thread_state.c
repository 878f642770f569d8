/* What one thread of execution keeps for the contexts that run on it. */
#include "context/context.h"
#include "reflect/layout.h"

/* Stands for no descriptor, since a caller might pass null. */
static const tw_type none;

_Static_assert(offsetof(struct tw_context, thread) == 0 &&
                   offsetof(struct thread_state, shortcuts) == 0 &&
                   offsetof(struct tw_context, readers.all) == offsetof(tw_loans_, readers),
               "plugins find the shortcuts there");

void thread_init(struct thread_state *thread, struct store *store, struct logger *logger,
                 struct author *root)
{
    static const tw_tray_ closed;

    thread->shortcuts = (tw_shortcuts_){
        .callback = &thread->calls.serial,
        .posts = &closed,
    };
    thread->commands.tray = &thread->shortcuts.changes;
    thread->store = thread->commands.store = store;
    calls_init(&thread->calls, logger, root);
    thread_forget_types(thread);
}

void thread_free(struct thread_state *thread)
{
    for (size_t i = 0; i < thread->cursors.count; i++)
        memory_free(thread->cursors.items[i]);
    for (size_t i = 0; i < thread->scratch.count; i++)
        memory_free(thread->scratch.items[i]);
    for (size_t i = 0; i < thread->retired.count; i++)
        memory_free(thread->retired.items[i].buffer.items);
    for (size_t i = 0; i < thread->shuffles.count; i++)
        array_free(&thread->shuffles.items[i].entities);
    array_free(&thread->shuffles);
    array_free(&thread->retired);
    array_free(&thread->cursors);
    array_free(&thread->scratch);
    for (size_t i = 0; i < thread->gathered.count; i++)
        array_free(&thread->gathered.items[i].values);
    array_free(&thread->gathered);
    map_free(&thread->types);
    commands_free(&thread->commands);
}

void thread_forget_types(struct thread_state *thread)
{
    for (size_t i = 0; i < COUNT_OF(thread->recent); i++)
        thread->recent[i] = (struct recent_type){.descriptor = &none};
    readers_recall(thread->store->entities.readers);
    queries_forget_descriptors(thread->store);
    thread->spawn = (struct spawn_memory){0};
    map_clear(&thread->types);
    (void)thread_commands(thread); /* an open tray knows a descriptor by its address */
}

static NEVER_INLINE struct type *find_by_name(struct thread_state *thread,
                                              const tw_type *descriptor, const char *call)
{
    struct error error;

    if (!descriptor || !descriptor->name) {
        calls_misuse(&thread->calls, call, "the type is null");
        return NULL;
    }

    struct type *type = types_find(&thread->store->types, descriptor->name);
    if (!type) {
        calls_misuse(&thread->calls, call,
                     "\"%s\" is not a registered component; call tw_component in init",
                     descriptor->name);
    } else if (!layout_equal(&type->layout, descriptor, &error)) {
        calls_misuse(&thread->calls, call, "\"%s\" as registered and as used here differ: %s",
                     descriptor->name, error.message);
        type = NULL;
    } else {
        (void)map_put(&thread->types, (uintptr_t)descriptor, type); /* only a cache */
    }
    return type;
}

struct type *thread_look_up_type(struct thread_state *thread, const tw_type *descriptor,
                                 const char *call)
{
    struct type *type = map_get(&thread->types, (uintptr_t)descriptor);

    type = type ? type : find_by_name(thread, descriptor, call);
    if (type)
        thread->recent[descriptor_hash(descriptor)] = (struct recent_type){descriptor, type};
    return type;
}

void *thread_scratch(struct thread_state *thread, size_t count, size_t size)
{
    const size_t bytes = larger(count * size, 1);

    /* A misused accessor in a loop must not take a block a call. */
    if (bytes > thread->scratch_size) {
        void *block = array_reserve_more(&thread->scratch, 1) ? memory_aligned(bytes, 1) : NULL;
        if (!block)
            return NULL;
        array_put(&thread->scratch, block);
        thread->scratch_size = bytes;
    }
    return memset(array_last(&thread->scratch), 0, bytes);
}

char *thread_gathering(struct thread_state *thread, const tw_batch *batch, const void *what,
                       size_t size, const char *call)
{
    struct gathered *found = NULL;
    uint64_t frame = thread->calls.frame->serial;

    for (size_t i = 0; i < thread->gathered.count; i++) {
        struct gathered *gathered = &thread->gathered.items[i];
        const bool is_in_use = calls_running(&thread->calls, gathered->frame);

        if (is_in_use && gathered->batch == batch && gathered->what == what) {
            found = gathered;
            frame = gathered->frame;
            break;
        }
        found = found || is_in_use ? found : gathered;
    }
    if (!found && array_push(&thread->gathered, (struct gathered){0}))
        found = &array_last(&thread->gathered);
    if (!found || !array_reserve(&found->values, size)) {
        calls_no_memory(&thread->calls, call);
        return NULL;
    }
    *found = (struct gathered){frame, batch, what, found->values};
    return found->values.items;
}
