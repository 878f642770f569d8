/* Ghosts, stable ids and packed entities, without the plugin that uses them. */
#include "plugins/helpers.h"

#include <stdlib.h>
#include <string.h>
#include <tickwell/run.h>

typedef struct {
    int32_t mass;
    tw_entity friend;
} Body;
TW_TYPE(Body, mass, friend);
TW_TYPE_AS(Cargo, Body, mass, friend);
TW_TYPE_AS(Spot, Body, mass, friend);
TW_TYPE_AS(Lease, Body, mass, friend);
TW_TAG(Lit);
TW_TAG(Tame);

/* With its fields in the order of their names, it is packed as it lies. */
typedef struct {
    int32_t height, width;
} Size;
TW_TYPE(Size, height, width);

static tw_world *world;
static tw_context *tw;
static tw_entity ghost;
static tw_cause causes[TW_REMOVED + 1];
static size_t rows_seen;
static int mischief, prying;
static tw_query *with_ghosts, *via_friends;

static void note_added(tw_context *context TW_UNUSED, const tw_batch *batch)
{
    causes[TW_ADDED] = batch->cause;
}

static void note_removed(tw_context *context TW_UNUSED, const tw_batch *batch)
{
    causes[TW_REMOVED] = batch->cause;
}

static void meddle(tw_context *context, const tw_batch *batch)
{
    rows_seen += batch->count;
    if (mischief == 1)
        tw_edit(context, ghost, Body);
    else if (mischief == 2)
        tw_add_tag(context, ghost, Lit);
    else if (mischief == 3)
        tw_remove(context, ghost, Body);
    else if (mischief == 4)
        tw_destroy(context, ghost);
    else if (mischief == 5)
        tw_set_parent(context, batch->entities[0], ghost);
    else if (mischief == 6)
        tw_set_name(context, ghost, "boo");
    else if (mischief == 7)
        tw_append(context, ghost, Cargo, &(Body){0});
    else if (mischief == 8)
        tw_edit(context, batch->entities[0], Body);
    else if (mischief == 9)
        tw_set_name(context, batch->entities[0], "own");
    else if (mischief == 10)
        tw_set_name(context, tw_spawn(context), "newborn");
}

/* It first reads its own, which gets it a reader for the type. */
static void pry(tw_context *context, const tw_batch *batch)
{
    Body body;

    tw_get(context, batch->entities[0], Body);
    tw_get(context, ghost, tw_stable_id);
    if (prying == 1)
        tw_get(context, ghost, Body);
    else if (prying == 2)
        tw_get_many(context, &ghost, 1, Body, &body, NULL);
    else if (prying == 3)
        tw_first(context, with_ghosts);
    else if (prying == 4)
        tw_count(context, via_friends);
    else if (prying == 5)
        tw_has(context, ghost, Body);
    else if (prying == 6)
        tw_alive(context, ghost);
    else if (prying == 7)
        tw_parent(context, ghost);
    else if (prying == 8)
        tw_first_child(context, ghost);
    else if (prying == 9)
        tw_name(context, ghost);
    else if (prying == 10)
        tw_find_child(context, ghost, "limb");
}

static tw_status guest_init(tw_context *context)
{
    with_ghosts = tw_query_new(context, "Body, ?tw_ghost");
    via_friends = tw_query_new(context, "Body via Body.friend");
    tw_register_system(context, TW_DESC(tw_system_desc, .name = "pry", .run = pry, .query = "Body",
                                        .flags = TW_PARALLEL));
    return tw_system(context, "meddle", TW_FIXED, "Body", meddle);
}

TW_STATELESS_PLUGIN("guest", "1", guest_init, NULL);

static void make_world(bool has_spot)
{
    world = tw_world_new(NULL);
    tw = tw_world_context(world);
    tw_component(tw, tw_ghost);
    tw_component(tw, tw_stable_id);
    tw_link(tw, Body, friend, TW_LINK_KEEP);
    tw_component_with(tw, Cargo, TW_BUFFER);
    tw_component(tw, Size);
    tw_component(tw, Tame);
    tw_component_with(tw, Lit, TW_ENABLEABLE);
    tw_component_with(tw, Lease, TW_CLEANUP);
    tw_link(tw, Lease, friend, TW_LINK_DESTROY);
    if (has_spot)
        tw_component_with(tw, Spot, TW_SPARSE);
    tw_query_new(tw, "Destroyed, Lease");
    tw_world_add_plugin(world, &tickwell_plugin);
    start(world);
}

static tw_entity spawn(uint64_t id)
{
    return tw_spawn_with(tw, tw_value(tw_stable_id, &(tw_stable_id){id}),
                         tw_value(Body, &(Body){(int32_t)id, {0, 0}}));
}

START_TEST(only_what_names_the_tag_sees_a_ghost)
{
    make_world(true);
    tw_observe(tw, TW_ADDED, "Body", note_added);
    tw_observe(tw, TW_REMOVED, "Body", note_removed);
    ghost = spawn(10);
    tw_add(tw, ghost, Spot, NULL);
    spawn(11);
    tw_submit(tw);
    tw_add_tag(tw, ghost, tw_ghost);
    step(world, 1);
    ck_assert(causes[TW_ADDED] == TW_CAUSE_SPAWN && causes[TW_REMOVED] == TW_CAUSE_HAND_OVER);
    ck_assert(rows_seen == 1 && tw_entity_count(tw) == 1 && tw_find_all(tw, "Spot", NULL, 0) == 0);
    ck_assert_uint_eq(tw_find_all(tw, "Body, ?tw_ghost", NULL, 0), 2);
    ck_assert_uint_eq(tw_find_all(tw, "Spot, tw_ghost", NULL, 0), 1);
    ck_assert_int_eq(tw_get(tw, ghost, Body)->mass, 10);
    ck_assert_ptr_null(tw_query_new(tw, "mut Body, ?tw_ghost"));
    assert_contains(tw_error(tw), "read-only");
    tw_remove(tw, ghost, tw_ghost);
    tw_submit(tw);
    ck_assert(causes[TW_ADDED] == TW_CAUSE_HAND_OVER && tw_entity_count(tw) == 2);
    finish(world);
}
END_TEST

START_TEST(usage_has_each_way_to_read_a_ghost_in_each_step)
{
    make_world(false);

    const tw_id body = tw_find_id(tw, "Body"), tag = tw_find_id(tw, "tw_ghost");
    const tw_entity own = spawn(11);
    ghost = spawn(10);
    tw_add_tag(tw, ghost, tw_ghost);
    tw_edit(tw, own, Body)->friend = ghost;
    prying = _i;
    step(world, 1);
    ck_assert_ptr_null(tw_take_usage(tw, body).writer);
    mischief = 8;
    step(world, 1);

    const tw_usage once = tw_take_usage(tw, body);
    ck_assert_str_eq(once.writer, "guest.meddle");
    ck_assert_int_eq(once.reader != NULL, _i >= 1 && _i <= 4);
    ck_assert_uint_lt(once.last_read, once.first_write);
    ck_assert_int_eq(tw_take_usage(tw, tag).reader != NULL, _i != 0);
    step(world, 2);

    const tw_usage twice = tw_take_usage(tw, body);
    ck_assert(!once.reader || twice.last_read > twice.first_write);
    finish(world);
}
END_TEST

START_TEST(the_usage_of_ids_is_that_of_the_names_that_ghosts_may_show)
{
    make_world(false);
    spawn(11);
    ghost = spawn(10);
    tw_add_tag(tw, ghost, tw_ghost);
    prying = mischief = _i;
    step(world, 1);

    const tw_usage names = tw_take_usage(tw, tw_find_id(tw, "tw_stable_id"));
    ck_assert_pstr_eq(names.writer, _i == 9 ? "guest.meddle" : NULL);
    ck_assert_pstr_eq(names.reader, _i == 8 ? NULL : "guest.pry");
    finish(world);
}
END_TEST

START_TEST(a_ghost_follows_no_link_and_leaves_no_tombstone)
{
    make_world(true);

    const tw_entity target = spawn(11);
    ghost = tw_spawn_with(tw, tw_default(tw_ghost), tw_value(Lease, &(Body){0, target}));
    tw_submit(tw);
    tw_destroy(tw, target);
    tw_submit(tw);
    ck_assert(tw_alive(tw, ghost));
    tw_destroy(tw, ghost);
    tw_submit(tw);
    ck_assert(!tw_exists(tw, ghost));
    finish(world);
}
END_TEST

START_TEST(a_link_that_dangles_meets_its_policy_once_its_holder_is_no_ghost) /* in each storage */
{
    world = tw_world_new(NULL);
    tw = tw_world_context(world);
    tw_component(tw, tw_ghost);
    tw_component_with(tw, Body, _i ? TW_SPARSE : 0);
    tw_link(tw, Body, friend, TW_LINK_CLEAR);
    start(world);

    const tw_entity target = tw_spawn(tw);
    ghost = tw_spawn_with(tw, tw_default(tw_ghost), tw_value(Body, &(Body){0, target}));
    tw_submit(tw);
    tw_destroy(tw, target);
    tw_submit(tw);
    ck_assert(tw_same(tw_get(tw, ghost, Body)->friend, target));
    tw_remove(tw, ghost, tw_ghost);
    tw_submit(tw);
    ck_assert(tw_is_null(tw_get(tw, ghost, Body)->friend));
    finish(world);
}
END_TEST

START_TEST(changing_a_ghost_is_misuse_that_names_the_system)
{
    make_world(true);
    ghost = tw_spawn_with(tw, tw_default(tw_ghost), tw_default(Body), tw_default(Cargo));
    spawn(11);
    mischief = _i;
    ck_assert_int_eq(tw_world_step(world), TW_MISUSE);
    assert_contains(tw_error(tw), "system \"guest.meddle\"");
    assert_contains(tw_error(tw), _i == 5 ? "is a ghost, and a tree cannot span" : "is a ghost");
    tw_world_free(world);
}
END_TEST

START_TEST(random_streams_go_by_the_id_which_a_clone_does_not_get)
{
    make_world(true);

    const tw_entity one = spawn(10), twin = spawn(10), other = spawn(11);
    const tw_entity clone = tw_clone(tw, one);
    ck_assert_uint_eq(tw_random_for(tw, one).state, tw_random_for(tw, twin).state);
    ck_assert_uint_ne(tw_random_for(tw, one).state, tw_random_for(tw, other).state);
    ck_assert(tw_has(tw, clone, Body) && !tw_has(tw, clone, tw_stable_id));

    const uint64_t child = tw_child_id(tw, one, 0).value;
    ck_assert_uint_eq(tw_child_id(tw, twin, 0).value, child);
    ck_assert(tw_child_id(tw, one, 1).value != child && tw_child_id(tw, other, 0).value != child);
    step(world, 1);
    ck_assert_uint_ne(tw_child_id(tw, one, 0).value, child);
    finish(world);
}
END_TEST

static uint64_t drawn;

static void draw_for(tw_context *context, const tw_batch *batch)
{
    drawn = tw_child_id(context, batch->entities[0], 0).value;
}

START_TEST(the_dead_have_their_ids_until_the_submission_ends)
{
    uint64_t heirs[3];

    make_world(false);
    tw_observe(tw, TW_REMOVED, "Body", draw_for);
    for (int i = 0; i < 3; i++) {
        const tw_entity doomed = spawn(10 + i / 2);

        tw_submit(tw);
        tw_destroy(tw, doomed);
        tw_submit(tw);
        heirs[i] = drawn;
    }
    ck_assert(heirs[0] == heirs[1] && heirs[1] != heirs[2]);
    finish(world);
}
END_TEST

TW_SIGNAL(Knock, "knock");
static int knocks;

/* The second knock is posted during the delivery of the first. */
static void answer(tw_context *context, const tw_events *events TW_UNUSED)
{
    const int before = ++knocks;

    if (knocks == 1)
        tw_post(context, Knock, NULL);
    ck_assert(tw_submit_and_deliver(context, NULL, NULL) == TW_OK && knocks == before);
}

static void knock(tw_context *context, const tw_events *events TW_UNUSED)
{
    tw_post(context, Knock, NULL);
    ck_assert(tw_submit_and_deliver(context, NULL, NULL) == TW_OK && knocks == 2);
}

START_TEST(posts_can_be_delivered_in_a_step_but_not_inside_a_delivery)
{
    world = tw_world_new(NULL);
    tw = tw_world_context(world);
    tw_on(tw, Knock, answer);
    tw_subscribe(tw, TW_FIXED_UPDATE_STARTED, knock);
    start(world);
    knocks = 0;
    step(world, 1);
    ck_assert_int_eq(knocks, 2);
    finish(world);
}
END_TEST

START_TEST(the_two_types_take_no_flags)
{
    world = tw_world_new(NULL);
    tw = tw_world_context(world);
    ck_assert(
        !tw_register_type(tw, _i ? TW_TYPE_OF(tw_ghost) : TW_TYPE_OF(tw_stable_id), TW_SPARSE));
    assert_contains(tw_error(tw), "takes no flags");
    tw_world_free(world);
}
END_TEST

enum { FIRST_ID = 10, FAMILY = 3 };
static tw_entity family[FAMILY];
static char packed[2048];
static size_t packed_size;

static uint64_t key_of(tw_context *context, tw_entity entity, void *data TW_UNUSED)
{
    return tw_get(context, entity, tw_stable_id)->value;
}

static tw_entity entity_of(tw_context *context TW_UNUSED, uint64_t key, void *data TW_UNUSED)
{
    return key - FIRST_ID < FAMILY ? family[key - FIRST_ID] : tw_null();
}

static bool keep(void *data TW_UNUSED, const char *bytes, size_t size)
{
    ck_assert_uint_le(size, sizeof packed);
    memcpy(packed, bytes, packed_size = size);
    return true;
}

static const tw_packer packer = {sizeof packer, 0, key_of, keep, entity_of, NULL};

static uint64_t pack(void)
{
    uint64_t checksum = 0;

    ck_assert_int_eq(tw_submit(tw), TW_OK);
    ck_assert_int_eq(tw_pack_entities(tw, &packer, family, FAMILY, &checksum), TW_OK);
    return checksum;
}

static void make_family(void)
{
    make_world(true);

    const tw_entity dead = spawn(99);
    for (size_t i = 0; i < FAMILY; i++)
        family[i] = spawn(FIRST_ID + i);
    tw_set_parent(tw, family[1], family[0]);
    tw_set_parent(tw, family[2], family[0]);
    tw_set_name(tw, family[0], "mother");
    tw_add(tw, family[0], Cargo, NULL);
    tw_add_tag(tw, family[1], Lit);
    tw_add(tw, family[2], Spot, &(Body){5, family[1]});
    tw_destroy(tw, dead);
    tw_submit(tw);
    tw_enable(tw, family[1], Lit, false);
    tw_append(tw, family[0], Cargo, &(Body){1, dead});
    tw_append(tw, family[0], Cargo, &(Body){2, tw_global(tw)});
    tw_edit(tw, family[0], Body)->friend = family[2];
}

/* With other handles, and other things than the originals have. */
static void make_strangers(bool has_spot)
{
    tw_world_free(world);
    make_world(has_spot);
    for (size_t i = FAMILY; i-- > 0;)
        family[i] = tw_spawn_with(tw, tw_default(tw_ghost), tw_default(Lit), tw_default(Lease));
    tw_set_parent(tw, family[0], family[2]);
    tw_set_name(tw, family[1], "stranger");
    tw_submit(tw);
}

START_TEST(unpacking_over_the_originals_leaves_their_dead_handles_as_they_are)
{
    make_family();

    const tw_entity dead = tw_buffer(tw, family[0], Cargo, &(size_t){0})->friend;
    tw_edit(tw, family[1], Body)->friend = dead;
    pack();
    ck_assert_int_eq(tw_unpack_entities(tw, &packer, packed, packed_size), TW_OK);
    tw_submit(tw);
    ck_assert(tw_same(tw_buffer(tw, family[0], Cargo, &(size_t){0})->friend, dead));
    ck_assert(tw_same(tw_get(tw, family[1], Body)->friend, dead));
    finish(world);
}
END_TEST

START_TEST(unpacking_makes_equal_entities_under_other_handles)
{
    size_t count = 0;

    make_family();

    const uint64_t checksum = pack();
    make_strangers(true);
    ck_assert_int_eq(tw_unpack_entities(tw, &packer, packed, packed_size), TW_OK);
    ck_assert_uint_eq(pack(), checksum);
    ck_assert(tw_same(tw_find(tw, "mother"), family[0]) && !tw_name(tw, family[1]));
    ck_assert(tw_same(tw_first_child(tw, family[0]), family[1]) &&
              tw_is_null(tw_parent(tw, family[0])));
    ck_assert(tw_same(tw_get(tw, family[0], Body)->friend, family[2]));
    ck_assert(tw_same(tw_get(tw, family[2], Spot)->friend, family[1]));
    ck_assert(tw_has(tw, family[1], Lit) && !tw_enabled(tw, family[1], Lit));
    ck_assert(tw_has(tw, family[0], tw_ghost) && !tw_has(tw, family[0], Lit) &&
              !tw_has(tw, family[0], Lease));

    const Body *cargo = tw_buffer(tw, family[0], Cargo, &count);
    ck_assert(count == 2 && !tw_is_null(cargo[0].friend) && !tw_exists(tw, cargo[0].friend));
    ck_assert(tw_same(cargo[1].friend, tw_global(tw)));
    finish(world);
}
END_TEST

/* The first value of a type takes the general way, and in packing with a checksum so do all. */
START_TEST(values_that_are_copied_as_they_lie_come_out_as_any_others)
{
    char general[sizeof packed];

    make_family();
    for (int32_t i = 0; i < FAMILY; i++) {
        tw_add(tw, family[i], Size, &(Size){i, 7});
        tw_add_tag(tw, family[i], Tame);
    }

    const uint64_t checksum = pack();
    const size_t size = packed_size;
    memcpy(general, packed, size);
    ck_assert_int_eq(tw_pack_entities(tw, &packer, family, FAMILY, NULL), TW_OK);
    ck_assert_uint_eq(packed_size, size);
    ck_assert_mem_eq(packed, general, size);
    tw_edit(tw, family[1], Size)->width++;
    tw_remove(tw, family[2], Size);
    tw_remove(tw, family[2], Tame);
    tw_submit(tw);
    ck_assert_int_eq(tw_unpack_entities(tw, &packer, packed, packed_size), TW_OK);
    ck_assert_uint_eq(pack(), checksum);
    finish(world);
}
END_TEST

static size_t rows_of[2];

static void count_early(tw_context *context TW_UNUSED, const tw_batch *batch)
{
    rows_of[0] += batch->count;
}

/* Between the two that count. */
static void fatten(tw_context *context, const tw_batch *batch TW_UNUSED)
{
    if (mischief)
        tw_edit(context, family[0], Body)->mass++;
}

static void count_late(tw_context *context TW_UNUSED, const tw_batch *batch)
{
    rows_of[1] += batch->count;
}

static void idle(tw_context *context TW_UNUSED, const tw_batch *batch TW_UNUSED)
{
}

/* The caller may add systems, and then starts it. */
static void make_watchers(tw_phase late_phase)
{
    world = tw_world_new(NULL);
    tw = tw_world_context(world);
    tw_component(tw, tw_stable_id);
    tw_component_with(tw, Body, TW_WATCHED);
    tw_system(tw, "early", TW_FIXED, "modified Body", count_early);
    tw_system(tw, "fatten", TW_FIXED, NULL, fatten);
    tw_system(tw, "late", late_phase, "modified Body", count_late);
}

static void spawn_family(void)
{
    for (size_t i = 0; i < FAMILY; i++)
        family[i] = spawn(FIRST_ID + i);
}

static void fatten_for_two_steps(void)
{
    mischief = 1;
    step(world, 2);
    mischief = 0;
}

static void pack_and_finish(void)
{
    ck_assert_int_eq(tw_pack_entities(tw, &packer, family, FAMILY, NULL), TW_OK);
    finish(world);
}

/* In a world whose time differs. It leaves in `rows_of` what the two systems then get. */
static void unpack_and_count(void)
{
    step(world, 5);
    ck_assert_int_eq(tw_unpack_entities(tw, &packer, packed, packed_size), TW_OK);
    tw_submit(tw);
    rows_of[0] = rows_of[1] = 0;
    step(world, 2);
}

/* One value is new to `early` alone, one to both, and one to neither. */
START_TEST(an_unpacked_value_is_modified_for_the_systems_that_had_not_seen_it)
{
    const tw_phase late_phase = _i & 1 ? TW_UPDATE : TW_FIXED;

    make_watchers(late_phase);
    start(world);
    spawn_family();
    tw_submit(tw);
    fatten_for_two_steps();
    tw_edit(tw, family[1], Body)->mass = 0;
    pack_and_finish();

    make_watchers(late_phase);
    start(world);
    for (size_t i = 0; i < FAMILY; i++)
        family[i] = _i & 2 ? spawn(FIRST_ID) : tw_spawn(tw);
    unpack_and_count();
    ck_assert_uint_eq(rows_of[0], 2);
    ck_assert_uint_eq(rows_of[1], 1);
    finish(world);
}
END_TEST

/* `lead` runs only while an entity is lit. */
static void make_bystanders(bool has_extra, bool is_lit)
{
    make_watchers(TW_UPDATE);
    tw_component(tw, Lit);
    if (has_extra)
        tw_system(tw, "extra", TW_FIXED, NULL, idle);
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "lead", .phase = TW_LATE,
                                   .required = "Lit", .run = idle));
    start(world);
    spawn_family();
    if (is_lit)
        tw_add_tag(tw, tw_spawn(tw), Lit);
}

/* One value is new to `early` alone, and the others to neither. */
START_TEST(a_system_that_runs_in_one_of_two_worlds_does_not_change_what_is_modified_for_others)
{
    make_bystanders(_i == 0, _i == 1);
    fatten_for_two_steps();
    pack_and_finish();

    make_bystanders(_i == 2, _i == 3);
    unpack_and_count();
    ck_assert_uint_eq(rows_of[0], 1);
    ck_assert_uint_eq(rows_of[1], 0);
    finish(world);
}
END_TEST

static void make_observed_singleton(void)
{
    world = tw_world_new(NULL);
    tw = tw_world_context(world);
    tw_component_with(tw, Body, TW_SINGLETON | TW_WATCHED);
    tw_index(tw, Body, mass);
    tw_observe(tw, TW_MODIFIED, "Body", count_early);
    ck_assert_int_eq(tw_world_check(world), TW_OK);
}

START_TEST(observers_take_an_unpacked_value_for_a_change_only_after_the_start)
{
    make_observed_singleton();
    start(world);
    tw_edit_singleton(tw, Body)->mass = 7;
    ck_assert_int_eq(tw_pack_entities(tw, &packer, (tw_entity[]){tw_global(tw)}, 1, NULL), TW_OK);
    finish(world);

    make_observed_singleton();
    rows_of[0] = 0;
    if (_i)
        start(world);
    ck_assert_int_eq(tw_unpack_entities(tw, &packer, packed, packed_size), TW_OK);
    tw_submit(tw);
    ck_assert_uint_eq(rows_of[0], _i);
    ck_assert_ptr_nonnull(tw_lookup(tw, Body, mass, &(int32_t){7}, NULL));
    tw_edit_singleton(tw, Body)->mass++;
    tw_submit(tw);
    ck_assert_uint_eq(rows_of[0], _i + 1);
    finish(world);
}
END_TEST

START_TEST(the_checksum_covers_all_that_is_packed)
{
    make_family();

    const uint64_t checksum = pack();
    if (_i == 0)
        tw_set_name(tw, family[0], "father");
    else if (_i == 1)
        tw_enable(tw, family[1], Lit, true);
    else if (_i == 2)
        tw_edit(tw, family[2], Spot)->friend = family[0];
    else if (_i == 3)
        tw_resize_buffer(tw, family[0], Cargo, 1);
    else
        tw_set_parent(tw, family[1], tw_null());
    if (_i == 5)
        tw_set_parent(tw, family[1], family[0]);
    ck_assert_uint_ne(pack(), checksum);
    finish(world);
}
END_TEST

START_TEST(damage_and_unknown_components_are_refused)
{
    tw_packer lenient = packer;

    make_family();
    pack();
    make_strangers(false);
    lenient.flags = TW_ALLOW_DROPPING;
    ck_assert_int_eq(tw_unpack_entities(tw, &lenient, packed, packed_size), TW_OK);
    tw_submit(tw);
    ck_assert_int_eq(tw_unpack_entities(tw, &packer, packed, packed_size - _i), TW_BAD_INPUT);
    assert_contains(tw_error(tw), _i ? "damaged" : "may not drop component \"Spot\"");
    tw_world_free(world);
}
END_TEST

START_TEST(a_snapshot_without_entities_keeps_the_clock)
{
    make_family();
    step(world, 3);

    tw_snapshot *snapshot = tw_snapshot_new(tw);
    ck_assert_int_eq(tw_take_snapshot(tw, snapshot, TW_PORTABLE | TW_WITHOUT_ENTITIES), TW_OK);
    step(world, 2);
    ck_assert_int_eq(tw_restore_snapshot(tw, snapshot, 0), TW_OK);
    ck_assert(tw_step_number(tw) == 3 && tw_entity_count(tw) == 0 &&
              tw_is_null(tw_find(tw, "mother")));
    step(world, 1);
    finish(world);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("transfer");
    TCase *tests = tcase_create("transfer");

    tcase_add_test(tests, only_what_names_the_tag_sees_a_ghost);
    tcase_add_loop_test(tests, usage_has_each_way_to_read_a_ghost_in_each_step, 0, 11);
    tcase_add_loop_test(tests, the_usage_of_ids_is_that_of_the_names_that_ghosts_may_show, 8, 11);
    tcase_add_test(tests, a_ghost_follows_no_link_and_leaves_no_tombstone);
    tcase_add_loop_test(tests, a_link_that_dangles_meets_its_policy_once_its_holder_is_no_ghost, 0,
                        2);
    tcase_add_loop_test(tests, changing_a_ghost_is_misuse_that_names_the_system, 1, 8);
    tcase_add_test(tests, random_streams_go_by_the_id_which_a_clone_does_not_get);
    tcase_add_test(tests, the_dead_have_their_ids_until_the_submission_ends);
    tcase_add_test(tests, posts_can_be_delivered_in_a_step_but_not_inside_a_delivery);
    tcase_add_loop_test(tests, the_two_types_take_no_flags, 0, 2);
    tcase_add_test(tests, unpacking_over_the_originals_leaves_their_dead_handles_as_they_are);
    tcase_add_test(tests, unpacking_makes_equal_entities_under_other_handles);
    tcase_add_test(tests, values_that_are_copied_as_they_lie_come_out_as_any_others);
    tcase_add_loop_test(tests, an_unpacked_value_is_modified_for_the_systems_that_had_not_seen_it,
                        0, 4);
    tcase_add_loop_test(
        tests, a_system_that_runs_in_one_of_two_worlds_does_not_change_what_is_modified_for_others,
        0, 4);
    tcase_add_loop_test(tests, observers_take_an_unpacked_value_for_a_change_only_after_the_start,
                        0, 2);
    tcase_add_loop_test(tests, the_checksum_covers_all_that_is_packed, 0, 6);
    tcase_add_loop_test(tests, damage_and_unknown_components_are_refused, 0, 2);
    tcase_add_test(tests, a_snapshot_without_entities_keeps_the_clock);
    suite_add_tcase(suite, tests);
    return suite;
}
