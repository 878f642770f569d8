#include "net/pair.h"

#define tickwell_plugin net_plugin
#include "../../plugins/net/net.c" /* NOLINT(bugprone-suspicious-include) */
#undef tickwell_plugin

#include <stdlib.h>

enum { MOST_QUEUED = 64 };

struct transport {
    struct {
        enum arrival_kind kind;
        int link;
        struct packet packet;
    } queue[MOST_QUEUED];
    size_t count;
    size_t taken;
    struct parser damage;
};

static struct transport ends[2];
static double seconds;

bool pair_deliver(enum side to, enum arrival_kind kind, int link, const uint8_t *bytes, size_t size)
{
    struct transport *end = &ends[to];

    if (end->count == MOST_QUEUED)
        return true;

    struct packet *packet = &end->queue[end->count].packet;
    packet_free(packet); /* so that it has no spare room to hide a read past its end */
    put_bytes(packet, bytes, size);
    if (packet->failed)
        return false;
    end->queue[end->count].kind = kind;
    end->queue[end->count++].link = link;
    for (const uint8_t *pair; size && (pair = get_bytes(&end->damage, 2));)
        packet->bytes[pair[0] % size] ^= pair[1];
    return true;
}

void pair_damage(enum side to, const uint8_t *pairs, size_t size)
{
    ends[to].damage = (struct parser){pairs, size, false};
}

bool transport_is_available(void)
{
    return true;
}

struct transport *transport_open(struct endpoint *endpoint, double timeout TW_UNUSED,
                                 const char **reason TW_UNUSED)
{
    const enum side side = endpoint->listens ? LISTENER : JOINER;

    pair_deliver(side, ARRIVAL_OPEN, 0, NULL, 0);
    return &ends[side];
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
    const enum side other = transport == &ends[LISTENER] ? JOINER : LISTENER;

    return link != 0 || pair_deliver(other, ARRIVAL_PACKET, 0, packet->bytes, packet->size);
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
    uint64_t stray_at;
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

        if (!__builtin_isfinite(stick->turn))
            abort();
        game->sum += stick->fire ? stick->turn : 1;
    }
    game->sum += tw_step_number(tw) == game->stray_at;
}

static tw_status init_game(tw_context *tw)
{
    tw_state(tw, Game)->net = tw_net_use(tw, Stick);
    tw_state(tw, Game)->stray_at = (uint64_t)tw_config_integer(tw, "stray_at", -1);
    tw_config_local(tw, "stray_at");
    tw_system(tw, "steer", TW_INPUT, NULL, steer);
    return tw_system(tw, "play", TW_FIXED, NULL, play);
}

tw_world *pair_new_peer(enum side side, const tw_world_desc *options)
{
    tw_world *world = tw_world_new(options);

    tw_world_add_plugin(world, &net_plugin);
    tw_world_add_plugin(world, TW_DESC(tw_plugin_desc, .sdk_version = TW_SDK_VERSION,
                                       .name = "game", .version = "1", .state = TW_TYPE_OF(Game),
                                       .init = init_game, .needs = "net"));
    tw_world_set(world, "net", side == LISTENER ? "listen" : "connect", "memory:1");
    tw_world_set(world, "net", "timeout", "0.5");
    return world;
}

void pair_tick(tw_world *const peers[SIDES], double elapsed)
{
    seconds += elapsed;
    for (enum side side = LISTENER; side < SIDES; side++) {
        if (tw_running(tw_world_context(peers[side])))
            tw_world_step(peers[side]);
    }
}

void pair_free(tw_world *const peers[SIDES])
{
    for (enum side side = LISTENER; side < SIDES; side++) {
        tw_world_free(peers[side]);
        for (size_t i = 0; i < MOST_QUEUED; i++)
            packet_free(&ends[side].queue[i].packet);
        ends[side] = (struct transport){0};
    }
    seconds = 0;
}
