/* Named values, in scenes, dumps, snapshots and reloads. */
#include "support/log.h"
#include "support/support.h"

#include <stdio.h>
#include <string.h>
#include <tickwell/embed.h>
#include <tickwell/snapshots.h>
#include <tickwell/testing.h>

#define ok(call) ck_assert_msg((call) == TW_OK, "%s", tw_error(tw))

typedef enum { CALM, ANGRY, SLEEPY = -3, DROWSY = SLEEPY } Mood;
TW_ENUM(Mood, CALM, ANGRY, SLEEPY, DROWSY);

typedef struct {
    Mood mood;
    struct {
        int8_t moods[2];
    } past;
} Temper;
TW_TYPE(Temper, TW_NAMED(mood, Mood), TW_NAMED(past.moods, Mood));
TW_TYPE_AS(Plain, Temper, mood, past.moods);
TW_EVENT(Outburst, "outburst", Temper);

/* Later builds of the enum. */
static const tw_enumerator shifted[] = {{"SHY", 0}, {"CALM", 1}, {"ANGRY", 2}, {"DROWSY", 3}};
static const tw_enumerator renamed[] = {{"CALM", 0}, {"CROSS", 1}, {"SLEEPY", -3}};
static const tw_enumerator shrunk[] = {{"CALM", 0}, {"SLEEPY", 1}};
static const tw_enumerator grown[] = {
    {"CALM", 0}, {"ANGRY", 1}, {"SLEEPY", -3}, {"DROWSY", -3}, {"SHY", 9}};
#define BUILD(list) with_names(list, sizeof(list) / sizeof *(list))

static tw_test *test;
static tw_context *tw;
static const tw_type *build; /* what the plugin registers when it is next initialised */
static Temper heard;

static const tw_type *with_names(const tw_enumerator *values, size_t count)
{
    static tw_enum enums[2];
    static tw_type type;

    enums[0] = (tw_enum){"mood", values, count};
    enums[1] = (tw_enum){"past.moods", values, count};
    type = *TW_TYPE_OF(Temper);
    type.enums = enums;
    return &type;
}

static const tw_type *without_names(void)
{
    static tw_type type;

    type = *TW_TYPE_OF(Plain);
    type.name = "Temper";
    return &type;
}

static void hear(tw_context *context TW_UNUSED, const tw_events *events)
{
    memcpy(&heard, events->payloads, sizeof heard);
}

static void release_nothing(tw_context *context TW_UNUSED, void *value TW_UNUSED)
{
}

static tw_status init(tw_context *context)
{
    tw_type other = *build;

    tw_register_type(context, build, 0);
    other.name = "Owner";
    tw_register_component(context, TW_DESC(tw_component_desc, .type = &other, .flags = TW_TRANSIENT,
                                           .release = release_nothing));
    other.name = "outburst";
    return tw_register_event_type(context, &other);
}

static void close_world(void)
{
    if (test)
        tw_test_discard(test);
    test = NULL;
}

static void open_world(const tw_type *type)
{
    close_world();
    build = type;
    test = tw_test_open(test_write_file("world.ini", "[world]\nreload = yes\n"));
    tw = tw_test_context(test);
    ok(tw_world_add_plugin(tw_test_world(test),
                           TW_DESC(tw_plugin_desc, .name = "moods", .init = init)));
    ok(tw_world_start(tw_test_world(test)));
}

static void open_first(void)
{
    open_world(TW_TYPE_OF(Temper));
}

static tw_status load(const char *fields)
{
    char text[400];

    snprintf(text, sizeof text,
             "{\"prefabs\": {\"pike\": {\"components\": {\"Temper\": {\"mood\": 1}}}},\n"
             "\"entities\": {\"a\": {\"components\": {\"Temper\":\n{%s}}}}}",
             fields);
    return tw_load_scene_text(tw, "s.json", text, strlen(text), NULL) ? TW_BAD_INPUT
                                                                      : tw_submit(tw);
}

static const Temper *value_of(tw_entity entity, const char *component)
{
    return tw_get_type(tw, entity, tw_type_by_name(tw, component));
}

static const Temper *loaded(void)
{
    return value_of(tw_find(tw, "a"), "Temper");
}

static bool append_to(void *text, const char *bytes, size_t size)
{
    strncat(text, bytes, size);
    return true;
}

START_TEST(scenes_take_names_and_numbers_and_dumps_give_the_first_name)
{
    char dump[1000] = "";

    ok(load("\"mood\": \"DROWSY\", \"past\": {\"moods\": [1, 77]}"));
    ck_assert(loaded()->mood == SLEEPY && loaded()->past.moods[0] == ANGRY);
    ok(tw_write_scene(tw, append_to, dump));
    assert_contains(dump, "{\"mood\": \"SLEEPY\", \"past\": {\"moods\": [\"ANGRY\", 77]}}");

    open_world(BUILD(grown));
    ok(tw_load_scene_text(tw, "dump", dump, strlen(dump), NULL));
    ck_assert(loaded()->mood == SLEEPY && loaded()->past.moods[1] == 77);
}

static const char *const refusals[][2] = {
    {"\"mood\": \"ANGRI\"", "Temper.mood: no value is named \"ANGRI\"; did you mean \"ANGRY\"?"},
    {"\"mood\": \"angry\"", "did you mean \"ANGRY\"?"},
    {"\"mood\": \"CALM \"", "did you mean \"CALM\"?"},
    {"\"past.moods\": [0, \"furious\"]",
     "[1]: no value is named \"furious\"; the names are CALM, ANGRY"},
    {"\"mood\": \"\"", "the names are CALM"},
    {"\"mood\": true", "expected a name in quotes or a whole number"},
    {"\"mood\": \"1\"", "remove the quotes"},
    {"\"past.moods\": [128]", "in the range -128 to 127"},
};

START_TEST(a_wrong_name_is_refused_with_its_line)
{
    ck_assert_int_eq(load(refusals[_i][0]), TW_BAD_INPUT);
    assert_contains(tw_error(tw), "s.json:3:");
    assert_contains(tw_error(tw), refusals[_i][1]);
    ck_assert_uint_eq(tw_entity_count(tw), 0);
}

START_TEST(names_are_no_part_of_the_checksum)
{
    ok(load("\"mood\": 1"));
    const uint64_t checksum = tw_checksum(tw);

    open_world(without_names());
    ok(load("\"mood\": 1"));
    ck_assert_uint_eq(tw_checksum(tw), checksum);
}

static tw_status reload_as(const tw_type *type)
{
    build = type;
    return tw_world_reload(tw_test_world(test), "moods");
}

static tw_status load_file_as(const tw_type *type, uint32_t flags)
{
    const char *path = test_path("moods.tws");

    ok(tw_save_snapshot(tw, path));
    open_world(type);
    return tw_load_snapshot(tw, path, flags);
}

START_TEST(values_follow_their_names_in_rows_prefabs_commands_and_posts)
{
    const Temper angry = {.mood = ANGRY};

    ok(load("\"mood\": \"ANGRY\", \"past.moods\": [\"SLEEPY\", 77]"));
    const tw_entity pending = tw_spawn(tw);
    tw_add(tw, pending, Temper, &angry);
    tw_post(tw, Outburst, &angry);
    ok(_i ? reload_as(BUILD(shifted)) : load_file_as(BUILD(shifted), 0));
    tw_subscribe(tw, "outburst", hear);
    tw_test_step(test, 1);

    ck_assert(loaded()->mood == 2 && loaded()->past.moods[0] == 3 && loaded()->past.moods[1] == 77);
    ck_assert_int_eq(value_of(pending, "Temper")->mood, 2);
    ck_assert_int_eq(value_of(tw_instantiate(tw, "pike"), "Temper")->mood, 2);
    ck_assert(heard.mood == 2 && heard.past.moods[0] == 1);
}

START_TEST(a_reload_that_renumbers_keeps_the_unlisted_bytes_of_an_owner)
{
    union {
        Temper temper;
        unsigned char bytes[sizeof(Temper)];
    } given = {.bytes[sizeof(Temper) - 1] = 42};

    given.temper.mood = ANGRY;
    const tw_entity owner = tw_spawn_with(tw, {tw_type_by_name(tw, "Owner"), &given});
    ok(reload_as(BUILD(shifted)));
    memcpy(&given, value_of(owner, "Owner"), sizeof given);
    ck_assert(given.temper.mood == 2 && given.bytes[sizeof(Temper) - 1] == 42);
}

START_TEST(renaming_or_listing_names_for_the_first_time_keeps_the_numbers)
{
    ok(load("\"mood\": \"ANGRY\""));
    ok(reload_as(BUILD(renamed)));
    ok(reload_as(without_names()));
    ck_assert_ptr_null(tw_find_enum(tw_type_by_name(tw, "Temper"), "mood"));
    ok(reload_as(BUILD(shifted)));
    ck_assert_int_eq(loaded()->mood, 1);
}

START_TEST(a_value_whose_name_is_gone_is_dropped_only_if_that_is_allowed)
{
    const char *path = test_path("moods.tws");

    ok(load("\"mood\": \"ANGRY\", \"past.moods\": [\"SLEEPY\"]"));
    ck_assert_int_eq(load_file_as(BUILD(shrunk), 0), TW_BAD_INPUT);
    assert_contains(tw_error(tw),
                    "field \"mood\" of \"Temper\" has ANGRY, which is no longer one of");
    ok(tw_load_snapshot(tw, path, TW_ALLOW_DROPPING));
    ck_assert(loaded()->mood == 0 && loaded()->past.moods[0] == 1);
    ok(load_file_as(BUILD(shrunk), 0));
}

static tw_context *bare_world(tw_world **world)
{
    *world = tw_world_new(TW_DESC(tw_world_desc, .log = keep_in_logged));
    return tw_world_context(*world);
}

START_TEST(registrants_pool_their_names_and_must_agree_on_the_numbers)
{
    tw_world *world = NULL;
    tw_context *host = bare_world(&world);
    tw_type with_defaults = *without_names();

    with_defaults.defaults = &(Temper){.mood = ANGRY};
    ck_assert(tw_register_type(host, without_names(), 0) &&
              tw_register_type(host, BUILD(grown), 0));
    ck_assert(tw_component(host, Temper) && tw_register_type(host, &with_defaults, 0));
    ck_assert_uint_eq(tw_find_enum(tw_type_by_name(host, "Temper"), "mood")->count, 5);
    ck_assert(!tw_register_type(host, BUILD(shifted), 0));
    assert_contains(tw_error(host),
                    "\"CALM\" of field \"mood\" is 0 in the first and 1 in the second");
    tw_world_free(world);
}

static const struct {
    tw_enumerator values[2];
    const char *reason;
} malformed[] = {
    {{{"A", 0}, {"A", 1}}, "the name \"A\" is listed twice"},
    {{{"A", 0}, {"B", 128}},
     "field \"past.moods\" of \"Temper\": \"B\" is 128, which int8 cannot hold"},
    {{{"A", 0}, {"1", 1}}, "\"1\" cannot name a value"},
    {{{"A", 0}, {NULL, 1}}, "\"\" cannot name a value"},
};

START_TEST(malformed_names_are_refused_at_registration)
{
    tw_world *world = NULL;
    tw_context *host = bare_world(&world);

    ck_assert(!tw_register_type(host, BUILD(malformed[_i].values), 0));
    assert_contains(tw_error(host), malformed[_i].reason);
    tw_world_free(world);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("enums");
    TCase *tests = tcase_create("enums");

    tcase_add_checked_fixture(tests, open_first, close_world);
    tcase_add_test(tests, scenes_take_names_and_numbers_and_dumps_give_the_first_name);
    tcase_add_loop_test(tests, a_wrong_name_is_refused_with_its_line, 0,
                        sizeof refusals / sizeof *refusals);
    tcase_add_test(tests, names_are_no_part_of_the_checksum);
    tcase_add_loop_test(tests, values_follow_their_names_in_rows_prefabs_commands_and_posts, 0, 2);
    tcase_add_test(tests, a_reload_that_renumbers_keeps_the_unlisted_bytes_of_an_owner);
    tcase_add_test(tests, renaming_or_listing_names_for_the_first_time_keeps_the_numbers);
    tcase_add_test(tests, a_value_whose_name_is_gone_is_dropped_only_if_that_is_allowed);
    tcase_add_test(tests, registrants_pool_their_names_and_must_agree_on_the_numbers);
    tcase_add_loop_test(tests, malformed_names_are_refused_at_registration, 0,
                        sizeof malformed / sizeof *malformed);
    suite_add_tcase(suite, tests);
    return suite;
}
