/* Prints the median microseconds of 8 steps of 10,000 moving entities with the steps kept, and of
 * rolling them back and running them again. With an argument, it also keeps what a match does:
 * checksums and a recording. */
#include <stdio.h>
#include <stdlib.h>
#include <tickwell/diagnose.h>
#include <tickwell/embed.h>
#include <tickwell/replay.h>
#include <time.h>

enum { ENTITIES = 10000, STEPS = 8, ROUNDS = 151 };

typedef struct {
    float x, y;
} Position, Velocity, Wind;

TW_TYPE(Position, x, y);
TW_TYPE(Velocity, x, y);
TW_TYPE(Wind, x, y);

static void move(tw_context *tw, const tw_batch *batch)
{
    const Wind wind = *tw_singleton(tw, Wind);
    const Velocity *velocities = tw_read(batch, Velocity);
    Position *positions = tw_write(batch, Position);

    for (size_t i = 0; i < batch->count; i++) {
        positions[i].x += (velocities[i].x + wind.x) * batch->dt;
        positions[i].y += (velocities[i].y + wind.y) * batch->dt;
    }
}

static double microseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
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

int main(int count, char **arguments TW_UNUSED)
{
    tw_world *world = tw_world_new(NULL);
    tw_context *tw = tw_world_context(world);
    double forwards[ROUNDS];
    double again[ROUNDS];

    tw_component(tw, Position);
    tw_component(tw, Velocity);
    tw_component_with(tw, Wind, TW_SINGLETON);
    tw_system(tw, "move", TW_FIXED, "mut Position, Velocity", move);
    tw_keep_steps(tw, STEPS);
    if (count > 1 && (tw_diagnose(tw, TW_KEEP_CHECKSUMS) || tw_keep_recording(tw)))
        return 1;
    for (int i = 0; i < ENTITIES; i++)
        tw_spawn_with(tw, tw_default(Position), tw_value(Velocity, &(Velocity){(float)i, 1}));
    tw_world_start(world);
    for (int round = 0; round < ROUNDS; round++) {
        const uint64_t first = tw_step_number(tw);
        const double began = microseconds();

        for (int step = 0; step < STEPS; step++)
            tw_world_step(world);
        forwards[round] = microseconds() - began;

        const uint64_t predicted = tw_checksum(tw);
        const double corrected = microseconds();
        const tw_status status =
            tw_input_at(tw, first, tw_global(tw), Wind, &(Wind){0, (float)round + 1});
        again[round] = microseconds() - corrected;
        if (status || tw_step_number(tw) != first + STEPS || tw_checksum(tw) == predicted)
            return 1;
    }
    printf("%.0f %.0f\n", median(forwards), median(again));
    tw_world_free(world);
    return 0;
}
