#include "io/text_file.h"

#include "io/file.h"
#include "io/utf16.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A little lies before the offset that was asked for, since a reader goes back over a token. */
enum { WINDOW_BYTES = 64 * 1024, BYTES_BEHIND = 1024 };

static tw_status refuse_scratch(const struct text_file *file, struct error *error)
{
    return error_set(error, TW_FAILED,
                     "%s: cannot convert it from UTF-16 in the folder %s: %s; set TMPDIR to "
                     "another folder, or save the file as UTF-8",
                     file->path, file_scratch_folder(), strerror(errno));
}

/* Exchanges the file for a copy in UTF-8. One in memory would defeat the purpose. */
static tw_status convert(struct text_file *file, struct utf16_reader *reader, struct error *error)
{
    const int copy = file_open_in_scratch_folder();
    tw_status status = copy < 0 ? refuse_scratch(file, error) : TW_OK;
    byte_array text = {0};
    size_t size = 0;

    for (; !status && reader->offset < file->size; size += text.count) {
        (void)text_file_fetch(file, reader->offset);

        const size_t end = file->start + file->window.count;
        const bool is_last = end == file->size || file->window.count < WINDOW_BYTES;
        if (text_file_check(file, error) ||
            utf16_convert(reader, file->window.items + (reader->offset - file->start),
                          end - reader->offset, is_last, &text, error))
            status = error->status;
        else if (!file_write_all(copy, text.items, text.count))
            status = refuse_scratch(file, error);
    }
    array_free(&text);
    close(file->descriptor);
    file->descriptor = copy;
    file->size = size;
    file->window.count = 0;
    return status;
}

tw_status text_file_open(struct text_file *file, const char *path, size_t limit,
                         struct error *error)
{
    struct stat info;

    *file = (struct text_file){.path = path, .descriptor = -1};
    if (!stat(path, &info) && S_ISREG(info.st_mode) && (uintmax_t)info.st_size <= limit) {
        if (!array_reserve(&file->window, WINDOW_BYTES))
            return error_no_memory(error);
        file->descriptor = open(path, O_RDONLY | O_CLOEXEC);
        file->size = (size_t)info.st_size;
    }
    (void)text_file_fetch(file, 0);

    struct utf16_reader reader = utf16_begin(path, &file->window);
    tw_status status = reader.encoding ? convert(file, &reader, error) : TW_OK;
    if (!reader.encoding && !file->window.count) {
        text_file_close(file);
        status = file_read_text(path, limit, &file->window, error);
        file->size = file->window.count;
    }
    if (status)
        text_file_close(file);
    return status;
}

unsigned char text_file_fetch(struct text_file *file, size_t offset)
{
    if (offset >= file->size || file->descriptor < 0 || file->failure)
        return 0;
    file->start = offset - smaller(offset, BYTES_BEHIND);

    const ssize_t got = pread(file->descriptor, file->window.items,
                              smaller(file->size - file->start, WINDOW_BYTES), (off_t)file->start);
    file->window.count = got < 0 ? 0 : (size_t)got;
    if (offset - file->start < file->window.count)
        return (unsigned char)file->window.items[offset - file->start];
    file->failure = got < 0 ? errno : ENODATA;
    return 0;
}

uint64_t text_file_hash(struct text_file *file)
{
    XXH3_state_t state;

    XXH3_64bits_reset(&state);
    for (size_t at = 0; at < file->size; at = file->start + file->window.count) {
        (void)text_file_at(file, at);
        if (file->failure)
            break;
        XXH3_64bits_update(&state, file->window.items + (at - file->start),
                           file->window.count - (at - file->start));
    }
    return XXH3_64bits_digest(&state);
}

tw_status text_file_check(const struct text_file *file, struct error *error)
{
    return file->failure ? error_set(error, TW_BAD_INPUT, "%s: cannot read: %s", file->path,
                                     strerror(file->failure))
                         : TW_OK;
}

void text_file_close(struct text_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    array_free(&file->window);
    *file = (struct text_file){.path = file->path, .descriptor = -1};
}
