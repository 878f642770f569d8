/* Systems, the phases of a tick, and the schedule. A system's full name is "plugin.name"; where a
 * call takes one, a name without a dot means the caller's own. Since 1.1, "@name" in its
 * place means a group. */
#ifndef TICKWELL_SYSTEMS_H
#define TICKWELL_SYSTEMS_H

#include "queries.h"

/* Put before a system's function to build it for several instruction sets, of which the loader
 * picks the best. The results are the same to the bit. Where that cannot be done it is empty. */
#if defined(__has_attribute) && defined(__x86_64__) && defined(__GLIBC__) && \
    !defined(__SANITIZE_THREAD__) && (!defined(__clang__) || __clang_major__ >= 15)
#if __has_attribute(target_clones)
#define TW_VECTORIZED __attribute__((target_clones("avx2", "default")))
#endif
#endif
#ifndef TW_VECTORIZED
#define TW_VECTORIZED
#endif

TW_BEGIN_DECLS

/* When in a tick a system runs. */
typedef enum tw_phase {
    TW_FIXED = 0,  /* zero or more times a tick, with a constant dt: the simulation */
    TW_INPUT = 1,  /* first, even when paused; only queues inputs and controls the clock */
    TW_UPDATE = 2, /* once a tick, after the fixed steps */
    TW_LATE = 3,   /* after `update` */
    TW_RENDER = 4  /* last; only draws, and writes transient components and local entities */
} tw_phase;

/* For the `flags` of a tw_system_desc. */
enum tw_system_flags {
    /* `run` is called in jobs, on any thread. In a job, plugin state is read-only, a spawn returns
     * null, and it is misuse to emit, to write outside the batch, or to read by handle what the
     * system writes. The system's other callbacks run on the world's thread. */
    TW_PARALLEL = 1,
    TW_DISABLED = 2,     /* it starts switched off */
    TW_SUBMIT_AFTER = 4, /* a submission follows each of its runs */
    /* It reads no entity but its rows, their own trees and the global one, so a world with ghosts
     * need not bring those up to date for it. Since 1.1. */
    TW_OWN_ROWS = 8
};

/* Gets the scratch of each job of a run, in job order, and the system's user data. */
typedef void tw_merge_fn(tw_context *tw, const void *scratch, void *data);

/* A system for tw_register_system. Only the name and one callback are needed. */
typedef struct tw_system_desc {
    uint32_t size;
    tw_phase phase;
    const char *name;
    const char *query; /* if null, `run` gets one empty batch a run */
    tw_batch_fn *run;  /* may be null if another callback is set */
    void *data;
    /* Systems that it precedes and follows, joined by commas. An unknown one fails the load, unless
     * it is marked as optional: "move, ?physics.collide". */
    const char *before;
    const char *after;
    const char *required; /* a query: while nothing matches it, the system does not run */
    tw_batch_fn *begin;   /* with an empty batch, before and after the batches of each run */
    tw_batch_fn *end;
    tw_batch_fn *on_added; /* observers of `query`, which also fire while the system is off */
    tw_batch_fn *on_removed;
    const tw_type *scratch; /* of each job of a parallel system; it starts as the defaults */
    tw_merge_fn *merge;
    uint32_t every;    /* it runs every Nth time that its phase does, with the dt of all N; 1 */
    uint32_t flags;    /* tw_system_flags */
    uint32_t job_rows; /* the fewest rows that are worth a job; 256 */
    uint32_t reserved;
} tw_system_desc;

/* Registers a system, during init only. `run` gets each batch of `query` or, if that is null, one
 * empty batch each time the phase runs. A registration that fails also fails the load. */
TW_API tw_status tw_system(tw_context *tw, const char *name, tw_phase phase, const char *query,
                           tw_batch_fn *run);
TW_API tw_status tw_register_system(tw_context *tw, const tw_system_desc *desc);

/* Systems that are switched, required and ordered together. Since 1.1. */
typedef struct tw_system_group_desc {
    uint32_t size;
    uint32_t flags;       /* TW_DISABLED, or none */
    const char *name;     /* the same for all plugins and for world.ini; case is ignored */
    const char *systems;  /* joined by commas, and marked if optional: "steer, ?motion.move" */
    const char *required; /* a query: while nothing matches it, no member runs */
    const char *before;   /* as for a system, for each member */
    const char *after;
} tw_system_group_desc;

/* Declares a group, or adds to one of that name, during init only. Its systems may be registered
 * later. A name that is still unknown when all plugins have initialised fails the load. Since 1.1.
 */
TW_API tw_status tw_register_system_group(tw_context *tw, const tw_system_group_desc *desc);

/* Like tw_enable_system. A system runs while it and all its groups are on, and keeps its own switch
 * meanwhile. Since 1.1. */
TW_API tw_status tw_enable_system_group(tw_context *tw, const char *name, bool on);

/* Switches a system on or off, from its next turn. The switch is part of the world. TW_BAD_INPUT
 * for an unknown name. Callable where structural changes are, but not in a parallel job. */
TW_API tw_status tw_enable_system(tw_context *tw, const char *name, bool on);

/* Whether the system exists and is switched on, as are all its groups. */
TW_API bool tw_system_enabled(tw_context *tw, const char *name);

/* True in the run that systems whose query names Destroyed get at shutdown. */
TW_API bool tw_is_last_run(tw_context *tw);

/* The running job's scratch, for sums that `merge` collects. Misuse outside a job. */
TW_API void *tw_scratch_type(tw_context *tw, const tw_type *type);
#define tw_scratch(tw, T) TW_CAST(tw_c_##T *, tw_scratch_type(tw, TW_TYPE_OF(T)))

/* A group as it is now. Only the host makes these, and may add fields at the end. Since 1.1. */
typedef struct tw_system_group_info {
    const char *name;
    const char *required; /* null if it has none */
    uint32_t flags;       /* TW_DISABLED while it is off */
    uint32_t reserved;
} tw_system_group_info;

/* The group at `index`, which lasts until the next reload. Null past the last, and before the
 * start. Since 1.1. */
TW_API const tw_system_group_info *tw_system_group_at(tw_context *tw, size_t index);

/* A system as it is scheduled. Only the host makes these, and may add fields at the end. */
typedef struct tw_system_info {
    const char *name; /* "fish.hunt" */
    const char *plugin;
    const char *query; /* null if it has none; likewise `required` */
    const char *required;
    tw_phase phase;
    uint32_t every;
    uint32_t flags; /* tw_system_flags, as they are now; TW_DISABLED also while a group is off */
    uint32_t reserved;
    const tw_system_group_info *const *groups; /* those that it is in. Since 1.1. */
    size_t group_count;
} tw_system_info;

/* The system at `index` in the order of a tick, which lasts until the next reload. Null past the
 * last, and before the start. */
TW_API const tw_system_info *tw_system_at(tw_context *tw, size_t index);

/* "input", "fixed", "update", "late" or "render"; null for any other value. */
TW_API const char *tw_phase_name(tw_phase phase);

TW_END_DECLS

#endif
