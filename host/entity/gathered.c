/* The accessors of a batch whose values are not in its rows. */
#include "change/watching.h"
#include "entity/access.h"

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
    if (!watch_locate(known->watch, thread->store, batch->entities[0]).table)
        return NULL;

    char *values = thread_gathering(thread, batch, known, batch->count * known->value_size, call);
    if (!values)
        return misused(batch, type);
    modified_old_values(view->table->is_local ? known->watch->local : known->watch, thread->store,
                        batch->entities, batch->count, values);
    return values;
}
