/* tw_edit_queued. The model's random programs cover every order of adds and removes. */
#include "lifecycle/fixture.h"

START_TEST(a_queued_value_can_be_changed_while_tw_edit_stays_null)
{
    start();
    const tw_entity entity = spawn_value(1);

    ck_assert_ptr_null(tw_edit_queued(host, entity, Mass));
    tw_add(host, entity, Mass, NULL);
    tw_edit_queued(host, entity, Mass)->kg += 2;
    tw_edit_queued(host, entity, Mass)->kg *= 2;
    tw_edit_queued(host, entity, Value)->n++;
    ck_assert_ptr_null(tw_edit(host, entity, Mass));
    submit();
    ck_assert(tw_get(host, entity, Mass)->kg == 6 && tw_get(host, entity, Value)->n == 2);
    tw_remove(host, entity, Mass);
    ck_assert_ptr_null(tw_edit_queued(host, entity, Mass));
}

START_TEST(a_value_that_a_table_shares_changes_for_one_entity)
{
    start();
    const tw_entity entities[] = {spawn_value(1), spawn_value(2)};
    tw_query *all = tw_query_new(host, "Value");

    submit();
    tw_add_all(host, all, Mass, &(Mass){5});
    tw_edit_queued(host, entities[1], Mass)->kg++;
    submit();
    ck_assert(tw_get(host, entities[0], Mass)->kg == 5 && tw_get(host, entities[1], Mass)->kg == 6);
    tw_query_free(host, all);
}

START_TEST(an_owned_value_that_is_edited_in_the_queue_is_released_once)
{
    start();
    const tw_entity entity = spawn_value(1);

    tw_add(host, entity, Owned, NULL);
    tw_edit_queued(host, entity, Owned)->ticket = 7;
    submit();
    tw_destroy(host, entity);
    submit();
    expect_trace("release:7");
}

START_TEST(a_command_for_an_earlier_holder_of_the_index_is_not_found)
{
    start();
    const tw_entity earlier = spawn_value(1);

    tw_destroy(host, earlier);
    submit();
    const tw_entity later = spawn_value(2);
    ck_assert_uint_eq(later.index, earlier.index);
    tw_add(host, later, Mass, &(Mass){3});
    tw_add(host, earlier, Mass, &(Mass){4});
    ck_assert(tw_edit_queued(host, later, Mass)->kg == 3);
    ck_assert_ptr_null(tw_edit_queued(host, earlier, Mass));
}

static void weigh(tw_context *tw, const tw_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        tw_add(tw, batch->entities[i], Mass, NULL);
    for (size_t i = 0; i < batch->count; i++)
        tw_edit_queued(tw, batch->entities[i], Mass)->kg += (float)tw_read(batch, Value)[i].n;
}

START_TEST(a_job_edits_what_it_has_queued)
{
    tw_entity entities[40];

    reopen_world(TW_DESC(tw_world_desc, .threads = 3));
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "weigh", .query = "Value, !Mass",
                                     .run = weigh, .flags = TW_PARALLEL, .job_rows = 4));
    start();
    for (int32_t i = 0; i < 40; i++)
        entities[i] = spawn_value(i);
    step();
    for (int32_t i = 0; i < 40; i++)
        ck_assert(tw_get(host, entities[i], Mass)->kg == (float)i + 1);
}

START_TEST(a_buffer_has_no_queued_value)
{
    start();
    tw_edit_queued(host, spawn_value(1), Item)->code = 1;
    expect_failure("tw_edit_queued", "is a buffer");
}

TCase *queued_cases(void)
{
    TCase *tests = world_case("queued");

    tcase_add_test(tests, a_queued_value_can_be_changed_while_tw_edit_stays_null);
    tcase_add_test(tests, a_value_that_a_table_shares_changes_for_one_entity);
    tcase_add_test(tests, an_owned_value_that_is_edited_in_the_queue_is_released_once);
    tcase_add_test(tests, a_command_for_an_earlier_holder_of_the_index_is_not_found);
    tcase_add_test(tests, a_job_edits_what_it_has_queued);
    tcase_add_test(tests, a_buffer_has_no_queued_value);
    return tests;
}
