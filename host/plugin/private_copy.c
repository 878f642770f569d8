#include "plugin/private_copy.h"

#include "base/path.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 8 };

/* Whether code can run from the folder, and no other user could swap an entry of ours in it. */
static bool is_safe(const char *folder)
{
    struct stat status;
    struct statvfs mount;

    return folder && folder[0] == '/' && stat(folder, &status) == 0 &&
           (status.st_uid == 0 || status.st_uid == geteuid()) &&
           (!(status.st_mode & (S_IWGRP | S_IWOTH)) || (status.st_mode & S_ISVTX)) &&
           statvfs(folder, &mount) == 0 && !(mount.f_flag & ST_NOEXEC);
}

static tw_status make_folder(struct private_copy *copy, struct error *error)
{
    const char *const places[] = {secure_getenv("TMPDIR"), "/tmp", secure_getenv("XDG_RUNTIME_DIR"),
                                  "/var/tmp"};

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (!is_safe(places[i]))
            continue;

        char *folder = path_join(places[i], "tickwell-plugin-XXXXXX");
        if (!folder)
            return error_no_memory(error);
        if (mkdtemp(folder)) {
            copy->folder = folder;
            return TW_OK;
        }
        memory_free(folder);
    }
    return error_set(error, TW_BAD_INPUT,
                     "there is no place for a private copy; set TMPDIR to a folder of your own "
                     "that code may run from");
}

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
    size_t done = 0;

    if (file < 0)
        return false;
    while (done < bytes->count) {
        const ssize_t written = write(file, bytes->items + done, bytes->count - done);

        if (written < 0 && errno != EINTR)
            break;
        done += written < 0 ? 0 : (size_t)written;
    }
    return close(file) == 0 && done == bytes->count;
}

/* Rebuilds under `path` as much of the original's path as $ORIGIN can reach, with the copy at its
 * end, and leaves the copy's path there. False with errno set. */
static bool build_tree(char path[PATH_MAX], const char *original, const byte_array *bytes,
                       const struct elf_facts *facts)
{
    char real[PATH_MAX];
    char mirror[PATH_MAX];

    for (const char *at = tail_of(original, facts->levels_up + 1); *at;) {
        const size_t length = strcspn(at + 1, "/");

        (void)snprintf(real, sizeof real, "%.*s", (int)(at - original), original);
        memcpy(mirror, path, strlen(path) + 1);
        if (!append_name(path, at + 1, length))
            return false;
        at += 1 + length;
        if (*at ? mkdir(path, S_IRWXU) != 0 : !write_file(path, bytes))
            return false;
        if (facts->uses_origin)
            link_entries(real, mirror);
    }
    return true;
}

tw_status private_copy_make(struct private_copy *copy, const char *original,
                            const byte_array *bytes, const struct elf_facts *facts,
                            struct error *error)
{
    char path[PATH_MAX];

    if (make_folder(copy, error))
        return error->status;
    (void)snprintf(path, sizeof path, "%s", copy->folder);
    if (!build_tree(path, original, bytes, facts)) {
        error_set(error, TW_BAD_INPUT, "cannot write its private copy %s: %s", path,
                  strerror(errno));
    } else {
        copy->path = text_copy(path);
        if (copy->path)
            return TW_OK;
        error_no_memory(error);
    }
    private_copy_remove(copy);
    return error->status;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    (void)remove(path);
    return 0;
}

void private_copy_remove(struct private_copy *copy)
{
    /* FTW_PHYS: the links go, and never what they point to. */
    if (copy->folder)
        (void)nftw(copy->folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    memory_free(copy->folder);
    memory_free(copy->path);
    *copy = (struct private_copy){0};
}
