/* Worlds made of bundled plugins, for the suites here and in tests/render. */
#pragma once
#include "support/support.h"

#include <tickwell/embed.h>

/* A world at 64 steps a second with the plugins in `names`, which ends with a null. Not started. */
static inline tw_world *world_with(const char *const *names)
{
    tw_world *world = tw_world_new(TW_DESC(tw_world_desc, .fixed_rate = 64, .flags = TW_STRICT));

    ck_assert_int_eq(tw_world_add_plugin_folder(world, TEST_PLUGIN_DIR), TW_OK);
    for (; *names; names++)
        ck_assert_int_eq(tw_world_load_plugin(world, *names), TW_OK);
    return world;
}
#define WORLD_WITH(...) world_with((const char *const[]){__VA_ARGS__, NULL})

static inline tw_context *start(tw_world *world)
{
    ck_assert_int_eq(tw_world_start(world), TW_OK);
    return tw_world_context(world);
}

static inline void step(tw_world *world, int count)
{
    for (int i = 0; i < count; i++)
        ck_assert_msg(tw_world_step(world) == TW_OK, "%s", tw_error(tw_world_context(world)));
}

static inline void finish(tw_world *world)
{
    ck_assert_int_eq(tw_world_shutdown(world), TW_OK);
    tw_world_free(world);
}
