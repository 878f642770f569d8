/* Reading types and their values out of a snapshot. A restore first reads, checks and reserves
 * everything, which changes nothing that can be seen, and then places it, which cannot fail. */
#pragma once
#include "store/saver.h"

struct saved_type {
    struct saved_layout saved;
    enum value_form form;
    uint32_t flags;    /* saved_type_flags */
    struct type *type; /* the world's of that name, or null */
    struct conversion conversion;
    bool introduced;   /* it is a tag that the world did not know */
    bool judged;       /* its layout has been compared with the world's */
    bool loses_values; /* and it has been noted that a value does not fit */
    bool is_verbatim;  /* for tw_unpack_entities, once it has read one value */
};

/* Values that are ready to be placed. */
struct incoming {
    const struct type *type;             /* null if they are dropped */
    const struct conversion *conversion; /* null for the defaults */
    const char *bytes;
    const char *built; /* if they own something: the finished values */
    size_t count;
};

/* Owned values that the loader has built. */
struct built_values {
    const struct type *type;
    char *values;
    size_t count;
};

/* Zeroed is idle. It keeps its scratch from one restore to the next. */
struct loader {
    struct reader in;
    enum purpose purpose; /* of the snapshot; only FOR_FILE may be damaged */
    uint32_t version;     /* of its format */
    bool rehearsal;       /* nothing will be placed, so no hook is called */
    struct store *store;
    struct calls *calls;
    ARRAY(struct saved_type *) types; /* the first `type_count` are in use */
    size_t type_count;
    struct saved_type record;
    ARRAY(struct built_values) built;
    ARRAY(char *) dropped; /* what the world has no place for, as in `component "Mass"` */
    byte_array scratch;
};

/* Makes the loader idle. Unless they were `placed`, it releases the values that it built and
 * withdraws the tags that it introduced. */
void loader_end(struct loader *loader, bool placed);
void loader_free(struct loader *loader);

/* Adds to `dropped`, unless it is there. False without memory. */
bool loader_drop(struct loader *loader, const char *format, ...) TW_PRINTF(2, 3);

/* These mirror the calls of store/saver.h. On failure they give null or false, with the reason in
 * the reader's error. */

struct saved_type *load_type(struct loader *loader);

/* Reads the body of that section. */
void load_unused_tags(struct loader *loader, struct reader *body);

struct saved_archetype {
    struct saved_type *types[MAX_TYPES_PER_ENTITY];
    size_t count;
    /* Those that have a place: the world knows them, and a tombstone has only cleanup ones. */
    struct type *kept[MAX_TYPES_PER_ENTITY];
    size_t kept_count;
    bool is_tombstone;
    bool is_global;
    bool is_local;
};

bool load_archetype(struct loader *loader, struct saved_archetype *archetype);
/* The world's table for the kept types. */
struct table *loader_table(struct loader *loader, struct saved_archetype *archetype);

/* Unless they are `wanted` and the world knows the type, the values are only skipped. */
bool load_values(struct loader *loader, struct saved_type *saved, size_t count, bool wanted,
                 struct incoming *incoming);
/* Notes that entities lose a component, unless it is transient. */
bool loader_drop_type(struct loader *loader, const struct saved_type *saved);

/* Converts one value to `layout` in `value` at once. A null `layout` skips it. */
bool load_record(struct loader *loader, const tw_type *layout, void *value);

/* For values that are kept in their old layout and converted later: notes or refuses what the
 * world's type of that name has no place for, as load_values does. */
bool loader_judge_kept(struct loader *loader, const tw_type *layout, const char *values,
                       size_t count);

/* Writes the values as in a column. */
void incoming_place(const struct incoming *incoming, char *values);
