/* The duel, played through its keys against the mock renderer. */
#include "support/support.h"

#include "../../plugins/duel/duel.h"

#include <tickwell/testing.h>

static tw_test *test;
static tw_context *tw;

static void open_duel(const char *bot)
{
    test = tw_test_open(TEST_SOURCE_DIR "/config/duel.ini");
    tw_test_set(test, "duel", "bot", bot);
    tw = tw_test_start(test);
}

static void press(const char *key)
{
    tw_report_key(tw, key, true);
    tw_test_step(test, 1);
    tw_report_key(tw, key, false);
    tw_test_step(test, 2);
}

static void start_playing(void)
{
    open_duel("no");
    press("return");
}

static size_t count(const char *terms)
{
    return tw_find_all(tw, terms, NULL, 0);
}

static const char *text(const char *name)
{
    return tw_get(tw, tw_find(tw, name), tw_text)->text;
}

static tw_entity ship(int32_t player)
{
    const tw_entity *found = tw_lookup(tw, Ship, player, &player, NULL);

    ck_assert_ptr_nonnull(found);
    return *found;
}

START_TEST(the_menu_waits_for_a_key_or_a_gamepad)
{
    open_duel("no");
    tw_test_step(test, 10);
    ck_assert_str_eq(text("title"), "DUEL");
    ck_assert_uint_eq(count("Ship"), 0);

    press(_i ? "pad1 start" : "return");
    ck_assert_str_eq(text("title"), "");
    ck_assert_uint_eq(count("Ship"), 2);
    ck_assert(tw_alive(tw, tw_find_child(tw, ship(0), "turret")));
    ck_assert_uint_gt(tw_test_sound_count(test, "theme.wav"), 0);
    tw_test_free(test);
}
END_TEST

START_TEST(the_pause_screen_holds_everything_until_return)
{
    start_playing();
    press("p");
    ck_assert_str_eq(text("title"), "Paused");

    const tw_entity rock = tw_find(tw, "east rock");
    const float x = tw_get(tw, rock, Position)->x;
    tw_set(tw, ship(0), tw_animation, &(tw_animation){.frames = 100, .rate = 24});
    tw_test_step(test, 20);
    ck_assert_float_eq(tw_get(tw, rock, Position)->x, x);
    ck_assert_double_eq(tw_get(tw, ship(0), tw_animation)->progress, 0);
    press("return");
    ck_assert_float_lt(tw_get(tw, rock, Position)->x, x);
    tw_test_free(test);
}
END_TEST

START_TEST(a_missile_is_linked_to_its_target_until_that_dies)
{
    size_t missiles;

    start_playing();
    press("down");
    ck_assert_uint_eq(tw_test_sound_count(test, "launch.wav"), 1);

    const tw_entity *chasers = tw_linked(tw, Target, who, ship(1), &missiles);
    ck_assert_uint_eq(missiles, 1);
    const tw_entity missile = *chasers;
    const tw_entity turret = tw_find_child(tw, ship(1), "turret");
    *tw_edit(tw, ship(1), Body) = (Body){.health = 0, .hit_by = 0};
    tw_test_step(test, 2);
    ck_assert(tw_alive(tw, missile) && !tw_has(tw, missile, Target));
    ck_assert(!tw_exists(tw, turret));
    ck_assert_str_eq(text("score"), "1 : 0");
    tw_test_free(test);
}
END_TEST

START_TEST(a_bullet_too_fast_to_see_splits_a_rock)
{
    start_playing();

    const tw_entity rock = tw_find(tw, "west rock");
    const Position at = *tw_get(tw, rock, Position);
    const size_t rocks = count("Rock");
    const tw_entity bullet = place(tw, "bullet", (Position){at.x - 6, at.y}, (Velocity){720, 0});
    tw_edit(tw, bullet, Shot)->damage = tw_get(tw, rock, Body)->health;
    tw_test_step(test, 2);
    ck_assert(!tw_exists(tw, rock) && !tw_exists(tw, bullet));
    ck_assert_uint_eq(count("Rock"), rocks + 1);
    ck_assert_uint_eq(tw_test_sound_count(test, "blast.wav"), 1);
    ck_assert_uint_gt(count("tw_local, Lifetime"), 0);
    tw_test_free(test);
}
END_TEST

START_TEST(the_goal_ends_the_match_and_the_next_starts_from_zero)
{
    start_playing();
    tw_edit_singleton(tw, Match)->score[1] = 5;
    tw_test_step(test, 2);
    ck_assert_str_eq(text("title"), "Player 2 wins");
    press("return");
    ck_assert_str_eq(text("title"), "");
    ck_assert_str_eq(text("score"), "0 : 0");
    tw_test_free(test);
}
END_TEST

START_TEST(the_bot_starts_at_once_and_fights)
{
    open_duel("yes");
    tw_test_step(test, 3);
    ck_assert_uint_eq(count("Ship"), 2);
    for (int i = 0; i < 3600 && tw_singleton(tw, Match)->score[0] == 0; i++)
        tw_test_step(test, 1);
    ck_assert_int_eq(tw_singleton(tw, Match)->score[0], 1);
    tw_test_free(test);
}
END_TEST

START_TEST(a_saved_game_goes_on_with_its_display)
{
    start_playing();
    tw_edit_singleton(tw, Match)->score[0] = 3;
    ck_assert_int_eq(tw_save_snapshot(tw, test_path("duel.tws")), TW_OK);
    tw_test_free(test);

    test = tw_test_open(TEST_SOURCE_DIR "/config/duel.ini");
    ck_assert_int_eq(tw_set_start_snapshot(tw_test_context(test), test_path("duel.tws"), 0), TW_OK);
    tw = tw_test_start(test);
    tw_test_step(test, 1);
    ck_assert_str_eq(text("score"), "3 : 0");
    tw_test_free(test);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("duel");
    TCase *cases = tcase_create("duel");

    tcase_set_timeout(cases, 60);
    tcase_add_loop_test(cases, the_menu_waits_for_a_key_or_a_gamepad, 0, 2);
    tcase_add_test(cases, the_pause_screen_holds_everything_until_return);
    tcase_add_test(cases, a_missile_is_linked_to_its_target_until_that_dies);
    tcase_add_test(cases, a_bullet_too_fast_to_see_splits_a_rock);
    tcase_add_test(cases, the_goal_ends_the_match_and_the_next_starts_from_zero);
    tcase_add_test(cases, the_bot_starts_at_once_and_fights);
    tcase_add_test(cases, a_saved_game_goes_on_with_its_display);
    suite_add_tcase(suite, cases);
    return suite;
}
