/* One open shared object that holds a plugin. */
#pragma once
#include "io/file_stamp.h"
#include "plugin/private_copy.h"

#include <tickwell/plugin.h>

struct address_range {
    uintptr_t start;
    uintptr_t end;
};

struct library {
    char *path;              /* as it was asked for, for messages */
    char *full_path;         /* the same from the root, with its links as they are */
    struct file_stamp stamp; /* of the file when it was read */
    struct private_copy copy;
    void *handle;
    const tw_plugin_desc *entry;
    struct address_range mapped;
    struct address_range constants; /* those that hold pointers, such as types' descriptors */
};

/* Checks and opens a file, or a private copy if that is asked for or needed. `full_path` may be
 * null. Null on failure, with an error that starts with the path. */
struct library *library_open(const char *path, const char *full_path, bool privately,
                             struct error *error);
/* Null is ignored. */
void library_close(struct library *library);

/* Whether an address lies in the library's code or data. */
bool library_contains(const struct library *library, uintptr_t address);

/* Goes through the library's constant descriptors, as TW_TYPE makes them, from null to null. */
const tw_type *library_next_type(const struct library *library, const tw_type *previous);

/* Whether one of them has that name and layout. */
bool library_declares(const struct library *library, const tw_type *layout);
