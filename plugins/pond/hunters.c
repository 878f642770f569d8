/* Hunters chase the nearest fish and lunge at where it is. A fish that has moved far enough by the
 * time of the strike gets away, so the order of `strike` and `motion.move` decides much. */
#include "state.h"

enum { STEPS_BETWEEN_LUNGES = 6 };
static const float SIGHT = 9;
static const float REACH = 4;
static const float JAW = 0.1F; /* how far from the aim a fish is still caught */
static const float PROWLING_SPEED = 7;
static const float CHASING_SPEED = 11;

static void chase(tw_context *tw, const tw_batch *batch)
{
    const Pond *pond = tw_state(tw, Pond);
    const MotionBounds *bounds = tw_singleton(tw, MotionBounds);
    const Position *position = tw_read(batch, Position);
    Hunter *hunter = tw_write(batch, Hunter);
    Course *course = tw_write(batch, Course);

    for (size_t i = 0; i < batch->count; i++) {
        const spatial_point *prey = pond->spatial->nearest(
            tw, pond->spatial, pond->fish_grid, (spatial_circle){position[i], SIGHT}, tw_null());
        Course wish = course_sum(course_along(course[i].x, course[i].y, 12),
                                 away_from_banks(position[i], bounds));

        if (prey)
            wish = course_sum(wish, course_towards(position[i], prey->position, 0.8F));
        course[i] = course_along(wish.x, wish.y, prey ? CHASING_SPEED : PROWLING_SPEED);
        if (hunter[i].rest > 0)
            hunter[i].rest--;
        else if (prey && spatial_distance_squared(position[i], prey->position) <= REACH * REACH)
            hunter[i] = (Hunter){prey->entity, prey->position, STEPS_BETWEEN_LUNGES};
    }
}

static void strike(tw_context *tw, const tw_batch *batch)
{
    Hunter *hunter = tw_write(batch, Hunter);

    for (size_t i = 0; i < batch->count; i++) {
        const tw_entity prey = hunter[i].prey;
        const Position *position = tw_get(tw, prey, Position);

        hunter[i].prey = tw_null();
        if (position && spatial_distance_squared(*position, hunter[i].aim) <= JAW * JAW &&
            tw_destroy(tw, prey)) {
            tw_set(tw, prey, Slot, &(Slot){.caught = true});
            tw_edit_singleton(tw, Census)->caught++;
        }
    }
}

void hunters_register(tw_context *tw)
{
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "chase", .run = chase,
                                   .query = "mut Hunter, Position, mut Course",
                                   .flags = TW_PARALLEL, .job_rows = 64));
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "strike", .run = strike,
                                   .query = "mut Hunter", .after = "chase"));
}
