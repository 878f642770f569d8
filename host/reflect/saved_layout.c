#include "reflect/saved_layout.h"

#include "reflect/enums.h"

/* Checking a layout compares every field with every other. */
enum { MAX_UNTRUSTED_FIELDS = 4096 };

/* Added to the kind of a field that is followed by its named values. */
enum { KIND_HAS_NAMES = 64 };

static void write_names(struct writer *writer, const tw_enum *names)
{
    write_number(writer, names->count);
    for (size_t i = 0; i < names->count; i++) {
        write_text(writer, names->values[i].name);
        write_number(writer, (uint64_t)names->values[i].value);
    }
}

void layout_write(struct writer *writer, const tw_type *layout)
{
    write_text(writer, layout->name);
    write_number(writer, layout->bytes);
    write_number(writer, layout->field_count);
    for (uint32_t i = 0; i < layout->field_count; i++) {
        const tw_field *field = &layout->fields[i];
        const tw_enum *names = tw_find_enum(layout, field->name);

        write_text(writer, field->name);
        write_number(writer, field->kind + (names ? KIND_HAS_NAMES : 0));
        write_number(writer, field->offset);
        write_number(writer, field->bytes);
        if (names)
            write_names(writer, names);
    }
}

static void read_names(struct reader *reader, struct saved_layout *saved, const char *field)
{
    const size_t count = read_at_most(reader, MAX_ENUM_NAMES, "a number of named values");

    if (!array_reserve_more(&saved->enumerators, count) ||
        !array_push(&saved->enums, (tw_enum){.field = field, .count = count}))
        reader_no_memory(reader);
    for (size_t i = 0; i < count && reader_ok(reader); i++) {
        const char *name = read_text(reader);

        array_put(&saved->enumerators, (tw_enumerator){name, (int64_t)read_number(reader)});
    }
}

/* Once all are read, so that they move no more. */
static void link_names(struct saved_layout *saved)
{
    size_t first = 0;

    for (size_t i = 0; i < saved->enums.count; i++) {
        tw_enum *names = &saved->enums.items[i];

        names->values = names->count ? &saved->enumerators.items[first] : NULL;
        first += names->count;
    }
    saved->layout.enums = saved->enums.items;
    saved->layout.enum_count = saved->enums.count;
}

bool layout_read(struct reader *reader, struct saved_layout *saved, bool trusted)
{
    tw_type *layout = &saved->layout;
    struct error problem;

    *layout = (tw_type){.size = sizeof *layout, .alignment = 1, .name = read_text(reader)};
    layout->bytes = (uint32_t)read_at_most(reader, MAX_TYPE_BYTES, "the size of a type");

    const size_t count =
        read_at_most(reader, trusted ? MAX_TYPE_BYTES : MAX_UNTRUSTED_FIELDS, "a number of fields");
    saved->fields.count = saved->enums.count = saved->enumerators.count = 0;
    if (!array_reserve(&saved->fields, count))
        return reader_no_memory(reader);
    while (saved->fields.count < count && reader_ok(reader)) {
        tw_field field = {.name = read_text(reader)};
        const uint64_t kind =
            read_at_most(reader, KIND_HAS_NAMES + TW_UINT64, "the kind of a field");

        field.kind = (uint32_t)(kind % KIND_HAS_NAMES);
        field.offset = (uint32_t)read_at_most(reader, MAX_TYPE_BYTES, "the offset of a field");
        field.bytes = (uint32_t)read_at_most(reader, MAX_TYPE_BYTES, "the size of a field");
        array_put(&saved->fields, field);
        if (kind >= KIND_HAS_NAMES)
            read_names(reader, saved, field.name);
    }
    if (reader_ok(reader))
        link_names(saved);
    layout->fields = saved->fields.items;
    layout->field_count = (uint32_t)saved->fields.count;
    if (reader_ok(reader) && !trusted && layout_check(layout, &problem))
        return reader_damaged(reader, "%s", problem.message);
    return reader_ok(reader);
}

void saved_layout_free(struct saved_layout *saved)
{
    array_free(&saved->fields);
    array_free(&saved->enums);
    array_free(&saved->enumerators);
}
