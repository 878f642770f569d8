/* Where the entries of some scene files lie, and what they are called. It is found without parsing
 * them, and has a few dozen bytes for each entry. Zeroed is empty. */
#pragma once
#include "reflect/json_scanner.h"
#include "scene/plan.h"

/* The text from one comma of "entities" to the next. */
struct outline_entry {
    uint32_t start;
    uint32_t parent_at;     /* where its parent's name stands, or zero */
    struct portion portion; /* all its copies, and at least one */
    /* Whoever reads the file must read it: it is the world entity, or it is wrong. */
    bool is_for_all;
    /* It must be read, if not made. At first that is so if it brings a new tag, or follows a
     * wrong one. */
    bool is_wanted;
};

struct __attribute__((packed)) outline_name {
    uint64_t hash;
    uint32_t entry;
};

struct outline_file {
    struct json_scanner scanner;
    uint32_t first, end;              /* its entries */
    size_t entries_end;               /* where the last of them ends */
    struct map child_names;           /* by selection_key, if later scenes need them */
    ARRAY(struct outline_name) names; /* in order of hash */
};

struct outline {
    ARRAY(struct outline_file) files;
    ARRAY(struct outline_entry) entries;
    struct map tags; /* the hashes of their names */
};

/* A file that cannot be opened is added without entries. `has_successors` says that the names of
 * its entities are needed too, for later scenes. False without memory. */
bool outline_add(struct outline *outline, const char *path, bool has_successors);

/* Where an entry's text ends. */
size_t outline_end_of(const struct outline *outline, const struct outline_file *file,
                      uint32_t entry);

enum { MOST_CANDIDATES = 2 };

/* The entry that a reference in a file leads into, and a second if its name is ambiguous. It goes
 * by what the files spell out, so it knows no entity that is nested in an earlier scene's entry. */
struct candidates {
    uint32_t entries[MOST_CANDIDATES];
    size_t count;
};
struct candidates outline_find(const struct outline *outline, const struct outline_file *file,
                               const char *reference);

void outline_free(struct outline *outline);
