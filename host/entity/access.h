/* The checks that reading and writing share, in batches and by handle. Each reports its misuse. */
#pragma once
#include "change/ghosts.h"
#include "context/context.h"
#include "store/usage.h"
#include "watch/watch.h"

enum holding { HOLDS_VALUE, HOLDS_BUFFER, HOLDS_ANYTHING };

void access_refuse_holding(struct thread_state *thread, const struct type *type, const char *call)
    __attribute__((cold));

static inline bool access_holds(struct thread_state *thread, const struct type *type,
                                enum holding holding, const char *call)
{
    if (LIKELY(holding == HOLDS_ANYTHING ||
               (type->value_size && !(type->flags & TW_BUFFER) == (holding == HOLDS_VALUE))))
        return true;
    access_refuse_holding(thread, type, call);
    return false;
}

static inline bool access_may_write(struct thread_state *thread, const struct type *type,
                                    bool is_local, const char *call)
{
    const uint32_t limit = type->flags & TW_TRANSIENT ? NO_TRANSIENT_WRITES : NO_WRITES;

    return calls_allow(&thread->calls, UNLIKELY(is_local) ? NO_LOCAL_CHANGES : limit, call);
}

static inline bool access_spares_ghosts(struct thread_state *thread, tw_entity entity,
                                        const char *call)
{
    if (LIKELY(!ghosts_forbid(thread->store, thread->calls.frame->author, entity)))
        return true;
    calls_misuse(&thread->calls, call, GHOST_IS_READ_ONLY, entity.index, entity.generation);
    return false;
}

/* `type` is null for a question about the entity itself. */
static inline void access_note_read(const struct thread_state *thread, tw_entity entity,
                                    struct type *type, bool of_value)
{
    if (store_is_ghost(thread->store, entity))
        usage_note_read(thread->store, type, of_value, thread->calls.frame->author);
}

/* Whether a write by handle is judged as one to a local entity. Null is, where those may be
 * written, since it is what a search for one may give. */
static inline bool access_counts_as_local(const struct thread_state *thread, tw_entity entity)
{
    return index_is_local(entity.index) ||
           (UNLIKELY(tw_is_null(entity)) && !(thread->calls.frame->limits & NO_LOCAL_CHANGES));
}

/* Notes that the running callback, which is no job, may write the column. */
static inline void access_stamp(const struct thread_state *thread, struct column *column)
{
    column_stamp(column, thread->store->time, thread->calls.frame->is_system);
}

/* Whether the system of the running job writes the type. */
static inline bool access_job_writes(const struct thread_state *thread, const struct type *type)
{
    const tw_query *query = thread->job_view ? thread->job_view->query : NULL;

    return query && (query_terms_of(query, type) & query->writable);
}

/* Outside its batch, a job may not read what other jobs are writing. */
static inline bool access_may_read_elsewhere(struct thread_state *thread, const struct type *type,
                                             const char *call)
{
    if (LIKELY(!access_job_writes(thread, type)))
        return true;
    calls_misuse(&thread->calls, call,
                 "a parallel system writes \"%s\", so it may read that only in its batch",
                 type->layout.name);
    return false;
}
