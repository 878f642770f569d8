/* Debug hooks in code built with NDEBUG and TW_DEBUG_HOOKS. */
#ifndef NDEBUG
#define NDEBUG
#endif
#define TW_DEBUG_HOOKS
#include "lifecycle/fixture.h"

static void on_gain(tw_context *tw TW_UNUSED, tw_entity entity TW_UNUSED,
                    const Mass *mass TW_UNUSED, const tw_origin *origin)
{
    trace("%s:%s", origin->plugin, origin->site ? origin->site : "no_site");
}

START_TEST(a_hook_can_be_kept_under_ndebug_and_gets_no_site)
{
    tw_debug_hook(host, TW_ADDED, Mass, on_gain);
    start();
    tw_add(host, tw_global(host), Mass, NULL);
    submit();
    expect_trace("host:no_site");
}
END_TEST

TCase *hooks_forced_cases(void)
{
    TCase *cases = world_case("hooks_forced");

    tcase_add_test(cases, a_hook_can_be_kept_under_ndebug_and_gets_no_site);
    return cases;
}
