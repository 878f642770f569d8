/* The plugin: its service, and playing alone. */
#include "players.h"

typedef struct tw_net_state {
    struct players players;
    struct input_type type;
    struct record local; /* what the game last sent */
    tw_subscription subscriptions;
} tw_net_state;

TW_TYPE(tw_net_state, players.playing, players.inputs);

static tw_net_state *state_of(tw_context *tw, const tw_net *net)
{
    return tw_provider_state(tw, net, tw_net_state);
}

static void find_input_type(tw_context *tw, tw_net_state *state)
{
    state->type = input_type_find(tw);
    if (state->type.event)
        state->local = record_make(&state->type, NULL, true);
}

static void name_input(tw_context *tw, const tw_net *net, const tw_type *type)
{
    input_type_register(tw, type);
    find_input_type(tw, state_of(tw, net));
}

static bool is_input_type(tw_context *tw, const tw_net_state *state, const tw_type *type)
{
    if (state->type.event && type->bytes == state->type.bytes &&
        type->field_count + 2 == state->type.event->field_count)
        return true;
    tw_fail(tw, "\"%s\" is not the type that was given to tw_net_use", type->name);
    return false;
}

static void send_input(tw_context *tw, const tw_net *net, const tw_type *type, const void *value)
{
    tw_net_state *state = state_of(tw, net);

    if (is_input_type(tw, state, type))
        state->local = record_make(&state->type, value, true);
}

static bool is_playing(tw_context *tw, const tw_net *net, int32_t player)
{
    return player >= 0 && player < TW_MAX_PLAYERS && state_of(tw, net)->players.playing[player];
}

static const void *read_input(tw_context *tw, const tw_net *net, int32_t player,
                              const tw_type *type)
{
    const tw_net_state *state = state_of(tw, net);

    if (is_input_type(tw, state, type) && is_playing(tw, net, player))
        return &state->players.inputs[(size_t)player * TW_MAX_INPUT_BYTES];
    return state->type.absent.bytes;
}

static int32_t local_player(tw_context *tw TW_UNUSED, const tw_net *net TW_UNUSED)
{
    return 0;
}

static void apply_input(tw_context *tw, const tw_events *events)
{
    tw_net_state *state = tw_state(tw, tw_net_state);

    players_apply(tw, &state->players, &state->type, events->payloads);
}

/* A snapshot of a match may have other players, who leave. */
static void begin_step(tw_context *tw, const tw_events *events TW_UNUSED)
{
    const tw_net_state *state = tw_state(tw, tw_net_state);
    const struct input_type *type = &state->type;

    for (int player = 0; tw_run_mode(tw) == TW_MODE_RUN && player < TW_MAX_PLAYERS; player++) {
        const struct record present = players_record(&state->players, type, player);
        const struct record next =
            record_addressed(type, player == 0 ? &state->local : &type->absent, player);

        if (!record_equal(type, &present, &next) &&
            tw_input_event_type(tw, tw_null(), type->event, next.bytes) != TW_OK)
            tw_fail(tw, "no room for the player's input");
    }
}

/* Only now have the games named their type. */
static void get_ready(tw_context *tw, const tw_events *events TW_UNUSED)
{
    tw_net_state *state = tw_state(tw, tw_net_state);

    find_input_type(tw, state);
    if (!state->type.event)
        return;
    tw_gather(tw, state->subscriptions, tw_subscribe(tw, INPUT_EVENT, apply_input));
    tw_gather(tw, state->subscriptions, tw_subscribe(tw, TW_FIXED_UPDATE_STARTED, begin_step));
}

static tw_status init(tw_context *tw)
{
    static const tw_net service = {name_input, send_input, read_input, is_playing, local_player};
    tw_net_state *state = tw_state(tw, tw_net_state);

    tw_event(tw, tw_player_joined);
    tw_event(tw, tw_player_left);
    state->subscriptions = tw_group(tw);
    tw_gather(tw, state->subscriptions, tw_subscribe(tw, TW_READY, get_ready));
    return tw_offer(tw, TW_NET_SERVICE, TW_NET_VERSION, &service);
}

static void shut_down(tw_context *tw)
{
    tw_dispose(tw, tw_state(tw, tw_net_state)->subscriptions);
}

TW_PLUGIN("net", "1.1", tw_net_state, init, shut_down);
