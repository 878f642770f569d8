#include "plugin/temporary_folder.h"

#include "base/memory.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#define PREFIX "tickwell-plugin-"
/* A folder without one of these is being made, or is not known to be free, and is left alone. */
#define LOCKED_MARK ".tickwell-locked" /* it is abandoned once no process has it locked */
#define KEPT_MARK ".tickwell-kept"
#define AS_FOLDER (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

enum { MOST_LOCKED = 256, SECONDS_KEPT = 24 * 60 * 60, LISTING_BYTES = 1024 };

/* Each takes a descriptor, so there is a limit. Any more are removed only by their owners. */
static _Atomic(const struct temporary_folder *) locked[MOST_LOCKED];

static bool swap_locked(const struct temporary_folder *old,
                        const struct temporary_folder *replacement)
{
    for (size_t i = 0; i < MOST_LOCKED; i++) {
        const struct temporary_folder *expected = old;

        if (atomic_compare_exchange_strong(&locked[i], &expected, replacement))
            return true;
    }
    return false;
}

/* Links go, and never what they point to. Unlike nftw and readdir, this does not allocate. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as a path that was made here */
static void remove_tree(int parent, const char *name)
{
    _Alignas(struct dirent64) char listing[LISTING_BYTES];
    const int folder = openat(parent, name, AS_FOLDER);

    if (folder < 0)
        return;
    for (ssize_t size = 0; (size = getdents64(folder, listing, sizeof listing)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const char *entry = listing + at + offsetof(struct dirent64, d_name);
            unsigned short length = 0;

            if (strcmp(entry, ".") != 0 && strcmp(entry, "..") != 0 &&
                unlinkat(folder, entry, 0) != 0)
                remove_tree(folder, entry);
            memcpy(&length, listing + at + offsetof(struct dirent64, d_reclen), sizeof length);
            at += length;
        }
    }
    close(folder);
    (void)unlinkat(parent, name, AT_REMOVEDIR);
}

static bool has_mark(int folder, const char *mark, struct stat *status)
{
    return fstatat(folder, mark, status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status->st_mode);
}

static bool is_abandoned(int folder)
{
    struct stat status;

    if (fstat(folder, &status) != 0 || status.st_uid != geteuid())
        return false;
    if (has_mark(folder, KEPT_MARK, &status))
        return time(NULL) - status.st_mtime > SECONDS_KEPT;
    return has_mark(folder, LOCKED_MARK, &status) && flock(folder, LOCK_EX | LOCK_NB) == 0;
}

static void remove_abandoned(const char *place)
{
    DIR *entries = opendir(place);

    if (!entries)
        return;
    for (const struct dirent *entry = NULL; (entry = readdir(entries));) {
        const int folder = strncmp(entry->d_name, PREFIX, strlen(PREFIX)) == 0
                               ? openat(dirfd(entries), entry->d_name, AS_FOLDER)
                               : -1;

        if (folder < 0)
            continue;
        if (is_abandoned(folder))
            remove_tree(dirfd(entries), entry->d_name);
        close(folder);
    }
    closedir(entries);
}

static void put_mark(int folder, const char *mark)
{
    const int file = openat(folder, mark, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);

    if (file >= 0)
        close(file);
}

/* A failure here costs only the clearing up after a bad end. */
static void claim(struct temporary_folder *folder)
{
    const int descriptor = open(folder->path, AS_FOLDER);

    if (descriptor < 0)
        return;
    if (folder->kept) {
        put_mark(descriptor, KEPT_MARK);
    } else if (swap_locked(NULL, folder) && flock(descriptor, LOCK_EX | LOCK_NB) == 0) {
        put_mark(descriptor, LOCKED_MARK);
        folder->lock = descriptor;
        return;
    }
    close(descriptor);
}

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

tw_status temporary_folder_make(struct temporary_folder *folder, bool kept, struct error *error)
{
    const char *const places[] = {secure_getenv("TMPDIR"), "/tmp", secure_getenv("XDG_RUNTIME_DIR"),
                                  "/var/tmp"};

    *folder = (struct temporary_folder){.lock = -1, .maker = getpid(), .kept = kept};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (!is_safe(places[i]))
            continue;
        remove_abandoned(places[i]);
        if (snprintf(folder->path, PATH_MAX, "%s/" PREFIX "XXXXXX", places[i]) < PATH_MAX &&
            mkdtemp(folder->path)) {
            claim(folder);
            return TW_OK;
        }
    }
    *folder->path = '\0';
    return error_set(
        error, TW_BAD_INPUT,
        "there is no place for a private copy; set TMPDIR to a folder of your own that code "
        "may run from");
}

void temporary_folder_remove(struct temporary_folder *folder)
{
    if (!*folder->path)
        return;
    if (!folder->kept)
        remove_tree(AT_FDCWD, folder->path);
    swap_locked(folder, NULL);
    if (folder->lock >= 0)
        close(folder->lock);
    *folder->path = '\0';
}

/* Also when the program calls exit with a world open; but not in a child that it has forked. */
__attribute__((destructor)) void temporary_folders_remove_all(void)
{
    for (size_t i = 0; i < MOST_LOCKED; i++) {
        const struct temporary_folder *folder = atomic_exchange(&locked[i], NULL);

        if (folder && folder->maker == getpid())
            remove_tree(AT_FDCWD, folder->path);
    }
}
