/* A message is a count, the ids of that many entities, and columns. A column is the name of a
 * component and a cell for each entity: a byte of enum presence, a length if it is a buffer, and
 * the listed fields with addresses for handles. The column of tw_stable_id has the entities' names.
 */
#include "refresh.h"

#include "bundle.h"
#include "freshness.h"

enum { FETCH_AHEAD = 8 };
enum presence { IS_ABSENT, IS_ON, IS_OFF };

struct column {
    struct shard *shard;
    const tw_type *type;
    uint32_t flags;
    bool has_names;
};

static struct column column_of(struct shard *shard, tw_id id)
{
    return (struct column){shard, tw_type_by_id(shard->run.tw, id),
                           tw_component_flags_of(shard->run.tw, id), id == shard->stable_id};
}

static bool has_plain_values(const struct column *column)
{
    return column->type->bytes && !(column->flags & TW_BUFFER);
}

/* False for one whose spawn is queued, which may have no id yet, or copies on other ranks. */
static bool write_handle(struct shard *shard, const char *field, byte_list *bytes)
{
    tw_entity entity;

    memcpy(&entity, field, sizeof entity);
    if (tw_alive(shard->run.tw, entity) && !tw_submitted(shard->run.tw, entity) &&
        !tw_has(shard->run.tw, entity, tw_ghost))
        return false;

    const uint64_t key = key_of(shard->run.tw, entity);
    const struct address address =
        key > TW_KEY_DEAD ? address_of(shard, entity) : (struct address){.id = key};
    return list_append(&shard->run, bytes, &address, sizeof address);
}

static bool write_value(const struct column *column, const char *value, byte_list *bytes)
{
    const tw_field *end = column->type->fields + column->type->field_count;
    bool is_written = true;

    for (const tw_field *field = column->type->fields; is_written && field < end; field++) {
        if (field->kind != TW_ENTITY)
            is_written =
                list_append(&column->shard->run, bytes, value + field->offset, field->bytes);
        for (size_t at = 0; is_written && field->kind == TW_ENTITY && at < field->bytes;
             at += sizeof(tw_entity))
            is_written = write_handle(column->shard, value + field->offset + at, bytes);
    }
    return is_written;
}

static bool write_cell(const struct column *column, tw_entity entity, byte_list *bytes)
{
    struct run *run = &column->shard->run;
    const tw_type *type = column->type;
    const char *values = has_plain_values(column) ? tw_get_type(run->tw, entity, type) : NULL;
    size_t count = values != NULL;

    if (!values && !tw_has_type(run->tw, entity, type))
        return list_push(run, bytes, IS_ABSENT);

    const bool is_off = (column->flags & TW_ENABLEABLE) && !tw_enabled_type(run->tw, entity, type);
    bool is_written = list_push(run, bytes, is_off ? IS_OFF : IS_ON);
    if (column->flags & TW_BUFFER) {
        values = tw_buffer_type(run->tw, entity, type, &count);
        is_written = is_written && list_append(run, bytes, &count, sizeof count);
    }
    for (size_t i = 0; is_written && i < count; i++)
        is_written = write_value(column, values + i * type->bytes, bytes);
    return is_written;
}

static bool write_name(struct run *run, tw_entity entity, byte_list *bytes)
{
    const char *name = tw_name(run->tw, entity);

    name = name ? name : "";
    return list_append(run, bytes, name, strlen(name) + 1);
}

/* Writes all of it or nothing. */
static bool write_column(const struct column *column, const entity_list *entities, byte_list *bytes)
{
    struct run *run = &column->shard->run;
    const size_t start = bytes->count;
    bool is_written = list_append(run, bytes, column->type->name, strlen(column->type->name) + 1);

    for (size_t i = 0; is_written && i < entities->count; i++) {
        if (i + FETCH_AHEAD < entities->count && has_plain_values(column))
            __builtin_prefetch(
                tw_get_type(run->tw, entities->items[i + FETCH_AHEAD], column->type));
        is_written = column->has_names ? write_name(run, entities->items[i], bytes)
                                       : write_cell(column, entities->items[i], bytes);
    }
    if (!is_written)
        bytes->count = start;
    return is_written;
}

/* `is_behind` is by id, and is set for the columns that cannot be written. */
static void write_message(struct shard *shard, const entity_list *entities, bool *is_behind,
                          byte_list *bytes)
{
    struct run *run = &shard->run;
    const size_t id_bytes = entities->count * sizeof(tw_stable_id);

    if (!bytes || !list_append(run, bytes, &entities->count, sizeof entities->count) ||
        !list_reserve(run, bytes, id_bytes))
        return;
    tw_get_many_type(run->tw, entities->items, entities->count, TW_TYPE_OF(tw_stable_id),
                     bytes->items + bytes->count, NULL);
    bytes->count += id_bytes;
    for (tw_id id = 0; id < shard->lags.count; id++) {
        if (freshness_wants_values(shard, id)) {
            const struct column column = column_of(shard, id);

            is_behind[id] |= !write_column(&column, entities, bytes);
        }
    }
}

static void write_messages(struct shard *shard, message_list *messages)
{
    const route_list *routes = &shard->mirrored;
    bool *is_behind = calloc(shard->lags.count, sizeof *is_behind);
    entity_list members = {0};

    if (!is_behind) {
        run_no_memory(&shard->run);
        return;
    }
    for (size_t at = 0; at < routes->count;) {
        const uint32_t rank = routes->items[at].rank;

        at = list_trees(&shard->run, routes, at, &members);
        write_message(shard, &members, is_behind, messages_for(&shard->run, messages, rank));
    }
    for (tw_id id = 0; id < shard->lags.count; id++) {
        if (freshness_wants_values(shard, id) && !is_behind[id])
            freshness_note_values(shard, id);
    }
    list_free(&members);
    free(is_behind);
}

/* The ranks run the same code with the same layouts, so what one has written needs no checking. */
static void take(const char **at, void *to, size_t size)
{
    if (to)
        memcpy(to, *at, size);
    *at += size;
}

static const char *take_text(const char **at)
{
    const char *text = *at;

    *at += strlen(text) + 1;
    return text;
}

static void read_handle(struct shard *shard, const char **at, char *field)
{
    struct address address;

    take(at, &address, sizeof address);
    if (!field)
        return;

    const tw_entity entity = address.id > TW_KEY_DEAD ? entity_at_address(shard, address)
                                                      : tw_reserved_entity(address.id);
    memcpy(field, &entity, sizeof entity);
}

/* With a null `value` it only passes over one. */
static void read_value(const struct column *column, const char **at, char *value)
{
    const tw_field *end = column->type->fields + column->type->field_count;

    for (const tw_field *field = column->type->fields; field < end; field++) {
        char *to = value ? value + field->offset : NULL;

        if (field->kind != TW_ENTITY)
            take(at, to, field->bytes);
        for (size_t i = 0; field->kind == TW_ENTITY && i < field->bytes; i += sizeof(tw_entity))
            read_handle(column->shard, at, to ? to + i : NULL);
    }
}

static void read_cell(const struct column *column, const char **at, tw_entity ghost)
{
    tw_context *tw = column->shard->run.tw;
    const tw_type *type = column->type;
    const char presence = *(*at)++;
    size_t count = type->bytes > 0;
    char *values = NULL;

    if (presence == IS_ABSENT)
        return;
    if (column->flags & TW_ENABLEABLE)
        tw_enable_type(tw, ghost, type, presence == IS_ON);
    if (column->flags & TW_BUFFER) {
        take(at, &count, sizeof count);
        if (tw_resize_buffer_type(tw, ghost, type, count))
            values = tw_edit_buffer_type(tw, ghost, type, &(size_t){0});
    } else if (count) {
        values = tw_edit_type(tw, ghost, type);
    }
    for (size_t i = 0; i < count; i++)
        read_value(column, at, values ? values + i * type->bytes : NULL);
}

/* An entity that this rank has a copy of its own of gets a null handle, which nothing can write. */
static void read_message(struct shard *shard, const byte_list *bytes)
{
    tw_context *tw = shard->run.tw;
    const char *at = bytes->items;
    entity_list ghosts = {0};
    size_t count = 0;

    take(&at, &count, sizeof count);
    for (size_t i = 0; i < count; i++) {
        uint64_t id = 0;

        take(&at, &id, sizeof id);

        const struct contact *contact = roster_find(&shard->roster, id);
        (void)list_push(&shard->run, &ghosts,
                        contact && contact->is_ghost ? contact->entity : tw_null());
    }
    while (at < bytes->items + bytes->count && !shard->run.failed) {
        const struct column column = column_of(shard, tw_find_id(tw, take_text(&at)));

        if (!column.type)
            run_fail(&shard->run, "another rank has written a component that this one lacks");
        for (size_t i = 0; column.type && i < ghosts.count; i++) {
            if (!column.has_names)
                read_cell(&column, &at, ghosts.items[i]);
            else if (!tw_is_null(ghosts.items[i]))
                tw_set_name(tw, ghosts.items[i], take_text(&at));
            else
                take_text(&at);
        }
    }
    list_free(&ghosts);
}

void refresh_ghosts(struct shard *shard)
{
    message_list messages = {0};

    write_messages(shard, &messages);
    ranks_exchange(&shard->ranks, &messages);
    for (size_t i = 0; i < messages.count && !shard->run.failed; i++)
        read_message(shard, &messages.items[i].bytes);
    messages_free(&messages);
}
