/* tw_link, tw_linked and the policies. */
#include "watch/watched.h"

static tw_entity prey, hunter;

static void start_hunt(tw_link_policy policy)
{
    tw_link(host, Target, who, policy);
    start();
    prey = spawn_value(1);
    hunter = spawn_aiming(2, prey);
    submit();
    ck_assert_str_eq(aiming_at(prey), "2");
}

static void expect_policy(tw_link_policy policy, tw_entity dead)
{
    const Target *target = tw_get(host, hunter, Target);

    ck_assert(tw_alive(host, hunter) == (policy != TW_LINK_DESTROY));
    ck_assert((target != NULL) == (policy <= TW_LINK_CLEAR));
    ck_assert(!target || tw_same(target->who, policy == TW_LINK_KEEP ? dead : tw_null()));
    ck_assert_str_eq(aiming_at(dead), policy == TW_LINK_KEEP ? "2" : "");
    ck_assert_str_eq(aiming_at(tw_null()), "");
}

enum { POLICIES = TW_LINK_DESTROY + 1 };

START_TEST(the_submission_that_kills_a_target_applies_the_policy) /* each of POLICIES */
{
    start_hunt((tw_link_policy)_i);
    tw_destroy(host, prey);
    submit();
    expect_policy((tw_link_policy)_i, prey);
}
END_TEST

START_TEST(a_link_that_is_set_to_a_dead_entity_meets_the_policy) /* each of POLICIES */
{
    start_hunt((tw_link_policy)_i);

    const tw_entity dead = spawn_value(3);
    tw_destroy(host, dead);
    submit();
    ck_assert_uint_eq(spawn_value(4).index, dead.index);
    tw_set(host, hunter, Target, &(Target){dead});
    submit();
    expect_policy((tw_link_policy)_i, dead);
}
END_TEST

static void redirect(tw_context *tw, const tw_batch *batch)
{
    size_t count = 0;
    const tw_entity *holders = tw_linked(tw, Target, who, batch->entities[0], &count);

    for (size_t i = 0; i < count; i++)
        tw_add(tw, holders[i], Target, &(Target){tw_global(host)});
}

START_TEST(an_observer_of_the_death_can_point_the_links_elsewhere) /* each of POLICIES */
{
    tw_observe(host, TW_REMOVED, "Value", redirect);
    start_hunt((tw_link_policy)_i);
    tw_destroy(host, prey);
    submit();
    ck_assert_str_eq(aiming_at(tw_global(host)), "2");
}
END_TEST

static void leave_ghost(tw_context *tw, const tw_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        tw_spawn_with(tw, tw_default(Ghost));
}

START_TEST(destruction_follows_links_children_and_cycles_without_using_up_passes)
{
    enum { LENGTH = 500 };

    reopen_world(TW_DESC(tw_world_desc, .max_submission_iterations = 3));
    tw_link(host, Target, who, TW_LINK_DESTROY);
    tw_observe(host, TW_REMOVED, "Value", leave_ghost);
    start();

    const tw_entity first = spawn_aiming(0, tw_null());
    tw_entity last = first;
    for (int i = 1; i < LENGTH; i++) {
        const tw_entity next = spawn_aiming(i, i % 2 ? last : tw_null());

        if (i % 2 == 0)
            tw_set_parent(host, next, last);
        last = next;
    }
    tw_edit(host, first, Target)->who = last;
    spawn_aiming(-1, tw_null());
    submit();
    tw_destroy(host, first);
    submit();
    ck_assert_uint_eq(count_of("Value"), 1);
    ck_assert_uint_eq(count_of("Ghost"), LENGTH);
}
END_TEST

START_TEST(the_global_entity_survives_its_target)
{
    start_hunt(TW_LINK_DESTROY);
    tw_add(host, tw_global(host), Target, &(Target){prey});
    submit();
    tw_destroy(host, prey);
    submit();
    ck_assert(tw_is_null(tw_get(host, tw_global(host), Target)->who));
}
END_TEST

static void drop_first(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    tw_write_buffer(batch, 0, Holds, NULL)[0].what = tw_null();
}

START_TEST(a_buffer_links_many_to_many_and_loses_only_the_dead_items)
{
    size_t count = 0;

    tw_component_with(host, Holds, TW_BUFFER);
    tw_link(host, Holds, what, TW_LINK_REMOVE);
    tw_system(host, "drop", TW_FIXED, "mut Holds, Enemy", drop_first);
    start();

    const tw_entity gold = spawn_value(1);
    const tw_entity iron = spawn_value(2);
    const tw_entity smith = tw_spawn_with(host, tw_value(Value, &(Value){3}), tw_default(Holds));
    const tw_entity thief =
        tw_spawn_with(host, tw_value(Value, &(Value){4}), tw_default(Holds), tw_default(Enemy));
    const Holds items[] = {{gold, 1}, {iron, 2}, {gold, 3}};
    tw_append_type(host, smith, TW_TYPE_OF(Holds), items, 3);
    submit();
    tw_append_type(host, thief, TW_TYPE_OF(Holds), items, 2);
    submit();
    ck_assert_str_eq(holding(gold), "3 4");
    step();
    ck_assert_str_eq(holding(gold), "3");
    tw_destroy(host, gold);
    submit();
    ck_assert_int_eq(tw_buffer(host, smith, Holds, &count)->amount, 2);
    ck_assert_uint_eq(count, 1);
    ck_assert_str_eq(holding(iron), "3 4");
    tw_destroy(host, smith);
    submit();
    ck_assert_str_eq(holding(iron), "4");
}
END_TEST

static tw_status link_clearing(tw_context *tw)
{
    return tw_link(tw, Target, who, TW_LINK_CLEAR);
}

START_TEST(two_policies_for_one_field_are_refused)
{
    tw_link(host, Target, who, TW_LINK_KEEP);
    add_plugin("other", link_clearing);
    ck_assert_int_eq(tw_world_start(world), TW_BAD_INPUT);
    expect_failure("\"Target.who\"", "another policy");
}
END_TEST

START_TEST(only_an_entity_field_can_be_linked)
{
    tw_link(host, Cell, number, TW_LINK_KEEP);
    expect_failure("\"Cell.number\"", "not a tw_entity");
}
END_TEST

START_TEST(a_transient_link_cannot_change_the_simulation) /* flag first, and link first */
{
    tw_component_with(host, Holds, TW_BUFFER | TW_TRANSIENT);
    ck_assert_int_eq(tw_link(host, Holds, what, TW_LINK_REMOVE), TW_OK);
    tw_component_with(host, Target, _i ? 0 : TW_TRANSIENT);
    tw_link(host, Target, who, _i ? TW_LINK_REMOVE : TW_LINK_DESTROY);
    if (_i)
        tw_component_with(host, Target, TW_TRANSIENT);
    expect_failure("\"Target", "a transient link", "use TW_LINK_CLEAR");
}
END_TEST

START_TEST(an_index_is_no_link)
{
    tw_index(host, Target, who);
    start();
    ck_assert(!tw_is_link(host, TW_TYPE_OF(Target), 0, NULL));
    tw_linked(host, Target, who, tw_global(host), NULL);
    expect_failure("\"Target.who\" is not a link");
}
END_TEST

static void make_part(void)
{
    tw_component(host, tw_stable_id);
    tw_component(host, tw_ghost);
    tw_share_start(host, 0, 1);
}

static bool apply_policies(tw_doomed_fn *doomed, int *data)
{
    bool has_acted = false;

    ck_assert_int_eq(tw_apply_policies(host, &has_acted, doomed, data), TW_OK);
    return has_acted;
}

START_TEST(in_a_part_of_a_world_the_policy_waits_until_it_is_asked_for) /* each of POLICIES */
{
    make_part();
    start_hunt((tw_link_policy)_i);
    tw_destroy(host, prey);
    submit();
    expect_policy(TW_LINK_KEEP, prey);
    ck_assert(apply_policies(NULL, NULL) == (_i != TW_LINK_KEEP));
    submit();
    expect_policy((tw_link_policy)_i, prey);
    ck_assert(!apply_policies(NULL, NULL));
}
END_TEST

static void add_value(tw_context *tw, tw_entity entity, void *data)
{
    *(int *)data += tw_get(tw, entity, Value)->n;
}

START_TEST(asking_for_the_policies_follows_queued_destroys_and_shows_all_the_doomed)
{
    int sum = 0;

    make_part();
    start_hunt(TW_LINK_DESTROY);

    const tw_entity child = spawn_value(10);
    tw_set_parent(host, child, hunter);
    spawn_aiming(100, child);
    spawn_value(1000);
    submit();
    tw_destroy(host, prey);
    ck_assert(apply_policies(add_value, &sum) && tw_alive(host, hunter));
    ck_assert_int_eq(sum, 113);
    ck_assert(!apply_policies(NULL, NULL));
    submit();
    ck_assert_uint_eq(tw_entity_count(host), 1);
}
END_TEST

/* A snapshot does not keep the order in which the targets died, which must so not matter. */
START_TEST(policies_that_wait_act_alike_after_a_restore)
{
    uint64_t checksums[2];

    make_part();
    start_hunt(TW_LINK_DESTROY);

    const tw_entity other = spawn_value(3);
    tw_snapshot *snapshot = tw_snapshot_new(host);
    spawn_aiming(4, other);
    submit();
    tw_destroy(host, other);
    submit();
    tw_destroy(host, prey);
    submit();
    tw_take_snapshot(host, snapshot, 0);
    for (int i = 0; i < 2; i++) {
        ck_assert(apply_policies(NULL, NULL));
        submit();
        spawn_value(5);
        submit();
        checksums[i] = tw_checksum(host);
        ck_assert_int_eq(tw_restore_snapshot(host, snapshot, 0), TW_OK);
    }
    ck_assert_uint_eq(checksums[0], checksums[1]);
    tw_snapshot_free(host, snapshot);
}
END_TEST

TCase *links_cases(void)
{
    TCase *cases = world_case("links");

    tcase_add_loop_test(cases, the_submission_that_kills_a_target_applies_the_policy, 0, POLICIES);
    tcase_add_loop_test(cases, a_link_that_is_set_to_a_dead_entity_meets_the_policy, 0, POLICIES);
    tcase_add_loop_test(cases, an_observer_of_the_death_can_point_the_links_elsewhere, 0, POLICIES);
    tcase_add_test(cases, destruction_follows_links_children_and_cycles_without_using_up_passes);
    tcase_add_test(cases, the_global_entity_survives_its_target);
    tcase_add_test(cases, a_buffer_links_many_to_many_and_loses_only_the_dead_items);
    tcase_add_test(cases, two_policies_for_one_field_are_refused);
    tcase_add_test(cases, only_an_entity_field_can_be_linked);
    tcase_add_loop_test(cases, a_transient_link_cannot_change_the_simulation, 0, 2);
    tcase_add_test(cases, an_index_is_no_link);
    tcase_add_loop_test(cases, in_a_part_of_a_world_the_policy_waits_until_it_is_asked_for, 0,
                        POLICIES);
    tcase_add_test(cases, asking_for_the_policies_follows_queued_destroys_and_shows_all_the_doomed);
    tcase_add_test(cases, policies_that_wait_act_alike_after_a_restore);
    return cases;
}
