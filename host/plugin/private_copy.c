#include "plugin/private_copy.h"

#include "io/file.h"
#include "plugin/origin.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool append_name(char path[PATH_MAX], const char *name, size_t length)
{
    const size_t used = strlen(path);

    errno = ENAMETOOLONG;
    return snprintf(path + used, PATH_MAX - used, "/%.*s", (int)length, name) <
           (int)(PATH_MAX - used);
}

/* Links into `mirror` each entry of the real folder that it lacks. One that cannot be linked
 * matters only if it is needed, and then dlopen names it. */
static void link_entries(const char *real, const char *mirror)
{
    DIR *entries = opendir(*real ? real : "/");
    char target[PATH_MAX];
    char link[PATH_MAX];

    for (const struct dirent *entry = NULL; entries && (entry = readdir(entries));) {
        if (snprintf(target, sizeof target, "%s/%s", real, entry->d_name) < PATH_MAX &&
            snprintf(link, sizeof link, "%s/%s", mirror, entry->d_name) < PATH_MAX &&
            symlink(target, link) != 0 && errno != EEXIST)
            break;
    }
    if (entries)
        closedir(entries);
}

/* The slash before the last `names` parts of an absolute path. */
static const char *tail_of(const char *path, size_t names)
{
    const char *at = path + strlen(path);

    while (names && at > path)
        names -= *--at == '/';
    return at;
}

static bool write_file(const char *path, const byte_array *bytes)
{
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IXUSR);

    if (file < 0)
        return false;

    const bool written = file_write_all(file, bytes->items, bytes->count);
    return close(file) == 0 && written;
}

/* Rebuilds under `path` as much of the original's path as $ORIGIN can reach, with the copy at its
 * end, and leaves the copy's path there. False with errno set. */
static bool build_tree(char path[PATH_MAX], const char *original, const byte_array *bytes)
{
    char real[PATH_MAX];
    char mirror[PATH_MAX] = "";

    for (const char *at = tail_of(original, origin_levels_up(bytes) + 1); *at;) {
        const size_t length = strcspn(at + 1, "/");

        (void)snprintf(real, sizeof real, "%.*s", (int)(at - original), original);
        memcpy(mirror, path, strlen(path) + 1);
        if (!append_name(path, at + 1, length))
            return false;
        at += 1 + length;
        if (*at ? mkdir(path, S_IRWXU) != 0 : !write_file(path, bytes))
            return false;
        link_entries(real, mirror);
    }
    /* Where the original is a link, debuggers look beside its target. */
    if (realpath(original, real) && strcmp(real, original) != 0) {
        *strrchr(real, '/') = '\0';
        link_entries(real, mirror);
    }
    return true;
}

tw_status private_copy_make(struct private_copy *copy, const char *original,
                            const byte_array *bytes, bool kept, struct error *error)
{
    if (temporary_folder_make(&copy->folder, kept, error))
        return error->status;
    memcpy(copy->path, copy->folder.path, sizeof copy->path);
    if (build_tree(copy->path, original, bytes))
        return TW_OK;
    return error_set(error, TW_BAD_INPUT, "cannot write its private copy %s: %s", copy->path,
                     strerror(errno));
}
