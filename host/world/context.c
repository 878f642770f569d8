#include "world/context.h"

#include "base/text.h"
#include "store/layout.h"
#include "world/world.h"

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

struct author *context_author(tw_context *tw, const char *kind, const char *name)
{
    const struct author *plugin = tw->author;
    char *full = text_format("%s.%s", plugin->plugin, name);
    struct author *author =
        full ? authors_intern(&tw->world->authors, plugin->owner, plugin->plugin, kind, full)
             : NULL;

    memory_free(full);
    if (!author)
        calls_no_memory(context_calls(tw), NULL);
    return author;
}

tw_status context_refuse(tw_context *tw, const struct error *error)
{
    return error_set(&tw->lane->error, error->status, "%s", error->message);
}

tw_status context_no_memory(tw_context *tw)
{
    return error_no_memory(&tw->lane->error);
}

tw_status context_fail(tw_context *tw, const char *call, const struct error *error)
{
    return calls_blame(context_calls(tw), error->status, call, "%s", error->message);
}

bool context_may_register(tw_context *tw, const char *call)
{
    if (tw->world->stage <= STAGE_INITIALISING)
        return true;
    calls_misuse(context_calls(tw), call, "types and systems are registered during init");
    return false;
}

void tw_log(tw_context *tw, tw_log_level level, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    log_list(&tw->world->logger, level, tw->author->plugin, format, arguments);
    va_end(arguments);
}

tw_status tw_fail(tw_context *tw, const char *format, ...)
{
    struct error error;
    va_list arguments;

    va_start(arguments, format);
    error_set_list(&error, TW_FAILED, format, arguments);
    va_end(arguments);
    return context_fail(tw, NULL, &error);
}

void tw_quit(tw_context *tw)
{
    tw->world->quit = true;
}

const char *tw_error(tw_context *tw)
{
    const struct lane *lane = tw->lane;

    return calls_failed(&lane->calls) ? lane->calls.failure.message : lane->error.message;
}
