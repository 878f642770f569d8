/* Tickwell through its public SDK. Changes are made inside a system, and each timed operation is a
 * whole tick, submission included. Variant `batch` makes random_get use tw_get_many.
 * iterate_fragmented compacts its world before the timing, except in the variant `loose`. With
 * `sparse`, Health is TW_SPARSE, and in iterate so is Velocity. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "bench.h"

#include <tickwell/embed.h>

typedef tw_entity Handle;

TW_TYPE(Position, x, y, z);
TW_TYPE(Velocity, x, y, z);
TW_TYPE(Health, hp, max);
TW_TYPE(Event, a, b, c, d);
TW_TAG(Tagged);

enum { FRAGMENT_BITS = 8, FETCHED = 256, LISTENERS = 4, MOST_SYSTEMS = 100, NAME_SIZE = 32 };

/* What the system does in the next tick. */
struct task {
    void (*run)(tw_context *tw, const struct task *task);
    Handle *handles;
    int count;
    Handle *others;
    int other_count;
};

static tw_world *world;
static tw_context *host;
static struct task next_task;
static tw_query *moving, *placed, *healthy, *tagged;
static tw_subscription monitor;
static tw_snapshot *snapshot;

static void check(tw_status status)
{
    if (status != TW_OK)
        exit(1); /* the world has logged why */
}

static void work(tw_context *tw, const tw_batch *batch)
{
    (void)batch;
    if (next_task.run)
        next_task.run(tw, &next_task);
    next_task.run = NULL;
}

static void perform(struct task task)
{
    next_task = task;
    check(tw_world_step(world));
}

static void move(tw_context *tw, const tw_batch *batch)
{
    (void)tw;
    integrate(tw_write(batch, Position), tw_read(batch, Velocity), (int)batch->count);
}

static void nudge(tw_context *tw, const tw_batch *batch)
{
    Position *position = tw_write(batch, Position);

    (void)tw;
    for (size_t i = 0; i < batch->count; i++)
        position[i].x += 1;
}

static const char *numbered(char name[NAME_SIZE], const char *stem, int number)
{
    (void)snprintf(name, NAME_SIZE, "%s%d", stem, number);
    return name;
}

/* Systems are registered before the start: each moves the one entity that has its tag. */
static void register_small_systems(void)
{
    char name[NAME_SIZE];
    char query[NAME_SIZE];

    for (int i = 0; i < MOST_SYSTEMS; i++) {
        tw_tag(host, numbered(name, "Only", i));
        tw_system(host, name, TW_FIXED, numbered(query, "mut Position, Only", i), nudge);
    }
}

static void count_exits(tw_context *tw, const tw_batch *batch)
{
    (void)tw;
    sums[1] += (int64_t)batch->count;
}

static void count_enters(tw_context *tw, const tw_batch *batch)
{
    (void)tw;
    sums[0] += (int64_t)batch->count;
}

static void drain(tw_context *tw, const tw_batch *batch)
{
    (void)batch;
    tw_drain(tw, monitor, count_exits, count_enters, NULL);
}

OP void op_open(int n)
{
    char name[NAME_SIZE];

    (void)n;
    world = tw_world_new(NULL);
    if (!world)
        exit(1);
    host = tw_world_context(world);
    tw_component(host, Position);
    tw_component_with(host, Velocity, option("sparse") && running("iterate") ? TW_SPARSE : 0);
    tw_component_with(host, Health, option("sparse") ? TW_SPARSE : 0);
    tw_component(host, Tagged);
    tw_event(host, Event);
    for (int bit = 0; bit < FRAGMENT_BITS; bit++)
        tw_tag(host, numbered(name, "Bit", bit));
    moving = tw_query_new(host, "mut Position, Velocity");
    placed = tw_query_new(host, "Position");
    healthy = tw_query_new(host, "Health");
    tagged = tw_query_new(host, "Tagged");
    tw_system(host, "work", TW_FIXED, NULL, work);
    if (running("monitor"))
        tw_system(host, "drain", TW_LATE, NULL, drain);
    if (running("empty_tick"))
        register_small_systems();
    check(tw_world_start(world));
    if (running("snapshot"))
        snapshot = tw_snapshot_new(host);
}

static void spawn_bulk(tw_context *tw, const struct task *task)
{
    tw_spawn_many(tw, (size_t)task->count, task->handles, tw_value(Position, init_p),
                  tw_value(Velocity, init_v));
}

OP void op_spawn_bulk(Handle *out, int n)
{
    perform((struct task){.run = spawn_bulk, .handles = out, .count = n});
    if (running("memory"))
        check(tw_compact(host));
}

static void fragment(tw_context *tw, const struct task *task)
{
    char name[NAME_SIZE];

    for (int bit = 0; bit < FRAGMENT_BITS; bit++) {
        const tw_type *tag = tw_type_by_name(tw, numbered(name, "Bit", bit));

        for (int i = 0; i < task->count; i++) {
            if (i >> bit & 1)
                tw_add_type(tw, task->handles[i], tag, NULL, TW_HERE);
        }
    }
}

OP void op_fragment(Handle *h, int n)
{
    perform((struct task){.run = fragment, .handles = h, .count = n});
    if (running("iterate_fragmented") && !option("loose"))
        check(tw_compact(host));
}

static void iterate(tw_context *tw, const struct task *task)
{
    (void)task;
    for (const tw_batch *batch = tw_first(tw, moving); batch; batch = tw_next(batch))
        move(tw, batch);
}

OP void op_iterate(void)
{
    perform((struct task){.run = iterate});
}

static void spawn_each(tw_context *tw, const struct task *task)
{
    Handle *out = task->handles;

    for (int i = 0, n = task->count; i < n; i++) {
        const Position position = position_of(i);
        const Velocity velocity = velocity_of(i);
        out[i] = tw_spawn_with(tw, tw_value(Position, &position), tw_value(Velocity, &velocity));
    }
}

OP void op_spawn_each(Handle *out, int n)
{
    perform((struct task){.run = spawn_each, .handles = out, .count = n});
}

static void destroy_each(tw_context *tw, const struct task *task)
{
    const Handle *handles = task->handles;

    for (int i = 0, n = task->count; i < n; i++)
        tw_destroy(tw, handles[i]);
}

OP void op_destroy_each(Handle *h, int n)
{
    perform((struct task){.run = destroy_each, .handles = h, .count = n});
}

static void destroy_all(tw_context *tw, const struct task *task)
{
    (void)task;
    tw_destroy_all(tw, placed);
}

OP void op_destroy_all(Handle *h, int n)
{
    perform((struct task){.run = destroy_all, .handles = h, .count = n});
}

static void churn(tw_context *tw, const struct task *task)
{
    destroy_each(tw, task);
    spawn_each(tw, task);
}

OP void op_churn(Handle *h, int n)
{
    perform((struct task){.run = churn, .handles = h, .count = n});
}

static void add_health(tw_context *tw, const struct task *task)
{
    const Handle *handles = task->handles;

    for (int i = 0, n = task->count; i < n; i++) {
        const Health health = health_of(i);
        tw_add(tw, handles[i], Health, &health);
    }
}

OP void op_add_health(Handle *h, int n)
{
    perform((struct task){.run = add_health, .handles = h, .count = n});
}

static void remove_health(tw_context *tw, const struct task *task)
{
    const Handle *handles = task->handles;

    for (int i = 0, n = task->count; i < n; i++)
        tw_remove(tw, handles[i], Health);
}

OP void op_remove_health(Handle *h, int n)
{
    perform((struct task){.run = remove_health, .handles = h, .count = n});
}

static void toggle_velocity(tw_context *tw, const struct task *task)
{
    for (int i = 0; i < task->count; i++)
        tw_remove(tw, task->handles[i], Velocity);
    for (int i = 0; i < task->other_count; i++) {
        const Velocity velocity = velocity_of(i);
        tw_add(tw, task->others[i], Velocity, &velocity);
    }
}

OP void op_toggle_velocity(Handle *off, int n_off, Handle *on, int n_on)
{
    perform((struct task){toggle_velocity, off, n_off, on, n_on});
}

static void tag_all(tw_context *tw, const struct task *task)
{
    (void)task;
    tw_add_all(tw, moving, Tagged, NULL);
}

OP void op_tag_all(void)
{
    perform((struct task){.run = tag_all});
}

static void untag_all(tw_context *tw, const struct task *task)
{
    (void)task;
    tw_remove_all(tw, tagged, Tagged);
}

OP void op_untag_all(void)
{
    perform((struct task){.run = untag_all});
}

static int64_t get_in_batches(const Handle *h, int n)
{
    Position positions[FETCHED];
    int64_t sum = 0;

    for (int at = 0; at < n; at += FETCHED) {
        const int count = n - at < FETCHED ? n - at : FETCHED;

        tw_get_many(host, h + at, (size_t)count, Position, positions, NULL);
        for (int i = 0; i < count; i++)
            sum += (int)positions[i].x;
    }
    return sum;
}

OP int64_t op_random_get(const Handle *h, int n)
{
    tw_context *tw = host;
    int64_t sum = 0;

    if (option("batch"))
        return get_in_batches(h, n);
    for (int i = 0; i < n; i++) {
        const Position *position = tw_get(tw, h[i], Position);
        sum += position ? (int)position->x : 0;
    }
    return sum;
}

static void sum_positions(tw_context *tw, const tw_batch *batch)
{
    const Position *position = tw_read(batch, Position);
    int64_t sum = 0;

    (void)tw;
    for (size_t i = 0; i < batch->count; i++)
        sum += (int)position[i].x;
    *(int64_t *)batch->data += sum;
}

OP void op_observe(void)
{
    for (int k = 0; k < 2 * LISTENERS; k++)
        tw_register_observer(
            host, TW_DESC(tw_observer_desc, .event = k < LISTENERS ? TW_ADDED : TW_REMOVED,
                          .scope = "Position", .handler = sum_positions, .data = &sums[k]));
}

OP void op_monitor(void)
{
    monitor = tw_monitor(host, "Position, Velocity");
    tw_drain(host, monitor, NULL, NULL, NULL); /* the peers are not told of existing matches */
}

static void sum_events(tw_context *tw, const tw_events *events)
{
    const Event *event = tw_payload(events, Event);
    int64_t sum = 0;

    (void)tw;
    for (size_t i = 0; i < events->count; i++)
        sum += event[i].a;
    *(int64_t *)events->data += sum;
}

OP void op_subscribe(void)
{
    for (int k = 0; k < LISTENERS; k++)
        tw_register_subscriber(host, TW_DESC(tw_subscriber_desc, .flags = TW_ARRAYS,
                                             .type = TW_TYPE_OF(Event), .handler = sum_events,
                                             .data = &sums[k]));
}

static void post_events(tw_context *tw, const struct task *task)
{
    for (int i = 0, n = task->count; i < n; i++) {
        const Event event = event_of(i);
        tw_post(tw, Event, &event);
    }
}

OP void op_events(int n)
{
    perform((struct task){.run = post_events, .count = n});
}

OP void op_save(void)
{
    check(tw_take_snapshot(host, snapshot, 0));
}

OP void op_restore(void)
{
    check(tw_restore_snapshot(host, snapshot, 0));
}

OP void op_add_systems(int n)
{
    char name[NAME_SIZE];

    for (int i = 0; i < n; i++) {
        const tw_entity entity = tw_spawn_with(host, tw_value(Position, &init_p[i]));
        tw_add_type(host, entity, tw_type_by_name(host, numbered(name, "Only", i)), NULL, TW_HERE);
    }
    check(tw_submit(host));
}

OP void op_tick(void)
{
    check(tw_world_step(world));
}

OP int64_t op_sum_positions(void)
{
    int64_t sum = 0;

    for (const tw_batch *batch = tw_first(host, placed); batch; batch = tw_next(batch)) {
        const Position *position = tw_read(batch, Position);
        for (size_t i = 0; i < batch->count; i++)
            sum += digest(&position[i]);
    }
    return sum;
}

OP int64_t op_sum_health(void)
{
    int64_t sum = 0;

    for (const tw_batch *batch = tw_first(host, healthy); batch; batch = tw_next(batch)) {
        const Health *health = tw_read(batch, Health);
        for (size_t i = 0; i < batch->count; i++)
            sum += health[i].hp;
    }
    return sum;
}

OP int64_t op_count_tagged(void)
{
    return (int64_t)tw_count(host, tagged);
}

#include "workloads.h"
