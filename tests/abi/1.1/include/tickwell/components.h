/* Registering components, tags and partitions (during init only), and finding them at run time.
 * A registration that fails also fails the load. */
#ifndef TICKWELL_COMPONENTS_H
#define TICKWELL_COMPONENTS_H

#include "reflect.h"

TW_BEGIN_DECLS

/* A component's number in one world, from 1. Zero is none. */
typedef uint32_t tw_id;

/* A component has the flags of all the plugins that register it. */
enum tw_component_flags {
    TW_TRANSIENT = 1,    /* left out of checksums and files; `render` systems may write it */
    TW_ENABLEABLE = 2,   /* can be switched off and on without a structural change */
    TW_BUFFER = 4,       /* a growable array of the type per entity; all plugins must say so */
    TW_CLEANUP = 8,      /* stays on a destroyed entity's tombstone until it is removed */
    TW_SINGLETON = 16,   /* is put on the global entity, with its defaults, at the start */
    TW_RESET_INPUT = 32, /* a value given as an input lasts one step, then returns to the default */
    /* Is kept beside the tables, so adding or removing it moves no row and makes no archetype. It
     * fires no TW_MOVED, and a batch knows of it only if its terms name it. Not with TW_CLEANUP,
     * TW_SINGLETON or a partition. It stays in tables if a plugin built for 1.0 registers it, has
     * its descriptor, or names it in a query during init. Since 1.1. */
    TW_SPARSE = 64,
    /* A second copy is kept and compared, for `modified` terms and TW_MODIFIED. Since 1.1. */
    TW_WATCHED = 128
};

/* A component for tw_register_component, with hooks for values that own something. */
typedef struct tw_component_desc {
    uint32_t size;
    uint32_t flags;
    const tw_type *type;
    /* Called exactly once per value, default, overwritten and dropped ones too, after the last
     * observer or monitor has seen it. It may not change the world. The four hooks are not for tags
     * or buffers. */
    void (*release)(tw_context *tw, void *value);
    /* Makes `copy`, which starts as a byte copy of `value`, own its own resources. */
    tw_status (*copy)(tw_context *tw, void *copy, const void *value);
    /* Returns how many bytes describe what `value` owns, and writes them if they fit. */
    size_t (*save)(tw_context *tw, const void *value, void *bytes, size_t capacity);
    /* Rebuilds what `value` owns from saved bytes. Its listed fields are already set. */
    tw_status (*load)(tw_context *tw, void *value, const void *bytes, size_t size);
} tw_component_desc;

/* Registers a component or a tag. Plugins may share one if their layouts agree. Zero on failure. */
TW_API tw_id tw_register_component(tw_context *tw, const tw_component_desc *desc);

/* The same without hooks. */
TW_API tw_id tw_register_type(tw_context *tw, const tw_type *type, uint32_t flags);
#define tw_component(tw, T) tw_register_type(tw, TW_TYPE_OF(T), 0)
#define tw_component_with(tw, T, flags) tw_register_type(tw, TW_TYPE_OF(T), flags)

/* Registers a tag by name alone. Zero on failure. */
TW_API tw_id tw_tag(tw_context *tw, const char *name);

/* Registers tags that exclude each other, as in "Fed, Hungry": adding one removes the others. */
TW_API tw_status tw_partition(tw_context *tw, const char *tags);

/* The id of the component or tag with that name, or zero. */
TW_API tw_id tw_find_id(tw_context *tw, const char *name);

/* The world's descriptor for an id or a name, or null. Every call that takes a tw_type accepts
 * it. It lasts as long as the world; a reload may change what it says. */
TW_API const tw_type *tw_type_by_id(tw_context *tw, tw_id id);
TW_API const tw_type *tw_type_by_name(tw_context *tw, const char *name);

/* One more than the highest id in use. */
TW_API tw_id tw_id_limit(tw_context *tw);

/* A component's tw_component_flags; zero for an unknown id. */
TW_API uint32_t tw_component_flags_of(tw_context *tw, tw_id id);

TW_END_DECLS

#endif
