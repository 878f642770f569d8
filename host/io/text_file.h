/* Reading the bytes of a text file without holding all of them. */
#pragma once
#include "base/array.h"
#include "base/error.h"

struct text_file {
    const char *path;
    int descriptor; /* -1 if the window has all the text */
    size_t size;
    size_t start; /* of the window */
    byte_array window;
    int failure; /* the errno of a read that has failed */
};

/* The bytes still need file_decode_text. UTF-16 is converted into a scratch file, and what is not a
 * regular file is read and decoded at once. Errors are those of file_read_text, or TW_FAILED if the
 * scratch file cannot be written. After one, the text is empty. */
tw_status text_file_open(struct text_file *file, const char *path, size_t limit,
                         struct error *error);

/* For text_file_at: moves the window. */
unsigned char text_file_fetch(struct text_file *file, size_t offset);

/* Zero at the end, and after a failure. It is quickest at rising offsets. */
static inline unsigned char text_file_at(struct text_file *file, size_t offset)
{
    return LIKELY(offset - file->start < file->window.count)
               ? (unsigned char)file->window.items[offset - file->start]
               : text_file_fetch(file, offset);
}

uint64_t text_file_hash(struct text_file *file);

/* Whether all reads so far have succeeded. */
tw_status text_file_check(const struct text_file *file, struct error *error);

/* Also after an open that failed. */
void text_file_close(struct text_file *file);
