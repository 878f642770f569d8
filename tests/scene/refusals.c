#include "scenes.h"
#include "support/allocator.h"

#include <tickwell/snapshots.h>
#include <unistd.h>

/* Good entries come first, so that a load that is not whole would show. */
#define START "{'prefabs': {'p': {}}, 'entities': {'good': {'tags': ['fresh']}, "
#define ENTRY(text) START "'a': " text "}}"
#define VALUE(component, text) ENTRY("{'components': {'" component "': " text "}}")

static const struct {
    const char *json;
    const char *message;
} bad_scenes[] = {
    {"{'prefabs': {'x': {'prefab': 'a'}, 'a': {'prefab': 'b'}, 'b': {'prefab': 'a'}}}",
     ": prefabs.a.prefab: the prefabs form a cycle: a -> b -> a"},
    {"{'prefabs': {'a': {'count': 2}}}", ": prefabs.a.count: unknown key"},
    {ENTRY("{'prefab': 'earlyer'}"),
     ": entities.a.prefab: unknown prefab 'earlyer'; did you mean 'earlier'?"},
    {VALUE("Link", "{'spares': [null, 'god']}"),
     ": entities.a.components.Link.spares[1]: no entry of this scene is named 'god'; did you mean "
     "'good'?"},
    {VALUE("Link", "{'target': 'gone'}"), "no entry of this scene is named 'gone'"},
    {VALUE("Link", "{'target': 3}"), "target: expected an entity"},
    {ENTRY("{'count': 2, 'components': {'Link': {'target': 'a'}}}"), "'a' has a count of 2"},
    {START "\n'good': {}}}", ":2:6: entities.good: duplicate object key"},
    {VALUE("Stop", "[{}, {'wait': 1, 'wait': 2}]"),
     "entities.a.components.Stop[1].wait: duplicate"},
    {VALUE("Body", "{'pos.x': 1, 'pos': {'x': 2}}"), "Body.pos.x: 'pos.x' is given twice"},
    {VALUE("Numbers", "{'small': 256}"), ": entities.a.components.Numbers.small: expected a whole "
                                         "number in the range 0 to 255, found 256"},
    {VALUE("Numbers", "{'small': 1.5}"), "found 1.5"},
    {VALUE("Numbers", "{'huge': -1}"), "range 0 to 18446744073709551615, found -1"},
    {VALUE("Numbers", "{'huge': '18446744073709551616'}"), "Numbers.huge: expected a whole number"},
    {VALUE("Numbers", "{'huge': 18446744073709551615}"), "in quotes"},
    {VALUE("Numbers", "{'big': 9007199254740993.0}"), "exact only without a point"},
    {VALUE("Body", "{'sides': [-32769]}"),
     "sides[0]: expected a whole number in the range -32768 to 32767"},
    {VALUE("Body", "{'sides': [1, 2, 3, 4]}"), "the list has 4 items, and the field holds 3"},
    {VALUE("Body", "{'sides': 1}"), "sides: expected a list, found 1"},
    {VALUE("Body", "{'label': '123456789'}"), "the text has 9 bytes, and the field holds 8"},
    {VALUE("Body", "{'label': 'a\\u0000'}"), "Body.label: text cannot hold \\u0000"},
    {VALUE("Body", "{'solid': 1}"), "expected true or false, found 1"},
    {VALUE("Body", "{'pos': 1}"), "Body.pos: expected an object"},
    {VALUE("Body", "{'Mass': 1}"), "unknown field 'Mass' of 'Body'; did you mean 'mass'?"},
    {VALUE("Position", "{'depth': 1}"), "it has x, y"},
    {VALUE("Position", "{'x': 1e39}"), "Position.x: expected a number in the range"},
    {VALUE("Position", "{'x': null}"), "expected a number, found null"},
    {VALUE("position", "{}"), "unknown component 'position'; did you mean 'Position'?"},
    {VALUE("Stop", "{}"), "this is a buffer"},
    {ENTRY("{'count': 1000000000000}"),
     ": entities.a.count: expected a whole number in the range 0 to 10000000"},
    {ENTRY("{'count': 10000000}"), ": entities.a.count: this makes 10000001 entities"},
    {ENTRY("{'count': -1}"), "entities.a.count: expected"},
    {ENTRY("{'Tags': []}"), "entities.a.Tags: unknown key 'Tags'; did you mean 'tags'?"},
    {ENTRY("{'tags': 'Fed'}"), "expected a list of tags"},
    {ENTRY("{'tags': ['big\u00A0fish ']}"), "differs from 'BigFish' only in case or spaces"},
    {ENTRY("{'tags': ['two words']}"), "entities.a.tags[0]: 'two words' cannot name"},
    {ENTRY("{'tags': ['Fed', 'Hungry']}"), "tags[1]: tags 'Fed' and 'Hungry' exclude each other"},
    {ENTRY("{'tags': ['Position']}"), "belongs under 'components'"},
    {ENTRY("{'tags': ['Destroyed']}"), "is built in"},
    {ENTRY("{'off': ['Switched']}"), "off[0]: the entry has no 'Switched'"},
    {ENTRY("{'tags': ['Fed'], 'off': ['Fed']}"), "is not enableable"},
    {START "'a b': {'parent': 'c'}, 'c': {'parent': 'a b'}}}",
     ": entities['a b'].parent: the parents form a cycle"},
    {ENTRY("{'parent': 'a'}"), "the parents form a cycle"},
    {"{'worldEntity': 'w', 'entities': {}}", ": worldEntity: no entry"},
    {"{'worldEntity': 'w', 'entities': {'w': {'count': 2}}}", "only one world entity"},
    {"{'worldEntity': 'w', 'entities': {'w': {}, 'a': {'parent': 'w'}}}",
     "no parent and no children"},
    {"{'Entities': {'a': {}}}", "did you mean 'entities'?"},
    {"{'entities': []}", "entities: expected an object"},
    {"[]", "expected an object"},
    {" // nothing\n", "is empty"},
    {START "'a': {", "entities.a: string or"},
    {"{} /* open", "a comment starts with"},
    {"{'name': 'caf\xE9'}", ":1: byte 0xE9 is not UTF-8"},
    {"{\u201Centities\u201D: {}}", "not curly ones"},
    {VALUE("Position", "{'x': 1,5}"), "decimal point"},
    {VALUE("Position", "{'x': '1,5'}"), "decimal point"},
    {VALUE("Position", "{'x': '-1.5'}"), "remove the quotes"},
    {ENTRY("{'count': '2'}"), "remove the quotes"},
    {"```json\n{}\n```", "remove the Markdown fence"},
    {VALUE("Position", "{'x': 1,}"), "remove the comma"},
    {VALUE("Position", "{'x': NaN}"), "in quotes"},
    {VALUE("Position", "{'x': \u22121}"), "minus sign"},
    {VALUE("Body", "{'solid': True}"), "lower case"},
};

static void load_earlier_scene(void)
{
    load("{'prefabs': {'earlier': {}}, 'entities': {'old': {}, 'gone': {}}}");
    tw_destroy(tw, named("gone"));
    submit();
}

START_TEST(a_bad_scene_is_explained_and_leaves_the_world_as_it_was)
{
    load_earlier_scene();
    const tw_entity next_handle = tw_spawn(tw);
    const tw_scene next_scene = load("{}");

    start_world();
    load_earlier_scene();
    const uint64_t checksum = tw_checksum(tw);
    const tw_id id_limit = tw_id_limit(tw);
    tw_scene scene = {1};

    ck_assert_int_eq(try_load(bad_scenes[_i].json, &scene), TW_BAD_INPUT);
    ck_assert_ptr_eq(strstr(tw_error(tw), "s.json:"), tw_error(tw));
    assert_contains(tw_error(tw), quoted(bad_scenes[_i].message));
    submit();
    ck_assert(!scene.id && !tw_has_prefab(tw, "p") && tw_loaded_scenes(tw, NULL, 0) == 1);
    ck_assert(tw_checksum(tw) == checksum && tw_id_limit(tw) == id_limit);
    assert_same(tw_spawn(tw), next_handle);
    ck_assert_uint_eq(load("{}").id, next_scene.id);
}
END_TEST

START_TEST(deep_nesting_is_refused)
{
    static char brackets[100000];

    memset(brackets, '[', sizeof brackets);
    ck_assert_int_eq(tw_load_scene_text(tw, "deep", brackets, sizeof brackets, NULL), TW_BAD_INPUT);
    assert_contains(tw_error(tw), "the limit on nesting is 2048");
}
END_TEST

START_TEST(a_huge_file_is_refused_unread)
{
    const char *path = test_write_file("huge.json", "{}");

    ck_assert_int_eq(truncate(path, (1 << 30) + 1), 0);
    ck_assert_int_eq(tw_load_scene(tw, path, NULL), TW_BAD_INPUT);
    assert_contains(tw_error(tw), "huge.json: larger than the limit of 1024 MiB");
}
END_TEST

START_TEST(a_missing_file_fails_the_start)
{
    new_world();
    assert_ok(tw_add_start_scene(tw, test_path("absent.json")));
    ck_assert_int_eq(tw_world_start(world), TW_BAD_INPUT);
    assert_contains(logged, "absent.json: cannot read");
}
END_TEST

START_TEST(loading_before_the_start_is_misuse)
{
    new_world();
    ck_assert_int_eq(try_load("{}", NULL), TW_MISUSE);
    assert_contains(logged, "tw_load_scene_text");
}
END_TEST

START_TEST(a_load_without_memory_is_whole_or_not_at_all)
{
    tw_world_free(world);
    world = NULL;
    allocator_install(SIZE_MAX);
    for (size_t allowed = 0;; allowed++) {
        start_world();
        allocator_refuse(allowed + 1, false);

        const tw_status status =
            try_load("{'name': 'n', 'worldEntity': 'w', 'prefabs': {'p': {'tags': ['Fed', 'new'],"
                     "'components': {'Stop': [{'at': 'b'}]}}}, 'entities': {'w': {'prefab': 'p'},"
                     "'a': {'prefab': 'p', 'count': 2, 'parent': 'b'}, 'b': {}}}",
                     NULL);
        allocator_refuse(0, false);
        if (status == TW_OK) {
            ck_assert_uint_gt(allowed, 20);
            break;
        }
        ck_assert_int_eq(status, TW_NO_MEMORY);
        ck_assert(tw_is_null(tw_find(tw, "a")) && tw_is_null(tw_find(tw, "w")));
        ck_assert(!tw_has_prefab(tw, "p") && !tw_loaded_scenes(tw, NULL, 0));
    }
    submit();
    ck_assert_uint_eq(tw_entity_count(tw), 3);
}
END_TEST

TCase *refusals_case(void)
{
    TCase *tests = scene_case("refusals");

    tcase_add_loop_test(tests, a_bad_scene_is_explained_and_leaves_the_world_as_it_was, 0,
                        sizeof bad_scenes / sizeof *bad_scenes);
    tcase_add_test(tests, deep_nesting_is_refused);
    tcase_add_test(tests, a_huge_file_is_refused_unread);
    tcase_add_test(tests, a_missing_file_fails_the_start);
    tcase_add_test(tests, loading_before_the_start_is_misuse);
    tcase_add_test(tests, a_load_without_memory_is_whole_or_not_at_all);
    return tests;
}
