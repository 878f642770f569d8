/* The plugin: its service, its place in the tick, and playing alone. */
#include "match.h"

typedef struct tw_net_state {
    struct players players;
    struct input_type type;
    struct record local; /* what the game last sent */
    struct settings settings;
    struct match *match; /* null while playing alone */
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

static int32_t local_player(tw_context *tw, const tw_net *net)
{
    const tw_net_state *state = state_of(tw, net);

    if (state->match)
        return state->match->player;
    return state->settings.is_match ? TW_NO_PLAYER : 0;
}

static const tw_net_figures *figures(tw_context *tw, const tw_net *net)
{
    const struct match *match = state_of(tw, net)->match;

    return match ? &match->figures : NULL;
}

static void apply_input(tw_context *tw, const tw_events *events)
{
    tw_net_state *state = tw_state(tw, tw_net_state);

    players_apply(tw, &state->players, &state->type, events->payloads);
}

/* A snapshot of a match may have other players, who leave. */
static void feed_alone(tw_context *tw, const tw_net_state *state)
{
    const struct input_type *type = &state->type;

    for (int player = 0; player < TW_MAX_PLAYERS; player++) {
        const struct record present = players_record(&state->players, type, player);
        const struct record *next = player == 0 ? &state->local : &type->absent;

        if (!record_equal(type, &present, next))
            record_queue(tw, type, next, player, tw_step_number(tw));
    }
}

static void begin_tick(tw_context *tw, const tw_events *events TW_UNUSED)
{
    const tw_net_state *state = tw_state(tw, tw_net_state);

    if (state->match && tw_run_mode(tw) == TW_MODE_RUN)
        match_begin_tick(state->match);
}

static void begin_step(tw_context *tw, const tw_events *events TW_UNUSED)
{
    const tw_net_state *state = tw_state(tw, tw_net_state);

    if (tw_run_mode(tw) != TW_MODE_RUN)
        return;
    if (state->match)
        match_begin_step(state->match);
    else
        feed_alone(tw, state);
}

static void end_tick(tw_context *tw, const tw_events *events TW_UNUSED)
{
    const tw_net_state *state = tw_state(tw, tw_net_state);

    if (tw_run_mode(tw) != TW_MODE_RUN)
        return;
    if (state->match)
        match_end_tick(state->match);
    else if (tw_step_number(tw) >= state->settings.stop_at)
        tw_quit(tw);
}

static void subscribe(tw_context *tw, const char *event, tw_event_fn *handler)
{
    const tw_subscriber_desc *desc =
        TW_DESC(tw_subscriber_desc, .event = event, .handler = handler, .name = "play");

    tw_gather(tw, tw_state(tw, tw_net_state)->subscriptions, tw_register_subscriber(tw, desc));
}

/* Only now have the games named their type. */
static void get_ready(tw_context *tw, const tw_events *events TW_UNUSED)
{
    tw_net_state *state = tw_state(tw, tw_net_state);

    find_input_type(tw, state);
    if (!state->type.event) {
        if (state->settings.is_match)
            tw_fail(tw, "there is nothing to play: no plugin has called tw_net_use");
        return;
    }
    subscribe(tw, INPUT_EVENT, apply_input);
    subscribe(tw, TW_VARIABLE_UPDATE_STARTED, begin_tick);
    subscribe(tw, TW_FIXED_UPDATE_STARTED, begin_step);
    subscribe(tw, TW_VARIABLE_UPDATE_COMPLETED, end_tick);
    if (state->settings.is_match)
        state->match =
            match_open(tw, &state->settings, &state->type, &state->players, &state->local);
    else if (tw_run_mode(tw) == TW_MODE_RUN)
        tw_hold_clock(tw, state->settings.stop_at);
}

static tw_status init(tw_context *tw)
{
    static const tw_net service = {name_input, send_input,   read_input,
                                   is_playing, local_player, figures};
    tw_net_state *state = tw_state(tw, tw_net_state);

    state->settings = settings_read(tw);
    tw_event(tw, tw_player_joined);
    tw_event(tw, tw_player_left);
    state->subscriptions = tw_group(tw);
    subscribe(tw, TW_READY, get_ready);
    return tw_offer(tw, TW_NET_SERVICE, TW_NET_VERSION, &service);
}

static void shut_down(tw_context *tw)
{
    tw_net_state *state = tw_state(tw, tw_net_state);

    tw_dispose(tw, state->subscriptions);
    match_close(state->match);
    state->match = NULL;
}

TW_PLUGIN("net", "1.1", tw_net_state, init, shut_down);
