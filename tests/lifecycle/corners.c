/* Where features meet: late defaults, withdrawn types, scenes' switches and the shutdown. */
#include "support/support.h"

#include <string.h>
#include <tickwell/embed.h>

typedef struct {
    int32_t watts;
} Lamp;

static const Lamp bright = {60};

TW_TYPE(Lamp, watts);

enum { SPAWNS = 100 };

static tw_entity departed[SPAWNS];
static size_t departed_count;

static void load(tw_context *tw, const char *text)
{
    ck_assert_msg(tw_load_scene_text(tw, "scene", text, strlen(text), NULL) == TW_OK, "%s",
                  tw_error(tw));
}

START_TEST(a_descriptor_outlasts_the_arrival_of_defaults)
{
    tw_world *world = tw_world_new(NULL);
    tw_context *tw = tw_world_context(world);
    tw_type with_defaults = *TW_TYPE_OF(Lamp);

    tw_component(tw, Lamp);

    const tw_field *field = tw_find_field(tw_type_by_name(tw, "Lamp"), "watts");
    with_defaults.defaults = &bright;
    tw_register_type(tw, &with_defaults, 0);
    ck_assert_str_eq(field->name, "watts");
    ck_assert_int_eq(tw_get(tw, tw_spawn_with(tw, tw_default(Lamp)), Lamp)->watts, 60);
    tw_world_free(world);
}
END_TEST

static tw_status lamps_init(tw_context *tw)
{
    if (tw_config_boolean(tw, "lamps", true))
        tw_component_with(tw, Lamp, TW_ENABLEABLE);
    return TW_OK;
}

START_TEST(a_scene_tag_does_not_inherit_the_tables_of_a_withdrawn_component)
{
    tw_world *world = tw_world_new(TW_DESC(tw_world_desc, .flags = TW_RELOADABLE));
    tw_context *tw = tw_world_context(world);

    tw_world_add_plugin(world, TW_DESC(tw_plugin_desc, .name = "lamps", .init = lamps_init));
    ck_assert_int_eq(tw_world_start(world), TW_OK);

    const tw_entity lamp = tw_spawn_with(tw, tw_default(Lamp));
    const tw_archetype *old = tw_archetype_of(tw, lamp);
    tw_destroy(tw, lamp);
    tw_submit(tw);
    tw_world_set(world, "lamps", "lamps", "no");
    ck_assert_int_eq(tw_world_reload(world, NULL), TW_OK);
    load(tw, "{\"entities\": {\"a\": {\"tags\": [\"Lamp\", \"Tall\"]}}}");
    tw_submit(tw);
    tw_remove_type(tw, tw_find(tw, "a"), tw_type_by_name(tw, "Tall"), NULL);
    ck_assert_int_eq(tw_submit(tw), TW_OK);
    ck_assert_uint_eq(tw_find_all(tw, "Lamp", NULL, 0), 1);
    ck_assert_ptr_ne(tw_archetype_of(tw, tw_find(tw, "a")), old);
    tw_world_free(world);
}
END_TEST

static void release_lamp(tw_context *tw TW_UNUSED, void *value TW_UNUSED)
{
}

START_TEST(a_singleton_stays_off_when_a_later_value_replaces_the_scenes)
{
    tw_world *world = tw_world_new(NULL);
    tw_context *tw = tw_world_context(world);

    tw_register_component(tw, TW_DESC(tw_component_desc, .type = TW_TYPE_OF(Lamp),
                                      .flags = TW_ENABLEABLE, .release = release_lamp));
    ck_assert_int_eq(tw_world_start(world), TW_OK);
    load(tw, "{\"worldEntity\": \"w\", \"entities\": {\"w\": {\"components\": {\"Lamp\": {}}, "
             "\"off\": [\"Lamp\"]}}}");
    tw_add(tw, tw_global(tw), Lamp, &bright);
    ck_assert_int_eq(tw_submit(tw), TW_OK);
    ck_assert_int_eq(tw_singleton(tw, Lamp)->watts, 60);
    ck_assert(!tw_enabled(tw, tw_global(tw), Lamp));
    tw_world_free(world);
}
END_TEST

static void note_departures(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    for (size_t i = 0; i < batch->count && departed_count < SPAWNS; i++)
        departed[departed_count++] = batch->entities[i];
}

START_TEST(spawns_still_queued_at_shutdown_leave_in_order)
{
    tw_world *world = tw_world_new(TW_DESC(tw_world_desc, .log_level = TW_ERROR));
    tw_context *tw = tw_world_context(world);
    tw_entity spawned[SPAWNS];

    tw_component_with(tw, Lamp, TW_CLEANUP);
    tw_observe(tw, TW_ADDED, "Destroyed, Lamp", note_departures);
    ck_assert_int_eq(tw_world_start(world), TW_OK);
    for (size_t i = 0; i < SPAWNS; i++)
        spawned[i] = tw_spawn_with(tw, tw_default(Lamp));
    tw_world_free(world);
    ck_assert_mem_eq(departed, spawned, sizeof spawned);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("corners");
    TCase *cases = tcase_create("corners");

    tcase_add_test(cases, a_descriptor_outlasts_the_arrival_of_defaults);
    tcase_add_test(cases, a_scene_tag_does_not_inherit_the_tables_of_a_withdrawn_component);
    tcase_add_test(cases, a_singleton_stays_off_when_a_later_value_replaces_the_scenes);
    tcase_add_test(cases, spawns_still_queued_at_shutdown_leave_in_order);
    suite_add_tcase(suite, cases);
    return suite;
}
