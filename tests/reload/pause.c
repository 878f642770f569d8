/* A benchmark, not a test: the pause of a reload that migrates 1,000,000 entities, beside an
 * in-memory snapshot of them. Each reload adds or removes a field and converts another. */
#include <stdio.h>
#include <stdlib.h>
#include <tickwell/embed.h>
#include <tickwell/snapshots.h>
#include <time.h>

enum { ENTITIES = 1000000, ROUNDS = 15, TARGET_RATIO = 5 };

typedef struct {
    float x, y, z;
} Position;
typedef struct {
    float x, y, z;
    int32_t age;
} Old;
typedef struct {
    float drag;
    float x, y, z;
    float age;
} New;

TW_TYPE(Position, x, y, z);
TW_TYPE(Old, x, y, z, age);
TW_TYPE(New, drag, x, y, z, age);

static tw_type motion;

static tw_status init(tw_context *tw)
{
    motion = tw_config_boolean(tw, "new", false) ? *TW_TYPE_OF(New) : *TW_TYPE_OF(Old);
    motion.name = "Motion";
    tw_component(tw, Position);
    tw_register_type(tw, &motion, 0);
    return TW_OK;
}

static void require(tw_world *world, tw_status status)
{
    if (status == TW_OK)
        return;
    fprintf(stderr, "%s\n", tw_error(tw_world_context(world)));
    exit(EXIT_FAILURE);
}

static double milliseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double times[ROUNDS])
{
    qsort(times, ROUNDS, sizeof *times, ascending);
    return times[ROUNDS / 2];
}

static double time_snapshot(tw_world *world, tw_snapshot *snapshot)
{
    const double start = milliseconds();

    require(world, tw_take_snapshot(tw_world_context(world), snapshot, 0));
    return milliseconds() - start;
}

static double time_reload(tw_world *world, bool to_new)
{
    require(world, tw_world_set(world, "bodies", "new", to_new ? "yes" : "no"));

    const double start = milliseconds();
    require(world, tw_world_reload(world, NULL));
    return milliseconds() - start;
}

static void report(const char *baseline_name, double pause, double baseline)
{
    printf("| %d | %.1f | %s | %.1f | %.2f | under %d | %s |\n", ENTITIES, pause, baseline_name,
           baseline, pause / baseline, TARGET_RATIO,
           pause < TARGET_RATIO * baseline ? "met" : "**missed**");
}

int main(void)
{
    tw_world *world =
        tw_world_new(TW_DESC(tw_world_desc, .log_level = TW_ERROR, .flags = TW_RELOADABLE));
    double fresh[ROUNDS], reused[ROUNDS], pauses[ROUNDS];
    tw_entity last = {0};

    if (!world)
        return EXIT_FAILURE;
    tw_world_add_plugin(world, TW_DESC(tw_plugin_desc, .name = "bodies", .init = init));
    require(world, tw_world_start(world));

    tw_context *tw = tw_world_context(world);
    for (int32_t i = 0; i < ENTITIES; i++)
        last = tw_spawn_with(tw, tw_default(Position), {&motion, &(Old){.age = i}});
    require(world, tw_world_step(world));
    for (int round = 0; round < ROUNDS; round++) {
        tw_snapshot *snapshot = tw_snapshot_new(tw);

        fresh[round] = time_snapshot(world, snapshot);
        reused[round] = time_snapshot(world, snapshot);
        tw_snapshot_free(tw, snapshot);
        pauses[round] = time_reload(world, round % 2 == 0);
    }

    const bool migrated = ((const New *)tw_get_type(tw, last, &motion))->age == ENTITIES - 1;
    puts("\n| Entities | Reload, ms | Beside | ms | Ratio | Target | "
         "|\n|---|---|---|---|---|---|---|");
    report("a snapshot into new memory", median(pauses), median(fresh));
    report("a snapshot into reused memory", median(pauses), median(reused));
    tw_world_free(world);
    if (!migrated)
        fputs("the reload lost a value\n", stderr);
    return !migrated;
}
