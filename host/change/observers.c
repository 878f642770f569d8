#include "change/observers.h"

#include "change/monitors.h"
#include "store/usage.h"

static struct observer *observer_of(const struct sorted_node *node)
{
    return SORTED_RECORD(node, struct observer, node);
}

static int compare_observer(const void *key, const struct sorted_node *node)
{
    const struct observer *observer = key;

    return subscription_precedes(&observer->subscription, &observer_of(node)->subscription) ? -1
                                                                                            : 1;
}

static void destroy_observer(struct subscription *subscription)
{
    struct observer *observer = (struct observer *)subscription;
    struct changes *changes = observer->changes;

    if (subscription->id) {
        sorted_remove(&changes->observers, &observer->node);
        changes->awaiting_existing -= observer->awaits_existing;
    }
    changes->observers_epoch++;
    monitor_free(changes, observer->monitor);
    query_free(observer->scope);
    memory_free(observer);
}

static const struct subscription_kind observer_kind = {"observer", destroy_observer};
const struct subscription_kind monitor_kind = {"monitor", destroy_observer};

tw_subscription observers_add(struct changes *changes, struct observer *observer)
{
    observer->changes = changes;
    observer->first_pass = changes->pass.number + 1;
    observer->subscription.kind = observer->monitor ? &monitor_kind : &observer_kind;
    observer->subscription.topic = observer->scope->text;
    observer->awaits_existing &= !changes->reloading;

    const tw_subscription handle =
        subscriptions_add(changes->subscriptions, &observer->subscription);
    if (!handle.id)
        return handle;
    sorted_insert(&changes->observers, &observer->node, observer, compare_observer);
    changes->awaiting_existing += observer->awaits_existing;
    changes->observers_epoch++;
    return handle;
}

void view_set_transition(struct view *view, const struct table *before, const struct table *after)
{
    const uint64_t had = query_terms_in(view->query, before);
    const uint64_t has = query_terms_in(view->query, after);

    view->batch.before = before ? table_archetype(before->base) : NULL;
    view->batch.after = after ? table_archetype(after->base) : NULL;
    view->before = before ? before->home : NULL;
    view->after = after ? after->home : NULL;
    view->batch.arrived = has & ~had;
    view->batch.left = had & ~has;
    view->observed = true;
    if (before && after && before->is_ghost != after->is_ghost)
        view->batch.cause = TW_CAUSE_HAND_OVER;
}

void observer_tell(struct observer *observer, tw_lifecycle event, struct view *view,
                   struct author *after, uint64_t delivery)
{
    struct changes *changes = observer->changes;
    const struct callback *callback = &observer->subscription.callback;
    struct author *author = callback->author;
    struct frame frame;

    if (observer->monitor) {
        monitor_keep(observer->monitor, event, view);
        return;
    }
    if (UNLIKELY(changes->store->types.ghost))
        usage_note_scope(observer->scope, author);
    if (changes->tracing_hooks && after)
        author = authors_chain(changes->authors, author, after);
    view->batch.context = callback->context;
    view->batch.data = callback->data;
    calls_enter_subscriber(changes->calls, &frame, author, NO_SUBMIT | IN_SIMULATION,
                           &observer->subscription, delivery);
    if (observer->scope->needs_local) {
        frame.limits =
            (frame.limits & NO_LOCAL_CHANGES) | (READ_ONLY & ~(uint32_t)NO_LOCAL_CHANGES);
        frame.limited_as = "an observer of local entities, which may change only those";
    }
    ((tw_batch_fn *)callback->function)(callback->context, &view->batch);
    calls_leave(changes->calls);
}

static bool tell_existing(struct observer *observer, uint64_t delivery)
{
    struct error error;
    tw_query *matches = query_cached_copy(observer->scope, &error);
    bool told = matches != NULL;

    for (size_t i = 0; told && i < matches->tables.count && !observer->subscription.disposed; i++) {
        const struct table *table = matches->tables.items[i];
        struct view view = {.query = observer->scope, .batch.cause = TW_CAUSE_EXISTING};

        view_show(&view, table, 0, table->count);
        view_set_transition(&view, NULL, table);
        told = !observer->monitor || monitor_reserve(observer->monitor, table, table->count);
        if (told)
            observer_tell(observer, TW_ADDED, &view, NULL, delivery);
    }
    query_free(matches);
    return told;
}

static void catch_up(struct changes *changes, struct observer *observer, uint64_t delivery)
{
    if (!observer->awaits_existing)
        return;
    observer->awaits_existing = false;
    changes->awaiting_existing--;
    if (!(observer->scope->sparse ? sparse_observer_tell_existing : tell_existing)(observer,
                                                                                   delivery))
        calls_no_memory(changes->calls, "tw_observe");
}

void observers_catch_up(struct changes *changes)
{
    const uint64_t delivery = calls_new_delivery(changes->calls);

    subscriptions_hold(changes->subscriptions);
    /* A handler may subscribe others anywhere in the list, so go round until none is left. */
    for (size_t i = 0; changes->awaiting_existing; i = (i + 1) % changes->observers.count)
        catch_up(changes, observer_of(sorted_at(&changes->observers, i)), delivery);
    subscriptions_release(changes->subscriptions);
}

/* Spares the search of the list when the one that waits is the one that has just subscribed. */
static void catch_up_newest(struct changes *changes)
{
    struct subscription *newest = changes->subscriptions->last;

    if (changes->awaiting_existing != 1 ||
        (newest->kind != &monitor_kind && (newest->kind != &observer_kind || changes->submitting)))
        return;
    subscriptions_hold(changes->subscriptions);
    catch_up(changes, (struct observer *)newest, calls_new_delivery(changes->calls));
    subscriptions_release(changes->subscriptions);
}

void observers_report_existing(struct changes *changes)
{
    if (changes->started || changes->submitting)
        catch_up_newest(changes);
    if (changes->started && !changes->submitting)
        observers_catch_up(changes);
    /* A monitor calls nobody, so it need not wait, and must not see what later handlers write. */
    for (size_t i = 0;
         changes->submitting && changes->awaiting_existing && i < changes->monitors.count; i++)
        catch_up(changes, changes->monitors.items[i]->observer, calls_new_delivery(changes->calls));
}

static NEVER_INLINE bool list_for_table(const struct changes *changes, struct table *table)
{
    table->observers.count = 0;
    for (const struct sorted_node *node = changes->observers.first; node; node = node->next) {
        struct observer *observer = observer_of(node);
        if (!observer->scope->sparse && query_matches(observer->scope, table) &&
            !array_push(&table->observers, observer))
            return false;
    }
    table->observers_epoch = changes->observers_epoch;
    return true;
}

/* Lists the observers whose scope has the table, if any has come or gone since it was last met. */
static bool refresh(const struct changes *changes, struct table *table)
{
    return !table || LIKELY(table->observers_epoch == changes->observers_epoch) ||
           list_for_table(changes, table);
}

ALWAYS_INLINE bool plan_delivery(struct pass *pass, struct observer *observer, uint32_t index,
                                 tw_lifecycle event)
{
    struct move *move = &pass->moves.items[index];

    INVARIANT(observer);
    if (!(observer->events & EVENT_BIT(event)) || observer->subscription.disposed)
        return true;
    move->keeps_old_values |= event == TW_REMOVED;
    if (observer->monitor &&
        !monitor_reserve(observer->monitor, event == TW_REMOVED ? move->from : move->to,
                         move->count))
        return false;
    return array_push(&pass->deliveries, (struct delivery){observer, index, event});
}

/* Merges the two tables' lists, which are both in order of delivery. */
bool observers_plan_move(struct changes *changes, uint32_t index)
{
    struct pass *pass = &changes->pass;
    const struct move *move = &pass->moves.items[index];
    struct table *from = move_is_spawn(move) ? NULL : move->from;
    struct table *to = move->to;
    bool planned = refresh(changes, from) && refresh(changes, to);
    const size_t befores = from ? from->observers.count : 0;
    const size_t afters = to ? to->observers.count : 0;

    for (size_t a = 0, b = 0; planned && (a < befores || b < afters);) {
        struct observer *before = a < befores ? from->observers.items[a] : NULL;
        struct observer *after = b < afters ? to->observers.items[b] : NULL;

        if (a == befores ||
            (b < afters && subscription_precedes(&after->subscription, &before->subscription))) {
            planned = plan_delivery(pass, after, index, TW_ADDED);
            b++;
        } else {
            planned = plan_delivery(pass, before, index, before == after ? TW_MOVED : TW_REMOVED);
            a++;
            b += before == after;
        }
    }
    return planned;
}

static bool comes_first(const struct delivery *a, const struct delivery *b)
{
    static const int rank[] = {[TW_REMOVED] = 0, [TW_MOVED] = 1, [TW_ADDED] = 2};

    if (a->event != b->event)
        return rank[a->event] < rank[b->event];
    if (a->observer != b->observer)
        return subscription_precedes(&a->observer->subscription, &b->observer->subscription);
    return a->move < b->move;
}

/* Shell's sort, since qsort allocates and a steady tick must not. */
void observers_sort_deliveries(struct pass *pass)
{
    struct delivery *deliveries = pass->deliveries.items;
    const size_t count = pass->deliveries.count;
    size_t gap = 1;

    while (gap < count / 9)
        gap = gap * 3 + 1;
    for (; gap; gap /= 3) {
        for (size_t i = gap; i < count; i++) {
            const struct delivery delivery = deliveries[i];
            size_t at = i;

            for (; at >= gap && comes_first(&delivery, &deliveries[at - gap]); at -= gap)
                deliveries[at] = deliveries[at - gap];
            deliveries[at] = delivery;
        }
    }
}

bool observers_plan(struct changes *changes)
{
    struct pass *pass = &changes->pass;

    for (uint32_t i = 0; changes->observers.count && i < pass->moves.count; i++) {
        if (move_is_real(&pass->moves.items[i]) && !observers_plan_move(changes, i))
            return false;
    }
    if (changes_have_pools(changes) && changes->sparse_observers.count &&
        !sparse_observers_plan(changes))
        return false;
    if (pass->deliveries.count > 1)
        observers_sort_deliveries(pass);
    return true;
}

static void deliver(const struct pass *pass, const struct delivery *delivery, uint64_t number)
{
    const struct move *move = &pass->moves.items[delivery->move];
    struct view view;

    memory_clear(&view, sizeof view);
    view.query = delivery->observer->scope;
    view.batch.cause = move->cause;
    if (delivery->event == TW_REMOVED) {
        view.table = move->from;
        view.columns = move->old_columns;
        view.batch.entities = move->old_entities;
        view.batch.count = move->count;
    } else {
        view_show(&view, move->to, move->first_row, move->count);
    }
    view_set_transition(&view, move_is_spawn(move) ? NULL : move->from, move->to);
    observer_tell(delivery->observer, delivery->event, &view, move->author, number);
}

static __attribute__((flatten)) void deliver_to(const struct pass *pass, bool monitors)
{
    uint64_t number = 0; /* shared by those that hear of one kind of change */

    for (size_t i = 0; i < pass->deliveries.count; i++) {
        const struct observer *observer = pass->deliveries.items[i].observer;

        if (!i || pass->deliveries.items[i].event != pass->deliveries.items[i - 1].event)
            number = calls_new_delivery(observer->changes->calls);
        if ((observer->monitor != NULL) != monitors || observer->subscription.disposed)
            continue;
        if (observer->scope->sparse)
            sparse_observers_deliver(observer->changes, &pass->deliveries.items[i], number);
        else
            deliver(pass, &pass->deliveries.items[i], number);
    }
}

void observers_deliver(struct changes *changes)
{
    /* Monitors go first, so that what they keep does not depend on what handlers write. */
    if (changes->monitors.count)
        deliver_to(&changes->pass, true);
    deliver_to(&changes->pass, false);
}
