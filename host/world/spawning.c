/* Spawning. Values go straight into the columns of a staging table. */
#include "world/queueing.h"

#define CALL "tw_spawn"

enum { WRITTEN_AHEAD = 512 };

/* A job cannot issue handles, so it writes down each call: this, and then for each part the type,
 * whether values follow, and the values. */
struct deferred_spawn {
    size_t count;
    size_t part_count;
};

static bool parts_are_valid(struct lane *lane, const tw_part *parts, size_t part_count)
{
    if (part_count > MAX_TYPES_PER_ENTITY || (part_count && !parts)) {
        calls_misuse(&lane->calls, CALL, "the parts are null, or more than %d",
                     MAX_TYPES_PER_ENTITY);
        return false;
    }
    for (size_t i = 0; i < part_count; i++) {
        if (!lane_command_type(lane, parts[i].type, parts[i].value != NULL, CALL))
            return false;
    }
    return true;
}

static void drop_parts(struct lane *lane, size_t count, const tw_part *parts, size_t part_count)
{
    for (size_t i = 0; i < part_count; i++)
        lane_release_given(lane, lane_type(lane, parts[i].type, CALL), parts[i].value, count);
}

static struct table *archetype_of(struct lane *lane, const tw_part *parts, size_t part_count)
{
    struct table *archetype = lane->store->empty;
    struct error error;

    for (size_t i = 0; i < part_count; i++) {
        struct type *type = lane_type(lane, parts[i].type, CALL);

        if (table_column(archetype, type)) {
            calls_misuse(&lane->calls, CALL, "\"%s\" is given twice", type->layout.name);
            return NULL;
        }
        archetype = store_edge(lane->store, archetype, type, true, &error);
        if (!archetype) {
            calls_blame(&lane->calls, error.status, CALL, "%s", error.message);
            return NULL;
        }
    }
    return archetype;
}

static void remember(struct lane *lane, struct table *staging, const tw_part *parts,
                     size_t part_count, const char *site)
{
    struct spawn_memory *memory = &lane->spawn;

    if (part_count > REMEMBERED_PARTS)
        return;
    memory->plain = !staging->has_switches;
    for (size_t i = 0; i < part_count; i++) {
        const struct type *type = lane_type(lane, parts[i].type, CALL);
        const struct column *column = table_column(staging, type);

        if (!column || (type->flags & TW_BUFFER))
            return;
        memory->parts[i] =
            (struct remembered_part){parts[i].type, column, column->data, column->size};
        memory->plain &= !column->size || memory_is_small(column->size);
    }
    memory->staging = staging;
    memory->part_count = part_count;
    lane_open_run(lane, OP_SPAWN, NULL, site);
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
    struct lane *lane = tw->lane;
    struct table *archetype = archetype_of(lane, parts, part_count);
    uint32_t row = 0;
    struct table *staging =
        archetype ? changes_spawn(&tw->world->changes, archetype, count, site, &row) : NULL;

    if (!staging)
        return false;
    if (out)
        memcpy(out, staging->entities + row, count * sizeof *out); /* while they are in cache */
    for (size_t i = 0; i < part_count; i++) {
        const struct column *column = table_column(staging, lane_type(lane, parts[i].type, CALL));

        if (column && column->size && parts[i].value)
            memory_copy_column(column_at(column, row), parts[i].value, count * column->size);
        else if (column)
            column_fill_initial(column, row, count);
    }
    switch_all_on(staging, row, count);
    remember(lane, staging, parts, part_count, site);
    return true;
}

static bool spawn_later(struct lane *lane, size_t count, const tw_part *parts, size_t part_count,
                        const char *site)
{
    struct commands *commands = &lane->commands;
    const struct run model = {
        .operation = OP_SPAWN, .author = lane->calls.frame->author, .site = site};
    const struct deferred_spawn spawn = {count, part_count};
    bool written = count <= MAX_ENTITIES && commands_begin(commands, &model);
    const size_t start = commands->values.count;

    written = written && array_append(&commands->values, &spawn, sizeof spawn);
    for (size_t i = 0; written && i < part_count; i++) {
        const tw_type *layout = &lane_type(lane, parts[i].type, CALL)->layout;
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
    calls_no_memory(&lane->calls, CALL);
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
    struct lane *lane = tw->lane;
    tw_status status = TW_OK;

    commands_close(&lane->commands);
    if (!parts_are_valid(lane, parts, part_count)) {
        status = TW_MISUSE;
    } else if (!calls_allow(&lane->calls, NO_CHANGES, CALL)) {
        status = TW_MISUSE;
        drop_parts(lane, count, parts, part_count);
    } else if (!count || (tw->world->changes.closing && !lane_in_job(lane))) {
        drop_parts(lane, count, parts, part_count);
    } else if (lane_in_job(lane) ? !spawn_later(lane, count, parts, part_count, site)
                                 : !spawn_now(tw, count, out, parts, part_count, site)) {
        status = lane->calls.failure.status;
        drop_parts(lane, count, parts, part_count);
    } else if (!lane_in_job(lane)) {
        return TW_OK;
    }
    if (out)
        memset(out, 0, count * sizeof *out);
    return status;
}

static NEVER_INLINE tw_entity spawn_first(tw_context *tw, const tw_part *parts, size_t part_count,
                                          const char *site)
{
    tw_entity entity;

    tw_spawn_many_parts(tw, 1, &entity, parts, part_count, site);
    return entity;
}

/* Counts a row whose values have been written; until then, a spawn can still go another way. */
ALWAYS_INLINE tw_entity finish_row(struct lane *lane, tw_entity entity)
{
    struct table *staging = lane->spawn.staging;
    tw_entity *handle = &staging->entities[staging->count++];

    __builtin_prefetch((char *)handle + WRITTEN_AHEAD, 1);
    *handle = entity;
    ++*lane->commands.open_count;
    return entity;
}

static NEVER_INLINE tw_entity finish_with_new_handle(tw_context *tw, const tw_part *parts,
                                                     size_t part_count, const char *site)
{
    const struct table *staging = tw->lane->spawn.staging;
    tw_entity entity;

    if (entities_issue_ready(&tw->lane->store->entities, &entity, staging->slot, staging->count))
        return finish_row(tw->lane, entity);
    return spawn_first(tw, parts, part_count, site);
}

/* Repeats the last spawn's types, with values of any size, defaults and switches. */
static NEVER_INLINE tw_entity spawn_again(tw_context *tw, const tw_part *parts, size_t part_count,
                                          const char *site)
{
    const struct spawn_memory *memory = &tw->lane->spawn;
    const uint32_t row = memory->staging->count;

    for (size_t i = 0; i < part_count; i++) {
        const struct column *column = memory->parts[i].column;

        if (parts[i].type != memory->parts[i].type)
            return spawn_first(tw, parts, part_count, site);
        if (column->size && parts[i].value)
            memory_copy_value(column_at(column, row), parts[i].value, column->size);
        else
            column_fill_initial(column, row, 1);
    }
    if (memory->staging->has_switches)
        switch_all_on(memory->staging, row, 1);
    return finish_with_new_handle(tw, parts, part_count, site);
}

tw_entity tw_spawn_parts(tw_context *tw, const tw_part *parts, size_t part_count, const char *site)
{
    struct lane *lane = tw->lane;
    const struct spawn_memory *memory = &lane->spawn;
    struct table *staging = memory->staging;
    tw_entity entity;

    if (!lane_repeats(lane, OP_SPAWN, NULL, site) || UNLIKELY(memory->part_count != part_count) ||
        UNLIKELY(staging->count == staging->capacity))
        return spawn_first(tw, parts, part_count, site);
    if (UNLIKELY(!memory->plain))
        return spawn_again(tw, parts, part_count, site);

    const uint32_t row = staging->count;
    for (size_t i = 0; i < part_count; i++) {
        const struct remembered_part *part = &memory->parts[i];

        if (UNLIKELY(parts[i].type != part->type))
            return spawn_first(tw, parts, part_count, site);
        if (LIKELY(parts[i].value && part->size)) {
            char *value = part->data + row * part->size;

            __builtin_prefetch(value + WRITTEN_AHEAD, 1);
            memory_copy_small(value, parts[i].value, part->size);
        } else if (part->size) {
            return spawn_again(tw, parts, part_count, site);
        }
    }
    if (UNLIKELY(!entities_reissue(&lane->store->entities, &entity, staging->slot, row)))
        return finish_with_new_handle(tw, parts, part_count, site);
    return finish_row(lane, entity);
}
