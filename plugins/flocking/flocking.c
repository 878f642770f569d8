/* Birds steer towards those in sight, away from those too close, and the way that they fly. */
#include <math.h>
#include <tickwell/plugins/spatial.h>

enum { MOST = 10000 }; /* a bird heeds no more than these */
typedef struct {
    float sight, room, speed, cohesion, separation, alignment;
    const spatial_service *spatial;
    spatial_grid grid;
} Sky;
TW_OPAQUE_TYPE(Sky);

static void steer(tw_context *tw, const tw_batch *batch)
{
    const Sky sky = *tw_state(tw, Sky);
    const Position *at = tw_read(batch, Position);
    Velocity *velocity = tw_write(batch, Velocity);
    spatial_point seen[MOST];

    for (size_t i = 0; i < batch->count; i++) {
        const spatial_circle view = {at[i], sky.sight};
        const size_t found = sky.spatial->within(tw, sky.spatial, sky.grid, view, seen, MOST);
        const size_t count = found < MOST ? found : MOST;
        const float others = count > 1 ? (float)(count - 1) : 1; /* it sees itself too */
        float x = velocity[i].x * others, y = velocity[i].y * others;
        for (size_t k = 0; k < count; k++) {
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
