/* Recording a run, running it again, and finding where two runs part. */
#ifndef TICKWELL_REPLAY_H
#define TICKWELL_REPLAY_H

#include "run.h"

TW_BEGIN_DECLS

/* Records a started world from now on; only between ticks, outside any callback. An old file stays
 * until the start is written, and from then on each step is written as it ends. A refusal has its
 * reason in tw_error and does not fail the run; a write that fails later does. */
TW_API tw_status tw_start_recording(tw_context *tw, const char *path);

/* Marks the recording as complete and closes it, as freeing the world would; only outside any
 * callback. TW_OK if there is none. A failure has its reason in tw_error. */
TW_API tw_status tw_finish_recording(tw_context *tw);

/* From the next tick on, keeps a recording in memory, beside any in a file. It holds the last 1,800
 * steps or ticks at least, and twice that at most. Callable during init and later, but not in a
 * parallel job; a replay ignores it. Since 1.1. */
TW_API tw_status tw_keep_recording(tw_context *tw);

/* Writes that recording, up to the last whole step, whole or not at all. Callable from any callback
 * but a job, also after a failure. A refusal has its reason in tw_error. Since 1.1. */
TW_API tw_status tw_save_recording(tw_context *tw, const char *path);

/* Gets the `data` that was given. The texts last until it returns; it may not call the SDK. */
typedef void tw_assumption_fn(void *data, const char *subject, const char *value);

/* Shows all that two started worlds must agree on, beside their code and a snapshot, to take the
 * same steps: the seed and rate, the plugins with their versions and order, every setting that they
 * read but the local ones, the layouts, and the fixed schedule. Subjects are unique, and both texts
 * are for people: "world.seed" and "7". Not in a parallel job. Since 1.1. */
TW_API tw_status tw_each_assumption(tw_context *tw, tw_assumption_fn *visit, void *data);

/* Reads a recording for tw_world_replay, and has the world start from it in TW_MODE_REPLAY instead
 * of loading scenes. Only before the start, and for the context of the program that owns the world.
 * TW_BAD_INPUT, with the reason in tw_error, if it is damaged or from a newer Tickwell. */
TW_API tw_status tw_set_replay_file(tw_context *tw, const char *path);

/* tw_world_open and then tw_set_replay_file, with every problem logged. Those overrides of the
 * recorded run that cannot name a file apply too, unless `desc` has one for the same key. */
TW_API tw_status tw_world_open_replay(const tw_open_desc *desc, const char *recording,
                                      tw_world **world);

/* Called after each tick of long work, which ends there, with success, if it returns false. */
typedef bool tw_progress_fn(void *data, uint64_t done, uint64_t total);

/* For the `flags` of a tw_replay_desc. */
enum tw_replay_flags {
    TW_REPLAY_FROM = 1, /* start at the last snapshot that has at most `from` steps done */
    TW_REPLAY_UNTIL = 2 /* stop as soon as tw_step_number is `until` */
};

/* The options of tw_world_replay. */
typedef struct tw_replay_desc {
    uint32_t size;
    uint32_t flags; /* tw_replay_flags */
    uint64_t from;
    uint64_t until;
    tw_progress_fn *progress; /* counts steps */
    void *data;
} tw_replay_desc;

/* Starts the world if need be, and runs the recording that was set, without `input` and `render`
 * systems, checking each step. `desc` may be null. A desync ends it with that tick and gives
 * TW_FAILED, but does not fail the run, so the world can be dumped. TW_BAD_INPUT if the recording
 * does not fit the world or `desc`. Each reason is logged, and is in tw_error unless the run has
 * failed. Not from a callback. */
TW_API tw_status tw_world_replay(tw_world *world, const tw_replay_desc *desc);

/* Where two runs part. No text is null, and all lasts until the callback returns. Only the host
 * makes these, and may add fields at the end. */
typedef struct tw_difference {
    uint64_t tick;      /* as tw_tick_number gave during it */
    const char *system; /* "fish.hunt", or "" if no one system can be named */
    const char *moment; /* for people: "in system fish.hunt", "at the start", ... */
    tw_entity entity;   /* null for plugin state */
    const char *entity_name;
    /* Or "(entities)", "(names)" or "(parents)"; for plugin state, the plugin's name. */
    const char *component;
    const char *field; /* "x", or "[2].x" in a buffer; "" if it is not a field that differs */
    const char *first; /* the two values: JSON, or a word such as "absent" */
    const char *second;
} tw_difference;

/* Gets the `data` of the tw_compare_desc. */
typedef void tw_difference_fn(void *data, const tw_difference *difference);

/* The options of tw_world_compare. */
typedef struct tw_compare_desc {
    uint32_t size;
    uint32_t reserved;
    uint64_t ticks;           /* at most; no limit */
    tw_difference_fn *found;  /* called at most once */
    tw_progress_fn *progress; /* counts ticks */
    void *data;
} tw_compare_desc;

/* Steps two started worlds in turn until they differ or one quits. Make them TW_RELOADABLE, or a
 * plugin file that both load has one set of static variables. If `second` is null, runs each tick
 * of `first` twice from a snapshot. `desc` may be null. TW_FAILED after a difference, which fails
 * neither run; any other failure is logged. Not from a callback. */
TW_API tw_status tw_world_compare(tw_world *first, tw_world *second, const tw_compare_desc *desc);

TW_END_DECLS

#endif
