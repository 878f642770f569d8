/* Reading and writing by handle. */
#include "change/monitors.h"
#include "world/access.h"
#include "world/world.h"

enum { FETCHED_AT_ONCE = 64 };

void access_refuse_holding(struct lane *lane, const struct type *type, const char *call)
{
    const char *what =
        type->flags & TW_BUFFER ? "is a buffer; use the buffer calls" : "is not a buffer";

    calls_misuse(&lane->calls, call, "\"%s\" %s", type->layout.name,
                 type->value_size ? what : "is a tag, which has no value");
}

/* Where an entity's value is. The column is null if there is none, or after a misuse. */
struct place {
    struct column *column;
    uint32_t row;
    bool misused;
};

ALWAYS_INLINE struct place locate(const struct store *store, tw_entity entity,
                                  const struct type *type)
{
    const entity_record record = entities_find(&store->entities, entity);

    return (struct place){table_column(store_table_of(store, record), type), record_row(record),
                          false};
}

ALWAYS_INLINE struct type *readable_type(struct lane *lane, const tw_type *descriptor,
                                         enum holding holding, const char *call)
{
    struct type *type = lane_type(lane, descriptor, call);

    return type && access_holds(lane, type, holding, call) &&
                   access_may_read_elsewhere(lane, type, call)
               ? type
               : NULL;
}

static struct place place_to_read(struct lane *lane, tw_entity entity, const tw_type *descriptor,
                                  enum holding holding, const char *call)
{
    const struct type *type = readable_type(lane, descriptor, holding, call);

    return type ? locate(lane->store, entity, type) : (struct place){.misused = true};
}

static bool job_owns(struct lane *lane, const struct type *type, struct place place,
                     const char *call)
{
    const struct view *view = lane->job_view;

    if (access_job_writes(lane, type) && place.column == table_column(view->table, type) &&
        place.row - view->row < view->batch.count)
        return true;
    calls_misuse(&lane->calls, call,
                 "a parallel job may write \"%s\" only in its own batch, through a mut term",
                 type->layout.name);
    return false;
}

ALWAYS_INLINE struct place place_to_write(struct lane *lane, tw_entity entity,
                                          const tw_type *descriptor, enum holding holding,
                                          const char *call)
{
    const struct type *type = lane_type(lane, descriptor, call);

    if (!type || !access_holds(lane, type, holding, call) || !access_may_write(lane, type, call))
        return (struct place){.misused = true};

    const struct place place = locate(lane->store, entity, type);
    if (place.column && !lane->job_view)
        place.column->written = lane->store->time;
    else if (place.column && !job_owns(lane, type, place, call))
        return (struct place){.misused = true};
    return place;
}

static void *value_at(struct lane *lane, struct place place, const tw_type *descriptor)
{
    if (place.misused)
        return lane_scratch(lane, 1, descriptor ? descriptor->bytes : 0);
    return place.column ? column_at(place.column, place.row) : NULL;
}

bool tw_has_type(tw_context *tw, tw_entity entity, const tw_type *type)
{
    const struct type *known = lane_type(tw->lane, type, "tw_has");

    return known && locate(tw->lane->store, entity, known).column;
}

static NEVER_INLINE const void *get_with_checks(tw_context *tw, tw_entity entity,
                                                const tw_type *descriptor)
{
    struct lane *lane = tw->lane;
    struct type *type = readable_type(lane, descriptor, HOLDS_VALUE, "tw_get");

    if (!type)
        return value_at(lane, (struct place){.misused = true}, descriptor);

    const char *value = store_value(lane->store, entity, type);
    if (value && !lane->job_view) {
        lane_recent(lane, descriptor)->readable = descriptor;
        store_remember_column(lane->store, entity, type);
    }
    return value;
}

const void *tw_get_type(tw_context *tw, tw_entity entity, const tw_type *type)
{
    const struct recent_type *recent = lane_recent(tw->lane, type);
    const char *value = LIKELY(recent->readable == type)
                            ? store_remembered_value(tw->lane->store, entity, recent->type)
                            : NULL;

    return LIKELY(value) ? value : get_with_checks(tw, entity, type);
}

void *tw_edit_type(tw_context *tw, tw_entity entity, const tw_type *type)
{
    return value_at(tw->lane, place_to_write(tw->lane, entity, type, HOLDS_VALUE, "tw_edit"), type);
}

/* Hands an owned value that is about to be overwritten to the graveyard. */
static bool retire(tw_context *tw, const struct type *type, const void *value, const char *call)
{
    if (!calls_allow(context_calls(tw), IN_JOB, call))
        return false;
    if (monitors_retire_value(&tw->world->changes, type, value))
        return true;
    calls_no_memory(context_calls(tw), call);
    return false;
}

bool tw_set_type(tw_context *tw, tw_entity entity, const tw_type *type, const void *value)
{
    const struct place place = place_to_write(tw->lane, entity, type, HOLDS_VALUE, "tw_set");

    if (!place.column)
        return false;

    char *target = column_at(place.column, place.row);
    const bool releases = type_owns_values(place.column->type) && value != target;
    if (releases && !retire(tw, place.column->type, target, "tw_set"))
        return false;
    if (value)
        memmove(target, value, place.column->size);
    else
        column_fill_initial(place.column, place.row, 1);
    if (releases)
        monitors_release_values(&tw->world->changes);
    return true;
}

/* Finds the values and starts to load them, along with the records of the `later` handles that
 * follow. The last column is kept at hand, as most neighbours share one. */
static void find_values(const struct store *store, const tw_entity *entities, size_t count,
                        size_t later, const struct type *type, const char **values)
{
    const entity_record *records = store->entities.records.items;
    const size_t limit = store->entities.records.count;
    const size_t size = type->value_size;
    const char *data = NULL;
    entity_record slot = 0;

    for (size_t i = 0; i < count; i++) {
        const entity_record record =
            LIKELY(entities[i].index < limit) ? records[entities[i].index] : 0;

        if (i < later)
            __builtin_prefetch(&records[entities[count + i].index]);
        if (LIKELY(data && record >> SLOT_SHIFT ==
                               ((entity_record)entities[i].generation << SLOT_BITS | slot))) {
            values[i] = data + record_row(record) * size;
        } else {
            values[i] = store_value(store, entities[i], type);
            data = values[i] ? values[i] - record_row(record) * size : NULL;
            slot = record_slot(record);
        }
        __builtin_prefetch(values[i]);
    }
}

ALWAYS_INLINE size_t copy_sized(char *out, const char *const *values, size_t count, size_t size)
{
    size_t missing = 0;

    for (size_t i = 0; i < count; i++) {
        if (LIKELY(values[i])) {
            memcpy(out + i * size, values[i], size);
        } else {
            memset(out + i * size, 0, size);
            missing++;
        }
    }
    return count - missing;
}

static size_t copy_values(char *out, const char *const *values, size_t count, size_t size)
{
    WITH_CONSTANT_SIZE(size, known, return copy_sized(out, values, count, known));
}

size_t tw_get_many_type(tw_context *tw, const tw_entity *entities, size_t count,
                        const tw_type *type, void *out, bool *found)
{
    const struct type *known = readable_type(tw->lane, type, HOLDS_VALUE, "tw_get_many");
    size_t total = 0;

    if (!known) {
        values_fill(out, type ? type->bytes : 0, count, NULL);
        values_fill((char *)found, found ? sizeof *found : 0, count, NULL);
        return 0;
    }
    for (size_t at = 0; at < count; at += FETCHED_AT_ONCE) {
        const size_t now = smaller(count - at, FETCHED_AT_ONCE);
        const char *values[FETCHED_AT_ONCE];

        find_values(tw->lane->store, entities + at, now, count - at - now, known, values);
        total += copy_values((char *)out + at * known->value_size, values, now, known->value_size);
        for (size_t i = 0; found && i < now; i++)
            found[at + i] = values[i] != NULL;
    }
    return total;
}

bool tw_enable_type(tw_context *tw, tw_entity entity, const tw_type *type, bool on)
{
    static const char call[] = "tw_enable";
    struct lane *lane = tw->lane;
    const struct type *known = lane_type(lane, type, call);

    if (known && !(known->flags & TW_ENABLEABLE)) {
        calls_misuse(&lane->calls, call, "\"%s\" is not registered as TW_ENABLEABLE",
                     known->layout.name);
        return false;
    }

    const struct place place = place_to_write(lane, entity, type, HOLDS_ANYTHING, call);
    if (place.column)
        place.column[1].data[place.row] = (char)!on;
    return place.column != NULL;
}

bool tw_enabled_type(tw_context *tw, tw_entity entity, const tw_type *type)
{
    const struct place place = place_to_read(tw->lane, entity, type, HOLDS_ANYTHING, "tw_enabled");

    return place.column &&
           !((place.column->type->flags & TW_ENABLEABLE) && place.column[1].data[place.row]);
}

static struct buffer *buffer_at(struct place place)
{
    return place.column ? (void *)column_at(place.column, place.row) : NULL;
}

const void *tw_buffer_type(tw_context *tw, tw_entity entity, const tw_type *type, size_t *count)
{
    return buffer_items(buffer_at(place_to_read(tw->lane, entity, type, HOLDS_BUFFER, "tw_buffer")),
                        count);
}

void *tw_edit_buffer_type(tw_context *tw, tw_entity entity, const tw_type *type, size_t *count)
{
    return buffer_items(
        buffer_at(place_to_write(tw->lane, entity, type, HOLDS_BUFFER, "tw_edit_buffer")), count);
}

static bool retire_buffer(tw_context *tw, const struct type *type, const struct buffer *buffer)
{
    if (tw->lane->job_view)
        return array_push(&tw->lane->retired, (struct retired_buffer){type, *buffer});
    return monitors_retire_value(&tw->world->changes, type, buffer);
}

/* Sets the length, and copies `items`, if given, to the new end. They may be the buffer's own, and
 * an observer or a monitor may be showing the old block, so that is retired and not freed. */
static bool resize(tw_context *tw, struct place place, size_t count, const void *items,
                   const char *call)
{
    const struct type *type = place.column->type;
    const size_t size = type->layout.bytes;
    struct buffer *buffer = buffer_at(place);
    const struct buffer old = *buffer;
    /* Later observers of a pass may still be shown the items that are cut off. */
    const bool moves = count > old.capacity || (count < old.count && tw->world->changes.submitting);
    const size_t capacity =
        count > old.capacity ? larger(count, (size_t)old.capacity * 2) : old.capacity;

    if (moves) {
        struct buffer grown = {0};

        if (count > UINT32_MAX || !buffer_resize(&grown, type, smaller(capacity, UINT32_MAX)) ||
            (old.items && !retire_buffer(tw, type, &old))) {
            memory_free(grown.items);
            calls_no_memory(context_calls(tw), call);
            return false;
        }
        if (old.items && old.count)
            memcpy(grown.items, old.items, old.count * size);
        grown.count = old.count;
        *buffer = grown;
    }
    buffer_resize(buffer, type, count); /* has room */
    if (items && count > old.count)
        memcpy((char *)buffer->items + old.count * size, items, (count - old.count) * size);
    if (moves && !tw->lane->job_view)
        monitors_release_values(&tw->world->changes);
    return true;
}

bool tw_resize_buffer_type(tw_context *tw, tw_entity entity, const tw_type *type, size_t count)
{
    const struct place place =
        place_to_write(tw->lane, entity, type, HOLDS_BUFFER, "tw_resize_buffer");

    return place.column && resize(tw, place, count, NULL, "tw_resize_buffer");
}

bool tw_append_type(tw_context *tw, tw_entity entity, const tw_type *type, const void *items,
                    size_t count)
{
    const struct place place = place_to_write(tw->lane, entity, type, HOLDS_BUFFER, "tw_append");

    return place.column &&
           resize(tw, place, buffer_at(place)->count + smaller(count, (size_t)UINT32_MAX + 1),
                  items, "tw_append");
}

const tw_archetype *tw_archetype_of(tw_context *tw, tw_entity entity)
{
    const struct store *store = tw->lane->store;
    const entity_record record = entities_find(&store->entities, entity);

    return record ? table_archetype(store_table_of(store, record)) : NULL;
}
