/* Snapshots as bytes and files, sound and unsound. */
#include "snapshot.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { VERSION_AT = 8, SIZE_AT = 12, CONTENTS_AT = 20, CHECKSUM_SIZE = 8, SAVED_AT = 14 };

#define NAMES "\x08(names)"
enum { NAMES_HEAD = sizeof NAMES + sizeof(uint64_t) };

static tw_world *world;
static tw_context *host;
static tw_snapshot *snapshot;
static unsigned char *bytes;
static size_t size;
static uint64_t checksum;

/* A farm that has moved on since `bytes` were saved. */
static void set_up(void)
{
    world = started_farm(SAVED_AT);
    host = tw_world_context(world);
    snapshot = tw_snapshot_new(host);
    ok(tw_save_snapshot(host, test_path("saved.tws")));
    bytes = (unsigned char *)test_read_file(test_path("saved.tws"), &size);
    run_steps(world, 3);
    checksum = tw_checksum(host);
}

static void tear_down(void)
{
    free(bytes);
    tw_world_free(world);
    ck_assert_int_eq(live_notes, 0);
}

static tw_status load(tw_context *tw, tw_snapshot *into, size_t length, uint32_t flags)
{
    const tw_status status = tw_snapshot_from_bytes(tw, into, bytes, length);

    return status ? status : tw_restore_snapshot(tw, into, flags);
}

static void repair_checksum(void)
{
    const uint64_t hash = XXH3_64bits(bytes, size - CHECKSUM_SIZE);

    memcpy(bytes + size - CHECKSUM_SIZE, &hash, sizeof hash);
}

static void note_reason(tw_context *tw TW_UNUSED, const tw_events *events)
{
    *(tw_ready_reason *)events->data = ((const tw_ready *)events->payloads)->reason;
}

START_TEST(a_world_started_from_a_file_goes_on_like_the_one_that_saved_it)
{
    tw_world *other = new_farm();
    tw_context *tw = tw_world_context(other);
    tw_ready_reason reason = TW_READY_FRESH;

    tw_register_subscriber(tw, TW_DESC(tw_subscriber_desc, .event = TW_READY,
                                       .handler = note_reason, .data = &reason));
    ok(tw_set_start_snapshot(tw, test_write_bytes("farm.tws", bytes, size), 0));
    ok(tw_world_start(other));
    ck_assert_int_eq(reason, TW_READY_LOADED);
    run_steps(other, 3 + 40);
    run_steps(world, 40);
    ck_assert_uint_eq(tw_checksum(tw), tw_checksum(host));
    ck_assert_uint_eq(tw_find_all(tw, "Rusty", NULL, 0), 1);
    tw_world_free(other);
}
END_TEST

START_TEST(a_loaded_world_saves_the_same_bytes)
{
    size_t again = 0;

    ok(tw_load_snapshot(host, test_write_bytes("farm.tws", bytes, size), 0));

    const void *saved = tw_snapshot_bytes(taken(host, TW_PORTABLE), &again);
    ck_assert_uint_eq(again, size);
    ck_assert(memcmp(saved, bytes, size) == 0);
    ck_assert_ptr_null(tw_snapshot_bytes(taken(host, 0), &again));
}
END_TEST

START_TEST(a_tag_of_a_scene_is_known_after_a_load_although_no_entity_has_it)
{
    static const char scene[] =
        "{\"entities\": {\"moth\": {\"tags\": [\"fleeting\"], \"count\": 0}}}";
    tw_world *other = new_farm();
    tw_context *tw = tw_world_context(other);

    ok(tw_load_scene_text(host, "moths", scene, strlen(scene), NULL));
    ok(tw_save_snapshot(host, test_path("moths.tws")));
    ok(tw_set_start_snapshot(tw, test_path("moths.tws"), 0));
    ok(tw_world_start(other));
    ck_assert_ptr_nonnull(tw_query_new(tw, "fleeting"));
    tw_world_free(other);
}
END_TEST

START_TEST(a_file_of_version_1_loads)
{
    uint64_t step = 0;

    ok(tw_load_snapshot(host, TEST_SOURCE_DIR "/tests/snapshot/version-1.tws", 0));
    ck_assert(tw_snapshot_step(taken(host, 0), &step));
    ck_assert_uint_eq(step, SAVED_AT);
    ck_assert_uint_eq(tw_checksum(host), 0x745107417E4EB1B2U);
    ck_assert(tw_has_prefab(host, "calf") && tw_has(host, farm_tractor(host), Steer));
    run_steps(world, 10);
}
END_TEST

START_TEST(every_truncation_is_refused)
{
    for (size_t length = 0; length < size; length++) {
        if (load(host, snapshot, length, TW_ALLOW_DROPPING) != TW_BAD_INPUT ||
            !strstr(tw_error(host), length ? "cut short" : "empty"))
            ck_abort_msg("at %zu of %zu bytes: %s", length, size, tw_error(host));
    }
    ck_assert_uint_eq(tw_checksum(host), checksum);
    ok(load(host, snapshot, size, 0));
}
END_TEST

START_TEST(a_thousand_flipped_bytes_are_refused)
{
    tw_random random = {1};

    for (int i = 0; i < 1000; i++) {
        const size_t at = i < CONTENTS_AT ? (size_t)i : tw_random_below(&random, (uint32_t)size);
        const unsigned char flip = (unsigned char)(1 + tw_random_below(&random, UINT8_MAX));

        bytes[at] ^= flip;
        refused(host, load(host, snapshot, size, TW_ALLOW_DROPPING),
                "cannot load the snapshot: it");
        bytes[at] ^= flip;
    }
    ck_assert_uint_eq(tw_checksum(host), checksum);
    ok(load(host, snapshot, size, 0));
}
END_TEST

/* Whether the bytes were accepted. The run may then fail, as the farm may meet nonsense. */
static bool try_lie(void)
{
    tw_world *other = new_farm();
    tw_context *tw = tw_world_context(other);

    ok(tw_world_start(other));

    const uint64_t before = tw_checksum(tw);
    const tw_status status = load(tw, tw_snapshot_new(tw), size, TW_ALLOW_DROPPING);
    if (status != TW_OK)
        ck_assert(status == TW_BAD_INPUT && tw_checksum(tw) == before);
    else
        ok(tw_restore_snapshot(tw, taken(tw, TW_PORTABLE), 0));
    for (int step = 0; status == TW_OK && step < 4; step++)
        tw_world_step(other);
    tw_world_free(other);
    return status == TW_OK;
}

START_TEST(a_lie_under_a_repaired_checksum_is_refused_or_gives_a_sound_world)
{
    enum { LIES = 1000 };
    tw_random random = {2};
    int accepted = 0;

    for (int i = 0; i < LIES; i++) {
        const size_t at =
            CONTENTS_AT + tw_random_below(&random, (uint32_t)size - CONTENTS_AT - CHECKSUM_SIZE);
        const unsigned char truth = bytes[at];

        bytes[at] ^= (unsigned char)(1U << tw_random_below(&random, i % 2 ? 8 : 2));
        repair_checksum();
        accepted += try_lie();
        bytes[at] = truth;
    }
    ck_assert(accepted > LIES / 10 && accepted < LIES - LIES / 10);
}
END_TEST

START_TEST(a_refused_file_is_named_with_the_reason)
{
    refused(host, tw_load_snapshot(host, test_path("absent.tws"), 0), "absent.tws");
    refused(host, tw_load_snapshot(host, test_write_file("scene.json", "{}"), 0),
            "scene.json: cannot load the snapshot: it is not a Tickwell snapshot");
    refused(host, tw_load_snapshot(host, test_write_bytes("long.tws", bytes, size + 1), 0),
            "long.tws: cannot load the snapshot: it is damaged");
    bytes[VERSION_AT]++;
    repair_checksum();
    refused(host, tw_load_snapshot(host, test_write_bytes("new.tws", bytes, size), 0),
            "new.tws: cannot load the snapshot: it is from a newer Tickwell");
    ck_assert_uint_eq(tw_checksum(host), checksum);
    run_steps(world, 1);
}
END_TEST

/* The start of the section of names: the size of its name, the name, and then its own size. */
static unsigned char *names_section(uint64_t *body_size)
{
    unsigned char *section = memmem(bytes, size, NAMES, sizeof NAMES);

    ck_assert_ptr_nonnull(section);
    memcpy(body_size, section + sizeof NAMES, sizeof *body_size);
    return section;
}

/* Puts `count` more bytes before `at`, which are the same as those that follow. */
static void repeat_bytes(const unsigned char *at, size_t count)
{
    const size_t offset = (size_t)(at - bytes);
    const uint64_t grown_size = size + count;
    unsigned char *grown = realloc(bytes, grown_size);

    ck_assert_ptr_nonnull(grown);
    memmove(grown + offset + count, grown + offset, size - offset);
    memcpy(grown + SIZE_AT, &grown_size, sizeof grown_size);
    bytes = grown;
    size = grown_size;
}

static void expect_refusal(uint32_t flags, const char *reason)
{
    repair_checksum();
    refused(host, load(host, snapshot, size, flags), reason);
    ck_assert_uint_eq(tw_checksum(host), checksum);
}

START_TEST(a_doubled_side_table_is_refused)
{
    uint64_t body_size = 0;
    const unsigned char *section = names_section(&body_size);

    repeat_bytes(section, NAMES_HEAD + body_size);
    expect_refusal(TW_ALLOW_DROPPING, "it has the section \"(names)\" twice");
}
END_TEST

START_TEST(a_side_table_that_is_too_long_is_refused)
{
    uint64_t body_size = 0;
    unsigned char *section = names_section(&body_size);

    memcpy(section + sizeof NAMES, &(uint64_t){UINT64_MAX}, sizeof body_size);
    expect_refusal(TW_ALLOW_DROPPING, "a part runs past the end");
    memcpy(section + sizeof NAMES, &(uint64_t){body_size + 1}, sizeof body_size);
    repeat_bytes(section + NAMES_HEAD + body_size, 1);
    expect_refusal(TW_ALLOW_DROPPING, "its section \"(names)\" has bytes left over");
}
END_TEST

START_TEST(an_unknown_side_table_is_dropped_only_if_that_is_allowed)
{
    uint64_t body_size = 0;

    names_section(&body_size)[2] = 'g';
    expect_refusal(0, "may not drop the section \"(games)\"");
    ck_assert_str_eq(tw_name(host, farm_tractor(host)), "tractor");
    ok(load(host, snapshot, size, TW_ALLOW_DROPPING));
    assert_contains(logged, "dropped the section \"(games)\"");
    ck_assert_uint_eq(tw_step_number(host), SAVED_AT);
    ck_assert_ptr_null(tw_name(host, farm_tractor(host)));
}
END_TEST

static void save_from_handler(tw_context *tw, const tw_events *events TW_UNUSED)
{
    ok(tw_save_snapshot(tw, test_path("later.tws")));
}

START_TEST(a_save_during_a_tick_has_the_end_of_that_tick)
{
    tw_register_subscriber(host, TW_DESC(tw_subscriber_desc, .event = TW_INPUTS_APPLIED,
                                         .handler = save_from_handler, .flags = TW_ONCE));
    run_steps(world, 1);
    checksum = tw_checksum(host);
    run_steps(world, 1);
    ok(tw_load_snapshot(host, test_path("later.tws"), 0));
    ck_assert_uint_eq(tw_checksum(host), checksum);
}
END_TEST

TCase *file_tests(void)
{
    TCase *tests = tcase_create("files");

    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_world_started_from_a_file_goes_on_like_the_one_that_saved_it);
    tcase_add_test(tests, a_loaded_world_saves_the_same_bytes);
    tcase_add_test(tests, a_tag_of_a_scene_is_known_after_a_load_although_no_entity_has_it);
    tcase_add_test(tests, a_file_of_version_1_loads);
    tcase_add_test(tests, every_truncation_is_refused);
    tcase_add_test(tests, a_thousand_flipped_bytes_are_refused);
    tcase_add_test(tests, a_lie_under_a_repaired_checksum_is_refused_or_gives_a_sound_world);
    tcase_add_test(tests, a_refused_file_is_named_with_the_reason);
    tcase_add_test(tests, a_doubled_side_table_is_refused);
    tcase_add_test(tests, a_side_table_that_is_too_long_is_refused);
    tcase_add_test(tests, an_unknown_side_table_is_dropped_only_if_that_is_allowed);
    tcase_add_test(tests, a_save_during_a_tick_has_the_end_of_that_tick);
    return tests;
}
