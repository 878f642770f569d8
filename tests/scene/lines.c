/* The line of an error, and numbers that are reals however they are spelled. */
#include "scenes.h"

#include <math.h>

/* The lines before the fault have all that could put a count out. */
#define START                                                                         \
    "/* one\r\n two */ {'prefabs': {'p': {'tags': []}}, // 'a': {\n"                  \
    "'entities': {'b\\'{': {'components': {'Body': {'mass': -0, 'label': '],a'}}},\r" \
    "'\\u0061':\n"

static const struct {
    const char *json;
    const char *start;
} faults[] = {
    {START "3}}", "s.json:4: entities.a: expected an object"},
    {START "{\n'cuont': 1}}}", "s.json:6: entities.a.cuont: unknown key"},
    {START "{'tags': ['Fed',\n\n'Hungry']}}}", "s.json:7: entities.a.tags[1]: "},
    {START "{'components': {'Stop': [{},\n{},\n{'wait': true}]}}}}", "s.json:7: entities.a."},
    {START "{'components': {'Body': {'pos.x': 1,\n'pos': {\n'z': 1}}}}}}", "s.json:7: entities.a."},
    {START "{\n'parent': 'a'}}}", "s.json:6: entities.a.parent: the parents form a cycle"},
    {START "{}},\n'worldEntity': 'c'}", "s.json:6: worldEntity: no entry"},
    {"\n\n[]", "s.json:3: expected an object"},
    {"{'name':\n[-0, 100000000000000000000, -0 1]}", "s.json:2:32: name[2]: "},
};

START_TEST(an_error_names_its_line)
{
    ck_assert_int_eq(try_load(faults[_i].json, NULL), TW_BAD_INPUT);
    ck_assert_msg(strstr(tw_error(tw), faults[_i].start) == tw_error(tw), "%s", tw_error(tw));
}
END_TEST

START_TEST(each_warning_names_its_line)
{
    assert_ok(tw_set_scene_options(tw, TW_DESC(tw_scene_options, .flags = TW_SKIP_UNKNOWN)));
    load(START "{'components': {\n'Glow': {}}}},\n'author': 1}");
    assert_contains(logged, "s.json:6: entities.a.components.Glow: unknown component");
    assert_contains(logged, "s.json:7: author: unknown key");
}
END_TEST

START_TEST(damaged_utf16_names_its_line)
{
    static const char text[] = "\xFF\xFE{\0\r\0\n\0\n\0\0\xDC}\0";

    ck_assert_int_eq(tw_load_scene_text(tw, "wide", text, sizeof text - 1, NULL), TW_BAD_INPUT);
    assert_contains(tw_error(tw), "wide:3: is UTF-16 that is damaged");
}
END_TEST

static const struct {
    const char *text;
    double value;
} reals[] = {
    {"-0", -0.0},
    {"0", 0.0},
    {"-0e0", -0.0},
    {"9223372036854775807", 0x1p63},
    {"9223372036854775808", 0x1p63},
    {"-9223372036854775809", -0x1p63},
    {"100000000000000000000", 1e20},
    {"-100000000000000000000.5", -1e20},
    {"100000000000000000000e-2", 1e18},
};

static void assert_is(double found, double wanted)
{
    ck_assert_msg(found == wanted && !signbit(found) == !signbit(wanted), "%g is not %g", found,
                  wanted);
}

START_TEST(a_whole_number_is_a_real_in_a_scene_and_in_a_field)
{
    char json[200];
    Body body = {.mass = 1};

    (void)snprintf(json, sizeof json,
                   "{'entities': {'a': {'components': {'Body': {'mass': %s, 'pos.x':%s}}}}}",
                   reals[_i].text, reals[_i].text);
    load(json);
    assert_is(tw_get(tw, named("a"), Body)->mass, reals[_i].value);
    assert_is(tw_get(tw, named("a"), Body)->pos.x, (float)reals[_i].value);
    assert_ok(tw_parse_field(tw, tw_find_field(TW_TYPE_OF(Body), "mass"), &body, reals[_i].text));
    assert_is(body.mass, reals[_i].value);
}
END_TEST

START_TEST(integers_and_text_beside_such_a_number_stay_exact)
{
    load("{'entities': {'a': {'components': {'Body': {'label': ' -0 '}, 'Numbers': {'small': -0,"
         "'big': -9223372036854775808, 'huge': 9223372036854775807}}}}}");

    const Numbers *numbers = tw_get(tw, named("a"), Numbers);
    ck_assert(numbers->small == 0 && numbers->big == INT64_MIN && numbers->huge == INT64_MAX);
    ck_assert_str_eq(tw_get(tw, named("a"), Body)->label, " -0 ");
    ck_assert_int_eq(
        try_load("{'entities': {'b': {'components': {'Numbers': {'big': -9223372036854775809}}}}}",
                 NULL),
        TW_BAD_INPUT);
}
END_TEST

TCase *lines_case(void)
{
    TCase *tests = scene_case("lines");

    tcase_add_loop_test(tests, an_error_names_its_line, 0, sizeof faults / sizeof *faults);
    tcase_add_test(tests, each_warning_names_its_line);
    tcase_add_test(tests, damaged_utf16_names_its_line);
    tcase_add_loop_test(tests, a_whole_number_is_a_real_in_a_scene_and_in_a_field, 0,
                        sizeof reals / sizeof *reals);
    tcase_add_test(tests, integers_and_text_beside_such_a_number_stay_exact);
    return tests;
}
