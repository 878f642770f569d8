/* Tickwell beside itself: what a tick pays for things that it does not touch, and what threads and
 * switches gain. Each workload has a variant `plain` to compare with, and the same checksum.
 * Usage: DRIVER WORKLOAD N [plain]; prints "workload N ns_per_item checksum". */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "bench.h"

#include <tickwell/embed.h>

TW_TYPE(Position, x, y, z);
TW_TYPE(Health, hp, max);

enum {
    ARCHETYPES = 10000,
    ARCHETYPE_BITS = 14,
    OTHER_OBSERVERS = 1000,
    SMALL_WORLD = 1000,
    LARGE_WORLD = 1000000,
    HEAVY_ROUNDS = 200,
    SAMPLES = 9,
    NAME_SIZE = 32
};

static tw_world *world;
static tw_context *host;
static tw_entity *entities;
static int changes_per_tick;
static int ticks_done;

static void check(bool succeeded)
{
    if (!succeeded)
        exit(1);
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static const char *bit_name(char name[NAME_SIZE], int bit)
{
    (void)snprintf(name, NAME_SIZE, "Bit%d", bit);
    return name;
}

static void light(tw_context *tw, const tw_batch *batch)
{
    Position *position = tw_write(batch, Position);

    (void)tw;
    for (size_t i = 0; i < batch->count; i++)
        position[i].x += DT;
}

static void heavy(tw_context *tw, const tw_batch *batch)
{
    Position *position = tw_write(batch, Position);

    (void)tw;
    for (size_t i = 0; i < batch->count; i++) {
        float x = position[i].x;
        for (int round = 0; round < HEAVY_ROUNDS; round++)
            x = x * 0.5F + 1 / (x + 2);
        position[i].x = x;
    }
}

/* Gives Health to the first few entities in one tick, and takes it away in the next. */
static void flip_by_moving(tw_context *tw, const tw_batch *batch)
{
    (void)batch;
    for (int i = 0; i < changes_per_tick; i++) {
        if (ticks_done % 2)
            tw_remove(tw, entities[i], Health);
        else
            tw_add(tw, entities[i], Health, NULL);
    }
}

static void flip_by_switching(tw_context *tw, const tw_batch *batch)
{
    (void)batch;
    for (int i = 0; i < changes_per_tick; i++)
        tw_enable(tw, entities[i], Health, ticks_done % 2 == 0);
}

static void count_rows(tw_context *tw, const tw_batch *batch)
{
    (void)tw;
    sums[0] += (int64_t)batch->count;
}

static void open_world(uint32_t threads, uint32_t health_flags)
{
    char name[NAME_SIZE];

    world = tw_world_new(TW_DESC(tw_world_desc, .threads = threads));
    check(world != NULL);
    host = tw_world_context(world);
    tw_component(host, Position);
    tw_component_with(host, Health, health_flags);
    for (int bit = 0; bit < ARCHETYPE_BITS; bit++)
        tw_tag(host, bit_name(name, bit));
}

static void populate(int count)
{
    check(tw_world_start(world) == TW_OK);
    entities = calloc((size_t)count, sizeof *entities);
    check(entities && tw_spawn_many(host, (size_t)count, entities, tw_default(Position)) == TW_OK);
    check(tw_submit(host) == TW_OK);
}

/* Each matches the systems' queries, and is left empty. */
static void add_archetypes(void)
{
    char name[NAME_SIZE];

    for (int i = 1; i <= ARCHETYPES; i++) {
        const tw_entity entity = tw_spawn_with(host, tw_default(Position));

        for (int bit = 0; bit < ARCHETYPE_BITS; bit++) {
            if (i >> bit & 1)
                tw_add_type(host, entity, tw_type_by_name(host, bit_name(name, bit)), NULL, NULL);
        }
        check(tw_submit(host) == TW_OK);
        tw_destroy(host, entity);
    }
    check(tw_submit(host) == TW_OK);
}

static void add_observers(void)
{
    char name[NAME_SIZE];

    for (int i = 0; i < OTHER_OBSERVERS; i++)
        tw_observe(host, i % 2 ? TW_ADDED : TW_REMOVED, bit_name(name, i % ARCHETYPE_BITS),
                   count_rows);
}

/* A tick of a small world with one system and `n` observed changes. Returns the items a tick. */
static int set_up_small_changes(int n, bool plain)
{
    const bool is_large = running("large_world") && !plain;

    open_world(1, 0);
    changes_per_tick = n;
    if (!running("large_world"))
        tw_system(host, "light", TW_FIXED, "mut Position", light);
    tw_system(host, "flip", TW_FIXED, NULL, flip_by_moving);
    tw_observe(host, TW_ADDED, "Health", count_rows);
    populate(is_large ? LARGE_WORLD : SMALL_WORLD + n);
    if (running("archetypes") && !plain)
        add_archetypes();
    if (running("observers") && !plain)
        add_observers();
    return n;
}

static int set_up_toggle(int n, bool plain)
{
    open_world(1, plain ? 0 : TW_ENABLEABLE);
    changes_per_tick = n;
    tw_system(host, "flip", TW_FIXED, NULL, plain ? flip_by_moving : flip_by_switching);
    tw_system(host, "count", TW_LATE, "Health", count_rows);
    populate(2 * n);
    if (!plain)
        tw_add_many(host, entities, (size_t)n, Health, NULL);
    return n;
}

static void heal(tw_context *tw, const tw_batch *batch)
{
    Position *position = tw_write(batch, Position);
    const Health *health = tw_read(batch, Health);

    (void)tw;
    for (size_t i = 0; i < batch->count; i++)
        position[i].x += (float)(health[i].hp + 1) * DT;
}

/* A system over a table's component and a sparse one, which half of the entities have got in no
 * particular order. In `plain`, both are in tables. */
static int set_up_scattered(int n, bool plain)
{
    const uint64_t prime = 2654435761U;

    open_world(1, plain ? 0 : TW_SPARSE);
    tw_system(host, "heal", TW_FIXED, "mut Position, Health", heal);
    populate(2 * n);
    for (uint64_t i = 0; i < (uint64_t)n; i++)
        tw_add(host, entities[i * prime % (2 * (uint64_t)n)], Health, NULL);
    return n;
}

static int set_up_threads(int n, bool plain)
{
    open_world(plain ? 1 : 2, 0);
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "work", .query = "mut Position",
                                     .run = running("threads_heavy") ? heavy : light,
                                     .flags = TW_PARALLEL));
    populate(n);
    return n;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double measure(int items, int ticks)
{
    double samples[SAMPLES + 1];

    for (int sample = 0; sample <= SAMPLES; sample++) {
        const double start = now();

        for (int tick = 0; tick < ticks; tick++, ticks_done++)
            check(tw_world_step(world) == TW_OK);
        samples[sample] = (now() - start) / ticks / items;
    }
    qsort(samples + 1, SAMPLES, sizeof *samples, by_value); /* the first is the warm-up */
    return samples[1 + SAMPLES / 2];
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*set_up)(int n, bool plain);
        int ticks;
    } all[] = {
        {"archetypes", set_up_small_changes, 4000},  {"observers", set_up_small_changes, 4000},
        {"large_world", set_up_small_changes, 4000}, {"toggle", set_up_toggle, 10},
        {"scattered", set_up_scattered, 4},          {"threads_heavy", set_up_threads, 2},
        {"threads_tiny", set_up_threads, 40000},
    };
    const int n = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;

    workload = argc > 1 ? argv[1] : "";
    variant = argc > 3 ? argv[3] : "";
    for (size_t i = 0; n > 0 && i < sizeof all / sizeof *all; i++) {
        if (!running(all[i].name))
            continue;

        const double figure = measure(all[i].set_up(n, option("plain")), all[i].ticks);
        for (int e = 0; e < n; e++)
            sums[0] += digest(tw_get(host, entities[e], Position));
        printf("%s %d %.4f %lld\n", workload, n, figure, (long long)sums[0]);
        return 0;
    }
    (void)fprintf(stderr, "usage: %s WORKLOAD N [plain]\n", argv[0]);
    return 2;
}
