#include "players.h"

#include <math.h>
#include <string.h>

enum { OWN_FIELDS = 2 };

static const char *why_unfit(const tw_type *type)
{
    if (!type->field_count)
        return "it has no listed field";
    if (type->bytes > TW_MAX_INPUT_BYTES || type->field_count > TW_MAX_INPUT_BYTES)
        return "it has more than 64 bytes";
    if (type->alignment > _Alignof(max_align_t))
        return "its alignment is too large";
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (type->fields[i].kind == TW_ENTITY)
            return "it has an entity field, and a rollback can give a handle to another entity";
    }
    return NULL;
}

void input_type_register(tw_context *game, const tw_type *type)
{
    tw_field fields[TW_MAX_INPUT_BYTES + OWN_FIELDS];
    struct record defaults = {0};
    const char *problem = why_unfit(type);

    if (problem) {
        tw_fail(game, "\"%s\" cannot be the players' input: %s", type->name, problem);
        return;
    }
    for (uint32_t i = 0; i < type->field_count; i++)
        fields[i] = type->fields[i];
    fields[type->field_count] = (tw_field){"tw_playing", TW_BOOL, type->bytes, 1, 0};
    fields[type->field_count + 1] = (tw_field){"tw_player", TW_UINT8, type->bytes + 1, 1, 0};
    if (type->defaults)
        memcpy(defaults.bytes, type->defaults, type->bytes);
    tw_register_event_type(game, TW_DESC(tw_type, .bytes = type->bytes + OWN_FIELDS, .alignment = 1,
                                         .field_count = type->field_count + OWN_FIELDS,
                                         .name = INPUT_EVENT, .fields = fields,
                                         .defaults = defaults.bytes));
}

struct input_type input_type_find(tw_context *tw)
{
    struct input_type type = {.event = tw_event_by_name(tw, INPUT_EVENT)};

    if (!type.event)
        return type;
    type.bytes = type.event->bytes - OWN_FIELDS;
    type.absent = record_make(&type, type.event->defaults, false);
    return type;
}

static bool is_finite(const uint8_t *element, tw_kind kind)
{
    float single = 0;
    double real = 0;

    if (kind == TW_FLOAT)
        memcpy(&single, element, sizeof single);
    else if (kind == TW_DOUBLE)
        memcpy(&real, element, sizeof real);
    return isfinite(single) && isfinite(real);
}

static void copy_field(uint8_t *to, const uint8_t *from, const tw_field *field)
{
    const tw_kind kind = (tw_kind)field->kind;
    const size_t element = tw_kind_size(kind);

    memset(to, 0, field->bytes);
    for (size_t at = 0; at < field->bytes && (kind != TW_CHARS || from[at]); at += element) {
        if (kind == TW_BOOL)
            to[at] = from[at] != 0;
        else if (is_finite(from + at, kind))
            memcpy(to + at, from + at, element);
    }
}

struct record record_make(const struct input_type *type, const uint8_t *value, bool playing)
{
    struct record record = type->absent;

    for (uint32_t i = 0; value && i < type->event->field_count; i++) {
        const tw_field *field = &type->event->fields[i];

        if (field->offset < type->bytes)
            copy_field(record.bytes + field->offset, value + field->offset, field);
    }
    record.bytes[type->bytes] = playing;
    return record;
}

bool record_equal(const struct input_type *type, const struct record *a, const struct record *b)
{
    return memcmp(a->bytes, b->bytes, type->bytes + 1) == 0;
}

bool record_is_playing(const struct input_type *type, const struct record *record)
{
    return record->bytes[type->bytes];
}

void record_queue(tw_context *tw, const struct input_type *type, const struct record *record,
                  int player, uint64_t step)
{
    struct record payload = *record;

    payload.bytes[type->bytes + 1] = (uint8_t)player;
    if (tw_input_event_at_type(tw, step, tw_null(), type->event, payload.bytes) != TW_OK)
        tw_fail(tw, "out of memory for a player's input");
}

struct record players_record(const struct players *players, const struct input_type *type,
                             int player)
{
    struct record record = type->absent;

    if (players->playing[player]) {
        memcpy(record.bytes, &players->inputs[(size_t)player * TW_MAX_INPUT_BYTES], type->bytes);
        record.bytes[type->bytes] = true;
    }
    return record;
}

void players_apply(tw_context *tw, struct players *players, const struct input_type *type,
                   const uint8_t *payload)
{
    const struct record record = record_make(type, payload, payload[type->bytes]);
    const tw_player player = {payload[type->bytes + 1]};

    if (player.number >= TW_MAX_PLAYERS)
        return;

    uint8_t *input = &players->inputs[(size_t)player.number * TW_MAX_INPUT_BYTES];
    const bool was_playing = players->playing[player.number];
    const bool is_playing = record_is_playing(type, &record);

    players->playing[player.number] = is_playing;
    memset(input, 0, TW_MAX_INPUT_BYTES);
    if (is_playing)
        memcpy(input, record.bytes, type->bytes);
    if (is_playing && !was_playing)
        tw_emit(tw, tw_player_joined, &player);
    else if (was_playing && !is_playing)
        tw_emit(tw, tw_player_left, &player);
}
