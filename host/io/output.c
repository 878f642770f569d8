#include "io/output.h"

#include "base/memory.h"
#include "base/text.h"
#include "io/file.h"
#include "io/path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUFFER_SIZE = 64 * 1024, MOST_LINKS = 40, MOST_NAMES = 1000 };

struct output {
    char *path;      /* as the user gave it */
    char *target;    /* the file to replace; null when writing directly */
    char *folder;    /* the target's */
    char *temporary; /* set while a file of that name is ours */
    int descriptor;
    int failure;         /* the first errno */
    bool must_overwrite; /* the draft is not in the target's folder */
    bool is_in_place;
    size_t buffered;
    char buffer[BUFFER_SIZE];
};

static bool fail(struct output *output, int number)
{
    if (!output->failure)
        output->failure = number;
    return false;
}

static tw_status report(const char *path, int number, tw_status status, struct error *error)
{
    if (number == ENOMEM)
        return error_no_memory(error);
    return error_set(error, number == ENOSPC || number == EDQUOT ? TW_FAILED : status,
                     "%s: cannot write: %s", strcmp(path, "-") ? path : "stdout",
                     number == EISDIR ? "it is a folder" : strerror(number));
}

/* The link's target need not exist, which rules out realpath. */
static bool follow_links(struct output *output)
{
    output->target = text_copy(output->path);
    for (int links = 0; output->target; links++) {
        char link[PATH_MAX];
        const ssize_t length = readlink(output->target, link, sizeof link - 1);

        if (length < 0)
            return errno == EINVAL || errno == ENOENT || fail(output, errno);
        if (links == MOST_LINKS)
            return fail(output, ELOOP);
        link[length] = '\0';

        char *next = path_beside(output->target, link);
        memory_free(output->target);
        output->target = next;
    }
    return fail(output, ENOMEM);
}

static void name_descriptor(char *name, size_t size, int descriptor)
{
    (void)snprintf(name, size, "/proc/self/fd/%d", descriptor);
}

/* Gives the open unnamed file that name or, if there is none, creates and opens a file. */
static bool create_under(struct output *output, const char *name)
{
    char unnamed[32];

    if (output->descriptor < 0) {
        output->descriptor = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        return output->descriptor >= 0;
    }
    name_descriptor(unnamed, sizeof unnamed, output->descriptor);
    return !linkat(AT_FDCWD, unnamed, AT_FDCWD, name, AT_SYMLINK_FOLLOW);
}

static bool take_temporary_name(struct output *output)
{
    int number = EEXIST;

    for (int attempt = 0; attempt < MOST_NAMES && number == EEXIST; attempt++) {
        char *name = text_format("%s/.tickwell-%ld-%d", output->folder, (long)getpid(), attempt);

        if (!name)
            return fail(output, ENOMEM);
        if (create_under(output, name)) {
            output->temporary = name;
            return true;
        }
        number = errno;
        memory_free(name);
    }
    return fail(output, number);
}

/* An unnamed file is of use only if it can be linked through /proc later. */
static int open_unnamed(const char *folder)
{
    char name[32];
    const int descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);

    if (descriptor < 0)
        return -1;
    name_descriptor(name, sizeof name, descriptor);
    if (!access(name, F_OK))
        return descriptor;
    close(descriptor);
    return -1;
}

/* Whether an error says that a file can only be written over: it is a mount point, as a container's
 * volume of one file is, or its folder is not ours to change. */
static bool forbids_replacing(int number)
{
    return number == EBUSY || number == EXDEV || number == EROFS || number == EACCES ||
           number == EPERM;
}

static bool open_draft_elsewhere(struct output *output)
{
    output->failure = 0;
    output->must_overwrite = true;
    output->descriptor = file_open_scratch();
    return output->descriptor >= 0 || fail(output, errno);
}

static bool open_replacement(struct output *output, const struct stat *old)
{
    if (!follow_links(output))
        return false;
    if (!*path_name(output->target))
        return fail(output, ENOENT);
    if (old && faccessat(AT_FDCWD, output->target, W_OK, AT_EACCESS))
        return fail(output, errno);
    output->folder = path_folder(output->target);
    if (!output->folder)
        return fail(output, ENOMEM);
    output->descriptor = open_unnamed(output->folder);
    if (output->descriptor < 0 && !take_temporary_name(output))
        return old && forbids_replacing(output->failure) && open_draft_elsewhere(output);
    if (old) /* some file systems have no permissions to keep */
        (void)fchmod(output->descriptor, old->st_mode & ACCESSPERMS);
    return true;
}

/* A closed stream fails at the commit, like any other write. */
static bool open_stream(struct output *output, FILE *stream)
{
    (void)fflush(stream);
    output->descriptor = fcntl(fileno(stream), F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (output->descriptor < 0)
        fail(output, errno);
    return true;
}

static bool is_stream(const struct stat *file, FILE *stream)
{
    struct stat info;

    return !fstat(fileno(stream), &info) && info.st_dev == file->st_dev &&
           info.st_ino == file->st_ino;
}

static bool open_destination(struct output *output)
{
    struct stat info;

    if (!strcmp(output->path, "-"))
        return open_stream(output, stdout);
    if (stat(output->path, &info))
        return errno == ENOENT ? open_replacement(output, NULL) : fail(output, errno);
    /* Replacing the file behind /dev/stdout would lose what else is written there. */
    if (is_stream(&info, stdout))
        return open_stream(output, stdout);
    if (is_stream(&info, stderr))
        return open_stream(output, stderr);
    if (S_ISREG(info.st_mode))
        return open_replacement(output, &info);
    output->descriptor = open(output->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    return output->descriptor >= 0 || fail(output, errno);
}

struct output *output_open(const char *path, struct error *error)
{
    struct output *output = memory_zeroed(1, sizeof *output);

    if (!output) {
        error_no_memory(error);
        return NULL;
    }
    output->descriptor = -1;
    output->path = text_copy(path);
    if (output->path ? open_destination(output) : fail(output, ENOMEM))
        return output;
    report(path, output->failure, TW_BAD_INPUT, error);
    output_discard(output);
    return NULL;
}

tw_status output_probe(const char *path, struct error *error)
{
    struct stat info;

    /* Opening a pipe would wait for its reader, and closing it would send that reader away. */
    if (!stat(path, &info) && S_ISFIFO(info.st_mode))
        return access(path, W_OK) ? report(path, errno, TW_BAD_INPUT, error) : TW_OK;

    struct output *output = output_open(path, error);
    const tw_status status = output ? TW_OK : error->status;
    output_discard(output);
    return status;
}

static bool write_all(struct output *output, const char *bytes, size_t size)
{
    return !output->failure &&
           (file_write_all(output->descriptor, bytes, size) || fail(output, errno));
}

static bool flush(struct output *output)
{
    const size_t size = output->buffered;

    output->buffered = 0;
    return write_all(output, output->buffer, size);
}

bool output_write(struct output *output, const void *bytes, size_t size)
{
    if (size > BUFFER_SIZE - output->buffered && !flush(output))
        return false;
    if (size > BUFFER_SIZE)
        return write_all(output, bytes, size);
    if (size)
        memcpy(output->buffer + output->buffered, bytes, size);
    output->buffered += size;
    return !output->failure;
}

bool output_failed(const struct output *output)
{
    return output->failure != 0;
}

/* Makes the rename last. The file is whole either way, so a folder that refuses is no error. */
static void sync_folder(const char *folder)
{
    const int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (descriptor >= 0) {
        (void)fsync(descriptor);
        close(descriptor);
    }
}

static bool sync_file(struct output *output)
{
    return !fsync(output->descriptor) || errno == EINVAL || fail(output, errno);
}

/* The room is claimed first, so that a full disk leaves the old contents. */
static bool copy_draft(struct output *output, int draft)
{
    const off_t size = lseek(draft, 0, SEEK_END);

    if (size < 0)
        return fail(output, errno);
    if (size && fallocate(output->descriptor, FALLOC_FL_KEEP_SIZE, 0, size) &&
        (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
        return fail(output, errno);
    for (off_t done = 0; done < size;) {
        const ssize_t got = pread(draft, output->buffer, BUFFER_SIZE, done);

        if (got <= 0)
            return fail(output, got ? errno : EIO);
        if (!write_all(output, output->buffer, (size_t)got))
            return false;
        done += got;
    }
    return ftruncate(output->descriptor, size) ? fail(output, errno) : sync_file(output);
}

/* Later writes go to the target itself. */
static bool overwrite_target(struct output *output)
{
    const int draft = output->descriptor;

    output->descriptor = open(output->target, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    output->is_in_place = output->descriptor >= 0 ? copy_draft(output, draft) : fail(output, errno);
    close(draft);
    return output->is_in_place;
}

static bool replace_target(struct output *output)
{
    if (output->is_in_place)
        return sync_file(output);
    if (output->must_overwrite)
        return overwrite_target(output);
    if (!sync_file(output) || (!output->temporary && !take_temporary_name(output)))
        return false;

    const int refusal = rename(output->temporary, output->target) ? errno : 0;
    if (refusal)
        unlink(output->temporary);
    memory_free(output->temporary);
    output->temporary = NULL;
    if (refusal)
        return forbids_replacing(refusal) ? overwrite_target(output) : fail(output, refusal);
    output->is_in_place = true;
    sync_folder(output->folder);
    return true;
}

tw_status output_publish(struct output *output, struct error *error)
{
    if (flush(output) && (!output->target || output->is_in_place || replace_target(output)))
        return TW_OK;
    return report(output->path, output->failure, TW_FAILED, error);
}

tw_status output_commit(struct output *output, struct error *error)
{
    const bool done = flush(output) && (!output->target || replace_target(output));
    const tw_status status = done ? TW_OK : report(output->path, output->failure, TW_FAILED, error);

    output_discard(output);
    return status;
}

void output_discard(struct output *output)
{
    if (!output)
        return;
    if (output->descriptor >= 0)
        close(output->descriptor);
    if (output->temporary)
        unlink(output->temporary);
    memory_free(output->temporary);
    memory_free(output->folder);
    memory_free(output->target);
    memory_free(output->path);
    memory_free(output);
}

bool output_drain(void *output, const char *bytes, size_t size)
{
    return output_write(output, bytes, size);
}

tw_status output_write_file(const char *path, const void *bytes, size_t size, struct error *error)
{
    struct output *output = output_open(path, error);

    if (!output)
        return error->status;
    output_write(output, bytes, size);
    return output_commit(output, error);
}

bool output_truncate(struct output *output, uint64_t size)
{
    if (!output->is_in_place || !flush(output))
        return false;
    return (!ftruncate(output->descriptor, (off_t)size) &&
            lseek(output->descriptor, (off_t)size, SEEK_SET) >= 0) ||
           fail(output, errno);
}
