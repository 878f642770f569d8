/* Finding out who did what: the journal, traces, conflicts, leaks and the profile. An aid costs
 * nothing while it is off, and changes no result while it is on. None of this is for a parallel
 * job. A refusal does not fail the run; tw_error has the reason.
 *
 * Each tw_each_ call shows records to `visit`, which may be null, and returns how many there are.
 * `visit` gets the caller's context and `data`, and may read the world but change nothing. Only the
 * host makes records, and may add fields at their end. A record and what it points to last until
 * `visit` returns. */
#ifndef TICKWELL_DIAGNOSE_H
#define TICKWELL_DIAGNOSE_H

#include "observers.h"
#include "scenes.h"

TW_BEGIN_DECLS

/* The aids that a world can have switched on. */
enum tw_diagnostic_flags {
    TW_KEEP_JOURNAL = 1, /* for tw_each_change; errors about dead handles then name the destroyer */
    TW_DETECT_RACES = 2, /* for tw_each_conflict; each new conflict is also logged as a warning */
    TW_WATCH_LEAKS = 4,  /* ages leaks for tw_each_leak, and logs them when the world stops */
    TW_TIME_SYSTEMS = 8, /* for tw_each_timing */
    TW_KEEP_EVENTS = 16, /* for tw_each_event */
    TW_KEEP_CHECKSUMS = 32 /* of the kept steps, for tw_kept_checksum. Since 1.1. */
};

/* Switches aids on, for the rest of the world's life; those that are on already stay as they are.
 * Callable before the start, during init and later. */
TW_API tw_status tw_diagnose(tw_context *tw, uint32_t flags);

/* The tw_diagnostic_flags that are on. */
TW_API uint32_t tw_diagnostics(tw_context *tw);

/* The journal. */

/* What a tw_change did to its entity. */
typedef enum tw_change_kind {
    TW_CHANGE_SPAWN = 1,  /* followed by an add for each of its components */
    TW_CHANGE_ADD = 2,    /* of a component that the entity lacked */
    TW_CHANGE_REMOVE = 3, /* of a component that it had */
    TW_CHANGE_DESTROY = 4 /* after a remove for each component that it lost */
} tw_change_kind;

/* One part of the net effect of a submission on one entity. */
typedef struct tw_change {
    tw_change_kind kind;
    tw_cause cause;
    tw_entity entity;
    uint64_t tick;
    uint64_t step;
    const char *component; /* null for a spawn and a destroy */
    /* Who queued it and, if that is an observer, whose change that was called for, and so on back
     * to a system. Only the first has a site. There is at least one. */
    const tw_origin *chain;
    size_t chain_length;
} tw_change;

/* Gets one change, which lasts until it returns. */
typedef void tw_change_fn(tw_context *tw, const tw_change *change, void *data);

/* Switches the journal on, and makes it keep the newest `capacity` changes instead of 65536. */
TW_API tw_status tw_set_journal_capacity(tw_context *tw, size_t capacity);

/* The journal's changes to one entity, dead or alive, or to all if it is null; oldest first. A
 * restore forgets those that it takes back. */
TW_API size_t tw_each_change(tw_context *tw, tw_entity entity, tw_change_fn *visit, void *data);

/* Switches the journal on, and logs each add and remove of "Component" as it is applied. With
 * "Component.field" it also logs each change of that field's value; "Body.pos" stands for all of
 * "Body.pos.x" and "Body.pos.y". TW_BAD_INPUT, with a suggestion, for an unknown name. One that is
 * given before the start is checked once the scenes are loaded, and if unknown fails the start. */
TW_API tw_status tw_trace(tw_context *tw, const char *subject);

/* Races. */

/* What the two systems of a tw_conflict both touch. */
typedef enum tw_conflict_kind {
    TW_CONFLICT_FIELD = 1,    /* both changed one field, buffer or switch of one entity */
    TW_CONFLICT_EVENT = 2,    /* both sent one event to one entity */
    TW_CONFLICT_RENDERER = 3, /* both set one object of the renderer */
    TW_CONFLICT_READ_ONLY = 4 /* one wrote to a value that it had asked only to read */
} tw_conflict_kind;

/* What two systems that no `before` or `after` relates did in one step or tick. Since 1.1,
 * also what two plugins' handlers or observers of one priority did in one delivery. */
typedef struct tw_conflict {
    tw_conflict_kind kind;
    uint32_t reserved;
    const char *first;   /* the one that ran first, such as "fish.hunt" */
    const char *second;  /* null for TW_CONFLICT_READ_ONLY */
    const char *subject; /* "Position.x", "damage.fire", "camera" */
    tw_entity entity;    /* where it was first seen; null for the renderer */
    uint64_t tick;       /* when it was first seen */
    uint64_t count;      /* how often it has been seen, on any entity */
} tw_conflict;

/* Gets one conflict, which lasts until it returns. */
typedef void tw_conflict_fn(tw_context *tw, const tw_conflict *conflict, void *data);

/* The conflicts so far, in order of discovery: one per subject and pair of systems. */
TW_API size_t tw_each_conflict(tw_context *tw, tw_conflict_fn *visit, void *data);

/* Leaks. */

/* What a tw_leak left behind. */
typedef enum tw_leak_kind {
    TW_LEAK_TOMBSTONES = 1,   /* `subject` is a cleanup component that keeps them */
    TW_LEAK_DEAD_HANDLES = 2, /* `subject` is the field that holds them: "Hunter.prey" */
    TW_LEAK_DROPPED = 3       /* `subject` is the author of commands on dead handles */
} tw_leak_kind;

/* All the leaks of one kind and subject. */
typedef struct tw_leak {
    tw_leak_kind kind;
    uint32_t reserved;
    const char *subject;
    uint64_t count;
    tw_entity entity; /* an example: a tombstone, or the holder of a dead handle; else null */
    tw_entity dead;   /* that tombstone, or that dead handle; else null */
} tw_leak;

/* Gets one leak, which lasts until it returns. */
typedef void tw_leak_fn(tw_context *tw, const tw_leak *leak, void *data);

/* Looks through the world now, with no aid needed if `steps` is zero. Otherwise a tombstone or a
 * dead handle counts only if TW_WATCH_LEAKS, which looks at least every eighth step, saw it dead
 * that many steps ago or more. */
TW_API size_t tw_each_leak(tw_context *tw, uint64_t steps, tw_leak_fn *visit, void *data);

/* Logs those leaks as warnings, and returns how many there are. */
TW_API size_t tw_log_leaks(tw_context *tw, uint64_t steps);

/* The profile. */

/* The wall-clock time of one system. */
typedef struct tw_timing {
    const char *system;  /* "fish.hunt" */
    uint64_t runs;       /* since timing began */
    double total;        /* in seconds, as are the others */
    double longest;      /* of any one run */
    const float *recent; /* its latest runs, oldest first, at most 120 */
    size_t recent_count;
    double per_tick; /* its mean share of the latest 120 ticks, run in them or not. Since 1.1. */
} tw_timing;

/* Gets one timing, which lasts until it returns. */
typedef void tw_timing_fn(tw_context *tw, const tw_timing *timing, void *data);

/* The times of each system, in the order of tw_system_at. None while TW_TIME_SYSTEMS is off. */
TW_API size_t tw_each_timing(tw_context *tw, tw_timing_fn *visit, void *data);

/* Writes those times as a table for people, the slowest first. TW_FAILED if `write` refuses. */
TW_API tw_status tw_write_timings(tw_context *tw, tw_write_fn *write, void *data);

/* Switches TW_TIME_SYSTEMS on, and streams Chrome trace events for a file, which appears whole at
 * tw_finish_profile, or when the world is freed, or not at all. TW_BAD_INPUT if the path cannot be
 * written or a profile is running. */
TW_API tw_status tw_start_profile(tw_context *tw, const char *path);

/* Puts the file in place. TW_FAILED if it could not be written; TW_BAD_INPUT if none is running. */
TW_API tw_status tw_finish_profile(tw_context *tw);

TW_END_DECLS

#endif
