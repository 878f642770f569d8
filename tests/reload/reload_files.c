/* Reloads of real shared objects: what they leave behind, and running out of memory. */
#include "reload/fixtures/body.h"
#include "reload/harness.h"
#include "support/allocator.h"

#include <glob.h>
#include <tickwell/introspect.h>
#include <tickwell/snapshots.h>
#include <unistd.h>

#define INTACT "1 body, mark 42, 1000 apart"
enum { WARM_UP = 20, RELOADS = 1000, SLACK_BYTES = 1024 };

static void install(const char *build)
{
    char target[1024];
    const char *link = test_path("counter.so");

    snprintf(target, sizeof target, "counter_%s.so", build);
    unlink(link);
    ck_assert_int_eq(symlink(target, link), 0);
}

static void prepare(void)
{
    setenv("TMPDIR", test_path(""), 1);
    test_copy_plugin("counter_plain.so");
    test_copy_plugin("counter_wide.so");
    test_copy_plugin("counter_failing.so");
    install("plain");
}

static void start_counter(void)
{
    prepare();
    open_world("reload = yes");
    tw_test_load(test, test_path("counter.so"));
    tw_test_start(test);
    tw_test_step(test, 1);
}

static size_t count_paths(const char *pattern)
{
    glob_t found;
    const size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;

    globfree(&found);
    return count;
}

/* Of files: an allocator's own mappings come and go. */
static size_t count_mappings(const char *part)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[4096];
    size_t count = 0;

    ck_assert_ptr_nonnull(maps);
    while (fgets(line, sizeof line, maps))
        count += strstr(line, part) != NULL;
    fclose(maps);
    return count;
}

struct usage {
    size_t bytes, descriptors, mappings, subscriptions, ids, copies;
};

static struct usage measure(void)
{
    return (struct usage){
        .bytes = allocator_bytes(),
        .descriptors = count_paths("/proc/self/fd/*"),
        .mappings = count_mappings("/"),
        .subscriptions = tw_each_subscription(host, NULL, NULL),
        .ids = tw_id_limit(host),
        .copies = count_paths(test_path("tickwell-plugin-*")),
    };
}

/* Each changes the layouts, and a refused one comes before every tenth. */
static void reload_many(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (i % 10 == 0) {
            install("failing");
            ck_assert_int_eq(tw_world_reload(world, NULL), TW_BAD_INPUT);
        }
        tw_test_forget(test);
        install(i % 2 ? "plain" : "wide");
        ck_assert_int_eq(tw_world_reload(world, NULL), TW_OK);
        tw_test_step(test, 1);
        assert_logged(i % 2 ? "build 1," : "build 2,");
        assert_logged(INTACT);
    }
}

START_TEST(a_thousand_reloads_leave_memory_descriptors_mappings_and_subscriptions_flat)
{
    start_counter();
    reload_many(WARM_UP);
    const struct usage before = measure();
    reload_many(RELOADS);
    const struct usage after = measure();

    ck_assert_uint_le(after.bytes, before.bytes + SLACK_BYTES); /* malloc rounds as it likes */
    ck_assert_uint_eq(after.descriptors, before.descriptors);
    ck_assert_uint_eq(after.mappings, before.mappings);
    ck_assert_uint_eq(after.subscriptions, before.subscriptions);
    ck_assert_uint_eq(after.ids, before.ids);
    ck_assert_uint_eq(after.copies, 1);
}

START_TEST(after_the_shutdown_the_code_is_gone_and_the_world_can_still_be_read)
{
    start_counter();
    ck_assert_uint_gt(count_mappings("counter.so"), 0);
    ck_assert_int_eq(tw_world_shutdown(world), TW_OK);
    ck_assert_uint_eq(count_mappings("counter.so"), 0);
    ck_assert_uint_eq(measure().copies, 0);
    ck_assert_str_eq(tw_type_by_name(host, "Body")->fields[0].name, "mark");
    ck_assert_ptr_null(tw_system_at(host, 0));
    ck_assert_ptr_null(tw_find_service(host, "builds", 1, 1));
}

static tw_status borrow_code(tw_context *tw)
{
    tw_use(tw, "builds", 1, Builds)->observe(tw);
    return TW_OK;
}

START_TEST(no_subscription_is_left_pointing_into_the_old_code)
{
    prepare();
    open_world("reload = yes");
    tw_test_load(test, test_path("counter.so"));
    ADD_PLUGIN(.name = "borrower", .init = borrow_code, .needs = "counter");
    tw_test_start(test);
    const tw_subscription own = tw_use(host, "builds", 1, Builds)->observe(host);

    ck_assert_int_eq(tw_world_reload(world, "counter"), TW_BAD_INPUT);
    assert_logged("the program has subscribed a plugin's function");
    tw_dispose(host, own);
    ck_assert_int_eq(tw_world_reload(world, "counter"), TW_OK);
    ck_assert_int_eq(tw_world_shutdown(world), TW_OK);
    assert_logged("reloaded plugins \"counter\", \"borrower\"");
    assert_logged("borrower: observed a departure");
}

static uint64_t checksum_of_pond(const char *reloaded)
{
    const tw_world_desc options = {
        .size = sizeof options, .log_level = TW_ERROR, .flags = TW_RELOADABLE};

    ck_assert_int_eq(
        tw_world_open(TW_DESC(tw_open_desc, .path = TEST_SOURCE_DIR "/config/world.ini",
                              .flags = TW_HEADLESS, .world = &options),
                      &world),
        TW_OK);
    ck_assert_int_eq(tw_world_start(world), TW_OK);
    for (int step = 1; step <= 200; step++) {
        ck_assert_int_eq(tw_world_step(world), TW_OK);
        if (step % 40 == 7)
            ck_assert_int_eq(tw_world_reload(world, reloaded), TW_OK);
    }

    const uint64_t checksum = tw_checksum(tw_world_context(world));
    tw_world_free(world);
    return checksum;
}

START_TEST(reloading_unchanged_plugins_does_not_change_the_outcome)
{
    const uint64_t undisturbed = checksum_of_pond(NULL);

    ck_assert_uint_eq(checksum_of_pond("motion, spawner"), undisturbed);
    ck_assert_uint_eq(checksum_of_pond("pond, lifetime"), undisturbed);
}

static void ignore_line(void *data TW_UNUSED, tw_log_level level TW_UNUSED,
                        const char *source TW_UNUSED, const char *message TW_UNUSED)
{
}

START_TEST(a_whole_life_survives_the_failure_of_any_allocation)
{
    const char *path = test_path("counter.so");
    size_t number = 0;

    prepare();
    do {
        allocator_install(SIZE_MAX);
        allocator_refuse(++number, _i);
        world = tw_world_new(TW_DESC(tw_world_desc, .log = ignore_line, .flags = TW_RELOADABLE));
        const bool succeeded = world && !tw_world_set(world, "counter", "speed", "2") &&
                               !tw_world_load_plugin(world, path) && !tw_world_start(world);
        tw_world_free(world);
        ck_assert(succeeded || allocator_has_refused());
        ck_assert_uint_eq(allocator_bytes(), 0);
    } while (allocator_has_refused());
    ck_assert_uint_eq(count_paths(test_path("tickwell-plugin-*")), 0);
}

START_TEST(a_reload_is_all_or_nothing_when_any_one_allocation_fails)
{
    bool has_failed = true;

    for (size_t number = 1; has_failed; number++) {
        allocator_install(SIZE_MAX);
        start_counter();
        const uint64_t checksum = tw_checksum(host);

        install("wide");
        allocator_refuse(number, false);
        const tw_status status = tw_world_reload(world, NULL);
        has_failed = allocator_has_refused();
        allocator_refuse(0, false);
        ck_assert_msg(status == TW_OK || tw_checksum(host) == checksum, "allocation %zu: %s",
                      number, tw_test_log(test));
        ck_assert_msg(tw_world_reload(world, "counter") == TW_OK, "allocation %zu: %s", number,
                      tw_test_log(test));
        tw_test_forget(test);
        tw_test_step(test, 1);
        assert_logged(INTACT);
        close_world();
        ck_assert_uint_eq(allocator_bytes(), 0);
    }
}

static void count_memory(void)
{
    allocator_install(SIZE_MAX);
}

TCase *reload_files_case(void)
{
    TCase *tests = world_case("files", count_memory);

    tcase_add_test(tests,
                   a_thousand_reloads_leave_memory_descriptors_mappings_and_subscriptions_flat);
    tcase_add_test(tests, after_the_shutdown_the_code_is_gone_and_the_world_can_still_be_read);
    tcase_add_test(tests, no_subscription_is_left_pointing_into_the_old_code);
    tcase_add_test(tests, reloading_unchanged_plugins_does_not_change_the_outcome);
    tcase_add_loop_test(tests, a_whole_life_survives_the_failure_of_any_allocation, 0, 2);
    tcase_add_test(tests, a_reload_is_all_or_nothing_when_any_one_allocation_fails);
    return tests;
}
