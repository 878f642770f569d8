/* A listener and a joiner of the net plugin, on a transport in memory. The input is a list of
 * orders, each a byte for its kind and one for its size: to tick, to forge a packet, or to damage
 * the next. */
#include "fuzz/harness.h"

#define tickwell_plugin net_plugin
#include "../../plugins/net/net.c" /* NOLINT(bugprone-suspicious-include) */
#undef tickwell_plugin

#include <string.h>

enum { LISTENER, JOINER, MOST_QUEUED = 64, MOST_TICKS = 80 };
enum {
    TICK,
    FORGE_TO_LISTENER,
    FORGE_TO_JOINER,
    FORGE_AS_STRANGER,
    DAMAGE_TO_LISTENER,
    DAMAGE_TO_JOINER,
    ORDERS
};

struct transport {
    struct {
        enum arrival_kind kind;
        int link;
        struct packet packet;
    } queue[MOST_QUEUED];
    size_t count;
    size_t taken;
    struct parser damage; /* pairs of a place and the bits to flip there */
};

static struct transport ends[2];
static double seconds;

static void deliver(struct transport *end, enum arrival_kind kind, int link, const uint8_t *bytes,
                    size_t size)
{
    if (end->count == MOST_QUEUED)
        return;

    struct packet *packet = &end->queue[end->count].packet;
    end->queue[end->count].kind = kind;
    end->queue[end->count++].link = link;
    packet_free(packet); /* so that it has no spare room to hide a read past its end */
    put_bytes(packet, bytes, size);
    for (const uint8_t *pair; size && (pair = get_bytes(&end->damage, 2));)
        packet->bytes[pair[0] % size] ^= pair[1];
}

bool transport_is_available(void)
{
    return true;
}

struct transport *transport_open(struct endpoint *endpoint, double timeout TW_UNUSED,
                                 const char **reason TW_UNUSED)
{
    struct transport *end = &ends[endpoint->listens ? LISTENER : JOINER];

    deliver(end, ARRIVAL_OPEN, 0, NULL, 0);
    return end;
}

void transport_close(struct transport *transport TW_UNUSED)
{
}

struct arrival transport_receive(struct transport *transport, uint32_t wait_milliseconds TW_UNUSED)
{
    if (transport->taken == transport->count) {
        transport->taken = transport->count = 0;
        return (struct arrival){0};
    }

    const size_t at = transport->taken++;
    const struct packet *packet = &transport->queue[at].packet;
    return (struct arrival){
        transport->queue[at].kind, transport->queue[at].link, {packet->bytes, packet->size, false}};
}

bool transport_send(struct transport *transport, int link, const struct packet *packet,
                    bool reliable TW_UNUSED)
{
    if (link == 0)
        deliver(&ends[transport == ends], ARRIVAL_PACKET, 0, packet->bytes, packet->size);
    return true;
}

void transport_flush(struct transport *transport TW_UNUSED)
{
}

void transport_hang_up(struct transport *transport TW_UNUSED, int link TW_UNUSED)
{
}

void transport_name(const struct transport *transport TW_UNUSED, int link TW_UNUSED,
                    char name[NAME_SIZE])
{
    *name = '\0';
}

double transport_round_trip(const struct transport *transport TW_UNUSED, int link TW_UNUSED)
{
    return 0.03;
}

double transport_time(const struct transport *transport TW_UNUSED)
{
    return seconds;
}

uint64_t transport_bytes_sent(const struct transport *transport TW_UNUSED)
{
    return 0;
}

typedef struct {
    float turn;
    bool fire;
    char word[6];
} Stick;

typedef struct {
    double sum;
    const tw_net *net;
} Game;

TW_TYPE(Stick, turn, fire, word);
TW_TYPE(Game, sum);

static void steer(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    const uint64_t phase = tw_step_number(tw) / 3;

    tw_net_send(tw, tw_state(tw, Game)->net, Stick, &(Stick){(float)phase, phase % 2, "go"});
}

static void play(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    Game *game = tw_state(tw, Game);

    for (int player = 0; player < TW_MAX_PLAYERS; player++) {
        const Stick *stick = tw_net_input(tw, game->net, player, Stick);

        require(__builtin_isfinite(stick->turn), "an input's floats are finite", "");
        game->sum += stick->fire ? stick->turn : 1;
    }
}

static tw_status init_game(tw_context *tw)
{
    tw_state(tw, Game)->net = tw_net_use(tw, Stick);
    tw_system(tw, "steer", TW_INPUT, NULL, steer);
    return tw_system(tw, "play", TW_FIXED, NULL, play);
}

static tw_world *new_peer(const char *key)
{
    tw_world *world = tw_world_new(&checked_options);

    tw_world_add_plugin(world, &net_plugin);
    tw_world_add_plugin(world, TW_DESC(tw_plugin_desc, .sdk_version = TW_SDK_VERSION,
                                       .name = "game", .version = "1", .state = TW_TYPE_OF(Game),
                                       .init = init_game, .needs = "net"));
    tw_world_set(world, "net", key, "memory:1");
    tw_world_set(world, "net", "timeout", "0.5");
    tw_world_set(world, "net", "desync_folder", "absent"); /* a sync would take most of the time */
    require(tw_world_start(world) == TW_OK, "a peer starts", tw_error(tw_world_context(world)));
    return world;
}

static void tick(tw_world *const peers[2], int count, int *ticks)
{
    for (; count > 0 && *ticks < MOST_TICKS; count--, ++*ticks) {
        seconds += 1.0 / 60;
        tw_world_step(peers[LISTENER]);
        tw_world_step(peers[JOINER]);
    }
}

void fuzz_packets(char *bytes, size_t size)
{
    tw_world *const peers[2] = {new_peer("listen"), new_peer("connect")};
    tw_context *listener = tw_world_context(peers[LISTENER]);
    struct parser orders = {(const uint8_t *)bytes, size, false};
    bool is_fair = true;
    int ticks = 0;

    deliver(&ends[LISTENER], ARRIVAL_OPEN, 1, NULL, 0);
    for (const uint8_t *order; (order = get_bytes(&orders, 2));) {
        const int kind = order[0] % ORDERS;
        const size_t length = kind == TICK ? 0 : earlier(order[1], orders.left);
        const uint8_t *body = get_bytes(&orders, length);
        struct transport *end = &ends[kind == FORGE_TO_JOINER || kind == DAMAGE_TO_JOINER];

        is_fair &= kind == TICK;
        if (kind == TICK)
            tick(peers, order[1] % 64 + 1, &ticks);
        else if (kind >= DAMAGE_TO_LISTENER)
            end->damage = (struct parser){body, length, false};
        else
            deliver(end, ARRIVAL_PACKET, kind == FORGE_AS_STRANGER, body, length);
    }
    tick(peers, 10, &ticks);
    require(tw_running(listener) || strstr(tw_error(listener), "desync at step"),
            "only a desync ends the listener", tw_error(listener));
    require(!is_fair ||
                (tw_running(tw_world_context(peers[JOINER])) && tw_step_number(listener) > 0),
            "a fair match is played", tw_error(tw_world_context(peers[JOINER])));
    for (int side = LISTENER; side <= JOINER; side++) {
        tw_world_free(peers[side]);
        for (size_t i = 0; i < MOST_QUEUED; i++)
            packet_free(&ends[side].queue[i].packet);
        ends[side] = (struct transport){0};
    }
    seconds = 0;
}
