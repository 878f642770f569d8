#include "scenes.h"

#include <math.h>

START_TEST(a_dump_has_every_field_and_loads_to_the_same_dump)
{
    const char *expected = "{\n"
                           "  'prefabs': {\n"
                           "    'p': {'tags': ['new'], 'components': {'Stop': [{'wait': 7, 'at': "
                           "'w'}]}, 'off': ['Stop']}\n"
                           "  },\n"
                           "  'entities': {\n"
                           "    'a': {'components': {'Body': {'pos': {'x': 0.1, 'y': 0}, 'mass': "
                           "1.5, 'sides': [1, 2, 3],"
                           " 'solid': false, 'label': 'body'}}},\n"
                           "    'z': {'parent': 'a', 'components': {'Stop': [], 'Switched': "
                           "{'value': 0}}, 'off': ['Switched']},\n"
                           "    'b': {'parent': 'a', 'tags': ['BigFish']},\n"
                           "    'w': {}\n"
                           "  },\n"
                           "  'worldEntity': 'w'\n"
                           "}\n";

    load("{'worldEntity': 'w', 'prefabs': {'p': {'tags': ['new'], 'off': ['Stop'],"
         "'components': {'Stop': [{'at': 'w'}]}}}, 'entities': {'w': {},"
         "'z': {'parent': 'a', 'components': {'Switched': {}, 'Stop': []}, 'off': ['Switched']},"
         "'a': {'components': {'Body': {'pos.x': 0.1}, 'Transient': {}}},"
         "'b': {'parent': 'a', 'tags': ['BigFish']}}}");
    ck_assert_str_eq(dump(), quoted(expected));
    reload_from_dump();
    ck_assert_str_eq(dump(), quoted(expected));
}
END_TEST

START_TEST(an_empty_world_dumps_no_entries)
{
    ck_assert_str_eq(dump(), quoted("{\n  'entities': {}\n}\n"));
}
END_TEST

START_TEST(references_survive_whatever_the_entities_are_named)
{
    /* The second and fourth hold the names that would be invented for others. */
    static const char *const names[] = {"twin", "twin#3", "twin",  "#5",   NULL,
                                        "\xFF", "\xFE",   "q\"\n", "world"};
    enum { COUNT = sizeof names / sizeof *names };
    tw_entity next = tw_global(tw);

    for (int i = 0; i < COUNT; i++) {
        next = tw_spawn_with(tw, tw_value(Link, &(Link){.target = next}),
                             tw_value(Switched, &(Level){i}));
        assert_ok(tw_set_name(tw, next, names[i]));
    }
    submit();
    reload_from_dump();
    ck_assert_uint_eq(tw_entity_count(tw), COUNT);
    ck_assert_int_eq(tw_get(tw, named("q\"\n"), Switched)->value, 7);
    next = named("world");
    for (int i = COUNT; i-- > 0; next = tw_get(tw, next, Link)->target)
        ck_assert_int_eq(tw_get(tw, next, Switched)->value, i);
    assert_same(next, tw_global(tw));
}
END_TEST

START_TEST(what_queries_do_not_see_is_left_out_and_referred_to_as_null)
{
    load("{'entities': {'dead': {}, 'tomb': {'components': {'Cleanup': {}}},"
         "'a': {'components': {'Link': {'spares': ['dead', 'tomb']}}}}}");
    tw_destroy(tw, named("dead"));
    tw_destroy(tw, named("tomb"));
    submit();
    tw_edit(tw, named("a"), Link)->target = tw_spawn(tw);
    assert_contains(dump(), quoted("{'target': null, 'spares': [null, null]}"));
    reload_from_dump();
    ck_assert_uint_eq(tw_entity_count(tw), 1);
}
END_TEST

START_TEST(extreme_values_and_any_bytes_survive)
{
    const Body body = {.pos = {-INFINITY, -0.0F}, .mass = NAN, .label = "\xFF\"\1\xC3"};
    const Numbers numbers = {INT64_MIN, UINT64_MAX, UINT8_MAX};

    tw_set_name(tw, tw_spawn_with(tw, tw_value(Body, &body), tw_value(Numbers, &numbers)), "a");
    submit();
    reload_from_dump();

    const Body *loaded = tw_get(tw, named("a"), Body);
    ck_assert(loaded->pos.x == -INFINITY && loaded->pos.y == 0 && signbit(loaded->pos.y));
    ck_assert(isnan(loaded->mass));
    ck_assert_mem_eq(loaded->label, body.label, sizeof body.label);
    ck_assert(tw_get(tw, named("a"), Numbers)->big == INT64_MIN);
    ck_assert(tw_get(tw, named("a"), Numbers)->huge == UINT64_MAX);
}
END_TEST

static bool refuse_third_piece(void *data, const char *bytes TW_UNUSED, size_t size)
{
    ck_assert_uint_le(size, 65536);
    return ++*(int *)data < 3;
}

START_TEST(a_dump_is_streamed_and_stops_when_it_is_refused)
{
    int pieces = 0;

    load("{'entities': {'a': {'count': 20000, 'components': {'Position': {}}}}}");
    ck_assert_int_eq(tw_write_scene(tw, refuse_third_piece, &pieces), TW_FAILED);
    ck_assert_int_eq(pieces, 3);
    assert_ok(tw_world_step(world));
}
END_TEST

START_TEST(a_dump_to_a_file_holds_the_same_text_or_names_the_path)
{
    load("{'entities': {'a': {}}}");
    assert_ok(tw_dump_scene(tw, test_path("out.json")));

    char *text = test_read_file(test_path("out.json"), NULL);
    ck_assert_str_eq(text, dump());
    free(text);
    ck_assert_int_eq(tw_dump_scene(tw, test_path("absent/out.json")), TW_BAD_INPUT);
    assert_contains(tw_error(tw), "absent/out.json");
}
END_TEST

TCase *dumps_case(void)
{
    TCase *tests = scene_case("dumps");

    tcase_add_test(tests, a_dump_has_every_field_and_loads_to_the_same_dump);
    tcase_add_test(tests, an_empty_world_dumps_no_entries);
    tcase_add_test(tests, references_survive_whatever_the_entities_are_named);
    tcase_add_test(tests, what_queries_do_not_see_is_left_out_and_referred_to_as_null);
    tcase_add_test(tests, extreme_values_and_any_bytes_survive);
    tcase_add_test(tests, a_dump_is_streamed_and_stops_when_it_is_refused);
    tcase_add_test(tests, a_dump_to_a_file_holds_the_same_text_or_names_the_path);
    return tests;
}
