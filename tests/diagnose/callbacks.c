/* Races between the observers, and between the handlers, of two plugins. */
#include "diagnose/aids.h"

#include <tickwell/embed.h>

/* Each plugin's init subscribes as its entry says. */
static struct painter {
    const char *event; /* null for an observer */
    tw_lifecycle change;
    int32_t priority;
    int mass;
    bool queues;
} painters[2];

static void paint(tw_context *tw, const struct painter *painter)
{
    const Body body = {.mass = painter->mass};

    if (painter->queues)
        tw_add(tw, subject, Body, &body);
    else
        tw_set(tw, subject, Body, &body);
}

static void on_change(tw_context *tw, const tw_batch *batch)
{
    paint(tw, batch->data);
}

static void on_event(tw_context *tw, const tw_events *events)
{
    paint(tw, events->data);
}

static tw_status subscribe(tw_context *tw, struct painter *painter)
{
    if (painter->event)
        tw_register_subscriber(tw, TW_DESC(tw_subscriber_desc, .event = painter->event,
                                           .handler = on_event, .data = painter, .name = "paint",
                                           .priority = painter->priority));
    else
        tw_register_observer(tw, TW_DESC(tw_observer_desc, .scope = "Marked", .handler = on_change,
                                         .event = painter->change ? painter->change : TW_ADDED,
                                         .data = painter, .name = "paint",
                                         .priority = painter->priority));
    return TW_OK;
}

static tw_status init_red(tw_context *tw)
{
    return subscribe(tw, &painters[0]);
}

static tw_status init_blue(tw_context *tw)
{
    return subscribe(tw, &painters[1]);
}

static void add_plugin(const char *name, tw_status (*init)(tw_context *), const char *needs)
{
    tw_test_require(test, tw_world_add_plugin(tw_test_world(test),
                                              TW_DESC(tw_plugin_desc, .sdk_version = TW_SDK_VERSION,
                                                      .name = name, .version = "1", .init = init,
                                                      .needs = needs)));
}

/* A pass that has an add and a remove of Marked, and one Harm. */
static void provoke(tw_context *tw, const tw_batch *batch)
{
    static tw_entity marked;

    if (tw_step_number(tw))
        tw_destroy(tw, marked);
    marked = tw_spawn(tw);
    tw_add_tag(tw, marked, Marked);
    if (batch->data)
        tw_emit(tw, Harm, NULL);
    else
        tw_post(tw, Harm, NULL);
}

static const struct {
    struct painter red, blue;
    const char *needs;
    bool at_once;
    const char *role; /* null if they do not race */
} pairs[] = {
    {{.mass = 1}, {.mass = 2}, .role = "observers"},
    {{.mass = 1}, {.mass = 2}, .at_once = true, .role = "observers"},
    {{.mass = 1, .queues = true}, {.mass = 2, .queues = true}, .role = "observers"},
    {{"Harm", .mass = 1}, {"Harm", .mass = 2}, .role = "handlers"},
    {{"Harm", .mass = 1}, {"Ha*", .mass = 2}, .at_once = true, .role = "handlers"},
    {{TW_INPUTS_APPLIED, .mass = 1}, {TW_INPUTS_APPLIED, .mass = 2}, .role = "handlers"},
    {{.mass = 1}, {.mass = 1}, .role = NULL},
    {{.mass = 1}, {.mass = 2, .priority = 1}, .role = NULL},
    {{.mass = 1}, {.mass = 2, .change = TW_REMOVED}, .role = NULL},
    {{.mass = 1}, {.mass = 2}, .needs = "red"},
    {{"Harm", .mass = 1}, {"Harm", .mass = 2, .priority = -1}, .role = NULL},
    {{"Harm", .mass = 1}, {"frame.inputs*", .mass = 2}, .role = NULL},
    {{"Harm", .mass = 1}, {.mass = 2}, .role = NULL},
};

static void keep_conflict(tw_context *tw TW_UNUSED, const tw_conflict *conflict, void *data)
{
    *(tw_conflict *)data = *conflict;
}

START_TEST(callbacks_race_where_only_the_order_of_loading_decides)
{
    const bool at_once = pairs[_i].at_once;
    tw_conflict conflict = {0};

    painters[0] = pairs[_i].red;
    painters[1] = pairs[_i].blue;
    add_plugin("red", init_red, NULL);
    add_plugin("blue", init_blue, pairs[_i].needs);
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "provoke", .run = provoke,
                                     .data = at_once ? test : NULL,
                                     .flags = at_once ? TW_SUBMIT_AFTER : 0));
    start_world(TW_DETECT_RACES);
    tw_test_step(test, 3);
    ck_assert_int_ne(tw_get(host, subject, Body)->mass, 0);
    ck_assert_msg(tw_each_conflict(host, keep_conflict, &conflict) == (pairs[_i].role != NULL),
                  "%s", tw_test_log(test));
    if (pairs[_i].role) {
        assert_contains(tw_test_log(test), pairs[_i].role);
        assert_contains(tw_test_log(test),
                        "\"red.paint\" and \"blue.paint\" both change Body.mass");
        ck_assert_uint_eq(conflict.count, 3);
    }
}
END_TEST

START_TEST(handlers_race_between_ticks_and_beside_a_trace)
{
    painters[0] = (struct painter){"Harm", .mass = 1};
    painters[1] = (struct painter){"Harm", .mass = 2};
    add_plugin("red", init_red, NULL);
    add_plugin("blue", init_blue, NULL);
    start_world(TW_DETECT_RACES);
    tw_test_require(test, tw_trace(host, "Body.mass"));
    tw_emit(host, Harm, NULL);
    ck_assert_uint_eq(tw_each_conflict(host, NULL, NULL), 1);
}
END_TEST

static tw_status init_both(tw_context *tw)
{
    init_red(tw);
    return init_blue(tw);
}

static tw_status init_idle(tw_context *tw)
{
    static struct painter same = {"Harm", .mass = 2};

    return subscribe(tw, &same);
}

START_TEST(one_plugin_orders_its_own_handlers)
{
    painters[0] = (struct painter){"Harm", .mass = 1};
    painters[1] = (struct painter){"Harm", .mass = 2};
    add_plugin("both", init_both, NULL);
    add_plugin("idle", init_idle, NULL);
    start_world(TW_DETECT_RACES);
    tw_emit(host, Harm, NULL);
    ck_assert_int_eq(tw_get(host, subject, Body)->mass, 2);
    ck_assert_uint_eq(tw_each_conflict(host, NULL, NULL), 0);
}
END_TEST

TCase *callbacks_case(void)
{
    TCase *tests = world_case("callbacks");

    tcase_add_loop_test(tests, callbacks_race_where_only_the_order_of_loading_decides, 0,
                        sizeof pairs / sizeof *pairs);
    tcase_add_test(tests, handlers_race_between_ticks_and_beside_a_trace);
    tcase_add_test(tests, one_plugin_orders_its_own_handlers);
    return tests;
}
