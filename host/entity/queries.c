/* Queries as objects. */
#include "entity/queries.h"
#include "context/world.h"
#include "entity/access.h"
#include "reflect/layout.h"

tw_query *context_query(tw_context *tw, const char *text, enum query_kind kind,
                        struct author *author, struct error *error)
{
    tw_query *query = query_new(&tw->world->store, text ? text : "", kind, author, error);

    if (!query || tw->world->stage <= STAGE_INITIALISING || query_resolve(query, error) == TW_OK)
        return query;
    query_free(query);
    return NULL;
}

tw_query *tw_query_new(tw_context *tw, const char *terms)
{
    struct error error;

    if (!calls_allow(context_calls(tw), IN_JOB, __func__))
        return NULL;

    tw_query *query = context_query(tw, terms, QUERY_OBJECT, tw->author, &error);
    if (!query && (tw->world->stage <= STAGE_INITIALISING || error.status == TW_NO_MEMORY))
        context_fail(tw, __func__, &error);
    else if (!query)
        context_refuse(tw, &error);
    return query;
}

static const tw_batch *end_iteration(struct thread_state *thread, struct open_cursor *cursor)
{
    cursor->open = false;
    thread->plain_cursor = NULL;
    return NULL;
}

/* An iteration that a callback left open has ended with it. */
static bool is_open(struct thread_state *thread, struct open_cursor *cursor)
{
    if (cursor->open && !calls_running(&thread->calls, cursor->frame))
        end_iteration(thread, cursor);
    return cursor->open;
}

bool thread_is_iterating(struct thread_state *thread, const tw_query *query)
{
    for (size_t i = 0; i < thread->cursors.count; i++) {
        struct open_cursor *cursor = thread->cursors.items[i];
        if (is_open(thread, cursor) && (!query || cursor->cursor.view.query == query))
            return true;
    }
    return false;
}

void tw_query_free(tw_context *tw, tw_query *query)
{
    if (!query || !calls_allow(context_calls(tw), IN_JOB, __func__))
        return;
    if (thread_is_iterating(tw->thread, query))
        calls_misuse(context_calls(tw), __func__, "\"%s\" is being iterated; end that with tw_stop",
                     query->text);
    else
        query_free(query);
}

bool thread_may_ask(struct thread_state *thread, const tw_query *query, const char *call)
{
    if (LIKELY(!query->needs_local) || calls_see_locals(&thread->calls))
        return true;
    calls_misuse(&thread->calls, call,
                 "\"%s\" needs local entities, which fixed systems, event handlers and other "
                 "observers do not see",
                 query->text);
    return false;
}

bool thread_start_cursor(struct thread_state *thread, struct cursor *cursor, const tw_query *query,
                         const char *call)
{
    if (!query || query->store != thread->store) {
        calls_misuse(&thread->calls, call, "the query is null, or belongs to another world");
        return false;
    }
    for (uint64_t terms = thread->job_view ? query->enableable : 0; terms; terms &= terms - 1) {
        if (!access_may_read_elsewhere(thread, query->terms.items[__builtin_ctzll(terms)].type,
                                       call))
            return false;
    }
    for (size_t i = 0; thread->job_view && i < query->via.count; i++) {
        const struct via_term *via = &query->via.items[i];

        if ((via->link &&
             !access_may_read_elsewhere(thread, query->terms.items[via->link_term].type, call)) ||
            ((via->type->flags & TW_ENABLEABLE) &&
             !access_may_read_elsewhere(thread, via->type, call)))
            return false;
    }
    if (UNLIKELY(query->names_ghost))
        usage_note_matches(query, thread->calls.frame->author);
    cursor_start(cursor, query, thread->calls.frame->changed_since);
    if (calls_see_locals(&thread->calls))
        cursor_rewind(cursor, SEES_ALL);
    return thread_may_ask(thread, query, call);
}

size_t tw_count(tw_context *tw, const tw_query *query)
{
    struct cursor cursor;

    return thread_start_cursor(tw->thread, &cursor, query, __func__) ? cursor_count(&cursor) : 0;
}

static struct open_cursor *idle_cursor(struct thread_state *thread)
{
    for (size_t i = thread->cursors.count; i-- > 0;) {
        if (!is_open(thread, thread->cursors.items[i]))
            return thread->cursors.items[i];
    }

    struct open_cursor *cursor =
        array_reserve_more(&thread->cursors, 1) ? memory_zeroed(1, sizeof *cursor) : NULL;
    if (cursor)
        array_put(&thread->cursors, cursor);
    else
        calls_no_memory(&thread->calls, "tw_first");
    return cursor;
}

static const tw_batch *advance(struct thread_state *thread, struct open_cursor *open)
{
    struct cursor *cursor = &open->cursor;
    const bool is_plain = !query_is_filtered(cursor->view.query) && !thread->job_view;

    if (!(is_plain ? cursor_next_whole(cursor) : cursor_next_filtered(cursor)))
        return end_iteration(thread, open);
    thread->plain_cursor = is_plain ? open : NULL;
    return &cursor->view.batch;
}

const tw_batch *tw_first(tw_context *tw, const tw_query *query)
{
    struct open_cursor *cursor = idle_cursor(tw->thread);

    if (!cursor || !thread_start_cursor(tw->thread, &cursor->cursor, query, __func__))
        return NULL;
    if (UNLIKELY(tw->thread->store->types.ghost))
        usage_note_query(query, context_calls(tw)->frame->author);
    cursor->frame = context_calls(tw)->frame->serial;
    cursor->cursor.view.batch.context = tw;
    cursor->cursor.view.in_cursor = true;
    cursor->open = true;
    return advance(tw->thread, cursor);
}

static struct open_cursor *cursor_of(const tw_batch *batch, const char *call)
{
    struct thread_state *thread = batch->context->thread;

    for (size_t i = thread->cursors.count; i-- > 0;) {
        struct open_cursor *cursor = thread->cursors.items[i];
        if (&cursor->cursor.view.batch == batch && cursor->open)
            return cursor;
    }
    calls_misuse(&thread->calls, call,
                 "the batch is not from tw_first, or its iteration has ended");
    return NULL;
}

static NEVER_INLINE const tw_batch *next_with_checks(const tw_batch *batch)
{
    struct open_cursor *cursor = cursor_of(batch, "tw_next");

    return cursor ? advance(batch->context->thread, cursor) : NULL;
}

const tw_batch *tw_next(const tw_batch *batch)
{
    if (UNLIKELY(!batch))
        return NULL;

    struct thread_state *thread = batch->context->thread;
    struct open_cursor *cursor = (struct open_cursor *)batch; /* which starts with its batch */
    if (UNLIKELY(cursor != thread->plain_cursor))
        return next_with_checks(batch);
    return LIKELY(cursor_next_whole(&cursor->cursor)) ? batch : end_iteration(thread, cursor);
}

void tw_stop(const tw_batch *batch)
{
    struct open_cursor *cursor = batch ? cursor_of(batch, __func__) : NULL;

    if (cursor)
        end_iteration(batch->context->thread, cursor);
}

/* A scene may or may not have introduced a tag, so a lone unknown name just has no matches. */
static bool is_unknown_tag(const struct store *store, const char *terms)
{
    return layout_name_is_valid(terms) && !types_find(&store->types, terms);
}

size_t tw_find_all(tw_context *tw, const char *terms, tw_entity *out, size_t capacity)
{
    struct cursor cursor;
    struct error error;
    size_t count = 0;

    if (!calls_allow(context_calls(tw), IN_JOB, __func__) ||
        is_unknown_tag(tw->thread->store, terms))
        return 0;

    tw_query *query = context_query(tw, terms, QUERY_OBJECT, tw->author, &error);
    if (!query) {
        error.status = error.status == TW_BAD_INPUT ? TW_MISUSE : error.status;
        context_fail(tw, __func__, &error);
        return 0;
    }
    for (const bool started = thread_start_cursor(tw->thread, &cursor, query, __func__);
         started && cursor_next(&cursor); count += cursor.view.batch.count) {
        if (count < capacity)
            memcpy(out + count, cursor.view.batch.entities,
                   smaller(cursor.view.batch.count, capacity - count) * sizeof *out);
    }
    query_free(query);
    return count;
}
