/* What the checksum covers, and what it does not. */
#include "snapshot.h"

#include <math.h>
#include <string.h>

typedef struct Sign {
    char text[7];
    double weight;
    bool lit;
    int32_t unlisted;
} Sign;
TW_TYPE(Sign, text, weight, lit);

TW_TAG(Red);

static tw_entity entities[3];

/* Registers its types in one of two orders. */
static tw_world *sign_world(bool reversed)
{
    static const struct {
        const tw_type *type;
        uint32_t flags;
    } types[] = {{TW_TYPE_OF(Sign), TW_ENABLEABLE},
                 {TW_TYPE_OF(Red), 0},
                 {TW_TYPE_OF(Bell), TW_BUFFER},
                 {TW_TYPE_OF(Position), TW_TRANSIENT}};
    const size_t count = sizeof types / sizeof *types;
    tw_world *world = new_world();
    tw_context *tw = tw_world_context(world);

    for (size_t i = 0; i < count; i++) {
        const size_t at = reversed ? count - 1 - i : i;
        tw_register_type(tw, types[at].type, types[at].flags);
    }
    for (size_t i = 0; i < 3; i++) {
        const Sign sign = {"inn", (double)i, true, 0};

        entities[i] = tw_spawn_with(tw, tw_value(Sign, &sign), tw_default(Bell));
        tw_append(tw, entities[i], Bell, &(Bell){1});
    }
    tw_set_parent(tw, entities[1], entities[0]);
    tw_set_parent(tw, entities[2], entities[0]);
    ok(tw_world_start(world));
    return world;
}

enum { CHANGES = 12 };

static void change(tw_context *tw, int which)
{
    Sign *first = tw_edit(tw, entities[0], Sign);
    Sign *second = tw_edit(tw, entities[1], Sign);
    const Sign swapped = *first;
    size_t count = 0;

    if (which == 0) {
        first->text[2] = 'k';
    } else if (which == 1) {
        first->weight = -0.0;
    } else if (which == 2) {
        first->lit = false;
    } else if (which == 3) {
        *first = *second;
        *second = swapped;
    } else if (which == 4) {
        tw_enable(tw, entities[0], Sign, false);
    } else if (which == 5) {
        tw_add_tag(tw, entities[0], Red);
    } else if (which == 6) {
        tw_edit_buffer(tw, entities[0], Bell, &count)->pitch = 2;
    } else if (which == 7) {
        tw_resize_buffer(tw, entities[0], Bell, 2);
    } else if (which == 8) {
        tw_set_name(tw, entities[0], "inn");
    } else if (which == 9) {
        tw_set_parent(tw, entities[2], entities[1]);
    } else if (which == 10) {
        tw_set_parent(tw, entities[1], tw_null());
        tw_set_parent(tw, entities[1], entities[0]);
    } else {
        tw_spawn(tw);
    }
    ok(tw_submit(tw));
}

START_TEST(every_listed_change_changes_the_checksum)
{
    tw_world *world = sign_world(false);
    tw_context *tw = tw_world_context(world);
    const uint64_t before = tw_checksum(tw);
    const uint64_t signs = tw_component_checksum(tw, tw_find_id(tw, "Sign"));
    const uint64_t bells = tw_component_checksum(tw, tw_find_id(tw, "Bell"));

    ck_assert_uint_eq(tw_component_checksum(tw, tw_find_id(tw, "Red")), 0);
    change(tw, _i);
    ck_assert_uint_ne(tw_checksum(tw), before);
    ck_assert_int_eq(tw_component_checksum(tw, tw_find_id(tw, "Sign")) != signs, _i <= 4);
    ck_assert_int_eq(tw_component_checksum(tw, tw_find_id(tw, "Bell")) != bells,
                     _i == 6 || _i == 7);
    tw_world_free(world);
}
END_TEST

static void soil(Sign *sign)
{
    const Sign clean = *sign;

    memset(sign, 0x5A, sizeof *sign);
    memcpy(sign->text, clean.text, strlen(clean.text) + 1);
    sign->weight = clean.weight;
    sign->lit = clean.lit;
}

START_TEST(padding_text_after_its_end_and_unlisted_bytes_reach_no_checksum_and_no_file)
{
    tw_world *world = sign_world(false);
    tw_context *tw = tw_world_context(world);
    const uint64_t before = tw_checksum(tw);
    size_t size = 0;

    soil(tw_edit(tw, entities[1], Sign));
    ck_assert_uint_eq(tw_checksum(tw), before);

    const void *bytes = tw_snapshot_bytes(taken(tw, TW_PORTABLE), &size);
    ck_assert_ptr_null(memmem(bytes, size, "ZZZ", 3));
    ok(tw_restore_snapshot(tw, taken(tw, 0), 0));
    ck_assert_int_eq(tw_get(tw, entities[1], Sign)->unlisted, 0x5A5A5A5A);
    tw_world_free(world);
}
END_TEST

START_TEST(transient_components_do_not_count)
{
    tw_world *world = sign_world(false);
    tw_context *tw = tw_world_context(world);
    const uint64_t before = tw_checksum(tw);

    tw_add(tw, entities[0], Position, &(Position){1, 2});
    ok(tw_submit(tw));
    ck_assert_uint_eq(tw_checksum(tw), before);
    tw_world_free(world);
}
END_TEST

START_TEST(all_nans_count_alike)
{
    tw_world *world = sign_world(false);
    tw_context *tw = tw_world_context(world);

    tw_edit(tw, entities[0], Sign)->weight = (double)NAN;

    const uint64_t before = tw_checksum(tw);
    tw_edit(tw, entities[0], Sign)->weight = -(double)NAN;
    ck_assert_uint_eq(tw_checksum(tw), before);
    tw_world_free(world);
}
END_TEST

START_TEST(the_order_of_registration_does_not_count)
{
    tw_world *one = sign_world(false);
    tw_world *other = sign_world(true);

    ck_assert_uint_eq(tw_checksum(tw_world_context(one)), tw_checksum(tw_world_context(other)));
    tw_world_free(one);
    tw_world_free(other);
}
END_TEST

START_TEST(render_systems_do_not_count)
{
    tw_world *lit = started_farm(0);
    tw_world *dark = started_farm(0);

    ok(tw_enable_system(tw_world_context(dark), "farm.shine", false));
    run_steps(lit, 30);
    run_steps(dark, 30);
    ck_assert_uint_eq(tw_checksum(tw_world_context(lit)), tw_checksum(tw_world_context(dark)));
    tw_world_free(lit);
    tw_world_free(dark);
}
END_TEST

TCase *checksum_tests(void)
{
    TCase *tests = tcase_create("checksum");

    tcase_add_loop_test(tests, every_listed_change_changes_the_checksum, 0, CHANGES);
    tcase_add_test(tests,
                   padding_text_after_its_end_and_unlisted_bytes_reach_no_checksum_and_no_file);
    tcase_add_test(tests, transient_components_do_not_count);
    tcase_add_test(tests, all_nans_count_alike);
    tcase_add_test(tests, the_order_of_registration_does_not_count);
    tcase_add_test(tests, render_systems_do_not_count);
    return tests;
}
