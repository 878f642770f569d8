/* Refuses each call that writes a file in turn: that one alone, and all from that one on. */
#include "faults/disk.h"
#include "faults/trials.h"
#include "support/allocator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwell/diagnose.h>
#include <tickwell/replay.h>
#include <tickwell/snapshots.h>
#include <unistd.h>

#define FILE_NAME "written"
#define OLD_TEXT "old"

typedef struct Dial {
    uint32_t value;
} Dial;

TW_TYPE(Dial, value);

struct writing {
    const char *name;
    tw_status (*run)(void);
    bool (*is_whole)(void); /* of the file */
    bool is_streamed;       /* a failure may leave the file as far as it has got */
};

static void make_world(void)
{
    world = tw_world_new(&logging_options);
    expect(world != NULL, "a world is made");
    host = tw_world_context(world);
    tw_component_with(host, Dial, TW_SINGLETON);
}

static void start_world(void)
{
    allocator_install(SIZE_MAX);
    make_world();
    expect(!tw_keep_steps(host, 4) && !tw_keep_recording(host) && !tw_world_start(world) && !step(),
           "the world runs");
    logged[0] = '\0';
}

static bool file_ends_with(const char *end, size_t least_size)
{
    size_t size = 0;
    char *bytes = test_read_file(FILE_NAME, &size);
    const bool ends = size >= least_size && strcmp(bytes + size - strlen(end), end) == 0;

    free(bytes);
    return ends;
}

/* Several times what the writer buffers. */
enum { LONG_TEXT = 150000 };

static tw_status write_text(void)
{
    static char text[LONG_TEXT];

    memset(text, 'x', sizeof text);
    text[sizeof text - 1] = '.';
    return tw_write_file(host, FILE_NAME, text, sizeof text);
}

static bool is_the_text(void)
{
    return file_ends_with("x.", LONG_TEXT);
}

/* Makes the world large enough to be written in pieces. */
static void fill_world(void)
{
    char name[250] = "";

    memset(name, 'n', sizeof name - 1);
    for (size_t count = tw_entity_count(host); count < 300; count++)
        tw_set_name(host, tw_spawn(host), name);
    tw_submit(host);
}

static tw_status dump(void)
{
    fill_world();
    return tw_dump_scene(host, FILE_NAME);
}

static bool is_a_scene(void)
{
    return file_ends_with("\n}\n", 70000);
}

static tw_status save(void)
{
    return tw_save_snapshot(host, FILE_NAME);
}

static bool is_a_snapshot(void)
{
    make_world();
    return !tw_set_start_snapshot(host, FILE_NAME, 0) && !tw_world_start(world);
}

static tw_status profile(void)
{
    tw_status status = tw_start_profile(host, FILE_NAME);

    if (!status)
        status = step();
    return status ? status : tw_finish_profile(host);
}

static bool is_a_profile(void)
{
    return file_ends_with("\n]}\n", 100);
}

static tw_status save_recording(void)
{
    return tw_save_recording(host, FILE_NAME);
}

/* The correction takes back what was written of the step. */
static tw_status record(void)
{
    const uint64_t first = tw_step_number(host);

    fill_world();

    tw_status status = tw_start_recording(host, FILE_NAME);
    if (!status)
        status = step();
    if (!status)
        status = tw_input_at(host, first, tw_global(host), Dial, &(Dial){1});
    return status ? status : tw_finish_recording(host);
}

static bool is_a_recording(void)
{
    make_world();
    return !tw_set_replay_file(host, FILE_NAME) && !tw_world_replay(world, NULL);
}

static const struct writing writings[] = {
    {"write a file", write_text, .is_whole = is_the_text},
    {"dump", dump, .is_whole = is_a_scene},
    {"save", save, .is_whole = is_a_snapshot},
    {"profile", profile, .is_whole = is_a_profile},
    {"save a recording", save_recording, .is_whole = is_a_recording},
    {"record", record, is_a_recording, .is_streamed = true},
};

static void expect_a_full_disk(const char *path)
{
    const char *error = tw_error(host);

    expect(disk_has_refused(), "only a refused call fails it");
    expect(strstr(error, path) && strstr(error, "No space left"),
           "the error names the file and the reason");
}

/* False once `number` is beyond the calls that it makes. */
static bool survives(const struct writing *writing, enum disk_kind kind, size_t number,
                     bool for_good)
{
    snprintf(trial, sizeof trial, "%s on disk %d, refusing call %zu%s", writing->name, kind, number,
             for_good ? " and all after it" : "");
    test_write_file(FILE_NAME, OLD_TEXT);
    start_world();
    disk_refuse(kind, number, for_good);

    tw_status status = writing->run();
    const bool refused = disk_has_refused(), was_written_over = disk_has_granted_room();
    if (status != TW_OK) {
        expect_a_full_disk(FILE_NAME);
        expect(status == TW_FAILED, "a full disk is not bad input");
        expect(writing->is_streamed || tw_running(host), "the run goes on");
    }
    disk_refuse(kind, 0, false);
    if (status != TW_OK && tw_running(host) && !writing->is_streamed) {
        expect(was_written_over || file_ends_with(OLD_TEXT, strlen(OLD_TEXT)),
               "the old file stays");
        status = writing->run();
        expect(status == TW_OK, "a second try succeeds");
    }
    close_world();
    if (status == TW_OK || !(was_written_over || file_ends_with(OLD_TEXT, strlen(OLD_TEXT))))
        expect(writing->is_whole(), "the file is whole");
    close_world();
    disk_refuse(ORDINARY, 0, false);
    return refused;
}

START_TEST(each_refused_write_gives_an_error_or_the_whole_file)
{
    enter_test_folder();
    test_write_file(FILE_NAME, OLD_TEXT);

    const size_t files = count_entries("."), descriptors = count_entries("/proc/self/fd");
    for (int way = 0; way < 2 * DISK_KINDS; way++) {
        size_t number = 1;

        while (survives(&writings[_i], (enum disk_kind)(way / 2), number, way % 2))
            number++;
        ck_assert_uint_gt(number, 4);
        ck_assert_uint_eq(count_entries("."), files);
        ck_assert_uint_eq(count_entries("/proc/self/fd"), descriptors);
    }
}
END_TEST

/* False once `number` is beyond the calls that it makes. */
static bool replays_from_a_pipe(const char *bytes, size_t size, size_t number, bool for_good)
{
    char path[32];
    int ends[2];

    snprintf(trial, sizeof trial, "replay from a pipe, refusing call %zu", number);
    expect(!pipe(ends) && write(ends[1], bytes, size) == (ssize_t)size && !close(ends[1]),
           "the pipe is filled");
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    make_world();
    disk_refuse(ORDINARY, number, for_good);
    if (tw_set_replay_file(host, path) == TW_OK)
        expect(tw_world_replay(world, NULL) == TW_OK, "it replays");
    else
        expect_a_full_disk(path);

    const bool refused = disk_has_refused();
    disk_refuse(ORDINARY, 0, false);
    close_world();
    close(ends[0]);
    return refused;
}

START_TEST(a_piped_recording_that_cannot_be_copied_is_refused)
{
    size_t size = 0, number = 1;

    enter_test_folder();
    start_world();
    assert_ok(save_recording());
    close_world();

    char *bytes = test_read_file(FILE_NAME, &size);
    const size_t files = count_entries("."), descriptors = count_entries("/proc/self/fd");
    while (replays_from_a_pipe(bytes, size, number, _i))
        number++;
    free(bytes);
    ck_assert_uint_gt(number, 2);
    ck_assert_uint_eq(count_entries("."), files);
    ck_assert_uint_eq(count_entries("/proc/self/fd"), descriptors);
}
END_TEST

/* False once `number` is beyond the calls that it makes. */
static bool reloads(size_t number)
{
    snprintf(trial, sizeof trial, "reload, refusing call %zu", number);
    disk_refuse(ORDINARY, number, true);

    const tw_status status = tw_world_reload(world, "lifetime");
    const bool refused = disk_has_refused();
    if (status != TW_OK)
        expect(refused && strstr(logged, "private copy") && strstr(logged, "No space left"),
               "the error names the file and the reason");
    disk_refuse(ORDINARY, 0, false);
    expect(step() == TW_OK && tw_system_enabled(host, "lifetime.age"), "the plugin goes on");
    logged[0] = '\0';
    return refused;
}

START_TEST(a_reload_whose_private_copy_cannot_be_written_is_refused)
{
    size_t number = 1;

    enter_test_folder();
    copy_plugin("lifetime.so");

    const size_t files = count_entries("."), descriptors = count_entries("/proc/self/fd");
    world = tw_world_new(TW_DESC(tw_world_desc, .log = keep_in_logged, .flags = TW_RELOADABLE));
    host = tw_world_context(world);
    ck_assert(!tw_world_load_plugin(world, "lifetime") && !tw_world_start(world));
    while (reloads(number))
        number++;
    close_world();
    ck_assert_uint_gt(number, 2);
    ck_assert_uint_eq(count_entries("."), files);
    ck_assert_uint_eq(count_entries("/proc/self/fd"), descriptors);
}
END_TEST

TCase *writes_case(void)
{
    TCase *tests = tcase_create("writes");

    tcase_add_loop_test(tests, each_refused_write_gives_an_error_or_the_whole_file, 0,
                        sizeof writings / sizeof *writings);
    tcase_add_loop_test(tests, a_piped_recording_that_cannot_be_copied_is_refused, 0, 2);
    tcase_add_test(tests, a_reload_whose_private_copy_cannot_be_written_is_refused);
    return tests;
}
