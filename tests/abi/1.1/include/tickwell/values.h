/* Reading and writing components by handle. All of it takes effect at once, on any entity that
 * exists, switched off or not. Pointers last until the next submission. `input` systems may not
 * write, `render` systems only to transient components, and parallel jobs only to their batch.
 * Each macro stands for the function above it. */
#ifndef TICKWELL_VALUES_H
#define TICKWELL_VALUES_H

#include "components.h"
#include "entities.h"

TW_BEGIN_DECLS

/* Whether the entity exists and has the component or tag. */
TW_API bool tw_has_type(tw_context *tw, tw_entity entity, const tw_type *type);
#define tw_has(tw, entity, T) tw_has_inline_(tw, entity, TW_TYPE_OF(T))

/* The value, or null if the entity is gone or lacks it. Misuse for a tag or a buffer. */
TW_API const void *tw_get_type(tw_context *tw, tw_entity entity, const tw_type *type);
#define tw_get(tw, entity, T) TW_CAST(const tw_c_##T *, tw_get_inline_(tw, entity, TW_TYPE_OF(T)))

/* The same for writing; the entity's batch counts as changed. */
TW_API void *tw_edit_type(tw_context *tw, tw_entity entity, const tw_type *type);
#define tw_edit(tw, entity, T) TW_CAST(tw_c_##T *, tw_edit_type(tw, entity, TW_TYPE_OF(T)))

/* For writing the value that the entity will have after the next submission: that of a queued add,
 * or else the one it has. Null if it is gone or will lack the component, and perhaps once memory
 * has run out, which fails the run. The pointer lasts until the next change is queued. Only where
 * changes can be queued; a parallel job sees only those that it has queued itself. Since 1.1. */
TW_API void *tw_edit_queued_type(tw_context *tw, tw_entity entity, const tw_type *type,
                                 const char *site);
#define tw_edit_queued(tw, entity, T) \
    TW_CAST(tw_c_##T *, tw_edit_queued_type(tw, entity, TW_TYPE_OF(T), TW_HERE))

/* Replaces a value and releases the old one. False if there is none: `value` stays the caller's. */
TW_API bool tw_set_type(tw_context *tw, tw_entity entity, const tw_type *type, const void *value);
#define tw_set(tw, entity, T, ...) \
    tw_set_type(tw, entity, TW_TYPE_OF(T), TW_CHECKED_(T, __VA_ARGS__))

/* Copies the values of `count` entities to `out`, fetching ahead: faster than tw_get on scattered
 * handles. Missing values are zeroed. `found` may be null. Returns how many were found. */
TW_API size_t tw_get_many_type(tw_context *tw, const tw_entity *entities, size_t count,
                               const tw_type *type, void *out, bool *found);
#define tw_get_many(tw, entities, count, T, out, found) \
    tw_get_many_type(tw, entities, count, TW_TYPE_OF(T), TW_CHECKED_MUT_(T, out), found)

/* A component of the global entity, or null. */
#define tw_singleton(tw, T) tw_get(tw, tw_global(tw), T)
#define tw_edit_singleton(tw, T) tw_edit(tw, tw_global(tw), T)

/* Switches an enableable component; it starts on. False if the entity is gone or lacks it. */
TW_API bool tw_enable_type(tw_context *tw, tw_entity entity, const tw_type *type, bool on);
#define tw_enable(tw, entity, T, on) tw_enable_type(tw, entity, TW_TYPE_OF(T), on)

/* Whether the entity has the component and it is not switched off. */
TW_API bool tw_enabled_type(tw_context *tw, tw_entity entity, const tw_type *type);
#define tw_enabled(tw, entity, T) tw_enabled_type(tw, entity, TW_TYPE_OF(T))

/* A buffer's items, which last until its length changes; null with a zero `*count` if it is empty
 * or missing. */
TW_API const void *tw_buffer_type(tw_context *tw, tw_entity entity, const tw_type *type,
                                  size_t *count);
TW_API void *tw_edit_buffer_type(tw_context *tw, tw_entity entity, const tw_type *type,
                                 size_t *count);
#define tw_buffer(tw, entity, T, count) \
    TW_CAST(const tw_c_##T *, tw_buffer_type(tw, entity, TW_TYPE_OF(T), count))
#define tw_edit_buffer(tw, entity, T, count) \
    TW_CAST(tw_c_##T *, tw_edit_buffer_type(tw, entity, TW_TYPE_OF(T), count))

/* Sets a buffer's length, giving new items the defaults, or appends `count` items. False if the
 * entity is gone or lacks the buffer, or if memory runs out, which fails the run. */
TW_API bool tw_resize_buffer_type(tw_context *tw, tw_entity entity, const tw_type *type,
                                  size_t count);
TW_API bool tw_append_type(tw_context *tw, tw_entity entity, const tw_type *type, const void *items,
                           size_t count);
#define tw_resize_buffer(tw, entity, T, count) \
    tw_resize_buffer_type(tw, entity, TW_TYPE_OF(T), count)
#define tw_append(tw, entity, T, ...) \
    tw_append_type(tw, entity, TW_TYPE_OF(T), TW_CHECKED_(T, __VA_ARGS__), 1)

/* The set of components that an entity has, or null if it is gone. */
TW_API const tw_archetype *tw_archetype_of(tw_context *tw, tw_entity entity);

TW_END_DECLS

#endif
