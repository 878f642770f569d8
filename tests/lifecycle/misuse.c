/* Calls that break their contract are named, do no harm, and stop the run. */
#include "lifecycle/fixture.h"

#include <string.h>

typedef struct {
    int32_t n;
} Stranger;
TW_TYPE(Stranger, n);

static tw_batch_fn *culprit;

static tw_status add_culprit(tw_context *tw)
{
    return tw_system(tw, "swim", TW_FIXED, "Value, Enemy, Item", culprit);
}

/* Runs `run` as the system "fish.swim" over 1,000 entities, and expects the step to fail. */
static tw_entity misbehave(tw_batch_fn *run)
{
    culprit = run;
    add_plugin("fish", add_culprit);
    start();
    const tw_entity first = tw_spawn_with(host, tw_value(Value, &(Value){7}), tw_default(Enemy),
                                          tw_default(Item), tw_default(Mass));

    tw_spawn_many(host, 999, NULL, tw_default(Value), tw_default(Enemy), tw_default(Item),
                  tw_default(Mass));
    ck_assert_int_ne(tw_world_step(world), TW_OK);
    return first;
}

static void write_value(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    Value *value = tw_write(batch, Value);
    int32_t sum = 0;

    for (size_t row = 0; row < batch->count; row++) {
        sum += value[row].n;
        value[row].n = 99;
    }
    trace("sum:%d", sum);
}

START_TEST(a_write_without_mut_gets_zeroed_scratch_and_stops_the_run)
{
    const tw_entity first = misbehave(write_value);

    expect_failure("fish.swim", "tw_write", "Value", "mut");
    expect_trace("sum:0");
    assert_contains(logged(), "tw_write");
    ck_assert_int_eq(tw_get(host, first, Value)->n, 7);
}
END_TEST

static void read_mass(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    trace("kg:%g", (double)tw_read(batch, Mass)[batch->count - 1].kg);
}

START_TEST(reading_a_type_outside_the_query_is_misuse)
{
    misbehave(read_mass);
    expect_failure("fish.swim", "tw_read", "Mass");
    expect_trace("kg:0");
}
END_TEST

static void read_tag(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    tw_read_type(batch, TW_TYPE_OF(Enemy));
}

START_TEST(reading_a_tag_is_misuse)
{
    misbehave(read_tag);
    expect_failure("fish.swim", "Enemy", "tag");
}
END_TEST

static void read_buffer_as_column(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    tw_read_type(batch, TW_TYPE_OF(Item));
}

START_TEST(reading_a_buffer_as_a_column_is_misuse)
{
    misbehave(read_buffer_as_column);
    expect_failure("fish.swim", "Item", "buffer");
}
END_TEST

static void read_past_the_batch(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    size_t count = 5;

    tw_read_buffer_type(batch, batch->count, TW_TYPE_OF(Item), &count);
    trace("%zu", count);
}

START_TEST(a_buffer_row_past_the_batch_is_misuse)
{
    misbehave(read_past_the_batch);
    expect_failure("fish.swim", "tw_read_buffer", "row");
    expect_trace("0");
}
END_TEST

static void submit_inside(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    trace("%d", tw_submit(tw) == TW_MISUSE);
}

START_TEST(a_submit_inside_a_systems_iteration_is_misuse)
{
    misbehave(submit_inside);
    expect_failure("fish.swim", "tw_submit");
    expect_trace("1");
}
END_TEST

START_TEST(a_submit_inside_a_query_iteration_is_misuse)
{
    start();
    spawn_value(1);
    submit();
    const tw_batch *batch = tw_first(host, tw_query_new(host, "Value"));

    ck_assert_int_eq(tw_submit(host), TW_MISUSE);
    tw_stop(batch);
    expect_failure("tw_submit", "iterat");
}
END_TEST

START_TEST(a_submit_inside_a_submission_is_misuse)
{
    tw_observe(host, TW_ADDED, "Value", submit_inside);
    start();
    spawn_value(1);
    ck_assert_int_ne(tw_submit(host), TW_OK);
    expect_failure("tw_submit");
    expect_trace("1");
}
END_TEST

START_TEST(a_submit_during_init_is_misuse)
{
    ck_assert_int_eq(tw_submit(host), TW_MISUSE);
    expect_failure("tw_submit", "not running");
}
END_TEST

static void register_type_late(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    trace("%u", tw_component(tw, Stranger));
}

START_TEST(a_type_registered_after_init_is_misuse)
{
    misbehave(register_type_late);
    expect_failure("fish.swim", "init");
    expect_trace("0");
}
END_TEST

static void register_system_late(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_system(tw, "late", TW_FIXED, NULL, record);
}

START_TEST(a_system_registered_after_init_is_misuse)
{
    misbehave(register_system_late);
    expect_failure("fish.swim", "system", "init");
}
END_TEST

static void add_stranger(tw_context *tw, const tw_batch *batch)
{
    tw_add(tw, batch->entities[0], Stranger, &(Stranger){1});
}

START_TEST(an_unregistered_type_is_misuse)
{
    misbehave(add_stranger);
    expect_failure("fish.swim", "tw_add", "Stranger");
}
END_TEST

START_TEST(a_descriptor_with_a_known_name_and_another_layout_is_misuse)
{
    static tw_type impostor;

    impostor = *TW_TYPE_OF(Position);
    impostor.name = "Value";
    start();
    tw_add_type(host, tw_spawn(host), &impostor, &(Position){1, 2}, NULL);
    expect_failure("Value");
}
END_TEST

static void give_up(tw_context *tw, const tw_batch *batch)
{
    tw_fail(tw, "no water for %zu fish", batch->count);
    trace("returned");
}

START_TEST(a_system_can_fail_the_run)
{
    misbehave(give_up);
    expect_failure("no water for 1000 fish");
    expect_trace("returned");
}
END_TEST

START_TEST(an_observer_can_fail_the_run)
{
    tw_observe(host, TW_ADDED, "Value", give_up);
    start();
    spawn_value(1);
    ck_assert_int_eq(tw_submit(host), TW_FAILED);
    expect_failure("no water for 1 fish");
}
END_TEST

START_TEST(switching_a_plain_component_is_misuse)
{
    start();
    ck_assert(!tw_enable(host, spawn_value(1), Value, false));
    expect_failure("tw_enable", "Value");
}
END_TEST

START_TEST(getting_a_buffer_as_a_value_is_misuse)
{
    start();
    tw_get_type(host, tw_spawn_with(host, tw_default(Item)), TW_TYPE_OF(Item));
    expect_failure("tw_get", "Item");
}
END_TEST

START_TEST(appending_to_a_plain_component_is_misuse)
{
    start();
    ck_assert(!tw_append(host, spawn_value(1), Value, &(Value){2}));
    expect_failure("tw_append", "Value");
}
END_TEST

START_TEST(sharing_an_owned_value_over_a_query_is_misuse)
{
    start();
    tw_add_all(host, tw_query_new(host, "Value"), Owned, &(Owned){1});
    expect_failure("Owned");
}
END_TEST

START_TEST(adding_the_tombstone_tag_by_hand_is_misuse)
{
    start();
    tw_add_tag(host, spawn_value(1), Destroyed);
    expect_failure("Destroyed");
}
END_TEST

START_TEST(freeing_a_query_that_is_being_iterated_is_misuse)
{
    start();
    spawn_value(1);
    submit();
    tw_query *query = tw_query_new(host, "Value");
    const tw_batch *batch = tw_first(host, query);

    tw_query_free(host, query);
    ck_assert_ptr_null(tw_next(batch));
    expect_failure("tw_query_free");
}
END_TEST

START_TEST(a_bad_look_up_is_misuse)
{
    start();
    ck_assert_uint_eq(count_of("Enemy, Valeu"), 0);
    expect_failure("tw_find_all", "Valeu");
}
END_TEST

START_TEST(a_scope_with_a_changed_term_is_refused)
{
    start();
    ck_assert_uint_eq(watch(TW_ADDED, "changed Value", "never").id, 0);
    expect_failure("changed");
}
END_TEST

START_TEST(a_scope_with_an_unknown_name_fails_the_load)
{
    watch(TW_ADDED, "Valeu", "never");
    ck_assert_int_eq(tw_world_start(world), TW_BAD_INPUT);
    expect_failure("Valeu");
}
END_TEST

START_TEST(a_descriptor_without_its_size_is_refused)
{
    ck_assert_uint_eq(
        tw_register_component(host, &(tw_component_desc){.type = TW_TYPE_OF(Stranger)}), 0);
    expect_failure("size");
}
END_TEST

TCase *misuse_cases(void)
{
    TCase *cases = world_case("misuse");

    tcase_add_test(cases, a_write_without_mut_gets_zeroed_scratch_and_stops_the_run);
    tcase_add_test(cases, reading_a_type_outside_the_query_is_misuse);
    tcase_add_test(cases, reading_a_tag_is_misuse);
    tcase_add_test(cases, reading_a_buffer_as_a_column_is_misuse);
    tcase_add_test(cases, a_buffer_row_past_the_batch_is_misuse);
    tcase_add_test(cases, a_submit_inside_a_systems_iteration_is_misuse);
    tcase_add_test(cases, a_submit_inside_a_query_iteration_is_misuse);
    tcase_add_test(cases, a_submit_inside_a_submission_is_misuse);
    tcase_add_test(cases, a_submit_during_init_is_misuse);
    tcase_add_test(cases, a_type_registered_after_init_is_misuse);
    tcase_add_test(cases, a_system_registered_after_init_is_misuse);
    tcase_add_test(cases, an_unregistered_type_is_misuse);
    tcase_add_test(cases, a_descriptor_with_a_known_name_and_another_layout_is_misuse);
    tcase_add_test(cases, a_system_can_fail_the_run);
    tcase_add_test(cases, an_observer_can_fail_the_run);
    tcase_add_test(cases, switching_a_plain_component_is_misuse);
    tcase_add_test(cases, getting_a_buffer_as_a_value_is_misuse);
    tcase_add_test(cases, appending_to_a_plain_component_is_misuse);
    tcase_add_test(cases, sharing_an_owned_value_over_a_query_is_misuse);
    tcase_add_test(cases, adding_the_tombstone_tag_by_hand_is_misuse);
    tcase_add_test(cases, freeing_a_query_that_is_being_iterated_is_misuse);
    tcase_add_test(cases, a_bad_look_up_is_misuse);
    tcase_add_test(cases, a_scope_with_a_changed_term_is_refused);
    tcase_add_test(cases, a_scope_with_an_unknown_name_fails_the_load);
    tcase_add_test(cases, a_descriptor_without_its_size_is_refused);
    return cases;
}
