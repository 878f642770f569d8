/* What makes a shared object a plugin: its descriptor, state, settings and services. */
#ifndef TICKWELL_PLUGIN_H
#define TICKWELL_PLUGIN_H

#include "reflect.h"

TW_BEGIN_DECLS

/* What the host learns of a plugin before it runs any of its code. */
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

/* Defines the plugin, at file scope in one source file. `State` is a type of TW_TYPE or
 * TW_OPAQUE_TYPE; the general form takes its descriptor, or null. */
#define TW_PLUGIN_FULL(name, version, state, init, shutdown, needs) \
    const tw_plugin_desc tickwell_plugin = {                        \
        sizeof(tw_plugin_desc), TW_SDK_VERSION, name, version, state, init, shutdown, needs}
#define TW_PLUGIN(name, version, State, init, shutdown) \
    TW_PLUGIN_FULL(name, version, TW_TYPE_OF(State), init, shutdown, TW_NULL)
#define TW_STATELESS_PLUGIN(name, version, init, shutdown) \
    TW_PLUGIN_FULL(name, version, TW_NULL, init, shutdown, TW_NULL)

/* The same for a plugin that requires others: `TW_PLUGIN_NEEDS(..., "motion, spatial");` */
#define TW_PLUGIN_NEEDS(name, version, State, init, shutdown, needs) \
    TW_PLUGIN_FULL(name, version, TW_TYPE_OF(State), init, shutdown, needs)
#define TW_STATELESS_PLUGIN_NEEDS(name, version, init, shutdown, needs) \
    TW_PLUGIN_FULL(name, version, TW_NULL, init, shutdown, needs)

/* The plugin's state in this world, which starts as the type's defaults and stays at one address
 * from init to shutdown. Its listed fields are part of the world; the others are the plugin's own.
 * Read-only in a parallel job. */
TW_API void *tw_state_type(tw_context *tw, const tw_type *type);
#define tw_state(tw, T) TW_CAST(tw_c_##T *, tw_state_type(tw, TW_TYPE_OF(T)))

/* Settings, from the plugin's section, are read during init only. Keys ignore case. An absent key
 * gives `fallback`. So does a bad value, which fails the load with its file and line, as does a key
 * that init never asks for. The host owns returned text, which lasts until the plugin's shutdown
 * has returned. */
TW_API double tw_config_number(tw_context *tw, const char *key, double fallback);
TW_API int64_t tw_config_integer(tw_context *tw, const char *key, int64_t fallback);
/* true, yes, on or 1; false, no, off or 0. */
TW_API bool tw_config_boolean(tw_context *tw, const char *key, bool fallback);
/* `fallback` may be null. */
TW_API const char *tw_config_text(tw_context *tw, const char *key, const char *fallback);

/* As tw_config_number and tw_config_integer, but a value below `least` or above `most` is a bad
 * one, whose error gives the range. An infinity, INT64_MIN or INT64_MAX leaves that end open.
 * `fallback` is not checked, so one outside the range can stand for "not given". A range that holds
 * no value is misuse. */
TW_API double tw_config_number_between(tw_context *tw, const char *key, double fallback,
                                       double least, double most);
TW_API int64_t tw_config_integer_between(tw_context *tw, const char *key, int64_t fallback,
                                         int64_t least, int64_t most);

/* A path that can be opened as it is: a relative one is joined to the folder of the file that set
 * it, and a relative `fallback` to the world's. Null if it is empty, or absent with no fallback. */
TW_API const char *tw_config_path(tw_context *tw, const char *key, const char *fallback);

/* The trimmed items between commas that are not in quotes, then a null; never null itself.
 * `fallback` is in the same form, as in "red, green", or null for no items. `count` may be null. */
TW_API const char *const *tw_config_list(tw_context *tw, const char *key, const char *fallback,
                                         size_t *count);

/* Whether the key was given. This does not count as asking for it. */
TW_API bool tw_config_has(tw_context *tw, const char *key);

/* The keys that were given, in the file's order and then the overrides', then a null; never null
 * itself. This does not count as asking for them. `count` may be null. Since 1.1. */
TW_API const char *const *tw_config_keys(tw_context *tw, size_t *count);

/* For "did you mean": the one of `count` words that `word` could be a misspelling of, as the host
 * judges in its own messages; null if there is none. Callable from any thread. Since 1.1. */
TW_API const char *tw_suggest(const char *word, const char *const *words, size_t count);

/* Says that a setting does not steer the simulation, so that peers may differ in it and recordings
 * do not compare it. A null key says so of all the plugin's settings, and of its being loaded.
 * Since 1.1. */
TW_API void tw_config_local(tw_context *tw, const char *key);

/* Fails the load with the setting's file, line and value, and a reason such as "must be above 0".
 * Init may go on, to find more problems, or return the TW_BAD_INPUT that this returns. Since 1.1 it
 * may also be called later, for what init could not know, and then fails the run. */
TW_API tw_status tw_config_reject(tw_context *tw, const char *key, const char *format, ...)
    TW_PRINTF(3, 4);

/* Whether a plugin of that name is loaded in the world, initialised yet or not. Since 1.1. */
TW_API bool tw_has_plugin(tw_context *tw, const char *name);

/* Offers other plugins a struct of function pointers, of at most 4096 bytes, during init only.
 * Within a version the struct may only grow at its end; a plugin may offer several versions. By
 * convention each function takes the caller's context and then the table. A failure fails the load.
 */
TW_API tw_status tw_offer_service(tw_context *tw, const char *name, uint32_t version,
                                  const void *table, size_t bytes);
#define tw_offer(tw, name, version, table) \
    tw_offer_service(tw, name, version, table, sizeof *(table))

/* The host's copy of a service's table, of at least `bytes`. Keep the pointer, and call through it
 * from any callback or job: a reload of the provider updates the table in place. The provider must
 * have initialised, so name it in `needs`. Null, failing the load or the run, if there is no such
 * service. Not in a parallel job. */
TW_API const void *tw_use_service(tw_context *tw, const char *name, uint32_t version, size_t bytes);
#define tw_use(tw, name, version, Table) \
    TW_CAST(const Table *, tw_use_service(tw, name, version, sizeof(Table)))

/* The same for a service that the plugin can do without: null is no failure. */
TW_API const void *tw_find_service(tw_context *tw, const char *name, uint32_t version,
                                   size_t bytes);

/* For a service's functions: the state of the plugin that offers `table`, given the caller's
 * context and the table that it called through. Read-only in a parallel job. */
TW_API void *tw_provider_state_type(tw_context *tw, const void *table, const tw_type *type);
#define tw_provider_state(tw, table, T) \
    TW_CAST(tw_c_##T *, tw_provider_state_type(tw, table, TW_TYPE_OF(T)))

/* The provider's own context, for what it should own, such as a subscription or a query. Not in a
 * parallel job: read the world through the caller's context there. */
TW_API tw_context *tw_provider(tw_context *tw, const void *table);

/* Asks for what tw_world_reload does, at the end of this tick or, between ticks, of the next; the
 * outcome is logged. TW_BAD_INPUT if the world cannot reload. Not in a parallel job. */
TW_API tw_status tw_request_reload(tw_context *tw, const char *plugins);

/* True in a shutdown that a reload will follow, and in the init that follows it. That init sees no
 * entities; when it has returned, they and the listed state are put back, in place of any that it
 * spawned or set, and *ready* fires. */
TW_API bool tw_is_reloading(tw_context *tw);

/* In the shutdown of a reload: leaves a copy of `block` for the next init, as for a socket or a
 * window. It must not point into the plugin's code or constants. A second call replaces it. */
TW_API tw_status tw_hand_over(tw_context *tw, const void *block, size_t bytes);

/* In the init of a reload: the block that was handed over and its size, or null and zero. It lasts
 * until init returns. If the reload fails, the old code's init is given the block in its turn, so
 * an init that fails must leave what the block names open. `bytes` may be null. */
TW_API const void *tw_take_over(tw_context *tw, size_t *bytes);

TW_END_DECLS

#endif
