/* Structural changes, which are queued until the next submission, and the life of an entity.
 * Changes can be queued from anywhere but `input` and `render` systems and debug hooks. A command
 * on a dead handle is dropped and counted against its author; with `strict` it fails the run.
 * Running out of memory fails the run. Each macro stands for the function above it. */
#ifndef TICKWELL_ENTITIES_H
#define TICKWELL_ENTITIES_H

#include "queries.h"
#include "reflect.h"
#include "shortcuts.h"

TW_BEGIN_DECLS

/* A component for a spawn. A null value means the defaults; tags and buffers take no value. */
typedef struct tw_part {
    const tw_type *type;
    const void *value;
} tw_part;

/* The initialiser of a part: with a pointer to a value, or with the defaults. */
/* clang-format off */
#define tw_value(T, ...) {TW_TYPE_OF(T), TW_CHECKED_(T, __VA_ARGS__)}
#define tw_default(T) {TW_TYPE_OF(T), TW_NULL}
/* clang-format on */

/* Returns a new entity that exists at once, with its parts readable by handle; queries see it
 * after the next submission. Returns null in a parallel job and, dropping the spawn, at shutdown.
 *     tw_spawn_with(tw, tw_value(Position, &position), tw_default(Frozen)); */
TW_API tw_entity tw_spawn_parts(tw_context *tw, const tw_part *parts, size_t part_count,
                                const char *site);
#define tw_spawn(tw) tw_spawn_parts(tw, TW_NULL, 0, TW_HERE)
#define tw_spawn_with(tw, ...) tw_spawn_inline_(tw, TW_PARTS_(__VA_ARGS__), TW_HERE)

/* Spawns `count` entities; each part's value is an array of `count`. `out` may be null. */
TW_API tw_status tw_spawn_many_parts(tw_context *tw, size_t count, tw_entity *out,
                                     const tw_part *parts, size_t part_count, const char *site);
#define tw_spawn_many(tw, count, out, ...) \
    tw_spawn_many_parts(tw, count, out, TW_PARTS_(__VA_ARGS__), TW_HERE)

/* Queues `entity` and its descendants for destruction. Returns whether this was the first request:
 * false for a dead or already queued entity. A job sees only requests made before its system. */
TW_API bool tw_destroy_entity(tw_context *tw, tw_entity entity, const char *site);
#define tw_destroy(tw, entity) tw_destroy_inline_(tw, entity, TW_HERE)

/* The same for an array, and for all that match a query now. They return the first requests. */
TW_API size_t tw_destroy_entities(tw_context *tw, const tw_entity *entities, size_t count,
                                  const char *site);
TW_API size_t tw_destroy_matches(tw_context *tw, const tw_query *query, const char *site);
#define tw_destroy_many(tw, entities, count) tw_destroy_entities(tw, entities, count, TW_HERE)
#define tw_destroy_all(tw, query) tw_destroy_matches(tw, query, TW_HERE)

/* Queues the addition of a component. With a null value a new one gets the defaults, and one
 * that the entity has keeps its value. */
TW_API void tw_add_type(tw_context *tw, tw_entity entity, const tw_type *type, const void *value,
                        const char *site);
#define tw_add(tw, entity, T, ...) \
    tw_add_inline_(tw, entity, TW_TYPE_OF(T), TW_CHECKED_(T, __VA_ARGS__), TW_HERE)
#define tw_add_tag(tw, entity, T) tw_add_inline_(tw, entity, TW_TYPE_OF(T), TW_NULL, TW_HERE)

/* The same for an array of entities, with an array of values or null. */
TW_API void tw_add_to_entities(tw_context *tw, const tw_entity *entities, size_t count,
                               const tw_type *type, const void *values, const char *site);
#define tw_add_many(tw, entities, count, T, ...) \
    tw_add_to_entities(tw, entities, count, TW_TYPE_OF(T), TW_CHECKED_(T, __VA_ARGS__), TW_HERE)

/* The same for all that match a query now, with one value or null. A value with a release hook
 * cannot be shared, so it must be null. */
TW_API void tw_add_to_matches(tw_context *tw, const tw_query *query, const tw_type *type,
                              const void *value, const char *site);
#define tw_add_all(tw, query, T, ...) \
    tw_add_to_matches(tw, query, TW_TYPE_OF(T), TW_CHECKED_(T, __VA_ARGS__), TW_HERE)

/* Queues the removal of a component from an entity, an array, or all that match a query now. */
TW_API void tw_remove_type(tw_context *tw, tw_entity entity, const tw_type *type, const char *site);
TW_API void tw_remove_from_entities(tw_context *tw, const tw_entity *entities, size_t count,
                                    const tw_type *type, const char *site);
TW_API void tw_remove_from_matches(tw_context *tw, const tw_query *query, const tw_type *type,
                                   const char *site);
#define tw_remove(tw, entity, T) tw_remove_inline_(tw, entity, TW_TYPE_OF(T), TW_HERE)
#define tw_remove_many(tw, entities, count, T) \
    tw_remove_from_entities(tw, entities, count, TW_TYPE_OF(T), TW_HERE)
#define tw_remove_all(tw, query, T) tw_remove_from_matches(tw, query, TW_TYPE_OF(T), TW_HERE)

/* Applies all queued changes and calls observers, until none is queued. Misuse during init, inside
 * an iteration or inside a submission. Pointers to component values do not outlast it. */
TW_API tw_status tw_submit(tw_context *tw);

/* Submits, returns unused memory to the allocator, and lays the columns of small archetypes end to
 * end, which speeds queries over many. Changes no row or handle order. */
TW_API tw_status tw_compact(tw_context *tw);

/* An entity exists from its spawn until it is freed; it is alive unless it is a tombstone. */
TW_API bool tw_exists(tw_context *tw, tw_entity entity);
TW_API bool tw_alive(tw_context *tw, tw_entity entity);

/* Whether it is alive, and its spawn is no longer queued. Since 1.1. */
TW_API bool tw_submitted(tw_context *tw, tw_entity entity);

/* How many entities are alive as queries see it: no tombstones, queued spawns or global entity. */
TW_API size_t tw_entity_count(tw_context *tw);

/* The entity that holds singletons. It cannot be destroyed. */
TW_API tw_entity tw_global(tw_context *tw);

/* Names a live entity at once; null or "" takes the name away. Names need not be unique, and end
 * with the entity's life. Not in a parallel job. */
TW_API tw_status tw_set_name(tw_context *tw, tw_entity entity, const char *name);

/* The entity's name or null. The text lasts until the next submission or renaming. A destroyed
 * entity answers, with the same text, until the submission that destroys it ends. */
TW_API const char *tw_name(tw_context *tw, tw_entity entity);

/* The live entity that has had the name longest, or null. */
TW_API tw_entity tw_find(tw_context *tw, const char *name);

/* Counts the live entities that have the name, and copies up to `capacity` of them to `out`, in the
 * order in which they got it. Callable from any callback. Since 1.1. */
TW_API size_t tw_find_named(tw_context *tw, const char *name, tw_entity *out, size_t capacity);

/* Queues a change of parent; a null parent detaches. A change that would make a cycle is refused
 * at the submission with an error in the log, which with `strict` fails the run. */
TW_API void tw_set_parent_of(tw_context *tw, tw_entity child, tw_entity parent, const char *site);
#define tw_set_parent(tw, child, parent) tw_set_parent_of(tw, child, parent, TW_HERE)

/* The hierarchy as of the last submission, null where it ends. Children are in order of arrival.
 * A destroyed entity knows its parent until the submission that destroys it ends. */
TW_API tw_entity tw_parent(tw_context *tw, tw_entity entity);
TW_API tw_entity tw_first_child(tw_context *tw, tw_entity entity);
TW_API tw_entity tw_next_sibling(tw_context *tw, tw_entity entity);

/* A number that rises when an entity that was submitted before gets another parent, and with each
 * restore. It tells a cache when to start again; no result may depend on it. Since 1.1. */
TW_API uint64_t tw_hierarchy_revision(tw_context *tw);

TW_END_DECLS

/* The rest is how the macros work. */

TW_INLINE_ bool tw_tray_takes_spawn_(const tw_context *tw, const tw_part *parts, size_t part_count,
                                     const char *site)
{
    const tw_shortcuts_ *shortcuts = tw_shortcuts_of_(tw);
    bool takes = tw_tray_takes_(tw, &shortcuts->changes, TW_SPAWN_ + part_count, site);

    TW_UNROLL_
    for (size_t i = 0; i < part_count; i++)
        takes = takes && shortcuts->parts[i].type == parts[i].type &&
                (parts[i].value || !parts[i].type->bytes);
    return takes;
}

TW_INLINE_ tw_entity tw_tray_spawn_(tw_context *tw, const tw_part *parts, size_t part_count)
{
    const tw_shortcuts_ *shortcuts = tw_shortcuts_of_(tw);
    const size_t at = *shortcuts->changes.count - shortcuts->changes.first;

    TW_UNROLL_
    for (size_t i = 0; i < part_count; i++) {
        const size_t bytes = parts[i].type->bytes;

        if (bytes && parts[i].value)
            tw_copy_value_(shortcuts->parts[i].values + at * bytes, parts[i].value, bytes);
    }
    return tw_spawn_from_tray_(tw, at);
}

TW_INLINE_ tw_entity tw_spawn_inline_(tw_context *tw, const tw_part *parts, size_t part_count,
                                      const char *site)
{
    tw_part passed[TW_TRAY_PARTS_];
    tw_small_ room[TW_TRAY_PARTS_];

    if (part_count > TW_TRAY_PARTS_)
        return tw_spawn_parts(tw, parts, part_count, site);
    if (TW_LIKELY_(tw_tray_takes_spawn_(tw, parts, part_count, site)))
        return tw_tray_spawn_(tw, parts, part_count);
    TW_UNROLL_
    for (size_t i = 0; i < part_count; i++) {
        passed[i].type = parts[i].type;
        passed[i].value = tw_pass_value_(&room[i], parts[i].type, parts[i].value);
    }
    return tw_spawn_parts(tw, passed, part_count, site);
}

TW_INLINE_ bool tw_destroy_inline_(tw_context *tw, tw_entity entity, const char *site)
{
    if (tw_tray_put_(tw, &tw_shortcuts_of_(tw)->changes, TW_DESTROY_, &entity, TW_NULL, TW_NULL,
                     site))
        return tw_tray_destroys_first_(tw);
    return tw_destroy_entity(tw, entity, site);
}

TW_INLINE_ void tw_add_inline_(tw_context *tw, tw_entity entity, const tw_type *type,
                               const void *value, const char *site)
{
    tw_small_ room;

    if (!tw_tray_put_(tw, &tw_shortcuts_of_(tw)->changes, value ? TW_ADD_VALUE_ : TW_ADD_, &entity,
                      type, value, site))
        tw_add_type(tw, entity, type, tw_pass_value_(&room, type, value), site);
}

TW_INLINE_ void tw_remove_inline_(tw_context *tw, tw_entity entity, const tw_type *type,
                                  const char *site)
{
    if (!tw_tray_put_(tw, &tw_shortcuts_of_(tw)->changes, TW_REMOVE_, &entity, type, TW_NULL, site))
        tw_remove_type(tw, entity, type, site);
}

/* An array of parts and its length, as two arguments. */
#ifdef __cplusplus
#include <initializer_list>
#define TW_PARTS_(...) \
    std::initializer_list<tw_part>{__VA_ARGS__}.begin(), sizeof(tw_count_parts_({__VA_ARGS__}))
template <size_t N> const char (&tw_count_parts_(const tw_part (&)[N]))[N];
#else
#define TW_PARTS_(...) \
    (const tw_part[]){__VA_ARGS__}, sizeof((const tw_part[]){__VA_ARGS__}) / sizeof(tw_part)
#endif

#endif
