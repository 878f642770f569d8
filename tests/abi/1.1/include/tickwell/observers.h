/* Lifecycle events: observers, monitors and debug hooks. Each is a subscription that belongs to
 * its plugin. One made during a pass of a submission starts with the next pass. A bad scope fails
 * the load or the run, and gives a null subscription. Not in a parallel job. */
#ifndef TICKWELL_OBSERVERS_H
#define TICKWELL_OBSERVERS_H

#include "queries.h"

TW_BEGIN_DECLS

/* In each pass: all removed events, then moved, then added, then modified. */
typedef enum tw_lifecycle {
    TW_ADDED = 1,   /* came to match; the batch shows the values that it was given */
    TW_REMOVED = 2, /* stopped matching or was destroyed; shows all it had, with the old values */
    TW_MOVED = 3,   /* changed archetype and matches before and after; shows the new values */
    /* Matches, and a TW_WATCHED component that the scope names has another value than at the last
     * pass. Gaining the component is no such change. Since 1.1. */
    TW_MODIFIED = 4
} tw_lifecycle;

/* For the `flags` of a tw_observer_desc. */
enum tw_observer_flags {
    TW_EXACT = 1,   /* the scope lists one exact archetype */
    TW_EXISTING = 2 /* for TW_ADDED: first report the entities that already match */
};

/* An observer for tw_register_observer. */
typedef struct tw_observer_desc {
    uint32_t size;
    tw_lifecycle event;
    /* A query without `changed`, `modified` or `via`; null or "" for every entity. */
    const char *scope;
    tw_batch_fn *handler;
    void *data;
    const char *name; /* for messages; by default the event and the scope */
    int32_t priority; /* lower first; ties in order of subscription */
    uint32_t flags;
} tw_observer_desc;

/* Calls a handler with batches of the entities for which the event has happened. */
TW_API tw_subscription tw_observe(tw_context *tw, tw_lifecycle event, const char *scope,
                                  tw_batch_fn *handler);
TW_API tw_subscription tw_register_observer(tw_context *tw, const tw_observer_desc *desc);

/* In a batch of TW_MODIFIED: the values that a watched component of the scope, no buffer, had
 * before. Only listed fields can be trusted. Null if the batch lacks the component. Since 1.1. */
TW_API const void *tw_read_old_type(const tw_batch *batch, const tw_type *type);
#define tw_read_old(batch, T) TW_CAST(const tw_c_##T *, tw_read_old_type(batch, TW_TYPE_OF(T)))

/* Starts keeping the entities that enter and leave `scope`, beginning with those that match now,
 * with the values that the scope's components had at that moment. Snapshots and reloads know a
 * monitor by its plugin, its scope and its place among that plugin's monitors of that scope. */
TW_API tw_subscription tw_monitor(tw_context *tw, const char *scope);

/* Hands over all that a monitor has kept, exits first. An enter and then an exit cancel; an exit
 * and then an enter are both reported. Either handler may be null. Not from an observer. */
TW_API void tw_drain(tw_context *tw, tw_subscription monitor, tw_batch_fn *on_exit,
                     tw_batch_fn *on_enter, void *data);

/* Who queued a change. Only the host makes these; the text lasts as long as the world. Other
 * records hold origins, so the layout is final. */
typedef struct tw_origin {
    const char *plugin;
    const char *author; /* the system or handler, such as "fish.eat" */
    const char *site;   /* "file:line", or null if the plugin was built with NDEBUG */
} tw_origin;

/* A debug hook may read and log, but change nothing. `value` is null for a tag. */
typedef void tw_hook_fn(tw_context *tw, tw_entity entity, const void *value,
                        const tw_origin *origin);

/* Calls `hook` per entity while a change is applied: for TW_ADDED when an existing entity gains
 * the component, for TW_REMOVED when it loses it or is destroyed. It follows the commands in order,
 * so it also tells of those that cancel out within a pass. Buffers are silent. */
TW_API tw_subscription tw_debug_hook_type(tw_context *tw, tw_lifecycle event, const tw_type *type,
                                          tw_hook_fn *hook);

/* The typed form, whose hook takes `const T *value` (`const void *` for a tag). NDEBUG compiles
 * the registration out unless TW_DEBUG_HOOKS is defined. */
#ifdef __cplusplus
#define TW_TYPED_HOOK_(T, hook)     \
    reinterpret_cast<tw_hook_fn *>( \
        static_cast<void (*)(tw_context *, tw_entity, const T *, const tw_origin *)>(hook))
#else
#define TW_TYPED_HOOK_(T, hook)                                                      \
    _Generic((hook), void (*)(tw_context *, tw_entity, const T *, const tw_origin *) \
             : (tw_hook_fn *)(hook))
#endif
#if defined(NDEBUG) && !defined(TW_DEBUG_HOOKS)
static inline tw_subscription tw_no_hook_(tw_context *tw TW_UNUSED, tw_hook_fn *hook TW_UNUSED)
{
    const tw_subscription none = {0};
    return none;
}
#define TW_HOOK_(tw, event, T, hook) tw_no_hook_(tw, 0 ? (hook) : TW_NULL)
#else
#define TW_HOOK_(tw, event, T, hook) tw_debug_hook_type(tw, event, TW_TYPE_OF(T), hook)
#endif
#define tw_debug_hook(tw, event, T, hook) TW_HOOK_(tw, event, T, TW_TYPED_HOOK_(tw_c_##T, hook))
#define tw_debug_tag_hook(tw, event, T, hook) TW_HOOK_(tw, event, T, TW_TYPED_HOOK_(void, hook))

TW_END_DECLS

#endif
