#include "reflect/printer.h"

#include "base/decimal.h"
#include "base/memory.h"
#include "base/text.h"
#include "reflect/enums.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

bool printer_flush(struct printer *printer)
{
    if (printer->used && !printer->failed)
        printer->failed = !printer->drain(printer->drain_data, printer->buffer, printer->used);
    printer->used = 0;
    return !printer->failed;
}

static void print_bytes(struct printer *printer, const char *bytes, size_t size)
{
    printer->total += size;
    while (size) {
        if (printer->used == printer->capacity && !(printer->drain && printer_flush(printer)))
            return;

        const size_t part = smaller(size, printer->capacity - printer->used);
        memcpy(printer->buffer + printer->used, bytes, part);
        printer->used += part;
        bytes += part;
        size -= part;
    }
}

void print_text(struct printer *printer, const char *text)
{
    print_bytes(printer, text, strlen(text));
}

void print_format(struct printer *printer, const char *format, ...)
{
    char text[LONGEST_FORMATTED + 1];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    print_text(printer, text);
}

static void print_unsigned(struct printer *printer, uint64_t number)
{
    char digits[20];
    size_t first = sizeof digits;

    do {
        digits[--first] = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    print_bytes(printer, digits + first, sizeof digits - first);
}

static void print_escape(struct printer *printer, unsigned code)
{
    if (code == '"' || code == '\\')
        print_format(printer, "\\%c", (char)code);
    else if (code == '\n' || code == '\t')
        print_text(printer, code == '\n' ? "\\n" : "\\t");
    else
        print_format(printer, "\\u%04x", code);
}

void print_escaped(struct printer *printer, const char *text, size_t length)
{
    size_t plain = 0;

    for (size_t at = 0; at < length;) {
        const size_t size = text_character_length(text + at, length - at);
        const unsigned char last = (unsigned char)text[at + (size == 2)];

        if (size && !text_control_length(text + at) && text[at] != '"' && text[at] != '\\') {
            at += size;
            continue;
        }
        print_bytes(printer, text + plain, at - plain);
        print_escape(printer, size ? last : 0xFFFD);
        plain = at += larger(size, 1);
    }
    print_bytes(printer, text + plain, length - plain);
}

void print_quoted(struct printer *printer, const char *text)
{
    print_text(printer, "\"");
    print_escaped(printer, text, strlen(text));
    print_text(printer, "\"");
}

/* Text that no JSON string can hold is a list of its bytes. */
static void print_characters(struct printer *printer, const char *text, size_t capacity)
{
    const size_t length = strnlen(text, capacity);

    if (text_is_utf8(text, length)) {
        print_text(printer, "\"");
        print_escaped(printer, text, length);
        print_text(printer, "\"");
        return;
    }
    for (size_t i = 0; i < length; i++) {
        print_text(printer, i ? ", " : "[");
        print_unsigned(printer, (unsigned char)text[i]);
    }
    print_text(printer, "]");
}

static void print_real(struct printer *printer, double number, bool single)
{
    char text[DECIMAL_SIZE];

    if (isnan(number)) {
        print_quoted(printer, "NaN");
    } else if (isinf(number)) {
        print_quoted(printer, number < 0 ? "-Infinity" : "Infinity");
    } else {
        decimal_shortest(text, number, single);
        print_text(printer, text);
    }
}

/* Past the signed range, which is all that jansson reads, a number goes in quotes. */
static void print_integer(struct printer *printer, struct number integer)
{
    const bool negative = integer.form == NEGATIVE;
    const char *quote = !negative && integer.natural > INT64_MAX ? "\"" : "";

    print_text(printer, negative ? "-" : quote);
    print_unsigned(printer, negative ? -integer.natural : integer.natural);
    print_text(printer, quote);
}

static void print_handle(struct printer *printer, const char *bytes)
{
    tw_entity entity;

    memcpy(&entity, bytes, sizeof entity);
    if (tw_is_null(entity)) {
        print_text(printer, "null");
    } else if (printer->print_entity) {
        printer->print_entity(printer, entity);
    } else {
        print_format(printer, "\"%u:%u\"", entity.index, entity.generation);
    }
}

static void print_element(struct printer *printer, tw_kind kind, const tw_enum *names,
                          const char *bytes)
{
    const char *name = names ? enum_name_of(names, number_load(kind, bytes)) : NULL;

    if (name)
        print_quoted(printer, name);
    else if (kind == TW_FLOAT || kind == TW_DOUBLE)
        print_real(printer, number_load(kind, bytes).real, kind == TW_FLOAT);
    else if (kind == TW_BOOL)
        print_text(printer, *bytes ? "true" : "false");
    else if (kind == TW_ENTITY)
        print_handle(printer, bytes);
    else
        print_integer(printer, number_load(kind, bytes));
}

static void print_field(struct printer *printer, const tw_field *field, const tw_enum *names,
                        const char *value)
{
    const tw_kind kind = (tw_kind)field->kind;
    const size_t size = tw_kind_size(kind);
    const char *bytes = value + field->offset;

    if (!size || field->bytes < size) {
        print_text(printer, "null");
    } else if (kind == TW_CHARS) {
        print_characters(printer, bytes, field->bytes);
    } else if (field->bytes == size) {
        print_element(printer, kind, names, bytes);
    } else {
        for (size_t at = 0; at + size <= field->bytes; at += size) {
            print_text(printer, at ? ", " : "[");
            print_element(printer, kind, names, bytes + at);
        }
        print_text(printer, "]");
    }
}

static bool is_first_with_prefix(const tw_type *type, uint32_t index, size_t prefix)
{
    for (uint32_t i = 0; i < index; i++) {
        if (strncmp(type->fields[i].name, type->fields[index].name, prefix) == 0)
            return false;
    }
    return true;
}

/* The object of the fields whose names start as that of field `first` does, for `prefix` bytes. */
static void print_members(struct printer *printer, const tw_type *type, const char *value,
                          uint32_t first, size_t prefix)
{
    print_text(printer, "{");
    for (uint32_t i = first; i < type->field_count; i++) {
        const char *name = type->fields[i].name;

        if (strncmp(name, type->fields[first].name, prefix) != 0)
            continue;

        const size_t end = prefix + strcspn(name + prefix, ".");
        if (name[end] && !is_first_with_prefix(type, i, end + 1))
            continue;
        print_text(printer, i == first ? "\"" : ", \"");
        print_escaped(printer, name + prefix, end - prefix);
        print_text(printer, "\": ");
        if (name[end])
            print_members(printer, type, value, i, end + 1);
        else
            print_field(printer, &type->fields[i], tw_find_enum(type, name), value);
    }
    print_text(printer, "}");
}

void print_value(struct printer *printer, const tw_type *type, const char *value)
{
    print_members(printer, type, value, 0, 0);
}

static struct printer printer_for_text(char *text, size_t capacity)
{
    if (!text || !capacity)
        return (struct printer){0};
    return (struct printer){.buffer = text, .capacity = capacity - 1};
}

static size_t end_text(const struct printer *printer)
{
    if (printer->buffer)
        printer->buffer[printer->used] = '\0';
    return printer->total;
}

size_t tw_format_field(const tw_field *field, const void *value, char *text, size_t capacity)
{
    struct printer printer = printer_for_text(text, capacity);

    if (field && value)
        print_field(&printer, field, NULL, value);
    else
        print_text(&printer, "null");
    return end_text(&printer);
}

size_t tw_format_value(const tw_type *type, const void *value, char *text, size_t capacity)
{
    struct printer printer = printer_for_text(text, capacity);

    if (type && (value || !type->field_count))
        print_value(&printer, type, value);
    else
        print_text(&printer, "null");
    return end_text(&printer);
}
