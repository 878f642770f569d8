/* Finding entities by the value of a field, and relations between entities. Since 1.1. */
#ifndef TICKWELL_INDEXES_H
#define TICKWELL_INDEXES_H

#include "components.h"

#include <stddef.h>

/* A key of another size than its field would be misread, so it does not compile. */
#define TW_KEY_FITS_(T, field, bytes) \
    ((bytes) == sizeof(TW_MEMBER_(T, field)) || ((bytes) == 1 && TW_KIND_OF_(T, field) == TW_CHARS))
#define TW_KEY_MUST_HAVE_THE_TYPE_OF_ITS_FIELD_(T, field, key) \
    TW_CAST(void, sizeof(char[TW_KEY_FITS_(T, field, sizeof *(key)) ? 1 : -1]))

TW_BEGIN_DECLS

/* What a submission does about a link whose target has died, or that was set to a dead entity. In a
 * world that is shared out, it waits for tw_apply_policies. */
typedef enum tw_link_policy {
    TW_LINK_KEEP = 0,   /* nothing */
    TW_LINK_CLEAR = 1,  /* sets the field to null */
    TW_LINK_REMOVE = 2, /* removes the component, or the buffer's item */
    TW_LINK_DESTROY = 3 /* destroys the holder, to any depth and through cycles */
} tw_link_policy;

/* Indexes an integer, enum, bool, entity or text field that is no array. During init only, and for
 * a buffer after it is registered as one. It registers the component as TW_WATCHED. A failure also
 * fails the load. Since 1.1. */
TW_API tw_status tw_index_type(tw_context *tw, const tw_type *type, const char *field);
#define tw_index(tw, T, field) tw_index_type(tw, TW_TYPE_OF(T), #field)

/* The same for an entity field, as a relation. In a buffer, each item is a link. All the plugins
 * that link a field must give one policy. That of a transient component may not destroy the holder
 * or remove the component. Since 1.1. */
TW_API tw_status tw_link_type(tw_context *tw, const tw_type *type, const char *field,
                              tw_link_policy policy);
#define tw_link(tw, T, field, policy) tw_link_type(tw, TW_TYPE_OF(T), #field, policy)

/* The live entities whose indexed field equals `*key`, each once, by ascending index; null if there
 * are none. `key` has the field's type; a text may end early. The answer is as of the last
 * submission or the step's start, and the array lasts until the next, or a restore. From any
 * callback, jobs too. `offset` is that of the field. `count` may be null. Since 1.1. */
TW_API const tw_entity *tw_lookup_type(tw_context *tw, const tw_type *type, size_t offset,
                                       const void *key, size_t *count);
#define tw_lookup(tw, T, field, key, count)                         \
    (TW_KEY_MUST_HAVE_THE_TYPE_OF_ITS_FIELD_(tw_c_##T, field, key), \
     tw_lookup_type(tw, TW_TYPE_OF(T), offsetof(tw_c_##T, field), key, count))

/* In the same way, those whose link points at `target`. None point at null. Since 1.1. */
TW_API const tw_entity *tw_linked_type(tw_context *tw, const tw_type *type, size_t offset,
                                       tw_entity target, size_t *count);
#define tw_linked(tw, T, field, target, count) \
    tw_linked_type(tw, TW_TYPE_OF(T), offsetof(tw_c_##T, field), target, count)

/* Whether the field at `offset` is a link; if so, and `policy` is not null, gives that. Since 1.1.
 */
TW_API bool tw_is_link(tw_context *tw, const tw_type *type, size_t offset, tw_link_policy *policy);

TW_END_DECLS

#endif
