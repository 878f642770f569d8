/* Spawning. Values go straight into the columns of a staging table. */
#include "world/queueing.h"

#define CALL "tw_spawn"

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

    for (size_t i = 0; archetype && i < part_count; i++) {
        struct type *type = lane_type(lane, parts[i].type, CALL);

        if (table_column(archetype, type)) {
            calls_misuse(&lane->calls, CALL, "\"%s\" is given twice", type->layout.name);
            return NULL;
        }
        archetype = store_edge(lane->store, archetype, type, true, &error);
    }
    if (!archetype)
        calls_blame(&lane->calls, error.status, CALL, "%s", error.message);
    return archetype;
}

static void remember(struct lane *lane, struct table *archetype, const tw_part *parts,
                     size_t part_count, const char *site)
{
    struct spawn_memory *memory = &lane->spawn;

    if (part_count > REMEMBERED_PARTS)
        return;
    for (size_t i = 0; i < part_count; i++) {
        const struct type *type = lane_type(lane, parts[i].type, CALL);
        const struct column *column = table_column(archetype, type);

        if (!column || (type->flags & TW_BUFFER))
            return;
        memory->types[i] = parts[i].type;
        memory->columns[i] = (uint32_t)(column - archetype->columns);
    }
    memory->archetype = archetype;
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
    const struct table *staging =
        archetype ? changes_spawn(&tw->world->changes, archetype, count, site, &row) : NULL;

    if (!staging)
        return false;
    for (size_t i = 0; i < part_count; i++) {
        const struct column *column = table_column(staging, lane_type(lane, parts[i].type, CALL));

        if (column && column->size && parts[i].value)
            memcpy(column_at(column, row), parts[i].value, count * column->size);
        else if (column)
            column_fill_initial(column, row, count);
    }
    switch_all_on(staging, row, count);
    if (out)
        memcpy(out, staging->entities + row, count * sizeof *out);
    remember(lane, archetype, parts, part_count, site);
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

static NEVER_INLINE void fill_the_rest(const struct lane *lane, const struct table *staging,
                                       uint32_t row, const tw_part *parts)
{
    for (size_t i = 0; i < lane->spawn.part_count; i++) {
        const struct column *column = &staging->columns[lane->spawn.columns[i]];

        if (column->size && parts[i].value)
            memcpy(column_at(column, row), parts[i].value, column->size);
        else
            column_fill_initial(column, row, 1);
    }
    switch_all_on(staging, row, 1);
}

tw_entity tw_spawn_parts(tw_context *tw, const tw_part *parts, size_t part_count, const char *site)
{
    struct lane *lane = tw->lane;
    const struct spawn_memory *memory = &lane->spawn;

    if (UNLIKELY(!lane_repeats(lane, OP_SPAWN, NULL, site) || memory->part_count != part_count))
        return spawn_first(tw, parts, part_count, site);

    struct table *staging = memory->archetype->staging;
    const uint32_t row = staging->count;
    bool unfinished = staging->has_switches;
    tw_entity entity;
    if (UNLIKELY(row == staging->capacity))
        return spawn_first(tw, parts, part_count, site);
    /* The row is not counted yet, so a mismatch halfway leaves nothing to undo. */
    for (size_t i = 0; i < part_count; i++) {
        const struct column *column = &staging->columns[memory->columns[i]];

        if (UNLIKELY(parts[i].type != memory->types[i]))
            return spawn_first(tw, parts, part_count, site);
        if (!parts[i].value ||
            !memory_copy_small(column_at(column, row), parts[i].value, column->size))
            unfinished |= column->size > 0;
    }
    if (UNLIKELY(!entities_issue_ready(&lane->store->entities, &entity, staging->slot, row)))
        return spawn_first(tw, parts, part_count, site);
    staging->entities[row] = entity;
    staging->count = row + 1;
    array_last(&lane->commands.runs).count++;
    if (UNLIKELY(unfinished))
        fill_the_rest(lane, staging, row, parts);
    return entity;
}
