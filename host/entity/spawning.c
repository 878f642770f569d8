/* Spawning. Values go straight into the columns of a staging table. */
#include "entity/queueing.h"

#define CALL "tw_spawn"

/* A job cannot issue handles, so it writes down each call: this, and then for each part the type,
 * whether values follow, and the values. */
struct deferred_spawn {
    size_t count;
    size_t part_count;
};

static bool parts_are_valid(struct thread_state *thread, const tw_part *parts, size_t part_count,
                            bool *is_local)
{
    if (part_count > MAX_TYPES_PER_ENTITY || (part_count && !parts)) {
        calls_misuse(&thread->calls, CALL, "the parts are null, or more than %d",
                     MAX_TYPES_PER_ENTITY);
        return false;
    }
    for (size_t i = 0; i < part_count; i++) {
        const struct type *type = thread_type(thread, parts[i].type, CALL);

        if (type && type->is_local)
            *is_local = true;
        else if (!type || !thread_command_type(thread, parts[i].type, parts[i].value != NULL, CALL))
            return false;
    }
    return true;
}

static void drop_parts(struct thread_state *thread, size_t count, const tw_part *parts,
                       size_t part_count)
{
    for (size_t i = 0; i < part_count; i++)
        thread_release_given(thread, thread_type(thread, parts[i].type, CALL), parts[i].value,
                             count);
}

/* The table that has just these parts, if there is one. It spares most spawns the sorting. */
static struct table *known_table(struct thread_state *thread, const tw_part *parts,
                                 size_t part_count)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < part_count; i++)
        hash += archetype_hash_part(thread_type(thread, parts[i].type, CALL));

    const tw_archetype *archetype = archetypes_with_hash(&thread->store->archetypes, hash);
    struct table *table = archetype && archetype->count == part_count ? archetype->table : NULL;
    uint64_t seen = 0; /* a bit for each column */

    for (size_t i = 0; table && i < part_count; i++) {
        const uint32_t place = table_place(table, thread_type(thread, parts[i].type, CALL));

        if (!place || place >= 64 || (seen >> place & 1))
            return NULL;
        seen |= (uint64_t)1 << place;
    }
    return table;
}

static struct table *archetype_of(struct thread_state *thread, const tw_part *parts,
                                  size_t part_count)
{
    struct table *table = known_table(thread, parts, part_count);
    struct type *types[MAX_TYPES_PER_ENTITY];
    size_t count = 0;
    struct error error;

    if (table)
        return table;
    for (size_t i = 0; i < part_count; i++) {
        struct type *type = thread_type(thread, parts[i].type, CALL);
        size_t at = 0;

        /* A tag takes the place of an earlier one of its partition. */
        while (at < count && types[at] != type &&
               !(type->partition && types[at]->partition == type->partition))
            at++;
        if (at < count && types[at] == type) {
            calls_misuse(&thread->calls, CALL, "\"%s\" is given twice", type->layout.name);
            return NULL;
        }
        types[at] = type;
        count += at == count;
    }
    table = store_table(thread->store, types, count, &error);
    if (!table)
        calls_blame(&thread->calls, error.status, CALL, "%s", error.message);
    return table;
}

static void remember(struct thread_state *thread, struct table *staging, const tw_part *parts,
                     size_t part_count, const char *site)
{
    struct spawn_memory *memory = &thread->spawn;
    struct run *run = &array_last(&thread->commands.runs);
    const struct entities *entities = &thread->store->entities;

    if (part_count > TW_TRAY_PARTS_)
        return;
    for (size_t i = 0; i < part_count; i++) {
        const struct type *type = thread_type(thread, parts[i].type, CALL);
        const struct column *column = table_column(staging, type);

        if (!column || (type->flags & TW_BUFFER))
            return;
        memory->columns[i] = column;
        thread->shortcuts.parts[i] =
            (tw_tray_part_){parts[i].type, column->size ? column_at(column, staging->count) : NULL};
    }
    memory->staging = staging;
    memory->first_place = record_make(tw_null(), staging->slot, staging->count);
    memory->free_end = entities->free.count && !staging->has_switches
                           ? entities->free.items + entities->free.count
                           : NULL;
    thread->shortcuts.changes = (tw_tray_){
        .request = TW_SPAWN_ + part_count,
        .site = site,
        .callback = thread->calls.serial,
        .count = &run->count,
        .first = run->count,
        .room = smaller(staging->capacity - staging->count, entities_ready(entities)),
        .entities = staging->entities + staging->count,
    };
}

static void switch_all_on(const struct table *staging, uint32_t row, size_t count)
{
    for (uint32_t i = 0; i < staging->column_count; i++) {
        if (staging->columns[i].is_switch)
            column_fill_initial(&staging->columns[i], row, count);
    }
}

static bool spawn_now(tw_context *tw, size_t count, tw_entity *out, const tw_part *parts,
                      size_t part_count, const char *site)
{
    struct thread_state *thread = tw->thread;
    struct table *archetype =
        calls_out_of_memory(&thread->calls) ? NULL : archetype_of(thread, parts, part_count);
    uint32_t row = 0;
    struct table *staging =
        archetype ? changes_spawn(&tw->world->changes, archetype, count, site, &row) : NULL;

    if (!staging)
        return false;
    if (out)
        memcpy(out, staging->entities + row, count * sizeof *out); /* while they are in cache */
    for (size_t i = 0; i < part_count; i++) {
        const struct column *column =
            table_column(staging, thread_type(thread, parts[i].type, CALL));

        if (column && column->size && parts[i].value)
            memory_copy_column(column_at(column, row), parts[i].value, count * column->size);
        else if (column)
            column_fill_initial(column, row, count);
    }
    switch_all_on(staging, row, count);
    if (!staging->is_local)
        remember(thread, staging, parts, part_count, site);
    return true;
}

static bool spawn_later(struct thread_state *thread, size_t count, const tw_part *parts,
                        size_t part_count, const char *site)
{
    struct commands *commands = thread_commands(thread);
    const struct run model = {
        .operation = OP_SPAWN, .author = thread->calls.frame->author, .site = site};
    const struct deferred_spawn spawn = {count, part_count};
    bool written = count <= MAX_ENTITIES && commands_begin(commands, &model);
    const size_t start = commands->values.count;

    written = written && array_append(&commands->values, &spawn, sizeof spawn);
    for (size_t i = 0; written && i < part_count; i++) {
        const tw_type *layout = &thread_type(thread, parts[i].type, CALL)->layout;
        const tw_part part = {layout, parts[i].value};

        written =
            array_append(&commands->values, &part, sizeof part) &&
            (!part.value || array_append(&commands->values, part.value, count * layout->bytes));
    }
    if (written) {
        array_last(&commands->runs).count++;
        return true;
    }
    commands->values.count = start;
    calls_no_memory(&thread->calls, CALL);
    return false;
}

void spawns_merge(tw_context *main, const struct commands *job, const struct run *run)
{
    const char *at = job->values.items + run->values;
    tw_part parts[MAX_TYPES_PER_ENTITY];

    for (size_t call = 0; call < run->count; call++) {
        struct deferred_spawn spawn;

        memcpy(&spawn, at, sizeof spawn);
        at += sizeof spawn;
        for (tw_part *part = parts; part < parts + spawn.part_count; part++) {
            memcpy(part, at, sizeof *part);
            at += sizeof *part;
            part->value = part->value ? at : NULL;
            at += part->value ? spawn.count * part->type->bytes : 0;
        }
        if (spawn.count == 1)
            tw_spawn_parts(main, parts, spawn.part_count, run->site);
        else
            tw_spawn_many_parts(main, spawn.count, NULL, parts, spawn.part_count, run->site);
    }
}

tw_status tw_spawn_many_parts(tw_context *tw, size_t count, tw_entity *out, const tw_part *parts,
                              size_t part_count, const char *site)
{
    struct thread_state *thread = tw->thread;
    tw_status status = TW_OK;
    bool is_local = false;

    if (!parts_are_valid(thread, parts, part_count, &is_local)) {
        status = TW_MISUSE;
    } else if (!calls_allow(&thread->calls, change_limit(is_local), CALL)) {
        status = TW_MISUSE;
        drop_parts(thread, count, parts, part_count);
    } else if (!count || (tw->world->changes.closing && !thread_in_job(thread))) {
        drop_parts(thread, count, parts, part_count);
    } else if (thread_in_job(thread) ? !spawn_later(thread, count, parts, part_count, site)
                                     : !spawn_now(tw, count, out, parts, part_count, site)) {
        status = thread->calls.failure.status;
        drop_parts(thread, count, parts, part_count);
    } else if (!thread_in_job(thread)) {
        return TW_OK;
    }
    if (out)
        memset(out, 0, count * sizeof *out);
    return status;
}

static NEVER_INLINE tw_entity finish_any_spawn(struct thread_state *thread, entity_record place)
{
    struct entities *entities = &thread->store->entities;
    const struct table *staging = thread->spawn.staging;

    if (staging->has_switches)
        switch_all_on(staging, record_row(place), 1);
    return staging->entities[record_row(place)] =
               entities->free.count
                   ? entities_issue_free(entities, &array_last(&entities->free), place)
                   : entities_issue_new(entities, place);
}

tw_entity tw_spawn_from_tray_(tw_context *tw, size_t at)
{
    enum { AHEAD = 16 };
    struct thread_state *thread = tw->thread;
    const struct spawn_memory *memory = &thread->spawn;
    const tw_tray_ *tray = &thread->shortcuts.changes;
    const entity_record place = memory->first_place + at;

    *tray->count = tray->first + at + 1;
    memory->staging->count = record_row(place) + 1;
    if (UNLIKELY(!memory->free_end))
        return finish_any_spawn(thread, place);

    struct entities *entities = &world_of_main_thread(thread)->store.entities;
    const tw_entity *last = memory->free_end - at - 1;
    if (LIKELY(at + AHEAD < tray->room))
        __builtin_prefetch(&entities->records.items[last[-AHEAD].index], 1);
    return tray->entities[at] = entities_issue_free(entities, last, place);
}

/* Writes the values of a spawn that repeats the last one's types; false if it does not. */
static bool fill_tray(tw_context *tw, const tw_part *parts, size_t part_count, const char *site)
{
    const tw_tray_ *tray = &tw->thread->shortcuts.changes;
    const struct spawn_memory *memory = &tw->thread->spawn;

    if (!tw_tray_takes_(tw, tray, TW_SPAWN_ + part_count, site) || part_count > TW_TRAY_PARTS_ ||
        (part_count && !parts))
        return false;

    const uint32_t row = memory->staging->count;
    for (size_t i = 0; i < part_count; i++) {
        const struct column *column = memory->columns[i];

        if (parts[i].type != tw->thread->shortcuts.parts[i].type)
            return false;
        if (column->size && parts[i].value)
            memory_copy_value(column_at(column, row), parts[i].value, column->size);
        else if (column->size)
            column_fill_initial(column, row, 1);
    }
    return true;
}

tw_entity tw_spawn_parts(tw_context *tw, const tw_part *parts, size_t part_count, const char *site)
{
    const tw_tray_ *tray = &tw->thread->shortcuts.changes;
    tw_entity entity;

    if (fill_tray(tw, parts, part_count, site))
        return tw_spawn_from_tray_(tw, *tray->count - tray->first);
    tw_spawn_many_parts(tw, 1, &entity, parts, part_count, site);
    return entity;
}
