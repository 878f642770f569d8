/* Reads by handle that make no call give what the calls would. */
#define tw_read_by_handle_ counted_read
#include "support/support.h"

#include <stdatomic.h>
#include <tickwell/embed.h>
#undef tw_read_by_handle_

const void *tw_read_by_handle_(tw_context *tw, tw_entity entity, const tw_type *type,
                               bool for_value);

typedef struct {
    int32_t n;
} Value;
typedef struct {
    int32_t n;
} Copy;
TW_TYPE(Value, n);
TW_TYPE(Copy, n);
TW_TAG(Odd);

enum { COUNT = 1000 };

static tw_world *world;
static tw_context *host;
static tw_entity entities[COUNT];
static atomic_int calls;
static atomic_int wrong;
static bool reads_what_it_writes;

/* The context of a host that lends nothing. */
static tw_loans_ lends_nothing;

const void *counted_read(tw_context *tw, tw_entity entity, const tw_type *type, bool for_value)
{
    calls++;
    return tw_read_by_handle_((void *)tw == &lends_nothing ? host : tw, entity, type, for_value);
}

/* The odd ones have the tag, and so another table, if `split`. */
static void populate(bool split)
{
    for (int32_t i = 0; i < COUNT; i++) {
        entities[i] = tw_spawn_with(host, tw_value(Value, &(Value){i}), tw_default(Copy));
        if (split && i % 2)
            tw_add_tag(host, entities[i], Odd);
    }
    ck_assert_int_eq(tw_submit(host), TW_OK);
}

static void read_all(tw_context *tw)
{
    for (int32_t i = 0; i < COUNT; i++) {
        const Value *value = tw_get(tw, entities[i], Value);
        wrong += !value || value->n != i;
    }
}

static void read_in_job(tw_context *tw, const tw_batch *batch)
{
    (void)batch;
    read_all(tw);
    wrong += !tw_has(tw, entities[0], Copy);
    if (reads_what_it_writes)
        (void)tw_get(tw, entities[0], Copy);
}

static void read_copy_in_job(tw_context *tw, const tw_batch *batch)
{
    wrong += !tw_get(tw, batch->entities[0], Copy);
}

static void ignore_log(void *data, tw_log_level level, const char *source, const char *message)
{
    (void)data, (void)level, (void)source, (void)message;
}

static void open_with(uint32_t flags)
{
    world = tw_world_new(TW_DESC(tw_world_desc, .threads = 2, .log = ignore_log));
    host = tw_world_context(world);
    tw_component_with(host, Value, flags);
    tw_component_with(host, Copy, flags);
    tw_component_with(host, Odd, flags);
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "before", .query = "Value",
                                     .run = read_copy_in_job, .flags = TW_PARALLEL));
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "read", .query = "mut Copy",
                                     .run = read_in_job, .flags = TW_PARALLEL));
    ck_assert_int_eq(tw_world_start(world), TW_OK);
    calls = wrong = 0;
    reads_what_it_writes = false;
}

static void open_tables(void)
{
    open_with(0);
}

static void open_sparse(void)
{
    open_with(TW_SPARSE);
}

static void close_world(void)
{
    tw_world_free(world);
    ck_assert_int_eq(wrong, 0);
}

START_TEST(only_the_first_read_of_a_type_makes_a_call)
{
    populate(_i);
    read_all(host);
    for (int i = 0; i < COUNT; i++)
        wrong += tw_has(host, entities[i], Odd) != (_i && i % 2);
    ck_assert_int_eq(calls, 2);
}
END_TEST

START_TEST(a_host_that_lends_nothing_answers_each_read)
{
    tw_context *bare = (void *)&lends_nothing;

    populate(true);
    read_all(bare);
    ck_assert(tw_has(bare, entities[1], Odd) && !tw_has(bare, entities[2], Odd));
    ck_assert_int_eq(calls, COUNT + 2);
}
END_TEST

START_TEST(stale_null_and_made_up_handles_read_as_absent)
{
    populate(_i);
    tw_destroy(host, entities[4]);
    ck_assert_int_eq(tw_get(host, entities[4], Value)->n, 4);
    ck_assert_int_eq(tw_submit(host), TW_OK);

    const tw_entity live = entities[6];
    const tw_entity absent[] = {entities[4],
                                tw_null(),
                                tw_global(host),
                                {entities[4].index, 0},
                                {UINT32_MAX, 1},
                                {live.index, live.generation + 1},
                                {live.index, live.generation + (1U << 18)}};
    for (size_t i = 0; i < sizeof absent / sizeof *absent; i++) {
        ck_assert_int_eq(tw_get(host, live, Value)->n, 6);
        ck_assert_ptr_null(tw_get(host, absent[i], Value));
        ck_assert(!tw_has(host, absent[i], Value));
    }
}
END_TEST

START_TEST(reads_follow_growth_relabelling_compaction_and_restores)
{
    const tw_query *all = tw_query_new(host, "Value");
    tw_snapshot *snapshot = tw_snapshot_new(host);

    populate(_i);
    ck_assert_int_eq(tw_take_snapshot(host, snapshot, 0), TW_OK);
    read_all(host);
    for (int32_t i = 0; i < 5 * COUNT; i++) {
        const tw_entity more = tw_spawn_with(host, tw_value(Value, &(Value){-i}), tw_default(Copy));
        wrong += tw_get(host, more, Value)->n != -i || tw_get(host, entities[7], Value)->n != 7;
    }
    tw_add_all(host, all, Odd, NULL);
    ck_assert_int_eq(tw_submit(host), TW_OK);
    read_all(host);
    ck_assert(tw_has(host, entities[0], Odd));
    ck_assert_int_eq(tw_compact(host), TW_OK);
    read_all(host);

    const tw_entity last = tw_spawn_with(host, tw_default(Value));
    tw_remove_all(host, all, Value);
    ck_assert_int_eq(tw_submit(host), TW_OK);
    ck_assert_ptr_null(tw_get(host, entities[0], Value));
    ck_assert_ptr_nonnull(tw_get(host, last, Value));
    ck_assert_int_eq(tw_restore_snapshot(host, snapshot, 0), TW_OK);
    ck_assert_ptr_null(tw_get(host, last, Value));
    ck_assert(!tw_has(host, entities[0], Odd));
    read_all(host);
    tw_snapshot_free(host, snapshot);
}
END_TEST

START_TEST(jobs_read_inline_and_are_still_refused_what_their_system_writes)
{
    populate(_i);
    ck_assert_int_eq(tw_world_step(world), TW_OK);
    calls = 0;
    ck_assert_int_eq(tw_world_step(world), TW_OK);
    ck_assert_int_lt(calls, COUNT / 4);
    reads_what_it_writes = true;
    ck_assert_int_eq(tw_world_step(world), TW_MISUSE);
    ck_assert_ptr_nonnull(strstr(tw_error(host), "may read that only in its batch"));
}
END_TEST

START_TEST(testing_for_a_tag_does_not_allow_getting_it)
{
    populate(true);
    ck_assert(tw_has(host, entities[1], Odd));
    (void)tw_get_type(host, entities[1], TW_TYPE_OF(Odd));
    ck_assert_ptr_nonnull(strstr(tw_error(host), "is a tag"));
}
END_TEST

START_TEST(reads_follow_values_that_are_added_and_removed)
{
    enum { MANY = 20 * COUNT };
    static tw_entity others[MANY];

    populate(false);
    read_all(host);
    ck_assert_int_eq(tw_spawn_many(host, MANY, others, tw_default(Odd)), TW_OK);
    for (int32_t round = 0; round < 3; round++) {
        ck_assert_int_eq(tw_submit(host), TW_OK);
        calls = 0;
        for (int32_t i = 0; i < MANY; i++) {
            const Value *value = tw_get(host, others[i], Value);
            const bool has = round && i % 3 == round - 1;

            wrong +=
                has != tw_has(host, others[i], Value) || (has ? !value || value->n != i : !!value);
            if (has)
                tw_remove(host, others[i], Value);
            else if (i % 3 == round)
                tw_add(host, others[i], Value, &(Value){i});
        }
        read_all(host);
        ck_assert_int_le(calls, 1);
    }
}
END_TEST

static TCase *cases_for(const char *storage, SFun open_world)
{
    TCase *cases = tcase_create(storage);

    tcase_add_checked_fixture(cases, open_world, close_world);
    tcase_add_test(cases, reads_follow_values_that_are_added_and_removed);
    tcase_add_loop_test(cases, only_the_first_read_of_a_type_makes_a_call, 0, 2);
    tcase_add_test(cases, a_host_that_lends_nothing_answers_each_read);
    tcase_add_loop_test(cases, stale_null_and_made_up_handles_read_as_absent, 0, 2);
    tcase_add_loop_test(cases, reads_follow_growth_relabelling_compaction_and_restores, 0, 2);
    tcase_add_loop_test(cases, jobs_read_inline_and_are_still_refused_what_their_system_writes, 0,
                        2);
    tcase_add_test(cases, testing_for_a_tag_does_not_allow_getting_it);
    return cases;
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("readers");

    suite_add_tcase(suite, cases_for("tables", open_tables));
    suite_add_tcase(suite, cases_for("sparse", open_sparse));
    return suite;
}
