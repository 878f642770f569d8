/* <tickwell/testing.h>, with its failures caught. */
#include "support/support.h"

#include <setjmp.h>

static jmp_buf on_failure;
static char failure[4096];
#define TW_TEST_FAIL(message) \
    (snprintf(failure, sizeof failure, "%s", message), longjmp(on_failure, 1))

#include <tickwell/testing.h>

#define PARROT TEST_PLUGIN_DIR "/parrot.so"

TW_SIGNAL(Squawk, "parrot.squawk");
TW_SIGNAL(Unheard, "unheard");

START_TEST(the_helpers_keep_the_log_and_the_events_until_told_to_forget)
{
    if (setjmp(on_failure))
        ck_abort_msg("%.1000s", failure);

    tw_test *test = tw_test_new(PARROT);
    tw_test_set(test, "parrot", "calls", "yes");
    tw_test_start(test);
    tw_test_step(test, 2);
    assert_contains(tw_test_log(test), "parrot: ready\n");
    ck_assert_uint_eq(tw_test_event_count(test, Squawk), 1);
    ck_assert(tw_is_null(tw_test_event_target(test, Squawk, 0)));
    tw_test_forget(test);
    ck_assert_str_eq(tw_test_log(test), "");
    ck_assert_uint_eq(tw_test_event_count(test, Squawk), 0);
    tw_test_free(test);
}
END_TEST

static void set_a_bad_value(tw_test *test)
{
    tw_test_set(test, "parrot", "number", "many");
    tw_test_start(test);
}

static void step_into_a_failure(tw_test *test)
{
    tw_test_set(test, "parrot", "fail_at", "2");
    tw_test_start(test);
    tw_test_step(test, 2);
}

static void count_an_unknown_event(tw_test *test)
{
    tw_test_start(test);
    tw_test_event_count(test, Unheard);
}

static void read_an_absent_event(tw_test *test)
{
    tw_test_start(test);
    (void)tw_test_event(test, Squawk, 0);
}

static const struct mistake {
    void (*make)(tw_test *test);
    const char *message;
} mistakes[] = {
    {set_a_bad_value, "\"many\" is not a number"},
    {step_into_a_failure, "fell off its perch"},
    {count_an_unknown_event, "no plugin has registered"},
    {read_an_absent_event, "beyond those that were delivered"},
};

START_TEST(the_helpers_fail_the_test_with_the_reason)
{
    tw_test *const test = tw_test_new(PARROT);

    failure[0] = '\0';
    if (!setjmp(on_failure))
        mistakes[_i].make(test);
    assert_contains(failure, mistakes[_i].message);
    tw_test_discard(test);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("testing");
    TCase *tests = tcase_create("testing");

    tcase_add_test(tests, the_helpers_keep_the_log_and_the_events_until_told_to_forget);
    tcase_add_loop_test(tests, the_helpers_fail_the_test_with_the_reason, 0,
                        sizeof mistakes / sizeof *mistakes);
    suite_add_tcase(suite, tests);
    return suite;
}
