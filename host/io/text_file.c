#include "io/text_file.h"

#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A little lies before the offset that was asked for, since a reader goes back over a token. */
enum { WINDOW_BYTES = 64 * 1024, BYTES_BEHIND = 1024 };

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
    if (file->window.count && !file_is_utf16(&file->window))
        return TW_OK;
    text_file_close(file);

    const tw_status status = file_read_text(path, limit, &file->window, error);
    file->size = file->window.count;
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
