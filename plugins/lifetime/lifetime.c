/* Destroys entities when their steps run out. */
#include <tickwell/plugins/lifetime.h>

/* Local entities age with the frames, by the steps that fit into their time. */
typedef struct {
    double left_over; /* of a step */
    int32_t due;      /* in this frame */
} FrameSteps;

TW_OPAQUE_TYPE(FrameSteps);

TW_VECTORIZED static void age_by(tw_context *tw, const tw_batch *batch, int32_t steps)
{
    Lifetime *lifetime = tw_write(batch, Lifetime);
    const size_t count = batch->count;
    uint32_t expired = 0;

    for (size_t i = 0; i < count; i++) {
        lifetime[i].steps = lifetime[i].steps > steps ? lifetime[i].steps - steps : 0;
        expired += lifetime[i].steps == 0;
    }
    for (size_t i = 0; expired > 0; i++) {
        if (lifetime[i].steps == 0) {
            tw_destroy(tw, batch->entities[i]);
            expired--;
        }
    }
}

static void age(tw_context *tw, const tw_batch *batch)
{
    age_by(tw, batch, 1);
}

static void count_steps(tw_context *tw, const tw_batch *frame)
{
    const double rounding = 1e-6; /* of a dt that is meant to be one step */
    FrameSteps *steps = tw_state(tw, FrameSteps);
    const double time = steps->left_over + (double)frame->dt / tw_fixed_dt(tw);

    if (tw_run_mode(tw) == TW_MODE_RESIMULATION)
        return;
    steps->due = time < INT32_MAX - 1 ? (int32_t)(time + rounding) : INT32_MAX;
    steps->left_over = time < INT32_MAX - 1 && time > steps->due ? time - steps->due : 0;
}

static void age_local(tw_context *tw, const tw_batch *batch)
{
    age_by(tw, batch, tw_state(tw, FrameSteps)->due);
}

static tw_status lifetime_init(tw_context *tw)
{
    tw_component(tw, Lifetime);
    tw_register_system(tw,
                       TW_DESC(tw_system_desc, .name = "age_local", .phase = TW_UPDATE,
                               .query = "tw_local, mut Lifetime", .required = "tw_local, Lifetime",
                               .begin = count_steps, .run = age_local));
    return tw_register_system(tw, TW_DESC(tw_system_desc, .name = "age", .query = "mut Lifetime",
                                          .run = age, .flags = TW_OWN_ROWS));
}

TW_PLUGIN("lifetime", "1.1", FrameSteps, lifetime_init, NULL);
