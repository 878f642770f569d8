/* The accessors of a batch. */
#include "entity/access.h"

static const struct view *view_of(const tw_batch *batch)
{
    return (const struct view *)batch;
}

static uint64_t terms_of(const struct view *view, const struct type *type)
{
    return view->query ? query_terms_of(view->query, type) : 0;
}

static NEVER_INLINE bool refuse_term(const struct view *view, const struct type *type,
                                     const char *call)
{
    struct calls *calls = context_calls(view->batch.context);
    const char *query = view->query ? view->query->text : "";

    if (type->pool && !terms_of(view, type))
        calls_misuse(calls, call,
                     "\"%s\" is sparse, so a batch knows of it only if its terms name it; add "
                     "\"?%s\" to \"%s\"",
                     type->layout.name, type->layout.name, query);
    else if (terms_of(view, type))
        calls_misuse(calls, call, "\"%s\" is not mut in \"%s\"", type->layout.name, query);
    else
        calls_misuse(calls, call, "\"%s\" is not in the query \"%s\"", type->layout.name, query);
    return false;
}

ALWAYS_INLINE bool may_access(const struct view *view, const struct type *type, uint64_t terms,
                              bool writes, const char *call)
{
    struct thread_state *thread = view->batch.context->thread;

    if (!writes) {
        if (UNLIKELY(!terms && (!view->observed || type->pool)))
            return refuse_term(view, type, call);
        return !view->in_cursor || access_may_read_elsewhere(thread, type, call);
    }
    if (UNLIKELY(!terms || !(terms & view->query->writable)))
        return refuse_term(view, type, call);
    return access_may_write(thread, type,
                            view->table ? view->table->is_local : view->query->needs_local, call) &&
           (!view->in_cursor || calls_allow(&thread->calls, IN_JOB, call));
}

/* Where the batch's first row has a component. */
ALWAYS_INLINE struct cell first_cell(const struct view *view, const struct type *type)
{
    const struct table *table = view->table;

    if (table && type->pool && !table->is_local && view->columns == table->columns) {
        const uint32_t place = pool_place(type->pool, view->batch.entities->index);

        return (struct cell){place ? pool_column(type->pool) : NULL, place - 1};
    }

    const uint32_t place = table ? table_place(table, type) : 0;
    return (struct cell){place ? &view->columns[place - 1] : NULL, (uint32_t)view->row};
}

/* Has some of the batch's rows compared, if the type is watched and they are not copies. */
static void mark_rows(const struct view *view, const struct type *type, size_t first, size_t count)
{
    INVARIANT(view->table);
    if (type->watch && view->columns == view->table->columns)
        watch_mark_view(type->watch, view, first, count,
                        context_calls(view->batch.context)->frame->is_system);
}

/* Sets `*values` to the batch's part of a column, or null if that is absent. False for misuse. */
ALWAYS_INLINE bool find_values(const tw_batch *batch, const tw_type *descriptor,
                               enum holding holding, bool writes, const char *call, char **values)
{
    const struct view *view = view_of(batch);
    struct thread_state *thread = batch->context->thread;
    const struct type *type = thread_type(thread, descriptor, call);

    *values = NULL;
    if (UNLIKELY(!type || !access_holds(thread, type, holding, call)))
        return false;

    const uint64_t terms = terms_of(view, type);
    if (UNLIKELY(!may_access(view, type, terms, writes, call)))
        return false;

    const struct cell cell = first_cell(view, type);
    struct column *column = terms & view->off ? NULL : cell.column;
    if (column && column->data) {
        *values = column_at(column, cell.row);
        if (writes && !thread->job_view)
            access_stamp(thread, column);
        if (writes && !thread->job_view && UNLIKELY(type->watch) && holding == HOLDS_VALUE)
            mark_rows(view, type, 0, batch->count);
    }
    return true;
}

static NEVER_INLINE void *values_with_checks(const tw_batch *batch, const tw_type *descriptor,
                                             bool writes)
{
    const struct view *view = view_of(batch);
    struct thread_state *thread = batch->context->thread;
    const char *call = writes ? "tw_write" : "tw_read";
    char *values = NULL;

    if (!find_values(batch, descriptor, HOLDS_VALUE, writes, call, &values))
        return thread_scratch(thread, larger(batch->count, 1), descriptor ? descriptor->bytes : 0);

    /* Each write of a watched type must come this way, to mark its rows. */
    const struct type *type = thread_type(thread, descriptor, call);
    const uint64_t terms = thread->job_view || (writes && type->watch) ? 0 : terms_of(view, type);
    if (terms) {
        struct term *term = &view->query->terms.items[__builtin_ctzll(terms)];
        *(writes ? &term->written_as : &term->read_as) = descriptor;
    }
    return values;
}

/* How many terms there are from the one that has passed the checks for this descriptor before, to
 * the last; zero if there is none. */
ALWAYS_INLINE size_t terms_from(const tw_query *query, const tw_type *descriptor, bool writes)
{
    const struct term *term = query->terms.items;
    size_t left = query->terms.count;

    for (; left && (writes ? term->written_as : term->read_as) != descriptor; left--)
        term++;
    return descriptor ? left : 0;
}

ALWAYS_INLINE uint32_t limits_of(const struct view *view)
{
    return context_calls(view->batch.context)->frame->limits;
}

ALWAYS_INLINE bool may_stamp(const struct view *view)
{
    return !(limits_of(view) & (IN_JOB | NO_WRITES | NO_TRANSIENT_WRITES));
}

ALWAYS_INLINE void *hand_out(const struct view *view, struct column *column, bool writes)
{
    if (writes)
        access_stamp(view->batch.context->thread, column);
    /* The size may be in a line that was not fetched. */
    return LIKELY(!view->row) ? column->data : column_at(column, view->row);
}

static NEVER_INLINE void *unlisted_values(const tw_batch *batch, const tw_type *descriptor,
                                          bool writes)
{
    const struct view *view = view_of(batch);
    const bool is_plain =
        view->table && !view->off && (writes ? may_stamp(view) : !(limits_of(view) & IN_JOB));
    const size_t left = is_plain ? terms_from(view->query, descriptor, writes) : 0;

    if (left) {
        const struct term *term = &view->query->terms.items[view->query->terms.count - left];
        const struct cell cell = first_cell(view, term->type);

        if (cell.column && writes)
            access_stamp(view->batch.context->thread, cell.column);
        if (cell.column)
            return column_at(cell.column, cell.row);
    }
    return values_with_checks(batch, descriptor, writes);
}

ALWAYS_INLINE void *values_of(const tw_batch *batch, const tw_type *descriptor, bool writes)
{
    const struct view *view = view_of(batch);
    const size_t left = LIKELY(view->listed) ? terms_from(view->query, descriptor, writes) : 0;
    struct column *column = LIKELY(left) ? view->query->columns.items[view->listed - left] : NULL;

    if (UNLIKELY(!column || (writes && !may_stamp(view))))
        return unlisted_values(batch, descriptor, writes);
    return hand_out(view, column, writes);
}

const void *tw_read_type(const tw_batch *batch, const tw_type *type)
{
    return values_of(batch, type, false);
}

void *tw_write_type(const tw_batch *batch, const tw_type *type)
{
    return values_of(batch, type, true);
}

static void *row_items(const tw_batch *batch, size_t row, const tw_type *type, size_t *count,
                       bool writes)
{
    const char *call = writes ? "tw_write_buffer" : "tw_read_buffer";
    char *values = NULL;

    if (row < batch->count)
        find_values(batch, type, HOLDS_BUFFER, writes, call, &values);
    else
        calls_misuse(context_calls(batch->context), call, "row %zu is outside a batch of %zu", row,
                     batch->count);
    if (values && writes && !batch->context->thread->job_view)
        mark_rows(view_of(batch), thread_type(batch->context->thread, type, call), row, 1);
    return buffer_items(values ? (void *)(values + row * sizeof(struct buffer)) : NULL, count);
}

const void *tw_read_buffer_type(const tw_batch *batch, size_t row, const tw_type *type,
                                size_t *count)
{
    return row_items(batch, row, type, count, false);
}

void *tw_write_buffer_type(const tw_batch *batch, size_t row, const tw_type *type, size_t *count)
{
    return row_items(batch, row, type, count, true);
}

/* The type, if the batch can tell whether its rows have it. */
static const struct type *type_to_ask(const tw_batch *batch, const tw_type *descriptor,
                                      const char *call)
{
    const struct type *type = thread_type(batch->context->thread, descriptor, call);

    if (!type || !type->pool || terms_of(view_of(batch), type))
        return type;
    refuse_term(view_of(batch), type, call);
    return NULL;
}

bool tw_batch_has_type(const tw_batch *batch, const tw_type *type)
{
    const struct view *view = view_of(batch);
    const struct type *known = type_to_ask(batch, type, "tw_batch_has");

    return known && first_cell(view, known).column && !(terms_of(view, known) & view->off);
}

static bool only_in(const tw_batch *batch, const tw_type *type, const struct table *with,
                    const struct table *without, const char *call)
{
    const struct type *known = type_to_ask(batch, type, call);

    return known && view_of(batch)->observed && with && table_column(with, known) &&
           !(without && table_column(without, known));
}

bool tw_arrived_type(const tw_batch *batch, const tw_type *type)
{
    return only_in(batch, type, view_of(batch)->after, view_of(batch)->before, "tw_arrived");
}

bool tw_left_type(const tw_batch *batch, const tw_type *type)
{
    return only_in(batch, type, view_of(batch)->before, view_of(batch)->after, "tw_left");
}

size_t tw_archetype_ids(const tw_archetype *archetype, tw_id *ids, size_t capacity)
{
    size_t count = 0;

    for (size_t i = 0; archetype && i < archetype->count; i++) {
        const struct type *type = archetype->types[i];

        if (type->is_hidden)
            continue;
        if (count < capacity)
            ids[count] = type->id;
        count++;
    }
    return count;
}
