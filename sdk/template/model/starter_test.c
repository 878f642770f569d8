#include "starter.h"

#include <check.h>
#include <tickwell/testing.h>

/* Runs world.ini for 100 steps, and gives how many have heard the rumour by then. */
static size_t reach(const char *telling)
{
    tw_test *test = tw_test_open("world.ini");
    tw_test_set(test, "starter", "telling", telling);
    tw_test_set(test, "starter", "boredom", "0");
    tw_context *tw = tw_test_start(test);
    const tw_query *people = tw_query_new(tw, "Person");
    size_t heard = 0;
    size_t told = 0;

    tw_test_step(test, 100);
    for (const tw_batch *batch = tw_first(tw, people); batch; batch = tw_next(batch)) {
        const Person *person = tw_read(batch, Person);

        for (size_t i = 0; i < batch->count; i++) {
            heard += person[i].has_heard;
            told += person[i].told;
        }
    }
    ck_assert_uint_eq(heard, told + 1); /* all but the source have it from somebody */
    tw_test_free(test);
    return heard;
}

START_TEST(a_rumour_that_nobody_tells_stays_with_its_source)
{
    ck_assert_uint_eq(reach("0"), 1);
}
END_TEST

START_TEST(a_rumour_that_is_told_more_readily_goes_further)
{
    ck_assert_uint_gt(reach("1"), reach("0.1"));
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("starter");
    TCase *tests = tcase_create("model");

    tcase_add_test(tests, a_rumour_that_nobody_tells_stays_with_its_source);
    tcase_add_test(tests, a_rumour_that_is_told_more_readily_goes_further);
    suite_add_tcase(suite, tests);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
