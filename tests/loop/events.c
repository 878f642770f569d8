/* The event bus. */
#include "fixture.h"

#include <string.h>
#include <tickwell/bus.h>

typedef struct {
    double amount;
} Wide;

static const Value seven = {7};

TW_TYPE(Wide, amount);
TW_TYPE_FULL(Lucky, Value, &seven, n);
TW_EVENT(Burn, "damage.fire", Value);
TW_EVENT(Freeze, "damage.ice", Value);
TW_EVENT(WideBurn, "damage.fire", Wide);
TW_SIGNAL(Dawn, "dawn");

static void register_events(void)
{
    tw_event(host, Burn);
    tw_event(host, Freeze);
    tw_event(host, Dawn);
}

/* Notes the subscription's word, if it has one, and the values of one call. */
static void note_values(tw_context *tw TW_UNUSED, const tw_events *events)
{
    const Value *values = tw_payload(events, Value);
    char digits[16] = "";

    for (size_t i = 0; i < events->count && i + 1 < sizeof digits; i++)
        digits[i] = (char)('0' + values[i].n);
    note("%s%s", events->data ? (const char *)events->data : "", digits);
}

static tw_subscription listen(const char *event, const char *word, tw_subscriber_desc *desc)
{
    desc->event = event;
    desc->handler = note_values;
    desc->data = (void *)word;
    return tw_register_subscriber(host, desc);
}

#define LISTEN(event, word, ...) listen(event, word, TW_DESC(tw_subscriber_desc, __VA_ARGS__))

static void burn(int32_t n)
{
    tw_post(host, Burn, &(Value){n});
}

START_TEST(emit_delivers_now_and_post_at_the_next_sync)
{
    tw_on(host, Burn, note_values);
    start();
    burn(1);
    tw_emit(host, Burn, &(Value){2});
    assert_ok(tw_submit(host));
    assert_trace("2 ");
    step();
    step();
    assert_trace("1 ");
}
END_TEST

START_TEST(posts_keep_their_order_across_events)
{
    register_events();
    LISTEN("damage.*", "a", .priority = 0);
    LISTEN("damage.fire", "b", .priority = 0);
    start();
    burn(1);
    burn(2);
    tw_post(host, Freeze, &(Value){3});
    tw_post(host, Dawn, NULL);
    burn(4);
    assert_ok(tw_sync(host));
    assert_trace("a1 b1 a2 b2 a3 a4 b4 ");
}
END_TEST

START_TEST(a_null_payload_is_the_defaults)
{
    tw_on(host, Lucky, note_values);
    tw_on(host, Burn, note_values);
    start();
    tw_emit(host, Lucky, NULL);
    tw_emit(host, Burn, NULL);
    for (int i = 0; i < 3; i++)
        tw_post(host, Lucky, i == 0 ? &(Value){1} : NULL);
    assert_ok(tw_sync(host));
    assert_trace("7 0 1 7 7 ");
}
END_TEST

static int depth;

static void emit_deeper(tw_context *tw, const tw_events *events TW_UNUSED)
{
    if (--depth > 0)
        tw_emit(tw, Dawn, NULL);
}

START_TEST(emits_nest_to_a_bounded_depth)
{
    tw_on(host, Dawn, emit_deeper);
    start();
    depth = 32;
    tw_emit(host, Dawn, NULL);
    ck_assert(depth == 0 && tw_running(host));
    depth = 33;
    tw_emit(host, Dawn, NULL);
    assert_contains(tw_error(host), "\"dawn\" is nested more than 32 emits deep");
}
END_TEST

START_TEST(lower_priority_goes_first_and_ties_in_order_of_subscription)
{
    register_events();
    start();
    const tw_entity entity = spawn_value(0);
    LISTEN("damage.fire", "d", .priority = 1);
    LISTEN("*", "b", .target = entity);
    LISTEN("damage.*", "c", .priority = 0);
    LISTEN("damage.fire", "e", .priority = 1, .target = entity);
    LISTEN("damage.fire", "a", .priority = -5);
    tw_emit_to(host, entity, Burn, &(Value){1});
    assert_trace("a1 b1 c1 d1 e1 ");
}
END_TEST

START_TEST(a_once_only_subscriber_gets_one_event)
{
    register_events();
    LISTEN("damage.*", "a", .flags = TW_ONCE);
    LISTEN("damage.*", "b", .flags = TW_ONCE | TW_ARRAYS);
    start();
    burn(1);
    burn(2);
    tw_post(host, Freeze, NULL);
    assert_ok(tw_sync(host));
    assert_trace("a1 b1 ");
}
END_TEST

START_TEST(a_targeted_subscriber_hears_only_of_its_entity)
{
    register_events();
    start();
    const tw_entity first = spawn_value(0);
    const tw_entity second = spawn_value(0);
    LISTEN("damage.fire", "mine", .target = first);
    LISTEN("damage.fire", "all", .flags = TW_ARRAYS);
    tw_post_to(host, second, Burn, &(Value){1});
    tw_post_to(host, second, Burn, &(Value){2});
    tw_post_to(host, first, Burn, &(Value){3});
    tw_post_to(host, first, Freeze, &(Value){4});
    burn(5);
    assert_ok(tw_sync(host));
    assert_trace("all12 mine3 all3 all5 ");
}
END_TEST

START_TEST(a_post_to_a_dead_target_reaches_only_untargeted_subscribers)
{
    register_events();
    start();
    const tw_entity entity = spawn_value(0);
    LISTEN("damage.fire", "mine", .target = entity);
    LISTEN("damage.fire", "all", .priority = 0);
    tw_post_to(host, entity, Burn, &(Value){1});
    tw_destroy(host, entity);
    assert_ok(tw_sync(host));
    assert_trace("all1 ");
}
END_TEST

START_TEST(a_pattern_matches_events_that_are_registered_later)
{
    add_noting_handler("*.ice", "ice", NULL);
    add_noting_handler("d*a*n", "dawn", NULL);
    add_noting_handler("damage.fire*", "fire", NULL);
    add_noting_handler("damage.*.*", "none", NULL);
    register_events();
    start();
    tw_emit(host, Burn, NULL);
    tw_emit(host, Freeze, NULL);
    tw_emit(host, Dawn, NULL);
    assert_trace("fire ice dawn ");
}
END_TEST

static void note_origins(tw_context *tw TW_UNUSED, const tw_events *events)
{
    for (size_t i = 0; i < events->count; i++) {
        const tw_origin *origin = tw_event_origin(events, i);

        note("%s@%s", origin->author, origin->site ? origin->site : "-");
    }
}

static void post_twice(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_post_type(tw, tw_null(), TW_TYPE_OF(Burn), &(Value){2}, "a.c:1");
    tw_post_type(tw, tw_null(), TW_TYPE_OF(Burn), &(Value){3}, "a.c:2");
}

START_TEST(an_array_spans_authors_and_sites_and_keeps_them)
{
    register_events();
    LISTEN("damage.fire", "", .flags = TW_ARRAYS);
    tw_register_subscriber(host, TW_DESC(tw_subscriber_desc, .event = "damage.fire",
                                         .handler = note_origins, .flags = _i ? TW_ARRAYS : 0));
    tw_system(host, "post", TW_FIXED, NULL, post_twice);
    start();
    tw_post_type(host, tw_null(), tw_event_by_name(host, "damage.fire"), &(Value){1}, NULL);
    step();
    assert_trace("123 host@- host.post@a.c:1 host.post@a.c:2 ");
}
END_TEST

struct tally {
    int32_t next;
    size_t calls;
    bool wrong;
};

static void count_in_order(tw_context *tw TW_UNUSED, const tw_events *events)
{
    struct tally *tally = events->data;
    const Value *values = tw_payload(events, Value);

    tally->calls++;
    for (size_t i = 0; i < events->count; i++, tally->next++) {
        const bool is_targeted = tally->next >= 5000;

        tally->wrong |= values[i].n != tally->next || is_targeted != (events->targets != NULL);
        tally->wrong |= events->targets && events->targets[i].index != (uint32_t)tally->next;
    }
}

START_TEST(many_posts_reach_array_and_single_subscribers_alike)
{
    struct tally tallies[2] = {{0}};

    for (size_t i = 0; i < 2; i++)
        tw_register_subscriber(host, TW_DESC(tw_subscriber_desc, .type = TW_TYPE_OF(Burn),
                                             .handler = count_in_order, .data = &tallies[i],
                                             .flags = i ? TW_ARRAYS : 0));
    start();
    for (int32_t i = 0; i < 10000; i++) {
        const tw_entity target = {(uint32_t)i, i >= 5000};

        tw_post_to(host, target, Burn, &(Value){i});
    }
    assert_ok(tw_sync(host));
    for (size_t i = 0; i < 2; i++)
        ck_assert(tallies[i].next == 10000 && !tallies[i].wrong);
    ck_assert_uint_eq(tallies[0].calls, 10000);
    ck_assert_uint_eq(tallies[1].calls, 10);
}
END_TEST

static tw_subscription doomed;

static void dispose_doomed(tw_context *tw, const tw_events *events TW_UNUSED)
{
    note("dispose");
    tw_dispose(tw, doomed);
    tw_dispose(tw, doomed);
}

START_TEST(a_handler_disposes_itself_the_next_or_all)
{
    static const char *const expected[] = {"dispose a1 b1 a2 b2 ", "dispose b1 dispose b2 ",
                                           "dispose "};
    const tw_subscription group = tw_group(host);
    const tw_subscription self = tw_gather(host, group, tw_on(host, Burn, dispose_doomed));
    const tw_subscription next = tw_gather(host, group, LISTEN("damage.fire", "a", .priority = 0));

    tw_gather(host, group, LISTEN("damage.*", "b", .priority = 0));
    doomed = _i == 0 ? self : _i == 1 ? next : group;
    start();
    burn(1);
    burn(2);
    assert_ok(tw_sync(host));
    assert_trace(expected[_i]);
}
END_TEST

static void subscribe_another(tw_context *tw TW_UNUSED, const tw_events *events TW_UNUSED)
{
    LISTEN("damage.fire", "new", .priority = 1);
}

START_TEST(a_subscription_made_during_a_delivery_starts_with_the_next)
{
    tw_register_subscriber(host, TW_DESC(tw_subscriber_desc, .type = TW_TYPE_OF(Burn),
                                         .handler = subscribe_another, .flags = TW_ONCE));
    LISTEN("damage.fire", "old", .priority = 0);
    start();
    burn(1);
    burn(2);
    assert_ok(tw_sync(host));
    tw_emit(host, Burn, &(Value){3});
    assert_trace("old1 old2 old3 new3 ");
}
END_TEST

static tw_status init_narrow(tw_context *tw)
{
    return tw_event(tw, Burn);
}

static tw_status init_wide(tw_context *tw)
{
    return tw_event(tw, WideBurn);
}

START_TEST(payload_layouts_are_checked_across_plugins)
{
    add_plugin("narrow", init_narrow, NULL);
    add_plugin("same", init_narrow, NULL);
    add_plugin("wide", init_wide, NULL);
    ck_assert_int_eq(tw_world_start(world), TW_BAD_INPUT);
    assert_contains(logged, "\"damage.fire\" has different layouts in plugins \"narrow\" and "
                            "\"wide\"");
    assert_contains(logged, "\"n\"");
}
END_TEST

static void read_as_wide(tw_context *tw TW_UNUSED, const tw_events *events)
{
    note("%g", tw_payload(events, Wide)->amount);
}

START_TEST(misuse_of_the_bus_fails_the_run_and_says_why)
{
    static const char *const why[] = {
        "tw_post: no plugin registers the event \"dawn\"",
        "with another layout",
        "only the host sends \"frame.ready\"",
        "does not have the layout of \"Wide\"",
        "did you mean \"damage.fire\"",
        "tw_event",
        "the handler is null",
    };

    tw_on(host, Burn, read_as_wide);
    start();
    if (_i == 0)
        tw_post(host, Dawn, NULL);
    else if (_i == 1)
        tw_emit(host, WideBurn, NULL);
    else if (_i == 2)
        tw_emit_type(host, tw_null(), tw_event_by_name(host, TW_READY), NULL, NULL);
    else if (_i == 3)
        tw_emit(host, Burn, &seven);
    else if (_i == 4)
        tw_subscribe(host, "damage.frie", note_values);
    else if (_i == 5)
        tw_event(host, Dawn);
    else
        tw_on(host, Burn, NULL);
    ck_assert(!tw_running(host));
    assert_contains(tw_error(host), why[_i]);
    assert_trace(_i == 3 ? "0 " : "");
}
END_TEST

START_TEST(a_mistyped_name_fails_the_load)
{
    tw_subscribe(host, "dwan", note_values);
    register_events();
    ck_assert_int_eq(tw_world_start(world), TW_BAD_INPUT);
    assert_contains(logged, "no plugin registers the event \"dwan\"; did you mean \"dawn\"?");
}
END_TEST

START_TEST(events_are_listed_in_order_of_registration)
{
    const tw_type *type = NULL;

    register_events();
    for (size_t i = 0; (type = tw_event_at(host, i)); i++) {
        if (strncmp(type->name, "frame.", 6) != 0)
            note("%s:%u", type->name, type->bytes);
    }
    assert_trace("damage.fire:4 damage.ice:4 dawn:0 ");
}
END_TEST

START_TEST(the_queue_of_posts_has_a_limit)
{
    register_events();
    start();
    for (int i = 0; i <= 1 << 24; i++) {
        if (i == 1 << 24)
            ck_assert(tw_running(host));
        tw_post(host, Dawn, NULL);
    }
    assert_contains(tw_error(host), "too many posts");
}
END_TEST

/* A second world that notes "other" and the values of its damage.fire. */
static tw_world *make_other_world(tw_bus *bus)
{
    tw_world *other = tw_world_new(NULL);

    if (bus)
        assert_ok(tw_world_share_bus(other, bus));
    tw_register_subscriber(tw_world_context(other),
                           TW_DESC(tw_subscriber_desc, .type = TW_TYPE_OF(Burn),
                                   .handler = note_values, .data = (void *)"other"));
    assert_ok(tw_world_start(other));
    return other;
}

START_TEST(only_untargeted_posts_cross_a_shared_bus_at_the_next_sync)
{
    tw_bus *bus = tw_bus_new();
    tw_world *other = make_other_world(bus);
    tw_world *apart = make_other_world(NULL);

    assert_ok(tw_world_share_bus(world, bus));
    tw_bus_free(bus);
    register_events();
    LISTEN("damage.*", "", .priority = 0);
    start();
    tw_emit(host, Burn, &(Value){1});
    tw_post_to(host, tw_global(host), Burn, &(Value){2});
    burn(3);
    tw_post(host, Freeze, &(Value){4});
    step();
    assert_trace("1 2 3 4 ");
    assert_ok(tw_world_step(apart));
    assert_trace("");
    assert_ok(tw_world_step(other));
    step();
    assert_ok(tw_world_step(other));
    assert_trace("other3 ");
    tw_world_free(other);
    tw_world_free(apart);
    burn(5);
    step();
    assert_trace("5 ");
}
END_TEST

START_TEST(a_rewind_lets_each_post_cross_a_shared_bus_once)
{
    tw_bus *bus = tw_bus_new();
    tw_world *other = make_other_world(bus);

    assert_ok(tw_world_share_bus(world, bus));
    tw_bus_free(bus);
    register_events();
    assert_ok(tw_keep_steps(host, 4));
    start();
    step();
    burn(1);
    step();
    burn(2);
    assert_ok(tw_rewind(host, 0));
    step();
    assert_ok(tw_world_step(other));
    assert_trace("other1 other2 ");
    tw_world_free(other);
}
END_TEST

START_TEST(worlds_on_one_bus_must_agree_on_layouts)
{
    tw_bus *bus = tw_bus_new();
    tw_world *other = make_other_world(bus);

    assert_ok(tw_world_share_bus(world, bus));
    add_plugin("wide", init_wide, NULL);
    ck_assert_int_eq(tw_world_start(world), TW_BAD_INPUT);
    assert_contains(logged, "different layouts on the shared bus and in plugin \"wide\"");
    tw_world_free(other);
    tw_bus_free(bus);
}
END_TEST

void add_event_cases(Suite *suite)
{
    TCase *tests = add_case(suite, "events");

    tcase_add_test(tests, emit_delivers_now_and_post_at_the_next_sync);
    tcase_add_test(tests, posts_keep_their_order_across_events);
    tcase_add_test(tests, a_null_payload_is_the_defaults);
    tcase_add_test(tests, emits_nest_to_a_bounded_depth);
    tcase_add_test(tests, lower_priority_goes_first_and_ties_in_order_of_subscription);
    tcase_add_test(tests, a_once_only_subscriber_gets_one_event);
    tcase_add_test(tests, a_targeted_subscriber_hears_only_of_its_entity);
    tcase_add_test(tests, a_post_to_a_dead_target_reaches_only_untargeted_subscribers);
    tcase_add_test(tests, a_pattern_matches_events_that_are_registered_later);
    tcase_add_loop_test(tests, an_array_spans_authors_and_sites_and_keeps_them, 0, 2);
    tcase_add_test(tests, many_posts_reach_array_and_single_subscribers_alike);
    tcase_add_loop_test(tests, a_handler_disposes_itself_the_next_or_all, 0, 3);
    tcase_add_test(tests, a_subscription_made_during_a_delivery_starts_with_the_next);
    tcase_add_test(tests, payload_layouts_are_checked_across_plugins);
    tcase_add_loop_test(tests, misuse_of_the_bus_fails_the_run_and_says_why, 0, 7);
    tcase_add_test(tests, a_mistyped_name_fails_the_load);
    tcase_add_test(tests, events_are_listed_in_order_of_registration);
    tcase_add_test(tests, the_queue_of_posts_has_a_limit);
    tcase_add_test(tests, only_untargeted_posts_cross_a_shared_bus_at_the_next_sync);
    tcase_add_test(tests, a_rewind_lets_each_post_cross_a_shared_bus_once);
    tcase_add_test(tests, worlds_on_one_bus_must_agree_on_layouts);
}
