/* What the host tells a tool stays true through restores and reloads. */
#include "support/allocator.h"
#include "support/support.h"

#include <tickwell/testing.h>

typedef struct Ping {
    int32_t value;
} Ping;
TW_TYPE(Ping, value);
TW_SIGNAL(Rare, "rare");
TW_SIGNAL(Key, "key");
TW_TAG(Passing);

enum { PINGS_A_STEP = 300 };

static const tw_field wide_field = {.name = "wide", .kind = TW_DOUBLE, .bytes = sizeof(double)};
static const tw_type wide_ping = {.size = sizeof wide_ping,
                                  .bytes = sizeof(double),
                                  .alignment = sizeof(double),
                                  .field_count = 1,
                                  .name = "Ping",
                                  .fields = &wide_field};

static enum { FIRST_BUILD, SECOND_BUILD } build;
static tw_test *test;
static tw_context *host;
static char seen[1024];

static void ping(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    if (tw_step_number(tw) == 0)
        tw_emit(tw, Rare, NULL);
    for (int i = 0; i < PINGS_A_STEP; i++)
        tw_post(tw, Ping, &(Ping){(int32_t)tw_step_number(tw)});
}

static void press(tw_context *tw, const tw_events *events TW_UNUSED)
{
    tw_emit(tw, Key, NULL);
}

static tw_status init(tw_context *tw)
{
    if (tw_config_integer(tw, "fails", 0))
        return tw_fail(tw, "told to fail");
    if (build == SECOND_BUILD)
        return tw_register_event_type(tw, &wide_ping);
    tw_component(tw, Passing);
    tw_spawn_with(tw, tw_default(Passing));
    tw_event(tw, Ping);
    tw_event(tw, Rare);
    tw_event(tw, Key);
    tw_subscribe(tw, TW_VARIABLE_UPDATE_STARTED, press);
    return tw_system(tw, "ping", TW_FIXED, NULL, ping);
}

static void set_up(void)
{
    static const tw_plugin_desc plugin = {
        .size = sizeof plugin, .sdk_version = TW_SDK_VERSION, .name = "pinger", .init = init};

    build = FIRST_BUILD;
    test = tw_test_open(test_write_file("world.ini", "[world]\nreload = yes\n"));
    tw_test_require(test, tw_world_add_plugin(tw_test_world(test), &plugin));
    tw_test_require(test, tw_diagnose(tw_test_context(test), TW_KEEP_EVENTS | TW_TIME_SYSTEMS));
    host = tw_test_start(test);
}

static void tear_down(void)
{
    tw_test_free(test);
}

#define NOTE(...) snprintf(seen + strlen(seen), sizeof seen - strlen(seen), __VA_ARGS__)

static void note_kind(tw_context *tw TW_UNUSED, const tw_event_kind_info *info,
                      void *data TW_UNUSED)
{
    NOTE("%s %d from %d; ", info->event, (int)info->count, (int)info->since);
}

static const char *counts(void)
{
    *seen = '\0';
    tw_each_event_kind(host, note_kind, NULL);
    return seen;
}

static void note_step(tw_context *tw TW_UNUSED, const tw_event_info *info, void *data TW_UNUSED)
{
    NOTE("%d ", (int)info->step);
}

static const char *steps_of(const char *event)
{
    *seen = '\0';
    tw_each_event_named(host, event, note_step, NULL);
    return seen;
}

START_TEST(a_busy_event_does_not_push_out_a_rare_one)
{
    tw_test_step(test, 3);
    ck_assert_str_eq(counts(), "key 3 from 0; rare 1 from 0; Ping 900 from 0; ");
    ck_assert_str_eq(steps_of("rare"), "0 ");
    ck_assert_uint_eq(tw_each_event_named(host, "Ping", NULL, NULL), 64);
    ck_assert_uint_eq(tw_each_event_named(host, NULL, NULL, NULL), 256);
    ck_assert_uint_eq(tw_each_event_named(host, "absent", NULL, NULL), 0);
}
END_TEST

START_TEST(going_back_forgets_the_events_from_the_start_of_that_step)
{
    tw_test_require(test, tw_keep_steps(host, 4));
    tw_test_step(test, 10);
    tw_test_require(test, tw_rewind(host, 6));
    ck_assert_str_eq(counts(), "key 10 from 0; rare 1 from 0; Ping 3000 from 0; ");
    tw_test_require(test, tw_step_back(host, 6));
    ck_assert_str_eq(counts(), "key 7 from 0; rare 1 from 0; Ping 1800 from 0; ");
    ck_assert_str_eq(steps_of("key"), "0 1 2 3 4 5 6 ");
    ck_assert_str_eq(steps_of(NULL), "");
}
END_TEST

START_TEST(a_full_ring_keeps_its_order_through_a_step_back)
{
    tw_test_require(test, tw_keep_steps(host, 70));
    tw_test_step(test, 70);
    tw_test_require(test, tw_step_back(host, 8));
    tw_test_step(test, 2);
    ck_assert_str_eq(steps_of("key"), "6 7 8 8 9 ");
}
END_TEST

START_TEST(another_restore_forgets_later_events_and_counts_afresh)
{
    tw_snapshot *snapshot = tw_snapshot_new(host);

    tw_test_step(test, 2);
    tw_test_require(test, tw_take_snapshot(host, snapshot, 0));
    tw_test_step(test, 2);
    tw_test_require(test, tw_restore_snapshot(host, snapshot, 0));
    tw_test_step(test, 1);
    ck_assert_str_eq(steps_of("key"), "0 1 2 ");
    ck_assert_str_eq(counts(), "key 1 from 2; rare 0 from 2; Ping 300 from 2; ");
}
END_TEST

static void note_last_payloads(tw_context *tw TW_UNUSED, const tw_event_info *info,
                               void *data TW_UNUSED)
{
    if (info->number > PINGS_A_STEP)
        NOTE("%s of %zu; ", info->payload, info->payload_bytes);
}

START_TEST(payloads_outlast_a_reload_that_changes_their_layout)
{
    const double wide = 1.5;

    tw_test_step(test, 1);
    build = SECOND_BUILD;
    tw_test_require(test, tw_world_reload(tw_test_world(test), "pinger"));
    tw_emit_type(host, tw_null(), &wide_ping, &wide, NULL);
    *seen = '\0';
    tw_each_event(host, note_last_payloads, NULL);
    ck_assert_str_eq(seen, "{\"value\": 0} of 4; {\"wide\": 1.5} of 8; ");
}
END_TEST

START_TEST(the_latest_reload_is_told_whether_done_or_refused)
{
    ck_assert_ptr_null(tw_latest_reload(host));
    tw_test_step(test, 2);
    tw_test_require(test, tw_world_reload(tw_test_world(test), "pinger"));
    ck_assert_int_eq(tw_latest_reload(host)->status, TW_OK);
    ck_assert_uint_eq(tw_latest_reload(host)->step, 2);
    assert_contains(tw_latest_reload(host)->message, "\"pinger\"");

    tw_test_set(test, "pinger", "fails", "1");
    ck_assert_int_ne(tw_world_reload(tw_test_world(test), NULL), TW_OK);
    ck_assert_int_ne(tw_latest_reload(host)->status, TW_OK);
    ck_assert_uint_eq(tw_latest_reload(host)->number, 2);
    assert_contains(tw_latest_reload(host)->message, "told to fail");
}
END_TEST

static void note_archetype(tw_context *tw, const tw_archetype_info *info, void *data TW_UNUSED)
{
    tw_id id = 0;

    if (!tw_archetype_ids(info->archetype, &id, 1)) {
        NOTE("%s %zu; ", info->is_global ? "global" : "bare", info->count);
        return;
    }
    ck_assert_ptr_nonnull(tw_type_by_id(tw, id));
    NOTE("%s %zu; ", tw_type_by_id(tw, id)->name, info->count);
}

static const char *archetypes(void)
{
    *seen = '\0';
    tw_each_archetype(host, note_archetype, NULL);
    return seen;
}

START_TEST(no_archetype_has_a_type_that_a_reload_took_away)
{
    ck_assert_str_eq(archetypes(), "bare 0; global 1; Passing 1; ");
    build = SECOND_BUILD;
    tw_test_require(test, tw_world_reload(tw_test_world(test), "pinger"));
    ck_assert_str_eq(archetypes(), "bare 1; global 1; ");
    ck_assert_uint_eq(tw_each_archetype(host, NULL, NULL), 2);
}
END_TEST

START_TEST(a_loaded_tag_that_only_a_scene_knew_has_one_archetype)
{
    test_write_file("scene.json", "{\"entities\": {\"a\": {\"tags\": [\"Loose\"]}}}");

    tw_test *other = tw_test_open(test_write_file("other.ini", "[world]\nscenes = scene.json\n"));
    tw_test_require(other, tw_save_snapshot(tw_test_start(other), test_path("a.tws")));
    tw_test_free(other);
    tw_test_require(test, tw_load_snapshot(host, test_path("a.tws"), 0));
    ck_assert_str_eq(archetypes(), "bare 0; global 1; Loose 1; Passing 0; ");
}
END_TEST

static void keep_timing(tw_context *tw TW_UNUSED, const tw_timing *timing, void *data)
{
    if (!strcmp(timing->system, "pinger.ping"))
        *(tw_timing *)data = *timing;
}

START_TEST(the_time_per_tick_counts_every_run_and_fades_when_they_stop)
{
    tw_timing timing = {0};

    tw_test_require(test, tw_world_tick(tw_test_world(test), 3.5 * tw_fixed_dt(host)));
    tw_test_require(test, tw_enable_system(host, "pinger.ping", false));
    tw_test_step(test, 119);
    tw_each_timing(host, keep_timing, &timing);
    ck_assert_uint_eq(timing.runs, 3);
    ck_assert_double_eq_tol(timing.per_tick * 120 / timing.total, 1, 1e-9);
    tw_test_step(test, 1);
    tw_each_timing(host, keep_timing, &timing);
    ck_assert_double_eq(timing.per_tick, 0);
}
END_TEST

START_TEST(an_event_that_cannot_be_kept_fails_the_run_and_leaks_nothing)
{
    bool refused = true;

    for (size_t turn = 1; refused; turn++) {
        allocator_install(SIZE_MAX);
        set_up();
        allocator_refuse(turn, false);

        const tw_status status = tw_world_step(tw_test_world(test));
        refused = allocator_has_refused();
        allocator_refuse(0, false);
        if (status == TW_OK)
            ck_assert_str_eq(counts(), "key 1 from 0; rare 1 from 0; Ping 300 from 0; ");
        else
            ck_assert_int_eq(status, TW_NO_MEMORY);
        tw_test_discard(test);
        ck_assert_uint_eq(allocator_bytes(), 0);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("listings");
    TCase *tests = tcase_create("listings");
    TCase *memory = tcase_create("memory");

    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_busy_event_does_not_push_out_a_rare_one);
    tcase_add_test(tests, going_back_forgets_the_events_from_the_start_of_that_step);
    tcase_add_test(tests, a_full_ring_keeps_its_order_through_a_step_back);
    tcase_add_test(tests, another_restore_forgets_later_events_and_counts_afresh);
    tcase_add_test(tests, payloads_outlast_a_reload_that_changes_their_layout);
    tcase_add_test(tests, the_latest_reload_is_told_whether_done_or_refused);
    tcase_add_test(tests, no_archetype_has_a_type_that_a_reload_took_away);
    tcase_add_test(tests, a_loaded_tag_that_only_a_scene_knew_has_one_archetype);
    tcase_add_test(tests, the_time_per_tick_counts_every_run_and_fades_when_they_stop);
    suite_add_tcase(suite, tests);
    tcase_add_test(memory, an_event_that_cannot_be_kept_fails_the_run_and_leaks_nothing);
    suite_add_tcase(suite, memory);
    return suite;
}
