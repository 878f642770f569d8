/* Where fish choose to go, and how they and the hunters get there. */
#include "state.h"

static const float SIGHT = 3;          /* of other fish */
static const float ELBOW_ROOM = 1.7F;  /* closer neighbours push a fish away */
static const float ALARM_DISTANCE = 6; /* of a hunter */
static const float CRUISING_SPEED = 6.5F;
static const float FEEDING_SPEED = 8;
static const float FLEEING_SPEED = 14;
static const float AGILITY = 5; /* how much of a turn is made in a second */

/* Sums over a fish's neighbours, itself among them. */
struct school {
    Position centre;
    float weight;
    Course offset, heading, crowding;
};

/* A neighbour counts for less the farther off it is, and for nothing beyond sight; so the loop
 * needs no branch. */
static void add_neighbours(void *data, const spatial_point *points, size_t count)
{
    struct school school = *(struct school *)data;

    for (size_t i = 0; i < count; i++) {
        const float x = points[i].position.x - school.centre.x;
        const float y = points[i].position.y - school.centre.y;
        const float in_sight = SIGHT * SIGHT - (x * x + y * y);
        const float in_room = ELBOW_ROOM * ELBOW_ROOM - (x * x + y * y);
        const float weight = in_sight + fabsf(in_sight);
        const float push = in_room + fabsf(in_room);

        school.weight += weight;
        school.offset.x += x * weight;
        school.offset.y += y * weight;
        school.heading.x += points[i].velocity.x * weight;
        school.heading.y += points[i].velocity.y * weight;
        school.crowding.x -= x * push;
        school.crowding.y -= y * push;
    }
    *(struct school *)data = school;
}

/* Along with the neighbours, towards their middle, and not too close to any. */
static Course with_school(tw_context *tw, const Pond *pond, Position position)
{
    struct school school = {.centre = position, .weight = 1e-6F};

    pond->spatial->candidates(tw, pond->spatial, pond->fish_grid, (spatial_circle){position, SIGHT},
                              add_neighbours, &school);

    const Course heading = course_along(school.heading.x, school.heading.y, 1);
    const float cohesion = 0.4F / school.weight;
    const float separation = 0.16F;

    return (Course){heading.x + school.offset.x * cohesion + school.crowding.x * separation,
                    heading.y + school.offset.y * cohesion + school.crowding.y * separation};
}

static Course choose_course(tw_context *tw, const Pond *pond, tw_entity fish, Position position,
                            const Meal *meal, const MotionBounds *bounds)
{
    const spatial_point *hunter = pond->spatial->nearest(
        tw, pond->spatial, pond->hunter_grid, (spatial_circle){position, ALARM_DISTANCE}, fish);
    const Position *food = meal->reserved ? tw_get(tw, meal->food, Position) : NULL;

    if (food && !hunter)
        return course_towards(position, *food, FEEDING_SPEED);

    const Course banks = away_from_banks(position, bounds);
    Course wish = course_sum(with_school(tw, pond, position), (Course){2 * banks.x, 2 * banks.y});
    if (hunter)
        wish = course_sum(wish, course_towards(hunter->position, position, 2.5F));
    return course_along(wish.x, wish.y, hunter ? FLEEING_SPEED : CRUISING_SPEED);
}

static void school(tw_context *tw, const tw_batch *batch)
{
    const Pond *pond = tw_state(tw, Pond);
    const MotionBounds *bounds = tw_singleton(tw, MotionBounds);
    const Position *position = tw_read(batch, Position);
    const Meal *meal = tw_read(batch, Meal);
    Course *course = tw_write(batch, Course);
    const uint64_t step = tw_step_number(tw);

    for (size_t i = 0; i < batch->count; i++) {
        if (has_turn(batch->entities[i], step))
            course[i] = choose_course(tw, pond, batch->entities[i], position[i], &meal[i], bounds);
    }
}

TW_VECTORIZED static void swim(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    Velocity *restrict velocity = tw_write(batch, Velocity);
    const Course *restrict course = tw_read(batch, Course);
    const float turn = AGILITY * batch->dt < 1 ? AGILITY * batch->dt : 1;
    const size_t count = batch->count;

    for (size_t i = 0; i < count; i++) {
        velocity[i].x += (course[i].x - velocity[i].x) * turn;
        velocity[i].y += (course[i].y - velocity[i].y) * turn;
    }
}

void swimming_register(tw_context *tw)
{
    tw_register_system(tw,
                       TW_DESC(tw_system_desc, .name = "school", .run = school,
                               .query = "Fish, Position, Meal, mut Course", .flags = TW_PARALLEL));
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "swim", .run = swim,
                                   .query = "Course, mut Velocity", .before = "motion.confine",
                                   .flags = TW_PARALLEL, .job_rows = 8192));
}
