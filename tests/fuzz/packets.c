/* A match in memory. The input is a list of orders, each a byte for its kind and one for its size:
 * to tick, to forge a packet, or to damage the next. */
#include "fuzz/harness.h"
#include "net/pair.h"

#include <string.h>

enum { MOST_TICKS = 80 };
enum {
    TICK,
    FORGE_TO_LISTENER,
    FORGE_TO_JOINER,
    FORGE_AS_STRANGER,
    DAMAGE_TO_LISTENER,
    DAMAGE_TO_JOINER,
    ORDERS
};

static tw_world *start_peer(enum side side)
{
    tw_world *world = pair_new_peer(side, &checked_options);

    tw_world_set(world, "net", "desync_folder", "absent"); /* a sync would take most of the time */
    require(tw_world_start(world) == TW_OK, "a peer starts", tw_error(tw_world_context(world)));
    return world;
}

static void tick(tw_world *const peers[SIDES], int count, int *ticks)
{
    for (; count > 0 && *ticks < MOST_TICKS; count--, ++*ticks)
        pair_tick(peers, 1.0 / 60);
}

void fuzz_packets(char *bytes, size_t size)
{
    tw_world *const peers[SIDES] = {start_peer(LISTENER), start_peer(JOINER)};
    tw_context *listener = tw_world_context(peers[LISTENER]);
    struct parser orders = {(const uint8_t *)bytes, size, false};
    bool is_fair = true;
    int ticks = 0;

    pair_deliver(LISTENER, ARRIVAL_OPEN, 1, NULL, 0);
    for (const uint8_t *order; (order = get_bytes(&orders, 2));) {
        const int kind = order[0] % ORDERS;
        const size_t wanted = kind == TICK ? 0 : order[1];
        const size_t length = wanted < orders.left ? wanted : orders.left;
        const uint8_t *body = get_bytes(&orders, length);
        const enum side to =
            kind == FORGE_TO_JOINER || kind == DAMAGE_TO_JOINER ? JOINER : LISTENER;

        is_fair &= kind == TICK;
        if (kind == TICK)
            tick(peers, order[1] % 64 + 1, &ticks);
        else if (kind >= DAMAGE_TO_LISTENER)
            pair_damage(to, body, length);
        else
            pair_deliver(to, ARRIVAL_PACKET, kind == FORGE_AS_STRANGER, body, length);
    }
    tick(peers, 10, &ticks);
    require(tw_running(listener) || strstr(tw_error(listener), "desync at step"),
            "only a desync ends the listener", tw_error(listener));
    require(!is_fair ||
                (tw_running(tw_world_context(peers[JOINER])) && tw_step_number(listener) > 0),
            "a fair match is played", tw_error(tw_world_context(peers[JOINER])));
    pair_free(peers);
}
