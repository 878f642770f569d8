/* motion, lifetime, spawner, transform and spatial. */
#include "plugins/helpers.h"

#include <math.h>
#include <string.h>
#include <tickwell/plugins/lifetime.h>
#include <tickwell/plugins/spatial.h>
#include <tickwell/plugins/spawner.h>
#include <tickwell/plugins/transform.h>

static void assert_at(tw_context *tw, tw_entity entity, float x, float y)
{
    ck_assert_float_eq(tw_get(tw, entity, Position)->x, x);
    ck_assert_float_eq(tw_get(tw, entity, Position)->y, y);
}

static tw_entity mover(tw_context *tw, Position position, Velocity velocity)
{
    return tw_spawn_with(tw, tw_value(Position, &position), tw_value(Velocity, &velocity));
}

START_TEST(motion_is_endless_until_bounds_make_it_bounce_or_wrap)
{
    tw_world *world = WORLD_WITH("motion");
    tw_context *tw = start(world);
    const tw_entity ball = mover(tw, (Position){0, 0}, (Velocity){64, -128});

    step(world, 10);
    assert_at(tw, ball, 10, -20);
    tw_set(tw, tw_global(tw), MotionBounds, &(MotionBounds){.width = 21});
    step(world, 2);
    assert_at(tw, ball, 9.5F, -24);
    tw_set(tw, tw_global(tw), MotionBounds, &(MotionBounds){.height = 10, .wrap = true});
    step(world, 1);
    assert_at(tw, ball, 8.5F, 4);
    finish(world);
}
END_TEST

START_TEST(a_lone_stray_is_confined_in_any_row)
{
    enum { CROWD = 131 };
    tw_world *world = WORLD_WITH("motion");
    tw_context *tw = start(world);
    tw_entity crowd[CROWD];

    tw_set(tw, tw_global(tw), MotionBounds, &(MotionBounds){.width = 10, .height = 4});
    tw_spawn_many(tw, CROWD, crowd, tw_default(Position), tw_default(Velocity));
    for (size_t i = 0; i < CROWD; i++) {
        tw_set(tw, crowd[i], Position, &(Position){-7, 1});
        step(world, 1);
        assert_at(tw, crowd[i], -5, 1);
        tw_set(tw, crowd[i], Position, &(Position){1, 3});
        step(world, 1);
        assert_at(tw, crowd[i], 1, 2);
    }
    finish(world);
}
END_TEST

START_TEST(a_lifetime_ends_on_its_last_step)
{
    tw_world *world = WORLD_WITH("lifetime");
    tw_context *tw = start(world);
    const tw_entity three = tw_spawn_with(tw, tw_value(Lifetime, &(Lifetime){3}));
    const tw_entity overdue = tw_spawn_with(tw, tw_value(Lifetime, &(Lifetime){INT32_MIN}));

    step(world, 2);
    ck_assert(tw_alive(tw, three) && !tw_alive(tw, overdue));
    step(world, 1);
    ck_assert(!tw_alive(tw, three));
    finish(world);
}
END_TEST

static tw_world *world_with_spawner(Spawner spawner)
{
    static const char scene[] = "{\"prefabs\": {\"spark\": {\"components\": {\"Position\": {}, "
                                "\"Velocity\": {}}}}, \"entities\": {}}";
    tw_world *world = WORLD_WITH("spawner");
    tw_context *tw = start(world);

    ck_assert_int_eq(tw_load_scene_text(tw, "sparks", scene, strlen(scene), NULL), TW_OK);
    tw_spawn_with(tw, tw_value(Spawner, &spawner), tw_value(Position, &(Position){100, 0}));
    return world;
}

START_TEST(a_spawner_gives_its_burst_and_then_its_rate_inside_its_disc)
{
    tw_world *world = world_with_spawner((Spawner){"spark", 16, 30, 2, 6});
    tw_context *tw = tw_world_context(world);
    tw_entity sparks[46];

    step(world, 1);
    ck_assert_uint_eq(tw_find_all(tw, "Velocity", NULL, 0), 30);
    step(world, 63);
    ck_assert_uint_eq(tw_find_all(tw, "Velocity", sparks, 46), 46);
    for (size_t i = 0; i < 46; i++) {
        const Position place = *tw_get(tw, sparks[i], Position);

        ck_assert_float_le(spatial_distance_squared(place, (Position){100, 0}), 4.001F);
        ck_assert_float_ne(place.y, 0);
        ck_assert_float_eq_tol(tw_get(tw, sparks[i], Velocity)->y, 3 * place.y, 1e-4F);
    }
    finish(world);
}
END_TEST

START_TEST(a_bad_spawner_fails_the_run_naming_its_prefab)
{
    static const Spawner spawners[] = {{.prefab = "sprak", .due = 1},
                                       {.prefab = "spark", .rate = INFINITY}};
    tw_world *world = world_with_spawner(spawners[_i]);

    ck_assert_int_ne(tw_world_step(world), TW_OK);
    assert_contains(tw_error(tw_world_context(world)), spawners[_i].prefab);
    tw_world_free(world);
}
END_TEST

static tw_entity child_of(tw_context *tw, tw_entity parent, LocalPosition local)
{
    const tw_entity child =
        tw_spawn_with(tw, tw_default(Position), tw_value(LocalPosition, &local));

    tw_set_parent(tw, child, parent);
    return child;
}

START_TEST(children_follow_a_moving_parent_within_the_step)
{
    tw_world *world = WORLD_WITH("transform", "motion");
    tw_context *tw = start(world);
    const tw_entity ship = mover(tw, (Position){10, 0}, (Velocity){64, 0});
    const tw_entity mast = child_of(tw, ship, (LocalPosition){1, 2});
    const tw_entity flag = child_of(tw, mast, (LocalPosition){0, 3});
    const tw_entity gull = mover(tw, (Position){50, 50}, (Velocity){0, 0});
    const tw_entity beak = child_of(tw, gull, (LocalPosition){1, 0});

    tw_set_parent(tw, gull, mast);
    const tw_entity sail = child_of(tw, mast, (LocalPosition){-1, 1});
    const tw_entity orphan = child_of(tw, tw_null(), (LocalPosition){7, 8});
    step(world, 1);
    assert_at(tw, flag, 12, 5);
    assert_at(tw, sail, 11, 3);
    assert_at(tw, beak, 51, 50);
    assert_at(tw, orphan, 7, 8);
    finish(world);
}
END_TEST

START_TEST(a_pivot_with_only_a_local_position_passes_its_parents_place_on)
{
    tw_world *world = WORLD_WITH("transform");
    tw_context *tw = start(world);
    const tw_entity pivot = tw_spawn_with(tw, tw_value(LocalPosition, &(LocalPosition){1, 2}));
    const tw_entity flag = child_of(tw, pivot, (LocalPosition){0, 3});

    tw_set_parent(tw, pivot, tw_spawn_with(tw, tw_value(Position, &(Position){10, 0})));
    step(world, 1);
    assert_at(tw, flag, 11, 5);
    finish(world);
}
END_TEST

START_TEST(a_chain_100000_deep_is_placed_in_one_step)
{
    tw_world *world = WORLD_WITH("transform");
    tw_context *tw = start(world);
    tw_entity last = tw_null();

    for (int i = 0; i < 100000; i++)
        last = child_of(tw, last, (LocalPosition){1, -2});
    step(world, 1);
    assert_at(tw, last, 100000, -200000);
    finish(world);
}
END_TEST

static const spatial_service *spatial;
static spatial_grid grid;

static tw_status user_init(tw_context *tw)
{
    spatial = tw_use(tw, SPATIAL_SERVICE, SPATIAL_VERSION, spatial_service);
    tw_tag(tw, "Hidden");
    grid = spatial->open(tw, spatial, "!Hidden", (float)tw_config_number(tw, "cell", 2));
    return TW_OK;
}

static void user_shutdown(tw_context *tw)
{
    spatial->close(tw, spatial, grid);
}

static tw_world *world_with_grid(uint32_t flags)
{
    static const tw_plugin_desc user = {sizeof user, TW_SDK_VERSION, "user",        "1",
                                        NULL,        user_init,      user_shutdown, "spatial"};
    tw_world *world = tw_world_new(TW_DESC(tw_world_desc, .flags = flags));

    ck_assert_int_eq(tw_world_load_plugin(world, TEST_PLUGIN_DIR "/spatial.so"), TW_OK);
    ck_assert_int_eq(tw_world_add_plugin(world, &user), TW_OK);
    return world;
}

static size_t count_within(tw_context *tw, float x, float y, float radius)
{
    return spatial->within(tw, spatial, grid, (spatial_circle){{x, y}, radius}, NULL, 0);
}

enum { POINTS = 600 };

static void compare_with_plain_search(tw_context *tw, const Position *places, spatial_circle circle)
{
    const spatial_point *nearest = spatial->nearest(tw, spatial, grid, circle, tw_null());
    float least = INFINITY;
    size_t count = 0;

    for (size_t i = 0; i < POINTS; i++) {
        const float distance = spatial_distance_squared(places[i], circle.centre);

        if (distance <= circle.radius * circle.radius) {
            least = fminf(least, distance);
            count++;
        }
    }
    ck_assert_uint_eq(spatial->within(tw, spatial, grid, circle, NULL, 0), count);
    ck_assert_float_eq(
        nearest ? spatial_distance_squared(nearest->position, circle.centre) : INFINITY, least);
}

START_TEST(a_grid_agrees_with_a_plain_search_at_any_spread)
{
    const float spread = (const float[]){1, 30, 1000, 1e12F}[_i];
    tw_world *world = world_with_grid(0);
    tw_context *tw = start(world);
    tw_random random = {(uint64_t)_i};
    Position places[POINTS];

    for (size_t i = 0; i < POINTS; i++) {
        places[i].x = roundf(tw_random_range(&random, -spread, spread));
        places[i].y = tw_random_range(&random, -spread, spread);
    }
    places[POINTS - 1].x = NAN;
    places[POINTS - 2].y = INFINITY;
    tw_spawn_many(tw, POINTS, NULL, tw_value(Position, places));
    step(world, 1);
    for (size_t i = 0; i < 300; i++) {
        const float radius = (const float[]){0, 2, spread / 7, 3 * spread}[i % 4];
        compare_with_plain_search(tw, places, (spatial_circle){places[i], radius});
    }
    finish(world);
}
END_TEST

START_TEST(a_grid_keeps_to_its_terms_and_the_callers_capacity)
{
    tw_world *world = world_with_grid(0);
    tw_context *tw = start(world);
    const tw_entity self = mover(tw, (Position){0, 0}, (Velocity){0, 0});
    const tw_entity other = mover(tw, (Position){3, 0}, (Velocity){5, 6});
    const spatial_circle circle = {{0, 0}, 3};
    spatial_point found[2] = {0};

    tw_spawn_with(tw, tw_default(Position), {tw_type_by_name(tw, "Hidden"), NULL});
    step(world, 1);
    ck_assert_uint_eq(spatial->within(tw, spatial, grid, circle, found, 1), 2);
    ck_assert(!tw_is_null(found[0].entity) && tw_is_null(found[1].entity));

    const spatial_point *nearest = spatial->nearest(tw, spatial, grid, circle, self);
    ck_assert(tw_same(nearest->entity, other));
    ck_assert_float_eq(nearest->velocity.y, 6);
    tw_set(tw, other, Position, &(Position){9, 9});
    spatial->refresh(tw, spatial, grid);
    ck_assert_ptr_null(spatial->nearest(tw, spatial, grid, circle, self));
    finish(world);
}
END_TEST

START_TEST(a_grid_is_right_straight_after_a_restore_and_a_reload)
{
    tw_world *world = world_with_grid(TW_RELOADABLE);
    tw_context *tw = start(world);
    tw_snapshot *snapshot = tw_snapshot_new(tw);
    const tw_entity stone = mover(tw, (Position){5, 5}, (Velocity){0, 0});

    step(world, 1);
    ck_assert_int_eq(tw_take_snapshot(tw, snapshot, 0), TW_OK);
    tw_set(tw, stone, Position, &(Position){-40, 0});
    step(world, 1);
    ck_assert_uint_eq(count_within(tw, 5, 5, 1), 0);
    ck_assert_int_eq(tw_restore_snapshot(tw, snapshot, 0), TW_OK);
    ck_assert_uint_eq(count_within(tw, 5, 5, 1), 1);
    ck_assert_int_eq(tw_world_reload(world, "spatial"), TW_OK);
    ck_assert_uint_eq(count_within(tw, 5, 5, 1), 1);
    finish(world);
}
END_TEST

static void refresh_grid(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    spatial->refresh(tw, spatial, grid);
}

START_TEST(refreshing_a_grid_from_a_job_is_misuse)
{
    tw_world *world = world_with_grid(0);
    tw_context *tw = tw_world_context(world);

    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "refresh", .query = "Position",
                                   .run = refresh_grid, .flags = TW_PARALLEL));
    tw_spawn_with(start(world), tw_default(Position));
    ck_assert_int_eq(tw_world_step(world), TW_MISUSE);
    ck_assert_ptr_nonnull(strstr(tw_error(tw), "not allowed in a parallel job"));
    tw_world_free(world);
}
END_TEST

START_TEST(a_grid_without_a_cell_size_fails_the_load)
{
    tw_world *world = world_with_grid(0);

    tw_world_set(world, "user", "cell", "0");
    ck_assert_int_ne(tw_world_start(world), TW_OK);
    assert_contains(tw_error(tw_world_context(world)), "cell size");
    tw_world_free(world);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("reusable plugins");
    TCase *all = tcase_create("all");

    tcase_add_test(all, motion_is_endless_until_bounds_make_it_bounce_or_wrap);
    tcase_add_test(all, a_lone_stray_is_confined_in_any_row);
    tcase_add_test(all, a_lifetime_ends_on_its_last_step);
    tcase_add_test(all, a_spawner_gives_its_burst_and_then_its_rate_inside_its_disc);
    tcase_add_loop_test(all, a_bad_spawner_fails_the_run_naming_its_prefab, 0, 2);
    tcase_add_test(all, children_follow_a_moving_parent_within_the_step);
    tcase_add_test(all, a_pivot_with_only_a_local_position_passes_its_parents_place_on);
    tcase_add_test(all, a_chain_100000_deep_is_placed_in_one_step);
    tcase_add_loop_test(all, a_grid_agrees_with_a_plain_search_at_any_spread, 0, 4);
    tcase_add_test(all, a_grid_keeps_to_its_terms_and_the_callers_capacity);
    tcase_add_test(all, a_grid_is_right_straight_after_a_restore_and_a_reload);
    tcase_add_test(all, refreshing_a_grid_from_a_job_is_misuse);
    tcase_add_test(all, a_grid_without_a_cell_size_fails_the_load);
    suite_add_tcase(suite, all);
    return suite;
}
