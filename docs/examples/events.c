/* How do I tell other plugins that something happened? Post an event. Its subscribers get it when
 * the step's systems have run.
 *
 * Prints:
 *     the clock strikes 1
 *     the clock strikes 2
 *     the clock strikes 3 */
#include <tickwell.h>

typedef struct {
    int hour;
} Chime;
TW_TYPE(Chime, hour);

typedef struct {
    tw_subscription subscription;
} State;
TW_OPAQUE_TYPE(State);

static void strike(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_post(tw, Chime, &(Chime){(int)tw_step_number(tw) + 1});
}

static void hear(tw_context *tw, const tw_events *events)
{
    tw_log(tw, TW_INFO, "the clock strikes %d", tw_payload(events, Chime)->hour);
}

static tw_status init(tw_context *tw)
{
    tw_event(tw, Chime);
    tw_state(tw, State)->subscription = tw_on(tw, Chime, hear);
    return tw_system(tw, "strike", TW_FIXED, NULL, strike);
}

static void shut_down(tw_context *tw)
{
    tw_dispose(tw, tw_state(tw, State)->subscription);
}

TW_PLUGIN("events", "1.0", State, init, shut_down);
