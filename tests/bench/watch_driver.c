/* Watched values, indexes and links. The variant `plain` is what each is compared with, and has the
 * same checksum. Usage: DRIVER WORKLOAD N [plain]; prints "workload N figure checksum". */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "keys.h"

#include <tickwell/embed.h>

typedef struct {
    int32_t number;
} Cell;
typedef struct {
    tw_entity who;
} Target;

TW_TYPE(Health, hp, max);
TW_TYPE(Cell, number);
TW_TYPE(Target, who);

enum { SMALL_WORLD = 20000, IDLE_TICKS = 5000, TOUCHED = 1000, DOOMED = 100, CHANGED_ONE_IN = 100 };

static tw_world *world;
static tw_context *host;
static tw_entity *entities;
static tw_entity *targets;
static Health *values;
static Health *copies;
static int n;
static int rounds;
static bool plain;

static void check(bool succeeded)
{
    if (!succeeded)
        exit(1);
}

static void *zeroed(int count, size_t size)
{
    void *block = calloc((size_t)count, size);

    check(block != NULL);
    return block;
}

static void step(void)
{
    check(tw_world_step(world) == TW_OK);
    rounds++;
}

/* Writes every row, and gives one in a hundred another value. */
static __attribute__((noinline)) void rewrite(Health *health, size_t count)
{
    for (size_t i = 0; i < count; i++)
        health[i] = (Health){health[i].hp < 0 ? 0 : health[i].hp, rounds >> 20};
    for (size_t i = (size_t)rounds % CHANGED_ONE_IN; i < count; i += CHANGED_ONE_IN)
        health[i].hp++;
}

static void rewrite_batch(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    rewrite(tw_write(batch, Health), batch->count);
}

static void rewrite_arrays(void)
{
    const size_t count = (size_t)n;
    Health *const present = values;
    Health *const old = copies;

    rewrite(present, count);
    for (size_t i = 0; old && i < count; i++) {
        if (memcmp(&present[i], &old[i], sizeof *old) != 0)
            old[i] = present[i];
    }
    rounds++;
}

static void count_rows(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    sums[0] += rounds ? (int64_t)batch->count : 0;
}

static void start_with_health(int count, uint32_t flags)
{
    tw_component_with(host, Health, flags);
    check(tw_world_start(world) == TW_OK);
    tw_spawn_many(host, (size_t)count, entities, tw_default(Health));
    check(tw_submit(host) == TW_OK);
}

static double writing(void)
{
    const bool watches = running("watch_write");

    values = zeroed(n, sizeof *values);
    copies = watches ? zeroed(n, sizeof *copies) : NULL;
    tw_system(host, "rewrite", TW_FIXED, "mut Health", rewrite_batch);
    start_with_health(plain ? 0 : n, watches ? TW_WATCHED : 0);

    const double time = median_time(plain ? rewrite_arrays : step);
    for (int i = 0; i < n; i++)
        sums[0] += plain ? (copies ? copies : values)[i].hp : tw_get(host, entities[i], Health)->hp;
    return time / n;
}

static void idle(void)
{
    for (int tick = 0; tick < IDLE_TICKS; tick++)
        step();
}

static double untouched(void)
{
    tw_system(host, "count", TW_FIXED, "modified Health", count_rows);
    start_with_health(plain ? 1 : n, TW_WATCHED);
    return median_time(idle) / IDLE_TICKS;
}

/* Spawns the targets, and then `count` entities, each in a cell or with a link. */
static void populate(int count, bool links)
{
    const int keys = count / PER_KEY;
    Health *health = zeroed(keys, sizeof *health);
    Target *aims = zeroed(count, sizeof *aims);
    Cell *cells = zeroed(count, sizeof *cells);

    for (int key = 0; key < keys; key++)
        health[key] = health_of(key);
    check(tw_world_start(world) == TW_OK);
    tw_spawn_many(host, (size_t)keys, targets, tw_value(Health, health));
    for (int i = 0; i < count; i++) {
        cells[i].number = key_of(i, count);
        aims[i].who = targets[cells[i].number];
    }
    if (links)
        tw_spawn_many(host, (size_t)count, entities, tw_value(Target, aims));
    else
        tw_spawn_many(host, (size_t)count, entities, tw_value(Cell, cells));
    check(tw_submit(host) == TW_OK);
    free(health);
    free(aims);
    free(cells);
}

static void look_up_keys(void)
{
    for (int turn = 0; turn < n; turn++) {
        const int32_t key = key_asked(turn, n);
        size_t count = 0;

        sums[0] += tw_lookup(host, Cell, number, &key, &count) && count == PER_KEY ? key : 0;
    }
}

static void look_up_links(void)
{
    for (int turn = 0; turn < n; turn++) {
        const int key = key_asked(turn, n);
        const tw_entity target = {targets->index + (uint32_t)key, targets->generation};
        size_t count = 0;

        sums[0] += tw_linked(host, Target, who, target, &count) && count == PER_KEY ? key : 0;
    }
}

static void walk_keys(void)
{
    for (int turn = 0; turn < n / PER_KEY; turn++) {
        const int32_t key = key_asked(turn, n);
        size_t count = 0;
        const tw_entity *found = tw_lookup(host, Cell, number, &key, &count);

        for (size_t i = 0; i < count; i++)
            sums[0] += (int64_t)found[i].generation * key;
    }
}

static double looking_up(void)
{
    const bool links = running("lookup_link");

    tw_index(host, Cell, number);
    tw_link(host, Target, who, TW_LINK_CLEAR);
    populate(n, links);
    if (running("lookup_walk"))
        return median_time(walk_keys) / n;
    return median_time(links ? look_up_links : look_up_keys) / n;
}

/* The same entities of each world go back and forth between two cells. */
static void change_keys(void)
{
    for (int tick = 0; tick < PER_KEY; tick++) {
        for (int i = 0; i < TOUCHED; i++)
            tw_edit(host, entities[i], Cell)->number ^= 1;
        step();
    }
    sums[0] += TOUCHED;
}

static double upkeep(void)
{
    tw_index(host, Cell, number);
    populate(plain ? SMALL_WORLD : n, false);
    return median_time(change_keys) / PER_KEY / TOUCHED;
}

static size_t heap_size(void)
{
    const struct mallinfo2 heap = mallinfo2();

    return heap.uordblks + heap.hblkhd;
}

/* What linking adds to a world with the same components. */
static double link_memory(void)
{
    size_t sizes[2];

    for (int links = 0; links < 2; links++) {
        tw_world_free(world);

        const size_t before = heap_size();
        world = tw_world_new(NULL);
        host = tw_world_context(world);
        tw_component(host, Health);
        tw_component(host, Target);
        if (links)
            tw_link(host, Target, who, TW_LINK_CLEAR);
        populate(n, true);
        sizes[links] = heap_size() - before;
    }
    for (int i = 0; i < n; i++)
        check(tw_archetype_of(host, entities[i]) == tw_archetype_of(host, entities[0]));
    return (double)(sizes[1] - sizes[0]) / n;
}

static void destroy_targets(void)
{
    for (int i = rounds * DOOMED; i < (rounds + 1) * DOOMED; i++) {
        size_t count = 0;

        tw_linked(host, Target, who, targets[i], &count);
        sums[0] += (int64_t)count;
        tw_destroy(host, targets[i]);
    }
    step();
}

static double destroying(void)
{
    tw_link(host, Target, who, TW_LINK_CLEAR);
    populate(plain ? SMALL_WORLD : n, true);
    return median_time(destroy_targets) / DOOMED / PER_KEY;
}

static void sum_via(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    const Health *health = tw_read_via(batch, Health);
    int64_t sum = 0;

    for (size_t i = 0; i < batch->count; i++)
        sum += health[i].hp;
    sums[0] += sum;
}

static void sum_by_handle(tw_context *tw, const tw_batch *batch)
{
    const Target *target = tw_read(batch, Target);
    int64_t sum = 0;

    for (size_t i = 0; i < batch->count; i++) {
        const Health *health = tw_get(tw, target[i].who, Health);

        sum += health ? health->hp : 0;
    }
    sums[0] += sum;
}

static double following(void)
{
    tw_link(host, Target, who, TW_LINK_KEEP);
    tw_system(host, "sum", TW_FIXED, plain ? "Target" : "Health via Target.who",
              plain ? sum_by_handle : sum_via);
    populate(n, true);
    /* One target in ten is dead, which cuts the batches of a via term short. */
    for (int key = 0; running("via_gaps") && key < n / PER_KEY; key++) {
        if (scatter((uint32_t)key) % PER_KEY == 0)
            tw_destroy(host, targets[key]);
    }
    return median_time(step) / n;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        double (*measure)(void);
    } all[] = {
        {"watch_nothing", writing},   {"watch_write", writing},     {"watch_untouched", untouched},
        {"lookup_key", looking_up},   {"lookup_link", looking_up},  {"index_upkeep", upkeep},
        {"link_memory", link_memory}, {"link_destroy", destroying}, {"via", following},
        {"via_gaps", following},      {"lookup_walk", looking_up},
    };

    n = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    workload = argc > 1 ? argv[1] : "";
    variant = argc > 3 ? argv[3] : "";
    plain = option("plain");
    for (size_t i = 0; n >= SMALL_WORLD && i < sizeof all / sizeof *all; i++) {
        if (!running(all[i].name))
            continue;
        entities = zeroed(n, sizeof *entities);
        targets = zeroed(n, sizeof *targets);
        world = tw_world_new(NULL);
        check(world != NULL);
        host = tw_world_context(world);
        tw_component(host, Health);

        const double figure = all[i].measure();
        printf("%s %d %.4f %lld\n", workload, n, figure, (long long)sums[0]);
        return 0;
    }
    (void)fprintf(stderr, "usage: %s WORKLOAD N [plain], with N at least %d\n", argv[0],
                  SMALL_WORLD);
    return 2;
}
