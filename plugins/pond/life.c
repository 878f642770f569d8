/* Hunger, birth, death, and the count of it all. */
#include "state.h"

static const float BURN = 0.035F; /* energy a second */
static const float HUNGRY_BELOW = 0.5F;
static const float FED_FROM = 1;
static const float FERTILITY = 0.35F; /* the chance that a fish breeds on becoming fed */
static const float COST_OF_BIRTH = 0.2F;

TW_VECTORIZED static void tire(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    Energy *energy = tw_write(batch, Energy);
    const float burnt = BURN * batch->dt;
    const size_t count = batch->count;

    for (size_t i = 0; i < count; i++)
        energy[i].level -= burnt;
}

static void starve(tw_context *tw, const tw_batch *batch)
{
    const Energy *energy = tw_read(batch, Energy);
    const bool hungry = tw_batch_has(batch, Hungry);
    const float threshold = hungry ? 0 : HUNGRY_BELOW;
    const size_t count = batch->count;

    for (size_t i = 0; i < count; i++) {
        if (energy[i].level > threshold)
            continue;
        if (!hungry)
            tw_add_tag(tw, batch->entities[i], Hungry);
        else if (tw_destroy(tw, batch->entities[i]))
            tw_edit_singleton(tw, Census)->starved++;
    }
}

static void give_birth(tw_context *tw, Position position, Velocity velocity, tw_random *random)
{
    const tw_entity young = tw_instantiate(tw, "fish");

    position.x += tw_random_range(random, -0.5F, 0.5F);
    position.y += tw_random_range(random, -0.5F, 0.5F);
    tw_set(tw, young, Position, &position);
    tw_set(tw, young, Velocity, &velocity);
    tw_edit_singleton(tw, Census)->born++;
}

/* Returns how many were born, which is `room` at most. */
static size_t breed_batch(tw_context *tw, const tw_batch *batch, size_t room)
{
    const Position *position = tw_read(batch, Position);
    const Velocity *velocity = tw_read(batch, Velocity);
    Energy *energy = tw_write(batch, Energy);
    const size_t count = batch->count;
    size_t born = 0;

    for (size_t i = 0; i < count; i++) {
        if (energy[i].level < FED_FROM)
            continue;

        tw_random random = tw_random_for(tw, batch->entities[i]);
        tw_add_tag(tw, batch->entities[i], Fed);
        if (born < room && tw_random_float(&random) < FERTILITY) {
            energy[i].level -= COST_OF_BIRTH;
            give_birth(tw, position[i], velocity[i], &random);
            born++;
        }
    }
    return born;
}

static void breed(tw_context *tw, const tw_batch *run TW_UNUSED)
{
    const Pond *pond = tw_state(tw, Pond);
    const size_t slots = pond->fish + pond->fish / 2;
    const size_t taken = tw_count(tw, pond->living_slots) + tw_count(tw, pond->graves);
    size_t room = slots > taken ? slots - taken : 0;

    for (const tw_batch *batch = tw_first(tw, pond->hungry_fish); batch; batch = tw_next(batch))
        room -= breed_batch(tw, batch, room);
}

/* The tombstone has only its Slot, but the batch still shows where the fish was. */
static void mark_graves(tw_context *tw, const tw_batch *batch)
{
    const Position *position = tw_read(batch, Position);

    for (size_t i = 0; i < batch->count; i++) {
        Slot *slot = tw_edit(tw, batch->entities[i], Slot);

        if (slot)
            slot->grave = position[i];
    }
}

static void free_slots(tw_context *tw, const tw_batch *batch)
{
    Slot *slot = tw_write(batch, Slot);
    const bool last_run = tw_is_last_run(tw);

    for (size_t i = 0; i < batch->count; i++) {
        if (last_run || slot[i].steps_dead >= GRAVE_STEPS)
            tw_remove(tw, batch->entities[i], Slot);
        else
            slot[i].steps_dead++;
    }
}

static void count_out(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    *(uint64_t *)batch->data -= batch->count;
}

static void count_in(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    *(uint64_t *)batch->data += batch->count;
}

static void tally(tw_context *tw, const tw_batch *run TW_UNUSED)
{
    const Pond *pond = tw_state(tw, Pond);
    Census *census = tw_edit_singleton(tw, Census);

    tw_drain(tw, pond->fish_monitor, count_out, count_in, &census->fish);
    tw_drain(tw, pond->hungry_monitor, count_out, count_in, &census->hungry);
}

void life_register(tw_context *tw, Pond *pond)
{
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "tire", .run = tire,
                                   .query = "mut Energy", .before = "eat"));
    tw_system(tw, "starve", TW_FIXED, "Fish, Energy", starve);
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "breed", .run = breed, .after = "eat"));
    tw_system(tw, "free_slots", TW_FIXED, "Destroyed, mut Slot", free_slots);
    tw_system(tw, "tally", TW_FIXED, NULL, tally);
    pond->fish_monitor = tw_gather(tw, pond->subscriptions, tw_monitor(tw, "Fish"));
    pond->hungry_monitor = tw_gather(tw, pond->subscriptions, tw_monitor(tw, "Fish, Hungry"));
    tw_gather(tw, pond->subscriptions, tw_observe(tw, TW_REMOVED, "Slot, Position", mark_graves));
}
