/* What makes a shared object a plugin: its descriptor, its state and its settings. */
#ifndef TICKWELL_PLUGIN_H
#define TICKWELL_PLUGIN_H

#include "reflect.h"

TW_BEGIN_DECLS

typedef struct tw_plugin_desc {
    uint32_t size;
    uint32_t sdk_version; /* TW_SDK_VERSION */
    const char *name;
    const char *version;
    const tw_type *state; /* null for a stateless plugin */
    /* Registers types, systems and subscriptions. If it fails, nothing that it registered remains
     * and `shutdown` is not called. */
    tw_status (*init)(tw_context *tw);
    /* Disposes the plugin's subscriptions and frees what it holds. May be null. */
    void (*shutdown)(tw_context *tw);
    const char *needs; /* the plugins that must initialise first, joined by commas; may be null */
} tw_plugin_desc;

/* The one symbol that a plugin exports, defined by one of the macros below. */
extern __attribute__((visibility("default"))) const tw_plugin_desc tickwell_plugin;

#define TW_PLUGIN_FULL(name, version, state, init, shutdown, needs) \
    const tw_plugin_desc tickwell_plugin = {                        \
        sizeof(tw_plugin_desc), TW_SDK_VERSION, name, version, state, init, shutdown, needs}
#define TW_PLUGIN(name, version, State, init, shutdown) \
    TW_PLUGIN_FULL(name, version, TW_TYPE_OF(State), init, shutdown, TW_NULL)
#define TW_STATELESS_PLUGIN(name, version, init, shutdown) \
    TW_PLUGIN_FULL(name, version, TW_NULL, init, shutdown, TW_NULL)

/* The plugin's state in this world, which starts as the type's defaults. Its listed fields are part
 * of the world; the others are the plugin's own. Read-only in a parallel job. */
TW_API void *tw_state_type(tw_context *tw, const tw_type *type);
#define tw_state(tw, T) TW_CAST(tw_c_##T *, tw_state_type(tw, TW_TYPE_OF(T)))

/* A setting from the plugin's section, read during init. A bad value fails the load. */
TW_API double tw_config_number(tw_context *tw, const char *key, double fallback);

TW_END_DECLS

#endif
