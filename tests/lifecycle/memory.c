/* What the library holds and asks for, counted by the fixture's allocator. */
#include "lifecycle/fixture.h"

enum { CROWD = 100000, GENERATIONS = 262143 };

static void clean_up(tw_context *tw, const tw_batch *batch)
{
    tw_remove_many(tw, batch->entities, batch->count, Slot);
}

START_TEST(after_100000_tombstones_compaction_brings_memory_back)
{
    static tw_entity crowd[CROWD];

    tw_system(host, "clean_up", TW_FIXED, "Slot, Destroyed", clean_up);
    watch(TW_REMOVED, "Slot", "gone");
    start();
    const size_t before = allocator_bytes();

    tw_spawn_many(host, CROWD, crowd, tw_default(Position), tw_default(Slot));
    submit();
    ck_assert_uint_gt(allocator_bytes(), before + CROWD * (sizeof(Position) + sizeof(Slot)));
    tw_destroy_many(host, crowd, CROWD);
    submit();
    ck_assert_uint_eq(count_of("Destroyed"), CROWD);
    step();
    ck_assert_uint_eq(count_of("Destroyed"), 0);
    ck_assert_int_eq(tw_compact(host), TW_OK);
    ck_assert_uint_lt(allocator_bytes(), before + CROWD);

    size_t revived = 0;

    tw_spawn_many(host, CROWD, NULL, tw_default(Position));
    submit();
    for (size_t i = 0; i < CROWD; i++)
        revived += tw_exists(host, crowd[i]);
    ck_assert_uint_eq(revived, 0);
}
END_TEST

START_TEST(a_slot_retires_when_its_generations_are_used_up)
{
    start();
    const tw_entity first = tw_spawn(host);
    tw_entity entity = first;
    size_t tenants = 0;
    size_t settled = 0;

    for (; entity.index == first.index && tenants <= GENERATIONS; tenants++) {
        if (tenants == 100)
            settled = allocator_bytes();
        tw_destroy(host, entity);
        submit();
        entity = tw_spawn(host);
    }
    ck_assert_uint_eq(tenants, GENERATIONS);
    ck_assert(tw_alive(host, entity) && !tw_exists(host, first));
    ck_assert_uint_le(allocator_bytes(), settled + 4096);
}
END_TEST

static tw_subscription monitor;
static tw_subscription group;

static void ignore(tw_context *tw TW_UNUSED, const tw_batch *batch TW_UNUSED)
{
}

static void age(tw_context *tw, const tw_batch *batch)
{
    Value *value = tw_write(batch, Value);

    for (size_t row = 0; row < batch->count; row++) {
        if (++value[row].n == 2)
            tw_add(tw, batch->entities[row], Mass, &(Mass){2});
        if (value[row].n == 4)
            tw_destroy(tw, batch->entities[row]);
    }
}

static void breed(tw_context *tw, const tw_batch *batch)
{
    for (int i = 0; i < 50; i++)
        tw_spawn_with(tw, tw_default(Value), tw_default(Slot));
    tw_drain(tw, monitor, ignore, ignore, batch->data);
}

static void start_churning(void)
{
    tw_system(host, "age", TW_FIXED, "mut Value", age);
    tw_system(host, "breed", TW_FIXED, NULL, breed);
    tw_system(host, "clean_up", TW_FIXED, "Slot, Destroyed", clean_up);
    tw_observe(host, TW_ADDED, "Mass", ignore);
    tw_observe(host, TW_REMOVED, "Value", ignore);
    monitor = tw_monitor(host, "Value");
    start();
    for (int i = 0; i < 20; i++)
        step();
}

START_TEST(a_steady_tick_allocates_nothing)
{
    start_churning();
    allocator_refuse(1, true);
    for (int i = 0; i < 100; i++)
        step();
    ck_assert(!allocator_has_refused());
    allocator_refuse(0, false);
    ck_assert_uint_eq(tw_entity_count(host), 200);
}
END_TEST

static void live_and_die(int round)
{
    const tw_subscription observer =
        tw_gather(host, group, tw_observe(host, TW_ADDED, "Item", ignore));
    const tw_entity parent = tw_spawn_with(host, tw_default(Item), tw_default(Enemy));
    tw_entity children[20];
    char name[] = {(char)('a' + round % 26), (char)('a' + round / 26 % 26),
                   (char)('a' + round / 676), 0};

    tw_spawn_many(host, 20, children, tw_default(Enemy));
    tw_set_parent(host, children[3], parent);
    tw_set_name(host, parent, name);
    tw_resize_buffer(host, parent, Item, 100);
    submit();
    tw_query *enemies = tw_query_new(host, "Enemy");

    tw_destroy_all(host, enemies);
    tw_query_free(host, enemies);
    tw_dispose(host, observer);
    submit();
}

START_TEST(the_footprint_is_flat_over_many_cycles_even_with_an_undrained_monitor)
{
    group = tw_group(host);
    tw_monitor(host, "Enemy");
    start();
    for (int round = 0; round < 200; round++)
        live_and_die(round);
    const size_t settled = allocator_bytes();

    for (int round = 200; round < 3000; round++)
        live_and_die(round);
    ck_assert_uint_le(allocator_bytes(), settled + 4096);
}
END_TEST

TCase *memory_cases(void)
{
    TCase *cases = world_case("memory");

    tcase_add_test(cases, after_100000_tombstones_compaction_brings_memory_back);
    tcase_add_test(cases, a_slot_retires_when_its_generations_are_used_up);
    tcase_add_test(cases, a_steady_tick_allocates_nothing);
    tcase_add_test(cases, the_footprint_is_flat_over_many_cycles_even_with_an_undrained_monitor);
    return cases;
}
