/* The calls through which a tool edits a world. */
#include "support/support.h"

#include <tickwell/embed.h>

typedef struct Counter {
    int32_t steps;
} Counter;
TW_TYPE(Counter, steps);
TW_TAG(Marked);

static tw_world *world;
static tw_context *host;
static tw_entity counted;
static bool amends_in_system;

static void count(tw_context *tw, const tw_batch *batch)
{
    tw_write(batch, Counter)->steps++;
    if (amends_in_system)
        tw_amend(tw, counted, Counter, &(Counter){0});
}

static tw_status init(tw_context *tw)
{
    tw_component(tw, Counter);
    tw_component(tw, Marked);
    counted = tw_spawn_with(tw, tw_default(Counter), tw_default(Marked));
    return tw_system(tw, "count", TW_FIXED, "mut Counter", count);
}

static void set_up(void)
{
    static const tw_plugin_desc plugin = {
        .size = sizeof plugin, .sdk_version = TW_SDK_VERSION, .name = "tally", .init = init};

    amends_in_system = false;
    world = tw_world_new(NULL);
    ck_assert_ptr_nonnull(world);
    ck_assert_int_eq(tw_world_add_plugin(world, &plugin), TW_OK);
    ck_assert_int_eq(tw_world_start(world), TW_OK);
    host = tw_world_context(world);
}

static void tear_down(void)
{
    tw_world_free(world);
}

static void step(void)
{
    ck_assert_int_eq(tw_world_step(world), TW_OK);
}

START_TEST(a_rewind_repeats_amendments_also_those_after_the_last_tick)
{
    ck_assert_int_eq(tw_keep_steps(host, 8), TW_OK);
    step();
    ck_assert_int_eq(tw_amend(host, counted, Counter, &(Counter){100}), TW_OK);
    step();
    ck_assert_int_eq(tw_amend_system(host, "tally.count", false), TW_OK);
    step();
    ck_assert_int_eq(tw_amend_system(host, "tally.count", true), TW_OK);
    ck_assert_int_eq(tw_rewind(host, 0), TW_OK);
    ck_assert_int_eq(tw_get(host, counted, Counter)->steps, 101);
    ck_assert(tw_system_enabled(host, "tally.count"));

    ck_assert_int_eq(tw_amend(host, counted, Counter, &(Counter){7}), TW_OK);
    ck_assert_int_eq(tw_rewind(host, 0), TW_OK);
    ck_assert_int_eq(tw_get(host, counted, Counter)->steps, 7);
}
END_TEST

START_TEST(a_refused_amendment_does_not_fail_the_run)
{
    ck_assert_int_eq(tw_amend(host, tw_global(host), Counter, &(Counter){1}), TW_BAD_INPUT);
    assert_contains(tw_error(host), "has no \"Counter\"");
    ck_assert_int_eq(tw_amend_type(host, counted, TW_TYPE_OF(Marked), ""), TW_BAD_INPUT);
    ck_assert_int_eq(tw_amend_system(host, "tally.absent", false), TW_BAD_INPUT);
    step();
}
END_TEST

START_TEST(an_amendment_during_a_tick_is_misuse)
{
    amends_in_system = true;
    ck_assert_int_eq(tw_world_step(world), TW_MISUSE);
    assert_contains(tw_error(host), "only between ticks");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("amend");
    TCase *cases = tcase_create("amend");

    tcase_add_checked_fixture(cases, set_up, tear_down);
    tcase_add_test(cases, a_rewind_repeats_amendments_also_those_after_the_last_tick);
    tcase_add_test(cases, a_refused_amendment_does_not_fail_the_run);
    tcase_add_test(cases, an_amendment_during_a_tick_is_misuse);
    suite_add_tcase(suite, cases);
    return suite;
}
