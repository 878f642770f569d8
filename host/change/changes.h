/* Everything between a queued change and its observers. Functions that return a status have
 * already failed the run through `calls` if it is not TW_OK. */
#pragma once
#include "base/sorted_list.h"
#include "base/subscription.h"
#include "change/commands.h"
#include "change/debug_hooks.h"
#include "change/departed.h"
#include "change/graveyard.h"
#include "change/pass.h"
#include "change/sparse_observers.h"
#include "watch/watch.h"

#include <tickwell/observers.h>

struct hook;
struct monitor;

typedef ARRAY(struct table *) table_array;

/* Commands for local entities have a queue of their own, and passes of their own, so that the
 * simulation's are the same without them. One queue is in `commands`, `staged` and `watches`, and
 * the other is parked here: see changes_select. */
struct parked_queue {
    struct commands commands;
    table_array staged;
    struct watches watches;
};

struct changes {
    struct store *store;
    struct calls *calls;       /* the main thread's */
    struct commands *commands; /* the main thread's; outside a pass, see changes_commands */
    struct subscriptions *subscriptions;
    struct authors *authors;
    uint32_t max_passes;
    bool strict;
    bool started; /* scopes are resolved, and submissions may run */
    bool closing; /* spawns are dropped */
    bool submitting;
    bool reloading;         /* new subscriptions are not told of existing matches */
    bool is_local;          /* the queue of local entities is selected */
    bool is_repeating;      /* steps that have run before; see changes_repeat */
    size_t kept_local_runs; /* from before that */
    struct parked_queue parked;
    table_array staged;           /* the archetypes with queued spawns, in order of the first */
    struct map sites;             /* a plugin's "file:line" texts to the world's copies */
    struct sorted_list observers; /* in order of delivery */
    uint64_t observers_epoch;
    ARRAY(struct observer *) sparse_observers; /* those whose scope names a sparse component */
    uint64_t sparse_observers_epoch;
    size_t awaiting_existing;
    ARRAY(struct monitor *) monitors;
    ARRAY(struct hook *) hooks;
    size_t tracing_hooks;
    struct hook_calls hook_calls;
    struct departed departed;
    struct graveyard graveyard;
    struct pass pass;
    struct sparse_pass sparse;
    struct crossings crossings;
    struct watches watches;
    uint64_t watched_epoch; /* of the observers, when the watches last learnt which are observed */
    /* Scratch for one observer of TW_MODIFIED. */
    keyed_array modified;
    ARRAY(struct marked_rows) modified_batches;
    uint32_t ticks_since_reclaiming;
    /* Lets a higher layer add to the error about a command on a dead handle. */
    void (*explain_dead)(void *data, tw_entity entity, struct error *error);
    void *explain_data;
    /* If set, is called before each pass, and again once that is applied, ahead of its hooks. */
    void (*watch_pass)(void *data, bool applied);
    void *watch_data;
};

/* Adds what is known of its death to an error about an entity, and returns the error's status. */
static inline tw_status changes_explain_dead(const struct changes *changes, tw_entity entity,
                                             struct error *error)
{
    if (changes->explain_dead)
        changes->explain_dead(changes->explain_data, entity, error);
    return error->status;
}

/* The main thread's commands, with those in the tray counted in. */
static inline struct commands *changes_commands(const struct changes *changes)
{
    return commands_closed(changes->commands);
}

/* The store, for whoever asks who is doomed, or moves the tables that a tray may point into. */
static inline struct store *changes_store(const struct changes *changes)
{
    return changes_commands(changes)->store;
}

static inline bool changes_have_pools(const struct changes *changes)
{
    return changes->store->pools.list.count > 0 && !changes->is_local;
}

static inline bool changes_queued(const struct changes *changes)
{
    return changes->commands->runs.count > 0;
}

/* Runs passes until nothing is queued, or fails at the cap. `*changed` is set if any pass changed
 * an entity. Observers run free of the caller's limits, but may not submit. */
tw_status changes_submit(struct changes *changes, bool *changed);

/* The part in local.c. */

void changes_exchange_queues(struct changes *changes);

/* Selects the queue of local entities or the simulation's, and returns which it was. Whoever
 * selects one puts the other back. */
static inline bool changes_select(struct changes *changes, bool local)
{
    const bool was_local = changes->is_local;

    if (UNLIKELY(local != was_local))
        changes_exchange_queues(changes);
    return was_local;
}

static inline const struct commands *changes_queue_of(const struct changes *changes, bool local)
{
    return local == changes->is_local ? changes->commands : &changes->parked.commands;
}

/* changes_submit for local entities, in a world that has had any. It also deals with those whose
 * parents or targets have died. */
tw_status changes_submit_local(struct changes *changes);

/* While steps are simulated again, whatever is queued for local entities is taken back. */
void changes_repeat(struct changes *changes, bool is_repeating);

/* The calls below queue on the main thread's buffer, for the running author. */

/* The world's copy of a `site`, which outlasts its plugin. Null for null, or without memory. */
const char *changes_copy_site(struct changes *changes, const char *site);
static inline const char *changes_site(struct changes *changes, const char *site)
{
    const char *known = site ? map_get(&changes->sites, (uintptr_t)site) : NULL;

    return LIKELY(known || !site) ? known : changes_copy_site(changes, site);
}

/* Spawns `count` entities of an archetype as consecutive rows of the staging table that it returns,
 * from `*first_row`. The caller fills every column of those rows. Null on failure. */
struct table *changes_spawn(struct changes *changes, struct table *archetype, size_t count,
                            const char *site, uint32_t *first_row);

/* Queues those that are alive and not yet queued, and returns how many they are. */
size_t changes_destroy(struct changes *changes, const tw_entity *entities, size_t count,
                       tw_cause cause, const char *site);

/* Counts commands on dead handles against a run's author; with `strict`, fails the run, unless
 * that is shutting down and has killed them itself. */
void changes_count_dropped(struct changes *changes, const struct run *run);

/* Queues the destruction of every live entity but the global one, queued spawns included. */
void changes_destroy_everything(struct changes *changes, tw_cause cause);

/* Takes back all that was queued since a mark, releasing its values; the handles of its spawns go
 * stale. No submission may lie between. The zeroed mark is the empty buffer. */
struct changes_mark {
    size_t runs;
    size_t parked_runs;
};
struct changes_mark changes_mark(struct changes *changes);
void changes_roll_back(struct changes *changes, struct changes_mark mark);

/* Appends the entities that were spawned since a mark, in order. False without memory. */
bool changes_spawned_since(const struct changes *changes, struct changes_mark mark,
                           entity_array *spawned);

/* For when a plugin's code is about to go: forgets the addresses of its text. */
void changes_forget_sites(struct changes *changes);

void changes_compact(struct changes *changes);
/* After the subscriptions are freed. Releases nothing: roll back and empty the graveyard first. */
void changes_free(struct changes *changes);
