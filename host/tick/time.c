/* Reading and controlling the clock. */
#include "tick/state.h"

#include <math.h>

static struct clock *clock_of(const tw_context *tw)
{
    return &tw->world->ticking->clock;
}

uint64_t tw_tick_number(tw_context *tw)
{
    return clock_of(tw)->ticks;
}

uint64_t tw_step_number(tw_context *tw)
{
    return clock_of(tw)->steps;
}

double tw_fixed_dt(tw_context *tw)
{
    return 1 / tw->world->options.fixed_rate;
}

double tw_dropped_time(tw_context *tw)
{
    return clock_of(tw)->dropped;
}

static bool may_control(tw_context *tw, const char *call)
{
    return calls_allow(context_calls(tw), IN_JOB, call) && !context_is_shut_out(tw);
}

void tw_pause(tw_context *tw, bool paused)
{
    if (!may_control(tw, __func__))
        return;
    clock_of(tw)->paused = paused;
    if (!paused)
        clock_of(tw)->single_steps = 0;
}

bool tw_paused(tw_context *tw)
{
    return clock_of(tw)->paused;
}

void tw_single_step(tw_context *tw)
{
    struct clock *clock = clock_of(tw);

    if (may_control(tw, __func__) && clock->paused && clock->single_steps < UINT32_MAX)
        clock->single_steps++;
}

void tw_set_time_scale(tw_context *tw, double scale)
{
    if (!isfinite(scale) || scale < 0)
        calls_misuse(context_calls(tw), __func__, "the scale must be finite and not negative");
    else if (may_control(tw, __func__))
        clock_of(tw)->scale = scale;
}

double tw_time_scale(tw_context *tw)
{
    return clock_of(tw)->scale;
}

void holds_set(tw_context *tw, uint64_t step)
{
    const tw_world *world = tw->world;

    tw->hold = step + 1;
    world->ticking->held_at = UINT64_MAX;
    for (size_t owner = 0; owner < world->contexts.count; owner++) {
        const uint64_t held_at = world->contexts.items[owner]->hold - 1;

        if (held_at < world->ticking->held_at)
            world->ticking->held_at = held_at;
    }
}

void tw_hold_clock(tw_context *tw, uint64_t step)
{
    if (calls_allow(context_calls(tw), IN_JOB, __func__))
        holds_set(tw, step);
}

bool tw_running(tw_context *tw)
{
    const tw_world *world = tw->world;

    return world->stage == STAGE_RUNNING && !world->quit && !world_status(world);
}

tw_mode tw_run_mode(tw_context *tw)
{
    return tw->world->ticking->mode;
}
