/* The fortified headers would define `open` themselves. */
#undef _FORTIFY_SOURCE

#include "faults/disk.h"

#include "faults/faults.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct disk {
    enum disk_kind kind;
    size_t refused_number, calls;
    bool refuses_for_good, has_refused, has_granted_room;
} disk;

void disk_refuse(enum disk_kind kind, size_t number, bool for_good)
{
    disk = (struct disk){.kind = kind, .refused_number = number, .refuses_for_good = for_good};
}

bool disk_has_refused(void)
{
    return disk.has_refused;
}

bool disk_has_granted_room(void)
{
    return disk.has_granted_room;
}

static int failure(int reason)
{
    errno = reason;
    return -1;
}

static bool refuses(void)
{
    const bool refused = disk.refused_number && (++disk.calls == disk.refused_number ||
                                                 (disk.has_refused && disk.refuses_for_good));

    if (refused)
        disk.has_refused = true;
    return refused;
}

EXPORTED int open(const char *path, int flags, ...)
{
    const bool is_unnamed = (flags & O_TMPFILE) == O_TMPFILE;
    const bool creates = is_unnamed || flags & O_CREAT;
    va_list rest;

    va_start(rest, flags);
    const mode_t mode = creates ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (creates && disk.kind == READ_ONLY_FOLDER)
        return failure(EROFS);
    if (is_unnamed && disk.kind == WITHOUT_UNNAMED_FILES)
        return failure(EOPNOTSUPP);
    return (flags & O_ACCMODE) != O_RDONLY && refuses() ? failure(ENOSPC)
                                                        : openat(AT_FDCWD, path, flags, mode);
}

EXPORTED int mkostemp(char *name, int flags)
{
    return refuses() ? failure(ENOSPC) : mkostemps(name, 0, flags);
}

EXPORTED int memfd_create(const char *name, unsigned flags)
{
    return refuses() ? failure(ENOSPC) : (int)syscall(SYS_memfd_create, name, flags);
}

/* A disk that fills takes part of the bytes first. */
EXPORTED ssize_t write(int descriptor, const void *bytes, size_t size)
{
    const bool refused = refuses();
    const ssize_t written = syscall(SYS_write, descriptor, bytes, refused ? size / 2 : size);

    return refused ? failure(ENOSPC) : written;
}

EXPORTED int fsync(int descriptor)
{
    (void)descriptor;
    return refuses() ? failure(ENOSPC) : 0;
}

EXPORTED int fallocate(int descriptor, int mode, off_t offset, off_t size)
{
    if (refuses())
        return failure(ENOSPC);
    disk.has_granted_room = true;
    return (int)syscall(SYS_fallocate, descriptor, mode, offset, size);
}

EXPORTED int ftruncate(int descriptor, off_t size)
{
    return refuses() ? failure(ENOSPC) : (int)syscall(SYS_ftruncate, descriptor, size);
}

EXPORTED int linkat(int old_folder, const char *old_path, int new_folder, const char *new_path,
                    int flags)
{
    return refuses() ? failure(ENOSPC)
                     : (int)syscall(SYS_linkat, old_folder, old_path, new_folder, new_path, flags);
}

EXPORTED int rename(const char *old_path, const char *new_path)
{
    if (disk.kind == MOUNTED_FILE)
        return failure(EBUSY);
    return refuses() ? failure(ENOSPC) : renameat(AT_FDCWD, old_path, AT_FDCWD, new_path);
}
