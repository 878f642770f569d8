/* One plugin must run the same way in any storage, and across changes of storage. */
#include "sparse/sparse.h"

#include <tickwell/snapshots.h>
#include <tickwell/testing.h>
#include <xxhash.h>

enum { STEPS = 60, ALL = 127 };

/* Values of the herd's setting. */
static const int storages[] = {ALL, 1, 2, 4, 8, 16, 42, 85, 0};
enum { STORAGES = sizeof storages / sizeof *storages };

/* By the number of steps done, with every component in tables. */
static uint64_t expected[STEPS + 1];
static tw_test *herd;
static tw_context *tw;

static void choose_storage(int sparse)
{
    char text[16];

    snprintf(text, sizeof text, "%d", sparse);
    tw_test_set(herd, "herd", "sparse", text);
}

static void open_herd(int sparse)
{
    if (herd)
        tw_test_free(herd);
    herd = tw_test_open(TEST_SOURCE_DIR "/tests/sparse/fixtures/herd.ini");
    choose_storage(sparse);
    tw = tw_test_start(herd);
}

static void run_in_tables(void)
{
    open_herd(0);
    for (size_t step = 1; step <= STEPS; step++) {
        tw_test_step(herd, 1);
        expected[step] = tw_checksum(tw);
    }
}

static void close_herd(void)
{
    tw_test_free(herd);
    herd = NULL;
}

static void assert_on_course(void)
{
    ck_assert_msg(tw_checksum(tw) == expected[tw_step_number(tw)], "it differs after %d steps",
                  (int)tw_step_number(tw));
}

static void run_on(size_t steps)
{
    for (size_t i = 0; i < steps; i++) {
        tw_test_step(herd, 1);
        assert_on_course();
    }
}

static void assert_stored_as(int sparse)
{
    ck_assert(!(tw_component_flags_of(tw, tw_find_id(tw, "Weight")) & TW_SPARSE) == !(sparse & 1));
}

START_TEST(every_step_has_the_checksum_that_it_has_in_tables)
{
    open_herd(storages[_i]);
    assert_stored_as(storages[_i]);
    run_on(STEPS / 2);
    tw_test_require(herd, tw_compact(tw));
    run_on(STEPS / 2);
}

START_TEST(a_file_loads_into_any_other_storage)
{
    const char *path = test_path("herd.tws");

    open_herd(storages[_i]);
    for (int turn = 1; turn <= 6; turn++) {
        run_on(STEPS / 6 - 3);
        tw_test_require(herd, tw_save_snapshot(tw, path));
        open_herd(storages[(_i + turn * turn) % STORAGES]);
        tw_test_require(herd, tw_load_snapshot(tw, path, 0));
        assert_on_course();
    }
    run_on(10);
}

START_TEST(a_reload_converts_to_any_other_storage)
{
    open_herd(storages[_i]);
    for (int turn = 1; turn <= 6; turn++) {
        const int sparse = storages[(_i + turn * turn) % STORAGES];

        run_on(STEPS / 6 - 3);
        choose_storage(sparse);
        tw_test_require(herd, tw_world_reload(tw_test_world(herd), NULL));
        assert_stored_as(sparse);
        assert_on_course();
    }
    run_on(10);
}

START_TEST(a_snapshot_of_either_form_is_restored_again_and_again)
{
    open_herd(ALL);
    run_on(20);

    tw_snapshot *snapshot = tw_snapshot_new(tw);
    tw_test_require(herd, tw_take_snapshot(tw, snapshot, _i ? TW_PORTABLE : 0));
    for (size_t steps = 1; steps < 30; steps += 7) {
        run_on(steps);
        tw_test_require(herd, tw_restore_snapshot(tw, snapshot, 0));
        ck_assert_uint_eq(tw_step_number(tw), 20);
        assert_on_course();
    }
}

START_TEST(a_rewind_comes_to_the_same_world)
{
    open_herd(ALL);
    tw_test_require(herd, tw_keep_steps(tw, 8));
    for (int turn = 0; turn < 5; turn++) {
        run_on(10);
        tw_test_require(herd, tw_rewind(tw, tw_oldest_step(tw)));
        assert_on_course();
    }
}

/* With its checksum repaired, the file must be refused, or give a world that can be saved again. */
START_TEST(any_byte_of_the_pools_may_be_damaged)
{
    static const char section[] = "(sparse)";
    size_t size = 0;
    size_t refused = 0;

    open_herd(ALL);
    run_on(6);
    tw_test_require(herd, tw_save_snapshot(tw, test_path("herd.tws")));
    open_herd(_i ? ALL : 0);

    char *bytes = test_read_file(test_path("herd.tws"), &size);
    char *name = memmem(bytes, size, section, sizeof section);
    tw_snapshot *snapshot = tw_snapshot_new(tw);
    uint64_t length = 0;

    ck_assert_ptr_nonnull(name);
    memcpy(&length, name + sizeof section, sizeof length);
    for (size_t i = 0; i < length; i++) {
        char *at = name + sizeof section + sizeof length + i;
        const char flip = (char)(1 << (i + (size_t)_i) % 3);

        *at ^= flip;
        memcpy(bytes + size - 8, &(uint64_t){XXH3_64bits(bytes, size - 8)}, 8);
        if (tw_snapshot_from_bytes(tw, snapshot, bytes, size) ||
            tw_restore_snapshot(tw, snapshot, 0))
            refused++;
        else if (tw_take_snapshot(tw, snapshot, TW_PORTABLE) ||
                 tw_restore_snapshot(tw, snapshot, 0))
            ck_abort_msg("after damage to byte %zu: %s", i, tw_error(tw));
        *at ^= flip;
    }
    ck_assert(tw_running(tw) && refused > length / 4 && refused < length);
    free(bytes);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("sparse");
    TCase *tests = tcase_create("equivalence");

    tcase_add_checked_fixture(tests, run_in_tables, close_herd);
    tcase_add_loop_test(tests, every_step_has_the_checksum_that_it_has_in_tables, 0, STORAGES - 1);
    tcase_add_loop_test(tests, a_file_loads_into_any_other_storage, 0, STORAGES);
    tcase_add_loop_test(tests, a_reload_converts_to_any_other_storage, 0, STORAGES);
    tcase_add_loop_test(tests, a_snapshot_of_either_form_is_restored_again_and_again, 0, 2);
    tcase_add_test(tests, a_rewind_comes_to_the_same_world);
    tcase_add_loop_test(tests, any_byte_of_the_pools_may_be_damaged, 0, 2);
    suite_add_tcase(suite, tests);
    suite_add_tcase(suite, rules_case());
    return suite;
}
