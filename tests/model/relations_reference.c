#include "model/relations_reference.h"

uint64_t modification(int who, int old, int present, bool is_ghost)
{
    const uint64_t facts =
        ((uint64_t)who << 40 | (uint64_t)old << 20 | (uint64_t)present) * 4 + is_ghost + 1;

    return facts * facts * 0x9e3779b97f4a7c15U;
}

static void compare_healths(relations *world)
{
    for (thing *it = world->things; it < world->things + MOST_THINGS; it++) {
        it->is_unseen |= it->compared != it->now.values[HEALTH];
        it->compared = it->now.values[HEALTH];
    }
}

static void apply_commands(thing *it)
{
    for (part what = 0; what < PARTS; what++) {
        if (it->commands[what] == GIVE && what < BAG)
            it->now.values[what] = it->given[what];
        if (it->commands[what] == TAKE && what == BAG)
            it->now.item_count = 0;
        if (it->commands[what] != NO_COMMAND)
            it->now.has[what] = it->commands[what] == GIVE;
        it->commands[what] = NO_COMMAND;
    }
    it->now.is_off &= it->now.has[HEALTH];
    it->is_unseen |= it->now.has[HEALTH] && !it->submitted.has[HEALTH];
    it->is_submitted = it->is_alive;
}

static bool is_dead(const relations *world, int who)
{
    return who != NO_THING && !world->things[who].is_alive;
}

/* The simulation's things or the local ones, which are submitted in that order. */
typedef struct {
    int first, end;
} range;

/* Children follow the parents from number `first_parent` on. A parent has a lower number than its
 * children. Returns whether any has died. */
static bool bury(relations *world, range these, int first_parent)
{
    bool any = false;

    for (thing *it = world->things + these.first; it < world->things + these.end; it++) {
        if (it->is_alive &&
            (it->is_doomed || (it->parent >= first_parent && is_dead(world, it->parent)))) {
            *it = (thing){.handle = it->handle, .parent = NO_THING};
            any = true;
        }
    }
    return any;
}

static void apply_policies(const relations *world, thing *it)
{
    holdings *now = &it->now;
    int kept = 0;

    if (now->has[GHOST_TAG])
        return;
    if (now->has[AIM] && is_dead(world, now->values[AIM])) {
        it->is_doomed |= world->aim_policy == TW_LINK_DESTROY;
        now->has[AIM] = world->aim_policy != TW_LINK_REMOVE;
        if (world->aim_policy == TW_LINK_CLEAR)
            now->values[AIM] = NO_THING;
    }
    for (int i = 0; i < now->item_count; i++) {
        const bool dangles = is_dead(world, now->items[i]);

        it->is_doomed |= dangles && world->bag_policy == TW_LINK_DESTROY;
        if (!dangles || world->bag_policy != TW_LINK_REMOVE)
            now->items[kept++] =
                dangles && world->bag_policy == TW_LINK_CLEAR ? NO_THING : now->items[i];
    }
    now->item_count = kept;
}

static uint64_t submit_range(relations *world, range these)
{
    const bool applies_policies = !world->are_policies_held || these.first == FIRST_LOCAL;
    uint64_t digest = 0;

    compare_healths(world);
    for (int who = these.first; who < these.end; who++)
        apply_commands(&world->things[who]);
    bury(world, these, these.first);
    compare_healths(world);
    for (int who = these.first; who < these.end; who++) {
        const holdings *old = &world->things[who].submitted;
        const holdings *now = &world->things[who].now;

        if (old->has[HEALTH] && now->has[HEALTH] && old->values[HEALTH] != now->values[HEALTH])
            digest +=
                modification(who, old->values[HEALTH], now->values[HEALTH], now->has[GHOST_TAG]);
    }
    do {
        for (int who = these.first; applies_policies && who < these.end; who++)
            apply_policies(world, &world->things[who]);
    } while (bury(world, these, 0));
    for (int who = these.first; who < these.end; who++)
        world->things[who].submitted = world->things[who].now;
    return digest;
}

uint64_t relations_submit(relations *world)
{
    const uint64_t digest = submit_range(world, (range){0, world->count});

    return digest + submit_range(world, (range){FIRST_LOCAL, FIRST_LOCAL + world->local_count});
}

static bool shows_health(const thing *it)
{
    return it->now.has[HEALTH] && !it->now.is_off;
}

static bool is_fighting(const relations *world)
{
    bool is_met = !world->is_fight_conditional;

    for (const thing *it = world->things; it < world->things + world->count; it++)
        is_met |= it->now.has[BAG] && it->now.has[AIM] && !it->now.has[GHOST_TAG] &&
                  relations_reach(world, it->now.values[AIM]);
    return is_met && !world->is_group_off[FIGHT];
}

uint64_t relations_step(relations *world)
{
    const bool fights = is_fighting(world);
    uint64_t shown = 0;

    for (thing *it = world->things; fights && it < world->things + world->count; it++)
        it->now.values[HEALTH] -= shows_health(it) && it->now.has[CELL] &&
                                  !it->now.has[GHOST_TAG] && it->now.values[HEALTH] == VALUES - 1;
    compare_healths(world);
    for (int who = fights ? 0 : FIRST_LOCAL; !world->is_group_off[CARE] && who < MOST_THINGS;
         who++) {
        thing *it = &world->things[who];
        const bool is_shown = it->is_unseen && shows_health(it);

        shown |= (uint64_t)is_shown << who;
        it->compared = it->now.values[HEALTH] +=
            is_shown && !it->now.has[GHOST_TAG] && it->now.values[HEALTH] == 0;
        it->is_unseen = false;
    }
    return shown;
}

void relations_restore(relations *world, const relations *saved)
{
    world->count = saved->count;
    for (int group = 0; group < GROUPS; group++)
        world->is_group_off[group] = saved->is_group_off[group];
    for (int who = 0; who < FIRST_LOCAL; who++)
        world->things[who] = saved->things[who];
    for (int who = FIRST_LOCAL; who < MOST_THINGS; who++)
        world->things[who].is_unseen = true;
}

bool relations_finds(const relations *world, int who, part where, int key)
{
    const holdings *held = &world->things[who].submitted;
    bool found = where != BAG && held->values[where] == key;

    for (int i = 0; where == BAG && i < held->item_count; i++)
        found |= held->items[i] == key;
    return found && held->has[where] && who < FIRST_LOCAL;
}

bool relations_reach(const relations *world, int target)
{
    return target != NO_THING && world->things[target].submitted.has[HEALTH] &&
           !world->things[target].now.is_off;
}
