/* A plugin for the kept 1.1 headers, which uses the service of `net`. It never changes. */
#include <tickwell/plugins/net.h>

typedef struct Helm {
    int32_t turn;
} Helm;

typedef struct Ferry {
    int32_t heading, aboard;
    const tw_net *net;
    tw_subscription joins;
} Ferry;

TW_TYPE(Helm, turn);
TW_TYPE(Ferry, heading, aboard);

static void board(tw_context *tw, const tw_events *events)
{
    tw_state(tw, Ferry)->aboard |= 1 << tw_payload(events, tw_player)->number;
}

static void steer(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    const tw_net *net = tw_state(tw, Ferry)->net;

    if (tw_net_local_player(tw, net) == 0 && !tw_net_figures_of(tw, net))
        tw_net_send(tw, net, Helm, &(Helm){3});
}

static void turn(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    Ferry *ferry = tw_state(tw, Ferry);

    for (int32_t player = 0; player < TW_MAX_PLAYERS; player++) {
        if (tw_net_is_playing(tw, ferry->net, player))
            ferry->heading += tw_net_input(tw, ferry->net, player, Helm)->turn;
    }
}

static tw_status init(tw_context *tw)
{
    Ferry *ferry = tw_state(tw, Ferry);

    ferry->net = tw_net_use(tw, Helm);
    ferry->joins = tw_on(tw, tw_player_joined, board);
    tw_system(tw, "steer", TW_INPUT, NULL, steer);
    return tw_system(tw, "turn", TW_FIXED, NULL, turn);
}

static void finish(tw_context *tw)
{
    const Ferry *ferry = tw_state(tw, Ferry);

    tw_log(tw, TW_INFO, "players %d, heading %d", (int)ferry->aboard, (int)ferry->heading);
    tw_dispose(tw, ferry->joins);
}

TW_PLUGIN_NEEDS("ferry", "1.1", Ferry, init, finish, "net");
