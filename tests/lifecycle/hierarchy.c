/* Parents and children. */
#include "lifecycle/fixture.h"

/* 0 has the children 1 and 2, and 2 has 3; 4 stands alone. */
static tw_entity family[5];

static void start_with_family(void)
{
    start();
    for (int32_t n = 0; n < 5; n++)
        family[n] = spawn_value(n);
    tw_set_parent(host, family[1], family[0]);
    tw_set_parent(host, family[2], family[0]);
    tw_set_parent(host, family[3], family[2]);
    submit();
}

static const char *children_of(tw_entity parent)
{
    for (tw_entity child = tw_first_child(host, parent); !tw_is_null(child);
         child = tw_next_sibling(host, child))
        trace("%d", tw_get(host, child, Value)->n);
    return take_trace();
}

static const char *survivors(void)
{
    for (int n = 0; n < 5; n++) {
        if (tw_alive(host, family[n]))
            trace("%d", n);
    }
    return take_trace();
}

START_TEST(children_are_in_order_of_arrival_as_of_the_last_submission)
{
    start_with_family();
    tw_set_parent(host, family[4], family[0]);
    tw_set_parent(host, family[3], family[0]);
    tw_set_parent(host, family[1], (tw_entity){0});
    ck_assert_str_eq(children_of(family[0]), "1 2");
    submit();
    ck_assert_str_eq(children_of(family[0]), "2 4 3");
    ck_assert_str_eq(children_of(family[2]), "");
    ck_assert(tw_is_null(tw_parent(host, family[1])));
    ck_assert(tw_same(tw_parent(host, family[3]), family[0]));
}
END_TEST

START_TEST(a_destroy_takes_all_descendants_in_the_same_pass)
{
    reopen_world(TW_DESC(tw_world_desc, .max_submission_iterations = 1));
    start_with_family();
    tw_destroy(host, family[0]);
    submit();
    ck_assert_str_eq(survivors(), "4");
}
END_TEST

START_TEST(destroying_a_child_leaves_its_parent_and_siblings)
{
    start_with_family();
    tw_destroy(host, family[2]);
    submit();
    ck_assert_str_eq(survivors(), "0 1 4");
    ck_assert_str_eq(children_of(family[0]), "1");
}
END_TEST

START_TEST(parents_change_before_a_destroy_whatever_the_order_of_the_calls)
{
    start_with_family();
    tw_destroy(host, family[0]);
    tw_set_parent(host, family[2], (tw_entity){0});
    tw_set_parent(host, family[4], family[1]);
    submit();
    ck_assert_str_eq(survivors(), "2 3");
}
END_TEST

START_TEST(a_descendant_destroyed_on_its_own_too_is_reported_once)
{
    start_with_family();
    watch(TW_REMOVED, "Value", "gone");
    tw_destroy(host, family[2]);
    tw_destroy(host, family[3]);
    submit();
    expect_trace("gone:2 gone:3");
}
END_TEST

START_TEST(a_whole_query_destroy_takes_descendants_that_do_not_match)
{
    start_with_family();
    tw_add_tag(host, family[2], Enemy);
    submit();
    tw_destroy_all(host, tw_query_new(host, "Enemy"));
    submit();
    ck_assert_str_eq(survivors(), "0 1 4");
}
END_TEST

START_TEST(a_tombstone_leaves_the_hierarchy)
{
    start_with_family();
    tw_add_tag(host, family[2], Lease);
    tw_destroy(host, family[2]);
    submit();
    ck_assert(tw_exists(host, family[2]) && !tw_exists(host, family[3]));
    ck_assert(tw_is_null(tw_parent(host, family[2])));
    ck_assert_str_eq(children_of(family[0]), "1");
}
END_TEST

START_TEST(a_cycle_is_refused_with_an_error_in_the_log)
{
    start_with_family();
    tw_set_parent(host, family[0], family[3]);
    tw_set_parent(host, family[4], family[4]);
    submit();
    assert_contains(logged(), "cycle");
    ck_assert(tw_is_null(tw_parent(host, family[0])) && tw_is_null(tw_parent(host, family[4])));
}
END_TEST

START_TEST(a_cycle_fails_a_strict_run)
{
    reopen_world(TW_DESC(tw_world_desc, .flags = TW_STRICT));
    start_with_family();
    tw_set_parent(host, family[0], family[3]);
    ck_assert_int_ne(tw_submit(host), TW_OK);
    expect_failure("cycle");
}
END_TEST

START_TEST(the_global_entity_cannot_be_given_a_parent_to_die_with)
{
    start_with_family();
    tw_set_parent(host, tw_global(host), family[4]);
    tw_destroy(host, family[4]);
    tw_submit(host);
    expect_failure("tw_set_parent", "global");
    ck_assert_int_eq(tw_singleton(host, Weather)->wind, 3);
}
END_TEST

enum { DEPTH = 100000 };
static tw_entity chain[DEPTH];

static void link_and_destroy_chain(bool from_the_root)
{
    start();
    tw_spawn_many(host, DEPTH, chain, tw_default(Value));
    for (size_t i = 1; i < DEPTH; i++) {
        const size_t child = from_the_root ? i : DEPTH - i;

        tw_set_parent(host, chain[child], chain[child - 1]);
    }
    submit();
    tw_set_parent(host, chain[0], chain[DEPTH - 1]);
    tw_destroy(host, chain[1]);
    submit();
    ck_assert_uint_eq(tw_entity_count(host), 1);
}

START_TEST(a_chain_100000_deep_linked_from_the_root_needs_no_deep_stack)
{
    link_and_destroy_chain(true);
}
END_TEST

START_TEST(a_chain_100000_deep_linked_from_the_leaf_needs_no_deep_stack)
{
    link_and_destroy_chain(false);
}
END_TEST

TCase *hierarchy_cases(void)
{
    TCase *cases = world_case("hierarchy");

    tcase_add_test(cases, children_are_in_order_of_arrival_as_of_the_last_submission);
    tcase_add_test(cases, a_destroy_takes_all_descendants_in_the_same_pass);
    tcase_add_test(cases, destroying_a_child_leaves_its_parent_and_siblings);
    tcase_add_test(cases, parents_change_before_a_destroy_whatever_the_order_of_the_calls);
    tcase_add_test(cases, a_descendant_destroyed_on_its_own_too_is_reported_once);
    tcase_add_test(cases, a_whole_query_destroy_takes_descendants_that_do_not_match);
    tcase_add_test(cases, a_tombstone_leaves_the_hierarchy);
    tcase_add_test(cases, a_cycle_is_refused_with_an_error_in_the_log);
    tcase_add_test(cases, a_cycle_fails_a_strict_run);
    tcase_add_test(cases, the_global_entity_cannot_be_given_a_parent_to_die_with);
    tcase_add_test(cases, a_chain_100000_deep_linked_from_the_root_needs_no_deep_stack);
    tcase_add_test(cases, a_chain_100000_deep_linked_from_the_leaf_needs_no_deep_stack);
    return cases;
}
