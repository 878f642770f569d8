/* Writing and reading runs of bytes that come out the same in every process. Both ends remember a
 * failure and do nothing after it, so a caller may check once, at the end. */
#pragma once
#include "base/array.h"
#include "base/error.h"

struct writer {
    byte_array *bytes;
    struct error *error; /* its status must start as TW_OK */
};

/* Adds `size` bytes for the caller to fill, which move with the next write. Null on failure. */
char *write_room(struct writer *writer, size_t size);
void write_bytes(struct writer *writer, const void *bytes, size_t size);
/* Seven bits a byte, lowest first. */
void write_number(struct writer *writer, uint64_t number);
void write_double(struct writer *writer, double number);
/* Its size with the zero byte that ends it, and those bytes. Null has size zero. */
void write_text(struct writer *writer, const char *text);

/* A section has its size in front, which its end fills in, given what its start returned. */
size_t write_section_start(struct writer *writer);
void write_section_end(struct writer *writer, size_t start);

static inline bool writer_ok(const struct writer *writer)
{
    return writer->error->status == TW_OK;
}

/* After a failure, reads give zero or null. */
struct reader {
    const char *at;
    const char *end;
    struct error *error; /* its status must start as TW_OK */
};

/* Points into the stream, with no alignment, at `count` items of `size` bytes. */
const char *read_bytes(struct reader *reader, uint64_t count, size_t size);
uint64_t read_number(struct reader *reader);
/* The same, failing above `most`. */
uint64_t read_at_most(struct reader *reader, uint64_t most, const char *what);
/* The number of the items that follow, each of which takes at least a byte. */
size_t read_count(struct reader *reader);
bool read_flag(struct reader *reader);
double read_double(struct reader *reader);
const char *read_optional_text(struct reader *reader);
/* Never null: "" after a failure. */
const char *read_text(struct reader *reader);

/* Passes over a section, and gives a reader of its body that shares the error. */
struct reader read_section(struct reader *reader);

static inline bool reader_ok(const struct reader *reader)
{
    return reader->error->status == TW_OK;
}

/* Each keeps an earlier failure, and returns false. The first is for bytes that no writer makes. */
#define reader_damaged(reader, ...) reader_refuse(reader, "it is damaged: " __VA_ARGS__)
bool reader_refuse(struct reader *reader, const char *format, ...) TW_PRINTF(2, 3);
bool reader_no_memory(struct reader *reader);
