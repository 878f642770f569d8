#include "local/local.h"

tw_entity spawn_local(tw_context *tw, int32_t n)
{
    return tw_spawn_with(tw, tw_default(tw_local), tw_value(Value, &(Value){n}));
}

void reopen_strict(void)
{
    reopen_world(TW_DESC(tw_world_desc, .flags = TW_STRICT, .threads = 4));
}

void add_recorder(const char *name, tw_phase phase, const char *query)
{
    tw_register_system(host, TW_DESC(tw_system_desc, .name = name, .phase = phase, .query = query,
                                     .run = record, .data = (char *)name));
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("local");

    suite_add_tcase(suite, sight_cases());
    suite_add_tcase(suite, stored_cases());
    return suite;
}
