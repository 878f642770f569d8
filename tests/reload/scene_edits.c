/* Edits to the files of scenes that are loaded. */
#include "reload/harness.h"
#include "support/allocator.h"

#include <tickwell/snapshots.h>

typedef struct {
    int32_t hull, fuel, guns[2];
    tw_entity target;
} Ship;

typedef struct {
    int32_t x, y;
} Stop;

TW_TYPE(Ship, hull, fuel, guns, target);
TW_TYPE(Stop, x, y);

static const char first_text[] =
    "{'prefabs': {\n"
    "  'scout': {'components': {'Ship': {'hull': 5, 'fuel': 6, 'target': 'base'}},\n"
    "            'children': {'pod': {'components': {'Ship': {'hull': 1}}}}}},\n"
    " 'entities': {\n"
    "  'base': {'components': {'Ship': {'hull': 10, 'fuel': 20, 'guns': [1, 2]},\n"
    "                          'Stop': [{'x': 1, 'y': 2}]}},\n"
    "  'wing': {'prefab': 'scout', 'count': 3, 'components': {'Ship': {'fuel': 7}}}}}\n";
static char text[1024];

static tw_status init(tw_context *tw)
{
    tw_component(tw, Ship);
    tw_register_component(tw,
                          TW_DESC(tw_component_desc, .type = TW_TYPE_OF(Stop), .flags = TW_BUFFER));
    return TW_OK;
}

/* As a new file, which differs from the old however soon it follows. */
static void save(const char *name, const char *quoted)
{
    char json[sizeof text];

    snprintf(json, sizeof json, "%s", quoted);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    ck_assert_int_eq(rename(test_write_file("new.json", json), test_path(name)), 0);
}

static void open_fleet(void)
{
    snprintf(text, sizeof text, "%s", first_text);
    save("fleet.json", text);
    open_world("reload = yes\nscenes = fleet.json");
    ADD_PLUGIN(.name = "fleet", .init = init);
}

static void start_fleet(void)
{
    open_fleet();
    tw_test_start(test);
}

static void change(const char *old, const char *new)
{
    char before[sizeof text];

    memcpy(before, text, sizeof text);

    const char *at = strstr(before, old);
    ck_assert_ptr_nonnull(at);
    snprintf(text, sizeof text, "%.*s%s%s", (int)(at - before), before, new, at + strlen(old));
    save("fleet.json", text);
    tw_test_forget(test);
}

static void edit(const char *old, const char *new)
{
    change(old, new);
    ck_assert_msg(tw_world_reload(world, NULL) == TW_OK, "%s", tw_test_log(test));
}

static Ship *ship(const char *path)
{
    Ship *found = tw_edit(host, tw_find_path(host, path), Ship);

    ck_assert_ptr_nonnull(found);
    return found;
}

static Ship instance_of(const char *prefab)
{
    return *tw_edit(host, tw_instantiate(host, prefab), Ship);
}

START_TEST(only_what_was_edited_is_written)
{
    start_fleet();
    *ship("base") = (Ship){.hull = 91, .fuel = 92, .guns = {93, 94}};
    edit("'hull': 10, 'fuel': 20, 'guns': [1, 2]", "'fuel': 20.0, 'guns': [1, 3], 'hull': 11");
    assert_logged("fleet.json: 2 edited values");
    ck_assert_mem_eq(ship("base"), (&(Ship){.hull = 11, .fuel = 92, .guns = {93, 3}}),
                     sizeof(Ship));
}

START_TEST(a_key_that_comes_is_written_and_one_that_goes_gives_way_to_the_prefab)
{
    start_fleet();
    ship("wing")->hull = 99;
    edit("{'fuel': 7}", "{'hull': 5}");
    ck_assert_int_eq(ship("wing")->hull, 5);
    ck_assert_int_eq(ship("wing")->fuel, 6);
}

START_TEST(each_living_entity_of_an_entry_gets_it_and_its_own_relatives)
{
    start_fleet();

    tw_entity all[7];

    ck_assert_uint_eq(tw_scene_entities(host, (tw_scene){1}, all, 7), 7);
    tw_destroy(host, all[1]);
    tw_test_step(test, 1);

    const tw_entity successor = tw_spawn_with(host, tw_value(Ship, &(Ship){.fuel = 50}));
    tw_set_name(host, all[3], "renamed");
    edit("{'fuel': 7}}", "{'fuel': 8, 'target': 'pod'}}, "
                         "'children': {'pod': {'components': {'Ship': {'fuel': 2}}}}");
    for (int i = 2; i <= 3; i++) {
        const Ship *wing = tw_get(host, all[i], Ship);

        ck_assert_int_eq(wing->fuel, 8);
        ck_assert(tw_same(tw_parent(host, wing->target), all[i]));
        ck_assert_int_eq(tw_get(host, wing->target, Ship)->fuel, 2);
    }
    ck_assert_int_eq(tw_get(host, successor, Ship)->fuel, 50);
}

START_TEST(a_buffer_is_edited_by_item_until_its_length_changes)
{
    start_fleet();

    const tw_entity base = tw_find(host, "base");
    size_t count = 0;

    tw_edit_buffer(host, base, Stop, &count)->x = 90;
    edit("'y': 2}", "'y': 3}");
    ck_assert_mem_eq(tw_buffer(host, base, Stop, &count), (&(Stop){90, 3}), sizeof(Stop));
    edit("'y': 3}", "'y': 3}, {'x': 4}");
    ck_assert_mem_eq(tw_buffer(host, base, Stop, &count), ((Stop[]){{1, 3}, {4, 0}}),
                     2 * sizeof(Stop));
}

START_TEST(an_edited_prefab_applies_to_later_instances_and_to_its_heirs)
{
    start_fleet();
    save("more.json", "{'prefabs': {'ace': {'prefab': 'scout'}}}");
    ck_assert_int_eq(tw_load_scene(host, test_path("more.json"), NULL), TW_OK);
    edit("'hull': 5", "'hull': 50");
    ck_assert_int_eq(ship("wing")->hull, 5);
    ck_assert_int_eq(instance_of("scout").hull, 50);
    ck_assert_int_eq(instance_of("ace").hull, 50);
    ck_assert(tw_same(instance_of("scout").target, tw_find(host, "base")));
    save("more.json", "{'prefabs': {'hero': {'prefab': 'scout'}}}");
    ck_assert_int_eq(tw_world_reload(world, NULL), TW_OK);
    ck_assert(tw_has_prefab(host, "hero") && tw_has_prefab(host, "ace"));
}

static const char *const mistakes[][3] = {
    {"'fuel': 7", "'feul': 7", "fleet.json:7: entities.wing.components.Ship.feul: unknown field"},
    {"'fuel': 7}}}}}", "'fuel':7", "fleet.json:"},
    {"'scout': {", "'spy': {", "fleet.json:7: entities.wing.prefab: unknown prefab"},
    {"'fuel': 7}}}", "'target': 'moon'}}}, 'moon': {'tags': ['round']}",
     "fleet.json:7: entities.wing.components.Ship: it refers to \"moon\", which is new"},
    {"'base': {", "'home': {", "fleet.json:2: prefabs.scout"},
};

START_TEST(a_wrong_edit_names_its_line_and_changes_nothing)
{
    start_fleet();

    const uint64_t checksum = tw_checksum(host);

    change("'hull': 10", "'hull': 11");
    change("'hull': 5", "'hull': 50");
    change(mistakes[_i][0], mistakes[_i][1]);
    ck_assert_int_eq(tw_world_reload(world, NULL), TW_BAD_INPUT);
    assert_logged(mistakes[_i][2]);
    ck_assert_uint_eq(tw_checksum(host), checksum);
    ck_assert_ptr_null(tw_type_by_name(host, "round"));
    ck_assert_int_eq(instance_of("scout").hull, 5);
    edit(mistakes[_i][1], mistakes[_i][0]);
    ck_assert_int_eq(ship("base")->hull, 11);
}

START_TEST(an_edit_of_anything_but_values_is_named_and_waits)
{
    start_fleet();
    change("'fuel': 7", "'fuel': 8");
    edit("'count': 3", "'count': 4");
    assert_logged("fleet.json:7: entities.wing.count: only values change in a running world");
    tw_test_step(test, 1);
    ck_assert_uint_eq(tw_entity_count(host), 7);
    ck_assert_int_eq(ship("wing")->fuel, 8);
}

START_TEST(an_edit_ends_the_kept_steps_but_a_comment_does_not)
{
    start_fleet();
    ck_assert_int_eq(tw_keep_steps(host, 8), TW_OK);
    tw_test_step(test, 3);
    edit("{'prefabs'", "/* ships */ {'prefabs'");
    ck_assert_uint_eq(tw_oldest_step(host), 0);
    edit("'hull': 10", "'hull': 11");
    ck_assert_uint_eq(tw_oldest_step(host), 3);
}

START_TEST(edits_apply_after_a_reload_and_after_a_start_from_a_snapshot)
{
    start_fleet();
    ck_assert_int_eq(tw_world_reload(world, "fleet"), TW_OK);
    edit("'hull': 10", "'hull': 11");
    ck_assert_int_eq(ship("base")->hull, 11);
    ck_assert_int_eq(tw_save_snapshot(host, test_path("saved.tws")), TW_OK);
    close_world();
    open_fleet();
    ck_assert_int_eq(tw_set_start_snapshot(host, test_path("saved.tws"), 0), TW_OK);
    tw_test_start(test);
    edit("'fuel': 20", "'fuel': 21");
    ck_assert_int_eq(ship("base")->hull, 11);
    ck_assert_int_eq(ship("base")->fuel, 21);
}

static void open_fleet_with_marker(void)
{
    open_fleet();
    change("'base': {", "'marker': {'tags': ['tw_local'], 'components': {'Ship': {'hull': 3}}},"
                        "'base': {");
}

START_TEST(a_local_entry_is_edited_too_and_shifts_no_other)
{
    open_fleet_with_marker();
    tw_test_start(test);
    edit("'hull': 3", "'hull': 4");
    ck_assert_int_eq(ship("marker")->hull, 4);
    change("'hull': 10", "'hull': 10, 'target': 'marker'");
    ck_assert_int_ne(tw_world_reload(world, NULL), TW_OK);
    assert_logged("\"marker\", which is local");
    ck_assert_int_eq(tw_save_snapshot(host, test_path("saved.tws")), TW_OK);
    close_world();
    open_fleet_with_marker();
    ck_assert_int_eq(tw_set_start_snapshot(host, test_path("saved.tws"), 0), TW_OK);
    tw_test_start(test);
    edit("'fuel': 20", "'fuel': 21");
    ck_assert_int_eq(ship("base")->fuel, 21);
    edit("'hull': 3", "'hull': 8");
    ck_assert_int_eq(ship("marker")->hull, 8);
}

static tw_status seal(tw_context *tw)
{
    return tw_seal(tw, "a match is on");
}

START_TEST(a_sealed_world_refuses_edits)
{
    open_fleet();
    ADD_PLUGIN(.name = "match", .init = seal);
    tw_test_start(test);
    change(_i ? "'hull': 5" : "'hull': 10", "'hull': 50");
    ck_assert_int_eq(tw_world_reload(world, NULL), TW_BAD_INPUT);
    assert_logged("edit refused, and nothing has changed");
    assert_logged("while a match is on");
    ck_assert_int_eq(ship("base")->hull, 10);
    ck_assert_int_eq(instance_of("scout").hull, 5);
}

START_TEST(an_unloaded_scene_is_left_alone)
{
    start_fleet();
    ck_assert_int_eq(tw_unload_scene(host, (tw_scene){1}), TW_OK);
    edit("'hull': 5", "'hull': 50");
    assert_logged("nothing to reload");
    ck_assert(!tw_has_prefab(host, "scout"));
}

START_TEST(an_edit_is_all_or_nothing_when_any_one_allocation_fails)
{
    bool has_failed = true;

    for (size_t number = 1; has_failed; number++) {
        allocator_install(SIZE_MAX);
        start_fleet();
        change("'hull': 10", "'hull': 11");
        change("'hull': 5", "'hull': 50");
        allocator_refuse(number, false);
        const bool applied = tw_world_reload(world, NULL) == TW_OK;
        has_failed = allocator_has_refused();
        allocator_refuse(0, false);
        ck_assert(applied || has_failed);
        ck_assert_int_eq(ship("base")->hull, applied ? 11 : 10);
        ck_assert_int_eq(instance_of("scout").hull, applied ? 50 : 5);
        close_world();
        ck_assert_uint_eq(allocator_bytes(), 0);
    }
}

TCase *scene_edits_case(void)
{
    TCase *tests = world_case("scene_edits", NULL);

    tcase_add_test(tests, only_what_was_edited_is_written);
    tcase_add_test(tests, a_key_that_comes_is_written_and_one_that_goes_gives_way_to_the_prefab);
    tcase_add_test(tests, each_living_entity_of_an_entry_gets_it_and_its_own_relatives);
    tcase_add_test(tests, a_buffer_is_edited_by_item_until_its_length_changes);
    tcase_add_test(tests, an_edited_prefab_applies_to_later_instances_and_to_its_heirs);
    tcase_add_loop_test(tests, a_wrong_edit_names_its_line_and_changes_nothing, 0,
                        sizeof mistakes / sizeof *mistakes);
    tcase_add_test(tests, an_edit_of_anything_but_values_is_named_and_waits);
    tcase_add_test(tests, an_edit_ends_the_kept_steps_but_a_comment_does_not);
    tcase_add_test(tests, edits_apply_after_a_reload_and_after_a_start_from_a_snapshot);
    tcase_add_test(tests, a_local_entry_is_edited_too_and_shifts_no_other);
    tcase_add_loop_test(tests, a_sealed_world_refuses_edits, 0, 2);
    tcase_add_test(tests, an_unloaded_scene_is_left_alone);
    tcase_add_test(tests, an_edit_is_all_or_nothing_when_any_one_allocation_fails);
    return tests;
}
