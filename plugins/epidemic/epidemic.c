/* An epidemic among wandering agents, which writes its counts to a CSV file at each step. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <tickwell/plugins/epidemic.h>
#include <tickwell/plugins/spatial.h>

enum { MOST_AGENTS = 10000000, STEPS_BETWEEN_TURNS = 16 };

typedef struct {
    uint32_t agents, first_cases;
    double density, speed, radius, transmission, recovery;
    bool stop_when_over;
    const char *csv_path;

    const spatial_service *spatial;
    spatial_grid cases;
    tw_query *susceptible, *infected, *recovered;
    FILE *csv;
    tw_subscription subscriptions;
} Epidemic;

TW_OPAQUE_TYPE(Epidemic);

static Velocity random_velocity(tw_random *random, float speed)
{
    float x, y, length;

    do {
        x = tw_random_range(random, -1, 1);
        y = tw_random_range(random, -1, 1);
        length = sqrtf(x * x + y * y);
    } while (length > 1 || length == 0);
    return (Velocity){x / length * speed, y / length * speed};
}

static void wander(tw_context *tw, const tw_batch *batch)
{
    const float speed = (float)tw_state(tw, Epidemic)->speed;
    const uint64_t step = tw_step_number(tw);
    Velocity *velocity = tw_write(batch, Velocity);

    for (size_t i = 0; i < batch->count; i++) {
        if ((batch->entities[i].index + step) % STEPS_BETWEEN_TURNS == 0) {
            tw_random random = tw_random_for(tw, batch->entities[i]);
            velocity[i] = random_velocity(&random, speed);
        }
    }
}

static void infect(tw_context *tw, const tw_batch *batch)
{
    const Epidemic *epidemic = tw_state(tw, Epidemic);
    const spatial_service *spatial = epidemic->spatial;
    const Position *position = tw_read(batch, Position);

    for (size_t i = 0; i < batch->count; i++) {
        const spatial_circle reach = {position[i], (float)epidemic->radius};
        size_t contacts = spatial->within(tw, spatial, epidemic->cases, reach, NULL, 0);

        if (contacts == 0)
            continue;

        tw_random random = tw_random_for(tw, batch->entities[i]);
        while (contacts > 0 && tw_random_double(&random) >= epidemic->transmission)
            contacts--;
        if (contacts > 0)
            tw_add_tag(tw, batch->entities[i], Infected);
    }
}

static void recover(tw_context *tw, const tw_batch *batch)
{
    const double recovery = tw_state(tw, Epidemic)->recovery;

    for (size_t i = 0; i < batch->count; i++) {
        tw_random random = tw_random_for(tw, batch->entities[i]);

        if (tw_random_double(&random) < recovery)
            tw_add_tag(tw, batch->entities[i], Recovered);
    }
}

static void populate(tw_context *tw, const Epidemic *epidemic)
{
    const float side = (float)sqrt(epidemic->agents / epidemic->density);
    tw_random random = tw_random_stream(tw);

    tw_set(tw, tw_global(tw), MotionBounds, &(MotionBounds){side, side, false});
    for (uint32_t i = 0; i < epidemic->agents; i++) {
        const float x = tw_random_range(&random, -side / 2, side / 2);
        const float y = tw_random_range(&random, -side / 2, side / 2);
        const Position position = {x, y};
        const Velocity velocity = random_velocity(&random, (float)epidemic->speed);
        const tw_type *health =
            i < epidemic->first_cases ? TW_TYPE_OF(Infected) : TW_TYPE_OF(Susceptible);

        tw_spawn_with(tw, tw_value(Position, &position), tw_value(Velocity, &velocity),
                      {health, NULL});
    }
}

static void fail_to_write(tw_context *tw, const Epidemic *epidemic)
{
    tw_fail(tw, "cannot write %s: %s", epidemic->csv_path, strerror(errno));
}

static void open_csv(tw_context *tw, Epidemic *epidemic, bool append)
{
    epidemic->csv = fopen(epidemic->csv_path, append ? "ae" : "we");
    if (!epidemic->csv || ((!append || ftell(epidemic->csv) == 0) &&
                           fputs("step,susceptible,infected,recovered\n", epidemic->csv) < 0))
        fail_to_write(tw, epidemic);
}

static size_t count_agents(tw_context *tw, const Epidemic *epidemic)
{
    return tw_count(tw, epidemic->susceptible) + tw_count(tw, epidemic->infected) +
           tw_count(tw, epidemic->recovered);
}

static void start(tw_context *tw, const tw_events *events)
{
    Epidemic *epidemic = tw_state(tw, Epidemic);
    const tw_ready *ready = events->payloads;

    if (ready->reason == TW_READY_FRESH && count_agents(tw, epidemic) == 0)
        populate(tw, epidemic);
    if (epidemic->csv_path && !epidemic->csv && tw_run_mode(tw) == TW_MODE_RUN)
        open_csv(tw, epidemic, ready->reason == TW_READY_RELOADED);
}

static void end_step(tw_context *tw, const tw_events *events TW_UNUSED)
{
    const Epidemic *epidemic = tw_state(tw, Epidemic);
    const size_t infected = tw_count(tw, epidemic->infected);

    if (tw_run_mode(tw) != TW_MODE_RUN)
        return;
    if (epidemic->csv && (fprintf(epidemic->csv, "%" PRIu64 ",%zu,%zu,%zu\n",
                                  tw_step_number(tw) + 1, tw_count(tw, epidemic->susceptible),
                                  infected, tw_count(tw, epidemic->recovered)) < 0 ||
                          fflush(epidemic->csv) != 0))
        fail_to_write(tw, epidemic);
    if (infected == 0 && epidemic->stop_when_over)
        tw_quit(tw);
}

static void report(tw_context *tw, const tw_events *events TW_UNUSED)
{
    const Epidemic *epidemic = tw_state(tw, Epidemic);

    tw_log(tw, TW_INFO, "%zu susceptible, %zu infected, %zu recovered%s%s",
           tw_count(tw, epidemic->susceptible), tw_count(tw, epidemic->infected),
           tw_count(tw, epidemic->recovered), epidemic->csv ? "; counts are in " : "",
           epidemic->csv ? epidemic->csv_path : "");
}

static void read_settings(tw_context *tw, Epidemic *epidemic)
{
    const int64_t agents = tw_config_integer_between(tw, "agents", 100000, 0, MOST_AGENTS);
    const int64_t usual_cases = agents < 50 ? agents : 50;

    epidemic->agents = (uint32_t)agents;
    epidemic->first_cases =
        (uint32_t)tw_config_integer_between(tw, "first_cases", usual_cases, 0, agents);
    epidemic->density = tw_config_number_between(tw, "density", 0.5, 0.001, 1000);
    epidemic->speed = tw_config_number_between(tw, "speed", 20, 0, 10000);
    epidemic->radius = tw_config_number_between(tw, "radius", 1, 0.001, 1000);
    epidemic->transmission = tw_config_number_between(tw, "transmission", 0.05, 0, 1);
    epidemic->recovery = tw_config_number_between(tw, "recovery", 0.025, 0, 1);
    epidemic->stop_when_over = tw_config_boolean(tw, "stop_when_over", true);
    /* By default in the working folder, as the world's own may be an installed one. */
    epidemic->csv_path = tw_config_path(tw, "csv", NULL);
    if (!tw_config_has(tw, "csv"))
        epidemic->csv_path = "epidemic.csv";
}

static tw_status epidemic_init(tw_context *tw)
{
    Epidemic *epidemic = tw_state(tw, Epidemic);

    read_settings(tw, epidemic);
    /* Only the functions of 1.0, so that a provider built for it will do. */
    epidemic->spatial = tw_use_service(tw, SPATIAL_SERVICE, SPATIAL_VERSION,
                                       offsetof(spatial_service, open_wrapped));
    if (!epidemic->spatial)
        return TW_FAILED;
    tw_component(tw, Position);
    tw_component(tw, Velocity);
    tw_component(tw, MotionBounds);
    tw_component(tw, Susceptible);
    tw_component(tw, Infected);
    tw_component(tw, Recovered);
    tw_partition(tw, "Susceptible, Infected, Recovered");
    epidemic->cases =
        epidemic->spatial->open(tw, epidemic->spatial, "Infected", 2 * (float)epidemic->radius);
    epidemic->susceptible = tw_query_new(tw, "Susceptible");
    epidemic->infected = tw_query_new(tw, "Infected");
    epidemic->recovered = tw_query_new(tw, "Recovered");
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "infect", .run = infect,
                                   .query = "Susceptible, Position", .before = "motion.move",
                                   .required = "Infected", .flags = TW_PARALLEL));
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "recover", .run = recover,
                                   .query = "Infected", .flags = TW_PARALLEL, .job_rows = 4096));
    tw_register_system(tw,
                       TW_DESC(tw_system_desc, .name = "wander", .run = wander,
                               .query = "Susceptible | Infected | Recovered, mut Velocity",
                               .before = "motion.move", .flags = TW_PARALLEL, .job_rows = 4096));
    epidemic->subscriptions = tw_group(tw);
    tw_gather(tw, epidemic->subscriptions, tw_subscribe(tw, TW_READY, start));
    tw_gather(tw, epidemic->subscriptions, tw_subscribe(tw, TW_FIXED_UPDATE_COMPLETED, end_step));
    tw_gather(tw, epidemic->subscriptions, tw_subscribe(tw, TW_STOPPING, report));
    return TW_OK;
}

static void epidemic_shutdown(tw_context *tw)
{
    const Epidemic *epidemic = tw_state(tw, Epidemic);

    tw_dispose(tw, epidemic->subscriptions);
    epidemic->spatial->close(tw, epidemic->spatial, epidemic->cases);
    if (epidemic->csv && fclose(epidemic->csv) != 0)
        fail_to_write(tw, epidemic);
}

TW_PLUGIN_NEEDS("epidemic", "1.1", Epidemic, epidemic_init, epidemic_shutdown, "motion, spatial");
