/* Tags, partitions, switches, buffers, singletons and release hooks. */
#include "lifecycle/fixture.h"

static tw_entity start_with(const tw_type *type, const void *value)
{
    start();
    const tw_entity entity = tw_spawn_parts(host, &(tw_part){type, value}, 1, NULL);

    submit();
    return entity;
}

START_TEST(a_tag_registered_by_name_is_the_declared_one)
{
    ck_assert_uint_eq(tw_tag(host, "Enemy"), tw_find_id(host, "Enemy"));
    const tw_entity entity = start_with(tw_type_by_id(host, tw_tag(host, "Shiny")), NULL);

    ck_assert(tw_has_type(host, entity, tw_type_by_name(host, "Shiny")));
    ck_assert_uint_eq(count_of("Shiny"), 1);
}
END_TEST

START_TEST(adding_a_tag_of_a_partition_removes_the_others_in_one_move)
{
    const tw_entity entity = start_with(TW_TYPE_OF(Fed), NULL);

    watch_all(NULL);
    tw_add_tag(host, entity, Starving);
    tw_add_tag(host, entity, Hungry);
    submit();
    expect_trace("moved");
    ck_assert_uint_eq(count_of("Hungry, !Fed, !Starving"), 1);
}
END_TEST

START_TEST(a_spawn_cannot_hold_two_tags_of_a_partition)
{
    start();
    tw_spawn_with(host, tw_default(Hungry), tw_default(Fed));
    submit();
    ck_assert_uint_eq(count_of("Fed, !Hungry"), 1);
}
END_TEST

START_TEST(a_component_with_data_cannot_be_in_a_partition)
{
    ck_assert_int_ne(tw_partition(host, "Enemy, Value"), TW_OK);
    expect_failure("Value");
}
END_TEST

START_TEST(a_switch_acts_at_once_without_a_structural_change)
{
    const tw_entity entity = start_with(TW_TYPE_OF(Light), &(Light){5});
    const tw_archetype *archetype = tw_archetype_of(host, entity);

    ck_assert(tw_enabled(host, entity, Light));
    ck_assert(tw_enable(host, entity, Light, false));
    ck_assert(!tw_enabled(host, entity, Light) && tw_has(host, entity, Light));
    ck_assert_uint_eq(count_of("Light"), 0);
    ck_assert_uint_eq(count_of("!Light"), 1);
    ck_assert_int_eq(tw_get(host, entity, Light)->lux, 5);
    ck_assert_ptr_eq(tw_archetype_of(host, entity), archetype);
    ck_assert(!tw_enable(host, tw_spawn(host), Light, false));
}
END_TEST

START_TEST(scopes_and_monitors_ignore_the_switch)
{
    const tw_entity entity = start_with(TW_TYPE_OF(Light), NULL);

    watch_all("Light");
    tw_enable(host, entity, Light, false);
    submit();
    tw_drain(host, tw_monitor(host, "Light"), record_exit, record_enter, NULL);
    tw_destroy(host, entity);
    submit();
    expect_trace("enter removed");
}
END_TEST

START_TEST(a_switch_follows_its_entity_and_starts_on_when_added_again)
{
    const tw_entity entity = start_with(TW_TYPE_OF(Light), NULL);

    tw_enable(host, entity, Light, false);
    tw_add_tag(host, entity, Enemy);
    submit();
    ck_assert(!tw_enabled(host, entity, Light));
    tw_remove(host, entity, Light);
    submit();
    tw_add(host, entity, Light, NULL);
    submit();
    ck_assert(tw_enabled(host, entity, Light));
}
END_TEST

START_TEST(a_buffer_starts_empty_grows_and_follows_its_entity)
{
    const tw_entity entity = start_with(TW_TYPE_OF(Item), NULL);
    size_t count = 9;

    ck_assert_ptr_null(tw_buffer(host, entity, Item, &count));
    ck_assert_uint_eq(count, 0);
    for (int32_t code = 0; code < 1000; code++)
        tw_append(host, entity, Item, &(Item){code});
    tw_add_tag(host, entity, Enemy);
    submit();
    ck_assert_int_eq(tw_buffer(host, entity, Item, &count)[999].code, 999);
    ck_assert_uint_eq(count, 1000);
    ck_assert(!tw_append(host, tw_spawn(host), Item, &blank_item));
}
END_TEST

START_TEST(resizing_a_buffer_gives_new_items_the_defaults)
{
    const tw_entity entity = start_with(TW_TYPE_OF(Item), NULL);
    size_t count;

    tw_append_type(host, entity, TW_TYPE_OF(Item), (Item[]){{1}, {2}}, 2);
    ck_assert(tw_resize_buffer(host, entity, Item, 1) && tw_resize_buffer(host, entity, Item, 3));
    tw_edit_buffer(host, entity, Item, &count)[2].code = 7;
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): every byte is set */
    ck_assert_mem_eq(tw_buffer(host, entity, Item, &count), ((Item[]){{1}, {-1}, {7}}),
                     3 * sizeof(Item));
}
END_TEST

START_TEST(a_buffer_can_be_appended_to_itself)
{
    const tw_entity entity = start_with(TW_TYPE_OF(Item), NULL);
    size_t count;

    tw_append(host, entity, Item, &(Item){6});
    for (int round = 0; round < 12; round++) {
        const Item *items = tw_buffer(host, entity, Item, &count);

        tw_append_type(host, entity, TW_TYPE_OF(Item), items, count);
    }
    const Item *items = tw_buffer(host, entity, Item, &count);

    ck_assert_uint_eq(count, 4096);
    ck_assert_mem_eq(items, items + 1, 4095 * sizeof(Item));
}
END_TEST

START_TEST(an_impossible_buffer_length_fails_the_run)
{
    ck_assert(!tw_resize_buffer(host, start_with(TW_TYPE_OF(Item), NULL), Item, SIZE_MAX / 2));
    expect_failure("at most 4294967295 items");
}
END_TEST

static void double_items(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    size_t count;

    tw_write_buffer(batch, 0, Item, &count)[0].code *= 2;
}

static void trace_items(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    size_t count;
    const Item *items = tw_read_buffer(batch, 0, Item, &count);

    for (size_t i = 0; i < count; i++)
        trace("%d", items[i].code);
}

START_TEST(systems_write_buffers_and_removed_observers_read_them)
{
    tw_system(host, "double", TW_FIXED, "mut Item", double_items);
    tw_observe(host, TW_REMOVED, "Item", trace_items);
    const tw_entity entity = start_with(TW_TYPE_OF(Item), NULL);

    tw_append_type(host, entity, TW_TYPE_OF(Item), (Item[]){{4}, {5}}, 2);
    step();
    tw_destroy(host, entity);
    submit();
    expect_trace("8 5");
}
END_TEST

START_TEST(a_singleton_starts_on_the_global_entity_with_its_defaults)
{
    start();
    ck_assert_int_eq(tw_singleton(host, Weather)->wind, 3);
    tw_edit_singleton(host, Weather)->wind = 4;
    ck_assert_int_eq(tw_get(host, tw_global(host), Weather)->wind, 4);
    ck_assert_ptr_null(tw_singleton(host, Value));
}
END_TEST

START_TEST(the_global_entity_matches_only_queries_that_name_one_of_its_components)
{
    watch_all(NULL);
    start();
    tw_add_tag(host, tw_global(host), Enemy);
    submit();
    expect_trace("");
    ck_assert_uint_eq(count_of("") + count_of("!Value") + count_of("?Value"), 0);
    ck_assert_uint_eq(count_of("Weather") + count_of("Enemy | Ghost"), 2);
    ck_assert_uint_eq(tw_entity_count(host), 0);
}
END_TEST

START_TEST(the_global_entity_is_never_destroyed)
{
    start_with(TW_TYPE_OF(Weather), NULL);
    ck_assert_uint_eq(tw_destroy_all(host, tw_query_new(host, "Weather")), 1);
    submit();
    ck_assert(!tw_destroy(host, tw_global(host)));
    tw_submit(host);
    ck_assert(tw_alive(host, tw_global(host)));
    ck_assert_uint_eq(count_of("Weather"), 1);
}
END_TEST

START_TEST(a_value_is_released_after_the_last_observer)
{
    const tw_entity entity = start_with(TW_TYPE_OF(Owned), &(Owned){1});

    watch(TW_REMOVED, "Owned", "first");
    watch(TW_REMOVED, NULL, "second");
    tw_destroy(host, entity);
    submit();
    expect_trace("first second release:1");
}
END_TEST

START_TEST(a_move_releases_nothing_and_a_removal_releases_once)
{
    const tw_entity entity = start_with(TW_TYPE_OF(Owned), &(Owned){1});

    watch(TW_REMOVED, "!Enemy", "left");
    tw_add_tag(host, entity, Enemy);
    submit();
    expect_trace("left");
    tw_remove(host, entity, Owned);
    submit();
    tw_destroy(host, entity);
    submit();
    expect_trace("release:1");
}
END_TEST

START_TEST(overwritten_and_dropped_values_are_released)
{
    const tw_entity entity = start_with(TW_TYPE_OF(Owned), NULL);

    tw_set(host, entity, Owned, &(Owned){1});
    expect_trace("release:0");
    tw_add(host, entity, Owned, &(Owned){2});
    submit();
    expect_trace("release:1");
    tw_add(host, entity, Owned, &(Owned){3});
    tw_remove(host, entity, Owned);
    tw_add(host, entity, Owned, NULL);
    submit();
    expect_trace("release:3");
}
END_TEST

START_TEST(a_refused_set_leaves_the_value_with_the_caller)
{
    ck_assert(!tw_set(host, start_with(TW_TYPE_OF(Enemy), NULL), Owned, &(Owned){1}));
    tw_world_shutdown(world);
    expect_trace("");
}
END_TEST

START_TEST(a_value_is_not_released_until_a_monitor_has_shown_it)
{
    const tw_entity entity = start_with(TW_TYPE_OF(Owned), &(Owned){1});
    const tw_subscription monitor = tw_monitor(host, "Owned");

    tw_drain(host, monitor, NULL, NULL, NULL);
    tw_destroy(host, entity);
    step();
    step();
    expect_trace("");
    tw_drain(host, monitor, record_exit, NULL, NULL);
    submit();
    expect_trace("exit release:1");
}
END_TEST

static void release_mass(tw_context *tw TW_UNUSED, void *value)
{
    trace("mass:%g", (double)((const Mass *)value)->kg);
}

START_TEST(a_monitor_delays_only_the_releases_of_the_components_that_it_holds)
{
    tw_register_component(
        host, TW_DESC(tw_component_desc, .type = TW_TYPE_OF(Mass), .release = release_mass));
    const tw_entity owner = start_with(TW_TYPE_OF(Owned), &(Owned){1});
    const tw_entity weight = tw_spawn_with(host, tw_value(Mass, &(Mass){7}));
    const tw_subscription monitor = tw_monitor(host, "Owned, ?Mass");

    tw_set(host, owner, Owned, &(Owned){2});
    tw_set(host, weight, Mass, &(Mass){8});
    expect_trace("mass:7");
    tw_destroy(host, weight);
    tw_add(host, owner, Owned, &(Owned){3});
    submit();
    expect_trace("mass:8");
    tw_drain(host, monitor, NULL, record_enter, NULL);
    expect_trace("enter release:1 release:2");
}
END_TEST

START_TEST(disposing_a_monitor_releases_what_it_held)
{
    const tw_entity entity = start_with(TW_TYPE_OF(Owned), &(Owned){1});
    const tw_subscription monitor = tw_monitor(host, "Owned");

    tw_set(host, entity, Owned, &(Owned){2});
    submit();
    expect_trace("");
    tw_dispose(host, monitor);
    submit();
    expect_trace("release:1");
}
END_TEST

START_TEST(shutdown_releases_live_global_and_queued_values)
{
    start_with(TW_TYPE_OF(Owned), &(Owned){1});
    tw_add(host, tw_global(host), Owned, &(Owned){1});
    submit();
    tw_spawn_with(host, tw_value(Owned, &(Owned){1}));
    tw_world_shutdown(world);
    expect_trace("release:1 release:1 release:1");
}
END_TEST

START_TEST(a_release_hook_alone_refuses_cloning_and_saving_by_name)
{
    const tw_entity entity = start_with(TW_TYPE_OF(Owned), &(Owned){1});

    ck_assert(tw_is_null(tw_clone(host, entity)));
    assert_contains(tw_error(host), "Owned");
    ck_assert_int_ne(tw_take_snapshot(host, tw_snapshot_new(host), TW_PORTABLE), TW_OK);
    assert_contains(tw_error(host), "Owned");
}
END_TEST

TCase *components_cases(void)
{
    TCase *cases = world_case("components");

    tcase_add_test(cases, a_tag_registered_by_name_is_the_declared_one);
    tcase_add_test(cases, adding_a_tag_of_a_partition_removes_the_others_in_one_move);
    tcase_add_test(cases, a_spawn_cannot_hold_two_tags_of_a_partition);
    tcase_add_test(cases, a_component_with_data_cannot_be_in_a_partition);
    tcase_add_test(cases, a_switch_acts_at_once_without_a_structural_change);
    tcase_add_test(cases, scopes_and_monitors_ignore_the_switch);
    tcase_add_test(cases, a_switch_follows_its_entity_and_starts_on_when_added_again);
    tcase_add_test(cases, a_buffer_starts_empty_grows_and_follows_its_entity);
    tcase_add_test(cases, resizing_a_buffer_gives_new_items_the_defaults);
    tcase_add_test(cases, a_buffer_can_be_appended_to_itself);
    tcase_add_test(cases, an_impossible_buffer_length_fails_the_run);
    tcase_add_test(cases, systems_write_buffers_and_removed_observers_read_them);
    tcase_add_test(cases, a_singleton_starts_on_the_global_entity_with_its_defaults);
    tcase_add_test(cases, the_global_entity_matches_only_queries_that_name_one_of_its_components);
    tcase_add_test(cases, the_global_entity_is_never_destroyed);
    tcase_add_test(cases, a_value_is_released_after_the_last_observer);
    tcase_add_test(cases, a_move_releases_nothing_and_a_removal_releases_once);
    tcase_add_test(cases, overwritten_and_dropped_values_are_released);
    tcase_add_test(cases, a_refused_set_leaves_the_value_with_the_caller);
    tcase_add_test(cases, a_value_is_not_released_until_a_monitor_has_shown_it);
    tcase_add_test(cases, a_monitor_delays_only_the_releases_of_the_components_that_it_holds);
    tcase_add_test(cases, disposing_a_monitor_releases_what_it_held);
    tcase_add_test(cases, shutdown_releases_live_global_and_queued_values);
    tcase_add_test(cases, a_release_hook_alone_refuses_cloning_and_saving_by_name);
    return cases;
}
