#include "io/stream.h"

enum { GROUP_BITS = 7, MORE = 1 << GROUP_BITS, LONGEST_NUMBER = 10 };

char *write_room(struct writer *writer, size_t size)
{
    byte_array *bytes = writer->bytes;

    if (!writer_ok(writer))
        return NULL;
    /* With the spare byte, even no room has an address. */
    if (size >= SIZE_MAX - bytes->count || !array_reserve_more(bytes, size + 1)) {
        error_no_memory(writer->error);
        return NULL;
    }
    bytes->count += size;
    return bytes->items + bytes->count - size;
}

void write_bytes(struct writer *writer, const void *bytes, size_t size)
{
    char *room = write_room(writer, size);

    if (room && size)
        memcpy(room, bytes, size);
}

void write_number(struct writer *writer, uint64_t number)
{
    unsigned char *room = (unsigned char *)write_room(writer, LONGEST_NUMBER);
    size_t size = 0;

    if (!room)
        return;
    for (; number >= MORE; number >>= GROUP_BITS)
        room[size++] = (unsigned char)(number | MORE);
    room[size++] = (unsigned char)number;
    writer->bytes->count -= LONGEST_NUMBER - size;
}

void write_double(struct writer *writer, double number)
{
    write_bytes(writer, &number, sizeof number);
}

void write_text(struct writer *writer, const char *text)
{
    const size_t size = text ? strlen(text) + 1 : 0;

    write_number(writer, size);
    if (text)
        write_bytes(writer, text, size);
}

bool reader_refuse(struct reader *reader, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (reader_ok(reader))
        error_set_list(reader->error, TW_BAD_INPUT, format, arguments);
    va_end(arguments);
    return false;
}

bool reader_no_memory(struct reader *reader)
{
    if (reader_ok(reader))
        error_no_memory(reader->error);
    return false;
}

const char *read_bytes(struct reader *reader, uint64_t count, size_t size)
{
    const char *bytes = reader->at;
    size_t total = 0;

    if (__builtin_mul_overflow(count, size, &total) || total > (size_t)(reader->end - bytes))
        reader_damaged(reader, "a part runs past the end");
    if (!reader_ok(reader))
        return NULL;
    reader->at += total;
    return bytes;
}

uint64_t read_number(struct reader *reader)
{
    uint64_t number = 0;

    for (unsigned shift = 0; shift < 64; shift += GROUP_BITS) {
        const unsigned char *group = (const unsigned char *)read_bytes(reader, 1, 1);

        if (!group)
            return 0;
        number |= (uint64_t)(*group & (MORE - 1)) << shift;
        if (*group < MORE)
            return number;
    }
    reader_damaged(reader, "a number has no end");
    return 0;
}

uint64_t read_at_most(struct reader *reader, uint64_t most, const char *what)
{
    const uint64_t number = read_number(reader);

    if (number <= most)
        return number;
    reader_damaged(reader, "%s is out of range", what);
    return 0;
}

size_t read_count(struct reader *reader)
{
    return (size_t)read_at_most(reader, (uint64_t)(reader->end - reader->at), "a count");
}

bool read_flag(struct reader *reader)
{
    return read_at_most(reader, 1, "a flag") != 0;
}

double read_double(struct reader *reader)
{
    const char *bytes = read_bytes(reader, 1, sizeof(double));
    double number = 0;

    if (bytes)
        memcpy(&number, bytes, sizeof number);
    return number;
}

const char *read_optional_text(struct reader *reader)
{
    const size_t size = read_count(reader);
    const char *text = size ? read_bytes(reader, size, 1) : NULL;

    if (!text || strnlen(text, size) == size - 1)
        return text;
    reader_damaged(reader, "a text does not end where it should");
    return NULL;
}

const char *read_text(struct reader *reader)
{
    const char *text = read_optional_text(reader);

    if (!text)
        reader_damaged(reader, "a text is missing");
    return text ? text : "";
}

size_t write_section_start(struct writer *writer)
{
    write_room(writer, sizeof(uint64_t));
    return writer->bytes->count;
}

void write_section_end(struct writer *writer, size_t start)
{
    const uint64_t size = writer->bytes->count - start;

    if (writer_ok(writer))
        memcpy(writer->bytes->items + start - sizeof size, &size, sizeof size);
}

struct reader read_section(struct reader *reader)
{
    const char *head = read_bytes(reader, 1, sizeof(uint64_t));
    uint64_t size = 0;

    if (head)
        memcpy(&size, head, sizeof size);

    const char *body = read_bytes(reader, size, 1);
    return (struct reader){body, body ? body + size : NULL, reader->error};
}
