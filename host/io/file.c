#include "io/file.h"

#include "base/text.h"
#include "io/utf16.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_SIZE = 64 * 1024, MEBIBYTE = 1024 * 1024 };

static tw_status refuse_size(size_t limit, struct error *error)
{
    return limit % MEBIBYTE
               ? error_set(error, TW_BAD_INPUT, "larger than the limit of %zu bytes", limit)
               : error_set(error, TW_BAD_INPUT, "larger than the limit of %zu MiB",
                           limit / MEBIBYTE);
}

static tw_status refuse_reading(struct error *error)
{
    return error_set(error, TW_BAD_INPUT, "cannot read: %s", strerror(errno));
}

static bool starts_with(const byte_array *bytes, const char *start, size_t length)
{
    return bytes->count >= length && !memcmp(bytes->items, start, length);
}

/* Until the file ends or at least `wanted` bytes are there. Leaves room for one more. */
static tw_status read_up_to(int descriptor, size_t wanted, byte_array *bytes, struct error *error)
{
    for (ssize_t got = 1;; bytes->count += (size_t)got) {
        if (bytes->count == bytes->capacity && !array_reserve_more(bytes, READ_SIZE))
            return error_no_memory(error);
        if (!got || bytes->count >= wanted)
            return TW_OK;
        got = read(descriptor, bytes->items + bytes->count, bytes->capacity - bytes->count);
        if (got < 0)
            return refuse_reading(error);
    }
}

static tw_status read_all(int descriptor, size_t limit, const char *mark, byte_array *bytes,
                          struct error *error)
{
    const size_t mark_length = strlen(mark);
    struct stat info;

    if (fstat(descriptor, &info))
        return refuse_reading(error);
    if (S_ISDIR(info.st_mode))
        return error_set(error, TW_BAD_INPUT, "is a folder, not a file");
    if ((uintmax_t)info.st_size > limit)
        return refuse_size(limit, error);
    if (mark_length && read_up_to(descriptor, mark_length, bytes, error))
        return error->status;
    if (!mark_length || starts_with(bytes, mark, mark_length)) {
        if (!array_reserve(bytes, (size_t)info.st_size + 1))
            return error_no_memory(error);
        if (read_up_to(descriptor, limit + 1, bytes, error))
            return error->status;
    }
    if (bytes->count > limit)
        return refuse_size(limit, error);
    bytes->items[bytes->count] = '\0';
    return TW_OK;
}

static tw_status open_and_read(const char *path, size_t limit, const char *mark, byte_array *bytes,
                               struct error *error)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    const tw_status status =
        descriptor < 0 ? refuse_reading(error) : read_all(descriptor, limit, mark, bytes, error);

    if (descriptor >= 0)
        close(descriptor);
    if (status == TW_OK)
        return TW_OK;
    array_free(bytes);
    return error_prefix(error, "%s: ", path);
}

tw_status file_read(const char *path, size_t limit, byte_array *bytes, struct error *error)
{
    return open_and_read(path, limit, "", bytes, error);
}

tw_status file_read_marked(const char *path, const char *mark, byte_array *bytes,
                           struct error *error)
{
    return open_and_read(path, PTRDIFF_MAX, mark, bytes, error);
}

static tw_status refuse_byte(const char *name, size_t line, unsigned char byte, struct error *error)
{
    if (!byte)
        return error_set(error, TW_BAD_INPUT, "%s:%zu: holds a zero byte, so it is not a text file",
                         name, line);
    return error_set(error, TW_BAD_INPUT,
                     "%s:%zu: byte 0x%02X is not UTF-8; save the file as UTF-8", name, line, byte);
}

static tw_status normalise(const char *name, byte_array *text, struct error *error)
{
    if (!array_reserve_more(text, 1))
        return error_no_memory(error);

    unsigned char *const bytes = (unsigned char *)text->items;
    size_t in = starts_with(text, "\xEF\xBB\xBF", 3) ? 3 : 0;
    size_t out = 0;
    size_t line = 1;

    bytes[text->count] = '\0';
    while (in < text->count) {
        if (bytes[in] == '\r') {
            if (bytes[in + 1] == '\n')
                in++;
            bytes[in] = '\n';
        }
        line += bytes[in] == '\n';

        size_t length = text_character_length(text->items + in, text->count - in);
        if (!length || !bytes[in])
            return refuse_byte(name, line, bytes[in], error);
        while (length--)
            bytes[out++] = bytes[in++];
    }
    bytes[out] = '\0';
    text->count = out;
    return TW_OK;
}

tw_status file_decode_text(const char *name, byte_array *text, struct error *error)
{
    struct utf16_reader reader = utf16_begin(name, text);
    tw_status status = TW_OK;

    if (starts_with(text, "\xFF\xFE\0\0", 4) || starts_with(text, "\0\0\xFE\xFF", 4)) {
        status = error_set(error, TW_BAD_INPUT, "%s: is UTF-32; save it as UTF-8", name);
    } else if (reader.encoding) {
        byte_array wide = *text;

        *text = (byte_array){0};
        status = utf16_convert(&reader, wide.items, wide.count, true, text, error);
        array_free(&wide);
    }
    if (status == TW_OK)
        status = normalise(name, text, error);
    if (status != TW_OK)
        array_free(text);
    return status;
}

tw_status file_read_text(const char *path, size_t limit, byte_array *text, struct error *error)
{
    const tw_status status = file_read(path, limit, text, error);

    return status == TW_OK ? file_decode_text(path, text, error) : status;
}

const char *file_scratch_folder(void)
{
    const char *folder = secure_getenv("TMPDIR");

    return folder && *folder ? folder : "/tmp";
}

int file_open_in_scratch_folder(void)
{
    char name[PATH_MAX];

    (void)snprintf(name, sizeof name, "%s/.tickwell-XXXXXX", file_scratch_folder());

    const int descriptor = mkostemp(name, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(name);
    return descriptor;
}

int file_open_scratch(void)
{
    const int descriptor = file_open_in_scratch_folder();

    return descriptor < 0 ? memfd_create("tickwell", MFD_CLOEXEC) : descriptor;
}

static tw_status refuse_copying(struct error *error)
{
    return error_set(error, TW_BAD_INPUT, "cannot copy it to a temporary file: %s",
                     strerror(errno));
}

bool file_write_all(int descriptor, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(descriptor, bytes + done, size - done);

        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

static tw_status copy_stream(int from, int to, const char *mark, uint64_t *size,
                             struct error *error)
{
    byte_array bytes = {0};
    tw_status status = read_up_to(from, strlen(mark), &bytes, error);
    const bool is_marked = !status && starts_with(&bytes, mark, strlen(mark));

    for (*size = 0; !status && bytes.count;) {
        status = file_write_all(to, bytes.items, bytes.count) ? TW_OK : refuse_copying(error);
        *size += bytes.count;
        bytes.count = 0;
        if (!status && is_marked)
            status = read_up_to(from, 1, &bytes, error);
    }
    array_free(&bytes);
    return status;
}

/* May exchange the descriptor for that of a copy. */
static tw_status make_seekable(int *descriptor, const char *mark, uint64_t *size,
                               struct error *error)
{
    struct stat info;

    if (fstat(*descriptor, &info))
        return refuse_reading(error);
    if (S_ISDIR(info.st_mode))
        return error_set(error, TW_BAD_INPUT, "is a folder, not a file");
    *size = (uint64_t)info.st_size;
    if (S_ISREG(info.st_mode))
        return TW_OK;

    const int copy = file_open_scratch();
    if (copy < 0)
        return refuse_copying(error);

    const tw_status status = copy_stream(*descriptor, copy, mark, size, error);
    close(*descriptor);
    *descriptor = copy;
    return status;
}

int file_open_seekable(const char *path, const char *mark, uint64_t *size, struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

    if (!(descriptor < 0 ? refuse_reading(error) : make_seekable(&descriptor, mark, size, error)))
        return descriptor;
    if (descriptor >= 0)
        close(descriptor);
    error_prefix(error, "%s: ", path);
    return -1;
}
