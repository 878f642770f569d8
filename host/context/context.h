/* Contexts, and the per-thread state behind them. */
#pragma once
#include "change/commands.h"
#include "loop/workers.h"
#include "store/cursor.h"

#include <tickwell/observers.h>

enum { RECENT_TYPE_BITS = 7 };

/* The last spawn's parts, resolved, so that a loop of like spawns resolves them once. It holds
 * while the tray is open for spawns. */
struct spawn_memory {
    struct table *staging;
    entity_record first_place; /* the record of the tray's first spawn, less its generation */
    /* If they reuse handles and have no switches, as most do: where the free handles ended. */
    const tw_entity *free_end;
    const struct column *columns[TW_TRAY_PARTS_];
};

/* The descriptor last seen among those whose addresses share a hash. */
struct recent_type {
    const tw_type *descriptor;
    struct type *type;
};

struct open_cursor {
    struct cursor cursor;
    uint64_t frame; /* the serial of the callback that opened it */
    bool open;
};

/* What tw_shuffled has lent to a callback. */
struct shuffle {
    const tw_query *query; /* only to compare addresses with */
    uint64_t frame;        /* the serial of the callback */
    ARRAY(tw_entity) entities;
};

struct retired_buffer {
    const struct type *type;
    struct buffer buffer;
};

/* Values that were copied for a batch, as its rows do not hold them. */
struct gathered {
    uint64_t frame; /* the serial of the callback that has them */
    const tw_batch *batch;
    const void *what; /* tells the arrays of one batch apart */
    byte_array values;
};

struct job;

/* What one thread of execution needs. All plugins' contexts share the world's main thread state,
 * which keeps their commands in one order; each job of a parallel system has a thread state of its
 * own. */
struct thread_state {
    tw_shortcuts_ shortcuts; /* first, where the SDK's inline code looks for them */
    struct store *store;
    struct commands commands;
    struct map types; /* descriptor addresses to types */
    struct recent_type recent[1 << RECENT_TYPE_BITS];
    struct spawn_memory spawn;
    ARRAY(struct open_cursor *) cursors;
    const struct open_cursor *plain_cursor; /* the last to move, if cursor_next_whole serves it */
    ARRAY(void *) scratch;                  /* handed out by misused accessors */
    size_t scratch_size;
    ARRAY(struct gathered) gathered;
    ARRAY(struct shuffle) shuffles;
    ARRAY(struct retired_buffer) retired; /* outgrown in a job, until its commands are merged */
    /* Set while a job runs: the system's query, and the view of the rows that the job was given. */
    const struct view *job_view;
    struct job *job;
    /* For a job: the world's own, the pool that runs it, and which of its threads does. */
    struct thread_state *main;
    struct workers *workers;
    uint32_t worker;
    struct error error; /* why the last call was refused */
    struct calls calls;
};

struct tw_context {
    struct thread_state *thread; /* first, likewise */
    struct readers readers;      /* and second */
    struct tw_world *world;
    struct author *author; /* the plugin acting outside its systems and handlers; has the owner */
    void *state;
    const tw_type *state_layout;     /* the host's copy; null for a stateless plugin */
    const tw_type *state_descriptor; /* the plugin's own, only to compare addresses with */
    uint64_t hold; /* one more than the step at which it holds the clock, or zero */
};

/* Makes a job's context stand for a plugin's. It keeps its own thread state and readers. */
static inline void context_stand_for(tw_context *job, const tw_context *plugin)
{
    memcpy(&job->world, &plugin->world, sizeof *job - offsetof(tw_context, world));
}

/* For a zeroed thread state. A job's thread state runs all its callbacks in frames limited by
 * IN_JOB. */
void thread_init(struct thread_state *thread, struct store *store, struct logger *logger,
                 struct author *root);
void thread_free(struct thread_state *thread);

/* Forgets all descriptor addresses; needed before a plugin's code goes or a layout changes. */
void thread_forget_types(struct thread_state *thread);

struct type *thread_look_up_type(struct thread_state *thread, const tw_type *descriptor,
                                 const char *call);

static inline size_t descriptor_hash(const tw_type *descriptor)
{
    return (uint32_t)(uintptr_t)descriptor * 0x61C88647U >> (32 - RECENT_TYPE_BITS);
}

/* The type for a descriptor. Null, after reporting the misuse, if none of that name and layout is
 * registered. */
static inline struct type *thread_type(struct thread_state *thread, const tw_type *descriptor,
                                       const char *call)
{
    const struct recent_type *recent = &thread->recent[descriptor_hash(descriptor)];

    return LIKELY(recent->descriptor == descriptor) ? recent->type
                                                    : thread_look_up_type(thread, descriptor, call);
}

/* Zeroed memory for a misused accessor to return, which lasts as long as the thread state. */
void *thread_scratch(struct thread_state *thread, size_t count, size_t size);

/* Room for `size` bytes that lasts as long as the running callback, or until it is asked for again
 * with the same `batch` and `what`. Null, after failing the run, without memory. */
char *thread_gathering(struct thread_state *thread, const tw_batch *batch, const void *what,
                       size_t size, const char *call);

/* The commands that the thread state has queued, with those in the tray counted in. */
static inline struct commands *thread_commands(struct thread_state *thread)
{
    return commands_closed(&thread->commands);
}

/* The entity, or null if it is local and the running callback cannot see it. */
static inline tw_entity thread_sight(const struct thread_state *thread, tw_entity entity)
{
    if (LIKELY(!index_is_local(entity.index)) || calls_see_locals(&thread->calls))
        return entity;

    const struct table *table =
        store_table_of(thread->store, entities_find(&thread->store->entities, entity));
    return table->home != table ? entity : (tw_entity){0};
}

/* Which of the limits forbids structural changes to an entity. */
static inline uint32_t change_limit(bool is_local)
{
    return UNLIKELY(is_local) ? NO_LOCAL_CHANGES : NO_CHANGES;
}

static inline struct calls *context_calls(const tw_context *tw)
{
    return &tw->thread->calls;
}

/* The author for one of a plugin's callbacks: "system" and "eat" give system "fish.eat". Null,
 * after failing the run, without memory. */
struct author *context_author(tw_context *tw, const char *kind, const char *name);

/* For a call that can be refused without failing the run: keeps the reason for tw_error, and
 * returns its status. */
tw_status context_refuse(tw_context *tw, const struct error *error);
tw_status context_no_memory(tw_context *tw);

/* Fails the run or the load with an error, naming the running callback and `call`. */
tw_status context_fail(tw_context *tw, const char *call, const struct error *error);

/* True while types and systems may be registered; otherwise reports the misuse. */
bool context_may_register(tw_context *tw, const char *call);
