#include "reflect/layout.h"

#include "base/memory.h"
#include "base/text.h"
#include "reflect/enums.h"

static const struct {
    const char *name;
    size_t size;
} kinds[] = {
    [TW_INT8] = {"int8", 1},
    [TW_UINT8] = {"uint8", 1},
    [TW_INT16] = {"int16", 2},
    [TW_UINT16] = {"uint16", 2},
    [TW_INT32] = {"int32", 4},
    [TW_UINT32] = {"uint32", 4},
    [TW_INT64] = {"int64", 8},
    [TW_UINT64] = {"uint64", 8},
    [TW_FLOAT] = {"float", sizeof(float)},
    [TW_DOUBLE] = {"double", sizeof(double)},
    [TW_BOOL] = {"bool", sizeof(bool)},
    [TW_ENTITY] = {"entity", sizeof(tw_entity)},
    [TW_CHARS] = {"text", 1},
};

size_t tw_kind_size(tw_kind kind)
{
    return (size_t)kind < COUNT_OF(kinds) ? kinds[kind].size : 0;
}

const char *layout_kind_name(tw_kind kind)
{
    return tw_kind_size(kind) ? kinds[kind].name : "unknown";
}

const tw_field *tw_find_field(const tw_type *type, const char *name)
{
    for (uint32_t i = 0; type && name && i < type->field_count; i++) {
        if (strcmp(type->fields[i].name, name) == 0)
            return &type->fields[i];
    }
    return NULL;
}

bool layout_name_is_one_word(const char *name)
{
    if (!name || !*name || strlen(name) > MAX_NAME_LENGTH || strpbrk(name, " ,|!?"))
        return false;
    for (const char *letter = name; *letter; letter++) {
        if (text_control_length(letter))
            return false;
    }
    return true;
}

bool layout_name_is_valid(const char *name)
{
    return layout_name_is_one_word(name) && strcmp(name, "mut") != 0 &&
           strcmp(name, "changed") != 0;
}

static tw_status check_field(const tw_type *type, uint32_t index, struct error *error)
{
    const tw_field *field = &type->fields[index];
    const size_t element = tw_kind_size((tw_kind)field->kind);

    if (!field->name || !*field->name || !element || !field->bytes || field->bytes % element)
        return error_set(error, TW_BAD_INPUT, "field %u of \"%s\" has no name, kind or size", index,
                         type->name);
    if (field->reserved)
        return error_set(
            error, TW_BAD_INPUT,
            "field \"%s\" of \"%s\" sets `reserved`, which this Tickwell does not know",
            field->name, type->name);
    if (field->offset > type->bytes || field->bytes > type->bytes - field->offset)
        return error_set(error, TW_BAD_INPUT, "field \"%s\" lies outside \"%s\"", field->name,
                         type->name);
    for (const tw_field *other = type->fields; other < field; other++) {
        const bool overlap = other->offset < field->offset + field->bytes &&
                             field->offset < other->offset + other->bytes;
        if (overlap || strcmp(other->name, field->name) == 0)
            return error_set(error, TW_BAD_INPUT,
                             "fields \"%s\" and \"%s\" of \"%s\" overlap; list each once",
                             other->name, field->name, type->name);
    }
    return TW_OK;
}

tw_status layout_check(const tw_type *type, struct error *error)
{
    if (!type || type->size < FIRST_TYPE_SIZE || (type->field_count && !type->fields))
        return error_set(error, TW_BAD_INPUT,
                         "the type is null or incomplete; declare it with TW_TYPE");
    if (!layout_name_is_valid(type->name))
        return error_set(error, TW_BAD_INPUT,
                         "\"%s\" cannot name a type: use 1 to %d bytes without spaces or any of "
                         ",|!? and not \"mut\" or \"changed\"",
                         type->name ? type->name : "", MAX_NAME_LENGTH);
    if (type->bytes > MAX_TYPE_BYTES)
        return error_set(error, TW_BAD_INPUT, "\"%s\" has %u bytes; the limit is %d", type->name,
                         type->bytes, MAX_TYPE_BYTES);
    if (type->alignment > CACHE_LINE || (type->alignment & (type->alignment - 1)) ||
        (type->alignment && type->bytes % type->alignment))
        return error_set(
            error, TW_BAD_INPUT,
            "\"%s\" has alignment %u, which must divide its size and be a power of two up to %d",
            type->name, type->alignment, CACHE_LINE);
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (check_field(type, i, error))
            return error->status;
    }
    return enums_check(type, error);
}

tw_type *layout_copy(const tw_type *type)
{
    const size_t enums_at = sizeof *type + type->field_count * sizeof(tw_field);
    const size_t defaults_at = round_up(enums_at + enums_size(type), CACHE_LINE);
    const size_t text_at = defaults_at + (type->defaults ? type->bytes : 0);
    size_t size = text_at + strlen(type->name) + 1;

    for (uint32_t i = 0; i < type->field_count; i++)
        size += strlen(type->fields[i].name) + 1;

    tw_type *copy = memory_aligned(size, 1);
    if (!copy)
        return NULL;

    tw_field *fields = (tw_field *)(copy + 1);
    char *text = (char *)copy + text_at;
    (void)descriptor_read(copy, sizeof *copy, type); /* what a later SDK adds is left out */
    enums_copy(copy, type, (char *)copy + enums_at);
    copy->name = text_place(&text, type->name);
    copy->fields = fields;
    if (type->defaults)
        copy->defaults = memcpy((char *)copy + defaults_at, type->defaults, type->bytes);
    for (uint32_t i = 0; i < type->field_count; i++) {
        fields[i] = type->fields[i];
        fields[i].name = text_place(&text, type->fields[i].name);
    }
    return copy;
}

static void describe(struct error *text, const tw_field *field)
{
    const size_t count = field_element_count(field);

    error_append(text, "%s", layout_kind_name((tw_kind)field->kind));
    if (count > 1)
        error_append(text, "[%zu]", count);
    error_append(text, " at offset %u", field->offset);
}

static bool fields_are_in(const tw_type *a, const tw_type *b, struct error *difference)
{
    for (const tw_field *field = a->fields; field < a->fields + a->field_count; field++) {
        const tw_field *other = tw_find_field(b, field->name);

        if (!other) {
            error_set(difference, TW_BAD_INPUT, "only one has field \"%s\"", field->name);
            return false;
        }
        if (other->kind != field->kind || other->offset != field->offset ||
            other->bytes != field->bytes) {
            error_set(difference, TW_BAD_INPUT, "field \"%s\" is ", field->name);
            describe(difference, field);
            error_append(difference, " in the first and ");
            describe(difference, other);
            error_append(difference, " in the second");
            return false;
        }
    }
    return true;
}

/* The quick answer for a layout that has not changed at all. */
static bool is_same_list(const tw_type *a, const tw_type *b)
{
    if (a->bytes != b->bytes || a->field_count != b->field_count)
        return false;
    for (uint32_t i = 0; i < a->field_count; i++) {
        const tw_field *one = &a->fields[i];
        const tw_field *other = &b->fields[i];

        if (one->kind != other->kind || one->offset != other->offset ||
            one->bytes != other->bytes || strcmp(one->name, other->name) != 0)
            return false;
    }
    return true;
}

bool layout_equal(const tw_type *a, const tw_type *b, struct error *difference)
{
    if (is_same_list(a, b))
        return true;
    if ((a->field_count && !fields_are_in(a, b, difference)) ||
        (b->field_count && !fields_are_in(b, a, difference)))
        return false;
    if (a->bytes != b->bytes)
        error_set(difference, TW_BAD_INPUT, "the first has %u bytes and the second %u", a->bytes,
                  b->bytes);
    return a->bytes == b->bytes;
}

bool layout_values_equal(const tw_type *type, const void *a, const void *b)
{
    for (uint32_t i = 0; i < type->field_count; i++) {
        const tw_field *field = &type->fields[i];
        if (memcmp((const char *)a + field->offset, (const char *)b + field->offset,
                   field->bytes) != 0)
            return false;
    }
    return true;
}

/* The first field that starts at or after `offset`. */
static const tw_field *field_from(const tw_type *type, size_t offset)
{
    const tw_field *best = NULL;

    for (uint32_t i = 0; i < type->field_count; i++) {
        const tw_field *field = &type->fields[i];
        if (field->offset >= offset && (!best || field->offset < best->offset))
            best = field;
    }
    return best;
}

static size_t field_alignment(const tw_field *field)
{
    return field->kind == TW_ENTITY ? _Alignof(tw_entity)
                                    : larger(tw_kind_size((tw_kind)field->kind), 1);
}

bool layout_has_unlisted_bytes(const tw_type *type)
{
    const size_t alignment = larger(type->alignment, 1);
    bool after_nested = false;
    size_t end = 0;

    for (const tw_field *field = field_from(type, 0); field; field = field_from(type, end)) {
        /* A nested struct may be padded to the alignment of any of its members. */
        const bool nested = strchr(field->name, '.') != NULL;
        if (field->offset >
            round_up(end, nested || after_nested ? alignment : field_alignment(field)))
            return true;
        end = field->offset + field->bytes;
        after_nested = nested;
    }
    return type->bytes > round_up(end, alignment);
}

size_t field_element_count(const tw_field *field)
{
    return field->bytes / larger(tw_kind_size((tw_kind)field->kind), 1);
}
