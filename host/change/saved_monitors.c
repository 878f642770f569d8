/* A monitor shows values that a row or the graveyard owns. A restored one gets values of its own,
 * which the graveyard then holds, so nothing else in the graveyard is saved but what a reload
 * carries. */
#include "change/saved_changes.h"

static const char *plugin_of(const struct monitor *monitor)
{
    return monitor->observer->subscription.callback.author->plugin;
}

/* As with their entities, only a reload takes monitors of local entities along. */
static bool is_taken(const struct monitor *monitor, enum purpose purpose)
{
    return !monitor->observer->subscription.disposed &&
           (!monitor->observer->scope->needs_local || purpose == FOR_RELOAD);
}

static int compare_name(const struct monitor *monitor, const char *plugin, const char *scope)
{
    const int order = strcmp(plugin_of(monitor), plugin);

    return order ? order : strcmp(monitor->observer->scope->text, scope);
}

static void save_optional_archetype(struct saver *saver, const struct table *table)
{
    write_number(&saver->out, table != NULL);
    if (table)
        save_archetype(saver, table);
}

static void save_kept_batch(struct saver *saver, struct monitor *monitor, size_t index)
{
    const struct kept_batch *kept_batch = &monitor->kept.list.items[index];
    struct writer *out = &saver->out;
    struct view view = {0};
    size_t kept = 0;

    monitor_show(monitor, index, &view);
    write_number(out, kept_batch->count);
    write_number(out, kept_batch->event == TW_ADDED);
    write_number(out, kept_batch->cause);
    save_optional_archetype(saver, kept_batch->before);
    save_optional_archetype(saver, kept_batch->after);
    write_bytes(out, view.batch.entities, kept_batch->count * sizeof(tw_entity));
    for (uint32_t i = 0; i < view.table->column_count; i++)
        kept += view.columns[i].data != NULL;
    write_number(out, kept);
    for (uint32_t i = 0; i < view.table->column_count; i++) {
        if (!view.columns[i].data)
            continue;
        save_type(saver, view.columns[i].type);
        save_values(saver, view.columns[i].type, view.columns[i].data, kept_batch->count);
    }
}

static void save_carried_graves(struct saver *saver, const struct graveyard *graveyard)
{
    for (size_t i = 0; i < graveyard->graves.count; i++) {
        const struct grave *grave = &graveyard->graves.items[i];

        if (!type_is_carried(grave->type))
            continue;
        write_number(&saver->out, true);
        save_type(saver, grave->type);
        save_values(saver, grave->type, graveyard->values.items + grave->offset, 1);
    }
    write_number(&saver->out, false);
}

void save_monitors(struct saver *saver, const struct changes *changes)
{
    monitors_sort(changes);
    for (size_t i = 0; i < changes->monitors.count; i++) {
        struct monitor *monitor = changes->monitors.items[i];

        if (!is_taken(monitor, saver->purpose) || monitor->observer->awaits_existing)
            continue;
        write_text(&saver->out, plugin_of(monitor));
        write_text(&saver->out, monitor->observer->scope->text);
        for (size_t e = 0; e < monitor->kept.list.count; e++) {
            if (monitor->kept.list.items[e].count)
                save_kept_batch(saver, monitor, e);
        }
        write_number(&saver->out, 0);
    }
    write_text(&saver->out, NULL);
    if (saver->purpose == FOR_RELOAD)
        save_carried_graves(saver, &changes->graveyard);
}

static int compare_candidates(const void *first, const void *second)
{
    const struct monitor *a = *(struct monitor *const *)first;
    const struct monitor *b = *(struct monitor *const *)second;
    const int order = compare_name(a, plugin_of(b), b->observer->scope->text);

    return order ? order : (a->place > b->place) - (a->place < b->place);
}

/* Lists the monitors by plugin, scope and order of subscription. False without memory. */
static bool list_candidates(struct saved_changes *saved, const struct changes *changes,
                            enum purpose purpose)
{
    saved->candidates.count = 0;
    monitors_sort(changes);
    for (size_t i = 0; i < changes->monitors.count; i++) {
        struct monitor *monitor = changes->monitors.items[i];

        monitor->is_matched = !is_taken(monitor, purpose) && !monitor->observer->awaits_existing;
        if (is_taken(monitor, purpose) && !array_push(&saved->candidates, monitor))
            return false;
    }
    array_sort(&saved->candidates, compare_candidates);
    return true;
}

/* A snapshot is in order of subscription too, so a plugin's monitors of one scope pair off in turn,
 * and the matched ones are the first of them. Null if none is left. */
static struct monitor *match_monitor(const struct saved_changes *saved, const char *plugin,
                                     const char *scope)
{
    struct monitor *found = NULL;

    for (size_t low = 0, high = saved->candidates.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        struct monitor *monitor = saved->candidates.items[middle];
        const int order = compare_name(monitor, plugin, scope);

        if (order < 0 || (order == 0 && monitor->is_matched)) {
            low = middle + 1;
        } else {
            high = middle;
            found = order == 0 ? monitor : NULL;
        }
    }
    if (found)
        found->is_matched = true;
    return found;
}

static bool load_optional_archetype(struct loader *loader, struct table **table)
{
    struct saved_archetype archetype;

    if (read_flag(&loader->in) && load_archetype(loader, &archetype))
        *table = loader_table(loader, &archetype);
    return reader_ok(&loader->in);
}

static void count_graves(struct saved_changes *saved, const struct incoming *values)
{
    saved->grave_count += values->count;
    saved->grave_room += values->count * graveyard_room(values->type);
}

static bool load_shown_values(struct loader *loader, struct saved_changes *saved,
                              struct incoming_kept_batch *incoming)
{
    const struct table *shown = kept_batch_table(&incoming->kept_batch);
    const size_t count = read_at_most(&loader->in, MAX_TERMS, "a number of columns");

    incoming->first_column = saved->columns.count;
    for (size_t i = 0; i < count; i++) {
        struct saved_type *type = load_type(loader);
        const struct column *column = type && type->type ? table_column(shown, type->type) : NULL;
        const bool wanted = incoming->monitor && column && monitor_keeps(incoming->monitor, column);
        struct incoming values;

        if (!type || !load_values(loader, type, incoming->kept_batch.count, wanted, &values))
            return false;
        if (wanted && !array_push(&saved->columns, values))
            return reader_no_memory(&loader->in);
        if (values.built)
            count_graves(saved, &values);
    }
    incoming->column_count = saved->columns.count - incoming->first_column;
    return reader_ok(&loader->in);
}

static bool load_kept_batch(struct loader *loader, struct saved_changes *saved,
                            struct incoming_kept_batch *incoming)
{
    struct kept_batch *kept_batch = &incoming->kept_batch;
    struct reader *in = &loader->in;

    kept_batch->event = read_flag(in) ? TW_ADDED : TW_REMOVED;
    kept_batch->cause = (tw_cause)read_at_most(in, TW_CAUSE_HAND_OVER, "a cause");
    if (!load_optional_archetype(loader, &kept_batch->before) ||
        !load_optional_archetype(loader, &kept_batch->after))
        return false;
    incoming->handles = read_bytes(in, kept_batch->count, sizeof(tw_entity));
    if (!incoming->handles || !kept_batch_table(kept_batch))
        return reader_damaged(in, "a transition has no archetype");
    for (size_t i = 0; loader->purpose == FOR_FILE && i < kept_batch->count; i++) {
        if (tw_is_null(handle_at(incoming->handles, i)))
            return reader_damaged(in, "a transition has no entity");
    }
    /* A dropped component can take an archetype out of the scope. */
    if (incoming->monitor &&
        !query_matches(incoming->monitor->observer->scope, kept_batch_table(kept_batch)))
        incoming->monitor = NULL;
    return load_shown_values(loader, saved, incoming);
}

/* Returns how many transitions there are. A null monitor skips them. */
static size_t load_kept_batches(struct loader *loader, struct saved_changes *saved,
                                struct monitor *monitor)
{
    struct reader *in = &loader->in;
    size_t transitions = 0;
    size_t kept_batches = 0;
    size_t bytes = 0;

    for (size_t count = 0; (count = read_at_most(in, MAX_ENTITIES, "a number of transitions"));) {
        struct incoming_kept_batch incoming = {.monitor = monitor,
                                               .kept_batch.count = (uint32_t)count};

        transitions += count;
        if (!load_kept_batch(loader, saved, &incoming) || !incoming.monitor)
            continue;

        const struct table *shown = kept_batch_table(&incoming.kept_batch);
        bytes += monitor_room(monitor, shown, count);
        kept_batches++;
        if (!array_push(&saved->kept_batches, incoming) ||
            !array_reserve(&monitor->columns, shown->column_count) ||
            !array_reserve(&monitor->kept.list, kept_batches) ||
            !array_reserve(&monitor->kept.blocks, bytes))
            reader_no_memory(in);
    }
    return transitions;
}

static bool load_carried_graves(struct loader *loader, struct saved_changes *saved)
{
    while (read_flag(&loader->in)) {
        struct saved_type *type = load_type(loader);
        struct incoming value;

        if (!type || (!type->type && !loader_drop_type(loader, type)) ||
            !load_values(loader, type, 1, true, &value))
            return false;
        if (!array_push(&saved->graves, value))
            return reader_no_memory(&loader->in);
        count_graves(saved, &value);
    }
    return reader_ok(&loader->in);
}

bool load_monitors(struct loader *loader, struct saved_changes *saved, struct changes *changes)
{
    struct reader *in = &loader->in;

    if (!list_candidates(saved, changes, loader->purpose))
        return reader_no_memory(in);
    for (const char *plugin = read_optional_text(in); plugin; plugin = read_optional_text(in)) {
        const char *scope = read_text(in);
        struct monitor *monitor = match_monitor(saved, plugin, scope);

        /* Subscriptions are not saved, so within one run a monitor may well have gone. */
        if (load_kept_batches(loader, saved, monitor) && !monitor && loader->purpose != FOR_MEMORY)
            loader_drop(loader, "the transitions of \"%s\" (plugin \"%s\" has no such monitor)",
                        scope, plugin);
    }
    if (!reader_ok(in) || (loader->purpose == FOR_RELOAD && !load_carried_graves(loader, saved)))
        return false;
    return graveyard_reserve(&changes->graveyard, saved->grave_count, saved->grave_room) ||
           reader_no_memory(in);
}

void discard_transitions(struct changes *changes, enum release release)
{
    struct graveyard *graveyard = &changes->graveyard;

    for (size_t i = 0; i < changes->monitors.count; i++) {
        if (release != RELEASE_SIMULATION ||
            !changes->monitors.items[i]->observer->scope->needs_local)
            monitor_clear(changes->monitors.items[i]);
    }
    if (release == RELEASE_SIMULATION) {
        monitors_release_values(changes);
        return;
    }
    graveyard->releasing = true;
    for (size_t i = 0; i < graveyard->graves.count; i++) {
        const struct grave *grave = &graveyard->graves.items[i];
        values_release(grave->type, graveyard->values.items + grave->offset, 1,
                       release == RELEASE_UNCARRIED, changes->calls);
    }
    graveyard->releasing = false;
    graveyard->graves.count = graveyard->values.count = 0;
}

static void place_kept_batch(struct changes *changes, const struct saved_changes *saved,
                             const struct incoming_kept_batch *incoming)
{
    const struct table *shown = kept_batch_table(&incoming->kept_batch);
    const size_t count = incoming->kept_batch.count;
    const struct column *columns =
        monitor_open(incoming->monitor, incoming->kept_batch, incoming->handles);

    for (uint32_t i = 0; i < shown->column_count; i++) {
        if (columns[i].data)
            column_fill_initial(&columns[i], 0, count);
    }
    for (size_t i = 0; i < incoming->column_count; i++) {
        const struct incoming *values = &saved->columns.items[incoming->first_column + i];
        const struct column *column =
            columns + (table_column(shown, values->type) - shown->columns);

        incoming_place(values, column->data);
        for (size_t row = 0; values->built && row < count; row++)
            graveyard_put(&changes->graveyard, values->type, column_at(column, row),
                          changes->pass.number);
    }
}

void place_monitors(struct changes *changes, const struct saved_changes *saved)
{
    for (size_t i = 0; i < saved->graves.count; i++)
        graveyard_put(&changes->graveyard, saved->graves.items[i].type,
                      saved->graves.items[i].bytes, changes->pass.number);
    for (size_t i = 0; i < saved->kept_batches.count; i++)
        place_kept_batch(changes, saved, &saved->kept_batches.items[i]);
    for (size_t i = 0; i < changes->monitors.count; i++) {
        struct observer *observer = changes->monitors.items[i]->observer;

        changes->awaiting_existing -= observer->awaits_existing;
        observer->awaits_existing = !observer->monitor->is_matched;
        changes->awaiting_existing += observer->awaits_existing;
    }
}
