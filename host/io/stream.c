#include "io/stream.h"

enum { LONGEST_NUMBER = 10 };

char *write_room_growing(struct writer *writer, size_t size)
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

void write_any_number(struct writer *writer, uint64_t number)
{
    unsigned char *room = (unsigned char *)write_room(writer, LONGEST_NUMBER);
    size_t size = 0;

    if (!room)
        return;
    for (; number >= NUMBER_GOES_ON; number >>= NUMBER_GROUP_BITS)
        room[size++] = (unsigned char)(number | NUMBER_GOES_ON);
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

uint64_t read_any_number(struct reader *reader)
{
    uint64_t number = 0;

    for (unsigned shift = 0; shift < 64; shift += NUMBER_GROUP_BITS) {
        const unsigned char *group = (const unsigned char *)read_bytes(reader, 1, 1);

        if (!group)
            return 0;
        number |= (uint64_t)(*group & (NUMBER_GOES_ON - 1)) << shift;
        if (*group < NUMBER_GOES_ON)
            return number;
    }
    reader_damaged(reader, "a number has no end");
    return 0;
}

size_t read_count(struct reader *reader)
{
    return (size_t)read_at_most(reader, (uint64_t)(reader->end - reader->at), "a count");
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
