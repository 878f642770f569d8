#include "starter.h"

#include <check.h>
#include <tickwell/testing.h>

START_TEST(a_ball_falls_as_fast_as_gravity_says)
{
    tw_test *test = tw_test_new("./starter.so");
    tw_test_set(test, "starter", "gravity", "2");
    tw_context *tw = tw_test_start(test);
    const tw_entity ball = tw_spawn_with(tw, tw_value(Ball, &(Ball){.height = 10}));

    tw_test_step(test, 60);
    ck_assert_float_eq_tol(tw_get(tw, ball, Ball)->height, 9, 0.001F);
    ck_assert_uint_eq(tw_test_event_count(test, Bounce), 0);
    tw_test_free(test);
}
END_TEST

START_TEST(a_ball_that_hits_the_ground_bounces)
{
    tw_test *test = tw_test_new("./starter.so");
    tw_context *tw = tw_test_start(test);
    const tw_entity ball = tw_spawn_with(tw, tw_value(Ball, &(Ball){.speed = -5}));

    tw_test_step(test, 2);
    ck_assert(tw_get(tw, ball, Ball)->speed > 0);
    ck_assert_uint_eq(tw_test_event_count(test, Bounce), 1);
    ck_assert(tw_same(tw_test_event_target(test, Bounce, 0), ball));
    ck_assert_float_eq_tol(tw_test_event(test, Bounce, 0)->speed, 5, 0.5F);
    tw_test_free(test);
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("starter");
    TCase *tests = tcase_create("balls");

    tcase_add_test(tests, a_ball_falls_as_fast_as_gravity_says);
    tcase_add_test(tests, a_ball_that_hits_the_ground_bounces);
    suite_add_tcase(suite, tests);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
