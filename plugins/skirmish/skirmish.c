/* Two teams fight until one is left. Units target each other, and carry potions in an inventory. */
#include <tickwell.h>

enum { TEAMS = 2, FULL_HEALTH = 30, LOW_HEALTH = 10, POTION_STRENGTH = 8, HARDEST_BLOW = 6 };

typedef struct {
    int32_t number;
} Team;
typedef struct {
    int32_t points;
} Health, Armour, Potion;
typedef struct {
    tw_entity who;
} Target;
typedef struct {
    tw_entity item;
    int32_t sips; /* that are left */
} Carries;

TW_TYPE(Team, number);
TW_TYPE(Health, points);
TW_TYPE(Armour, points);
TW_TYPE(Potion, points);
TW_TYPE(Target, who);
TW_TYPE(Carries, item, sips);

typedef struct {
    uint32_t units;
    tw_subscription observer;
} Skirmish;
TW_OPAQUE_TYPE(Skirmish);

static void muster(tw_context *tw)
{
    if (tw_lookup(tw, Team, number, &(int32_t){0}, NULL) ||
        tw_lookup(tw, Team, number, &(int32_t){1}, NULL))
        return;
    for (uint32_t i = 0; i < TEAMS * tw_state(tw, Skirmish)->units; i++) {
        const tw_entity potion = tw_spawn_with(tw, tw_value(Potion, &(Potion){POTION_STRENGTH}));
        const tw_entity unit = tw_spawn_with(tw, tw_value(Team, &(Team){(int32_t)(i % TEAMS)}),
                                             tw_value(Health, &(Health){FULL_HEALTH}),
                                             tw_value(Armour, &(Armour){(int32_t)(i % 3)}),
                                             tw_default(Target), tw_default(Carries));

        tw_append(tw, unit, Carries, &(Carries){potion, 2});
    }
}

/* Each unit without a living target takes the less beset of two enemies. */
static void choose(tw_context *tw, const tw_batch *batch)
{
    const Team *team = tw_read(batch, Team);
    Target *target = tw_write(batch, Target);

    for (size_t i = 0; i < batch->count; i++) {
        tw_random random = tw_random_for(tw, batch->entities[i]);
        size_t count = 0;
        const tw_entity *enemies = tw_lookup(tw, Team, number, &(int32_t){!team[i].number}, &count);
        size_t fewest = SIZE_MAX;

        for (int tries = 0; count && tries < 2; tries++) {
            const tw_entity enemy = enemies[tw_random_below(&random, (uint32_t)count)];
            size_t attackers = 0;

            tw_linked(tw, Target, who, enemy, &attackers);
            target[i].who = attackers < fewest ? enemy : target[i].who;
            fewest = attackers;
        }
    }
}

static void strike(tw_context *tw, const tw_batch *batch)
{
    const Target *target = tw_read(batch, Target);
    const Armour *armour = tw_read_via(batch, Armour);

    for (size_t i = 0; i < batch->count; i++) {
        tw_random random = tw_random_for(tw, batch->entities[i]);
        const int32_t blow = 1 + (int32_t)tw_random_below(&random, HARDEST_BLOW) - armour[i].points;

        if (blow > 0)
            tw_edit(tw, target[i].who, Health)->points -= blow;
    }
}

/* An empty potion is destroyed, and its link's policy takes it out of the inventory. */
static void drink(tw_context *tw, const tw_batch *batch)
{
    Health *health = tw_write(batch, Health);

    for (size_t i = 0; i < batch->count; i++) {
        const bool is_low = health[i].points > 0 && health[i].points <= LOW_HEALTH;
        Carries *first = is_low ? tw_write_buffer(batch, i, Carries, NULL) : NULL;
        const Potion *potion = first ? tw_get(tw, first->item, Potion) : NULL;

        if (!potion)
            continue;
        health[i].points += potion->points;
        if (--first->sips <= 0)
            tw_destroy(tw, first->item);
    }
}

/* The first attacker that still stands. */
static tw_entity heir_of(tw_context *tw, tw_entity fallen)
{
    size_t count = 0;
    const tw_entity *attackers = tw_linked(tw, Target, who, fallen, &count);

    for (size_t i = 0; i < count; i++) {
        const Health *health = tw_get(tw, attackers[i], Health);

        if (health && health->points > 0)
            return attackers[i];
    }
    return tw_null();
}

static void fall(tw_context *tw, const tw_batch *batch)
{
    const Health *health = tw_read(batch, Health);

    for (size_t i = 0; i < batch->count; i++) {
        if (health[i].points > 0)
            continue;

        const tw_entity heir = heir_of(tw, batch->entities[i]);
        size_t count = 0;
        const Carries *loot = tw_read_buffer(batch, i, Carries, &count);
        for (size_t k = 0; k < count; k++) {
            if (!tw_append(tw, heir, Carries, &loot[k]))
                tw_destroy(tw, loot[k].item);
        }
        tw_destroy(tw, batch->entities[i]);
    }
}

static tw_status init(tw_context *tw)
{
    tw_state(tw, Skirmish)->units =
        (uint32_t)tw_config_integer_between(tw, "units", 20, 0, 1000000);
    tw_component(tw, Armour);
    tw_component(tw, Potion);
    tw_component_with(tw, Health, TW_WATCHED);
    tw_component_with(tw, Carries, TW_BUFFER);
    tw_index(tw, Team, number);
    tw_link(tw, Target, who, TW_LINK_CLEAR);
    tw_link(tw, Carries, item, TW_LINK_REMOVE);
    tw_on_start(tw, muster);
    tw_state(tw, Skirmish)->observer = tw_observe(tw, TW_MODIFIED, "Health, Carries", fall);
    tw_system(tw, "choose", TW_FIXED, "Team, mut Target, !Health via Target.who", choose);
    tw_system(tw, "strike", TW_FIXED, "Armour via Target.who, Health via Target.who", strike);
    return tw_system(tw, "drink", TW_FIXED, "mut modified Health, mut Carries", drink);
}

static void shut_down(tw_context *tw)
{
    tw_dispose(tw, tw_state(tw, Skirmish)->observer);
}

TW_PLUGIN("skirmish", "1.1", Skirmish, init, shut_down);
