#include "reflect/saved_layout.h"

/* Checking a layout compares every field with every other. */
enum { MAX_UNTRUSTED_FIELDS = 4096 };

void layout_write(struct writer *writer, const tw_type *layout)
{
    write_text(writer, layout->name);
    write_number(writer, layout->bytes);
    write_number(writer, layout->field_count);
    for (uint32_t i = 0; i < layout->field_count; i++) {
        const tw_field *field = &layout->fields[i];

        write_text(writer, field->name);
        write_number(writer, field->kind);
        write_number(writer, field->offset);
        write_number(writer, field->bytes);
    }
}

bool layout_read(struct reader *reader, struct saved_layout *saved, bool trusted)
{
    tw_type *layout = &saved->layout;
    struct error problem;

    *layout = (tw_type){.size = sizeof *layout, .alignment = 1, .name = read_text(reader)};
    layout->bytes = (uint32_t)read_at_most(reader, MAX_TYPE_BYTES, "the size of a type");

    const size_t count =
        read_at_most(reader, trusted ? MAX_TYPE_BYTES : MAX_UNTRUSTED_FIELDS, "a number of fields");
    saved->fields.count = 0;
    if (!array_reserve(&saved->fields, count))
        return reader_no_memory(reader);
    while (saved->fields.count < count && reader_ok(reader)) {
        tw_field field = {.name = read_text(reader)};

        field.kind = (uint32_t)read_at_most(reader, TW_CHARS, "the kind of a field");
        field.offset = (uint32_t)read_at_most(reader, MAX_TYPE_BYTES, "the offset of a field");
        field.bytes = (uint32_t)read_at_most(reader, MAX_TYPE_BYTES, "the size of a field");
        array_put(&saved->fields, field);
    }
    layout->fields = saved->fields.items;
    layout->field_count = (uint32_t)saved->fields.count;
    if (reader_ok(reader) && !trusted && layout_check(layout, &problem))
        return reader_damaged(reader, "%s", problem.message);
    return reader_ok(reader);
}
