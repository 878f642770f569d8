/* The entities that this rank must be able to find by id: its ghosts, and those of its own that are
 * new or that another rank knows of. So its size follows the border and not the population. */
#pragma once
#include "list.h"

/* In place of a rank. */
#define EVERYWHERE UINT32_MAX
#define UNKNOWN_RANK (UINT32_MAX - 1)

struct contact {
    uint64_t id;
    tw_entity entity;
    uint32_t rank;  /* that owns it, or is about to */
    uint32_t twins; /* in the roster of names: how many newborns have been given this one */
    bool is_ghost;
    bool has_values;  /* a ghost that has more than its id */
    bool is_mirrored; /* a ghost that has just been brought up to date */
    bool is_dead;     /* a ghost whose owner has said so */
    bool is_doomed;   /* one of this rank's, whose destroy a policy has queued */
    bool is_known;    /* in this round, to another rank */
    bool is_young;    /* was new at some time in this step */
    bool is_new;      /* born since the last hand-over, and perhaps on other ranks too */
};

/* A hash table. Zeroed is empty. Adding to it ends pointers into it. */
struct roster {
    LIST(struct contact) contacts; /* side by side, since each hand-over walks them several times */
    uint32_t *slots;               /* each has a contact's place, plus one, or zero */
    size_t slot_count;
};

struct contact *roster_find(const struct roster *roster, uint64_t id);

/* Finds the contact, or adds one with a null entity. Null without memory. */
struct contact *roster_add(struct roster *roster, struct run *run, uint64_t id);

/* The contact after `contact`, or for null the first; null at the end. */
static inline struct contact *roster_next(const struct roster *roster, struct contact *contact)
{
    const size_t at = contact ? (size_t)(contact - roster->contacts.items) + 1 : 0;

    return at < roster->contacts.count ? &roster->contacts.items[at] : NULL;
}

/* Brings the table and its entities' ids into the cache, many at a time. A step has pushed them
 * out, and each look-up of a hand-over would wait for its own. */
void roster_fetch(const struct roster *roster, struct run *run);

/* Drops the contacts whose entity has been set to null. */
void roster_prune(struct roster *roster, struct run *run);

void roster_free(struct roster *roster);
