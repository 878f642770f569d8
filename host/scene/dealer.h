/* Which entries of some scenes one of several processes makes. The trees of all the files are laid
 * in a row, and each process takes a stretch of that. */
#pragma once
#include "scene/outline.h"
#include "scene/sharing.h"

/* An entry with those that follow it. One is kept only if it may have a stray's parent in it. */
struct branch {
    uint32_t file, start;
    uint32_t root;          /* the number of a branch nearer to its tree's root, or its own */
    uint32_t descendants;   /* those that start no branch; for a root, later all of its tree */
    struct portion portion; /* of a root; until it is dealt, all its places */
};

typedef ARRAY(struct branch) branch_array;

/* A copy goes through the entries on its own, but shares the branches. */
struct dealer {
    const struct outline *outline;
    branch_array branches;
    uint64_t start, end; /* of this process's stretch */
    uint64_t place; /* of the next entry whose tree has no branch; those come last in the row */
    size_t next_branch;
    bool is_in_branch, has_parent; /* whether an entry that follows is, and this process has that */
};

/* For a zeroed dealer, whose branches the caller frees in any case. False without memory. */
bool dealer_init(struct dealer *dealer, const struct outline *outline, struct share share);

/* For each entry of each file in turn. */
struct portion dealer_deal(struct dealer *dealer, size_t file, const struct outline_entry *entry);
