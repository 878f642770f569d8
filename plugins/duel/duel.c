/* A space duel among asteroids, against the computer or over a network. */
#include "duel.h"

/* The only system that knows of keys, or of which player sits at this machine. */
static void read_controls(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    const Duel *duel = tw_state(tw, Duel);
    Helm helm = {
        .turn = (int8_t)(100 * (tw_action(tw, "right").amount - tw_action(tw, "left").amount)),
        .thrust = tw_action(tw, "thrust").down,
        .fire = tw_action(tw, "fire").down,
        .launch = tw_action(tw, "launch").down,
        .start = tw_action(tw, "start").down,
        .pause = tw_action(tw, "pause").down,
    };

    if (duel->bot) {
        const tw_entity ship = ship_of(tw, tw_net_local_player(tw, duel->net));

        if (tw_alive(tw, ship))
            helm = autopilot(tw, ship);
        helm.start = tw_has(tw, tw_global(tw), Menu);
    }
    tw_net_send(tw, duel->net, Helm, &helm);
    if (tw_action(tw, "quit").down)
        tw_quit(tw);
}

static tw_status duel_init(tw_context *tw)
{
    Duel *duel = tw_state(tw, Duel);

    tw_component_with(tw, Match, TW_SINGLETON);
    tw_component(tw, Body);
    tw_component(tw, Shot);
    tw_component(tw, Rock);
    tw_component(tw, Blast);
    tw_index(tw, Ship, player);
    tw_link(tw, Target, who, TW_LINK_REMOVE); /* a missile whose target dies flies straight on */
    tw_partition(tw, "Menu, Playing, Paused");

    duel->bot = tw_config_boolean(tw, "bot", false);
    tw_config_local(tw, "bot");
    duel->net = tw_net_use(tw, Helm);
    duel->spatial = tw_use(tw, SPATIAL_SERVICE, SPATIAL_VERSION, spatial_service);
    if (!duel->net || !duel->spatial)
        return TW_FAILED;
    duel->bodies = duel->spatial->open_wrapped(tw, duel->spatial, "Body", 6);
    duel->ships = duel->spatial->open_wrapped(tw, duel->spatial, "Ship", 16);
    duel->rocks = tw_query_new(tw, "Rock");

    tw_bind(tw, "left", "left, a, pad left, pad left stick left");
    tw_bind(tw, "right", "right, d, pad right, pad left stick right");
    tw_bind(tw, "thrust", "up, w, pad right trigger");
    tw_bind(tw, "fire", "space, pad a");
    tw_bind(tw, "launch", "down, s, pad b");
    tw_bind(tw, "start", "return, pad start");
    tw_bind(tw, "pause", "p, pad back");
    tw_bind(tw, "quit", "escape");

    add_screens(tw);
    add_ships(tw);
    add_combat(tw);
    return tw_system(tw, "controls", TW_INPUT, NULL, read_controls);
}

static void duel_shutdown(tw_context *tw)
{
    const Duel *duel = tw_state(tw, Duel);

    duel->spatial->close(tw, duel->spatial, duel->bodies);
    duel->spatial->close(tw, duel->spatial, duel->ships);
}

TW_PLUGIN_NEEDS("duel", "1.1", Duel, duel_init, duel_shutdown, "net, spatial");
