/* Writing and reading runs of bytes that come out the same in every process. Both ends remember a
 * failure and do nothing after it, so a caller may check once, at the end. */
#pragma once
#include "base/array.h"
#include "base/error.h"

enum { NUMBER_GROUP_BITS = 7, NUMBER_GOES_ON = 1 << NUMBER_GROUP_BITS };

struct writer {
    byte_array *bytes;
    struct error *error; /* its status must start as TW_OK */
};

static inline bool writer_ok(const struct writer *writer)
{
    return writer->error->status == TW_OK;
}

/* The inline calls below serve the usual case, and leave every other to these. */
char *write_room_growing(struct writer *writer, size_t size);
void write_any_number(struct writer *writer, uint64_t number);

/* Adds `size` bytes for the caller to fill, which move with the next write. Null on failure. */
static inline char *write_room(struct writer *writer, size_t size)
{
    byte_array *bytes = writer->bytes;

    if (UNLIKELY(!writer_ok(writer) || size >= bytes->capacity - bytes->count))
        return write_room_growing(writer, size);
    bytes->count += size;
    return bytes->items + bytes->count - size;
}

/* Seven bits a byte, lowest first. */
static inline void write_number(struct writer *writer, uint64_t number)
{
    byte_array *bytes = writer->bytes;

    if (LIKELY(number < NUMBER_GOES_ON && writer_ok(writer) && bytes->count < bytes->capacity))
        array_put(bytes, (char)number);
    else
        write_any_number(writer, number);
}

void write_bytes(struct writer *writer, const void *bytes, size_t size);
void write_double(struct writer *writer, double number);
/* Its size with the zero byte that ends it, and those bytes. Null has size zero. */
void write_text(struct writer *writer, const char *text);

/* A section has its size in front, which its end fills in, given what its start returned. */
size_t write_section_start(struct writer *writer);
void write_section_end(struct writer *writer, size_t start);

/* After a failure, reads give zero or null. */
struct reader {
    const char *at;
    const char *end;
    struct error *error; /* its status must start as TW_OK */
};

static inline bool reader_ok(const struct reader *reader)
{
    return reader->error->status == TW_OK;
}

/* Each keeps an earlier failure, and returns false. The first is for bytes that no writer makes. */
#define reader_damaged(reader, ...) reader_refuse(reader, "it is damaged: " __VA_ARGS__)
bool reader_refuse(struct reader *reader, const char *format, ...) TW_PRINTF(2, 3);
bool reader_no_memory(struct reader *reader);

/* Points into the stream, with no alignment, at `count` items of `size` bytes. */
static inline const char *read_bytes(struct reader *reader, uint64_t count, size_t size)
{
    const char *bytes = reader->at;
    size_t total = 0;

    if (__builtin_mul_overflow(count, size, &total) || total > (size_t)(reader->end - bytes))
        reader_damaged(reader, "a part runs past the end");
    if (UNLIKELY(!reader_ok(reader)))
        return NULL;
    reader->at += total;
    return bytes;
}

uint64_t read_any_number(struct reader *reader);

static inline uint64_t read_number(struct reader *reader)
{
    return LIKELY(reader_ok(reader) && reader->at != reader->end &&
                  (unsigned char)*reader->at < NUMBER_GOES_ON)
               ? (unsigned char)*reader->at++
               : read_any_number(reader);
}

/* The same, failing above `most`. */
static inline uint64_t read_at_most(struct reader *reader, uint64_t most, const char *what)
{
    const uint64_t number = read_number(reader);

    if (LIKELY(number <= most))
        return number;
    reader_damaged(reader, "%s is out of range", what);
    return 0;
}

static inline bool read_flag(struct reader *reader)
{
    return read_at_most(reader, 1, "a flag") != 0;
}

/* The number of the items that follow, each of which takes at least a byte. */
size_t read_count(struct reader *reader);
double read_double(struct reader *reader);
const char *read_optional_text(struct reader *reader);
/* Never null: "" after a failure. */
const char *read_text(struct reader *reader);

/* Passes over a section, and gives a reader of its body that shares the error. */
struct reader read_section(struct reader *reader);
