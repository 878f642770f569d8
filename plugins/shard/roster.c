#include "roster.h"

#include <tickwell/transfer.h>

enum { FEWEST_SLOTS = 16, SLOTS_IN_A_LINE = 16, FETCHED_AT_ONCE = 256 };

static uint32_t *slot_for(const struct roster *roster, uint64_t id)
{
    size_t at = (size_t)(id * 0x9E3779B97F4A7C15ULL >> 32);

    for (;; at++) {
        uint32_t *slot = &roster->slots[at & (roster->slot_count - 1)];

        if (!*slot || roster->contacts.items[*slot - 1].id == id)
            return slot;
    }
}

struct contact *roster_find(const struct roster *roster, uint64_t id)
{
    const uint32_t number = roster->contacts.count ? *slot_for(roster, id) : 0;

    return number ? &roster->contacts.items[number - 1] : NULL;
}

static void fill_slots(struct roster *roster)
{
    memset(roster->slots, 0, roster->slot_count * sizeof *roster->slots);
    for (uint32_t i = 0; i < roster->contacts.count; i++)
        *slot_for(roster, roster->contacts.items[i].id) = i + 1;
}

/* Leaves three quarters of the slots free. */
static bool resize(struct roster *roster, struct run *run)
{
    size_t count = FEWEST_SLOTS;

    while (count < 4 * roster->contacts.count)
        count *= 2;

    uint32_t *slots =
        count == roster->slot_count ? roster->slots : realloc(roster->slots, count * sizeof *slots);
    if (slots) {
        roster->slots = slots;
        roster->slot_count = count;
    }
    if (roster->slots)
        fill_slots(roster);
    return slots || run_no_memory(run);
}

struct contact *roster_add(struct roster *roster, struct run *run, uint64_t id)
{
    if (2 * roster->contacts.count >= roster->slot_count && !resize(roster, run))
        return NULL;

    uint32_t *slot = slot_for(roster, id);
    if (!*slot && list_push(run, &roster->contacts, (struct contact){.id = id}))
        *slot = (uint32_t)roster->contacts.count;
    return *slot ? &roster->contacts.items[*slot - 1] : NULL;
}

void roster_fetch(const struct roster *roster, struct run *run)
{
    tw_entity entities[FETCHED_AT_ONCE];
    tw_stable_id ids[FETCHED_AT_ONCE];

    for (size_t at = 0; at < roster->contacts.count;) {
        size_t count = 0;

        while (count < FETCHED_AT_ONCE && at < roster->contacts.count)
            entities[count++] = roster->contacts.items[at++].entity;
        tw_get_many(run->tw, entities, count, tw_stable_id, ids, NULL);
    }
    for (size_t at = 0; at < roster->slot_count; at += SLOTS_IN_A_LINE)
        __builtin_prefetch(&roster->slots[at]);
}

/* While a save is loaded, every entity has a contact. */
static void give_back_room(struct roster *roster)
{
    const size_t room = 2 * roster->contacts.count + FEWEST_SLOTS;
    struct contact *items = roster->contacts.capacity > 4 * room
                                ? realloc(roster->contacts.items, room * sizeof *items)
                                : NULL;

    if (items) {
        roster->contacts.items = items;
        roster->contacts.capacity = room;
    }
}

void roster_prune(struct roster *roster, struct run *run)
{
    size_t kept = 0;

    for (size_t i = 0; i < roster->contacts.count; i++) {
        roster->contacts.items[kept] = roster->contacts.items[i];
        kept += !tw_is_null(roster->contacts.items[i].entity);
    }
    if (kept == roster->contacts.count)
        return;
    roster->contacts.count = kept;
    give_back_room(roster);
    resize(roster, run);
}

void roster_free(struct roster *roster)
{
    list_free(&roster->contacts);
    free(roster->slots);
    *roster = (struct roster){0};
}
