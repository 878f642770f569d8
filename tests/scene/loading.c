#include "scenes.h"

#define PAIR "{'entities': {'a': {'components': {'Link': {'target': 'b'}}}, 'b': {}}}"

START_TEST(values_of_every_shape_load_and_omitted_ones_take_their_defaults)
{
    load("{'entities': {'a': {'tags': ['Fed', 'new'], 'off': ['Switched'], 'components': {"
         "'Body': {'pos': {'y': 2.5}, 'sides': [9], 'solid': true, 'label': '12345678'},"
         "'Numbers': {'small': 12.0, 'huge': '18446744073709551615', 'big': -9223372036854775808},"
         "'Stop': [{}, {'wait': 1, 'at': 'a'}], 'Switched': {}, 'BigFish': {}}}}}");
    const tw_entity a = named("a");
    const Body *body = tw_get(tw, a, Body);
    size_t count = 0;
    const Stop *stops = tw_buffer(tw, a, Stop, &count);

    ck_assert(body->pos.x == 0 && body->pos.y == 2.5F && body->mass == 1.5 && body->solid);
    ck_assert(body->sides[0] == 9 && body->sides[1] == 2 && body->sides[2] == 3);
    ck_assert_mem_eq(body->label, "12345678", 8);
    ck_assert_int_eq(tw_get(tw, a, Numbers)->small, 12);
    ck_assert(tw_get(tw, a, Numbers)->huge == UINT64_MAX &&
              tw_get(tw, a, Numbers)->big == INT64_MIN);
    ck_assert(count == 2 && stops[0].wait == 7 && stops[1].wait == 1);
    assert_same(stops[1].at, a);
    ck_assert(tw_has(tw, a, Switched) && !tw_enabled(tw, a, Switched) && tw_enabled(tw, a, Stop));
    ck_assert(tw_has(tw, a, Fed) && tw_has(tw, a, BigFish));
    ck_assert_uint_eq(tw_find_all(tw, "new", NULL, 0), 1);
}
END_TEST

static size_t observed;

static void check_links(tw_context *context, const tw_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++, observed++) {
        ck_assert_str_eq(tw_name(context, tw_read(batch, Link)[i].target), "b");
        ck_assert_str_eq(tw_name(context, tw_parent(context, batch->entities[i])), "b");
    }
}

START_TEST(references_and_parents_are_in_place_before_observers_run)
{
    tw_observe(tw, TW_ADDED, "Link", check_links);
    load("{'entities': {'a': {'count': 3, 'parent': 'b', 'components': {'Link': {'target': 'b'}}},"
         "'none': {'count': 0, 'tags': ['Fed']}, 'b': {}}}");
    ck_assert_uint_eq(observed, 3);
    ck_assert_uint_eq(tw_entity_count(tw), 4);
}
END_TEST

START_TEST(the_world_entity_is_the_global_one)
{
    size_t count = 0;

    new_world();
    tw_component_with(tw, Singleton, TW_SINGLETON);
    assert_ok(tw_add_start_scene(
        tw,
        test_write_file(
            "start.json",
            quoted("{'worldEntity': 'w', 'entities': {'w': {'off': ['Switched'], 'components': {"
                   "'Singleton': {'value': 4}, 'Switched': {}, 'Stop': [{'at': 'a'}]}},"
                   "'a': {'components': {'Link': {'target': 'w'}}}}}"))));
    assert_ok(tw_world_start(world));
    ck_assert_uint_eq(tw_entity_count(tw), 1);
    ck_assert_int_eq(tw_singleton(tw, Singleton)->value, 4);
    assert_same(tw_get(tw, named("a"), Link)->target, tw_global(tw));
    assert_same(named("w"), tw_global(tw));
    assert_same(tw_buffer(tw, tw_global(tw), Stop, &count)->at, named("a"));
    ck_assert(!tw_enabled(tw, tw_global(tw), Switched));

    const tw_scene second = load("{'worldEntity': 'w', 'entities': {'w': {'components': "
                                 "{'Switched': {}, 'Stop': [{}, {}]}}}}");
    assert_ok(tw_unload_scene(tw, second));
    submit();
    tw_buffer(tw, tw_global(tw), Stop, &count);
    ck_assert(count == 2 && tw_enabled(tw, tw_global(tw), Switched));
}
END_TEST

START_TEST(a_file_loaded_twice_makes_two_scenes_that_refer_to_themselves)
{
    const char *path = test_write_file("a pond é.json", quoted(PAIR));
    tw_scene scenes[2];
    tw_scene listed[3];

    assert_ok(tw_load_scene(tw, path, &scenes[0]));
    assert_ok(tw_load_scene(tw, path, &scenes[1]));
    ck_assert_uint_eq(tw_entity_count(tw), 0);
    submit();
    for (int i = 0; i < 2; i++)
        assert_same(tw_get(tw, tw_scene_find(tw, scenes[i], "a"), Link)->target,
                    tw_scene_find(tw, scenes[i], "b"));
    ck_assert(!tw_same(tw_scene_find(tw, scenes[0], "b"), tw_scene_find(tw, scenes[1], "b")));
    ck_assert_str_eq(tw_scene_name(tw, scenes[0]), path);
    ck_assert_str_eq(tw_scene_name(tw, load("{'name': 'pond'}")), "pond");

    assert_ok(tw_unload_scene(tw, scenes[0]));
    submit();
    ck_assert_uint_eq(tw_entity_count(tw), 2);
    ck_assert_uint_eq(tw_loaded_scenes(tw, listed, 3), 2);
    ck_assert_uint_eq(listed[0].id, scenes[1].id);
    ck_assert_int_eq(tw_unload_scene(tw, scenes[0]), TW_BAD_INPUT);
    ck_assert_ptr_null(tw_scene_name(tw, scenes[0]));
}
END_TEST

static void count_unloaded(tw_context *context TW_UNUSED, const tw_batch *batch)
{
    observed += batch->cause == TW_CAUSE_UNLOAD ? batch->count : 0;
}

START_TEST(unloading_takes_descendants_and_spares_what_reused_a_slot)
{
    const tw_scene scene = load(PAIR);
    const tw_entity child = tw_spawn(tw);

    tw_set_parent(tw, child, named("a"));
    tw_destroy(tw, named("b"));
    submit();
    const tw_entity stranger = tw_spawn(tw);
    ck_assert_uint_eq(tw_scene_entities(tw, scene, NULL, 0), 1);
    tw_observe(tw, TW_REMOVED, "", count_unloaded);
    assert_ok(tw_unload_scene(tw, scene));
    submit();
    ck_assert_uint_eq(observed, 2);
    ck_assert(!tw_alive(tw, child) && tw_alive(tw, stranger));
}
END_TEST

START_TEST(dangling_references_are_those_from_what_stays_to_what_goes)
{
    const tw_scene scene = load(PAIR);
    const tw_entity child = tw_spawn_with(tw, tw_value(Link, &(Link){.target = named("a")}));
    const tw_entity holder = tw_spawn_with(tw, tw_default(Link), tw_default(Stop));
    tw_reference found[3];

    tw_set_parent(tw, child, named("b"));
    *tw_edit(tw, holder, Link) = (Link){.target = holder, .spares[1] = child};
    tw_resize_buffer(tw, holder, Stop, 2);
    tw_append(tw, holder, Stop, &(Stop){.at = named("a")});
    submit();
    ck_assert_uint_eq(tw_scene_dangling(tw, scene, NULL, 0), 2);
    ck_assert_uint_eq(tw_scene_dangling(tw, scene, found, 3), 2);
    assert_same(found[0].entity, holder);
    assert_same(found[0].target, child);
    ck_assert_str_eq(found[0].component->name, "Link");
    ck_assert_str_eq(found[0].field->name, "spares");
    ck_assert_uint_eq(found[0].element, 1);
    ck_assert_str_eq(found[1].field->name, "at");
    ck_assert_uint_eq(found[1].item, 2);
}
END_TEST

START_TEST(an_entity_whose_destruction_is_queued_has_no_dangling_reference)
{
    enum { HOLDERS = 3 };
    const tw_scene scene = load(PAIR);
    tw_entity holders[HOLDERS];

    for (size_t i = 0; i < HOLDERS; i++)
        holders[i] = tw_spawn_with(tw, tw_value(Link, &(Link){.target = named("a")}));
    submit();
    for (size_t i = 0; i < HOLDERS - 1; i++)
        tw_destroy(tw, holders[i]);
    ck_assert_uint_eq(tw_scene_dangling(tw, scene, NULL, 0), 1);
}
END_TEST

START_TEST(skipping_warns_once_of_each_unknown_component_and_field)
{
    assert_ok(tw_set_scene_options(tw, TW_DESC(tw_scene_options, .flags = TW_SKIP_UNKNOWN)));
    load("{'author': 1, 'entities': {"
         "'a': {'components': {'Glow': {}, 'Position': {'z': 1, 'x': 2}}, 'off': ['Glow']},"
         "'b': {'components': {'Glow': {}, 'Position': {'z': 1}}}}}");
    ck_assert(tw_get(tw, named("a"), Position)->x == 2);
    ck_assert_int_eq(occurrences(logged, "\n"), 3);
    assert_contains(logged, "s.json:1: author: unknown key");
    assert_contains(logged, "s.json:1: entities.a.components.Glow: unknown component");
    assert_contains(logged, "s.json:1: entities.a.components.Position.z: unknown field");
    ck_assert_int_eq(
        try_load("{'entities': {'a': {'components': {'Position': {'x': 'far'}}}}}", NULL),
        TW_BAD_INPUT);
}
END_TEST

static const char *const variations[] = {
    "\xEF\xBB\xBF{'entities': {'a//b': {'components': {'Position': {'x': 3}}}}}",
    "{\r\n'entities': {\r'a//b': {'components': {'Position': {'x': 3.0}}}}}\r\n",
    ("// it's a pond\r{'entities': /* two\nlines */ {'a//b': {'components': {'Position': {'x': "
     "3}}}}} //"),
    "{'entities':\u00A0{'a//b':\u202F{'components': {'Position': {'x': 0.3E1}}}}}",
};

START_TEST(ordinary_variations_give_the_same_result)
{
    load(variations[_i]);
    ck_assert(tw_get(tw, named("a//b"), Position)->x == 3);
}
END_TEST

START_TEST(utf16_is_read)
{
    const char *plain = quoted(PAIR);
    char wide[2 * sizeof PAIR] = "\xFF\xFE";

    for (size_t i = 0; plain[i]; i++)
        wide[2 + 2 * i] = plain[i];
    assert_ok(tw_load_scene(tw, test_write_bytes("wide.json", wide, sizeof wide), NULL));
    assert_same(tw_get(tw, named("a"), Link)->target, named("b"));
}
END_TEST

START_TEST(a_chain_of_100000_named_entities_loads_dumps_and_unloads)
{
    enum { COUNT = 100000 };
    const char *path = test_path("chain.json");
    FILE *file = fopen(path, "w");
    tw_scene scene;

    ck_assert_ptr_nonnull(file);
    fputs("{\"entities\": {", file);
    for (int i = 1; i < COUNT; i++)
        fprintf(file, "\"e%d\": {\"parent\": \"e%d\"},\n", i, i + 1);
    fprintf(file, "\"e%d\": {}}}", COUNT);
    ck_assert_int_eq(fclose(file), 0);
    assert_ok(tw_load_scene(tw, path, &scene));
    submit();
    ck_assert_uint_eq(tw_entity_count(tw), COUNT);
    assert_contains(dump(), quoted("'e1': {'parent': 'e2'}"));
    ck_assert_uint_eq(tw_scene_dangling(tw, scene, NULL, 0), 0);
    assert_ok(tw_unload_scene(tw, scene));
    submit();
    ck_assert_uint_eq(tw_entity_count(tw), 0);
}
END_TEST

/* Each letter of the path is a step: spawn, load JSON with a prefab, instantiate it, or fail. */
static tw_status load_letters(tw_context *context, const char *path, void *data, char *reason,
                              size_t capacity)
{
    ++*(int *)data;
    for (const char *step = path; *step; step++) {
        if (*step == 's')
            tw_set_name(context, tw_spawn_with(context, tw_default(Position)), "own");
        if (*step == 'j')
            assert_ok(try_load("{'prefabs': {'p': {}}, 'entities': {'json': {}}}", NULL));
        if (*step == 'i')
            tw_instantiate(context, "p");
        if (*step == 'f') {
            snprintf(reason, capacity, "step %d is bad", (int)(step - path));
            return TW_BAD_INPUT;
        }
    }
    return TW_OK;
}

START_TEST(all_that_a_programs_own_loader_spawns_is_one_scene)
{
    int calls = 0;
    tw_scene scene;
    tw_entity entities[8];

    tw_set_scene_options(tw, TW_DESC(tw_scene_options, .loader = load_letters, .data = &calls));
    const tw_entity earlier = tw_spawn_with(tw, tw_default(Position));
    assert_ok(tw_load_scene(tw, "sjis", &scene));
    submit();
    ck_assert_int_eq(calls, 1);
    ck_assert_uint_eq(tw_loaded_scenes(tw, NULL, 0), 1);
    ck_assert_uint_eq(tw_scene_entities(tw, scene, entities, 8), 4);
    assert_same(entities[1], named("json"));
    assert_ok(tw_unload_scene(tw, scene));
    submit();
    ck_assert(tw_entity_count(tw) == 1 && tw_alive(tw, earlier));
}
END_TEST

START_TEST(a_failing_loader_leaves_nothing)
{
    int calls = 0;

    tw_set_scene_options(tw, TW_DESC(tw_scene_options, .loader = load_letters, .data = &calls));
    ck_assert_int_eq(tw_load_scene(tw, "sjif", NULL), TW_BAD_INPUT);
    ck_assert_str_eq(tw_error(tw), "sjif: step 3 is bad");
    submit();
    ck_assert(!tw_entity_count(tw) && !tw_has_prefab(tw, "p") && !tw_loaded_scenes(tw, NULL, 0));
    ck_assert(tw_is_null(tw_find(tw, "own")));
}
END_TEST

TCase *loading_case(void)
{
    TCase *tests = scene_case("loading");

    tcase_add_test(tests, values_of_every_shape_load_and_omitted_ones_take_their_defaults);
    tcase_add_test(tests, references_and_parents_are_in_place_before_observers_run);
    tcase_add_test(tests, the_world_entity_is_the_global_one);
    tcase_add_test(tests, a_file_loaded_twice_makes_two_scenes_that_refer_to_themselves);
    tcase_add_test(tests, unloading_takes_descendants_and_spares_what_reused_a_slot);
    tcase_add_test(tests, dangling_references_are_those_from_what_stays_to_what_goes);
    tcase_add_test(tests, an_entity_whose_destruction_is_queued_has_no_dangling_reference);
    tcase_add_test(tests, skipping_warns_once_of_each_unknown_component_and_field);
    tcase_add_loop_test(tests, ordinary_variations_give_the_same_result, 0,
                        sizeof variations / sizeof *variations);
    tcase_add_test(tests, utf16_is_read);
    tcase_add_test(tests, a_chain_of_100000_named_entities_loads_dumps_and_unloads);
    tcase_add_test(tests, all_that_a_programs_own_loader_spawns_is_one_scene);
    tcase_add_test(tests, a_failing_loader_leaves_nothing);
    return tests;
}
