/* Local entities beside snapshots, rewinds, reloads and scenes. */
#include "local/local.h"

#include <string.h>

static tw_snapshot *take(uint32_t flags)
{
    tw_snapshot *snapshot = tw_snapshot_new(host);

    ck_assert_int_eq(tw_take_snapshot(host, snapshot, flags), TW_OK);
    return snapshot;
}

START_TEST(a_snapshot_has_the_same_bytes_with_them)
{
    size_t sizes[2];

    tw_component_with(host, Value, TW_WATCHED);
    start();
    tw_monitor(host, "tw_local, Value");

    const tw_entity parent = spawn_value(1);
    submit();

    const uint64_t checksum = tw_checksum(host);
    const void *without = tw_snapshot_bytes(take(TW_PORTABLE), &sizes[0]);
    const tw_entity local = spawn_local(host, 2);
    tw_set_parent(host, local, parent);
    tw_set_parent(host, spawn_local(host, 3), local);
    tw_set_name(host, local, "spark");
    tw_add(host, local, Owned, NULL);
    submit();
    tw_edit(host, local, Value)->n++;
    spawn_local(host, 4);

    const void *with = tw_snapshot_bytes(take(TW_PORTABLE), &sizes[1]);
    ck_assert_uint_eq(tw_checksum(host), checksum);
    ck_assert_uint_eq(sizes[0], sizes[1]);
    ck_assert_mem_eq(without, with, sizes[0]);
}
END_TEST

START_TEST(a_restore_leaves_them_and_their_queue_alone)
{
    start();

    const tw_subscription monitor = tw_monitor(host, "tw_local, Value, Owned");
    tw_snapshot *snapshot = take(_i ? TW_PORTABLE : 0);
    const tw_entity kept = spawn_local(host, 1);
    const tw_entity orphan = spawn_local(host, 2);
    tw_add(host, kept, Owned, &(Owned){7});
    tw_set_name(host, kept, "kept");
    tw_set_parent(host, orphan, spawn_value(3));
    submit();

    const tw_entity queued = spawn_local(host, 4);
    ck_assert_int_eq(tw_restore_snapshot(host, snapshot, 0), TW_OK);
    submit();
    ck_assert(tw_same(tw_find(host, "kept"), kept));
    ck_assert(tw_alive(host, queued) && !tw_alive(host, orphan));
    tw_drain(host, monitor, record_exit, record_enter, NULL);
    expect_trace("enter:1");
}
END_TEST

static void spark(tw_context *tw, const tw_batch *batch)
{
    tw_set_parent(tw, spawn_local(tw, 0), batch->entities[0]);
}

static void grow(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        tw_write(batch, Value)[i].n++;
}

static void hatch(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    if (tw_step_number(tw) == 1)
        tw_spawn_with(tw, tw_default(Enemy));
}

START_TEST(a_rewind_neither_repeats_nor_ages_them)
{
    reopen_strict();
    tw_system(host, "hatch", TW_FIXED, NULL, hatch);
    tw_system(host, "spark", TW_FIXED, "Enemy", spark);
    tw_system(host, "grow", TW_UPDATE, "tw_local, mut Value", grow);
    add_recorder("seen", TW_RENDER, "Value");
    start();
    tw_keep_steps(host, 8);
    for (int i = 0; i < 4; i++)
        step();
    take_trace();
    ck_assert_int_eq(tw_rewind(host, 0), TW_OK);
    step();
    expect_trace("seen:3 seen:2 seen:1");
}
END_TEST

/* Cell, as the next build has it. */
struct wide_cell {
    int64_t extra, number;
};

static const tw_field wide_fields[] = {
    {.name = "extra", .kind = TW_INT64, .offset = 0, .bytes = 8},
    {.name = "number", .kind = TW_INT64, .offset = 8, .bytes = 8}};
static const tw_type wide_cell = {.size = sizeof(tw_type),
                                  .name = "Cell",
                                  .bytes = sizeof(struct wide_cell),
                                  .alignment = 8,
                                  .fields = wide_fields,
                                  .field_count = 2};

static int build;

static tw_status changing_init(tw_context *tw)
{
    tw_register_type(tw, build == 1 ? &wide_cell : TW_TYPE_OF(Cell), TW_SPARSE);
    tw_link(tw, Target, who, TW_LINK_CLEAR);
    if (tw_is_reloading(tw))
        tw_set_name(tw, spawn_local(tw, 9), "again");
    if (build != 2)
        return TW_OK;
    build = 0;
    return tw_fail(tw, "a bad build");
}

START_TEST(a_reload_keeps_and_migrates_them)
{
    reopen_world(TW_DESC(tw_world_desc, .flags = TW_RELOADABLE));
    build = 0;
    add_plugin("changing", changing_init);
    start();

    const tw_entity plain = tw_spawn_with(host, tw_default(Cell));
    const tw_entity local = spawn_local(host, 1);
    const tw_entity child = spawn_local(host, 2);
    tw_add(host, local, Cell, &(Cell){5});
    tw_add(host, local, Owned, &(Owned){7});
    tw_add(host, local, Target, &(Target){plain});
    tw_set_parent(host, child, local);
    tw_set_name(host, child, "child");
    build = _i;
    ck_assert_int_eq(tw_world_reload(world, "changing") == TW_OK, _i == 1);
    if (_i == 1)
        ck_assert_int_eq(((const struct wide_cell *)tw_get_type(host, local, &wide_cell))->number,
                         5);
    else
        ck_assert_int_eq(tw_get(host, local, Cell)->number, 5);
    tw_destroy(host, plain);
    submit();
    ck_assert_uint_eq(tw_entity_count(host), 2);
    ck_assert(tw_is_null(tw_get(host, local, Target)->who));
    ck_assert(tw_same(tw_parent(host, tw_find(host, "child")), local));
    ck_assert(tw_is_null(tw_find(host, "again")));
    expect_trace("");
}
END_TEST

static tw_scene load(const char *text, tw_status expected)
{
    tw_scene scene;

    ck_assert_msg(tw_load_scene_text(host, "text", text, strlen(text), &scene) == expected, "%s",
                  tw_error(host));
    submit();
    return scene;
}

static const char level[] =
    "{\"prefabs\": {\"puff\": {\"tags\": [\"tw_local\"], \"children\": {\"core\": {}}}},"
    "\"entities\": {\"ship\": {\"children\": {\"flame\": {\"tags\": [\"tw_local\"]}}},"
    "\"menu\": {\"tags\": [\"tw_local\"], \"children\": {\"item\": {}}}}}";

static void make_puffs(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    const tw_entity puff = tw_instantiate(tw, "puff");

    tw_clone_tree(tw, puff);
    tw_clone(tw, puff);
}

START_TEST(scenes_prefabs_and_clones_make_them)
{
    reopen_strict();
    tw_system(host, "puff", _i ? TW_FIXED : TW_UPDATE, NULL, make_puffs);
    start();

    const tw_scene scene = load(level, TW_OK);
    ck_assert(tw_has(host, tw_find_path(host, "menu/item"), tw_local));
    ck_assert(tw_same(tw_find_path(host, "ship/flame"), tw_scene_find(host, scene, "flame")));
    ck_assert_uint_eq(tw_scene_entities(host, scene, NULL, 0), 4);
    step();
    ck_assert_uint_eq(count_of("tw_local"), 3 + 5);
    ck_assert_int_eq(tw_unload_scene(host, scene), TW_OK);
    submit();
    ck_assert_uint_eq(tw_entity_count(host), 5);
}
END_TEST

START_TEST(they_go_with_a_scene_that_a_restore_takes_away)
{
    start();

    tw_snapshot *before = take(0);
    load(level, TW_OK);
    tw_restore_snapshot(host, take(TW_PORTABLE), 0);
    submit();
    ck_assert_uint_eq(tw_entity_count(host), 4);
    tw_restore_snapshot(host, before, 0);
    submit();
    ck_assert_uint_eq(tw_entity_count(host), 0);
}
END_TEST

static const char stage[] =
    "{\"entities\": {\"ship\": {\"count\": 3, \"children\": {\"flame\": {\"tags\": [\"tw_local\"],"
    "\"components\": {\"Target\": {\"who\": \"rock\"}}, \"children\": {\"tip\": {}}}}},"
    "\"rock\": {\"components\": {\"Value\": {}}}, \"menu\": {\"tags\": [\"tw_local\"]}}}";

static void open_stage(const char *text)
{
    reopen_strict();
    tw_component(host, Target);
    tw_add_start_scene(host, test_write_file("stage.json", text));
}

/* Returns the checksum of the saved world, which has lost a ship. */
static uint64_t save_stage_and_load_with(const char *text)
{
    open_stage(stage);
    start();
    tw_destroy(host, tw_find(host, "ship"));
    tw_set(host, tw_find(host, "rock"), Value, &(Value){9});
    step();
    ck_assert_int_eq(tw_save_snapshot(host, test_path("stage.tws")), TW_OK);
    step();

    const uint64_t checksum = tw_checksum(host);
    open_stage(text);
    ck_assert_int_eq(tw_set_start_snapshot(host, test_path("stage.tws"), 0), TW_OK);
    start();
    step();
    return checksum;
}

START_TEST(a_world_that_starts_from_a_snapshot_gets_those_of_its_scenes)
{
    const uint64_t checksum = save_stage_and_load_with(stage);

    ck_assert_uint_eq(tw_checksum(host), checksum);
    ck_assert_uint_eq(count_of("tw_local"), 2 + 2 + 1);
    ck_assert(tw_same(tw_get(host, tw_find_path(host, "ship/flame"), Target)->who,
                      tw_find(host, "rock")));
    ck_assert_int_eq(tw_unload_scene(host, (tw_scene){1}), TW_OK);
    submit();
    ck_assert_uint_eq(tw_entity_count(host), 0);
}
END_TEST

START_TEST(a_snapshot_loads_although_its_scene_has_been_spoilt)
{
    const uint64_t checksum = save_stage_and_load_with(
        _i ? "{\"tw_local" : "{\"entities\": {\"a\": {\"tags\": \"tw_local\"}}}");

    ck_assert_uint_eq(tw_checksum(host), checksum);
    ck_assert_uint_eq(count_of("tw_local"), 0);
}
END_TEST

START_TEST(a_dump_brings_them_back)
{
    const char *path = test_path("dump.json");

    start();
    load(level, TW_OK);
    ck_assert_int_eq(tw_dump_scene(host, path), TW_OK);
    reopen_world(NULL);
    start();
    ck_assert_int_eq(tw_load_scene(host, path, NULL), TW_OK);
    submit();
    ck_assert_uint_eq(count_of("tw_local"), 3);
    ck_assert(tw_same(tw_parent(host, tw_find(host, "flame")), tw_find(host, "ship")));
}
END_TEST

START_TEST(a_scene_may_not_make_the_simulation_depend_on_them)
{
    static const char *const cases[][2] = {
        {"{\"entities\": {\"a\": {\"tags\": [\"tw_local\"]}, \"b\": {\"parent\": \"a\"}}}",
         "\"b\" has a local parent"},
        {"{\"entities\": {\"a\": {\"tags\": [\"tw_local\"]},"
         "\"b\": {\"components\": {\"Target\": {\"who\": \"a\"}}}}}",
         "\"b\" refers to a local entity"},
        {"{\"worldEntity\": \"a\", \"entities\": {\"a\": {\"tags\": [\"tw_local\"]}}}",
         "\"a\" is the world entity"},
    };

    tw_component(host, Target);
    start();
    load(cases[_i][0], TW_BAD_INPUT);
    assert_contains(tw_error(host), cases[_i][1]);
    ck_assert_uint_eq(tw_entity_count(host), 0);
}
END_TEST

TCase *stored_cases(void)
{
    TCase *cases = world_case("stored");

    tcase_add_test(cases, a_snapshot_has_the_same_bytes_with_them);
    tcase_add_loop_test(cases, a_restore_leaves_them_and_their_queue_alone, 0, 2);
    tcase_add_test(cases, a_rewind_neither_repeats_nor_ages_them);
    tcase_add_loop_test(cases, a_reload_keeps_and_migrates_them, 1, 3);
    tcase_add_loop_test(cases, scenes_prefabs_and_clones_make_them, 0, 2);
    tcase_add_test(cases, they_go_with_a_scene_that_a_restore_takes_away);
    tcase_add_test(cases, a_world_that_starts_from_a_snapshot_gets_those_of_its_scenes);
    tcase_add_loop_test(cases, a_snapshot_loads_although_its_scene_has_been_spoilt, 0, 2);
    tcase_add_test(cases, a_dump_brings_them_back);
    tcase_add_loop_test(cases, a_scene_may_not_make_the_simulation_depend_on_them, 0, 3);
    return cases;
}
