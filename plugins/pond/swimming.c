/* Where fish choose to go, and how they and the hunters get there. */
#include "state.h"

static const float SIGHT = 3;          /* of other fish */
static const float ELBOW_ROOM = 1.7F;  /* closer neighbours push a fish away */
static const float ALARM_DISTANCE = 6; /* of a hunter */
static const float CRUISING_SPEED = 6.5F;
static const float FEEDING_SPEED = 8;
static const float FLEEING_SPEED = 14;
static const float AGILITY = 5; /* how much of a turn is made in a second */

/* Four sums side by side. A compiler may not reorder a sum of floats, so it is written out; the
 * result is the same on any processor. */
typedef float lanes __attribute__((vector_size(16)));
typedef int32_t lane_bits __attribute__((vector_size(16)));

/* Sums over a fish's neighbours, itself among them. */
struct school {
    Position centre;
    lanes weight;
    lanes offset_x, offset_y, heading_x, heading_y, crowding_x, crowding_y;
};

static inline lanes only_if(lane_bits condition, lanes values)
{
    return (lanes)(condition & (lane_bits)values);
}

static inline float total(lanes values)
{
    return (values[0] + values[1]) + (values[2] + values[3]);
}

/* A neighbour counts for less the farther off it is, and for nothing beyond sight. */
TW_VECTORIZED static void add_neighbours(void *data, const spatial_point *points, size_t count)
{
    struct school *restrict school = data;
    const size_t last = count - 1;

    for (size_t i = 0; i < count; i += 4) {
        const spatial_point *a = &points[i];
        const spatial_point *b = &points[i + 1 < last ? i + 1 : last];
        const spatial_point *c = &points[i + 2 < last ? i + 2 : last];
        const spatial_point *d = &points[i + 3 < last ? i + 3 : last];
        const lane_bits present = (lane_bits){0, 1, 2, 3} < (int32_t)(count - i);
        const lanes x =
            (lanes){a->position.x, b->position.x, c->position.x, d->position.x} - school->centre.x;
        const lanes y =
            (lanes){a->position.y, b->position.y, c->position.y, d->position.y} - school->centre.y;
        const lanes in_sight = SIGHT * SIGHT - (x * x + y * y);
        const lanes in_room = ELBOW_ROOM * ELBOW_ROOM - (x * x + y * y);
        const lanes weight = only_if(present & (in_sight > 0), in_sight);
        const lanes push = only_if(present & (in_room > 0), in_room);

        school->weight += weight;
        school->offset_x += x * weight;
        school->offset_y += y * weight;
        school->heading_x +=
            (lanes){a->velocity.x, b->velocity.x, c->velocity.x, d->velocity.x} * weight;
        school->heading_y +=
            (lanes){a->velocity.y, b->velocity.y, c->velocity.y, d->velocity.y} * weight;
        school->crowding_x -= x * push;
        school->crowding_y -= y * push;
    }
}

/* Along with the neighbours, towards their middle, and not too close to any. */
static Course with_school(tw_context *tw, const Pond *pond, Position position)
{
    struct school school = {.centre = position};

    pond->spatial->candidates(tw, pond->spatial, pond->fish_grid, (spatial_circle){position, SIGHT},
                              add_neighbours, &school);

    const Course heading = course_along(total(school.heading_x), total(school.heading_y), 1);
    const float cohesion = 0.4F / (total(school.weight) + 1e-6F);
    const float separation = 0.32F;

    return (Course){
        heading.x + total(school.offset_x) * cohesion + total(school.crowding_x) * separation,
        heading.y + total(school.offset_y) * cohesion + total(school.crowding_y) * separation,
    };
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
    struct turns turns = turns_of(batch);

    for (size_t i; next_turn(&turns, &i);) {
        __builtin_prefetch(&position[coming_turn(&turns)]);
        __builtin_prefetch(&meal[coming_turn(&turns)]);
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
