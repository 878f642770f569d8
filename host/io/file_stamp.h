/* Telling that a file has changed, without reading it. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

/* All zeroes for anything but a regular file. */
struct file_stamp {
    uint64_t device;
    uint64_t inode;
    int64_t size;
    /* Of the last change to the inode, which unlike that of the contents `cp -p` cannot set. */
    int64_t seconds;
    int64_t nanoseconds;
    int64_t written_seconds; /* for file systems that keep only this time */
    int64_t written_nanoseconds;
};

static inline struct file_stamp file_stamp_of(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return (struct file_stamp){0};
    return (struct file_stamp){status.st_dev,         status.st_ino,          status.st_size,
                               status.st_ctim.tv_sec, status.st_ctim.tv_nsec, status.st_mtim.tv_sec,
                               status.st_mtim.tv_nsec};
}

static inline bool file_stamp_exists(struct file_stamp stamp)
{
    return stamp.inode || stamp.device;
}

static inline bool file_stamp_equal(struct file_stamp a, struct file_stamp b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}
