/* Watched values across snapshots and reloads. */
#include "watch/watched.h"

static const uint32_t forms[] = {0, TW_PORTABLE};
enum { FORMS = sizeof forms / sizeof *forms };

START_TEST(a_restore_brings_back_lookups_and_changes_not_yet_seen) /* each of FORMS */
{
    tw_index(host, Cell, number);
    tw_component_with(host, Value, TW_WATCHED);
    tw_component_with(host, Holds, TW_BUFFER);
    tw_link(host, Holds, what, TW_LINK_REMOVE);
    tw_observe(host, TW_MODIFIED, "Value", record_modified);
    start();

    const tw_entity first = spawn_in_cell(1, 7);
    const tw_entity second = spawn_in_cell(2, 7);
    tw_snapshot *snapshot = tw_snapshot_new(host);
    tw_add(host, first, Holds, NULL);
    submit();
    tw_append(host, first, Holds, &(Holds){second, 1});
    submit();
    tw_edit(host, first, Cell)->number = 8;
    tw_edit(host, second, Value)->n = 3;
    tw_edit_buffer(host, first, Holds, NULL)->what = first;
    spawn_in_cell(4, 8);
    ck_assert_int_eq(tw_take_snapshot(host, snapshot, forms[_i]), TW_OK);
    for (int round = 0; round < 3; round++) {
        ck_assert_str_eq(in_cell(7), "1 3");
        ck_assert_str_eq(in_cell(8), "");
        ck_assert_str_eq(holding(second), "1");
        submit();
        expect_trace("modified:2>3");
        ck_assert_str_eq(in_cell(7), "3");
        ck_assert_str_eq(in_cell(8), "1 4");
        ck_assert_str_eq(holding(second), "");
        ck_assert_str_eq(holding(first), "1");
        tw_edit(host, first, Value)->n = 50;
        ck_assert_int_eq(tw_restore_snapshot(host, snapshot, 0), TW_OK);
    }
}
END_TEST

static bool links;

static tw_status aim_init(tw_context *tw)
{
    tw_component(tw, Target);
    return links ? tw_link(tw, Target, who, TW_LINK_DESTROY) : TW_OK;
}

START_TEST(a_reload_can_start_and_stop_linking)
{
    links = false;
    reopen_world(TW_DESC(tw_world_desc, .flags = TW_RELOADABLE));
    add_plugin("aim", aim_init);
    start();

    const tw_entity dead = spawn_value(1);
    const tw_entity living = spawn_value(2);
    const tw_entity dangling = spawn_aiming(3, dead);
    const tw_entity hunter = spawn_aiming(4, living);
    tw_destroy(host, dead);
    submit();

    const uint64_t checksum = tw_checksum(host);
    links = true;
    ck_assert_int_eq(tw_world_reload(world, "aim"), TW_OK);
    ck_assert_uint_eq(tw_checksum(host), checksum);
    ck_assert_str_eq(aiming_at(living), "4");
    submit();
    ck_assert(!tw_alive(host, dangling));
    links = false;
    ck_assert_int_eq(tw_world_reload(world, "aim"), TW_OK);
    tw_destroy(host, living);
    submit();
    ck_assert(tw_alive(host, hunter));
}
END_TEST

typedef struct {
    int16_t number;
    char label[4];
} Narrow;
typedef struct {
    char label[12];
    int64_t number;
} Wide;

TW_TYPE(Narrow, number, label);
TW_TYPE(Wide, label, number);

/* Two builds' descriptors of one component, and the one that is in use. */
static tw_type narrow_crate, wide_crate;
static const tw_type *crate;

static tw_status crate_init(tw_context *tw)
{
    tw_index_type(tw, crate, "number");
    return tw_index_type(tw, crate, "label");
}

static const char *in_wide_crates(size_t offset, const void *key)
{
    size_t count = 0;
    const tw_entity *found = tw_lookup_type(host, &wide_crate, offset, key, &count);

    return values_of(found, count);
}

START_TEST(an_index_follows_a_field_that_a_reload_moves_and_widens)
{
    narrow_crate = *TW_TYPE_OF(Narrow);
    wide_crate = *TW_TYPE_OF(Wide);
    narrow_crate.name = wide_crate.name = "Crate";
    crate = &narrow_crate;
    reopen_world(TW_DESC(tw_world_desc, .flags = TW_RELOADABLE));
    add_plugin("crates", crate_init);
    start();

    const tw_entity first = spawn_value(1);
    const tw_entity second = spawn_value(2);
    tw_add_type(host, first, crate, &(Narrow){-7, "tea"}, TW_HERE);
    tw_add_type(host, second, crate, &(Narrow){5, "tea"}, TW_HERE);
    submit();
    tw_set_type(host, second, crate, &(Narrow){-7, "jam"});
    crate = &wide_crate;
    ck_assert_int_eq(tw_world_reload(world, "crates"), TW_OK);
    submit();
    ck_assert_str_eq(in_wide_crates(offsetof(Wide, number), &(int64_t){-7}), "1 2");
    ck_assert_str_eq(in_wide_crates(offsetof(Wide, number), &(int64_t){5}), "");
    ck_assert_str_eq(in_wide_crates(offsetof(Wide, label), "tea"), "1");
    ck_assert_str_eq(in_wide_crates(offsetof(Wide, label), "jam"), "2");
}
END_TEST

/* Both builds describe the component at one address, as two libraries loaded in turn may. */
static tw_type crate_in_place;
static int64_t numbers_seen;

static void sum_crates(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    const void *crates = tw_read_via_type(batch, &crate_in_place);

    for (size_t i = 0; i < batch->count; i++)
        numbers_seen += crate_in_place.bytes == sizeof(Wide) ? ((const Wide *)crates)[i].number
                                                             : ((const Narrow *)crates)[i].number;
}

static tw_status porters_init(tw_context *tw)
{
    crate_in_place = *crate;
    crate_in_place.name = "Crate";
    tw_register_component(tw, TW_DESC(tw_component_desc, .type = &crate_in_place));
    return tw_system(tw, "sum", TW_FIXED, "Crate via parent", sum_crates);
}

START_TEST(a_via_term_follows_a_layout_that_a_reload_changes)
{
    enum { PORTERS = 2000 };

    crate = TW_TYPE_OF(Narrow);
    reopen_world(TW_DESC(tw_world_desc, .flags = TW_RELOADABLE));
    add_plugin("porters", porters_init);
    start();

    const tw_entity load = spawn_value(0);
    tw_add_type(host, load, &crate_in_place, &(Narrow){-7, "tea"}, TW_HERE);
    for (int i = 0; i < PORTERS; i++)
        tw_set_parent(host, spawn_value(i), load);
    submit();
    numbers_seen = 0;
    step();
    crate = TW_TYPE_OF(Wide);
    ck_assert_int_eq(tw_world_reload(world, "porters"), TW_OK);
    step();
    ck_assert_int_eq(numbers_seen, (int64_t)PORTERS * -14);
}
END_TEST

TCase *restores_cases(void)
{
    TCase *cases = world_case("restores");

    tcase_add_loop_test(cases, a_restore_brings_back_lookups_and_changes_not_yet_seen, 0, FORMS);
    tcase_add_test(cases, a_reload_can_start_and_stop_linking);
    tcase_add_test(cases, an_index_follows_a_field_that_a_reload_moves_and_widens);
    tcase_add_test(cases, a_via_term_follows_a_layout_that_a_reload_changes);
    return cases;
}
