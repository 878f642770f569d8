/* Inputs for any step, holds, rewinds and their recordings, against a model that keeps each step's
 * inputs in a table and works the world out from the start whenever it is asked. */
#include "support/support.h"

#include <tickwell/diagnose.h>
#include <tickwell/embed.h>
#include <tickwell/replay.h>

enum { STEPS = 120, KEPT = 12, AHEAD = 6, LAST = STEPS + AHEAD + 8, MOST_KICKS = 64 };

typedef struct {
    uint64_t value;
} Lever, Kick, Tally;

TW_TYPE(Lever, value);
TW_TYPE(Kick, value);
TW_TYPE(Tally, value);

static struct {
    struct {
        uint64_t lever; /* zero if it stays as it was */
        uint64_t kicks[MOST_KICKS];
        size_t kick_count;
    } inputs[LAST];
    uint64_t step;
    uint64_t held_at;
    bool is_due; /* a step that the hold has put off */
} model;

static tw_world *world;
static tw_context *tw;
static uint64_t seen[LAST]; /* the checksum at each step's latest start */

static uint64_t stir(uint64_t tally, uint64_t value)
{
    return tally * 6364136223846793005U + value;
}

static uint64_t model_tally(void)
{
    uint64_t tally = 0;
    uint64_t lever = 0;

    for (uint64_t step = 0; step < model.step; step++) {
        for (size_t i = 0; i < model.inputs[step].kick_count; i++)
            tally = stir(tally, model.inputs[step].kicks[i]);
        lever = model.inputs[step].lever ? model.inputs[step].lever : lever;
        tally = stir(tally, lever);
    }
    return tally;
}

static void model_tick(uint64_t steps)
{
    steps += model.is_due;
    for (; steps && model.step < model.held_at; steps--)
        model.step++;
    model.is_due = steps > 0;
}

static void take_kick(tw_context *context, const tw_events *events)
{
    Tally *tally = tw_edit_singleton(context, Tally);

    tally->value = stir(tally->value, tw_payload(events, Kick)->value);
}

static void count(tw_context *context TW_UNUSED, const tw_batch *batch)
{
    Tally *tally = tw_write(batch, Tally);

    tally->value = stir(tally->value, tw_read(batch, Lever)->value);
}

static void note_checksum(tw_context *context, const tw_events *events TW_UNUSED)
{
    seen[tw_step_number(context)] = tw_checksum(context);
}

static void new_world(void)
{
    tw_world_free(world);
    world = tw_world_new(NULL);
    tw = tw_world_context(world);
    tw_component_with(tw, Lever, TW_SINGLETON);
    tw_component_with(tw, Tally, TW_SINGLETON);
    tw_on(tw, Kick, take_kick);
    tw_subscribe(tw, TW_FIXED_UPDATE_STARTED, note_checksum);
    tw_system(tw, "count", TW_FIXED, "Lever, mut Tally", count);
}

static void free_world(void)
{
    tw_world_free(world);
    world = NULL;
}

static void give_input(tw_random *random, bool is_event)
{
    const uint64_t oldest = model.step > KEPT ? model.step - KEPT : 0;
    const uint64_t step = oldest + tw_random_below(random, (uint32_t)(model.step + AHEAD - oldest));
    const uint64_t value = tw_random_bits(random) | 1;

    if (is_event) {
        ck_assert_int_eq(tw_input_event_at(tw, step, tw_null(), Kick, &(Kick){value}), TW_OK);
        model.inputs[step].kicks[model.inputs[step].kick_count++] = value;
    } else {
        ck_assert_int_eq(tw_input_at(tw, step, tw_global(tw), Lever, &(Lever){value}), TW_OK);
        model.inputs[step].lever = value;
    }
}

static void act(tw_random *random)
{
    const uint32_t choice = (uint32_t)tw_random_below(random, 8);
    const uint64_t number = tw_random_below(random, 4);

    if (choice < 3) {
        give_input(random, choice == 0);
    } else if (choice == 3) {
        model.held_at = number == 3 ? UINT64_MAX : model.step + number * 2;
        tw_hold_clock(tw, model.held_at);
    } else {
        model_tick(number);
        ck_assert_int_eq(tw_world_tick(world, (double)number * tw_fixed_dt(tw)), TW_OK);
    }
}

static void compare(void)
{
    ck_assert_uint_eq(tw_step_number(tw), model.step);
    ck_assert_uint_eq(tw_singleton(tw, Tally)->value, model_tally());
    for (uint64_t step = tw_oldest_step(tw); step <= model.step; step++) {
        uint64_t checksum = 0;

        ck_assert_int_eq(tw_kept_checksum(tw, step, &checksum, NULL, NULL), TW_OK);
        ck_assert_uint_eq(checksum, step == model.step ? tw_checksum(tw) : seen[step]);
    }
}

static bool count_steps(void *steps, uint64_t done, uint64_t total TW_UNUSED)
{
    *(uint64_t *)steps = done;
    return true;
}

/* Each step is in it once, and gives the result of the corrected inputs. */
static void replay(const char *name)
{
    uint64_t steps = 0;

    new_world();
    ck_assert_int_eq(tw_set_replay_file(tw, test_path(name)), TW_OK);
    ck_assert_int_eq(
        tw_world_replay(world, TW_DESC(tw_replay_desc, .progress = count_steps, .data = &steps)),
        TW_OK);
    ck_assert_uint_eq(steps, model.step);
    ck_assert_uint_eq(tw_singleton(tw, Tally)->value, model_tally());
}

START_TEST(the_world_and_its_recordings_follow_the_model)
{
    tw_random random = {(uint64_t)_i};

    memset(&model, 0, sizeof model);
    model.held_at = UINT64_MAX;
    new_world();
    tw_keep_steps(tw, KEPT);
    tw_diagnose(tw, TW_KEEP_CHECKSUMS);
    tw_keep_recording(tw);
    ck_assert_int_eq(tw_world_start(world), TW_OK);
    ck_assert_int_eq(tw_start_recording(tw, test_path("filed.twr")), TW_OK);
    while (model.step < STEPS) {
        act(&random);
        compare();
    }
    ck_assert_int_eq(tw_save_recording(tw, test_path("kept.twr")), TW_OK);
    ck_assert_int_eq(tw_finish_recording(tw), TW_OK);
    replay("filed.twr");
    replay("kept.twr");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("timeline");
    TCase *tests = tcase_create("timeline");

    tcase_add_checked_fixture(tests, NULL, free_world);
    tcase_add_loop_test(tests, the_world_and_its_recordings_follow_the_model, 0, 8);
    suite_add_tcase(suite, tests);
    return suite;
}
