#include "diagnose/aids.h"

static void keep_leak(tw_context *tw TW_UNUSED, const tw_leak *leak, void *data)
{
    *(tw_leak *)data = *leak;
}

static tw_entity dead_entity(bool with_socket)
{
    const tw_entity entity = tw_spawn(host);

    if (with_socket)
        tw_add_tag(host, entity, Socket);
    tw_test_require(test, tw_submit(host));
    tw_destroy(host, entity);
    tw_test_require(test, tw_submit(host));
    return entity;
}

START_TEST(tombstones_are_counted_by_cleanup_component_with_no_aid_on)
{
    tw_leak leak = {0};

    start_world(0);

    const tw_entity first = dead_entity(true);
    dead_entity(true);
    dead_entity(false);
    ck_assert_uint_eq(tw_each_leak(host, 0, keep_leak, &leak), 1);
    ck_assert_int_eq(leak.kind, TW_LEAK_TOMBSTONES);
    ck_assert_uint_eq(leak.count, 2);
    ck_assert(tw_same(leak.dead, first));
    ck_assert_uint_eq(tw_log_leaks(host, 0), 1);
    assert_contains(tw_test_log(test), "2 tombstones kept by cleanup component Socket");
}
END_TEST

START_TEST(dead_handles_are_found_in_arrays_and_buffers)
{
    start_world(0);

    const tw_entity dead = dead_entity(false);
    tw_add(host, subject, Link, &(Link){{subject, dead}});
    tw_append(host, subject, Stop, &(Stop){.guide = dead});
    tw_append(host, subject, Stop, &(Stop){0});
    tw_append(host, subject, Stop, &(Stop){.guide = dead});
    tw_test_step(test, 1);
    ck_assert_uint_eq(tw_log_leaks(host, 0), 2);
    assert_contains(tw_test_log(test), "1 dead handle in Link.to; entity 1:1 holds entity 2:1");
    assert_contains(tw_test_log(test), "2 dead handles in Stop.guide");
}
END_TEST

START_TEST(only_what_has_lingered_counts)
{
    tw_leak leak = {0};

    start_world(TW_WATCH_LEAKS);
    dead_entity(true);
    tw_test_step(test, 15);
    ck_assert_uint_eq(tw_each_leak(host, 20, NULL, NULL), 0);
    dead_entity(true);
    tw_test_step(test, 15);
    ck_assert_uint_eq(tw_each_leak(host, 20, keep_leak, &leak), 1);
    ck_assert_uint_eq(leak.count, 1);
}
END_TEST

static void mark_subject(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_add_tag(tw, subject, Marked);
}

static void spawn_link(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_spawn_with(tw, tw_default(Link));
}

START_TEST(dropped_commands_are_counted_once_by_author)
{
    tw_leak leak = {0};

    add_system("spawn", spawn_link);
    tw_register_observer(host, TW_DESC(tw_observer_desc, .name = "mark", .event = TW_ADDED,
                                       .scope = "Link", .handler = mark_subject));
    start_world(TW_KEEP_JOURNAL);
    subject = dead_entity(false);
    tw_test_step(test, 3);
    ck_assert_uint_eq(tw_each_leak(host, 100, keep_leak, &leak), 1);
    ck_assert_int_eq(leak.kind, TW_LEAK_DROPPED);
    ck_assert_str_eq(leak.subject, "host.mark");
    ck_assert_uint_eq(leak.count, 3);
}
END_TEST

TCase *leaks_case(void)
{
    TCase *tests = world_case("leaks");

    tcase_add_test(tests, tombstones_are_counted_by_cleanup_component_with_no_aid_on);
    tcase_add_test(tests, dead_handles_are_found_in_arrays_and_buffers);
    tcase_add_test(tests, only_what_has_lingered_counts);
    tcase_add_test(tests, dropped_commands_are_counted_once_by_author);
    return tests;
}
