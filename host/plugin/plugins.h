/* The plugins of a world: their descriptors, their state and their order. */
#pragma once
#include "context/world.h"
#include "plugin/settings.h"

#include <tickwell/introspect.h>

struct library;

enum plugin_stage {
    PLUGIN_ADDED,
    PLUGIN_INITIALISING,
    PLUGIN_LIVE,
    PLUGIN_FAILED, /* its init failed, or never ran for want of another plugin */
    PLUGIN_SHUTTING_DOWN,
    PLUGIN_SHUT_DOWN
};

struct plugin {
    const char *name;        /* lasts as long as the world */
    const char *origin;      /* "world.ini:7", or null; likewise */
    tw_plugin_desc desc;     /* points into the code; zeroed once that is closed */
    struct library *library; /* null for one that is linked into the program */
    tw_context *context;     /* has the owner, the state and the state's layout */
    enum plugin_stage stage;
    ARRAY(struct asked_setting) asked; /* by its last init, in order */
    ARRAY(void *) answers;             /* the text that the last init was given */
    ARRAY(const char *) local_keys;    /* those of tw_config_local */
    bool is_local;
    uint64_t turn; /* among subscribers, for what its later inits subscribe */
    bool reloading;
    void *handed_over;
    size_t handed_over_bytes;
};

typedef ARRAY(struct plugin *) plugin_array;

struct reload_report {
    tw_reload_info info;
    struct error outcome; /* holds its message */
};

/* Sets world->plugins. False without memory; plugins_free is right either way. */
bool plugins_create(tw_world *world);
/* Called after tw_world_shutdown. Frees the plugins' states. */
void plugins_free(tw_world *world);

/* Checks a descriptor and copies it. TW_BAD_INPUT says what is wrong, but not where it is from. */
tw_status plugin_read_descriptor(tw_plugin_desc *copy, const tw_plugin_desc *desc,
                                 struct error *error);

/* Adds a plugin before the start, and on success takes over its library. That and `origin` may be
 * null. */
tw_status plugins_add(tw_world *world, const tw_plugin_desc *desc, struct library *library,
                      const char *origin, struct error *error);

/* For a plugin that a reload may add: the record that its name had before, or a new one. It has no
 * code and is not listed. Null without memory. */
struct plugin *plugins_record_for(tw_world *world, const char *name, const char *origin);

/* Makes `list` the loaded plugins, and leaves in it those that were. */
void plugins_exchange_list(tw_world *world, plugin_array *list);

/* Gives a plugin the fresh state that its descriptor asks for. Without memory it has none. */
bool plugin_make_state(struct plugin *plugin);

void plugin_forget_hand_over(struct plugin *plugin);

/* Ends the host's use of a plugin's descriptor, and closes its code. */
void plugin_close(struct plugin *plugin);

/* Puts the plugin's origin and name before a message. */
tw_status plugin_blame(const struct plugin *plugin, struct error *error);

/* The state of `holder` if `type` describes it; otherwise scratch, after reporting misuse. */
void *plugin_checked_state(tw_context *tw, const tw_context *holder, const tw_type *type,
                           const char *call);

/* The plugins in the order added; from the start on, in the order of initialisation. */
size_t plugins_count(const tw_world *world);
struct plugin *plugins_at(const tw_world *world, size_t index);

/* The settings in force, to be filled before the start; and those that tw_world_set has given
 * since, for the next reload. */
struct settings *plugins_settings(const tw_world *world);
struct settings *plugins_next_settings(const tw_world *world);

struct reload_report *plugins_latest_reload(const tw_world *world);

/* Whether every plugin that was asked for could be loaded. */
bool plugins_all_found(const tw_world *world);

/* By name, ignoring case; null if there is none. */
struct plugin *plugins_find(const tw_world *world, const char *name);

/* Whether a plugin of that name was asked for but could not be loaded. */
bool plugins_is_missing(const tw_world *world, const char *name);

/* Appends the nearest plugin's name to an error about an unknown one. */
tw_status plugins_suggest(const tw_world *world, const char *name, struct error *error);

/* The plugin that has an owner's id; `host` for HOST_OWNER. */
struct plugin *plugins_owner(const tw_world *world, owner_id owner);

/* An owner's place in the order of initialisation, which a reload keeps: the host is 0. */
size_t plugins_rank(const tw_world *world, owner_id owner);

/* To catch writes to state from parallel jobs: take this before the jobs of a system start and
 * again when they have ended. It covers the context's state and that of the services it uses. */
uint64_t plugins_state_digest(const tw_context *tw);
