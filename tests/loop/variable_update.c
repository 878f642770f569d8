/* The payload of the two variable update events. */
#include "support/support.h"

#include <tickwell/embed.h>

TW_TAG(Nothing);

static double total;
static int calls;

static void add_dt(tw_context *tw TW_UNUSED, const tw_events *events)
{
    total += tw_payload(events, tw_variable_update)->dt;
}

static void expect_no_payload(tw_context *tw TW_UNUSED, const tw_events *events)
{
    calls += tw_payload(events, Nothing) == NULL;
}

static tw_world *world_heard_by(const char *event, tw_event_fn *handler)
{
    tw_world *world = tw_world_new(TW_DESC(tw_world_desc, .fixed_rate = 64));

    total = 0;
    calls = 0;
    tw_subscribe(tw_world_context(world), event, handler);
    ck_assert_int_eq(tw_world_start(world), TW_OK);
    return world;
}

START_TEST(both_events_carry_the_ticks_dt_whatever_the_clock_does)
{
    tw_world *world =
        world_heard_by(_i ? TW_VARIABLE_UPDATE_STARTED : TW_VARIABLE_UPDATE_COMPLETED, add_dt);

    ck_assert_int_eq(tw_world_step(world), TW_OK);
    ck_assert_double_eq(total, 1.0 / 64);
    total = 0;
    tw_set_time_scale(tw_world_context(world), 3);
    ck_assert_int_eq(tw_world_tick(world, 0.01), TW_OK);
    ck_assert_double_eq(total, 0.01);
    total = 0;
    tw_pause(tw_world_context(world), true);
    ck_assert_int_eq(tw_world_tick(world, 0.25), TW_OK);
    ck_assert_double_eq(total, 0.25);
    tw_world_free(world);
}
END_TEST

START_TEST(a_subscriber_that_knows_them_as_signals_still_works)
{
    tw_world *world = world_heard_by("frame.variable_update_*", expect_no_payload);

    ck_assert_int_eq(tw_world_step(world), TW_OK);
    ck_assert_int_eq(calls, 2);
    tw_world_free(world);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("variable update");
    TCase *all = tcase_create("all");

    tcase_add_loop_test(all, both_events_carry_the_ticks_dt_whatever_the_clock_does, 0, 2);
    tcase_add_test(all, a_subscriber_that_knows_them_as_signals_still_works);
    suite_add_tcase(suite, all);
    return suite;
}
