/* What the bundled plugins do with local entities. */
#include "plugins/helpers.h"

#include <tickwell/plugins/draw.h>
#include <tickwell/plugins/grid.h>
#include <tickwell/plugins/lifetime.h>
#include <tickwell/plugins/spatial.h>
#include <tickwell/plugins/transform.h>

/* Half a step of these worlds. */
static void half_step(tw_world *world)
{
    ck_assert_msg(tw_world_tick(world, 1.0 / 128) == TW_OK, "%s",
                  tw_error(tw_world_context(world)));
}

static tw_context *start_drawing(tw_world *world)
{
    tw_provide_mock_renderer(tw_world_context(world), true);
    return start(world);
}

START_TEST(a_particle_moves_animates_and_ends_with_the_frames)
{
    tw_world *world = WORLD_WITH("motion", "lifetime", "draw");
    tw_context *host = start_drawing(world);
    const tw_entity spark =
        tw_spawn_with(host, tw_default(tw_local), tw_default(Position), tw_default(Shape),
                      tw_value(Velocity, &(Velocity){128, 0}), tw_value(Lifetime, &(Lifetime){2}),
                      tw_value(tw_animation, &(tw_animation){8, 128, 0, false}));

    for (int frame = 1; frame < 4; frame++) {
        half_step(world);
        ck_assert_float_eq(tw_mock_drawing(host, 0)->items.rectangles->x, (float)frame);
        ck_assert_double_eq(tw_get(host, spark, tw_animation)->progress, frame);
    }
    half_step(world);
    ck_assert(!tw_exists(host, spark));
    finish(world);
}
END_TEST

START_TEST(a_local_child_and_camera_are_drawn_with_their_parent)
{
    tw_world *world = WORLD_WITH("motion", "transform", "draw");
    tw_context *host = start_drawing(world);
    const tw_entity ship = tw_spawn_with(host, tw_default(Position), tw_default(Shape),
                                         tw_value(Velocity, &(Velocity){640, 0}));
    const tw_entity rider = tw_spawn_with(host, tw_default(tw_local), tw_default(Shape),
                                          tw_value(LocalPosition, &(LocalPosition){1, 0}),
                                          tw_value(Camera, &(Camera){.width = 40, .height = 10}));

    tw_spawn_with(host, tw_value(Camera, &(Camera){.width = 99, .height = 99}));
    tw_set_parent(host, rider, ship);
    for (int frame = 0; frame < 5; frame++)
        half_step(world);

    const tw_drawing *drawing = tw_mock_drawing(host, 1); /* after the clear */
    ck_assert_float_eq(drawing->items.rectangles[0].x, 15);
    ck_assert_float_eq(drawing->items.rectangles[1].x, 16);
    ck_assert_float_eq(drawing->scale, 1280.0F / 40);
    ck_assert_float_eq(16 * drawing->scale + drawing->offset_x, 1280.0F / 2);
    finish(world);
}
END_TEST

START_TEST(a_camera_does_not_hide_the_grid)
{
    tw_world *world = _i ? WORLD_WITH("grid", "draw") : WORLD_WITH("draw", "grid");
    tw_context *host = start_drawing(world);
    size_t count = 0;

    tw_spawn_with(host, tw_default(tw_local),
                  tw_value(Camera, &(Camera){.width = 10, .height = 1}));
    step(world, 1);
    while (tw_mock_drawing(host, count))
        count++;
    ck_assert_int_eq(tw_mock_drawing(host, count - 1)->kind, TW_DRAW_RECTANGLES);
    ck_assert_float_eq(tw_mock_drawing(host, count - 1)->scale, 1280.0F / 10);
    finish(world);
}
END_TEST

START_TEST(spatial_and_grid_pass_them_over)
{
    tw_world *world = WORLD_WITH("spatial", "grid");
    tw_context *host = start(world);
    const spatial_service *spatial =
        tw_use(host, SPATIAL_SERVICE, SPATIAL_VERSION, spatial_service);
    const tw_grid *grid = tw_use(host, TW_GRID_SERVICE, TW_GRID_VERSION, tw_grid);
    const spatial_grid all = spatial->open(host, spatial, "", 1);
    const tw_occupant occupant = {.cell = {0, 0}};
    const tw_entity local = tw_spawn_with(host, tw_default(tw_local), tw_default(Position),
                                          tw_value(tw_occupant, &occupant));

    tw_spawn_with(host, tw_default(Position), tw_value(tw_occupant, &occupant));
    step(world, 1);
    spatial->refresh(host, spatial, all);
    ck_assert_uint_eq(spatial->within(host, spatial, all, (spatial_circle){.radius = 5}, NULL, 0),
                      1);
    ck_assert(!grid->move(host, grid, local, occupant.cell));
    ck_assert_uint_eq(grid->count(host, grid, occupant.cell, 0, 0), 1);
    spatial->close(host, spatial, all);
    finish(world);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("bundled plugins and local entities");
    TCase *cases = tcase_create("bundled");

    tcase_add_test(cases, a_particle_moves_animates_and_ends_with_the_frames);
    tcase_add_test(cases, a_local_child_and_camera_are_drawn_with_their_parent);
    tcase_add_loop_test(cases, a_camera_does_not_hide_the_grid, 0, 2);
    tcase_add_test(cases, spatial_and_grid_pass_them_over);
    suite_add_tcase(suite, cases);
    return suite;
}
