/* Typed settings. */
#include "reload/harness.h"

#include <inttypes.h>
#include <math.h>

static char asked_kind;

static tw_status read_one(tw_context *tw)
{
    size_t count = 0;

    if (asked_kind == 'n') {
        say(tw, "=%g.", tw_config_number(tw, "key", -1));
    } else if (asked_kind == 'i') {
        say(tw, "=%" PRId64 ".", tw_config_integer(tw, "key", -1));
    } else if (asked_kind == 'N') {
        say(tw, "=%g.", tw_config_number_between(tw, "key", -1, 0.001, 10));
    } else if (asked_kind == 'I') {
        say(tw, "=%" PRId64 ".", tw_config_integer_between(tw, "key", -1, 1, 9007199254740992));
    } else if (asked_kind == 'b') {
        say(tw, "=%d.", tw_config_boolean(tw, "key", true));
    } else if (asked_kind == 't') {
        say(tw, "=%s.", tw_config_text(tw, "key", "plain"));
    } else {
        const char *const *items = tw_config_list(tw, "key", "x, y", &count);

        ck_assert_ptr_null(items[count]);
        say(tw, "=%zu %s.", count, count ? items[count - 1] : "");
    }
    return TW_OK;
}

/* An outcome that starts with "=" is a value; any other is part of the refusal. */
static const struct {
    char kind;
    const char *value;
    const char *outcome;
} values[] = {
    {'n', NULL, "=-1."},
    {'n', "2.5", "=2.5."},
    {'n', "-.5e2", "=-50."},
    {'n', "2,5", "write a decimal point, not a comma"},
    {'n', "2.5kg", "\"2.5kg\" is not a number"},
    {'n', "nan", "is not a number"},
    {'n', "1e999", "out of range"},
    {'n', "", "is empty"},
    {'i', "12.0", "=12."},
    {'i', "1.5e3", "=1500."},
    {'i', "010", "=10."},
    {'i', "0x1F", "=31."},
    {'i', "9007199254740993", "=9007199254740993."},
    {'i', "-9223372036854775808", "=-9223372036854775808."},
    {'i', "9223372036854775808", "out of range"},
    {'i', "1e30", "out of range"},
    {'i', "12.5", "not a whole number"},
    {'i', "5e-3", "not a whole number"},
    {'N', NULL, "=-1."},
    {'N', "1e-3", "=0.001."},
    {'N', "10", "=10."},
    {'N', "0.0009", "must be from 0.001 to 10"},
    {'N', "10.000001", "must be from 0.001 to 10"},
    {'I', NULL, "=-1."},
    {'I', "1", "=1."},
    {'I', "9007199254740992", "=9007199254740992."},
    {'I', "0", "must be from 1 to 9007199254740992"},
    {'I', "9007199254740993", "must be from 1 to 9007199254740992"},
    {'b', "Off", "=0."},
    {'b', "YES", "=1."},
    {'b', "maybe", "not a boolean"},
    {'t', NULL, "=plain."},
    {'t', "", "=."},
    {'l', NULL, "=2 y."},
    {'l', "", "=0 ."},
    {'l', "a,, \"b, c\" ", "=2 b, c."},
};

START_TEST(values_are_read_strictly)
{
    open_world("");
    asked_kind = values[_i].kind;
    ADD_PLUGIN(.name = "p", .init = read_one);
    if (values[_i].value)
        tw_test_set(test, "P", "KEY", values[_i].value);
    ck_assert_int_eq(tw_world_start(world), values[_i].outcome[0] == '=' ? TW_OK : TW_BAD_INPUT);
    assert_logged(values[_i].outcome);
}

static tw_status read_paths(tw_context *tw)
{
    ck_assert_str_eq(tw_config_path(tw, "in_file", NULL), test_path("data/a.csv"));
    ck_assert_str_eq(tw_config_path(tw, "absolute", NULL), "/b.csv");
    ck_assert_str_eq(tw_config_path(tw, "by_program", NULL), "c.csv");
    ck_assert_str_eq(tw_config_path(tw, "absent", "d.csv"), test_path("d.csv"));
    ck_assert_ptr_null(tw_config_path(tw, "emptied", "e.csv"));
    ck_assert(tw_config_has(tw, "emptied") && !tw_config_has(tw, "absent"));
    say(tw, "read");
    return TW_OK;
}

static void keep_line(void *data, tw_log_level level TW_UNUSED, const char *source TW_UNUSED,
                      const char *message)
{
    fprintf(data, "%s\n", message);
}

/* The log of a start, for the caller to free. */
static char *start_from_file(const char *text, tw_status (*init)(tw_context *), tw_status expected)
{
    const tw_plugin_desc *const plugins[] = {TW_DESC(tw_plugin_desc, .name = "p", .init = init),
                                             NULL};
    char *log = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&log, &size);
    const tw_world_desc options = {.size = sizeof options, .log = keep_line, .log_data = stream};
    const char *path = test_write_file("world.ini", text);

    ck_assert_int_eq(
        tw_world_open(TW_DESC(tw_open_desc, .path = path, .plugins = plugins, .world = &options),
                      &world),
        TW_OK);
    tw_world_set(world, "p", "by_program", "c.csv");
    ck_assert_int_eq(tw_world_start(world), expected);
    tw_world_free(world);
    fclose(stream);
    return log;
}

START_TEST(paths_are_relative_to_whoever_gave_them)
{
    char *log = start_from_file("[plugin.p]\nin_file = data/a.csv\nabsolute = /b.csv\nemptied =\n",
                                read_paths, TW_OK);

    ck_assert_str_eq(log, "read\n");
    free(log);
}

static tw_status reject(tw_context *tw)
{
    if (tw_config_number(tw, "size", 1) <= 0)
        tw_config_reject(tw, "size", "must be above %d", 0);
    return tw_config_reject(tw, "output", "name a file");
}

START_TEST(a_rejected_value_has_its_line_and_no_second_message)
{
    char *log = start_from_file("[plugin.p]\n\nsize = -2\n", reject, TW_BAD_INPUT);

    assert_contains(log, "world.ini:3: plugin \"p\", setting \"size\": \"-2\" is refused: must be "
                         "above 0\n");
    assert_contains(log, "world.ini:1: plugin \"p\": setting \"output\" is not given: name a file");
    ck_assert_ptr_null(strstr(log, "init failed"));
    free(log);
}

static tw_status read_ranges(tw_context *tw)
{
    ck_assert_double_eq(tw_config_number_between(tw, "share", 0.5, 0, 1), 0.5);
    ck_assert_double_eq(tw_config_number_between(tw, "mass", 2, 0.25, INFINITY), 2);
    ck_assert_double_eq(tw_config_number_between(tw, "depth", -3, -INFINITY, 0), -3);
    ck_assert_int_eq(tw_config_integer_between(tw, "legs", 4, 1, INT64_MAX), 4);
    ck_assert_int_eq(tw_config_integer_between(tw, "floor", 5, INT64_MIN, 9), 5);
    ck_assert_int_eq(tw_config_integer_between(tw, "eyes", 6, 1, 8), 6);
    return TW_OK;
}

START_TEST(each_value_outside_its_range_gives_the_fallback_and_one_message)
{
    char *log = start_from_file("[plugin.p]\nshare = 1.5\nmass = 0\ndepth = 1\nlegs = 0\n"
                                "floor = 0x10\neyes = many\ntail = 1\n",
                                read_ranges, TW_BAD_INPUT);

    assert_contains(log, "world.ini:2: plugin \"p\", setting \"share\": \"1.5\" is refused: "
                         "must be from 0 to 1\n");
    assert_contains(log, "\"mass\": \"0\" is refused: must be at least 0.25\n");
    assert_contains(log, "\"depth\": \"1\" is refused: must be at most 0\n");
    assert_contains(log, "\"legs\": \"0\" is refused: must be at least 1\n");
    assert_contains(log, "world.ini:6: plugin \"p\", setting \"floor\": \"0x10\" is refused: "
                         "must be at most 9\n");
    assert_contains(log, "world.ini:7: plugin \"p\", setting \"eyes\": \"many\" is not");
    ck_assert_ptr_null(strstr(log, "\"many\" is refused"));
    assert_contains(log, "world.ini:8: unknown key \"tail\"");
    free(log);
}

static const double empty_ranges[][2] = {
    {2, 1}, {NAN, 1}, {0, NAN}, {INFINITY, INFINITY}, {-INFINITY, -INFINITY}};

START_TEST(a_range_of_no_numbers_is_misuse)
{
    open_world("");
    ck_assert_double_eq(tw_config_number_between(tw_world_context(world), "key", 3,
                                                 empty_ranges[_i][0], empty_ranges[_i][1]),
                        3);
    ck_assert_int_eq(tw_world_start(world), TW_BAD_INPUT);
    assert_logged("tw_config_number_between: the range for \"key\" holds no value");
}

START_TEST(a_range_of_no_integers_is_misuse)
{
    open_world("");
    ck_assert_int_eq(tw_config_integer_between(tw_world_context(world), "key", 3, 2, 1), 3);
    ck_assert_int_eq(tw_world_start(world), TW_BAD_INPUT);
    assert_logged("tw_config_integer_between: the range for \"key\" holds no value");
}

START_TEST(unknown_keys_and_plugins_are_all_reported)
{
    open_world("");
    asked_kind = 'n';
    ADD_PLUGIN(.name = "fish", .init = read_one);
    tw_test_set(test, "fish", "kye", "1");
    tw_test_set(test, "fish", "colour", "1");
    tw_test_set(test, "fihs", "key", "1");
    ck_assert_int_eq(tw_world_start(world), TW_BAD_INPUT);
    assert_logged("unknown key \"kye\" for plugin \"fish\"; did you mean \"key\"?");
    assert_logged("unknown key \"colour\" for plugin \"fish\"; its settings are key");
    assert_logged("plugin \"fihs\", which is not loaded; did you mean \"fish\"?");
}

START_TEST(reading_a_setting_after_init_is_misuse)
{
    open_world("");
    ck_assert_int_eq(tw_config_integer(tw_test_start(test), "late", 3), 3);
    ck_assert_int_eq(tw_world_step(world), TW_MISUSE);
    assert_logged("settings are read during init");
}

TCase *settings_case(void)
{
    TCase *tests = world_case("settings", NULL);

    tcase_add_loop_test(tests, values_are_read_strictly, 0, sizeof values / sizeof *values);
    tcase_add_test(tests, paths_are_relative_to_whoever_gave_them);
    tcase_add_test(tests, a_rejected_value_has_its_line_and_no_second_message);
    tcase_add_test(tests, each_value_outside_its_range_gives_the_fallback_and_one_message);
    tcase_add_loop_test(tests, a_range_of_no_numbers_is_misuse, 0,
                        sizeof empty_ranges / sizeof *empty_ranges);
    tcase_add_test(tests, a_range_of_no_integers_is_misuse);
    tcase_add_test(tests, unknown_keys_and_plugins_are_all_reported);
    tcase_add_test(tests, reading_a_setting_after_init_is_misuse);
    return tests;
}
