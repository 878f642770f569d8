#include "roster.h"

enum { FEWEST_SLOTS = 16 };

static struct contact *slot_for(const struct roster *roster, uint64_t id)
{
    size_t at = (size_t)(id * 0x9E3779B97F4A7C15ULL >> 32);

    for (;; at++) {
        struct contact *slot = &roster->slots[at & (roster->capacity - 1)];

        if (!slot->id || slot->id == id)
            return slot;
    }
}

struct contact *roster_find(const struct roster *roster, uint64_t id)
{
    struct contact *slot = roster->count ? slot_for(roster, id) : NULL;

    return slot && slot->id ? slot : NULL;
}

struct contact *roster_next(const struct roster *roster, struct contact *contact)
{
    for (size_t at = contact ? (size_t)(contact - roster->slots) + 1 : 0; at < roster->capacity;
         at++) {
        if (roster->slots[at].id)
            return &roster->slots[at];
    }
    return NULL;
}

static bool rebuild(struct roster *roster, struct run *run, size_t room)
{
    struct roster fresh = {.capacity = FEWEST_SLOTS};

    while (fresh.capacity < 2 * room)
        fresh.capacity *= 2;
    fresh.slots = calloc(fresh.capacity, sizeof *fresh.slots);
    if (!fresh.slots)
        return run_no_memory(run);
    for (struct contact *contact = NULL; (contact = roster_next(roster, contact));) {
        if (tw_is_null(contact->entity))
            continue;
        *slot_for(&fresh, contact->id) = *contact;
        fresh.count++;
    }
    free(roster->slots);
    *roster = fresh;
    return true;
}

struct contact *roster_add(struct roster *roster, struct run *run, uint64_t id)
{
    if (4 * roster->count >= 3 * roster->capacity && !rebuild(roster, run, roster->count))
        return NULL;

    struct contact *slot = slot_for(roster, id);
    roster->count += !slot->id;
    slot->id = id;
    return slot;
}

void roster_prune(struct roster *roster, struct run *run)
{
    size_t kept = 0;

    for (struct contact *contact = NULL; (contact = roster_next(roster, contact));)
        kept += !tw_is_null(contact->entity);
    if (kept < roster->count)
        rebuild(roster, run, kept);
}

void roster_free(struct roster *roster)
{
    free(roster->slots);
    *roster = (struct roster){0};
}
