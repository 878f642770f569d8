/* Writing a file whole or not at all. Until the commit the old file is untouched, and a kill leaves
 * nothing behind where the file system has unnamed files. A symbolic link is followed and a file's
 * permissions are kept. "-" is stdout; it, devices and pipes are written directly. A file that
 * cannot be replaced, such as a mount point, is written over at the commit, from a whole draft. */
#pragma once
#include "base/error.h"

struct output;

/* Null on failure: TW_BAD_INPUT if the path cannot be written, or TW_FAILED if the disk is full. */
struct output *output_open(const char *path, struct error *error);

/* Tells, ahead of long work, whether output_open would accept the path. Changes nothing. */
tw_status output_probe(const char *path, struct error *error);

/* Writes are buffered. After a failure they return false and do nothing; the commit says why. */
bool output_write(struct output *output, const void *bytes, size_t size);
/* The same as a tw_write_fn. */
bool output_drain(void *output, const char *bytes, size_t size);
bool output_failed(const struct output *output);

/* For a file that is of use before it is whole: writes out the buffer and, the first time, puts the
 * file in place. It stays open, and a discard then leaves it. Fails as a commit does. */
tw_status output_publish(struct output *output, struct error *error);

/* Takes back what a published file has after `size` bytes. False for a pipe or a device, which
 * stays as it is, and after a failure. */
bool output_truncate(struct output *output, uint64_t size);

/* Syncs the file and puts it in place, or gives TW_FAILED or TW_NO_MEMORY. Frees `output`. */
tw_status output_commit(struct output *output, struct error *error);

/* Frees `output` and leaves the old file. Null is ignored. */
void output_discard(struct output *output);

/* Opens, writes and commits. */
tw_status output_write_file(const char *path, const void *bytes, size_t size, struct error *error);
