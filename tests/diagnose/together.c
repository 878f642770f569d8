/* All the aids at once. */
#include "diagnose/aids.h"
#include "support/allocator.h"

static void switch_everything_on(tw_context *tw)
{
    ck_assert_int_eq(tw_diagnose(tw, TW_KEEP_JOURNAL | TW_DETECT_RACES | TW_WATCH_LEAKS |
                                         TW_TIME_SYSTEMS | TW_KEEP_EVENTS),
                     TW_OK);
    ck_assert_int_eq(tw_trace(tw, "Aim.at"), TW_OK);
    ck_assert_int_eq(tw_trace(tw, "Spot.y"), TW_OK);
    ck_assert_int_eq(tw_start_profile(tw, test_path("profile.json")), TW_OK);
}

static const char *const faults[] = {"none", "field", "read_only", "tombstones", "dropped"};

START_TEST(no_aid_changes_the_checksum)
{
    tw_test *worlds[2];

    for (size_t i = 0; i < 2; i++) {
        worlds[i] = tw_test_open(test_write_file("world.ini", "[world]\nthreads = 2\n"));
        tw_test_load(worlds[i], TEST_PLUGIN_DIR "/planted.so");
        tw_test_set(worlds[i], "planted", "fault", faults[_i]);
    }
    switch_everything_on(tw_test_context(worlds[1]));

    tw_context *plain = tw_test_start(worlds[0]);
    tw_context *watched = tw_test_start(worlds[1]);
    for (int step = 0; step < 20; step++) {
        const uint64_t before = tw_checksum(plain);

        tw_test_step(worlds[0], 1);
        tw_test_step(worlds[1], 1);
        ck_assert_uint_ne(tw_checksum(plain), before);
        ck_assert_uint_eq(tw_checksum(plain), tw_checksum(watched));
    }
    ck_assert_uint_eq(tw_diagnostics(plain), 0);
    assert_contains(tw_test_log(worlds[1]), "Aim.at");
    tw_test_free(worlds[0]);
    tw_test_free(worlds[1]);
}
END_TEST

static void count_sites(tw_context *tw TW_UNUSED, const tw_event_info *info, void *data)
{
    *(size_t *)data += info->origin.site && strstr(info->origin.site, "planted.c");
}

START_TEST(the_aids_and_their_records_outlast_a_reload)
{
    tw_test *own = tw_test_open(test_write_file("world.ini", "[world]\nreload = yes\n"));
    size_t sites_before = 0;
    size_t sites_after = 0;

    tw_test_load(own, TEST_PLUGIN_DIR "/planted.so");
    tw_test_set(own, "planted", "fault", "event");
    switch_everything_on(tw_test_context(own));

    tw_context *tw = tw_test_start(own);
    tw_test_step(own, 2);
    tw_test_forget(own);
    ck_assert_uint_eq(tw_each_event(tw, count_sites, &sites_before), 4);
    tw_test_require(own, tw_world_reload(tw_test_world(own), "planted"));
    tw_each_event(tw, count_sites, &sites_after);
    ck_assert_uint_eq(sites_after, sites_before);
    tw_test_step(own, 1);
    assert_contains(tw_test_log(own), "\"gunner\" Aim.at");
    ck_assert_ptr_null(strstr(tw_test_log(own), "between ticks"));
    ck_assert_ptr_null(strstr(tw_test_log(own), "warning: race"));
    ck_assert_uint_eq(tw_each_conflict(tw, NULL, NULL), 1);
    tw_test_free(own);
}
END_TEST

static void add_body_and_stop(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_append(tw, subject, Stop, &(Stop){.guide = {77, 1}});
    tw_add(tw, subject, Body, &(Body){.mass = 50});
}

static tw_status run_with_aids(void)
{
    tw_status status = tw_diagnose(host, TW_DETECT_RACES | TW_WATCH_LEAKS | TW_KEEP_EVENTS);

    status = status ? status : tw_set_journal_capacity(host, 16);
    status = status ? status : tw_trace(host, "Body.mass");
    status = status ? status : tw_start_profile(host, "/dev/null");
    status = status ? status : tw_world_step(tw_test_world(test));
    return status ? status : tw_finish_profile(host);
}

START_TEST(any_allocation_may_fail_without_a_leak_or_a_lost_conflict)
{
    bool failed = true;

    for (size_t turn = 1; failed; turn++) {
        allocator_install(SIZE_MAX);
        open_world();
        add_system("grow", gain_mass);
        add_system("replace", add_body_and_stop);
        start_world(0);
        allocator_refuse(turn, false);

        const tw_status status = run_with_aids();
        failed = allocator_has_refused();
        allocator_refuse(0, false);
        if (status == TW_OK)
            ck_assert_uint_eq(tw_each_conflict(host, NULL, NULL), 1);
        else
            ck_assert_int_eq(status, TW_NO_MEMORY);
        tw_test_discard(test);
        ck_assert_uint_eq(allocator_bytes(), 0);
    }
}
END_TEST

TCase *together_case(void)
{
    TCase *together = tcase_create("together");

    tcase_add_loop_test(together, no_aid_changes_the_checksum, 0, sizeof faults / sizeof *faults);
    tcase_add_test(together, the_aids_and_their_records_outlast_a_reload);
    tcase_add_test(together, any_allocation_may_fail_without_a_leak_or_a_lost_conflict);
    return together;
}
