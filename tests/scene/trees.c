#include "scenes.h"

#include <string.h>
#include <tickwell/snapshots.h>
#include <xxhash.h>

#define PREFABS                                                                                 \
    "'prefabs': {"                                                                              \
    "'ship': {'components': {'Link': {'target': 'barrel', 'spares': ['base', '/ship']}},"       \
    "  'children': {'turret': {'prefab': 'gun', 'components': {'Link': {'target': 'ship'}}},"   \
    "               'lamp': {'count': 2, 'components': {'Stop': [{'at': 'turret/barrel'}]}}}}," \
    "'gun': {'children': {'barrel': {'components': {'Link': {'target': 'gun'}, 'Body': {}}}}}}"
#define FLEET                                                                                   \
    "{" PREFABS ", 'entities': {'base': {'components': {'Link': {'target': 'red/turret'}}},"    \
    "'ship': {}, 'turret': {}, 'blue': {'prefab': 'ship', 'count': 2},"                         \
    "'red': {'prefab': 'ship', 'children': {'flag': {'components': {'Link': {'target': '.'}}}," \
    "  'turret': {'children': {'barrel': {'components': {'Body': {'mass': 8}}}}}}}}}"

static tw_entity target(tw_entity entity)
{
    const Link *link = tw_get(tw, entity, Link);

    ck_assert_ptr_nonnull(link);
    return link->target;
}

static void assert_is_ship(tw_entity ship)
{
    const tw_entity turret = tw_find_child(tw, ship, "turret");
    const tw_entity barrel = tw_find_child(tw, ship, "turret/barrel");
    size_t count = 0;

    ck_assert(tw_alive(tw, barrel));
    assert_same(target(ship), barrel);
    assert_same(target(barrel), turret);
    assert_same(target(turret), ship);
    assert_same(tw_get(tw, ship, Link)->spares[0], named("base"));
    assert_same(tw_get(tw, ship, Link)->spares[1], named("ship"));
    assert_same(tw_buffer(tw, tw_find_child(tw, ship, "lamp"), Stop, &count)->at, barrel);
}

START_TEST(each_entity_of_an_entry_has_children_of_its_own)
{
    const tw_scene scene = load(FLEET);
    tw_entity blues[2];

    ck_assert_uint_eq(tw_find_named(tw, "blue", blues, 2), 2);
    assert_is_ship(blues[0]);
    assert_is_ship(blues[1]);
    assert_is_ship(named("red"));
    assert_same(target(named("base")), tw_find_path(tw, "red/turret"));
    assert_same(target(tw_find_path(tw, "red/flag")), named("red"));
    ck_assert_uint_eq(tw_scene_entities(tw, scene, NULL, 0), 3 + 3 * 5 + 1);
    ck_assert(tw_get(tw, tw_find_path(tw, "red/turret/barrel"), Body)->mass == 8);
    ck_assert(tw_get(tw, tw_find_path(tw, "blue/turret/barrel"), Body)->mass == 1.5);
}
END_TEST

START_TEST(the_children_of_instances_are_found_before_and_after_the_submission)
{
    tw_entity ships[3];

    load(FLEET);
    assert_ok(tw_instantiate_many(tw, "ship", 3, ships));
    const tw_entity lamp = tw_find_child(tw, ships[1], "lamp");
    for (int round = 0; round < 2; round++, submit()) {
        for (size_t i = 0; i < 3; i++)
            assert_is_ship(ships[i]);
        assert_same(tw_find_child(tw, ships[1], "lamp"), lamp);
    }
    assert_same(tw_next_sibling(tw, tw_first_child(tw, ships[1])), lamp);
    ck_assert_ptr_null(tw_name(tw, ships[1]));
}
END_TEST

START_TEST(a_childless_prefab_refers_to_itself_unless_an_entry_has_its_name)
{
    load("{'prefabs': {'a': {'components': {'Link': {'target': 'a', 'spares': ['.']}}},"
         "'b': {'components': {'Link': {'target': 'b'}}}}, 'entities': {'a': {}}}");
    const tw_entity a = tw_instantiate(tw, "a");
    const tw_entity b = tw_instantiate(tw, "b");

    assert_same(target(a), named("a"));
    assert_same(tw_get(tw, a, Link)->spares[0], a);
    assert_same(target(b), b);
}
END_TEST

START_TEST(a_path_passes_over_namesakes_that_lack_it)
{
    load("{'entities': {'a': {}, 'a/c': {}, 'second': {'name': 'a', 'children': {'bb': {}}}}}");
    assert_same(tw_find_path(tw, "a/bb"), named("bb"));
    assert_same(tw_find_path(tw, "a/c"), named("a/c"));
    for (const char *const *path = (const char *const[]){"a/b", "a/", "/", "", "a/bb/c", NULL};
         *path; path++)
        ck_assert(tw_is_null(tw_find_path(tw, *path)));
    ck_assert(tw_is_null(tw_find_path(tw, NULL)) && tw_is_null(tw_find_child(tw, tw_null(), "a")));
}
END_TEST

START_TEST(a_cloned_tree_refers_to_its_own_entities)
{
    load(FLEET);
    tw_set_parent(tw, named("red"), named("base"));
    submit();

    const size_t before = tw_entity_count(tw);
    const tw_entity copy = tw_clone_tree(tw, named("red"));
    const tw_entity copy_of_queued = tw_clone_tree(tw, copy);
    submit();
    assert_is_ship(copy);
    assert_is_ship(copy_of_queued);
    assert_is_ship(named("red"));
    assert_same(tw_parent(tw, copy_of_queued), named("base"));
    ck_assert_ptr_null(tw_name(tw, copy));
    ck_assert_uint_eq(tw_entity_count(tw), before + 12);
}
END_TEST

START_TEST(a_tree_is_cloned_whole_or_not_at_all)
{
    load("{'entities': {'a': {'children': {'b': {'components': {'Copied': {}}}}},"
         "'c': {'children': {'d': {'components': {'Unique': {}}}}}}}");
    copies_allowed = 0;
    ck_assert(tw_is_null(tw_clone_tree(tw, named("a"))));
    assert_contains(tw_error(tw), "copy hook failed");
    ck_assert(tw_is_null(tw_clone_tree(tw, named("c"))));
    assert_contains(tw_error(tw), "\"Unique\"");
    ck_assert(tw_is_null(tw_clone_tree(tw, tw_null())));
    ck_assert(tw_is_null(tw_clone_tree(tw, tw_global(tw))));
    submit();
    ck_assert_uint_eq(tw_entity_count(tw), 4);
}
END_TEST

START_TEST(an_instance_that_is_given_to_a_scene_goes_with_it)
{
    load(FLEET);
    const size_t before = tw_entity_count(tw);
    const tw_scene level = load("{}");
    const tw_entity ship = tw_instantiate(tw, "ship");

    assert_ok(tw_add_to_scene(tw, level, ship));
    assert_ok(tw_add_to_scene(tw, level, ship));
    ck_assert_uint_eq(tw_scene_entities(tw, level, NULL, 0), 1);
    ck_assert_int_eq(tw_add_to_scene(tw, level, tw_global(tw)), TW_BAD_INPUT);
    ck_assert_int_eq(tw_add_to_scene(tw, level, tw_null()), TW_BAD_INPUT);
    assert_ok(tw_unload_scene(tw, level));
    ck_assert_int_eq(tw_add_to_scene(tw, level, ship), TW_BAD_INPUT);
    submit();
    ck_assert_uint_eq(tw_entity_count(tw), before);
}
END_TEST

START_TEST(a_scene_forgets_the_dead_that_it_was_given)
{
    const tw_scene level = load("{'entities': {'a': {}}}");
    const char *path = test_path("world.tws");

    for (int i = 0; i < 1000; i++) {
        const tw_entity missile = tw_spawn(tw);

        assert_ok(tw_add_to_scene(tw, level, missile));
        tw_destroy(tw, missile);
        submit();
    }
    assert_same(tw_scene_find(tw, level, "a"), named("a"));
    assert_ok(tw_save_snapshot(tw, path));

    FILE *file = fopen(path, "rb");
    ck_assert_int_eq(fseek(file, 0, SEEK_END), 0);
    ck_assert_int_lt(ftell(file), 1000);
    fclose(file);
}
END_TEST

START_TEST(a_scene_refers_to_entities_of_the_newest_earlier_scene_that_has_them)
{
    tw_scene newer;

    assert_ok(try_load(FLEET, NULL));
    assert_ok(try_load("{'entities': {'base': {}}}", &newer));
    tw_set_name(tw, tw_spawn(tw), "stray");
    load("{'entities': {'pilot': {'parent': 'red/turret', 'components': {'Link': "
         "{'target': 'base'}}}, 'late': {'prefab': 'ship'}}}");
    assert_same(tw_find_path(tw, "red/turret/pilot"), named("pilot"));
    assert_same(target(named("pilot")), tw_scene_find(tw, newer, "base"));
    assert_is_ship(named("late"));
    ck_assert_uint_eq(tw_scene_dangling(tw, newer, NULL, 0), 1);
    ck_assert_int_eq(try_load("{'entities': {'a': {'parent': 'blue'}}}", NULL), TW_BAD_INPUT);
    assert_contains(tw_error(tw), "\"blue\" names 2 entities of the scene \"s.json\"");
    ck_assert_int_eq(try_load("{'entities': {'a': {'parent': 'stray'}}}", NULL), TW_BAD_INPUT);
}
END_TEST

START_TEST(trees_survive_a_dump)
{
    load(FLEET);
    reload_from_dump();
    assert_is_ship(named("red"));
    assert_is_ship(tw_instantiate(tw, "ship"));
    submit();
    ck_assert_uint_eq(tw_entity_count(tw), 19 + 5);
}
END_TEST

START_TEST(trees_and_what_a_scene_was_given_survive_a_snapshot)
{
    const char *path = test_path("world.tws");
    const tw_scene scene = load(FLEET);
    const tw_entity queued = tw_instantiate(tw, "ship");

    assert_ok(tw_add_to_scene(tw, scene, queued));
    assert_ok(tw_save_snapshot(tw, path));
    start_world();
    assert_ok(tw_load_snapshot(tw, path, 0));
    assert_is_ship(queued);
    assert_is_ship(tw_instantiate(tw, "ship"));
    assert_ok(tw_unload_scene(tw, scene));
    submit();
    ck_assert_uint_eq(tw_entity_count(tw), 5);
}
END_TEST

START_TEST(a_snapshot_cannot_bring_a_child_name_that_a_scene_would_refuse)
{
    tw_snapshot *snapshot = tw_snapshot_new(tw);
    char bytes[4096];
    size_t size = 0;

    load("{'prefabs': {'box': {'children': {'lid': {}}}}}");
    assert_ok(tw_take_snapshot(tw, snapshot, TW_PORTABLE));

    const void *taken = tw_snapshot_bytes(snapshot, &size);
    ck_assert_uint_le(size, sizeof bytes);
    memcpy(bytes, taken, size);

    char *name = memmem(bytes, size, "lid", 3);
    const size_t hashed = size - sizeof(uint64_t);
    ck_assert_ptr_nonnull(name);
    name[1] = '/';
    memcpy(bytes + hashed, &(uint64_t){XXH3_64bits(bytes, hashed)}, sizeof(uint64_t));
    assert_ok(tw_snapshot_from_bytes(tw, snapshot, bytes, size));
    ck_assert_int_eq(tw_restore_snapshot(tw, snapshot, 0), TW_BAD_INPUT);
    assert_contains(tw_error(tw), "cannot be part of a path");
}
END_TEST

#define ENTRY(json) "{" PREFABS ", 'entities': {'base': {}, 'ship': {}, 'a': " json "}}"

static const struct {
    const char *json, *message;
} refusals[] = {
    {ENTRY("{'children': []}"), "entities.a.children: expected an object that maps names"},
    {ENTRY("{'children': {'b/c': {}}}"), "a child's name is part of paths"},
    {ENTRY("{'children': {'b': {'parent': 'base'}}}"), "children.b.parent: unknown key"},
    {ENTRY("{'children': {'b': {'components': {'Bdy': {}}}}}"), "children.b.components.Bdy: "},
    {ENTRY("{'children': {'b': {}}, 'parent': 'b'}"), "the parents form a cycle"},
    {ENTRY("{'prefab': 'ship', 'children': {'turret': {'prefab': 'gun'}}}"), "cannot name another"},
    {ENTRY("{'prefab': 'ship', 'components': {'Link': {'target': 'lamp'}}}"), "has a count of 2"},
    {ENTRY("{'prefab': 'ship', 'components': {'Link': {'target': 'turret/barel'}}}"),
     "has no child named \"barel\"; did you mean \"barrel\"?"},
    {ENTRY("{'children': {'b': {'prefab': 'gun'}, 'c': {'prefab': 'gun'}},"
           "'components': {'Link': {'target': 'barrel'}}}"),
     "several descendants"},
    {ENTRY("{'count': 100000, 'children': {'b': {'count': 100000}}}"), "the limit for a scene"},
    {"{'prefabs': {'a': {'children': {'b': {'prefab': 'c'}}}, 'c': {'prefab': 'a'}}}",
     "prefabs.a.children: the prefabs form a cycle: a -> c -> a"},
    {"{'worldEntity': 'a', 'entities': {'a': {'children': {'b': {}}}}}", "and no children"},
};

START_TEST(a_bad_tree_is_refused_with_its_place)
{
    ck_assert_int_eq(try_load(refusals[_i].json, NULL), TW_BAD_INPUT);
    assert_contains(tw_error(tw), refusals[_i].message);
    submit();
    ck_assert_uint_eq(tw_entity_count(tw), 0);
}
END_TEST

START_TEST(children_nest_to_a_limit)
{
    const char *deeper = "{'prefabs': {'q': {'children': {'c': {'prefab': 'p'}}}}}";
    const char *renamed = "{'prefabs': {'p': {'prefab': 'q'}}}";

    load("{'prefabs': {'p': {}}}");
    for (int depth = 0; depth < 64; depth++) {
        load(deeper);
        load(renamed);
    }
    ck_assert_int_eq(try_load(deeper, NULL), TW_BAD_INPUT);
    assert_contains(tw_error(tw), "children nest at most 64 deep");
}
END_TEST

TCase *trees_case(void)
{
    TCase *tests = scene_case("trees");

    tcase_add_test(tests, each_entity_of_an_entry_has_children_of_its_own);
    tcase_add_test(tests, the_children_of_instances_are_found_before_and_after_the_submission);
    tcase_add_test(tests, a_childless_prefab_refers_to_itself_unless_an_entry_has_its_name);
    tcase_add_test(tests, a_path_passes_over_namesakes_that_lack_it);
    tcase_add_test(tests, a_cloned_tree_refers_to_its_own_entities);
    tcase_add_test(tests, a_tree_is_cloned_whole_or_not_at_all);
    tcase_add_test(tests, an_instance_that_is_given_to_a_scene_goes_with_it);
    tcase_add_test(tests, a_scene_forgets_the_dead_that_it_was_given);
    tcase_add_test(tests, a_scene_refers_to_entities_of_the_newest_earlier_scene_that_has_them);
    tcase_add_test(tests, trees_survive_a_dump);
    tcase_add_test(tests, a_snapshot_cannot_bring_a_child_name_that_a_scene_would_refuse);
    tcase_add_test(tests, trees_and_what_a_scene_was_given_survive_a_snapshot);
    tcase_add_loop_test(tests, a_bad_tree_is_refused_with_its_place, 0,
                        sizeof refusals / sizeof *refusals);
    tcase_add_test(tests, children_nest_to_a_limit);
    return tests;
}
