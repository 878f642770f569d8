/* Fills a fresh pond from the prefabs of its scene, and drops food where the mouse is clicked. */
#include "state.h"

#include <tickwell/plugins/spawner.h>
#include <tickwell/renderer.h>

enum { FISH_PER_BED = 125, FISH_PER_SCHOOL = 60 };

static Position random_place(tw_random *random, const MotionBounds *bounds)
{
    const float x = tw_random_range(random, -0.44F, 0.44F);
    const float y = tw_random_range(random, -0.42F, 0.42F);

    return (Position){x * bounds->width, y * bounds->height};
}

static Course random_course(tw_random *random, float length)
{
    const float x = tw_random_range(random, -1, 1);
    const float y = tw_random_range(random, -1, 1);

    return course_along(x, y, length);
}

static tw_entity release(tw_context *tw, const char *prefab, Position position, Course course)
{
    const tw_entity animal = tw_instantiate(tw, prefab);

    tw_set(tw, animal, Position, &position);
    tw_set(tw, animal, Velocity, &(Velocity){course.x, course.y});
    tw_set(tw, animal, Course, &course);
    return animal;
}

static void release_school(tw_context *tw, tw_random *random, const MotionBounds *bounds,
                           uint32_t count)
{
    const Position centre = random_place(random, bounds);
    const Course course = random_course(random, 6);

    for (uint32_t i = 0; i < count; i++) {
        const float distance = 6 * sqrtf(tw_random_float(random));
        const Course offset = random_course(random, distance);
        const tw_entity fish =
            release(tw, "fish", (Position){centre.x + offset.x, centre.y + offset.y}, course);

        tw_set(tw, fish, Energy, &(Energy){tw_random_range(random, 0.1F, 1)});
    }
}

/* The prefab's rate is that of a bed that feeds its full share of fish. */
static void plant_beds(tw_context *tw, tw_random *random, const MotionBounds *bounds)
{
    const Pond *pond = tw_state(tw, Pond);
    const uint32_t count = (pond->fish + FISH_PER_BED - 1) / FISH_PER_BED;
    const float share = pond->food * (float)pond->fish / (float)(count * FISH_PER_BED);

    for (uint32_t i = 0; i < count; i++) {
        const tw_entity bed = tw_instantiate(tw, "weeds");
        const Position place = random_place(random, bounds);
        Spawner *spawner = tw_edit(tw, bed, Spawner);

        tw_set(tw, bed, Position, &place);
        if (spawner) {
            spawner->rate *= share;
            spawner->due = 3 * spawner->rate;
        }
    }
}

static bool has_prefabs(tw_context *tw)
{
    static const char *const prefabs[] = {"fish", "hunter", "weeds", "handful"};

    for (size_t i = 0; i < sizeof prefabs / sizeof *prefabs; i++) {
        if (!tw_has_prefab(tw, prefabs[i])) {
            tw_fail(tw, "no scene defines the prefab \"%s\"; pond.json does", prefabs[i]);
            return false;
        }
    }
    return true;
}

static void stock(tw_context *tw, const tw_events *events)
{
    const Pond *pond = tw_state(tw, Pond);
    const tw_ready *ready = events->payloads;

    if (ready->reason != TW_READY_FRESH || !has_prefabs(tw))
        return;

    /* The scene may be the dump of a pond, whose fish the monitors will count anew. */
    Census *census = tw_edit_singleton(tw, Census);
    census->fish = census->hungry = 0;
    if (tw_count(tw, pond->all_fish) > 0)
        return;

    const float height = sqrtf((float)pond->fish / pond->density * 9 / 16);
    const MotionBounds bounds = {height * 16 / 9, height, false};
    tw_random random = tw_random_stream(tw);

    tw_set(tw, tw_global(tw), MotionBounds, &bounds);
    plant_beds(tw, &random, &bounds);
    for (uint32_t left = pond->fish, count; left > 0; left -= count) {
        count = left < FISH_PER_SCHOOL ? left : FISH_PER_SCHOOL;
        release_school(tw, &random, &bounds, count);
    }
    for (uint32_t i = 0; i < pond->hunters; i++) {
        const Position place = random_place(&random, &bounds);
        release(tw, "hunter", place, random_course(&random, 6));
    }
}

static void drop_food(tw_context *tw, const tw_events *events)
{
    const tw_mouse_event *click = tw_payload(events, MousePressed);

    if (click->button != TW_LEFT_BUTTON)
        return;
    tw_set(tw, tw_instantiate(tw, "handful"), Position, &(Position){click->x, click->y});
    tw_edit_singleton(tw, Census)->clicks++;
    tw_submit(tw); /* so that the handful scatters in this step */
}

void stock_register(tw_context *tw, Pond *pond)
{
    tw_gather(tw, pond->subscriptions, tw_subscribe(tw, TW_READY, stock));
    tw_gather(tw, pond->subscriptions, tw_on(tw, MousePressed, drop_food));
}
