/* Debug hooks in code built with NDEBUG. */
#ifndef NDEBUG
#define NDEBUG
#endif
#undef TW_DEBUG_HOOKS
#include "lifecycle/fixture.h"

static void on_gain(tw_context *tw TW_UNUSED, tw_entity entity TW_UNUSED,
                    const Mass *mass TW_UNUSED, const tw_origin *origin)
{
    trace("%s:%s", origin->plugin, origin->site ? origin->site : "no_site");
}

START_TEST(ndebug_compiles_a_hook_out)
{
    tw_debug_hook(host, TW_ADDED, Mass, on_gain);
    start();
    tw_add(host, tw_global(host), Mass, NULL);
    submit();
    expect_trace("");
}
END_TEST

TCase *hooks_ndebug_cases(void)
{
    TCase *cases = world_case("hooks_ndebug");

    tcase_add_test(cases, ndebug_compiles_a_hook_out);
    return cases;
}
