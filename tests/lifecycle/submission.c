/* Handles, names, queued changes and their net effect. */
#include "lifecycle/fixture.h"

#include <string.h>

/* Starts the world with one submitted entity, then watches every entity. */
static tw_entity start_with_one(void)
{
    start();
    const tw_entity entity = spawn_value(1);

    submit();
    watch_all(NULL);
    return entity;
}

START_TEST(the_zero_handle_is_null_and_nothing)
{
    const tw_entity none = {0};
    const tw_entity wild = {4000000, 1};

    ck_assert(!tw_is_null(start_with_one()));
    ck_assert(tw_is_null(none));
    ck_assert(!tw_exists(host, none) && !tw_alive(host, none) && !tw_exists(host, wild));
    ck_assert_ptr_null(tw_get(host, none, Value));
    ck_assert_ptr_null(tw_get(host, wild, Value));
    ck_assert(!tw_destroy(host, none) && !tw_destroy(host, wild));
}
END_TEST

START_TEST(a_stale_handle_does_not_see_the_next_tenant_of_its_slot)
{
    const tw_entity old = start_with_one();

    tw_destroy(host, old);
    submit();
    const tw_entity young = spawn_value(2);

    submit();
    ck_assert_uint_eq(young.index, old.index);
    ck_assert(!tw_exists(host, old) && !tw_has(host, old, Value));
    ck_assert(!tw_set(host, old, Value, &(Value){3}) && !tw_destroy(host, old));
    ck_assert_ptr_null(tw_archetype_of(host, old));
    ck_assert_int_eq(tw_get(host, young, Value)->n, 2);
}
END_TEST

START_TEST(a_spawn_exists_at_once_and_queries_see_it_after_the_submission)
{
    start();
    const tw_entity entity = spawn_value(1);

    ck_assert(tw_exists(host, entity) && tw_alive(host, entity));
    tw_edit(host, entity, Value)->n++;
    tw_add_tag(host, entity, Enemy);
    ck_assert_uint_eq(count_of("Value") + tw_entity_count(host), 0);
    submit();
    ck_assert_uint_eq(count_of("Value, Enemy"), 1);
    ck_assert_uint_eq(tw_entity_count(host), 1);
    ck_assert_int_eq(tw_get(host, entity, Value)->n, 2);
}
END_TEST

START_TEST(a_spawn_made_during_init_is_submitted_at_the_start)
{
    watch_all("Value");
    spawn_value(1);
    start();
    expect_trace("added:1");
}
END_TEST

START_TEST(pointers_last_until_the_next_submission)
{
    const tw_entity settled = start_with_one();
    const tw_entity queued = spawn_value(2);
    Value *first = tw_edit(host, settled, Value);
    Value *second = tw_edit(host, queued, Value);

    for (int32_t n = 0; n < 5000; n++)
        spawn_value(n);
    tw_spawn_many(host, 5000, NULL, tw_default(Value));
    first->n = -1;
    second->n = -2;
    submit();
    ck_assert_int_eq(tw_get(host, settled, Value)->n, -1);
    ck_assert_int_eq(tw_get(host, queued, Value)->n, -2);
}
END_TEST

START_TEST(changes_wait_for_the_submission)
{
    const tw_entity entity = start_with_one();

    tw_add_tag(host, entity, Enemy);
    tw_remove(host, entity, Value);
    ck_assert(tw_has(host, entity, Value) && !tw_has(host, entity, Enemy));
    submit();
    ck_assert(!tw_has(host, entity, Value) && tw_has(host, entity, Enemy));
}
END_TEST

START_TEST(destroy_says_whether_it_was_the_first_request)
{
    const tw_entity entity = start_with_one();
    const tw_entity other = spawn_value(2);

    ck_assert(tw_destroy(host, entity));
    ck_assert(!tw_destroy(host, entity));
    ck_assert(tw_alive(host, entity));
    ck_assert_uint_eq(tw_destroy_many(host, ((tw_entity[]){entity, other, other}), 3), 1);
    ck_assert_uint_eq(tw_destroy_all(host, tw_query_new(host, "Value")), 0);
    submit();
    ck_assert(!tw_destroy(host, entity));
    expect_trace("removed:1");
}
END_TEST

static void spawn_and_submit(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_spawn_with(tw, tw_default(Enemy));
    ck_assert_int_eq(tw_submit(tw), TW_OK);
    trace("%zu", tw_find_all(tw, "Enemy", NULL, 0));
}

START_TEST(a_system_without_a_query_may_submit_by_hand)
{
    tw_system(host, "seed", TW_FIXED, NULL, spawn_and_submit);
    start();
    step();
    expect_trace("1");
}
END_TEST

START_TEST(several_adds_and_removes_make_one_move)
{
    const tw_entity entity = start_with_one();

    tw_add_tag(host, entity, Enemy);
    tw_add_tag(host, entity, Ghost);
    tw_remove(host, entity, Enemy);
    tw_remove(host, entity, Mass);
    tw_add(host, entity, Mass, &(Mass){2});
    tw_add(host, entity, Mass, &(Mass){3});
    submit();
    expect_trace("moved:1");
    ck_assert_uint_eq(count_of("Ghost, !Enemy"), 1);
    ck_assert_float_eq(tw_get(host, entity, Mass)->kg, 3);
}
END_TEST

START_TEST(adding_what_it_has_replaces_a_given_value_without_an_event)
{
    const tw_entity entity = start_with_one();

    tw_add(host, entity, Value, &(Value){2});
    submit();
    tw_add(host, entity, Value, NULL);
    submit();
    ck_assert_int_eq(tw_get(host, entity, Value)->n, 2);
    expect_trace("");
}
END_TEST

START_TEST(an_add_without_a_value_gives_the_defaults)
{
    const tw_entity entity = start_with_one();

    tw_add(host, entity, Mass, NULL);
    tw_add(host, entity, Position, NULL);
    submit();
    ck_assert_float_eq(tw_get(host, entity, Mass)->kg, 1);
    ck_assert_float_eq(tw_get(host, entity, Position)->y, 0);
}
END_TEST

START_TEST(a_remove_then_a_bare_add_keeps_the_old_value)
{
    const tw_entity entity = start_with_one();

    tw_add(host, entity, Value, &(Value){5});
    tw_remove(host, entity, Value);
    tw_add(host, entity, Value, NULL);
    submit();
    ck_assert_int_eq(tw_get(host, entity, Value)->n, 1);
    expect_trace("");
}
END_TEST

START_TEST(a_bare_add_keeps_a_value_given_before_it)
{
    const tw_entity entity = start_with_one();

    tw_add(host, entity, Mass, &(Mass){5});
    tw_add(host, entity, Mass, NULL);
    submit();
    ck_assert_float_eq(tw_get(host, entity, Mass)->kg, 5);
}
END_TEST

START_TEST(removing_what_it_lacks_and_destroying_twice_do_nothing_even_when_strict)
{
    reopen_world(TW_DESC(tw_world_desc, .flags = TW_STRICT));
    const tw_entity entity = start_with_one();

    tw_remove(host, entity, Enemy);
    submit();
    tw_destroy(host, entity);
    submit();
    tw_destroy(host, entity);
    submit();
    expect_trace("removed:1");
}
END_TEST

START_TEST(destroy_wins_and_observers_see_the_entity_as_it_was)
{
    const tw_entity entity = start_with_one();
    const tw_archetype *before = tw_archetype_of(host, entity);

    tw_add(host, entity, Value, &(Value){2});
    tw_destroy(host, entity);
    tw_add_tag(host, entity, Enemy);
    tw_remove(host, entity, Value);
    submit();
    expect_trace("removed:1");
    ck_assert_ptr_eq(last_batch.before, before);
    ck_assert(!tw_exists(host, entity));
}
END_TEST

START_TEST(a_spawn_then_a_destroy_fires_nothing_and_releases_its_values)
{
    start_with_one();
    const tw_entity entity = tw_spawn_with(host, tw_value(Owned, &(Owned){4}));

    ck_assert(tw_destroy(host, entity));
    submit();
    expect_trace("release:4");
    ck_assert(!tw_exists(host, entity));
}
END_TEST

START_TEST(a_command_on_a_dead_handle_is_dropped)
{
    const tw_entity entity = start_with_one();

    tw_destroy(host, entity);
    submit();
    spawn_value(2);
    tw_add(host, entity, Owned, &(Owned){4});
    tw_remove(host, entity, Value);
    submit();
    ck_assert_uint_eq(count_of("Value, !Owned"), 1);
    assert_contains(take_trace(), "release:4");
}
END_TEST

static tw_entity victim;

static void poke(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_add_tag(tw, victim, Enemy);
}

START_TEST(a_command_on_a_dead_handle_fails_a_strict_run_naming_its_author_and_line)
{
    reopen_world(TW_DESC(tw_world_desc, .flags = TW_STRICT));
    tw_system(host, "poke", TW_FIXED, NULL, poke);
    victim = start_with_one();
    tw_destroy(host, victim);
    ck_assert_int_ne(tw_world_step(world), TW_OK);
    expect_failure("host.poke");
#ifndef NDEBUG
    expect_failure("submission.c:");
#endif
}
END_TEST

static tw_context *other_context;

static tw_status keep_context(tw_context *tw)
{
    other_context = tw;
    return TW_OK;
}

START_TEST(commands_of_several_plugins_keep_their_order)
{
    add_plugin("other", keep_context);
    const tw_entity entity = start_with_one();

    tw_add(host, entity, Mass, &(Mass){2});
    tw_add(other_context, entity, Mass, &(Mass){3});
    tw_add_tag(other_context, entity, Enemy);
    tw_remove(host, entity, Enemy);
    submit();
    ck_assert_float_eq(tw_get(host, entity, Mass)->kg, 3);
    ck_assert(!tw_has(host, entity, Enemy));
}
END_TEST

START_TEST(a_whole_query_command_takes_those_that_match_when_it_is_queued)
{
    start();
    const tw_entity lit = tw_spawn_with(host, tw_default(Light));
    const tw_entity dark = tw_spawn_with(host, tw_default(Light));

    submit();
    tw_enable(host, dark, Light, false);
    tw_spawn_with(host, tw_default(Light));
    tw_add_all(host, tw_query_new(host, "Light"), Mass, &(Mass){2});
    tw_enable(host, dark, Light, true);
    submit();
    ck_assert_uint_eq(count_of("Mass"), 1);
    ck_assert_float_eq(tw_get(host, lit, Mass)->kg, 2);
}
END_TEST

START_TEST(get_many_zeroes_what_is_missing)
{
    const tw_entity entities[] = {start_with_one(), tw_spawn(host), {0}, spawn_value(4)};
    Value values[4] = {{9}, {9}, {9}, {9}};
    bool found[4];

    ck_assert_uint_eq(tw_get_many(host, entities, 4, Value, values, found), 2);
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): every byte is set */
    ck_assert_mem_eq(values, ((Value[]){{1}, {0}, {0}, {4}}), sizeof values);
    ck_assert_mem_eq(found, ((bool[]){true, false, false, true}), sizeof found);
}
END_TEST

static void count_down(tw_context *tw, const tw_batch *batch)
{
    const int32_t left = tw_read(batch, Value)[0].n - 1;

    if (left > 0)
        tw_spawn_with(tw, tw_value(Value, &(Value){left}));
}

static tw_status cascade(int32_t passes)
{
    tw_register_observer(host, TW_DESC(tw_observer_desc, .event = TW_ADDED, .scope = "Value",
                                       .handler = count_down, .name = "countdown"));
    start();
    spawn_value(passes);
    return tw_submit(host);
}

START_TEST(exactly_ten_passes_are_fine)
{
    ck_assert_int_eq(cascade(10), TW_OK);
    ck_assert_uint_eq(tw_entity_count(host), 10);
}
END_TEST

START_TEST(an_eleventh_pass_is_a_circular_submission_and_the_world_stays_consistent)
{
    ck_assert_int_eq(cascade(11), TW_FAILED);
    expect_failure("possible circular submission", "countdown");
    ck_assert_uint_eq(tw_entity_count(host), 10);
    ck_assert_uint_eq(count_of("Value"), 10);
}
END_TEST

START_TEST(the_cap_on_passes_is_a_setting)
{
    reopen_world(TW_DESC(tw_world_desc, .max_submission_iterations = 30));
    ck_assert_int_eq(cascade(30), TW_OK);
    spawn_value(31);
    ck_assert_int_eq(tw_submit(host), TW_FAILED);
    expect_failure("possible circular submission");
}
END_TEST

static void hide(tw_context *tw, const tw_batch *batch)
{
    tw_add_tag(tw, batch->entities[0], Hidden);
}

static void reveal(tw_context *tw, const tw_batch *batch)
{
    tw_remove(tw, batch->entities[0], Hidden);
}

START_TEST(a_circular_submission_names_each_observer_in_the_loop_and_no_other)
{
    tw_register_observer(host, TW_DESC(tw_observer_desc, .event = TW_ADDED,
                                       .scope = "Value, !Hidden", .handler = hide, .name = "ping"));
    tw_register_observer(host, TW_DESC(tw_observer_desc, .event = TW_ADDED, .scope = "Hidden",
                                       .handler = reveal, .name = "pong"));
    tw_register_observer(host, TW_DESC(tw_observer_desc, .event = TW_MOVED, .handler = record_enter,
                                       .name = "bystander"));
    start();
    spawn_value(1);
    ck_assert_int_eq(tw_submit(host), TW_FAILED);
    expect_failure("possible circular submission", "ping", "pong");
    ck_assert_ptr_null(strstr(tw_error(host), "bystander"));
}
END_TEST

START_TEST(a_name_is_copied_and_can_be_changed_or_taken_away)
{
    const tw_entity entity = start_with_one();
    char name[] = "pike";

    ck_assert_int_eq(tw_set_name(host, entity, name), TW_OK);
    name[0] = 'b';
    ck_assert_str_eq(tw_name(host, entity), "pike");
    tw_set_name(host, entity, tw_name(host, entity) + 1);
    ck_assert(tw_is_null(tw_find(host, "pike")) && tw_same(tw_find(host, "ike"), entity));
    tw_set_name(host, entity, "");
    ck_assert_ptr_null(tw_name(host, entity));
    ck_assert(tw_is_null(tw_find(host, "ike")));
}
END_TEST

START_TEST(a_shared_name_finds_its_longest_living_holder)
{
    const tw_entity older = start_with_one();
    const tw_entity younger = tw_spawn_with(host, tw_default(Slot));

    tw_set_name(host, younger, "carp");
    tw_set_name(host, older, "carp");
    ck_assert(tw_same(tw_find(host, "carp"), younger));
    tw_destroy(host, younger);
    submit();
    ck_assert(tw_same(tw_find(host, "carp"), older));
    ck_assert_ptr_null(tw_name(host, younger));
}
END_TEST

static void trace_dropped(tw_context *tw TW_UNUSED, const tw_leak *leak, void *data TW_UNUSED)
{
    if (leak->kind == TW_LEAK_DROPPED)
        trace("%s:%d", leak->subject, (int)leak->count);
}

START_TEST(dropped_commands_are_counted_against_their_author)
{
    tw_system(host, "poke", TW_FIXED, NULL, poke);
    start();
    victim = tw_spawn(host);
    tw_destroy(host, victim);
    step();
    step();
    tw_each_leak(host, 0, trace_dropped, NULL);
    expect_trace("host.poke:2");
}
END_TEST

TCase *submission_cases(void)
{
    TCase *cases = world_case("submission");

    tcase_add_test(cases, the_zero_handle_is_null_and_nothing);
    tcase_add_test(cases, a_stale_handle_does_not_see_the_next_tenant_of_its_slot);
    tcase_add_test(cases, a_spawn_exists_at_once_and_queries_see_it_after_the_submission);
    tcase_add_test(cases, a_spawn_made_during_init_is_submitted_at_the_start);
    tcase_add_test(cases, pointers_last_until_the_next_submission);
    tcase_add_test(cases, changes_wait_for_the_submission);
    tcase_add_test(cases, destroy_says_whether_it_was_the_first_request);
    tcase_add_test(cases, a_system_without_a_query_may_submit_by_hand);
    tcase_add_test(cases, several_adds_and_removes_make_one_move);
    tcase_add_test(cases, adding_what_it_has_replaces_a_given_value_without_an_event);
    tcase_add_test(cases, an_add_without_a_value_gives_the_defaults);
    tcase_add_test(cases, a_remove_then_a_bare_add_keeps_the_old_value);
    tcase_add_test(cases, a_bare_add_keeps_a_value_given_before_it);
    tcase_add_test(cases, removing_what_it_lacks_and_destroying_twice_do_nothing_even_when_strict);
    tcase_add_test(cases, destroy_wins_and_observers_see_the_entity_as_it_was);
    tcase_add_test(cases, a_spawn_then_a_destroy_fires_nothing_and_releases_its_values);
    tcase_add_test(cases, a_command_on_a_dead_handle_is_dropped);
    tcase_add_test(cases, a_command_on_a_dead_handle_fails_a_strict_run_naming_its_author_and_line);
    tcase_add_test(cases, commands_of_several_plugins_keep_their_order);
    tcase_add_test(cases, a_whole_query_command_takes_those_that_match_when_it_is_queued);
    tcase_add_test(cases, get_many_zeroes_what_is_missing);
    tcase_add_test(cases, exactly_ten_passes_are_fine);
    tcase_add_test(cases, an_eleventh_pass_is_a_circular_submission_and_the_world_stays_consistent);
    tcase_add_test(cases, the_cap_on_passes_is_a_setting);
    tcase_add_test(cases, a_circular_submission_names_each_observer_in_the_loop_and_no_other);
    tcase_add_test(cases, a_name_is_copied_and_can_be_changed_or_taken_away);
    tcase_add_test(cases, a_shared_name_finds_its_longest_living_holder);
    tcase_add_test(cases, dropped_commands_are_counted_against_their_author);
    return cases;
}
