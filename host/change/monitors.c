#include "change/monitors.h"

/* A monitor that is seldom drained cancels transitions when it has doubled, and grown by this. */
enum { ROWS_BETWEEN_CANCELLING = 1024 };

bool monitor_attach(struct changes *changes, struct observer *observer)
{
    struct monitor *monitor =
        array_reserve_more(&changes->monitors, 1) ? memory_zeroed(1, sizeof *monitor) : NULL;

    if (!monitor)
        return false;
    monitor->observer = observer;
    monitor->place = changes->monitors.count;
    observer->monitor = monitor;
    array_put(&changes->monitors, monitor);
    return true;
}

void monitor_free(struct changes *changes, struct monitor *monitor)
{
    if (!monitor)
        return;
    if (monitor->owned_terms)
        graveyard_reconsider(&changes->graveyard);
    array_last(&changes->monitors)->place = monitor->place;
    array_swap_remove(&changes->monitors, monitor->place);
    array_free(&monitor->kept.list);
    array_free(&monitor->kept.blocks);
    array_free(&monitor->columns);
    map_free(&monitor->entered);
    memory_free(monitor);
}

static int compare_ids(const void *first, const void *second)
{
    const uint64_t a = (*(struct monitor *const *)first)->observer->subscription.id;
    const uint64_t b = (*(struct monitor *const *)second)->observer->subscription.id;

    return (a > b) - (a < b);
}

void monitors_sort(const struct changes *changes)
{
    if (!array_sort(&changes->monitors, compare_ids))
        return;
    for (size_t i = 0; i < changes->monitors.count; i++)
        changes->monitors.items[i]->place = i;
}

bool monitor_keeps(const struct monitor *monitor, const struct column *column)
{
    return column->size && !column->is_switch &&
           query_terms_of(monitor->observer->scope, column->type);
}

static size_t part_size(size_t rows, size_t size)
{
    return round_up(rows * size, CACHE_LINE);
}

static tw_entity *entities_of(const struct monitor *monitor, const struct kept_batch *kept_batch)
{
    return (void *)(monitor->kept.blocks.items + kept_batch->block);
}

/* Points the monitor's columns at the parts of a kept batch's block; returns where that ends. */
static size_t lay_out(struct monitor *monitor, const struct kept_batch *kept_batch)
{
    const struct table *shown = kept_batch_table(kept_batch);
    size_t at = kept_batch->block + part_size(kept_batch->capacity, sizeof(tw_entity));

    for (uint32_t i = 0; i < shown->column_count; i++) {
        struct column *column = &monitor->columns.items[i];

        *column = shown->columns[i];
        column->data = monitor_keeps(monitor, column) ? monitor->kept.blocks.items + at : NULL;
        at += column->data ? part_size(kept_batch->capacity, column->size) : 0;
    }
    return at;
}

void monitor_show(struct monitor *monitor, size_t index, struct view *view)
{
    const struct kept_batch *kept_batch = &monitor->kept.list.items[index];

    lay_out(monitor, kept_batch);
    view->query = monitor->observer->scope;
    view->table = kept_batch_table(kept_batch);
    view->columns = monitor->columns.items;
    view->row = 0;
    view->batch.entities = entities_of(monitor, kept_batch);
    view->batch.count = kept_batch->count;
    view->batch.cause = kept_batch->cause;
    view_set_transition(view, kept_batch->before, kept_batch->after);
}

/* The map keeps the size that it once needed, so wiping all of it may cost far more than the rows.
 */
static void forget_enters(struct monitor *monitor)
{
    enum { ENTRIES_PER_ERASURE = 32 };
    struct map *entered = &monitor->entered;

    if (monitor->rows >= entered->capacity / ENTRIES_PER_ERASURE)
        map_clear(entered);
    for (size_t e = 0; entered->count && e < monitor->kept.list.count; e++) {
        const struct kept_batch *kept_batch = &monitor->kept.list.items[e];
        const tw_entity *entities = entities_of(monitor, kept_batch);

        for (size_t row = 0; row < kept_batch->count; row++)
            map_erase(entered, map_find(entered, entity_key(entities[row])));
    }
}

/* Nulls the handles of each enter and the exit that follows it. */
static void strike_pairs(struct monitor *monitor)
{
    for (size_t e = 0; e < monitor->kept.list.count; e++) {
        const struct kept_batch *kept_batch = &monitor->kept.list.items[e];
        tw_entity *entities = entities_of(monitor, kept_batch);

        for (tw_entity *entity = entities; entity < entities + kept_batch->count; entity++) {
            const uint64_t key = entity_key(*entity);

            if (kept_batch->event == TW_ADDED) {
                (void)map_put(&monitor->entered, key, entity); /* has room */
                continue;
            }

            struct map_entry *enter = map_find(&monitor->entered, key);
            if (enter) {
                *entity = *(tw_entity *)enter->pointer = (tw_entity){0};
                map_erase(&monitor->entered, enter);
            }
        }
    }
    forget_enters(monitor);
}

/* Closes the gaps that struck rows leave in one part of a block; returns the rows that remain. */
static uint32_t squeeze(char *values, size_t size, const tw_entity *entities, uint32_t count)
{
    uint32_t kept = 0;

    for (uint32_t row = 0; row < count; row++) {
        if (!tw_is_null(entities[row]))
            memmove(values + kept++ * size, values + row * size, size);
    }
    return kept;
}

/* Drops a kept batch's struck rows and moves its block down to `at`; returns where it now ends. */
static size_t repack(struct monitor *monitor, struct kept_batch *kept_batch, size_t at)
{
    const struct column *const columns = monitor->columns.items;
    const uint32_t column_count = kept_batch_table(kept_batch)->column_count;
    tw_entity *entities = entities_of(monitor, kept_batch);
    char *blocks = monitor->kept.blocks.items;

    lay_out(monitor, kept_batch);
    for (uint32_t i = 0; i < column_count; i++) {
        if (columns[i].data)
            squeeze(columns[i].data, columns[i].size, entities, kept_batch->count);
    }
    kept_batch->count = kept_batch->capacity =
        squeeze((char *)entities, sizeof *entities, entities, kept_batch->count);
    kept_batch->block = at;
    memmove(blocks + at, entities, kept_batch->count * sizeof *entities);
    at += part_size(kept_batch->count, sizeof *entities);
    for (uint32_t i = 0; i < column_count; i++) {
        if (columns[i].data) {
            memmove(blocks + at, columns[i].data, (size_t)kept_batch->count * columns[i].size);
            at += part_size(kept_batch->count, columns[i].size);
        }
    }
    return at;
}

static bool cancel(struct monitor *monitor)
{
    struct kept_batches *kept = &monitor->kept;
    size_t count = 0;
    size_t end = 0;

    if (!map_reserve(&monitor->entered, monitor->rows))
        return false;
    strike_pairs(monitor);
    monitor->rows = 0;
    for (size_t e = 0; e < kept->list.count; e++) {
        struct kept_batch kept_batch = kept->list.items[e];

        end = repack(monitor, &kept_batch, end);
        monitor->rows += kept_batch.count;
        if (kept_batch.count)
            kept->list.items[count++] = kept_batch;
    }
    kept->list.count = count;
    kept->blocks.count = end;
    monitor->rows_after_cancelling = monitor->rows;
    monitor->may_cancel = false;
    return true;
}

size_t monitor_room(const struct monitor *monitor, const struct table *shown, size_t count)
{
    size_t room = part_size(count, sizeof(tw_entity));

    for (uint32_t i = 0; i < shown->column_count; i++) {
        if (monitor_keeps(monitor, &shown->columns[i]))
            room += part_size(count, shown->columns[i].size);
    }
    return room;
}

bool monitor_reserve(struct monitor *monitor, const struct table *shown, size_t count)
{
    const uint64_t pass = monitor->observer->changes->pass.number;

    if (monitor->reserved_pass != pass) {
        if (monitor->may_cancel &&
            monitor->rows > monitor->rows_after_cancelling * 2 + ROWS_BETWEEN_CANCELLING)
            (void)cancel(monitor); /* it can wait */
        monitor->reserved_pass = pass;
        monitor->reserved_kept_batches = monitor->reserved_bytes = 0;
    }
    monitor->reserved_kept_batches++;
    monitor->reserved_bytes += monitor_room(monitor, shown, count);
    return array_reserve_more(&monitor->kept.list, monitor->reserved_kept_batches) &&
           array_reserve_more(&monitor->kept.blocks, monitor->reserved_bytes) &&
           array_reserve(&monitor->columns, shown->column_count);
}

const struct column *monitor_open(struct monitor *monitor, struct kept_batch kept_batch,
                                  const void *handles)
{
    kept_batch.capacity = kept_batch.count;
    kept_batch.block = monitor->kept.blocks.count;
    monitor->may_cancel |= kept_batch.event == TW_REMOVED && monitor->has_enters;
    monitor->has_enters |= kept_batch.event == TW_ADDED;
    monitor->rows += kept_batch.count;
    monitor->kept.blocks.count = lay_out(monitor, &kept_batch);
    array_put(&monitor->kept.list, kept_batch);
    memory_copy_column(entities_of(monitor, &kept_batch), handles,
                       kept_batch.count * sizeof(tw_entity));
    for (uint32_t i = 0; i < kept_batch_table(&kept_batch)->column_count; i++) {
        const struct column *column = &monitor->columns.items[i];

        if (!column->data || !type_owns_values(column->type))
            continue;
        if (!monitor->owned_terms)
            monitor->oldest_pass = monitor->observer->changes->pass.number;
        monitor->owned_terms |= query_terms_of(monitor->observer->scope, column->type);
    }
    return monitor->columns.items;
}

/* The entities can still write to these buffers, so the monitor takes copies, which lie in the
 * graveyard until it is drained. */
static void copy_buffers(struct changes *changes, const struct column *column, uint32_t count)
{
    for (uint32_t row = 0; row < count; row++) {
        struct buffer *kept = (void *)column_at(column, row);
        struct buffer copy = {0};

        if (!kept->count)
            continue;
        if (!buffer_resize(&copy, column->type, kept->count) ||
            !monitors_retire_value(changes, column->type, &copy)) {
            memory_free(copy.items);
            calls_no_memory(changes->calls, "tw_monitor");
            return;
        }
        memcpy(copy.items, kept->items, (size_t)kept->count * column->type->layout.bytes);
        *kept = copy;
    }
}

void monitor_keep(struct monitor *monitor, tw_lifecycle event, const struct view *view)
{
    const struct kept_batch kept_batch = {
        .event = event,
        .cause = view->batch.cause,
        .before = view->before,
        .after = view->after,
        .count = (uint32_t)view->batch.count,
    };
    const size_t start = monitor->kept.blocks.count;
    const struct column *columns = monitor_open(monitor, kept_batch, view->batch.entities);

    monitor->reserved_bytes -= monitor->kept.blocks.count - start;
    monitor->reserved_kept_batches--;
    for (uint32_t i = 0; i < view->table->column_count; i++) {
        if (!columns[i].data)
            continue;
        memory_copy_column(columns[i].data, column_at(&view->columns[i], view->row),
                           (size_t)kept_batch.count * columns[i].size);
        if ((columns[i].type->flags & TW_BUFFER) && kept_batch.after &&
            table_twin(kept_batch.after, &columns[i]))
            copy_buffers(monitor->observer->changes, &columns[i], kept_batch.count);
    }
}

void monitor_clear(struct monitor *monitor)
{
    monitor->kept.list.count = monitor->kept.blocks.count = 0;
    monitor->rows = monitor->rows_after_cancelling = 0;
    monitor->may_cancel = monitor->has_enters = false;
    if (monitor->owned_terms)
        graveyard_reconsider(&monitor->observer->changes->graveyard);
    monitor->owned_terms = 0;
}

static void hand_over(struct monitor *monitor, tw_lifecycle event, tw_batch_fn *handler,
                      const tw_batch *model)
{
    for (size_t e = 0;
         handler && e < monitor->kept.list.count && !monitor->observer->subscription.disposed;
         e++) {
        struct view view = {.batch = *model};

        if (monitor->kept.list.items[e].event != event)
            continue;
        monitor_show(monitor, e, &view);
        handler(model->context, &view.batch);
    }
}

void monitor_drain(struct monitor *monitor, tw_batch_fn *on_exit, tw_batch_fn *on_enter,
                   const tw_batch *model)
{
    struct changes *changes = monitor->observer->changes;
    const uint64_t changed_since = changes->calls->frame->changed_since;
    struct frame frame;

    if (monitor->may_cancel && !cancel(monitor)) {
        calls_no_memory(changes->calls, "tw_drain");
        return;
    }
    subscriptions_hold(changes->subscriptions);
    calls_enter(changes->calls, &frame, changes->calls->frame->author, NO_SUBMIT);
    frame.changed_since = changed_since;
    monitor->is_draining = true;
    hand_over(monitor, TW_REMOVED, on_exit, model);
    hand_over(monitor, TW_ADDED, on_enter, model);
    monitor->is_draining = false;
    calls_leave(changes->calls);
    monitor_clear(monitor);
    subscriptions_release(changes->subscriptions);
    monitors_release_values(changes);
}

void monitor_compact(struct monitor *monitor)
{
    if (monitor->may_cancel)
        (void)cancel(monitor); /* it can wait */
    array_shrink(&monitor->kept.list);
    array_shrink(&monitor->kept.blocks);
    map_free(&monitor->entered);
}

static bool may_yet_show(const struct changes *changes, const struct grave *grave)
{
    for (size_t i = 0; i < changes->monitors.count; i++) {
        const struct monitor *monitor = changes->monitors.items[i];

        if (monitor->owned_terms && monitor->oldest_pass <= grave->pass &&
            (monitor->owned_terms & query_terms_of(monitor->observer->scope, grave->type)))
            return true;
    }
    return false;
}

void monitors_release_values(struct changes *changes)
{
    if (!changes->submitting && changes->graveyard.graves.count)
        graveyard_release(&changes->graveyard, may_yet_show, changes, changes->calls);
}

bool monitors_retire_value(struct changes *changes, const struct type *type, const void *value)
{
    if (!graveyard_reserve(&changes->graveyard, 1, graveyard_room(type)))
        return false;
    graveyard_put(&changes->graveyard, type, value, changes->pass.number);
    return true;
}
