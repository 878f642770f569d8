/* Hungry fish pick food in parallel, reserve it one at a time, and eat it in parallel again. */
#include "state.h"

static const float SMELL = 9; /* how far off food is noticed */
static const float BITE = 1.2F;

struct search {
    tw_context *tw;
    Position centre;
    float limit; /* the distance of the best so far, squared */
    tw_entity best;
};

static void keep_nearest_free(void *data, const spatial_point *points, size_t count)
{
    struct search *search = data;

    for (size_t i = 0; i < count; i++) {
        const float distance = spatial_distance_squared(points[i].position, search->centre);
        const Food *food =
            distance < search->limit ? tw_get(search->tw, points[i].entity, Food) : NULL;

        if (food && tw_is_null(food->reserved_by)) {
            search->limit = distance;
            search->best = points[i].entity;
        }
    }
}

static void hunt(tw_context *tw, const tw_batch *batch)
{
    const Pond *pond = tw_state(tw, Pond);
    const Position *position = tw_read(batch, Position);
    Meal *meal = tw_write(batch, Meal);
    const uint64_t step = tw_step_number(tw);

    for (size_t i = 0; i < batch->count; i++) {
        if (!has_turn(batch->entities[i], step) || tw_alive(tw, meal[i].food))
            continue;

        struct search search = {tw, position[i], SMELL * SMELL, {0, 0}};
        pond->spatial->candidates(tw, pond->spatial, pond->food_grid,
                                  (spatial_circle){position[i], SMELL}, keep_nearest_free, &search);
        meal[i] = (Meal){search.best, false};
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
    const uint64_t step = tw_step_number(tw);

    for (size_t i = 0; i < batch->count; i++) {
        if (!has_turn(batch->entities[i], step) || !meal[i].reserved)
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
