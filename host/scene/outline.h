/* Skimming scene files: where their entries lie and what they are called, without parsing them. It
 * keeps nothing for an entry, unless a stray names that as its parent. */
#pragma once
#include "base/map.h"
#include "reflect/json_scanner.h"

/* The text from one comma of "entities" to the next. Names are kept as hashes, or zero for none. */
struct outline_entry {
    uint32_t start, end;
    uint32_t count; /* at least one */
    uint64_t key;   /* which the references in its own file go by */
    uint64_t name;  /* of its entities, which those in later files go by */
    /* With a parent, it follows if that is the previous entry or an ancestor which that follows, as
     * in a dump. Any other entry with a parent is a stray. */
    bool follows;
    uint32_t stray_parent_at; /* where its parent's name stands, or zero */
    bool is_wrong;
    bool has_new_tag; /* known only to outline_add */
};

struct outline_parent {
    uint64_t hash;
    uint32_t branch; /* for whoever deals the entries; zero at first */
} __attribute__((packed));

struct outline_file {
    struct json_scanner scanner;
    uint32_t start, end; /* of the text of its entries; both zero if it has none */
    uint64_t global;     /* the key of the world entity */
    struct map needed;   /* the keys of entries that must be read; at first those with a new tag */
    ARRAY(struct outline_parent) parents; /* all that its strays may mean, once and by hash */
    ARRAY(uint64_t) ancestors;            /* the keys that the next entry can follow */
};

/* Zeroed is empty. */
struct outline {
    ARRAY(struct outline_file) files;
    struct map tags; /* the hashes of their names */
    uint64_t places; /* one for each entry with a parent, and for each copy of any other */
    size_t parents;  /* of all its files */
};

/* Never zero, except for null. */
uint64_t outline_hash(const char *name);

/* The names of entries that a reference may lead into, in the order of references_find: all of it,
 * that without a leading slash, and the first name of its path. They are often the same. */
enum { MEANINGS = 3 };
struct meanings {
    uint64_t hashes[MEANINGS];
};
struct meanings outline_meanings(const char *reference);

/* Errors are those of text_file_open. After TW_BAD_INPUT, the file is added without entries. */
tw_status outline_add(struct outline *outline, const char *path, struct error *error);

/* Replaces an entry with the next, or a zeroed one with the first. False after the last. A lack of
 * memory is noted in the file's scanner, here and below. */
bool outline_next(struct outline_file *file, struct outline_entry *entry);

/* The text of the string at an offset, as from scanner_text. */
const char *outline_text_at(struct outline_file *file, size_t offset);

/* The one of the file's `parents` with that hash, or null. */
struct outline_parent *outline_find_parent(const struct outline_file *file, uint64_t hash);

/* Adds to `keys` the selection_key of each child in the file whose name's hash is in `names`. */
void outline_find_children(struct outline_file *file, const struct map *names, struct map *keys);

void outline_free(struct outline *outline);
