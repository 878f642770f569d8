#include "diagnose/aids.h"

#include <math.h>

static void start_tracing(const char *traced)
{
    start_world(0);
    tw_test_require(test, tw_trace(host, traced));
}

START_TEST(a_component_is_traced_as_it_comes_and_goes)
{
    start_tracing("Link");
    tw_set_name(host, subject, "pike");
    tw_add_type(host, subject, TW_TYPE_OF(Link), NULL, "here.c:3");
    tw_add_tag(host, subject, Marked);
    tw_test_step(test, 1);
    tw_edit(host, subject, Link)->to[0] = subject;
    tw_remove_type(host, subject, TW_TYPE_OF(Link), NULL);
    tw_test_step(test, 1);
    ck_assert_str_eq(
        tw_test_log(test),
        "trace: tick 0: entity 1:1 \"pike\" gained Link {\"to\": [null, null]} by the host "
        "(here.c:3)\n"
        "trace: tick 1: entity 1:1 \"pike\" lost Link {\"to\": [\"1:1\", null]} by the host\n");
}
END_TEST

static void harm_between_writes(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    Body *body = tw_edit(tw, subject, Body);

    body->mass = 10;
    tw_emit(tw, Harm, NULL);
    body->mass = 20;
    tw_add_tag(tw, subject, Marked);
}

static void handle_harm(tw_context *tw, const tw_events *events TW_UNUSED)
{
    tw_edit(tw, subject, Body)->mass--;
}

START_TEST(each_write_is_put_down_to_the_callback_that_made_it)
{
    add_system("feed", harm_between_writes);
    tw_register_subscriber(host, TW_DESC(tw_subscriber_desc, .name = "hurt",
                                         .type = TW_TYPE_OF(Harm), .handler = handle_harm));
    tw_register_observer(host, TW_DESC(tw_observer_desc, .name = "swell", .event = TW_ADDED,
                                       .scope = "Marked", .handler = gain_mass));
    start_tracing("Body.mass");
    tw_edit(host, subject, Body)->mass = 1;
    tw_test_step(test, 1);
    ck_assert_str_eq(tw_test_log(test),
                     "trace: tick 0: entity 1:1 Body.mass 0 -> 1 between ticks\n"
                     "trace: tick 0: entity 1:1 Body.mass 1 -> 10 by system \"host.feed\"\n"
                     "trace: tick 0: entity 1:1 Body.mass 10 -> 9 by handler \"host.hurt\"\n"
                     "trace: tick 0: entity 1:1 Body.mass 9 -> 20 by system \"host.feed\"\n"
                     "trace: tick 0: entity 1:1 Body.mass 20 -> 21 by observer \"host.swell\", "
                     "after system \"host.feed\"\n");
}
END_TEST

static void replace_body_twice(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_add_type(tw, subject, TW_TYPE_OF(Body), &(Body){.mass = 4}, "first.c:1");
    tw_add_type(tw, subject, TW_TYPE_OF(Body), &(Body){.mass = 5}, "second.c:2");
    tw_add_tag(tw, subject, Marked);
}

START_TEST(an_add_that_replaces_a_value_is_traced_even_as_the_entity_moves)
{
    add_system("replace", replace_body_twice);
    start_tracing("Body.mass");
    tw_test_step(test, 2);
    ck_assert_str_eq(
        tw_test_log(test),
        "trace: tick 0: entity 1:1 Body.mass 0 -> 5 by system \"host.replace\" (second.c:2)\n");
}
END_TEST

START_TEST(rows_that_move_are_not_writes)
{
    start_world(0);
    tw_spawn_with(host, tw_value(Body, &(Body){.mass = 7}), tw_default(Stop), tw_default(Awake));
    tw_test_step(test, 1);
    tw_test_require(test, tw_trace(host, "Body.mass"));
    tw_add_tag(host, subject, Marked);
    tw_test_step(test, 1);
    tw_test_require(test, tw_compact(host));
    tw_test_step(test, 1);
    ck_assert_str_eq(tw_test_log(test), "");
}
END_TEST

START_TEST(a_nested_member_stands_for_its_fields)
{
    start_tracing("Body.pos");
    *tw_edit(host, subject, Body) = (Body){.pos = {0.5F, -2}, .mass = 3};
    tw_test_step(test, 1);
    assert_contains(tw_test_log(test), "Body.pos.x 0 -> 0.5 ");
    assert_contains(tw_test_log(test), "Body.pos.y 0 -> -2 ");
    ck_assert_uint_eq(count_in_log("trace"), 2);
}
END_TEST

START_TEST(other_nans_and_bytes_after_a_text_are_no_change)
{
    start_world(0);
    *tw_edit(host, subject, Body) = (Body){.pos.x = NAN, .label = "a\0b"};
    tw_test_require(test, tw_trace(host, "Body.pos.x"));
    tw_test_require(test, tw_trace(host, "Body.label"));
    *tw_edit(host, subject, Body) = (Body){.pos.x = -NAN, .label = "a\0c"};
    tw_test_step(test, 1);
    ck_assert_str_eq(tw_test_log(test), "");
}
END_TEST

START_TEST(a_buffer_is_traced_item_by_item)
{
    size_t count = 0;

    start_tracing("Stop.place");
    tw_append(host, subject, Stop, &(Stop){.place = 4});
    tw_append(host, subject, Stop, &(Stop){.place = 5});
    tw_test_step(test, 1);
    assert_contains(tw_test_log(test), "Stop[1].place none -> 5 ");
    tw_edit_buffer(host, subject, Stop, &count)->place = 6;
    tw_resize_buffer(host, subject, Stop, 1);
    tw_test_step(test, 1);
    assert_contains(tw_test_log(test), "Stop[0].place 4 -> 6 ");
    assert_contains(tw_test_log(test), "Stop[1].place 5 -> none ");
}
END_TEST

START_TEST(a_restore_is_no_write)
{
    add_system("grow", gain_mass);
    start_tracing("Body.mass");

    tw_snapshot *snapshot = tw_snapshot_new(host);
    tw_test_require(test, tw_take_snapshot(host, snapshot, 0));
    tw_test_step(test, 3);
    tw_test_forget(test);
    tw_test_require(test, tw_restore_snapshot(host, snapshot, 0));
    tw_test_step(test, 1);
    ck_assert_str_eq(tw_test_log(test),
                     "trace: tick 0: entity 1:1 Body.mass 0 -> 1 by system \"host.grow\"\n");
}
END_TEST

static const char *const refusals[][2] = {
    {"Bodi.mass", "unknown component \"Bodi\"; did you mean \"Body\"?"},
    {"Body.mas", "\"Body\" has no listed field \"mas\"; did you mean \"mass\"?"},
    {"Body.unlisted", "it has pos.x, pos.y, mass, label"},
    {"Body.po", "no listed field \"po\""},
    {"Body.", "no listed field \"\""},
    {"Marked.x", "no listed field \"x\""},
    {"Destroyed", "built in"},
    {"", "unknown component"},
};

START_TEST(an_unknown_name_is_refused_and_the_run_goes_on)
{
    start_world(0);
    ck_assert_int_eq(tw_trace(host, refusals[_i][0]), TW_BAD_INPUT);
    assert_contains(tw_error(host), refusals[_i][1]);
    ck_assert_uint_eq(tw_diagnostics(host), 0);
    tw_test_step(test, 1);
}
END_TEST

TCase *trace_case(void)
{
    TCase *tests = world_case("trace");

    tcase_add_test(tests, a_component_is_traced_as_it_comes_and_goes);
    tcase_add_test(tests, each_write_is_put_down_to_the_callback_that_made_it);
    tcase_add_test(tests, an_add_that_replaces_a_value_is_traced_even_as_the_entity_moves);
    tcase_add_test(tests, rows_that_move_are_not_writes);
    tcase_add_test(tests, a_nested_member_stands_for_its_fields);
    tcase_add_test(tests, other_nans_and_bytes_after_a_text_are_no_change);
    tcase_add_test(tests, a_buffer_is_traced_item_by_item);
    tcase_add_test(tests, a_restore_is_no_write);
    tcase_add_loop_test(tests, an_unknown_name_is_refused_and_the_run_goes_on, 0,
                        sizeof refusals / sizeof *refusals);
    return tests;
}
