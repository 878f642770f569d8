#include "plugins/helpers.h"

#include <tickwell/plugins/pond.h>
#include <tickwell/renderer.h>

static tw_world *open_pond(const char *fish, const char *food, uint32_t threads)
{
    static const char *const plugins[] = {"motion",  "lifetime", "spawner",
                                          "spatial", "draw",     "pond"};
    tw_world *world = tw_world_new(
        TW_DESC(tw_world_desc, .threads = threads, .flags = TW_STRICT, .log_level = TW_WARNING));

    tw_world_add_plugin_folder(world, TEST_PLUGIN_DIR);
    for (size_t i = 0; i < sizeof plugins / sizeof *plugins; i++)
        ck_assert_int_eq(tw_world_load_plugin(world, plugins[i]), TW_OK);
    tw_world_set(world, "pond", "fish", fish);
    tw_world_set(world, "pond", "food", food);
    tw_add_start_scene(tw_world_context(world), TEST_SOURCE_DIR "/config/pond.json");
    tw_provide_mock_renderer(tw_world_context(world), false);
    start(world);
    return world;
}

static size_t count(tw_context *tw, const char *terms)
{
    return tw_find_all(tw, terms, NULL, 0);
}

static void press(tw_context *tw, const char *key)
{
    tw_report_key(tw, key, true);
    tw_report_key(tw, key, false);
}

static void click(tw_context *tw, float x, float y)
{
    tw_report_mouse(tw, x, y);
    tw_report_button(tw, TW_LEFT_BUTTON, true);
    tw_report_button(tw, TW_LEFT_BUTTON, false);
}

static uint64_t checksum_with_threads(uint32_t threads)
{
    tw_world *world = open_pond("1500", "1", threads);

    step(world, 60);
    ck_assert_uint_gt(tw_singleton(tw_world_context(world), Census)->meals, 0);

    const uint64_t checksum = tw_checksum(tw_world_context(world));
    finish(world);
    return checksum;
}

START_TEST(the_pond_is_the_same_on_1_2_3_and_8_threads)
{
    const uint64_t alone = checksum_with_threads(1);

    ck_assert_uint_eq(checksum_with_threads(2), alone);
    ck_assert_uint_eq(checksum_with_threads(3), alone);
    ck_assert_uint_eq(checksum_with_threads(8), alone);
}
END_TEST

START_TEST(the_tally_follows_births_deaths_and_hunger)
{
    tw_world *world = open_pond("400", "1", 1);
    tw_context *tw = tw_world_context(world);

    step(world, 900);

    /* The tally runs before its own step's changes are submitted. */
    const Census before = *tw_singleton(tw, Census);
    const size_t fish = count(tw, "Fish");
    const size_t hungry = count(tw, "Hungry");
    ck_assert(before.born > 0 && before.starved > 0 && before.caught > 0);
    ck_assert_uint_eq(fish, 400 + before.born - before.starved - before.caught);
    ck_assert_uint_eq(fish, hungry + count(tw, "Fed"));
    step(world, 1);
    ck_assert_uint_eq(tw_singleton(tw, Census)->fish, fish);
    ck_assert_uint_eq(tw_singleton(tw, Census)->hungry, hungry);
    finish(world);
}
END_TEST

static tw_entity fish_with_a_reservation(tw_context *tw)
{
    tw_entity fish[100];
    const size_t found = tw_find_all(tw, "Fish", fish, 100);

    for (size_t i = 0; i < found && i < 100; i++) {
        if (tw_get(tw, fish[i], Meal)->reserved)
            return fish[i];
    }
    ck_abort_msg("no fish has reserved a meal");
    return tw_null();
}

START_TEST(a_dying_fish_releases_its_meal_at_once_and_its_slot_later)
{
    tw_world *world = open_pond("100", "1", 1);
    tw_context *tw = tw_world_context(world);
    tw_entity any;

    step(world, 2);
    tw_find_all(tw, "Hungry", &any, 1);

    const Position place = *tw_get(tw, any, Position);
    tw_set(tw, tw_instantiate(tw, "food"), Position, &(Position){place.x + 5, place.y});
    step(world, 5);

    const tw_entity fish = fish_with_a_reservation(tw);
    const tw_entity food = tw_get(tw, fish, Meal)->food;
    ck_assert(tw_same(tw_get(tw, food, Food)->reserved_by, fish));
    tw_destroy(tw, fish);
    tw_submit(tw);
    ck_assert(tw_is_null(tw_get(tw, food, Food)->reserved_by));
    step(world, 45);
    ck_assert(tw_has(tw, fish, Slot) && !tw_alive(tw, fish));
    step(world, 1);
    ck_assert(!tw_exists(tw, fish));
    finish(world);
}
END_TEST

START_TEST(a_click_made_while_paused_becomes_food_on_the_next_step)
{
    tw_world *world = open_pond("100", "0", 1);
    tw_context *tw = tw_world_context(world);
    tw_entity crumb;

    press(tw, "space");
    tw_world_tick(world, 1);
    click(tw, 960, 360);
    tw_world_tick(world, 1);
    ck_assert_uint_eq(tw_step_number(tw), 0);
    press(tw, "s");
    tw_world_tick(world, 1);
    ck_assert_uint_eq(tw_step_number(tw), 1);
    ck_assert_uint_eq(tw_singleton(tw, Census)->clicks, 1);
    ck_assert_uint_eq(tw_find_all(tw, "Food", &crumb, 1), 150);
    ck_assert_float_eq_tol(tw_get(tw, crumb, Position)->x,
                           tw_singleton(tw, MotionBounds)->width / 4, 3.6F);
    press(tw, "space");
    tw_world_tick(world, 0.1);
    ck_assert_uint_gt(tw_step_number(tw), 4);
    finish(world);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("pond");
    TCase *all = tcase_create("all");

    tcase_add_test(all, the_pond_is_the_same_on_1_2_3_and_8_threads);
    tcase_add_test(all, the_tally_follows_births_deaths_and_hunger);
    tcase_add_test(all, a_dying_fish_releases_its_meal_at_once_and_its_slot_later);
    tcase_add_test(all, a_click_made_while_paused_becomes_food_on_the_next_step);
    suite_add_tcase(suite, all);
    return suite;
}
