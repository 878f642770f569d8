/* Birds steer towards those in sight, away from those too close, and the way that they fly. */
#include <math.h>
#include <tickwell/plugins/spatial.h>

enum { MOST = 10000 };
typedef struct {
    size_t birds;
    float sight, room, speed, cohesion, separation, alignment;
    const spatial_service *spatial;
    spatial_grid grid;
} Sky;
TW_OPAQUE_TYPE(Sky);

static void hatch(tw_context *tw)
{
    const MotionBounds area = *tw_singleton(tw, MotionBounds);
    const float speed = tw_state(tw, Sky)->speed;
    tw_random random = tw_random_stream(tw);

    for (size_t i = tw_find_all(tw, "Velocity", NULL, 0); i < tw_state(tw, Sky)->birds; i++) {
        const tw_entity bird = tw_instantiate(tw, "bird");
        const float x = tw_random_range(&random, -area.width / 2, area.width / 2);
        const float y = tw_random_range(&random, -area.height / 2, area.height / 2);
        const float a = tw_random_range(&random, 0, 6.2831853F);
        tw_set(tw, bird, Position, &(Position){x, y});
        tw_set(tw, bird, Velocity, &(Velocity){speed * tw_math_cosf(a), speed * tw_math_sinf(a)});
    }
}

static void steer(tw_context *tw, const tw_batch *batch)
{
    const Sky sky = *tw_state(tw, Sky);
    const Position *at = tw_read(batch, Position);
    Velocity *velocity = tw_write(batch, Velocity);
    spatial_point seen[MOST];

    for (size_t i = 0; i < batch->count; i++) {
        const spatial_circle view = {at[i], sky.sight};
        const size_t count = sky.spatial->within(tw, sky.spatial, sky.grid, view, seen, MOST);
        const float others = count > 1 ? (float)(count - 1) : 1; /* it sees itself too */
        float x = velocity[i].x * others, y = velocity[i].y * others;
        for (size_t k = 0; k < count && k < MOST; k++) {
            const float dx = seen[k].position.x - at[i].x, dy = seen[k].position.y - at[i].y;
            const float push = dx * dx + dy * dy < sky.room * sky.room ? sky.separation : 0;
            x += dx * (sky.cohesion - push) + (seen[k].velocity.x - velocity[i].x) * sky.alignment;
            y += dy * (sky.cohesion - push) + (seen[k].velocity.y - velocity[i].y) * sky.alignment;
        }
        const float scale = x * x + y * y > 0 ? sky.speed / sqrtf(x * x + y * y) : 0;
        velocity[i] = (Velocity){x * scale, y * scale};
    }
}

static tw_status init(tw_context *tw)
{
    Sky *sky = tw_state(tw, Sky);

    sky->birds = (size_t)tw_config_integer_between(tw, "birds", 400, 0, MOST);
    sky->sight = (float)tw_config_number_between(tw, "sight", 15, 0.001, 1e6);
    sky->room = (float)tw_config_number_between(tw, "room", 3, 0, 1e6);
    sky->speed = (float)tw_config_number_between(tw, "speed", 30, 0.001, 1e6);
    sky->cohesion = (float)tw_config_number_between(tw, "cohesion", 0.15, 0, 1e6);
    sky->separation = (float)tw_config_number_between(tw, "separation", 10, 0, 1e6);
    sky->alignment = (float)tw_config_number_between(tw, "alignment", 0.2, 0, 1);
    sky->spatial = tw_use(tw, SPATIAL_SERVICE, SPATIAL_VERSION, spatial_service);
    if (!sky->spatial)
        return TW_FAILED;
    sky->grid = sky->spatial->open_wrapped(tw, sky->spatial, "Velocity", sky->sight);
    tw_on_start(tw, hatch);
    return tw_register_system(tw,
                              TW_DESC(tw_system_desc, .name = "steer", .run = steer,
                                      .query = "Position, mut Velocity", .before = "motion.move"));
}

static void finish(tw_context *tw)
{
    const Sky *sky = tw_state(tw, Sky);
    sky->spatial->close(tw, sky->spatial, sky->grid);
}

TW_PLUGIN_NEEDS("flocking", "1.1", Sky, init, finish, "motion, spatial");
