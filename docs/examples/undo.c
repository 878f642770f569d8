/* How do I go back to an earlier moment? Take a snapshot, and restore it later. Asked for during a
 * tick, both happen when the tick ends.
 *
 * Prints:
 *     counted 1
 *     counted 2
 *     counted 2 */
#include <tickwell.h>

typedef struct {
    int count;
    tw_snapshot *saved;
} State;
TW_TYPE(State, count); /* only listed fields are part of the world, and go back with it */

static void count(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    State *state = tw_state(tw, State);

    tw_log(tw, TW_INFO, "counted %d", ++state->count);
    if (state->count == 1)
        tw_take_snapshot(tw, state->saved, 0);
    else
        tw_restore_snapshot(tw, state->saved, 0);
}

static tw_status init(tw_context *tw)
{
    State *state = tw_state(tw, State);

    state->saved = tw_snapshot_new(tw);
    return state->saved ? tw_system(tw, "count", TW_FIXED, NULL, count) : TW_NO_MEMORY;
}

TW_PLUGIN("undo", "1.0", State, init, NULL);
