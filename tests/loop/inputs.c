/* Inputs and random streams: the two things that keep a run repeatable. */
#include "fixture.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    int32_t force;
} Jump;

static const Jump resting = {-1};

TW_TYPE_DEFAULTS(Jump, resting, force);
TW_TYPE_AS(Other, Jump, force);
TW_EVENT(Press, "press", Value);

static tw_entity player;

static void note_player(tw_context *tw, const tw_events *events TW_UNUSED)
{
    note("%d/%d", tw_get(tw, player, Value)->n, tw_get(tw, player, Jump)->force);
}

static void start_with_player(void)
{
    tw_component_with(host, Jump, TW_RESET_INPUT);
    start();
    player = tw_spawn_with(host, tw_default(Value), tw_default(Jump));
}

START_TEST(an_input_waits_for_its_step_and_is_applied_once)
{
    tw_subscribe(host, TW_FIXED_UPDATE_STARTED, note_player);
    tw_subscribe(host, TW_INPUTS_APPLIED, note_player);
    start_with_player();
    assert_ok(tw_input(host, player, Value, &(Value){5}));
    assert_ok(tw_world_tick(world, 0));
    ck_assert_int_eq(tw_get(host, player, Value)->n, 0);
    step();
    assert_trace("0/-1 5/-1 ");
    tw_edit(host, player, Value)->n = 6;
    step();
    assert_trace("6/-1 6/-1 ");
}
END_TEST

START_TEST(a_value_is_kept_or_reset_as_its_component_declares)
{
    tw_subscribe(host, TW_INPUTS_APPLIED, note_player);
    start_with_player();
    tw_input(host, player, Value, &(Value){5});
    tw_input(host, player, Jump, &(Jump){9});
    assert_ok(tw_world_tick(world, 2.0 / 64));
    assert_trace("5/9 5/-1 ");
}
END_TEST

static void note_press(tw_context *tw, const tw_events *events)
{
    note("press%d%s:%d", tw_payload(events, Press)->n, events->targets ? "!" : "",
         tw_get(tw, player, Value)->n);
}

START_TEST(an_input_event_is_emitted_in_its_place_among_the_inputs)
{
    tw_on(host, Press, note_press);
    add_noting_handler(TW_INPUTS_APPLIED, "applied", NULL);
    start_with_player();
    tw_input_event(host, Press, &(Value){1});
    tw_input(host, player, Value, &(Value){5});
    tw_input_event_to(host, player, Press, NULL);
    step();
    step();
    assert_trace("press1:0 press0!:5 applied applied ");
}
END_TEST

START_TEST(an_input_counts_as_a_change)
{
    add_noting_system(host, "a", TW_FIXED, TW_DESC(tw_system_desc, .query = "changed Value"));
    start_with_player();
    step();
    step();
    assert_trace("a ");
    tw_input(host, player, Value, NULL);
    step();
    assert_trace("a ");
}
END_TEST

START_TEST(an_input_without_a_place_is_dropped)
{
    start_with_player();
    const tw_entity bare = tw_spawn(host);
    tw_input(host, bare, Value, &(Value){1});
    tw_input(host, player, Jump, &(Jump){1});
    tw_input(host, tw_null(), Jump, &(Jump){1});
    tw_destroy(host, player);
    step();
    ck_assert(!tw_has(host, bare, Value));
}
END_TEST

START_TEST(an_input_of_a_wrong_type_fails_its_step)
{
    static const char *const why[] = {"no plugin registers the component \"Other\"", "is a tag",
                                      "no plugin registers the event", "another layout"};
    tw_type renamed = *TW_TYPE_OF(Jump);

    renamed.name = "Value";
    start_with_player();
    if (_i == 0)
        tw_input(host, player, Other, NULL);
    else if (_i == 1)
        tw_input(host, player, Marked, NULL);
    else if (_i == 2)
        tw_input_event(host, Press, NULL);
    else
        tw_input_type(host, player, &renamed, NULL);
    ck_assert_int_eq(tw_world_step(world), TW_MISUSE);
    assert_contains(tw_error(host), why[_i]);
}
END_TEST

static void note_draws(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_random stream = tw_random_stream(tw);
    tw_random own = tw_random_for(tw, tw_global(tw));

    note("%" PRIx64, tw_random_bits(&stream));
    note("%" PRIx64, tw_random_bits(&own));
}

static void draw_silently(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_random_stream(tw);
}

static tw_status init_drawing(tw_context *tw)
{
    return tw_system(tw, "a", TW_FIXED, NULL, draw_silently);
}

struct draws {
    char text[sizeof trace];
};

static struct draws draws_of(uint64_t seed, const char *name, bool with_plugin, int ticks)
{
    struct draws draws;

    make_world(TW_DESC(tw_world_desc, .seed = seed));
    if (with_plugin) {
        add_plugin("other", init_drawing, NULL);
        tw_system(host, "first", TW_FIXED, NULL, draw_silently);
    }
    tw_system(host, name, TW_FIXED, NULL, note_draws);
    start();
    for (int i = 0; i < ticks; i++)
        assert_ok(tw_world_tick(world, 2.0 / 64 / ticks));
    memcpy(draws.text, trace, sizeof trace);
    return draws;
}

START_TEST(streams_are_keyed_by_seed_system_and_step_alone)
{
    const struct draws plain = draws_of(1, "a", false, 2);
    struct draws other = draws_of(1, "a", true, 2);

    ck_assert_str_eq(other.text, plain.text);
    other = draws_of(1, "a", false, 8);
    ck_assert_str_eq(other.text, plain.text);
    other = draws_of(2, "a", false, 2);
    ck_assert_str_ne(other.text, plain.text);
    other = draws_of(1, "b", false, 2);
    ck_assert_str_ne(other.text, plain.text);
}
END_TEST

/* Recordings rest on these. */
START_TEST(the_draws_never_change)
{
    const struct draws draws = draws_of(1, "a", false, 1);
    tw_random random = {0};

    ck_assert_uint_eq(tw_random_bits(&random), 0xE220A8397B1DCDAF);
    ck_assert_str_eq(draws.text,
                     "7ea80564e2a23dc1 2d4a55c36364d7ea 45a848b944d6fbac 2546e1edc18dee55 ");
}
END_TEST

START_TEST(each_stream_is_new_but_an_entity_keeps_its_own)
{
    start_with_player();
    ck_assert_uint_ne(tw_random_stream(host).state, tw_random_stream(host).state);

    const uint64_t own = tw_random_for(host, player).state;
    ck_assert_uint_eq(tw_random_for(host, player).state, own);
    ck_assert_uint_ne(tw_random_for(host, tw_global(host)).state, own);
    ck_assert_uint_ne(tw_random_keyed(host, 1).state, tw_random_keyed(host, 2).state);
    step();
    ck_assert_uint_ne(tw_random_for(host, player).state, own);
}
END_TEST

START_TEST(draws_cover_their_range_evenly)
{
    int counts[3][4] = {{0}};
    bool inside = true;

    for (uint64_t key = 0; key < 4000 && inside; key++) {
        tw_random random = tw_random_keyed(host, key);
        const double draws[] = {tw_random_below(&random, 4), tw_random_range(&random, -2, 2) + 2.0,
                                tw_random_double(&random) * 4};

        for (size_t i = 0; i < 3 && (inside = draws[i] >= 0 && draws[i] < 4); i++)
            counts[i][(int)draws[i]]++;
    }
    ck_assert(inside);
    for (size_t i = 0; i < 12; i++)
        ck_assert(counts[i / 4][i % 4] > 880 && counts[i / 4][i % 4] < 1120);
}
END_TEST

void add_input_cases(Suite *suite)
{
    TCase *tests = add_case(suite, "inputs");

    tcase_add_test(tests, an_input_waits_for_its_step_and_is_applied_once);
    tcase_add_test(tests, a_value_is_kept_or_reset_as_its_component_declares);
    tcase_add_test(tests, an_input_event_is_emitted_in_its_place_among_the_inputs);
    tcase_add_test(tests, an_input_counts_as_a_change);
    tcase_add_test(tests, an_input_without_a_place_is_dropped);
    tcase_add_loop_test(tests, an_input_of_a_wrong_type_fails_its_step, 0, 4);
    tcase_add_test(tests, streams_are_keyed_by_seed_system_and_step_alone);
    tcase_add_test(tests, the_draws_never_change);
    tcase_add_test(tests, each_stream_is_new_but_an_entity_keeps_its_own);
    tcase_add_test(tests, draws_cover_their_range_evenly);
}
