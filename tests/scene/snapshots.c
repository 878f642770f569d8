#include "scenes.h"

#include <tickwell/snapshots.h>

START_TEST(a_restore_brings_back_scenes_and_their_prefabs)
{
    const tw_scene scene = load("{'prefabs': {'p': {'tags': ['Fed']}}, 'entities': {'a': {}}}");
    tw_snapshot *snapshot = tw_snapshot_new(tw);

    assert_ok(tw_take_snapshot(tw, snapshot, 0));
    assert_ok(tw_unload_scene(tw, scene));
    const tw_scene later = load("{}");
    assert_ok(tw_restore_snapshot(tw, snapshot, 0));
    tw_snapshot_free(tw, snapshot);
    ck_assert_ptr_null(tw_scene_name(tw, later));
    assert_same(tw_scene_find(tw, scene, "a"), named("a"));
    ck_assert(tw_has(tw, tw_instantiate(tw, "p"), Fed));
    ck_assert_uint_eq(load("{}").id, later.id);
}
END_TEST

START_TEST(a_queued_world_entity_survives_a_snapshot)
{
    tw_snapshot *snapshot = tw_snapshot_new(tw);
    size_t count = 0;

    assert_ok(try_load("{'worldEntity': 'w', 'entities': {'w': {'off': ['Stop'],"
                       "'components': {'Stop': [{'wait': 2}]}}}}",
                       NULL));
    assert_ok(tw_take_snapshot(tw, snapshot, 0));
    submit();
    assert_ok(tw_restore_snapshot(tw, snapshot, 0));
    tw_snapshot_free(tw, snapshot);
    submit();
    ck_assert_int_eq(tw_buffer(tw, tw_global(tw), Stop, &count)->wait, 2);
    ck_assert(!tw_enabled(tw, tw_global(tw), Stop));
}
END_TEST

typedef struct WiderPosition {
    double z, y;
} WiderPosition;

START_TEST(prefabs_in_a_snapshot_file_follow_a_change_of_layout)
{
    static const WiderPosition above = {.z = 9};
    static const tw_field fields[] = {TW_FIELD(WiderPosition, z), TW_FIELD(WiderPosition, y)};
    static const tw_type wider = {sizeof wider,
                                  sizeof above,
                                  _Alignof(WiderPosition),
                                  2,
                                  "Position",
                                  fields,
                                  &above,
                                  NULL,
                                  0};
    const char *path = test_path("world.snapshot");
    const tw_scene scene = load("{'entities': {'a': {}}, 'prefabs': {'p': {'tags': ['loose'],"
                                "'components': {'Position': {'x': 1, 'y': 2}, 'Body': {}}}}}");

    assert_ok(tw_save_snapshot(tw, path));
    tw_world_free(world);
    world = tw_world_new(TW_DESC(tw_world_desc, .log_level = TW_ERROR));
    tw = tw_world_context(world);
    tw_register_type(tw, &wider, 0);
    assert_ok(tw_world_start(world));
    ck_assert_int_eq(tw_load_snapshot(tw, path, 0), TW_BAD_INPUT);
    assert_ok(tw_load_snapshot(tw, path, TW_ALLOW_DROPPING));

    const WiderPosition *position = tw_get_type(tw, tw_instantiate(tw, "p"), &wider);
    ck_assert(position->y == 2 && position->z == 9);
    assert_ok(tw_unload_scene(tw, scene));
    submit();
    ck_assert(tw_entity_count(tw) == 1 && tw_find_all(tw, "loose", NULL, 0) == 1);
}
END_TEST

TCase *snapshots_case(void)
{
    TCase *tests = scene_case("snapshots");

    tcase_add_test(tests, a_restore_brings_back_scenes_and_their_prefabs);
    tcase_add_test(tests, a_queued_world_entity_survives_a_snapshot);
    tcase_add_test(tests, prefabs_in_a_snapshot_file_follow_a_change_of_layout);
    return tests;
}
