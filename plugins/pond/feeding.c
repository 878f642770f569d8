/* Hungry fish pick food in parallel, reserve it one at a time, and eat it in parallel again. */
#include "state.h"

static const float SMELL = 9; /* how far off food is noticed */
static const float BITE = 1.2F;

static void hunt(tw_context *tw, const tw_batch *batch)
{
    const Pond *pond = tw_state(tw, Pond);
    const Position *position = tw_read(batch, Position);
    Meal *meal = tw_write(batch, Meal);
    struct turns turns = turns_of(batch);

    for (size_t i; next_turn(&turns, &i);) {
        if (meal[i].reserved && tw_alive(tw, meal[i].food))
            continue;

        const spatial_point *food = pond->spatial->nearest(
            tw, pond->spatial, pond->food_grid, (spatial_circle){position[i], SMELL}, tw_null());
        meal[i] = (Meal){food ? food->entity : tw_null(), false};
    }
}

static void reserve(tw_context *tw, const tw_batch *batch)
{
    Meal *meal = tw_write(batch, Meal);

    for (size_t i = 0; i < batch->count; i++) {
        if (meal[i].reserved || tw_is_null(meal[i].food))
            continue;

        Food *food = tw_edit(tw, meal[i].food, Food);
        if (food && tw_is_null(food->reserved_by)) {
            food->reserved_by = batch->entities[i];
            meal[i].reserved = true;
            tw_add_tag(tw, meal[i].food, Reserved);
        } else {
            meal[i].food = tw_null();
        }
    }
}

/* No two fish hold the same food, so no two jobs eat it. */
static void eat(tw_context *tw, const tw_batch *batch)
{
    const Position *position = tw_read(batch, Position);
    Energy *energy = tw_write(batch, Energy);
    Meal *meal = tw_write(batch, Meal);
    struct turns turns = turns_of(batch);

    for (size_t i; next_turn(&turns, &i);) {
        if (!meal[i].reserved)
            continue;

        const Position *place = tw_get(tw, meal[i].food, Position);
        if (!place || spatial_distance_squared(*place, position[i]) > BITE * BITE)
            continue;

        const Food *food = tw_get(tw, meal[i].food, Food);
        if (food && tw_destroy(tw, meal[i].food)) {
            energy[i].level += food->energy;
            tw_scratch(tw, Census)->meals++;
        }
        meal[i] = (Meal){0};
    }
}

static void count_meals(tw_context *tw, const void *scratch, void *data TW_UNUSED)
{
    const Census *job = scratch;

    tw_edit_singleton(tw, Census)->meals += job->meals;
}

/* The batch still shows the Meal of fish that are gone. */
static void release_meals(tw_context *tw, const tw_batch *batch)
{
    const Meal *meal = tw_read(batch, Meal);

    for (size_t i = 0; i < batch->count; i++) {
        Food *food = meal[i].reserved ? tw_edit(tw, meal[i].food, Food) : NULL;

        if (food) {
            food->reserved_by = tw_null();
            tw_remove(tw, meal[i].food, Reserved);
            tw_edit_singleton(tw, Census)->released++;
        }
    }
}

void feeding_register(tw_context *tw, Pond *pond)
{
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "hunt", .run = hunt,
                                   .query = "Hungry, Position, mut Meal", .flags = TW_PARALLEL));
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "reserve", .run = reserve,
                                   .query = "Hungry, mut Meal", .after = "hunt"));
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "eat", .run = eat,
                                   .query = "Hungry, Position, mut Meal, mut Energy",
                                   .after = "reserve", .flags = TW_PARALLEL, .job_rows = 1024,
                                   .scratch = TW_TYPE_OF(Census), .merge = count_meals));
    tw_gather(tw, pond->subscriptions, tw_observe(tw, TW_REMOVED, "Meal", release_meals));
}
