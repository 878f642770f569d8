#include "starter.h"

#include <check.h>
#include <tickwell/testing.h>

/* The whole of world.ini, with a mock in place of the window, just after the menu. */
static tw_test *start_playing(void)
{
    tw_test *test = tw_test_open("world.ini");
    tw_context *tw = tw_test_start(test);

    tw_report_key(tw, "return", true);
    tw_test_step(test, 1);
    tw_report_key(tw, "return", false);
    ck_assert(tw_has(tw, tw_global(tw), Playing));
    return test;
}

START_TEST(a_shot_destroys_the_raider_above_the_ship)
{
    tw_test *test = start_playing();
    tw_context *tw = tw_test_context(test);
    const tw_entity raider = tw_instantiate(tw, "raider");

    tw_report_key(tw, "space", true);
    tw_test_step(test, 12);
    ck_assert(!tw_alive(tw, raider));
    ck_assert_int_eq(tw_singleton(tw, Score)->points, 1);
    tw_test_free(test);
}
END_TEST

START_TEST(a_raider_that_lands_ends_the_game)
{
    tw_test *test = start_playing();
    tw_context *tw = tw_test_context(test);

    tw_set(tw, tw_instantiate(tw, "raider"), Position, &(Position){5, 7});
    tw_test_step(test, 60);
    ck_assert(tw_has(tw, tw_global(tw), Menu));
    tw_test_free(test);
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("starter");
    TCase *tests = tcase_create("game");

    tcase_add_test(tests, a_shot_destroys_the_raider_above_the_ship);
    tcase_add_test(tests, a_raider_that_lands_ends_the_game);
    suite_add_tcase(suite, tests);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
