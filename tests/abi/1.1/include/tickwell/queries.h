/* Batches, and queries as objects. A query is terms joined by commas:
 *     Position   mut Position   !Frozen   ?Mass   ?mut Mass   Fish | Shark   changed Position
 *     modified Health   Health via Target.who   !Dead via Target.who   ?Team via parent
 * An empty query matches every live entity but the global one. */
#ifndef TICKWELL_QUERIES_H
#define TICKWELL_QUERIES_H

#include "components.h"

TW_BEGIN_DECLS

/* A cached query, from tw_query_new. */
typedef struct tw_query tw_query;

/* A set of components. Equal sets in one world have one address, as long as the world lasts. */
typedef struct tw_archetype tw_archetype;

/* Why the entities of a batch entered or left a scope. */
typedef enum tw_cause {
    TW_CAUSE_NONE = 0, /* the batch of a system or a query */
    TW_CAUSE_SPAWN = 1,
    TW_CAUSE_CHANGE = 2,
    TW_CAUSE_DESTROY = 3,
    TW_CAUSE_UNLOAD = 4, /* its scene was unloaded */
    TW_CAUSE_SHUTDOWN = 5,
    TW_CAUSE_EXISTING = 6, /* it matched before the subscription began */
    TW_CAUSE_HAND_OVER = 7 /* it became a ghost, or ceased to be one. Since 1.1. */
} tw_cause;

/* A dense run of rows. Only the host makes batches, and may add fields at the end. A batch and
 * the arrays got from it last until its callback returns or its iteration moves on. */
typedef struct tw_batch {
    tw_context *context;
    const tw_entity *entities;
    size_t count; /* zero only for a system without a query, and in begin and end callbacks */
    void *data;   /* the user data of the system or subscription */
    const tw_archetype *before; /* for observers: null if the entities are new */
    const tw_archetype *after;  /* the present archetype; null if the entities are gone */
    /* The diff: bit N is set if the Nth component named in the scope arrived or left. */
    uint64_t arrived;
    uint64_t left;
    float dt;    /* for systems: seconds since this one last ran */
    float alpha; /* for `render` systems: how far past the last fixed step, from 0 to 1 */
    tw_cause cause;
    uint32_t reserved;
} tw_batch;

/* A system or an observer. It gets the context of the plugin that registered it. */
typedef void tw_batch_fn(tw_context *tw, const tw_batch *batch);

/* The array of a component's values. Null for an optional or alternative term that is absent or
 * switched off. It is misuse to ask for a tag or a buffer, or for a type that the query does not
 * name; but observers may read any component, and get null if the batch lacks it. */
TW_API const void *tw_read_type(const tw_batch *batch, const tw_type *type);
#define tw_read(batch, T) TW_CAST(const tw_c_##T *, tw_read_type(batch, TW_TYPE_OF(T)))
#define tw_read_id(batch, id) tw_read_type(batch, tw_type_by_id((batch)->context, id))

/* The same for a `mut` term; the batch counts as changed. */
TW_API void *tw_write_type(const tw_batch *batch, const tw_type *type);
#define tw_write(batch, T) TW_CAST(tw_c_##T *, tw_write_type(batch, TW_TYPE_OF(T)))

/* For a via term: a copy of each row's target's value. It may not show what the system has written
 * during this run. Null if the term is optional and the targets lack the component. Since 1.1. */
TW_API const void *tw_read_via_type(const tw_batch *batch, const tw_type *type);
#define tw_read_via(batch, T) TW_CAST(const tw_c_##T *, tw_read_via_type(batch, TW_TYPE_OF(T)))

/* The items in one row's buffer, and their number. */
TW_API const void *tw_read_buffer_type(const tw_batch *batch, size_t row, const tw_type *type,
                                       size_t *count);
TW_API void *tw_write_buffer_type(const tw_batch *batch, size_t row, const tw_type *type,
                                  size_t *count);
#define tw_read_buffer(batch, row, T, count) \
    TW_CAST(const tw_c_##T *, tw_read_buffer_type(batch, row, TW_TYPE_OF(T), count))
#define tw_write_buffer(batch, row, T, count) \
    TW_CAST(tw_c_##T *, tw_write_buffer_type(batch, row, TW_TYPE_OF(T), count))

/* Whether the batch's rows have a component or tag, which the query need not name unless it is
 * sparse. One that it names and that is switched off counts as absent. */
TW_API bool tw_batch_has_type(const tw_batch *batch, const tw_type *type);
#define tw_batch_has(batch, T) tw_batch_has_type(batch, TW_TYPE_OF(T))

/* The diff by type: whether the component arrived or left in the change that a batch reports. */
TW_API bool tw_arrived_type(const tw_batch *batch, const tw_type *type);
TW_API bool tw_left_type(const tw_batch *batch, const tw_type *type);
#define tw_arrived(batch, T) tw_arrived_type(batch, TW_TYPE_OF(T))
#define tw_left(batch, T) tw_left_type(batch, TW_TYPE_OF(T))

/* Writes up to `capacity` of an archetype's ids, in name order, and returns how many it has. */
TW_API size_t tw_archetype_ids(const tw_archetype *archetype, tw_id *ids, size_t capacity);

/* Makes a cached query, which lasts until it is freed or its plugin unloads. During init, names
 * resolve once all plugins have initialised, and a bad query fails the load. Later, a bad query
 * gives null, with the reason in tw_error. Not in a parallel job. */
TW_API tw_query *tw_query_new(tw_context *tw, const char *terms);

/* Frees a query that is not being iterated. Null is ignored. */
TW_API void tw_query_free(tw_context *tw, tw_query *query);

/* How many entities match. */
TW_API size_t tw_count(tw_context *tw, const tw_query *query);

/* Iterates from any callback, nested too:
 *     for (const tw_batch *batch = tw_first(tw, query); batch; batch = tw_next(batch))
 * `changed` and `modified` count from the running system's last run; outside a system all has.
 * An iteration ends with its last batch, with tw_stop, or when the callback returns. */
TW_API const tw_batch *tw_first(tw_context *tw, const tw_query *query);
TW_API const tw_batch *tw_next(const tw_batch *batch);
TW_API void tw_stop(const tw_batch *batch);

/* Writes up to `capacity` entities that match `terms`, such as a tag's name, and returns how many
 * match. For occasional look-ups: the query is parsed each time. Not in a parallel job. A bad query
 * is misuse, but a lone name that the world does not know just has no matches. */
TW_API size_t tw_find_all(tw_context *tw, const char *terms, tw_entity *out, size_t capacity);

TW_END_DECLS

#endif
