#include "snapshot/keys.h"

#include "base/descriptor.h"
#include "snapshot/snapshot.h"

bool keys_begin(struct keys *keys, tw_context *tw, const tw_packer *packer, uint32_t limits,
                const char *call)
{
    keys->tw = tw;
    if (!snapshots_allow(tw, call) || !calls_allow(context_calls(tw), limits, call))
        return false;
    if (descriptor_read(&keys->packer, sizeof keys->packer, packer) &&
        !(keys->packer.flags & ~(uint32_t)TW_ALLOW_DROPPING))
        return true;
    calls_misuse(context_calls(tw), call, BAD_DESCRIPTOR);
    return false;
}

uint64_t keys_key_of(const struct keys *keys, tw_entity entity)
{
    if (tw_is_null(entity))
        return TW_KEY_NULL;
    if (tw_same(entity, GLOBAL_ENTITY))
        return TW_KEY_GLOBAL;
    return store_is_alive(&keys->tw->world->store, entity) && !index_is_local(entity.index)
               ? keys->packer.key_of(keys->tw, entity, keys->packer.data)
               : TW_KEY_DEAD;
}

tw_entity keys_entity_of(const struct keys *keys, uint64_t key)
{
    return key <= TW_KEY_DEAD ? tw_reserved_entity(key)
                              : keys->packer.entity_of(keys->tw, key, keys->packer.data);
}

bool keys_is_verbatim(const struct type *type, const struct conversion *conversion)
{
    for (uint32_t f = 0; f < type->layout.field_count; f++) {
        if (type->layout.fields[f].kind == TW_ENTITY)
            return false;
    }
    return !(type->flags & (TW_ENABLEABLE | TW_TRANSIENT)) && !type->watch &&
           !type_owns_values(type) && (!type->value_size || conversion->verbatim);
}

static void translate_one(const struct keys *keys, enum key_direction direction, char *at)
{
    union {
        tw_entity entity;
        uint64_t key;
    } field;

    memcpy(&field, at, sizeof field);
    if (direction == TO_KEYS)
        field.key = keys_key_of(keys, field.entity);
    else
        field.entity = keys_entity_of(keys, field.key);
    memcpy(at, &field, sizeof field);
}

void keys_translate(const struct keys *keys, enum key_direction direction, const tw_type *layout,
                    char *values, size_t count)
{
    for (uint32_t f = 0; f < layout->field_count; f++) {
        const tw_field *field = &layout->fields[f];

        for (size_t i = 0; field->kind == TW_ENTITY && i < count; i++) {
            for (size_t at = 0; at < field->bytes; at += sizeof(tw_entity))
                translate_one(keys, direction, values + i * layout->bytes + field->offset + at);
        }
    }
}

static void keep_if_dead(const struct keys *keys, char *field, const char *old_field)
{
    tw_entity given, old;

    memcpy(&given, field, sizeof given);
    memcpy(&old, old_field, sizeof old);
    if (tw_same(given, tw_reserved_entity(TW_KEY_DEAD)) && !tw_is_null(old) &&
        !store_is_alive(&keys->tw->world->store, old))
        memcpy(field, &old, sizeof old);
}

void keys_keep_dead(const struct keys *keys, const tw_type *layout, char *values, const char *old,
                    size_t count)
{
    for (uint32_t f = 0; f < layout->field_count; f++) {
        const tw_field *field = &layout->fields[f];

        for (size_t i = 0; field->kind == TW_ENTITY && i < count; i++) {
            const size_t start = i * layout->bytes + field->offset;

            for (size_t at = start; at < start + field->bytes; at += sizeof(tw_entity))
                keep_if_dead(keys, values + at, old + at);
        }
    }
}
