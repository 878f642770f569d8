#include "diagnose/aids.h"

#include <tickwell/renderer.h>

static void keep_conflict(tw_context *tw TW_UNUSED, const tw_conflict *conflict, void *data)
{
    *(tw_conflict *)data = *conflict;
}

static tw_conflict only_conflict(void)
{
    tw_conflict conflict = {0};

    ck_assert_msg(tw_each_conflict(host, keep_conflict, &conflict) == 1, "%s", tw_test_log(test));
    ck_assert_uint_eq(count_in_log("warning: race"), 1);
    return conflict;
}

static void assert_no_conflict(void)
{
    ck_assert_str_eq(tw_test_log(test), "");
    ck_assert_uint_eq(tw_each_conflict(host, NULL, NULL), 0);
}

static void run_for(size_t ticks)
{
    start_world(TW_DETECT_RACES);
    tw_test_step(test, ticks);
}

/* What systems do. */

static void move_right(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_edit(tw, subject, Body)->pos.x++;
}

static void keep_mass(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    const Body body = *tw_get(tw, subject, Body);

    tw_set(tw, subject, Body, &body);
}

static void write_unlisted(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_edit(tw, subject, Body)->unlisted++;
}

static void spawn_and_weigh(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    const tw_entity other = tw_spawn_with(tw, tw_default(Body));

    tw_submit(tw);
    tw_edit(tw, other, Body)->mass++;
}

static void gain_mass_around_a_move(tw_context *tw, const tw_batch *batch)
{
    gain_mass(tw, batch);
    if (tw_has(tw, subject, Marked))
        tw_remove(tw, subject, Marked);
    else
        tw_add_tag(tw, subject, Marked);
    tw_submit(tw);
    gain_mass(tw, batch);
}

static void add_light_body(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_add(tw, subject, Body, &(Body){.mass = -100 - (int)tw_step_number(tw)});
}

static void add_heavy_bodies(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_query *bodies = tw_query_new(tw, "Body");

    tw_add_all(tw, bodies, Body, &(Body){.mass = 100 + (int)tw_step_number(tw)});
    tw_query_free(tw, bodies);
}

static void append_stop(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_append(tw, subject, Stop, &(Stop){.place = 1});
}

static void toggle(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_enable(tw, subject, Awake, !tw_enabled(tw, subject, Awake));
}

static void post_harm(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_post_to(tw, subject, Harm, NULL);
    tw_post_to(tw, subject, Harm, NULL);
}

static void emit_harm(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_emit_to(tw, subject, Harm, NULL);
}

static void harm_others(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_post_to(tw, tw_global(tw), Harm, NULL);
}

static void harm_nobody(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_post(tw, Harm, NULL);
}

static const struct {
    tw_batch_fn *first;
    tw_batch_fn *second;
    tw_conflict_kind kind;
    const char *subject;
} racing[] = {
    {gain_mass, gain_mass, TW_CONFLICT_FIELD, "Body.mass"},
    {gain_mass, gain_mass_around_a_move, TW_CONFLICT_FIELD, "Body.mass"},
    {gain_mass_around_a_move, gain_mass, TW_CONFLICT_FIELD, "Body.mass"},
    {add_light_body, gain_mass, TW_CONFLICT_FIELD, "Body.mass"},
    {add_light_body, add_heavy_bodies, TW_CONFLICT_FIELD, "Body.mass"},
    {append_stop, append_stop, TW_CONFLICT_FIELD, "Stop"},
    {toggle, toggle, TW_CONFLICT_FIELD, "Awake.(switch)"},
    {post_harm, emit_harm, TW_CONFLICT_EVENT, "Harm"},
};

START_TEST(a_conflict_is_reported_once_with_both_systems)
{
    add_system("a", racing[_i].first);
    add_system("b", racing[_i].second);
    run_for(3);

    const tw_conflict conflict = only_conflict();
    ck_assert_int_eq(conflict.kind, racing[_i].kind);
    ck_assert_str_eq(conflict.first, "host.a");
    ck_assert_str_eq(conflict.second, "host.b");
    ck_assert_str_eq(conflict.subject, racing[_i].subject);
    ck_assert(tw_same(conflict.entity, subject));
    ck_assert_uint_eq(conflict.tick, 0);
    ck_assert_uint_eq(conflict.count, 3);
}
END_TEST

static tw_batch_fn *const peaceful[][2] = {
    {gain_mass, move_right},          {gain_mass, keep_mass},
    {gain_mass, spawn_and_weigh},     {write_unlisted, write_unlisted},
    {add_light_body, add_light_body}, {gain_mass_around_a_move, post_harm},
    {post_harm, harm_others},         {harm_nobody, harm_nobody},
};

START_TEST(repeats_other_fields_other_entities_and_unchanged_values_are_no_conflict)
{
    add_system("a", peaceful[_i][0]);
    add_system("b", peaceful[_i][1]);
    run_for(3);
    assert_no_conflict();
}
END_TEST

START_TEST(an_order_through_a_third_system_settles_it)
{
    add_system("a", gain_mass);
    add_system("c", gain_mass);
    tw_register_system(
        host, TW_DESC(tw_system_desc, .name = "b", .run = move_right, .after = "a", .before = "c"));
    run_for(2);
    assert_no_conflict();
}
END_TEST

START_TEST(an_ordered_system_in_between_hides_nothing)
{
    add_system("a", gain_mass);
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "b", .run = gain_mass, .after = "a"));
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "c", .run = gain_mass, .after = "a"));
    add_system("d", gain_mass);
    run_for(1);
    ck_assert_uint_eq(tw_each_conflict(host, NULL, NULL), 4);
    assert_contains(tw_test_log(test), "\"host.a\" and \"host.d\"");
    assert_contains(tw_test_log(test), "\"host.b\" and \"host.c\"");
}
END_TEST

static void gain_mass_in_own_step(tw_context *tw, const tw_batch *batch)
{
    if (tw_step_number(tw) % 2 == (batch->data != NULL))
        gain_mass(tw, batch);
}

START_TEST(the_steps_of_one_tick_are_apart)
{
    add_system("even", gain_mass_in_own_step);
    tw_register_system(
        host, TW_DESC(tw_system_desc, .name = "odd", .run = gain_mass_in_own_step, .data = test));
    start_world(TW_DETECT_RACES);
    tw_test_require(test, tw_world_tick(tw_test_world(test), 4.5 / 60));
    ck_assert_int_eq(tw_get(host, subject, Body)->mass, 4);
    assert_no_conflict();
}
END_TEST

START_TEST(the_phases_outside_the_steps_share_their_tick)
{
    add_system("fixed", gain_mass);
    tw_system(host, "update", TW_UPDATE, NULL, gain_mass);
    tw_system(host, "late", TW_LATE, NULL, gain_mass);
    run_for(2);
    ck_assert_str_eq(only_conflict().first, "host.update");
    ck_assert_str_eq(only_conflict().second, "host.late");
}
END_TEST

static void gain_mass_on_event(tw_context *tw, const tw_events *events TW_UNUSED)
{
    gain_mass(tw, NULL);
}

START_TEST(inputs_and_frame_handlers_are_put_down_to_no_system)
{
    add_system("idle", move_right);
    add_system("grow", gain_mass);
    tw_subscribe(host, TW_INPUTS_APPLIED, gain_mass_on_event);
    run_for(1);
    tw_input(host, subject, Body, &(Body){.mass = 50});
    tw_test_step(test, 1);
    assert_no_conflict();
}
END_TEST

static void cheat(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    ((Body *)tw_read(batch, Body))->pos.y++;
}

START_TEST(a_write_through_a_read_only_term_is_found_straight_after_a_rightful_one)
{
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "cheat", .query = "Body", .run = cheat,
                                     .flags = _i ? TW_PARALLEL : 0));
    tw_subscribe(host, TW_INPUTS_APPLIED, gain_mass_on_event);
    run_for(2);

    const tw_conflict conflict = only_conflict();
    ck_assert_int_eq(conflict.kind, TW_CONFLICT_READ_ONLY);
    ck_assert_str_eq(conflict.first, "host.cheat");
    ck_assert_ptr_null(conflict.second);
    ck_assert_str_eq(conflict.subject, "Body.pos.y");
    ck_assert_uint_eq(conflict.count, 2);
}
END_TEST

static void spawn_subject(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    subject = tw_spawn_with(tw, tw_default(Body));
}

START_TEST(an_entity_that_is_still_queued_can_be_raced_for)
{
    add_system("spawn", spawn_subject);
    add_system("a", gain_mass);
    add_system("b", gain_mass);
    run_for(2);
    ck_assert_str_eq(only_conflict().first, "host.a");
}
END_TEST

static void append_to_tombstones(tw_context *tw, const tw_batch *batch)
{
    append_stop(tw, batch);
    tw_remove_many(tw, batch->entities, batch->count, Stop);
}

START_TEST(the_last_run_at_shutdown_is_apart_from_the_last_step)
{
    tw_component_with(host, Stop, TW_BUFFER | TW_CLEANUP);
    add_system("append", append_stop);
    tw_system(host, "close", TW_FIXED, "Destroyed, Stop", append_to_tombstones);
    run_for(1);
    tw_test_require(test, tw_world_shutdown(tw_test_world(test)));
    assert_no_conflict();
}
END_TEST

static void aim_camera(tw_context *tw, const tw_batch *batch)
{
    tw_set_camera(tw, &(tw_camera){.x = *(const float *)batch->data});
}

START_TEST(two_cameras_conflict_unless_they_agree)
{
    float places[] = {1, _i ? 2 : 1};

    tw_provide_mock_renderer(host, true);
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "a", .phase = TW_RENDER,
                                     .run = aim_camera, .data = &places[0]));
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "b", .phase = TW_RENDER,
                                     .run = aim_camera, .data = &places[1]));
    run_for(3);
    if (_i) {
        ck_assert_int_eq(only_conflict().kind, TW_CONFLICT_RENDERER);
        ck_assert_str_eq(only_conflict().subject, "camera");
    } else {
        assert_no_conflict();
    }
}
END_TEST

TCase *races_case(void)
{
    TCase *tests = world_case("races");

    tcase_add_loop_test(tests, a_conflict_is_reported_once_with_both_systems, 0,
                        sizeof racing / sizeof *racing);
    tcase_add_loop_test(tests,
                        repeats_other_fields_other_entities_and_unchanged_values_are_no_conflict, 0,
                        sizeof peaceful / sizeof *peaceful);
    tcase_add_test(tests, an_order_through_a_third_system_settles_it);
    tcase_add_test(tests, an_ordered_system_in_between_hides_nothing);
    tcase_add_test(tests, the_steps_of_one_tick_are_apart);
    tcase_add_test(tests, the_phases_outside_the_steps_share_their_tick);
    tcase_add_test(tests, inputs_and_frame_handlers_are_put_down_to_no_system);
    tcase_add_loop_test(
        tests, a_write_through_a_read_only_term_is_found_straight_after_a_rightful_one, 0, 2);
    tcase_add_test(tests, an_entity_that_is_still_queued_can_be_raced_for);
    tcase_add_test(tests, the_last_run_at_shutdown_is_apart_from_the_last_step);
    tcase_add_loop_test(tests, two_cameras_conflict_unless_they_agree, 0, 2);
    return tests;
}
