#include "replay/recording.h"

#include "reflect/packing.h"

#include <xxhash.h>

uint32_t recording_head_check(const struct part_head *head)
{
    return (uint32_t)XXH3_64bits(head, offsetof(struct part_head, check));
}

void recording_write_start(struct writer *writer, uint64_t *chain)
{
    write_bytes(writer, RECORDING_MAGIC, RECORDING_MAGIC_SIZE);
    write_bytes(writer, &(uint32_t){RECORDING_VERSION}, sizeof(uint32_t));
    *chain = RECORDING_VERSION;
}

size_t recording_open_part(struct writer *writer)
{
    const size_t start = writer->bytes->count;

    write_room(writer, sizeof(struct part_head));
    return start;
}

void recording_seal_part(struct writer *writer, size_t start, enum part_kind kind, uint64_t *chain)
{
    if (!writer_ok(writer))
        return;

    char *part = writer->bytes->items + start;
    struct part_head head = {writer->bytes->count - start - sizeof head, kind, 0};
    head.check = recording_head_check(&head);
    memcpy(part, &head, sizeof head);
    *chain = XXH3_64bits_withSeed(part, sizeof head + head.size, *chain);
    write_bytes(writer, chain, sizeof *chain);
}

void recording_write_item(struct writer *writer, const struct outside_item *item,
                          const tw_type *layout)
{
    struct packing packing = {0};

    write_number(writer, item->kind);
    write_number(writer, item->moment);
    write_number(writer, item->entity.index);
    write_number(writer, item->entity.generation);
    packing_begin(&packing, writer, layout);
    packing_write(&packing, writer, item->bytes ? item->bytes : layout->defaults, 1);
    packing_free(&packing);
}

bool recording_read_item(struct reader *reader, struct outside_item *item,
                         struct saved_layout *layout)
{
    item->kind = (enum outside_kind)read_at_most(reader, OUTSIDE_EMIT, "an input's kind");
    item->moment = (uint32_t)read_at_most(reader, UINT32_MAX, "an input's moment");
    item->entity.index = (uint32_t)read_at_most(reader, UINT32_MAX, "an entity's index");
    item->entity.generation = (uint32_t)read_at_most(reader, UINT32_MAX, "a generation");
    if (!layout_read(reader, layout, false))
        return false;
    item->name = layout->layout.name;
    item->size = layout->layout.bytes;
    item->bytes = read_bytes(reader, item->size, 1);
    return reader_ok(reader);
}
