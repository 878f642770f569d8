/* The random streams of handlers and observers that have no names. */
#include "support/support.h"

#include <string.h>
#include <tickwell/embed.h>
#include <tickwell/snapshots.h>

TW_SIGNAL(Hit, "hit");
TW_TAG(Knight);

static tw_world *world;
static tw_context *tw;
static tw_entity knight;

static struct draws {
    uint64_t own, keyed, counted;
} draws[3];

static uint64_t first_of(tw_random random)
{
    return tw_random_bits(&random);
}

static void draw(tw_context *context, struct draws *into)
{
    into->own = first_of(tw_random_for(context, knight));
    into->keyed = first_of(tw_random_keyed(context, 7));
    into->counted = first_of(tw_random_stream(context));
}

static void on_hit(tw_context *context, const tw_events *events)
{
    draw(context, events->data);
}

static void on_knight(tw_context *context, const tw_batch *batch)
{
    draw(context, batch->data);
}

static void free_world(void)
{
    tw_world_free(world);
    world = NULL;
}

static void new_world(void)
{
    free_world();
    world = tw_world_new(NULL);
    tw = tw_world_context(world);
    tw_event(tw, Hit);
    tw_component(tw, Knight);
    knight = tw_spawn(tw);
    ck_assert_int_eq(tw_world_start(world), TW_OK);
}

enum way { PLAIN, ONCE, TARGETED, OBSERVER, WAYS };

static tw_subscription subscribe(enum way way, size_t index)
{
    if (way == OBSERVER)
        return tw_register_observer(tw,
                                    TW_DESC(tw_observer_desc, .event = TW_ADDED, .scope = "Knight",
                                            .handler = on_knight, .data = &draws[index]));
    return tw_register_subscriber(tw,
                                  TW_DESC(tw_subscriber_desc, .event = "hit", .handler = on_hit,
                                          .data = &draws[index], .flags = way == ONCE ? TW_ONCE : 0,
                                          .target = way == TARGETED && index ? knight : tw_null()));
}

static void provoke(void)
{
    memset(draws, 0, sizeof draws);
    tw_post_to(tw, knight, Hit, NULL);
    tw_add_tag(tw, knight, Knight);
    ck_assert_int_eq(tw_world_step(world), TW_OK);
}

START_TEST(each_draws_its_own_numbers_and_the_first_those_that_it_would_alone)
{
    subscribe((enum way)_i, 0);
    provoke();

    const struct draws alone = draws[0];
    new_world();
    for (size_t i = 0; i < 3; i++)
        subscribe((enum way)_i, i);
    provoke();
    ck_assert_mem_eq(&draws[0], &alone, sizeof alone);
    for (size_t i = 0; i < 3; i++) {
        const struct draws *next = &draws[(i + 1) % 3];

        ck_assert(draws[i].own && draws[i].own != next->own && draws[i].keyed != next->keyed &&
                  draws[i].counted != next->counted);
    }
}
END_TEST

START_TEST(the_handlers_of_other_targets_disturb_nothing)
{
    subscribe(TARGETED, 1);
    provoke();

    const struct draws alone = draws[1];
    new_world();
    tw_register_subscriber(tw, TW_DESC(tw_subscriber_desc, .event = "hit", .handler = on_hit,
                                       .data = draws, .target = tw_global(tw)));
    subscribe(TARGETED, 1);
    provoke();
    ck_assert_mem_eq(&draws[1], &alone, sizeof alone);
}
END_TEST

/* As after a reload or --load, where a plugin makes afresh the subscriptions that it had. */
START_TEST(subscriptions_that_are_gone_leave_no_trace)
{
    struct draws before[3];
    const tw_subscription gone = subscribe((enum way)_i, 0);

    subscribe((enum way)_i, 1);
    subscribe((enum way)_i, 2);
    tw_dispose(tw, gone);
    ck_assert_int_eq(tw_save_snapshot(tw, test_path("a.tws")), TW_OK);
    provoke();
    memcpy(before, draws, sizeof draws);
    new_world();
    subscribe((enum way)_i, 1);
    subscribe((enum way)_i, 2);
    ck_assert_int_eq(tw_load_snapshot(tw, test_path("a.tws"), 0), TW_OK);
    provoke();
    ck_assert_uint_ne(draws[1].own, draws[2].own);
    ck_assert_mem_eq(draws, before, sizeof draws);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("streams");
    TCase *tests = tcase_create("streams");

    tcase_add_checked_fixture(tests, new_world, free_world);
    tcase_add_loop_test(tests, each_draws_its_own_numbers_and_the_first_those_that_it_would_alone,
                        0, WAYS);
    tcase_add_test(tests, the_handlers_of_other_targets_disturb_nothing);
    tcase_add_loop_test(tests, subscriptions_that_are_gone_leave_no_trace, 0, WAYS);
    suite_add_tcase(suite, tests);
    return suite;
}
