/* Reading files. Every error starts with the path and is TW_BAD_INPUT or TW_NO_MEMORY. */
#pragma once
#include "base/array.h"
#include "base/error.h"

/* Reads a file or pipe of at most `limit` bytes into an empty array, and puts a zero byte after
 * them that is not counted. On failure the array is empty again. */
tw_status file_read(const char *path, size_t limit, byte_array *bytes, struct error *error);

/* The same without a limit, for a format that begins with `mark`. Of any other file, which may be
 * huge or endless, it gives only the first bytes, for the caller to refuse. */
tw_status file_read_marked(const char *path, const char *mark, byte_array *bytes,
                           struct error *error);

/* file_read, then file_decode_text. */
tw_status file_read_text(const char *path, size_t limit, byte_array *text, struct error *error);

/* Turns a file's bytes into valid UTF-8 with no BOM and no zero byte but an uncounted last one.
 * UTF-16 is converted; other encodings and binary data are refused, with the line where that
 * helps. CRLF and CR become LF. `name` is for messages. On failure the array is freed. */
tw_status file_decode_text(const char *name, byte_array *text, struct error *error);

/* Goes on after a signal, and waits for a full pipe. False with errno set. */
bool file_write_all(int descriptor, const char *bytes, size_t size);

/* $TMPDIR, or else /tmp. */
const char *file_scratch_folder(void);

/* Opens an empty file without a name there, for reading and writing. Gives its descriptor, or -1
 * with errno set. */
int file_open_in_scratch_folder(void);

/* The same, but in memory if that folder cannot be written. */
int file_open_scratch(void);

/* Opens a file for pread, and gives its descriptor and size, or -1. A pipe is copied to a scratch
 * file; if it does not begin with `mark`, only its first bytes are, for the caller to refuse. */
int file_open_seekable(const char *path, const char *mark, uint64_t *size, struct error *error);
