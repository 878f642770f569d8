/* The service of the `net` plugin: the players of a game, at one machine or at several. Since 1.1.
 *
 * A game names its input type, sends the local player's value in an `input` system, and reads every
 * player's in its `fixed` systems. Played alone, it has player 0, who joins in the first step. In a
 * match, every peer runs the whole world, and `net` owns the clock: a pause or a time scale is
 * ignored. The game's code is the same for both. */
#ifndef TICKWELL_PLUGINS_NET_H
#define TICKWELL_PLUGINS_NET_H

#include <tickwell.h>

/* The name and version to give tw_use. */
#define TW_NET_SERVICE "tw_net"
#define TW_NET_VERSION 1

enum {
    TW_MAX_PLAYERS = 8, /* they are numbered from 0 */
    TW_NO_PLAYER = -1,
    TW_MAX_INPUT_BYTES = 64
};

/* The payload of the two events below. */
typedef struct tw_player {
    int32_t number;
} tw_player;

TW_TYPE(tw_player, number);

/* Emitted at the start of a step, before its `fixed` systems, and at the same step on every peer.
 * Players who join together do so in order of number. The number of one who has left is given to
 * the next who joins: `tw_on(tw, tw_player_joined, add_ship);` */
TW_EVENT(tw_player_joined, "net.player_joined", tw_player);
TW_EVENT(tw_player_left, "net.player_left", tw_player);

/* How a match has gone so far. Only `net` makes these, and may add fields at the end. */
typedef struct tw_net_figures {
    double round_trip;  /* in seconds, to the listener; there, the longest to any peer */
    uint64_t confirmed; /* the steps done that no rollback can reach */
    uint64_t rollbacks;
    uint64_t steps_rerun;
    uint64_t waits;          /* how often the clock has stopped for another peer */
    double waited;           /* in seconds */
    double bytes_per_second; /* sent to all peers together, with the headers of IP and UDP */
} tw_net_figures;

/* Use it through the macros below. */
typedef struct tw_net tw_net;
struct tw_net {
    void (*name_input)(tw_context *tw, const tw_net *net, const tw_type *type);
    void (*send)(tw_context *tw, const tw_net *net, const tw_type *type, const void *value);
    const void *(*input)(tw_context *tw, const tw_net *net, int32_t player, const tw_type *type);
    bool (*is_playing)(tw_context *tw, const tw_net *net, int32_t player);
    int32_t (*local_player)(tw_context *tw, const tw_net *net);
    const tw_net_figures *(*figures)(tw_context *tw, const tw_net *net);
};

/* What tw_net_use stands for. */
static inline const tw_net *tw_net_use_type(tw_context *tw, const tw_type *type)
{
    const tw_net *net = tw_use(tw, TW_NET_SERVICE, TW_NET_VERSION, tw_net);

    if (net)
        net->name_input(tw, net, type);
    return net;
}

/* In the init of a plugin that needs "net": names the game's input type, and returns the service,
 * to keep in unlisted state. T is a type of TW_TYPE, of at most TW_MAX_INPUT_BYTES and with no
 * entity field; only its listed fields travel. Plugins that share it must agree on its layout. A
 * failure fails the load. */
#define tw_net_use(tw, T) tw_net_use_type(tw, TW_TYPE_OF(T))

/* In an `input` system: sets the local player's input, which holds until it is set again. The last
 * value before a step is the one that counts. A server without a player ignores it. */
#define tw_net_send(tw, net, T, ...) \
    (net)->send(tw, net, TW_TYPE_OF(T), TW_CHECKED_(T, __VA_ARGS__))

/* A player's input for this step, which lasts until the next. It is never null: one who is not
 * playing, or has sent nothing yet, has T's defaults. Another peer sends whatever bits it likes, so
 * clamp a number before trusting it; floats are always finite. From any callback or job. */
#define tw_net_input(tw, net, player, T) \
    TW_CAST(const tw_c_##T *, (net)->input(tw, net, player, TW_TYPE_OF(T)))

/* Whether that player has joined and not left. From any callback or job. */
#define tw_net_is_playing(tw, net, player) (net)->is_playing(tw, net, player)

/* The player at this machine; TW_NO_PLAYER on a server without one, and until a peer is admitted.
 * It differs between peers, so it is for `input` and `render` systems and local entities. The
 * simulation must not depend on it. */
#define tw_net_local_player(tw, net) (net)->local_player(tw, net)

/* For display, like the local player. They last for this tick. Null unless a match is being played.
 */
#define tw_net_figures_of(tw, net) (net)->figures(tw, net)

#endif
