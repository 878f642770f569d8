/* An epidemic with travel, births and deaths. An agent reads only its near neighbours and changes
 * only itself, so the result is the same on any number of ranks, and without `shard`. */
#include <math.h>
#include <stdlib.h>
#include <tickwell/plugins/epidemic.h>
#include <tickwell/plugins/shard.h>
#include <tickwell/plugins/spatial.h>

enum { STEPS_IN_A_DAY = 16, JOB_ROWS = 4096 };

typedef struct {
    uint64_t agents;
    double density, first_cases, speed, radius, transmission;
    double recovery, mortality, waning, births, deaths, travel, journey;

    const spatial_service *spatial;
    spatial_grid cases;
} tw_continent;

TW_OPAQUE_TYPE(tw_continent);

static Position within_disc(tw_random *random, double radius)
{
    Position point;

    do {
        point.x = tw_random_range(random, -1, 1);
        point.y = tw_random_range(random, -1, 1);
    } while (point.x * point.x + point.y * point.y > 1);
    return (Position){point.x * (float)radius, point.y * (float)radius};
}

static Velocity stroll(tw_random *random, const tw_continent *continent)
{
    const Position heading = within_disc(random, continent->speed);

    return (Velocity){heading.x, heading.y};
}

static bool happens(tw_random *random, double chance)
{
    return tw_random_double(random) < chance;
}

static void give_birth(tw_context *tw, tw_entity parent, Position position, Velocity velocity)
{
    const tw_stable_id id = tw_child_id(tw, parent, 0);

    tw_spawn_with(tw, tw_value(tw_stable_id, &id), tw_value(Position, &position),
                  tw_value(Velocity, &velocity), tw_default(Susceptible));
}

static void infect(tw_context *tw, const tw_batch *batch)
{
    const tw_continent *continent = tw_state(tw, tw_continent);
    const spatial_service *spatial = continent->spatial;
    const Position *position = tw_read(batch, Position);

    for (size_t i = 0; i < batch->count; i++) {
        const spatial_circle reach = {position[i], (float)continent->radius};
        size_t contacts = spatial->within(tw, spatial, continent->cases, reach, NULL, 0);

        if (contacts == 0)
            continue;

        tw_random random = tw_random_for(tw, batch->entities[i]);
        while (contacts > 0 && !happens(&random, continent->transmission))
            contacts--;
        if (contacts > 0)
            tw_add_tag(tw, batch->entities[i], Infected);
    }
}

/* Each agent's day begins at a step of its own. */
static void live(tw_context *tw, const tw_batch *batch)
{
    const tw_continent *continent = tw_state(tw, tw_continent);
    const bool is_ill = tw_batch_has(batch, Infected), is_immune = tw_batch_has(batch, Recovered);
    const uint64_t step = tw_step_number(tw);
    const tw_stable_id *id = tw_read(batch, tw_stable_id);
    Position *position = tw_write(batch, Position);
    Velocity *velocity = tw_write(batch, Velocity);

    for (size_t i = 0; i < batch->count; i++) {
        if ((id[i].value + step) % STEPS_IN_A_DAY)
            continue;

        const tw_entity agent = batch->entities[i];
        tw_random random = tw_random_for(tw, agent);
        velocity[i] = stroll(&random, continent);
        if (happens(&random, continent->births))
            give_birth(tw, agent, position[i], velocity[i]);
        if (happens(&random, continent->travel)) {
            const Position way = within_disc(&random, continent->journey);

            position[i] = (Position){position[i].x + way.x, position[i].y + way.y};
        }
        if (happens(&random, continent->deaths + (is_ill ? continent->mortality : 0)))
            tw_destroy(tw, agent);
        else if (is_ill && happens(&random, continent->recovery))
            tw_add_tag(tw, agent, Recovered);
        else if (is_immune && happens(&random, continent->waning))
            tw_add_tag(tw, agent, Susceptible);
    }
}

/* Each agent is made from its number alone, and the numbers run from west to east. */
static void make_agent(tw_context *tw, const tw_continent *continent, tw_entity agent,
                       uint64_t number, double side)
{
    tw_random random = tw_random_keyed(tw, number);
    const double east = ((double)number + tw_random_double(&random)) / (double)continent->agents;
    const Position position = {(float)((east - 0.5) * side),
                               (float)((tw_random_double(&random) - 0.5) * side)};
    const Velocity velocity = stroll(&random, continent);
    const tw_stable_id id = tw_child_id(tw, tw_global(tw), number);

    tw_set(tw, agent, tw_stable_id, &id);
    tw_set(tw, agent, Position, &position);
    tw_set(tw, agent, Velocity, &velocity);
    if (happens(&random, continent->first_cases))
        tw_add_tag(tw, agent, Infected);
}

/* One spawn for all, since a table that grows step by step needs far more memory on the way. */
static void populate(tw_context *tw)
{
    const tw_continent *continent = tw_state(tw, tw_continent);
    const tw_shard *shard = tw_find_service(tw, TW_SHARD_SERVICE, TW_SHARD_VERSION, sizeof *shard);
    const tw_shard_range own =
        shard ? shard->share(tw, shard, continent->agents) : (tw_shard_range){0, continent->agents};
    const size_t count = own.end - own.first;
    const double side = sqrt((double)continent->agents / continent->density);
    tw_entity *agents = calloc(count + 1, sizeof *agents);

    tw_set(tw, tw_global(tw), MotionBounds, &(MotionBounds){(float)side, (float)side, true});
    if (!agents) {
        tw_fail(tw, "out of memory for %zu agents", count);
    } else if (tw_spawn_many(tw, count, agents, tw_default(tw_stable_id), tw_default(Position),
                             tw_default(Velocity), tw_default(Susceptible)) == TW_OK &&
               tw_submit(tw) == TW_OK) {
        for (size_t i = 0; i < count; i++)
            make_agent(tw, continent, agents[i], own.first + i, side);
    }
    free(agents);
}

static double read_chance(tw_context *tw, const char *key, double fallback)
{
    return tw_config_number_between(tw, key, fallback, 0, 1);
}

static void read_settings(tw_context *tw, tw_continent *continent)
{
    continent->agents = (uint64_t)tw_config_integer_between(tw, "agents", 200000, 0, 100000000000);
    continent->density = tw_config_number_between(tw, "density", 0.5, 0.001, 1000);
    continent->first_cases = read_chance(tw, "first_cases", 0.002);
    continent->speed = tw_config_number_between(tw, "speed", 20, 0, 10000);
    continent->radius = tw_config_number_between(tw, "radius", 1, 0.001, 1000);
    continent->transmission = read_chance(tw, "transmission", 0.05);
    continent->recovery = read_chance(tw, "recovery", 0.3);
    continent->mortality = read_chance(tw, "mortality", 0.01);
    continent->waning = read_chance(tw, "waning", 0.02);
    continent->births = read_chance(tw, "births", 0.003);
    continent->deaths = read_chance(tw, "deaths", 0.002);
    continent->travel = read_chance(tw, "travel", 0.01);
    continent->journey = tw_config_number_between(tw, "journey", 200, 0, 1e9);
}

static tw_status continent_init(tw_context *tw)
{
    tw_continent *continent = tw_state(tw, tw_continent);

    read_settings(tw, continent);
    continent->spatial = tw_use(tw, SPATIAL_SERVICE, SPATIAL_VERSION, spatial_service);
    if (!continent->spatial)
        return TW_FAILED;
    tw_component(tw, tw_stable_id);
    tw_component(tw, Position);
    tw_component(tw, Velocity);
    tw_component(tw, MotionBounds);
    tw_partition(tw, "Susceptible, Infected, Recovered");
    continent->cases = continent->spatial->open_wrapped(tw, continent->spatial, "Infected",
                                                        2 * (float)continent->radius);
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "infect", .run = infect,
                                   .query = "Susceptible, Position", .before = "live",
                                   .flags = TW_PARALLEL));
    tw_register_system(
        tw,
        TW_DESC(tw_system_desc, .name = "live", .run = live,
                .query =
                    "Susceptible | Infected | Recovered, tw_stable_id, mut Position, mut Velocity",
                .before = "motion.move", .flags = TW_PARALLEL | TW_OWN_ROWS, .job_rows = JOB_ROWS));
    return tw_on_start(tw, populate);
}

static void continent_shutdown(tw_context *tw)
{
    const tw_continent *continent = tw_state(tw, tw_continent);

    continent->spatial->close(tw, continent->spatial, continent->cases);
}

TW_PLUGIN_NEEDS("continent", "1.1", tw_continent, continent_init, continent_shutdown,
                "motion, spatial");
