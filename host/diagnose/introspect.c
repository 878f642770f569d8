/* The listings that need no aid to be on. */
#include "diagnose/report.h"
#include "plugin/plugins.h"

#include <tickwell/introspect.h>

static void add_buffer_items(tw_archetype_info *info, const struct column *column)
{
    const size_t size = column->type->layout.bytes;

    for (size_t row = 0; row < info->count; row++) {
        const struct buffer *buffer = (const void *)column_at(column, row);

        info->used_bytes += buffer->count * size;
        info->reserved_bytes += buffer->capacity * size;
    }
}

static tw_archetype_info measure(const struct table *table)
{
    tw_archetype_info info = {
        .archetype = table_archetype(table),
        .entities = table->entities,
        .count = table->count,
        .capacity = table->capacity,
        .used_bytes = table->count * sizeof(tw_entity),
        .reserved_bytes = table->entity_capacity * sizeof(tw_entity),
        .is_global = table->is_global,
        .is_tombstone = table->is_tombstone,
    };

    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];

        info.used_bytes += info.count * column->size;
        info.reserved_bytes += (size_t)column->capacity * column->size;
        if (!column->is_switch && (column->type->flags & TW_BUFFER))
            add_buffer_items(&info, column);
    }
    return info;
}

/* A reload, or a restore that was only rehearsed or was refused, may withdraw a type. The empty
 * tables that have it stay, but no entity can enter them and no id names that type. */
static bool has_withdrawn_type(const struct store *store, const struct table *table)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const struct type *type = table->columns[i].type;

        if (store->types.by_id.items[type->id] != type)
            return true;
    }
    return false;
}

size_t tw_each_archetype(tw_context *tw, tw_archetype_fn *visit, void *data)
{
    const struct store *store = &tw->world->store;
    struct frame frame;

    if (!visit_begin(tw, &frame, __func__))
        return 0;

    struct table **tables = store_sorted_tables(store);
    size_t count = 0;

    if (!tables)
        context_no_memory(tw);
    for (size_t i = 0; tables && i < store->tables.count; i++) {
        if (has_withdrawn_type(store, tables[i]) || table_is_shape(tables[i]) ||
            (tables[i]->is_local && !calls_see_locals(context_calls(tw))))
            continue;
        if (visit) {
            const tw_archetype_info info = measure(tables[i]);
            visit(tw, &info, data);
        }
        count++;
    }
    memory_free((void *)tables);
    calls_leave(context_calls(tw));
    return count;
}

static tw_subscription_info describe(const struct subscription *subscription)
{
    const struct subscription *group = subscription->group;

    return (tw_subscription_info){
        .subscription = {subscription->id},
        .group = {group ? group->id : 0},
        .kind = subscription->kind->name,
        .plugin = subscription->callback.author->plugin,
        .name = subscription->callback.author->name,
        .topic = subscription->topic ? subscription->topic : "",
        .priority = subscription->priority,
    };
}

size_t tw_each_subscription(tw_context *tw, tw_subscription_fn *visit, void *data)
{
    struct subscriptions *list = &tw->world->subscriptions;
    struct frame frame;
    size_t count = 0;

    if (!visit_begin(tw, &frame, __func__))
        return 0;

    const uint64_t newest = list->last_id;
    subscriptions_hold(list);
    for (const struct subscription *at = list->first; at && at->id <= newest; at = at->next) {
        if (at->disposed)
            continue;

        const tw_subscription_info info = describe(at);
        if (visit)
            visit(tw, &info, data);
        count++;
    }
    subscriptions_release(list);
    calls_leave(context_calls(tw));
    return count;
}

const tw_reload_info *tw_latest_reload(tw_context *tw)
{
    const tw_reload_info *latest = &plugins_latest_reload(tw->world)->info;

    return calls_allow(context_calls(tw), IN_JOB, __func__) && latest->number ? latest : NULL;
}
