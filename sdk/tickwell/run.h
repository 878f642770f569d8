/* What the tickwell command does, for other programs: making worlds from world.ini files, and
 * running them until they end. None of it may be called from a world's callbacks, unless its
 * comment says so. */
#ifndef TICKWELL_RUN_H
#define TICKWELL_RUN_H

#include "embed.h"
#include "scenes.h"

TW_BEGIN_DECLS

/* For the `flags` of a tw_open_desc. */
enum tw_open_flags {
    TW_HEADLESS = 1,         /* the mock stands in for the file's renderer, which is not loaded */
    TW_DISPLAY_OPTIONAL = 2, /* a renderer that finds no display is a warning, not a failure */
    /* Since 1.1: as TW_HEADLESS, but the mock records, and is there only if the file has a
     * renderer.
     */
    TW_MOCK_RENDERER = 4
};

/* The file for tw_world_open, and what overrides it. */
typedef struct tw_open_desc {
    uint32_t size;
    uint32_t flags;   /* tw_open_flags */
    const char *path; /* "world.ini" */
    /* Texts such as "plugin.fish.appetite=2", then a null, in place of what the file says. Their
     * paths are relative to the working folder. */
    const char *const *overrides;
    /* Plugins that are linked into the program, then a null. The file may give them settings. */
    const tw_plugin_desc *const *plugins;
    /* The log, the flags, and the values of the keys that [world] leaves out. */
    const tw_world_desc *world;
} tw_open_desc;

/* Makes the world that a file describes, with its plugins loaded but not initialised. `desc` may be
 * null. On failure `*world` is null, and every problem that could be found has been logged as
 * "file:line: message". */
TW_API tw_status tw_world_open(const tw_open_desc *desc, tw_world **world);

/* Does all of tw_world_start but fire *ready*, so that plugins open no file, socket or window.
 * After TW_OK, tw_world_start does the rest. */
TW_API tw_status tw_world_check(tw_world *world);

/* What a description of a world includes. */
enum tw_describe_flags {
    /* First each plugin's components, fields, settings, systems, queries and subscriptions. */
    TW_DESCRIBE_PLUGINS = 1,
    /* In place of all else, a JSON Schema of the scenes that the world can load. Since 1.1. */
    TW_DESCRIBE_SCHEMA = 2
};

/* Writes the schedule of a checked or started world, for people: a line per system that starts
 * "PHASE PLUGIN.SYSTEM". TW_FAILED if `write` refuses; the run goes on. */
TW_API tw_status tw_world_describe(tw_world *world, uint32_t flags, tw_write_fn *write, void *data);

/* Tells, ahead of a long run, whether a dump or the like could be written to `path`. Changes no
 * file. A refusal has its reason in tw_error, and does not fail the run. Callable from any
 * callback. */
TW_API tw_status tw_check_output(tw_context *tw, const char *path);

/* Writes a file as saves and dumps are written: whole or not at all, through a symbolic link, and
 * keeping its permissions. "-" is stdout. A failure has the path and its reason in tw_error, and
 * does not fail the run. Callable from any callback. Since 1.1. */
TW_API tw_status tw_write_file(tw_context *tw, const char *path, const void *bytes, size_t size);

/* From now on, when the process crashes: writes to the file descriptor which plugin, callback and
 * tick it was, and a backtrace, with source lines if addr2line is installed; then dies by the same
 * signal. It takes over SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP and SIGABRT. A stack overflow is
 * reported on the workers and on the first thread to call this. */
TW_API void tw_report_crashes(int descriptor);

/* Owns worlds, and ticks them in turn on one thread. */
typedef struct tw_runner tw_runner;

/* `index` counts the worlds in the order in which they were opened or added, and `ticks` those that
 * the runner has given this one. Anything but TW_OK ends the run as a failure. */
typedef tw_status tw_runner_fn(void *data, tw_world *world, size_t index, uint64_t ticks);

/* For the `flags` of a tw_runner_desc. */
enum tw_runner_flags {
    TW_UNPACED = 1, /* never wait, and do exactly one fixed step a tick */
    TW_WATCH = 2 /* reload a TW_RELOADABLE world when its file, a plugin's or a scene's changes */
};

/* How worlds are run: for how long, and at what pace. */
typedef struct tw_runner_desc {
    uint32_t size;
    uint32_t flags;       /* tw_runner_flags */
    uint64_t max_ticks;   /* for each world; no limit */
    tw_runner_fn *ticked; /* after each tick that did not fail */
    tw_runner_fn
        *finished; /* after the last tick of a world that has not failed, before shutdown */
    void *data;
} tw_runner_desc;

/* `desc` may be null. Null if it is bad, or without memory or a file descriptor. */
TW_API tw_runner *tw_runner_new(const tw_runner_desc *desc);

/* Frees the runner and its worlds, the newest first. Null is ignored. */
TW_API void tw_runner_free(tw_runner *runner);

/* As tw_world_open, for a world that the runner owns. Its worlds with the same `bus` name share a
 * bus. `world` may be null. */
TW_API tw_status tw_runner_open(tw_runner *runner, const tw_open_desc *desc, tw_world **world);

/* Takes over a world, even on failure. */
TW_API tw_status tw_runner_add(tw_runner *runner, tw_world *world);

/* Starts the worlds that have not started, and ticks each until it quits or has had its ticks, or
 * until a stop or any world's failure; then shuts it down. Unless TW_UNPACED, it sleeps between
 * ticks so that each world keeps real time. Returns the first failure. */
TW_API tw_status tw_runner_run(tw_runner *runner);

/* Ends the run, successfully, after the present tick; one that has not begun gets no tick. But a
 * world that is one of several parts, by tw_share_start, quits and takes one more step, so that the
 * others hear of it. Callable from any callback, any thread and a signal handler. */
TW_API void tw_runner_stop(tw_runner *runner);

/* Has tw_world_reload called for each TW_RELOADABLE world after its next tick. False if there is no
 * such world. Callable from any callback, any thread and a signal handler. */
TW_API bool tw_runner_reload(tw_runner *runner);

TW_END_DECLS

#endif
