/* Moves things by their velocity, and keeps them in bounds. */
#include <math.h>
#include <tickwell/plugins/motion.h>

TW_VECTORIZED static void move(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    Position *restrict position = tw_write(batch, Position);
    const Velocity *restrict velocity = tw_read(batch, Velocity);
    const size_t count = batch->count;
    const float dt = batch->dt;

    for (size_t i = 0; i < count; i++) {
        position[i].x += velocity[i].x * dt;
        position[i].y += velocity[i].y * dt;
    }
}

static void confine_axis(float *place, float *speed, float half, bool wrap)
{
    if (!(fabsf(*place) > half))
        return;
    if (wrap) {
        *place -= 2 * half * floorf((*place + half) / (2 * half));
    } else {
        *speed = copysignf(*speed, -*place);
        *place = copysignf(half, *place);
    }
}

static inline bool any_outside(const Position *position, size_t count, float half_width,
                               float half_height)
{
    uint32_t outside = 0;

    for (size_t i = 0; i < count; i++)
        outside |= (fabsf(position[i].x) > half_width) | (fabsf(position[i].y) > half_height);
    return outside;
}

/* Few things cross an edge in one step, so whole blocks are ruled out with vectors first. */
TW_VECTORIZED static void confine(tw_context *tw, const tw_batch *batch)
{
    enum { BLOCK_ROWS = 64 };
    const MotionBounds *bounds = tw_singleton(tw, MotionBounds);

    if (!bounds || !(bounds->width > 0 || bounds->height > 0))
        return;

    Position *position = tw_write(batch, Position);
    Velocity *velocity = tw_write(batch, Velocity);
    const size_t count = batch->count;
    const float half_width = bounds->width > 0 ? bounds->width / 2 : INFINITY;
    const float half_height = bounds->height > 0 ? bounds->height / 2 : INFINITY;

    for (size_t first = 0; first < count; first += BLOCK_ROWS) {
        const size_t end = count - first < BLOCK_ROWS ? count : first + BLOCK_ROWS;

        if (!any_outside(position + first, end - first, half_width, half_height))
            continue;
        for (size_t i = first; i < end; i++) {
            confine_axis(&position[i].x, &velocity[i].x, half_width, bounds->wrap);
            confine_axis(&position[i].y, &velocity[i].y, half_height, bounds->wrap);
        }
    }
}

static void move_local(tw_context *tw, const tw_batch *batch)
{
    move(tw, batch);
    confine(tw, batch);
}

static tw_status motion_init(tw_context *tw)
{
    /* So little work per row pays for a job only in bulk. */
    enum { JOB_ROWS = 8192 };

    tw_component(tw, Position);
    tw_component(tw, Velocity);
    tw_component_with(tw, MotionBounds, TW_SINGLETON);
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "move", .run = move,
                                   .query = "mut Position, Velocity",
                                   .flags = TW_PARALLEL | TW_OWN_ROWS, .job_rows = JOB_ROWS));
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "confine", .run = confine,
                                   .query = "mut Position, mut Velocity", .after = "move",
                                   .flags = TW_PARALLEL | TW_OWN_ROWS, .job_rows = JOB_ROWS));
    tw_system(tw, "move_local", TW_UPDATE, "tw_local, mut Position, mut Velocity", move_local);
    return TW_OK;
}

TW_STATELESS_PLUGIN("motion", "1.1", motion_init, NULL);
