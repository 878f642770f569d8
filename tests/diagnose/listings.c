/* The profile, and what an inspector lists. */
#include "diagnose/aids.h"

#include <jansson.h>
#include <unistd.h>

static const char *text_in(const json_t *event, const char *key)
{
    const char *text = json_string_value(json_object_get(event, key));

    return text ? text : "";
}

static double number_in(const json_t *event, const char *key)
{
    return json_number_value(json_object_get(event, key));
}

static bool lies_within(const json_t *inner, const json_t *outer)
{
    const double rounding = 1e-4;

    return number_in(inner, "ts") >= number_in(outer, "ts") &&
           number_in(inner, "ts") + number_in(inner, "dur") <=
               number_in(outer, "ts") + number_in(outer, "dur") + rounding;
}

/* How many events are of a category; each must lie within one of the category `parent`. */
static size_t count_spans(const json_t *events, const char *category, const char *parent)
{
    size_t count = 0;

    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        bool nested = !parent;

        if (strcmp(text_in(event, "cat"), category) != 0)
            continue;
        for (size_t k = 0; !nested && k < json_array_size(events); k++)
            nested = strcmp(text_in(json_array_get(events, k), "cat"), parent) == 0 &&
                     lies_within(event, json_array_get(events, k));
        ck_assert_msg(nested, "a %s lies in no %s", category, parent);
        ck_assert_str_eq(text_in(event, "ph"), "X");
        count++;
    }
    return count;
}

START_TEST(a_profile_appears_whole_with_nested_spans)
{
    const char *path = test_path("profile.json");
    tw_test *own = tw_test_open(test_write_file("world.ini", "[world]\nthreads = 2\n"));

    tw_test_load(own, TEST_PLUGIN_DIR "/planted.so");

    tw_context *tw = tw_test_start(own);
    tw_test_require(own, tw_start_profile(tw, path));
    ck_assert_int_eq(tw_start_profile(tw, path), TW_BAD_INPUT);
    tw_test_step(own, 4);
    ck_assert_int_ne(access(path, F_OK), 0);
    tw_test_require(own, tw_finish_profile(tw));
    ck_assert_int_eq(tw_finish_profile(tw), TW_BAD_INPUT);
    tw_test_free(own);

    json_t *profile = json_load_file(path, JSON_REJECT_DUPLICATES, NULL);
    const json_t *events = json_object_get(profile, "traceEvents");
    ck_assert_uint_eq(count_spans(events, "tick", NULL), 4);
    ck_assert_uint_eq(count_spans(events, "step", "tick"), 4);
    ck_assert_uint_eq(count_spans(events, "phase", "step"), 4);
    ck_assert_uint_eq(count_spans(events, "system", "phase"), 20);
    ck_assert_uint_ge(count_spans(events, "submission", "tick"), 4);
    ck_assert_uint_ge(count_spans(events, "job", "system"), 8);
    json_decref(profile);
}
END_TEST

static void switch_profile(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    if (tw_tick_number(tw) == 0)
        tw_start_profile(tw, test_path("profile.json"));
    else
        tw_finish_profile(tw);
}

START_TEST(a_profile_may_start_and_end_inside_a_system)
{
    add_system("switch", switch_profile);
    start_world(0);
    tw_test_step(test, 2);

    json_t *profile = json_load_file(test_path("profile.json"), 0, NULL);
    ck_assert_uint_eq(count_spans(json_object_get(profile, "traceEvents"), "system", "tick"), 1);
    json_decref(profile);
}
END_TEST

static void check_timing(tw_context *tw TW_UNUSED, const tw_timing *timing, void *data TW_UNUSED)
{
    const bool seldom = strcmp(timing->system, "host.seldom") == 0;

    ck_assert_uint_eq(timing->runs, seldom ? 13 : 130);
    ck_assert_uint_eq(timing->recent_count, seldom ? 13 : 120);
    ck_assert_double_le(timing->longest, timing->total);
    for (size_t i = 0; i < timing->recent_count; i++)
        ck_assert_float_le(timing->recent[i], (float)timing->longest);
}

static bool refuse(void *data TW_UNUSED, const char *bytes TW_UNUSED, size_t size TW_UNUSED)
{
    return false;
}

START_TEST(each_system_has_its_recent_times)
{
    add_system("often", gain_mass);
    tw_register_system(host,
                       TW_DESC(tw_system_desc, .name = "seldom", .run = gain_mass, .every = 10));
    start_world(0);
    ck_assert_uint_eq(tw_each_timing(host, NULL, NULL), 0);
    tw_test_require(test, tw_diagnose(host, TW_TIME_SYSTEMS));
    tw_test_step(test, 130);
    ck_assert_uint_eq(tw_each_timing(host, check_timing, NULL), 2);
    ck_assert_int_eq(tw_write_timings(host, refuse, NULL), TW_FAILED);
}
END_TEST

static void keep_subjects_archetype(tw_context *tw, const tw_archetype_info *info, void *data)
{
    if (info->archetype == tw_archetype_of(tw, subject))
        *(tw_archetype_info *)data = *info;
}

START_TEST(an_archetype_has_its_rows_and_memory)
{
    tw_archetype_info empty = {0};
    tw_archetype_info filled = {0};

    start_world(0);
    tw_each_archetype(host, keep_subjects_archetype, &empty);
    tw_resize_buffer(host, subject, Stop, 10);
    tw_each_archetype(host, keep_subjects_archetype, &filled);
    ck_assert_uint_eq(filled.count, 1);
    ck_assert(tw_same(filled.entities[0], subject));
    ck_assert_uint_gt(empty.used_bytes, sizeof(Body) + sizeof(tw_entity));
    ck_assert_uint_eq(filled.used_bytes, empty.used_bytes + 10 * sizeof(Stop));
    ck_assert_uint_ge(filled.reserved_bytes, filled.used_bytes);
}
END_TEST

static void keep_subscription(tw_context *tw TW_UNUSED, const tw_subscription_info *info,
                              void *data)
{
    *(tw_subscription_info *)data = *info;
}

START_TEST(subscriptions_are_listed_until_they_are_disposed)
{
    tw_subscription_info last = {0};

    start_world(0);

    const size_t before = tw_each_subscription(host, NULL, NULL);
    const tw_subscription group = tw_group(host);
    tw_gather(host, group,
              tw_register_observer(host, TW_DESC(tw_observer_desc, .name = "swell",
                                                 .event = TW_ADDED, .scope = "Marked",
                                                 .handler = gain_mass, .priority = -3)));
    ck_assert_uint_eq(tw_each_subscription(host, keep_subscription, &last), before + 2);
    ck_assert_str_eq(last.kind, "observer");
    ck_assert_str_eq(last.name, "host.swell");
    ck_assert_str_eq(last.topic, "Marked");
    ck_assert_int_eq(last.priority, -3);
    ck_assert_uint_eq(last.group.id, group.id);
    tw_dispose(host, group);
    ck_assert_uint_eq(tw_each_subscription(host, NULL, NULL), before);
}
END_TEST

static void check_event(tw_context *tw TW_UNUSED, const tw_event_info *info, void *data)
{
    int *expected = data;
    char payload[32];

    snprintf(payload, sizeof payload, "{\"amount\": %d}", *expected);
    ck_assert_int_eq((int)info->number, *expected);
    ck_assert_str_eq(info->event, "Harm");
    ck_assert_str_eq(info->payload, payload);
    ck_assert_str_eq(info->origin.author, "host");
    ck_assert_int_eq(info->posted, *expected % 2);
    ck_assert(tw_same(info->target, info->posted ? subject : tw_null()));
    ++*expected;
}

START_TEST(the_newest_events_are_kept_without_the_frame_events)
{
    int expected = 300 - 256;

    start_world(TW_KEEP_EVENTS);
    for (int amount = 0; amount < 300; amount += 2) {
        tw_emit(host, Harm, &(Harm){amount});
        tw_post_to(host, subject, Harm, &(Harm){amount + 1});
    }
    tw_test_step(test, 1);
    ck_assert_uint_eq(tw_each_event(host, check_event, &expected), 256);
    ck_assert_int_eq(expected, 300);
}
END_TEST

TCase *listings_case(void)
{
    TCase *tests = world_case("listings");

    tcase_add_test(tests, a_profile_appears_whole_with_nested_spans);
    tcase_add_test(tests, a_profile_may_start_and_end_inside_a_system);
    tcase_add_test(tests, each_system_has_its_recent_times);
    tcase_add_test(tests, an_archetype_has_its_rows_and_memory);
    tcase_add_test(tests, subscriptions_are_listed_until_they_are_disposed);
    tcase_add_test(tests, the_newest_events_are_kept_without_the_frame_events);
    return tests;
}
