#include "diagnose/aids.h"

enum { HISTORY_SIZE = 1024 };

/* Appends a line such as "0 +Marked host.mark". */
static void describe(tw_context *tw TW_UNUSED, const tw_change *change, void *data)
{
    static const char *const kinds[] = {"", "spawn", "+", "-", "destroy"};
    FILE *stream = data;

    fprintf(stream, "%d %s%s", (int)change->tick, kinds[change->kind],
            change->component ? change->component : "");
    for (size_t i = 0; i < change->chain_length; i++)
        fprintf(stream, " %s", change->chain[i].author);
    fputs("\n", stream);
}

static const char *history_of(tw_entity entity)
{
    static char text[HISTORY_SIZE];
    FILE *stream = fmemopen(text, sizeof text, "w");

    text[0] = '\0';
    tw_each_change(host, entity, describe, stream);
    fclose(stream);
    return text;
}

static void mark_subject(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_add_type(tw, subject, TW_TYPE_OF(Marked), NULL, "mark.c:7");
}

static void link_subject(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_add(tw, subject, Link, NULL);
}

static void observe_added(const char *name, const char *scope, tw_batch_fn *handler)
{
    tw_register_observer(host, TW_DESC(tw_observer_desc, .name = name, .event = TW_ADDED,
                                       .scope = scope, .handler = handler));
}

START_TEST(a_history_has_each_change_with_its_chain_of_observers)
{
    add_system("mark", mark_subject);
    observe_added("link", "Marked", link_subject);
    observe_added("kill", "Link", destroy_subject);
    start_world(TW_KEEP_JOURNAL);
    tw_spawn(host);
    tw_test_step(test, 1);
    assert_contains(history_of(subject), "0 spawn host\n0 +Awake host\n0 +Body host\n0 +Stop host\n"
                                         "0 +Marked host.mark\n0 +Link host.link host.mark\n"
                                         "0 -Awake host.kill host.link host.mark\n");
    assert_contains(history_of(subject), "0 destroy host.kill host.link host.mark\n");
    ck_assert_uint_eq(tw_each_change(host, tw_null(), NULL, NULL),
                      tw_each_change(host, subject, NULL, NULL) + 1);
}
END_TEST

static void keep_origin(tw_context *tw TW_UNUSED, const tw_change *change, void *data)
{
    *(tw_origin *)data = change->chain[0];
}

START_TEST(a_change_has_its_plugin_and_site)
{
    tw_origin origin = {0};

    add_system("mark", mark_subject);
    start_world(TW_KEEP_JOURNAL);
    tw_test_step(test, 1);
    tw_each_change(host, subject, keep_origin, &origin);
    ck_assert_str_eq(origin.plugin, "host");
    ck_assert_str_eq(origin.site, "mark.c:7");
}
END_TEST

START_TEST(the_journal_keeps_only_the_newest)
{
    start_world(0);
    ck_assert_str_eq(history_of(tw_null()), "");
    tw_test_require(test, tw_set_journal_capacity(host, 3));
    for (int tick = 0; tick < 8; tick++) {
        tw_spawn(host);
        tw_test_step(test, 1);
    }
    ck_assert_str_eq(history_of(tw_null()), "5 spawn host\n6 spawn host\n7 spawn host\n");
    tw_test_require(test, tw_set_journal_capacity(host, 2));
    ck_assert_str_eq(history_of(tw_null()), "6 spawn host\n7 spawn host\n");
}
END_TEST

START_TEST(errors_about_a_dead_handle_name_its_destroyer)
{
    static const char explanation[] = "; it was destroyed in tick 0 by system \"host.reap\"";

    add_system("reap", destroy_subject);
    start_world(TW_KEEP_JOURNAL);
    tw_test_step(test, 3);
    ck_assert_int_eq(tw_set_name(host, subject, "late"), TW_FAILED);
    assert_contains(tw_error(host), explanation);
    ck_assert(tw_is_null(tw_clone(host, subject)));
    assert_contains(tw_error(host), "cannot clone");
    assert_contains(tw_error(host), explanation);
}
END_TEST

START_TEST(a_restore_forgets_the_changes_that_it_takes_back)
{
    add_system("reap", destroy_subject);
    start_world(TW_KEEP_JOURNAL);

    tw_snapshot *snapshot = tw_snapshot_new(host);
    tw_test_require(test, tw_take_snapshot(host, snapshot, 0));
    tw_test_step(test, 2);
    assert_contains(history_of(subject), "destroy");
    tw_test_require(test, tw_restore_snapshot(host, snapshot, 0));
    ck_assert_str_eq(history_of(subject),
                     "0 spawn host\n0 +Awake host\n0 +Body host\n0 +Stop host\n");
}
END_TEST

static void spawn_in_visit(tw_context *tw, const tw_change *change TW_UNUSED, void *data TW_UNUSED)
{
    tw_spawn(tw);
}

START_TEST(a_visitor_may_change_nothing)
{
    tw_test *own = tw_test_open(NULL);
    tw_context *tw = tw_test_start(own);

    tw_test_require(own, tw_diagnose(tw, TW_KEEP_JOURNAL));
    tw_spawn(tw);
    tw_test_step(own, 1);
    tw_each_change(tw, tw_null(), spawn_in_visit, NULL);
    ck_assert_int_eq(tw_world_step(tw_test_world(own)), TW_MISUSE);
    assert_contains(tw_error(tw), "a visitor");
    tw_test_discard(own);
}
END_TEST

TCase *journal_case(void)
{
    TCase *tests = world_case("journal");

    tcase_add_test(tests, a_history_has_each_change_with_its_chain_of_observers);
    tcase_add_test(tests, a_change_has_its_plugin_and_site);
    tcase_add_test(tests, the_journal_keeps_only_the_newest);
    tcase_add_test(tests, errors_about_a_dead_handle_name_its_destroyer);
    tcase_add_test(tests, a_restore_forgets_the_changes_that_it_takes_back);
    tcase_add_test(tests, a_visitor_may_change_nothing);
    return tests;
}
