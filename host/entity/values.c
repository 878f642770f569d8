/* Reading and writing by handle. */
#include "change/monitors.h"
#include "context/world.h"
#include "entity/access.h"

enum { FETCHED_AT_ONCE = 64 };

void access_refuse_holding(struct thread_state *thread, const struct type *type, const char *call)
{
    const char *what =
        type->flags & TW_BUFFER ? "is a buffer; use the buffer calls" : "is not a buffer";

    calls_misuse(&thread->calls, call, "\"%s\" %s", type->layout.name,
                 type->value_size ? what : "is a tag, which has no value");
}

/* Where an entity's value is. The column is null if there is none, or after a misuse. */
struct place {
    struct column *column;
    uint32_t row;
    bool misused;
};

ALWAYS_INLINE struct place locate(const struct thread_state *thread, tw_entity entity,
                                  const struct type *type)
{
    const struct cell cell = store_find(thread->store, thread_sight(thread, entity), type);

    return (struct place){cell.column, cell.row, false};
}

ALWAYS_INLINE struct type *readable_type(struct thread_state *thread, const tw_type *descriptor,
                                         enum holding holding, const char *call)
{
    struct type *type = thread_type(thread, descriptor, call);

    return type && access_holds(thread, type, holding, call) &&
                   access_may_read_elsewhere(thread, type, call)
               ? type
               : NULL;
}

static struct place place_to_read(struct thread_state *thread, tw_entity entity,
                                  const tw_type *descriptor, enum holding holding, const char *call)
{
    struct type *type = readable_type(thread, descriptor, holding, call);

    if (!type)
        return (struct place){.misused = true};
    access_note_read(thread, entity, type, true);
    return locate(thread, entity, type);
}

static bool job_owns(struct thread_state *thread, const struct type *type, struct place place,
                     const char *call)
{
    const struct view *view = thread->job_view;
    const struct cell first = store_find(thread->store, view->batch.entities[0], type);

    if (access_job_writes(thread, type) && place.column == first.column &&
        place.row - first.row < view->batch.count)
        return true;
    calls_misuse(&thread->calls, call,
                 "a parallel job may write \"%s\" only in its own batch, through a mut term",
                 type->layout.name);
    return false;
}

/* `type` is null if thread_type has refused it. */
ALWAYS_INLINE struct place check_and_locate(struct thread_state *thread, tw_entity entity,
                                            const struct type *type, enum holding holding,
                                            const char *call)
{
    if (!type || !access_holds(thread, type, holding, call) ||
        !access_may_write(thread, type, access_counts_as_local(thread, entity), call) ||
        !access_spares_ghosts(thread, entity, call))
        return (struct place){.misused = true};

    const struct place place = locate(thread, entity, type);
    if (place.column && !thread->job_view) {
        access_stamp(thread, place.column);
        if (UNLIKELY(thread->store->types.ghost) && entity.index && !index_is_local(entity.index))
            usage_note_write(thread->store, place.column->type, thread->calls.frame->author);
        if (UNLIKELY(type->watch) && holding != HOLDS_ANYTHING)
            watch_mark_entity(type->watch, thread->store, entity, thread->calls.frame->is_system);
    } else if (place.column && !job_owns(thread, type, place, call)) {
        return (struct place){.misused = true};
    }
    return place;
}

static NEVER_INLINE struct place place_to_write_local(struct thread_state *thread, tw_entity entity,
                                                      const struct type *type, enum holding holding,
                                                      const char *call)
{
    return check_and_locate(thread, entity, type, holding, call);
}

/* One test up front lets the compiler drop all later ones for local entities. */
ALWAYS_INLINE struct place place_to_write_known(struct thread_state *thread, tw_entity entity,
                                                const struct type *type, enum holding holding,
                                                const char *call)
{
    return LIKELY(entity.index < FIRST_LOCAL)
               ? check_and_locate(thread, entity, type, holding, call)
               : place_to_write_local(thread, entity, type, holding, call);
}

ALWAYS_INLINE struct place place_to_write(struct thread_state *thread, tw_entity entity,
                                          const tw_type *descriptor, enum holding holding,
                                          const char *call)
{
    return place_to_write_known(thread, entity, thread_type(thread, descriptor, call), holding,
                                call);
}

static void *value_at(struct thread_state *thread, struct place place, const tw_type *descriptor)
{
    if (place.misused)
        return thread_scratch(thread, 1, descriptor ? descriptor->bytes : 0);
    return place.column ? column_at(place.column, place.row) : NULL;
}

/* Lets the SDK's inline code repeat a read that has passed its checks. */
static void lend_reader(tw_context *tw, const tw_type *descriptor, struct type *type)
{
    struct thread_state *thread = tw->thread;
    const bool may_get =
        type->value_size && !(type->flags & TW_BUFFER) && !access_job_writes(thread, type);

    if (!thread->job) {
        readers_enlist(&tw->readers, thread->store);
        readers_prepare(thread->store, type);
    }
    readers_lend(&tw->readers, thread->store, descriptor, type, may_get,
                 usage_knows_of_reads(thread->store, type, thread->calls.frame->author));
}

const void *tw_read_by_handle_(tw_context *tw, tw_entity entity, const tw_type *type,
                               bool for_value)
{
    struct thread_state *thread = tw->thread;
    struct type *known = for_value ? readable_type(thread, type, HOLDS_VALUE, "tw_get")
                                   : thread_type(thread, type, "tw_has");

    if (!known)
        return for_value ? value_at(thread, (struct place){.misused = true}, type) : NULL;

    const struct place place = locate(thread, entity, known);
    access_note_read(thread, entity, known, for_value);
    /* A dead handle comes here whatever is lent. */
    if (entities_find(&thread->store->entities, entity))
        lend_reader(tw, type, known);
    return for_value ? value_at(thread, place, type) : place.column;
}

/* A zeroed reader has no records, so a null type finds its way to the checks. */
bool tw_has_type(tw_context *tw, tw_entity entity, const tw_type *type)
{
    return tw_has_inline_(tw, entity, type);
}

const void *tw_get_type(tw_context *tw, tw_entity entity, const tw_type *type)
{
    return LIKELY(type) ? tw_get_inline_(tw, entity, type)
                        : tw_read_by_handle_(tw, entity, type, true);
}

void *tw_edit_type(tw_context *tw, tw_entity entity, const tw_type *type)
{
    return value_at(tw->thread, place_to_write(tw->thread, entity, type, HOLDS_VALUE, "tw_edit"),
                    type);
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
    const struct place place = place_to_write(tw->thread, entity, type, HOLDS_VALUE, "tw_set");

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

/* Finds the values of the first entities, for as long as they are in the table in `slot`, whose
 * column is `data`; returns how many. It starts to load them, and the records of those that lie
 * `ahead`. Few loads to an entity let many misses overlap. */
static NEVER_INLINE size_t find_streak(const struct entities *known, const tw_entity *entities,
                                       size_t count, size_t ahead, uint32_t slot,
                                       const struct column *column, const char **values)
{
    const entity_record *records = known->records.items;
    const size_t limit = known->records.count;
    const char *data = column->data;
    const size_t size = column->size;
    size_t i = 0;

#pragma GCC unroll 2
    for (; i < count; i++) {
        const tw_entity entity = entity_load(&entities[i]);

        if (UNLIKELY(entity.index >= limit))
            break;

        const entity_record record = records[entity.index];
        if (UNLIKELY(record_slot_for(record, entity) != slot))
            break;
        __builtin_prefetch(&records[entities[i + ahead].index]);
        values[i] = data + record_row(record) * size;
        __builtin_prefetch(values[i]);
    }
    return i;
}

/* Returns how many there are; a missing one is null. Neighbours that share a table start a streak,
 * and `*last_slot` carries that from one call to the next. */
static size_t find_values(const struct store *store, const tw_entity *entities, size_t count,
                          size_t ahead, const struct type *type, uint32_t *last_slot,
                          const char **values)
{
    size_t missing = 0;

    for (size_t i = 0; i < count;) {
        const entity_record record = entities_find(&store->entities, entities[i]);
        const struct column *column = table_column(store_table_of(store, record), type);

        if (column && record_slot(record) == *last_slot) {
            i += find_streak(&store->entities, entities + i, count - i, ahead, *last_slot, column,
                             values + i);
            continue;
        }
        __builtin_prefetch(&store->entities.records.items[entities[i + ahead].index]);
        values[i] = column ? column_at(column, record_row(record)) : NULL;
        __builtin_prefetch(values[i++]);
        missing += !column;
        *last_slot = record_slot(record);
    }
    return count - missing;
}

static size_t find_each_value(const struct thread_state *thread, const tw_entity *entities,
                              size_t count, const struct type *type, const char **values)
{
    size_t found = 0;

    for (size_t i = 0; i < count; i++) {
        values[i] = store_value(thread->store, thread_sight(thread, entities[i]), type);
        __builtin_prefetch(values[i]);
        found += values[i] != NULL;
    }
    return found;
}

ALWAYS_INLINE void copy_sized(char *out, const char *const *values, size_t count, size_t size)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        if (LIKELY(values[i]))
            memcpy(out + i * size, values[i], size);
        else
            memset(out + i * size, 0, size);
    }
}

size_t tw_get_many_type(tw_context *tw, const tw_entity *entities, size_t count,
                        const tw_type *type, void *out, bool *found)
{
    struct type *known = readable_type(tw->thread, type, HOLDS_VALUE, "tw_get_many");
    uint32_t last_slot = 0;
    size_t total = 0;

    if (!known) {
        values_fill(out, type ? type->bytes : 0, count, NULL);
        values_fill((char *)found, found ? sizeof *found : 0, count, NULL);
        return 0;
    }
    for (size_t i = 0; UNLIKELY(tw->thread->store->first_ghost_slot) && i < count; i++)
        access_note_read(tw->thread, entities[i], known, true);
    for (size_t i = 0; i < smaller(count, FETCHED_AT_ONCE); i++)
        __builtin_prefetch(&tw->thread->store->entities.records.items[entities[i].index]);
    for (size_t at = 0; at < count; at += FETCHED_AT_ONCE) {
        const size_t now = smaller(count - at, FETCHED_AT_ONCE);
        const char *values[FETCHED_AT_ONCE];

        total += known->pool || index_is_local(entities[at].index) ||
                         store_count_alike(tw->thread->store, entities + at, now) < now
                     ? find_each_value(tw->thread, entities + at, now, known, values)
                     : find_values(tw->thread->store, entities + at, now,
                                   smaller(count - at - now, now), known, &last_slot, values);
        WITH_CONSTANT_SIZE(known->value_size, size,
                           copy_sized((char *)out + at * size, values, now, size));
        for (size_t i = 0; found && i < now; i++)
            found[at + i] = values[i] != NULL;
    }
    return total;
}

bool tw_enable_type(tw_context *tw, tw_entity entity, const tw_type *type, bool on)
{
    static const char call[] = "tw_enable";
    struct thread_state *thread = tw->thread;
    const struct type *known = thread_type(thread, type, call);

    if (UNLIKELY(known && !(known->flags & TW_ENABLEABLE))) {
        calls_misuse(&thread->calls, call, "\"%s\" is not registered as TW_ENABLEABLE",
                     known->layout.name);
        return false;
    }

    const struct place place = place_to_write_known(thread, entity, known, HOLDS_ANYTHING, call);
    if (!place.column)
        return false;
    column_switch(place.column, place.row, on, thread->store->time);
    return true;
}

bool tw_enabled_type(tw_context *tw, tw_entity entity, const tw_type *type)
{
    const struct place place =
        place_to_read(tw->thread, entity, type, HOLDS_ANYTHING, "tw_enabled");

    return place.column &&
           !((place.column->type->flags & TW_ENABLEABLE) && place.column[1].data[place.row]);
}

static struct buffer *buffer_at(struct place place)
{
    return place.column ? (void *)column_at(place.column, place.row) : NULL;
}

const void *tw_buffer_type(tw_context *tw, tw_entity entity, const tw_type *type, size_t *count)
{
    return buffer_items(
        buffer_at(place_to_read(tw->thread, entity, type, HOLDS_BUFFER, "tw_buffer")), count);
}

void *tw_edit_buffer_type(tw_context *tw, tw_entity entity, const tw_type *type, size_t *count)
{
    return buffer_items(
        buffer_at(place_to_write(tw->thread, entity, type, HOLDS_BUFFER, "tw_edit_buffer")), count);
}

static bool retire_buffer(tw_context *tw, const struct type *type, const struct buffer *buffer)
{
    if (tw->thread->job_view)
        return array_push(&tw->thread->retired, (struct retired_buffer){type, *buffer});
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

        if (count > UINT32_MAX) {
            calls_blame(context_calls(tw), TW_FAILED, call, "a buffer has at most %u items",
                        UINT32_MAX);
            return false;
        }
        if (calls_out_of_memory(context_calls(tw)) ||
            !buffer_resize(&grown, type, smaller(capacity, UINT32_MAX)) ||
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
    if (moves && !tw->thread->job_view)
        monitors_release_values(&tw->world->changes);
    return true;
}

bool tw_resize_buffer_type(tw_context *tw, tw_entity entity, const tw_type *type, size_t count)
{
    const struct place place =
        place_to_write(tw->thread, entity, type, HOLDS_BUFFER, "tw_resize_buffer");

    return place.column && resize(tw, place, count, NULL, "tw_resize_buffer");
}

bool tw_append_type(tw_context *tw, tw_entity entity, const tw_type *type, const void *items,
                    size_t count)
{
    const struct place place = place_to_write(tw->thread, entity, type, HOLDS_BUFFER, "tw_append");

    return place.column &&
           resize(tw, place, buffer_at(place)->count + smaller(count, (size_t)UINT32_MAX + 1),
                  items, "tw_append");
}

const tw_archetype *tw_archetype_of(tw_context *tw, tw_entity entity)
{
    const struct store *store = tw->thread->store;
    const entity_record record = entities_find(&store->entities, thread_sight(tw->thread, entity));

    return record ? table_archetype(store_table_of(store, record)->home->base) : NULL;
}
