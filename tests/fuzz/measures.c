/* The target for measures. The fuzzer loads no library, so `stats` is linked in, under another
 * symbol than the workshop's. */
#include "fuzz/harness.h"

extern const tw_plugin_desc stats_plugin;
#define tickwell_plugin stats_plugin
#include "../../plugins/stats/stats.c" /* NOLINT(bugprone-suspicious-include) */

/* What follows a form feed is the key. */
void fuzz_measure(char *bytes, size_t size)
{
    tw_world *world = new_workshop();
    tw_context *tw = tw_world_context(world);
    char *key = memchr(bytes, '\f', size);

    if (key)
        *key++ = '\0';
    tw_world_add_plugin(world, &stats_plugin);
    tw_world_set(world, "stats", key ? key : "measure.fuzzed", bytes);
    tw_world_set(world, "stats", "file", "/dev/null");
    tw_add_start_scene(tw, "scene.json");
    if (tw_world_start(world) == TW_OK) {
        const bool has_stepped = tw_world_step(world) == TW_OK;

        require(has_stepped, "a measure that is accepted can be taken", tw_error(tw));
    } else {
        require(*tw_error(tw), "a refusal has a reason", bytes);
    }
    tw_world_free(world);
}
