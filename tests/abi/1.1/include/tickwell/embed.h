/* For programs that own a world: create it, add plugins, start, tick, destroy. */
#ifndef TICKWELL_EMBED_H
#define TICKWELL_EMBED_H

#include "../tickwell.h"

TW_BEGIN_DECLS

/* Entities, plugins, a schedule and a clock. Whoever makes one frees it, with tw_world_free. */
typedef struct tw_world tw_world;

/* Gets one line, with control characters escaped. `source` is a plugin's name, or null for the
 * host. Calls for one world never overlap, but may come from its worker threads. */
typedef void tw_log_fn(void *data, tw_log_level level, const char *source, const char *message);

/* The options of tw_world_new. A field's comment ends with its default. */
typedef struct tw_world_desc {
    uint32_t size;
    tw_log_level log_level; /* the least level that reaches the sink */
    tw_log_fn *log;         /* by default, lines go to stderr */
    void *log_data;
    double fixed_rate; /* steps a second; 60 */
    uint64_t seed;
    uint32_t max_catch_up;              /* steps a tick; 8 */
    uint32_t max_submission_iterations; /* passes a submission; 10 */
    uint32_t threads;                   /* 1 */
    uint32_t flags;                     /* tw_world_flags */
} tw_world_desc;

/* For the `flags` of a tw_world_desc. */
enum tw_world_flags {
    TW_STRICT = 1,    /* dropped commands, and results that depend on frame times, fail the run */
    TW_RELOADABLE = 2 /* allows reloads; plugins run from private copies of their files */
};

/* Makes an empty world; `desc` may be null. Null on failure, with the reason in the log. */
TW_API tw_world *tw_world_new(const tw_world_desc *desc);

/* Shuts the world down if it has not been, and frees it. Null is ignored. */
TW_API void tw_world_free(tw_world *world);

/* The program's own context, named "host". Until the start it may register as an init does. */
TW_API tw_context *tw_world_context(tw_world *world);

/* Adds a plugin that is linked into the program, to be initialised at the start. A plugin that is
 * refused, here or below, gives TW_BAD_INPUT and leaves the world as it was. */
TW_API tw_status tw_world_add_plugin(tw_world *world, const tw_plugin_desc *plugin);

/* Adds a plugin from a shared object. `plugin` is its path if it has a slash or ends in ".so";
 * otherwise its name, and NAME.so is looked for in the folders added below, in those of
 * TICKWELL_PLUGIN_PATH, and in the installed plugin folder. */
TW_API tw_status tw_world_load_plugin(tw_world *world, const char *plugin);
TW_API tw_status tw_world_add_plugin_folder(tw_world *world, const char *folder);

/* Gives a plugin a setting, written as in world.ini, in place of any earlier value. Paths are
 * relative to the working folder. After the start, it waits for the next reload, and is forgotten
 * if that is refused. */
TW_API tw_status tw_world_set(tw_world *world, const char *plugin, const char *key,
                              const char *value);

/* Reads the world's file again if it has one. Reloads together the plugins whose files or settings
 * have changed, and also those in `plugins`: names joined by commas, or null. The world must be
 * TW_RELOADABLE. All or nothing: after TW_BAD_INPUT the old code runs on untouched data, with its
 * old settings, and the run goes on. Called during a tick, it returns TW_OK and reloads when the
 * tick ends. Between ticks it is refused while the program has an iteration open.
 *
 * Since 1.1 it loads and unloads the plugins whose sections have come or gone, and then applies the
 * edits to each loaded scene's file, whole or not at all. A scene that is refused is logged, and
 * gives TW_BAD_INPUT if there was nothing else to reload. */
TW_API tw_status tw_world_reload(tw_world *world, const char *plugins);

/* Initialises the plugins, builds the schedule, loads the scenes, submits and fires *ready*. Logs
 * every problem that it finds; after a failure the world can only be shut down and freed. */
TW_API tw_status tw_world_start(tw_world *world);

/* Runs one tick for `dt` seconds of real time, or one with exactly one fixed step. While the clock
 * is paused neither takes a step, but for tw_single_step. Once the run has failed they do nothing
 * and return the failure. */
TW_API tw_status tw_world_tick(tw_world *world, double dt);
TW_API tw_status tw_world_step(tw_world *world);

/* Destroys all entities and shuts the plugins down. Returns the run's failure, if it had one.
 * Callable at any stage and more than once, but not from a callback. */
TW_API tw_status tw_world_shutdown(tw_world *world);

/* The functions for tw_set_allocator. Each gets `data` first. */
typedef struct tw_allocator {
    uint32_t size;
    uint32_t reserved;
    void *data;
    /* As aligned_alloc, realloc and free, from any thread. A size is never zero. `resize` gets only
     * null and its own blocks; `release` gets the blocks of both. */
    void *(*allocate)(void *data, size_t alignment, size_t bytes);
    void *(*resize)(void *data, void *block, size_t bytes);
    void (*release)(void *data, void *block);
} tw_allocator;

/* Replaces the allocator of the whole library, while nothing that it allocated exists. Null
 * restores the C library's. TW_MISUSE if the descriptor lacks a function. */
TW_API tw_status tw_set_allocator(const tw_allocator *allocator);

TW_END_DECLS

#endif
