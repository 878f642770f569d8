/* Debug hooks, and each case in which they are silent. */
#define TW_DEBUG_HOOKS
#include "lifecycle/fixture.h"

static tw_origin last_origin;
static tw_entity subject;

static void on_gain(tw_context *tw TW_UNUSED, tw_entity entity, const Light *light,
                    const tw_origin *origin)
{
    trace("gain:%d", light->lux);
    subject = entity;
    last_origin = *origin;
}

static void on_loss(tw_context *tw TW_UNUSED, tw_entity entity TW_UNUSED, const Light *light,
                    const tw_origin *origin)
{
    trace("loss:%d", light->lux);
    last_origin = *origin;
}

static void on_any(tw_context *tw TW_UNUSED, tw_entity entity TW_UNUSED, const void *value,
                   const tw_origin *origin TW_UNUSED)
{
    trace("%s", value ? "value" : "null");
}

static void start_hooked(void)
{
    tw_debug_hook(host, TW_ADDED, Light, on_gain);
    tw_debug_hook(host, TW_REMOVED, Light, on_loss);
    start();
}

static tw_entity start_with_light(void)
{
    start_hooked();
    const tw_entity entity = tw_spawn_with(host, tw_value(Light, &(Light){1}));

    submit();
    return entity;
}

static void expect_silence(void)
{
    submit();
    expect_trace("");
}

START_TEST(hooks_fire_per_entity_with_the_value_before_any_observer)
{
    tw_entity entities[2];

    start_hooked();
    tw_spawn_many(host, 2, entities, tw_default(Enemy));
    submit();
    watch_with(TW_REMOVED, "!Light", "observer", -9, 0);
    tw_add_many(host, entities, 2, Light, (Light[]){{4}, {5}});
    submit();
    expect_trace("gain:4 gain:5 observer observer");
    ck_assert(tw_same(subject, entities[1]));
    tw_remove(host, entities[0], Light);
    submit();
    tw_destroy(host, entities[1]);
    submit();
    expect_trace("loss:4 loss:5");
}
END_TEST

START_TEST(hooks_fire_for_whole_query_commands)
{
    start_with_light();
    const tw_query *all = tw_query_new(host, "");

    tw_remove_all(host, all, Light);
    submit();
    tw_add_all(host, all, Light, &(Light){2});
    submit();
    tw_destroy_all(host, all);
    submit();
    expect_trace("loss:1 gain:2 loss:2");
}
END_TEST

START_TEST(hooks_are_silent_for_creation_with_the_component)
{
    start_with_light();
    tw_add(host, tw_spawn_with(host, tw_default(Light)), Light, NULL);
    tw_destroy(host, tw_spawn_with(host, tw_default(Light)));
    expect_silence();
}
END_TEST

START_TEST(hooks_tell_of_changes_to_an_entity_in_the_pass_of_its_spawn)
{
    start_hooked();
    tw_add(host, tw_spawn(host), Light, &(Light){1});
    tw_remove(host, tw_spawn_with(host, tw_value(Light, &(Light){2})), Light);
    submit();
    expect_trace("gain:1 loss:2");
}
END_TEST

START_TEST(hooks_tell_of_commands_that_cancel_out_and_observers_do_not)
{
    const tw_entity lit = start_with_light();
    const tw_entity dark = tw_spawn(host);

    submit();
    watch_all("Light");
    tw_add(host, dark, Light, &(Light){5});
    tw_remove(host, lit, Light);
    tw_add(host, lit, Light, NULL);
    tw_remove_type(host, dark, TW_TYPE_OF(Light), "thief.c:9");
    submit();
    expect_trace("gain:5 loss:1 gain:1 loss:5");
    ck_assert_str_eq(last_origin.site, "thief.c:9");
}
END_TEST

START_TEST(hooks_tell_of_a_destroy_after_the_adds_of_its_pass)
{
    start_hooked();
    const tw_entity entity = tw_spawn(host);

    submit();
    tw_destroy_entity(host, entity, "axe.c:3");
    tw_add(host, entity, Light, &(Light){5});
    submit();
    expect_trace("gain:5 loss:5");
    ck_assert_str_eq(last_origin.site, "axe.c:3");
}
END_TEST

START_TEST(hooks_are_silent_for_redundant_adds_and_removes)
{
    const tw_entity lit = start_with_light();
    const tw_entity dark = tw_spawn(host);

    submit();
    tw_add(host, lit, Light, &(Light){2});
    tw_remove(host, dark, Light);
    expect_silence();
}
END_TEST

START_TEST(hooks_are_silent_for_switching)
{
    const tw_entity entity = start_with_light();

    tw_enable(host, entity, Light, false);
    submit();
    tw_enable(host, entity, Light, true);
    expect_silence();
}
END_TEST

START_TEST(hooks_are_silent_for_other_components)
{
    const tw_entity entity = start_with_light();

    tw_add_tag(host, entity, Enemy);
    submit();
    tw_remove(host, entity, Enemy);
    expect_silence();
}
END_TEST

START_TEST(hooks_are_silent_for_value_writes)
{
    const tw_entity entity = start_with_light();

    tw_set(host, entity, Light, &(Light){2});
    tw_edit(host, entity, Light)->lux = 3;
    expect_silence();
}
END_TEST

START_TEST(hooks_are_silent_for_buffers)
{
    const tw_entity entity = start_with_light();

    tw_debug_hook_type(host, TW_ADDED, TW_TYPE_OF(Item), on_any);
    tw_debug_hook_type(host, TW_REMOVED, TW_TYPE_OF(Item), on_any);
    tw_add(host, entity, Item, NULL);
    submit();
    tw_append(host, entity, Item, &blank_item);
    tw_remove(host, entity, Item);
    expect_silence();
}
END_TEST

START_TEST(a_tags_hook_gets_no_value_and_ends_when_disposed)
{
    const tw_entity entity = start_with_light();
    const tw_subscription hook = tw_debug_tag_hook(host, TW_ADDED, Fed, on_any);

    tw_debug_tag_hook(host, TW_REMOVED, Fed, on_any);
    tw_add_tag(host, entity, Fed);
    submit();
    tw_add_tag(host, entity, Hungry);
    submit();
    expect_trace("null null");
    tw_dispose(host, hook);
    tw_add_tag(host, entity, Fed);
    expect_silence();
}
END_TEST

static void ignite(tw_context *tw, const tw_batch *batch)
{
    tw_add_type(tw, batch->entities[0], TW_TYPE_OF(Light), NULL, "lamp.c:12");
}

static void shuffle(tw_context *tw, const tw_batch *batch)
{
    tw_add_tag(tw, batch->entities[0], Ghost);
}

static tw_status lamp_init(tw_context *tw)
{
    tw_system(tw, "ignite", TW_FIXED, "Enemy", ignite);
    return tw_system(tw, "shuffle", TW_FIXED, "Enemy", shuffle);
}

START_TEST(a_hook_is_told_who_queued_its_change)
{
    add_plugin("lamp", lamp_init);
    start_hooked();
    tw_spawn_with(host, tw_default(Enemy));
    step();
    ck_assert_str_eq(last_origin.plugin, "lamp");
    ck_assert_str_eq(last_origin.author, "lamp.ignite");
    ck_assert_str_eq(last_origin.site, "lamp.c:12");
}
END_TEST

START_TEST(a_descendants_hook_is_told_who_destroyed_the_ancestor)
{
    const tw_entity child = start_with_light();
    const tw_entity parent = tw_spawn(host);

    tw_set_parent(host, child, parent);
    submit();
    tw_destroy_entity(host, parent, "axe.c:3");
    submit();
    expect_trace("loss:1");
    ck_assert_str_eq(last_origin.site, "axe.c:3");
}
END_TEST

static void meddle(tw_context *tw, tw_entity entity, const Light *light TW_UNUSED,
                   const tw_origin *origin TW_UNUSED)
{
    tw_add_tag(tw, entity, Enemy);
}

START_TEST(a_hook_that_changes_the_world_is_misuse)
{
    const tw_entity entity = start_with_light();

    tw_debug_hook(host, TW_REMOVED, Light, meddle);
    tw_remove(host, entity, Light);
    ck_assert_int_ne(tw_submit(host), TW_OK);
    expect_failure("tw_add", "hook");
}
END_TEST

START_TEST(a_hook_fires_for_the_first_component_of_an_empty_entity)
{
    start_hooked();
    const tw_entity entity = tw_spawn(host);

    tw_compact(host);
    tw_add(host, entity, Light, &(Light){3});
    submit();
    expect_trace("gain:3");
}
END_TEST

TCase *hooks_cases(void)
{
    TCase *cases = world_case("hooks");

    tcase_add_test(cases, hooks_fire_per_entity_with_the_value_before_any_observer);
    tcase_add_test(cases, hooks_fire_for_whole_query_commands);
    tcase_add_test(cases, hooks_are_silent_for_creation_with_the_component);
    tcase_add_test(cases, hooks_tell_of_changes_to_an_entity_in_the_pass_of_its_spawn);
    tcase_add_test(cases, hooks_tell_of_commands_that_cancel_out_and_observers_do_not);
    tcase_add_test(cases, hooks_tell_of_a_destroy_after_the_adds_of_its_pass);
    tcase_add_test(cases, hooks_are_silent_for_redundant_adds_and_removes);
    tcase_add_test(cases, hooks_are_silent_for_switching);
    tcase_add_test(cases, hooks_are_silent_for_other_components);
    tcase_add_test(cases, hooks_are_silent_for_value_writes);
    tcase_add_test(cases, hooks_are_silent_for_buffers);
    tcase_add_test(cases, a_tags_hook_gets_no_value_and_ends_when_disposed);
    tcase_add_test(cases, a_hook_is_told_who_queued_its_change);
    tcase_add_test(cases, a_descendants_hook_is_told_who_destroyed_the_ancestor);
    tcase_add_test(cases, a_hook_that_changes_the_world_is_misuse);
    tcase_add_test(cases, a_hook_fires_for_the_first_component_of_an_empty_entity);
    return cases;
}
