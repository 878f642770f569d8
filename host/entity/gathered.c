/* The accessors of a batch whose values are not in its rows. */
#include "change/watching.h"
#include "entity/access.h"
#include "store/via.h"

/* What a via term shows once the run has failed for lack of memory. It is never written. */
static _Alignas(CACHE_LINE) char blank[VIA_BLOCK * VIA_BLOCK];

static const void *misused(const tw_batch *batch, const tw_type *descriptor)
{
    return thread_scratch(batch->context->thread, larger(batch->count, 1),
                          descriptor ? descriptor->bytes : 0);
}

const void *tw_read_old_type(const tw_batch *batch, const tw_type *type)
{
    static const char call[] = "tw_read_old";
    const struct view *view = (const struct view *)batch;
    struct thread_state *thread = batch->context->thread;
    const struct type *known = thread_type(thread, type, call);

    if (!known || !access_holds(thread, known, HOLDS_VALUE, call))
        return misused(batch, type);
    if (!view->has_old_values) {
        calls_misuse(&thread->calls, call, "only a batch of TW_MODIFIED has old values");
        return misused(batch, type);
    }
    if (!known->watch) {
        calls_misuse(&thread->calls, call, "\"%s\" is not TW_WATCHED", known->layout.name);
        return misused(batch, type);
    }
    if (!query_terms_of(view->query, known)) {
        calls_misuse(&thread->calls, call, "\"%s\" is not in the scope \"%s\"", known->layout.name,
                     view->query->text);
        return misused(batch, type);
    }
    if (!watch_locate(known->watch, thread->store, batch->entities[0]).table)
        return NULL;

    char *values = thread_gathering(thread, batch, known, batch->count * known->value_size, call);
    if (!values) /* the run has failed, and the handler needs something to read */
        return tw_read_type(batch, type);
    modified_old_values(view->table->is_local ? known->watch->local : known->watch, thread->store,
                        batch->entities, batch->count, values);
    return values;
}

static struct via_term *via_term_of(const struct view *view, const struct type *type,
                                    const char *call)
{
    struct calls *calls = context_calls(view->batch.context);
    const char *text = view->query ? view->query->text : "";
    struct via_term *found = NULL;

    for (size_t i = 0; view->query && i < view->query->via.count; i++) {
        struct via_term *via = &view->query->via.items[i];

        if (via->type != type || via->is_excluded)
            continue;
        if (found) {
            calls_misuse(calls, call, "\"%s\" has two via terms in \"%s\"; read it with tw_get",
                         type->layout.name, text);
            return NULL;
        }
        found = via;
    }
    if (!found)
        calls_misuse(calls, call, "\"%s\" has no via term in \"%s\"", type->layout.name, text);
    return found;
}

static NEVER_INLINE const void *read_via(const tw_batch *batch, const tw_type *type)
{
    static const char call[] = "tw_read_via";
    const struct view *view = (const struct view *)batch;
    struct thread_state *thread = batch->context->thread;
    const struct type *known = thread_type(thread, type, call);
    const bool is_readable = known && access_holds(thread, known, HOLDS_VALUE, call) &&
                             access_may_read_elsewhere(thread, known, call);
    struct via_term *via = is_readable ? via_term_of(view, known, call) : NULL;

    if (!via)
        return misused(batch, type);
    if (!batch->count || (view->via_lacking >> (via - view->query->via.items) & 1))
        return NULL;
    if (LIKELY(view->gathered && via_gathers(via))) {
        via->read_as = type;
        return via->values.items + (size_t)(view->gathered - 1) * known->value_size;
    }

    char *values = thread_gathering(thread, batch, via, batch->count * known->value_size, call);
    if (!values)
        return batch->count * known->value_size <= sizeof blank ? blank : misused(batch, type);
    view_gather_via(view, via, values);
    return values;
}

/* These batches are often short, so a system's own get a quick way. */
const void *tw_read_via_type(const tw_batch *batch, const tw_type *type)
{
    const struct view *view = (const struct view *)batch;

    if (LIKELY(view->gathered) && LIKELY(type)) {
        const struct via_term *via = view->query->via.items;

        for (size_t i = 0; i < view->query->via.count; i++, via++) {
            if (LIKELY(via->read_as == type && !(view->via_lacking >> i & 1)))
                return via->values.items + (size_t)(view->gathered - 1) * type->bytes;
        }
    }
    return read_via(batch, type);
}
