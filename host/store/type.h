/* The components and tags of one world. */
#pragma once
#include "base/calls.h"
#include "base/sorted_list.h"
#include "reflect/layout.h"

#include <tickwell/indexes.h>

enum { MAX_TYPES = 16384 };

/* What one registrant said of a type, so that it can be taken back. */
struct claim {
    uint32_t flags;
    bool has_defaults;
    bool has_enums;
    bool has_partition;
};

/* One registrant's tw_index or tw_link. */
struct indexed_field {
    struct author *author;
    uint32_t kind;
    uint32_t offset;
    uint32_t bytes;
    bool is_index;
    bool is_link;
    tw_link_policy policy;
};

/* For store/usage.h. The numbers are turns of the store. */
struct usage {
    uint64_t first_write, last_read, first_reindex, last_lookup;
    const struct author *writer, *reader, *looker;
    bool was_listed;
};

struct watched;
struct pool;

struct type {
    tw_type layout;           /* what users see; for a buffer, the type of an item */
    tw_type *storage;         /* the block that `layout` points into */
    tw_type *earlier_storage; /* from before it got defaults; users may still point into it */
    ARRAY(tw_type *) namings; /* copies of the later descriptors that added named values */
    tw_id id;
    uint32_t flags;      /* tw_component_flags */
    uint32_t value_size; /* in a column: zero for a tag, a struct buffer for a buffer */
    bool in_use;         /* some table has it, so its flags are final */
    bool builtin;
    bool is_hidden;                     /* the tag of the global entity */
    bool is_local;                      /* the tag of local entities */
    struct pool *pool;                  /* if it is sparse, once plugins have initialised */
    struct type *partition;             /* the first tag of its partition, or null */
    ARRAY(struct author *) registrants; /* empty for a built-in or a tag that a scene introduced */
    ARRAY(struct claim) claims;         /* one per registrant */
    struct callback release, copy, save, load; /* of tw_component_desc; all have one owner */
    /* For store/readers.h. By table slot, as far as it goes: its column's values, or null. */
    ARRAY(const char *) values_by_slot;
    uint32_t main_slot;
    bool knows_main_slot;
    uint64_t conflicted; /* scratch of a submission */
    struct sorted_node in_withdrawn;
    ARRAY(struct indexed_field) indexed;
    struct watched *watch; /* kept by the layer above, from when the plugins have initialised */
    struct usage usage;
};

struct types {
    ARRAY(struct type *) by_id;   /* null at zero, and where a failed plugin's type was */
    struct sorted_list withdrawn; /* by name */
    struct map by_name;
    /* Those of <tickwell/transfer.h>, once a plugin has registered them. */
    struct type *ghost;
    struct type *stable_id;
    const struct type *disputed; /* the last whose registrants disagreed */
    bool reshaped; /* a size or a flag that tables are built from has changed: see store_reshape */
};

/* Adds a type, or joins the one of that name if the layouts agree. `registrant` may be null, and
 * `context` is for the hooks. Null with the reason in `error`. */
struct type *types_register(struct types *types, const tw_component_desc *desc,
                            struct author *registrant, tw_context *context, struct error *error);

/* Adds or finds a tag that no plugin need know, as scenes may. Null with the reason in `error`. */
struct type *types_introduce_tag(struct types *types, const char *name, struct error *error);

static inline struct type *types_find(const struct types *types, const char *name)
{
    return map_get_text(&types->by_name, name);
}

/* Whether the type says who an entity is, and not what it is like. */
static inline bool types_is_identity(const struct types *types, const struct type *type)
{
    return type == types->ghost || type == types->stable_id;
}

/* Appends the nearest known name to an error about an unknown one. */
tw_status types_suggest(const struct types *types, const char *name, struct error *error);

/* Makes a type unknown; no entity may have it. If it is registered again it has its address and id
 * back, with any layout. */
void types_withdraw(struct types *types, struct type *type);
/* Forgets an owner's registrations and hooks. With `withdraw`, the flags, defaults and partitions
 * that it alone gave go too, and the types that it alone registered are withdrawn. */
void types_drop_owner(struct types *types, owner_id owner, bool withdraw);
/* Takes back the types that were added since `by_id` had `count` items, unless a table has one. */
void types_take_back(struct types *types, size_t count);
void types_free(struct types *types);

/* Whether dropping a value takes more than forgetting its bytes. */
static inline bool type_owns_values(const struct type *type)
{
    return (type->flags & TW_BUFFER) || type->release.function;
}

/* What a new value in a column starts as; null for zeroes. */
static inline const void *type_initial_value(const struct type *type)
{
    return type->flags & TW_BUFFER ? NULL : type->layout.defaults;
}

/* Frees a buffer's items or calls the release hook, now. */
void type_release_value(const struct type *type, void *value, struct calls *calls);

/* The items and their number, as users get them. Either argument may be null. */
static inline void *buffer_items(const struct buffer *buffer, size_t *count)
{
    if (count)
        *count = buffer ? buffer->count : 0;
    return buffer && buffer->count ? buffer->items : NULL;
}

/* Sets a buffer's length; new items get the defaults. False without memory. */
bool buffer_resize(struct buffer *buffer, const struct type *type, size_t count);

/* Notes that a registrant has declared the partition of a tag, which lasts while any has. */
void type_claim_partition(struct type *type, owner_id owner);

/* Appends the nearest listed field to an error about an unknown one. */
tw_status type_suggest_field(const struct type *type, const char *name, struct error *error);

/* The first declaration of the field at `offset` as a link, or null. */
const struct indexed_field *type_link_at(const struct type *type, size_t offset);
/* Why a component with these flags cannot have a link with the policy, or null. */
const char *link_fault_with(tw_link_policy policy, uint32_t flags);

bool type_has_registrant(const struct type *type, owner_id owner);
