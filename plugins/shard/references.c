#include "references.h"

#include "mail.h"

static void mark(const struct references *references, const void *handle)
{
    tw_entity entity;

    memcpy(&entity, handle, sizeof entity);
    if (entity.index < references->limit)
        references->bits[entity.index / 8] |= (uint8_t)(1 << entity.index % 8);
}

static bool has_handles(const tw_type *type)
{
    for (uint32_t f = 0; type && f < type->field_count; f++) {
        if (type->fields[f].kind == TW_ENTITY)
            return true;
    }
    return false;
}

static void mark_values(const struct references *references, const tw_type *type,
                        const char *values, size_t count)
{
    for (const tw_field *field = type->fields; field < type->fields + type->field_count; field++) {
        for (size_t i = 0; field->kind == TW_ENTITY && i < count; i++) {
            for (size_t at = 0; at < field->bytes; at += sizeof(tw_entity))
                mark(references, values + i * type->bytes + field->offset + at);
        }
    }
}

/* By handle, since a query would miss what is switched off. */
static void mark_archetype(tw_context *tw, const tw_archetype_info *info, void *data)
{
    for (tw_id id = 1; info->count && id < tw_id_limit(tw); id++) {
        const tw_type *type = tw_type_by_id(tw, id);
        const uint32_t flags = tw_component_flags_of(tw, id);

        if (!has_handles(type) ||
            !((flags & TW_SPARSE) || tw_has_type(tw, info->entities[0], type)))
            continue;
        for (size_t i = 0; i < info->count; i++) {
            size_t count = 1;
            const void *values = flags & TW_BUFFER
                                     ? tw_buffer_type(tw, info->entities[i], type, &count)
                                     : tw_get_type(tw, info->entities[i], type);
            if (values)
                mark_values(data, type, values, count);
        }
    }
}

static uint64_t mark_for_packer(tw_context *tw TW_UNUSED, tw_entity entity, void *data)
{
    mark(data, &entity);
    return TW_KEY_DEAD + 1;
}

static void mark_in_letter(struct shard *shard TW_UNUSED, void *handle, void *data)
{
    mark(data, handle);
}

void references_find(struct shard *shard, struct references *references)
{
    tw_context *tw = shard->run.tw;
    const tw_entity global = tw_global(tw);

    references->bits = calloc(references->limit / 8 + 1, 1);
    if (!references->bits || !tw_each_archetype(tw, mark_archetype, references)) {
        run_no_memory(&shard->run);
        return;
    }

    /* Packing the global entity is the way to the plugins' states and the prefabs. */
    letter_list letters = mail_take(shard);
    run_check(&shard->run,
              tw_pack_entities(tw,
                               TW_DESC(tw_packer, .key_of = mark_for_packer, .data = references),
                               &global, 1, NULL));
    for (size_t at = 0; at < letters.count; at += letter_length(&letters.items[at]))
        mail_each_handle(shard, &letters.items[at], mark_in_letter, references);
    mail_put(shard, letters.items, letters.count);
    list_free(&letters);
}
