/* Whether costs grow in step with the work. Without arguments, or with the names of workloads, it
 * runs each at N and at 10 N, and prints a table of both times and their ratio. The times are the
 * processor's, for this process. Each run ends on a checksum of the orders and values that it met,
 * so two builds of the library can be compared. */
#include <inttypes.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tickwell/embed.h>
#include <time.h>
#include <unistd.h>

typedef struct {
    int32_t n;
} Value;

typedef struct {
    int32_t n;
} Ping;

TW_TYPE(Value, n);
TW_TYPE(Ping, n);

enum { NAME_SIZE = 32, ROUNDS = 3 };

/* Each run has a process of its own. */
static tw_world *world;
static tw_context *tw;
static struct result {
    double seconds;
    uint64_t checksum;
} result;

static void require(bool holds)
{
    if (!holds) {
        fprintf(stderr, "growth: a call failed: %s\n", tw ? tw_error(tw) : "");
        exit(1);
    }
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void start_timing(void)
{
    result.seconds -= now();
}

static void stop_timing(void)
{
    result.seconds += now();
}

static void mix(uint64_t number)
{
    result.checksum = (result.checksum ^ number) * 0x100000001B3ULL + 1;
}

/* Zeroed memory that lasts for the run. */
static void *allocate(int count, size_t size)
{
    static max_align_t arena[1 << 19];
    static size_t used;
    void *block = arena + used;

    used += (size_t)count * size / sizeof *arena + 1;
    require(used < sizeof arena / sizeof *arena);
    return block;
}

static TW_PRINTF(1, 2) char *text(const char *format, ...)
{
    char *made = allocate(4, NAME_SIZE);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(made, (size_t)4 * NAME_SIZE, format, arguments);
    va_end(arguments);
    return made;
}

/* Visits each of 0 to n - 1 once, out of order, unless n is a multiple of the prime. */
static int scattered(int i, int n)
{
    return (int)((int64_t)i * 104729 % n);
}

static int *numbers(int n)
{
    int *made = allocate(n, sizeof *made);

    for (int i = 0; i < n; i++)
        made[i] = i;
    return made;
}

static tw_type *make_types(int n)
{
    tw_type *types = allocate(n, sizeof *types);

    for (int i = 0; i < n; i++) {
        types[i] = *TW_TYPE_OF(Value);
        types[i].name = text("Type%d", i);
    }
    return types;
}

static void start(void)
{
    require(tw_world_start(world) == TW_OK);
}

static void step(void)
{
    require(tw_world_step(world) == TW_OK);
}

static tw_entity *spawn(int n)
{
    tw_entity *entities = allocate(n, sizeof *entities);

    for (int i = 0; i < n; i++)
        entities[i] = tw_spawn_with(tw, tw_value(Value, &(Value){i}));
    require(tw_submit(tw) == TW_OK);
    return entities;
}

static void mix_event(tw_context *context TW_UNUSED, const tw_events *events)
{
    mix((uint64_t) * (const int *)events->data);
}

static void mix_batch(tw_context *context TW_UNUSED, const tw_batch *batch)
{
    mix((uint64_t) * (const int *)batch->data + batch->count);
}

static tw_subscription listen_to(const char *event, int *number, int priority)
{
    return tw_register_subscriber(tw,
                                  TW_DESC(tw_subscriber_desc, .event = event, .handler = mix_event,
                                          .data = number, .priority = priority));
}

static void dispose_all(const tw_subscription *subscriptions, int n)
{
    for (int i = 0; i < n; i++)
        tw_dispose(tw, subscriptions[scattered(i, n)]);
}

static void scenes(int n)
{
    tw_scene *loaded = allocate(n, sizeof *loaded);

    start();
    start_timing();
    for (int i = 0; i < n; i++) {
        const char *json = text("{\"prefabs\": {\"p%d\": {\"components\": {\"Value\": {}}}}, "
                                "\"entities\": {\"one\": {\"components\": {\"Value\": {}}}}}",
                                i / 2);

        require(tw_load_scene_text(tw, "small", json, strlen(json), &loaded[i]) == TW_OK);
    }
    step();
    mix(tw_checksum(tw));
    for (int i = 0; i < n; i++)
        require(tw_unload_scene(tw, loaded[scattered(i, n)]) == TW_OK);
    step();
    stop_timing();
}

static void handlers(int n)
{
    tw_subscription *made = allocate(n, sizeof *made);
    int *ids = numbers(n);

    start();
    start_timing();
    for (int i = 0; i < n; i++)
        made[i] = listen_to("Ping", &ids[i], scattered(i, n) / 2);
    tw_emit_type(tw, tw_null(), TW_TYPE_OF(Ping), NULL, NULL);
    dispose_all(made, n);
    stop_timing();
}

static void observers(int n)
{
    tw_subscription *made = allocate(n, sizeof *made);
    int *ids = numbers(n);

    start();
    spawn(1);
    start_timing();
    for (int i = 0; i < n; i++)
        made[i] = tw_register_observer(
            tw, TW_DESC(tw_observer_desc, .event = TW_ADDED, .scope = "Value", .handler = mix_batch,
                        .data = &ids[i], .priority = scattered(i, n) / 2, .flags = TW_EXISTING));
    spawn(1);
    dispose_all(made, n);
    stop_timing();
}

static void groups(int n)
{
    tw_subscription *made = allocate(n, sizeof *made);
    int *ids = numbers(n);

    start();
    for (int i = 0; i < n; i++) {
        made[i] = tw_group(tw);
        tw_gather(tw, made[i], listen_to("Ping", &ids[i], 0));
    }
    start_timing();
    dispose_all(made, n);
    stop_timing();
    mix(tw_each_subscription(tw, NULL, NULL));
}

static void queries(int n)
{
    tw_query **made = allocate(n, sizeof(tw_query *));

    start();
    spawn(1);
    start_timing();
    for (int i = 0; i < n; i++)
        made[i] = tw_query_new(tw, "Value");
    for (int i = 0; i < n; i++) {
        mix(tw_count(tw, made[scattered(i, n)]));
        tw_query_free(tw, made[scattered(i, n)]);
    }
    stop_timing();
}

static void corrections(int n)
{
    start();
    require(tw_keep_steps(tw, 4) == TW_OK);

    const tw_entity *entities = spawn(n);
    const uint64_t first = tw_step_number(tw);
    require(tw_world_tick(world, 2.5 * tw_fixed_dt(tw)) == TW_OK);
    start_timing();
    for (int i = 0; i < 4 * n; i++)
        require(tw_correct_input_type(tw, first + (uint64_t)(i < n), entities[i % n],
                                      TW_TYPE_OF(Value), &(Value){i}) == TW_OK);
    for (int i = 0; i < n; i += 2)
        require(tw_cancel_input(tw, first + 1, entities[i], Value) == TW_OK);
    require(tw_rewind(tw, first) == TW_OK);
    stop_timing();
}

static void kept_steps(int n)
{
    start();
    require(tw_keep_steps(tw, (uint32_t)n) == TW_OK);

    const tw_entity *entity = spawn(1);
    start_timing();
    for (int i = 0; i < 2 * n; i++)
        step();
    for (int i = 0; i < n; i++)
        require(tw_correct_input_type(tw, tw_oldest_step(tw) + (uint64_t)i, *entity,
                                      TW_TYPE_OF(Value), &(Value){i}) == TW_OK);
    require(tw_rewind(tw, tw_oldest_step(tw)) == TW_OK);
    stop_timing();
}

static void event_types(int n)
{
    const tw_type *types = make_types(n);
    int *ids = numbers(n);

    start_timing();
    for (int i = 0; i < n; i++) {
        listen_to(types[scattered(i, n)].name, &ids[i], 0);
        require(tw_register_event_type(tw, &types[i]) == TW_OK);
    }
    start();
    for (size_t i = 0; tw_event_at(tw, i); i++)
        mix(strlen(tw_event_at(tw, i)->name));
    for (int i = 0; i < n; i++)
        require(tw_input_event_type(tw, tw_null(), &types[i], NULL) == TW_OK);
    step();
    stop_timing();
}

static void monitors(int n)
{
    tw_subscription *made = allocate(n, sizeof *made);
    int *ids = numbers(n);

    start();
    spawn(1);

    tw_snapshot *snapshot = tw_snapshot_new(tw);
    start_timing();
    for (int i = 0; i < n; i++)
        made[i] = tw_monitor(tw, i % 3 ? "Value" : "!Value");
    require(tw_take_snapshot(tw, snapshot, 0) == TW_OK);
    require(tw_restore_snapshot(tw, snapshot, 0) == TW_OK);
    for (int i = 0; i < n; i++)
        tw_drain(tw, made[i], mix_batch, mix_batch, &ids[i]);
    dispose_all(made, n);
    stop_timing();
}

static void checksum(int n)
{
    const tw_type *types = make_types(n);

    for (int i = 0; i < n; i++)
        tw_register_type(tw, &types[i], 0);
    start();

    const tw_entity *entities = spawn(n);
    for (int i = 0; i < n; i++)
        tw_add_type(tw, entities[i], &types[i], &(Value){i}, NULL);
    step();
    start_timing();
    mix(tw_checksum(tw));
    stop_timing();
}

/* Each system but the last runs after the next one, or the first after all the others. */
static void order_systems(int n, bool as_chain)
{
    int *ids = numbers(n);

    start_timing();
    for (int i = 0; i < n; i++)
        tw_register_system(tw, TW_DESC(tw_system_desc, .name = text("s%d", i), .run = mix_batch,
                                       .data = &ids[i],
                                       .after = as_chain && i + 1 < n ? text("s%d", i + 1) : NULL,
                                       .before = !as_chain && i ? "s0" : NULL));
    start();
    step();
    stop_timing();
}

static void system_chain(int n)
{
    order_systems(n, true);
}

static void system_fan(int n)
{
    order_systems(n, false);
}

static void post_one(tw_context *context, const tw_batch *batch TW_UNUSED)
{
    tw_post_type(context, tw_null(), TW_TYPE_OF(Ping), NULL, NULL);
}

static void authors(int n)
{
    for (int i = 0; i < n; i++)
        tw_register_observer(tw, TW_DESC(tw_observer_desc, .event = TW_ADDED, .scope = "Value",
                                         .handler = post_one, .name = text("o%d", i)));
    start();
    spawn(1);

    tw_snapshot *snapshot = tw_snapshot_new(tw);
    start_timing();
    require(tw_take_snapshot(tw, snapshot, 0) == TW_OK);
    require(tw_restore_snapshot(tw, snapshot, 0) == TW_OK);
    stop_timing();
    listen_to("Ping", numbers(1), 0);
    step();
}

static const struct workload {
    const char *name;
    void (*run)(int n);
    int size; /* the smaller one */
} workloads[] = {
    {"scenes", scenes, 1000},
    {"handlers", handlers, 4000},
    {"observers", observers, 4000},
    {"groups", groups, 4000},
    {"queries", queries, 4000},
    {"corrections", corrections, 2000},
    {"kept_steps", kept_steps, 1000},
    {"event_types", event_types, 1000},
    {"monitors", monitors, 1000},
    {"checksum", checksum, 1000},
    {"system_chain", system_chain, 1000},
    {"system_fan", system_fan, 1000},
    {"authors", authors, 1000},
};

static void run(const struct workload *workload, int n)
{
    world = tw_world_new(TW_DESC(tw_world_desc, .log_level = TW_ERROR));
    require(world != NULL);
    tw = tw_world_context(world);
    tw_component(tw, Value);
    tw_event(tw, Ping);
    workload->run(n);
    mix(tw_checksum(tw));
    require(tw_world_shutdown(world) == TW_OK);
}

static struct result run_apart(const struct workload *workload, int n)
{
    struct result got;
    int ends[2];

    require(fflush(stdout) == 0 && pipe(ends) == 0);

    const pid_t child = fork();
    if (child == 0) {
        run(workload, n);
        _exit(write(ends[1], &result, sizeof result) != sizeof result);
    }
    close(ends[1]);
    require(child > 0 && read(ends[0], &got, sizeof got) == sizeof got);
    close(ends[0]);
    waitpid(child, NULL, 0);
    return got;
}

static struct result fastest(const struct workload *workload, int n, int rounds)
{
    struct result best = run_apart(workload, n);

    for (int round = 1; round < rounds; round++) {
        const struct result next = run_apart(workload, n);

        require(next.checksum == best.checksum);
        best = next.seconds < best.seconds ? next : best;
    }
    return best;
}

static const struct workload *find(const char *name)
{
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++) {
        if (strcmp(workloads[i].name, name) == 0)
            return &workloads[i];
    }
    fprintf(stderr, "growth: no workload \"%s\"\n", name);
    exit(2);
}

static void report(const struct workload *workload, int rounds)
{
    const struct result small = fastest(workload, workload->size, rounds);
    const struct result large = fastest(workload, 10 * workload->size, rounds);

    printf("| %s | %d | %.2f | %.1f | %.1f | %016" PRIx64 " |\n", workload->name, workload->size,
           small.seconds * 1e3, large.seconds * 1e3, large.seconds / small.seconds, large.checksum);
}

int main(int argc, char **argv)
{
    const char *processes = getenv("PROCESSES");
    const int rounds = processes && *processes ? (int)strtol(processes, NULL, 10) : ROUNDS;

    printf(
        "| Workload | N | ms at N | ms at 10 N | Ratio | Checksum |\n|---|--:|--:|--:|--:|---|\n");
    for (int i = 1; i < argc; i++)
        report(find(argv[i]), rounds);
    for (size_t i = 0; argc == 1 && i < sizeof workloads / sizeof *workloads; i++)
        report(&workloads[i], rounds);
    return 0;
}
