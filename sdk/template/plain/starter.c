/* Drops balls, and counts their bounces. */
#include "starter.h"

#include <inttypes.h>

typedef struct {
    uint64_t bounces;
    float gravity;
    tw_subscription on_bounce;
} State;

TW_TYPE(State, bounces); /* listed fields are saved and survive a reload; init sets the others */

static void fall(tw_context *tw, const tw_batch *batch)
{
    Ball *ball = tw_write(batch, Ball);
    const float gravity = tw_state(tw, State)->gravity;

    for (size_t i = 0; i < batch->count; i++) {
        ball[i].height += (ball[i].speed - gravity * batch->dt / 2) * batch->dt;
        ball[i].speed -= gravity * batch->dt;
    }
}

static void bounce(tw_context *tw, const tw_batch *batch)
{
    Ball *ball = tw_write(batch, Ball);

    for (size_t i = 0; i < batch->count; i++) {
        if (ball[i].height < 0 && ball[i].speed < 0) {
            ball[i].speed = -ball[i].speed;
            tw_post_to(tw, batch->entities[i], Bounce, &(Bounce){ball[i].speed});
        }
    }
}

static void count_bounce(tw_context *tw, const tw_events *events)
{
    State *state = tw_state(tw, State);

    state->bounces++;
    tw_log(tw, TW_INFO, "bounce %" PRIu64 " at %.1f m/s", state->bounces,
           tw_payload(events, Bounce)->speed);
}

static tw_status init(tw_context *tw)
{
    State *state = tw_state(tw, State);

    state->gravity = (float)tw_config_number(tw, "gravity", 9.8);
    tw_component(tw, Ball);
    tw_event(tw, Bounce);
    tw_system(tw, "fall", TW_FIXED, "mut Ball", fall);
    tw_system(tw, "bounce", TW_FIXED, "mut Ball", bounce);
    state->on_bounce = tw_on(tw, Bounce, count_bounce);
    return TW_OK; /* a registration that failed above fails the load all the same */
}

static void shut_down(tw_context *tw)
{
    tw_dispose(tw, tw_state(tw, State)->on_bounce);
}

TW_PLUGIN("starter", "0.1", State, init, shut_down);
