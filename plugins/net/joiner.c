/* A peer that connects. It takes the listener's world, keeps its pace, and checks its checksums. */
#include "match.h"

#include <inttypes.h>
#include <math.h>

enum { INPUT_WINDOW = MOST_LAG + MOST_LAG / 2, LOADING_TIMEOUTS = 12 };

enum stage { CONNECTING, GREETING, LOADING, RUNNING, DISPUTING };

struct joiner {
    struct match match;
    enum stage stage;
    double heard_at;
    uint64_t start;
    uint64_t start_checksum;
    uint64_t seat_from;                /* before this step, the seat may be an earlier player's */
    uint64_t received[TW_MAX_PLAYERS]; /* the first step that the listener has not sent */
    uint32_t checksums[HISTORY];       /* the listener's, by steps done */
    uint64_t checksums_received;
    uint64_t verified;
    double lead; /* in steps, over the listener */
    struct pacer pacer;
};

static struct joiner *joiner_of(struct match *match)
{
    return (struct joiner *)match;
}

static void say_hello(struct joiner *joiner)
{
    struct match *match = &joiner->match;

    packet_begin(&match->out, PACKET_HELLO);
    put_number(&match->out, PROTOCOL_VERSION);
    put_number(&match->out, match->settings.stop_at == UINT64_MAX ? 0 : match->settings.stop_at);
    terms_write(match->tw, &match->out);
    match_send(match, 0, true);
    joiner->stage = GREETING;
}

/* The restore follows the tick. */
static void take_welcome(struct joiner *joiner, struct parser *in)
{
    struct match *match = &joiner->match;
    struct settings *settings = &match->settings;

    match->player = (int)get_number(in, 0, TW_MAX_PLAYERS - 1);
    joiner->start = get_number(in, 0, INT64_MAX);
    joiner->seat_from = get_number(in, joiner->start, joiner->start + INPUT_WINDOW);

    const uint64_t input_delay = get_number(in, 0, MOST_INPUT_DELAY);
    const uint64_t max_rollback = get_number(in, 0, MOST_ROLLBACK);
    settings->input_delay = settings->has_input_delay ? settings->input_delay : input_delay;
    settings->max_rollback = settings->has_max_rollback ? settings->max_rollback : max_rollback;
    settings->stop_at = get_number(in, joiner->start, UINT64_MAX);
    joiner->start_checksum = get_number(in, 0, UINT64_MAX);
    joiner->checksums_received = joiner->verified = joiner->start;
    joiner->stage = LOADING;
    if (in->failed)
        return;

    const size_t size = in->left;
    tw_snapshot *snapshot = tw_snapshot_new(match->tw);
    if (!snapshot || tw_snapshot_from_bytes(match->tw, snapshot, get_bytes(in, size), size) ||
        tw_restore_snapshot(match->tw, snapshot, 0))
        tw_fail(match->tw, "cannot take the listener's world: %s", tw_error(match->tw));
    tw_snapshot_free(match->tw, snapshot);
}

static void start_running(tw_context *tw, void *data)
{
    struct joiner *joiner = data;

    if (tw_step_number(tw) != joiner->start || tw_checksum(tw) != joiner->start_checksum) {
        tw_fail(tw, "cannot take the listener's world: it is not the same here after its snapshot");
        return;
    }
    match_start_timeline(&joiner->match);
    for (int player = 0; player < TW_MAX_PLAYERS; player++)
        joiner->received[player] = joiner->start;
    joiner->stage = RUNNING;
    tw_log(tw, TW_INFO, "admitted as player %d, at step %" PRIu64, joiner->match.player,
           joiner->start);
}

/* Small differences are evened out gently; a late joiner hurries. */
static void keep_pace(struct joiner *joiner, uint64_t listeners_step)
{
    const struct match *match = &joiner->match;
    const double under_way = match->figures.round_trip / 2 / tw_fixed_dt(match->tw);
    const double lead = (double)match->now + 0.5 - ((double)listeners_step + under_way);
    double scale = 1;

    joiner->lead += (lead - joiner->lead) * 0.1;
    if (lead < -6) {
        scale = lead < -30 ? 4 : 2;
        joiner->lead = -1;
    } else if (fabs(joiner->lead) > 0.75) {
        scale = 1 - fmax(-0.1, fmin(joiner->lead * 0.03, 0.1));
    }
    tw_set_time_scale(match->tw, scale);
}

static void take_inputs(struct joiner *joiner, struct parser *in)
{
    struct match *match = &joiner->match;
    struct timeline *timeline = &match->timeline;
    const uint64_t limit = match->now + INPUT_WINDOW;
    const uint64_t step = get_number(in, joiner->start, limit);
    const uint64_t from = get_number(in, joiner->start, limit);

    for (int player = 0; player < TW_MAX_PLAYERS; player++)
        joiner->received[player] = later(joiner->received[player],
                                         timeline_read(timeline, player, from, limit, false, in));

    const uint64_t own = timeline->known[match->player];
    const struct record last = timeline_get(timeline, match->player, own - 1);
    match->has_seat |= own > joiner->seat_from && record_is_playing(&timeline->type, &last);
    match->figures.round_trip = transport_round_trip(match->transport, 0);
    if (step > joiner->start)
        keep_pace(joiner, step);
}

static void take_checksums(struct joiner *joiner, struct parser *in)
{
    while (parser_has_more(in) && joiner->checksums_received - joiner->verified < HISTORY)
        joiner->checksums[++joiner->checksums_received % HISTORY] = get_word(in);
}

static void take_desync(struct joiner *joiner, struct parser *in)
{
    const uint64_t done = get_number(in, 1, UINT64_MAX);
    const int player = (int)get_number(in, 0, TW_MAX_PLAYERS - 1);
    const char *names = get_text(in);

    if (parser_is_done(in))
        match_end_in_desync(&joiner->match, done, player, names);
}

static void take_farewell(const struct joiner *joiner, struct parser *in)
{
    const char *reason = get_text(in);

    if (parser_is_done(in))
        tw_fail(joiner->match.tw, "%s by the listener: %s",
                joiner->stage < LOADING ? "refused" : "dropped", reason);
}

static void take_packet(struct joiner *joiner, struct parser *in)
{
    const uint64_t kind = get_number(in, 0, UINT8_MAX);

    if (kind == PACKET_FAREWELL)
        take_farewell(joiner, in);
    else if (kind == PACKET_WELCOME && joiner->stage == GREETING)
        take_welcome(joiner, in);
    else if (kind == PACKET_INPUTS && joiner->stage >= RUNNING)
        take_inputs(joiner, in);
    else if (kind == PACKET_CHECKSUMS && joiner->stage >= LOADING)
        take_checksums(joiner, in);
    else if (kind == PACKET_DESYNC && joiner->stage >= LOADING)
        take_desync(joiner, in);
    else
        in->failed = true;
    if (!parser_is_done(in))
        tw_fail(joiner->match.tw, "the listener sent a malformed packet");
}

static void lose_listener(struct joiner *joiner, const char *how)
{
    struct match *match = &joiner->match;
    const struct endpoint *endpoint = &match->settings.endpoint;

    if (joiner->stage == DISPUTING)
        match_end_in_desync(match, joiner->verified + 1, match->player, "");
    else if (joiner->stage == CONNECTING)
        tw_fail(match->tw, "no answer from %s:%u within %g s; is a peer listening there?",
                endpoint->host, endpoint->port, match->settings.timeout);
    else
        tw_fail(match->tw, "lost the listener at step %" PRIu64 ": %s", match->now, how);
}

/* Then it can finish without the listener. */
static bool has_all_it_needs(const struct joiner *joiner)
{
    const struct match *match = &joiner->match;

    return joiner->stage == RUNNING &&
           earlier(joiner->checksums_received, timeline_confirmed(&match->timeline)) >=
               match->settings.stop_at;
}

static void take(struct match *match, struct arrival *arrival)
{
    struct joiner *joiner = joiner_of(match);

    joiner->heard_at = match->time;
    if (arrival->kind == ARRIVAL_OPEN && joiner->stage == CONNECTING)
        say_hello(joiner);
    else if (arrival->kind == ARRIVAL_PACKET)
        take_packet(joiner, &arrival->packet);
    else if (!has_all_it_needs(joiner))
        lose_listener(joiner, "the connection has ended");
}

/* Only the listener, which has the shares of both, can name what differs. */
static void verify(struct joiner *joiner)
{
    struct match *match = &joiner->match;

    for (; joiner->verified < earlier(joiner->checksums_received, match->audit.done);
         joiner->verified++) {
        const uint64_t done = joiner->verified + 1;
        const struct audit_entry *own = audit_at(&match->audit, done);

        if (own->checksum != joiner->checksums[done % HISTORY]) {
            packet_begin(&match->out, PACKET_MISMATCH);
            put_number(&match->out, done);
            put_bytes(&match->out, own->shares.bytes, own->shares.size);
            match_send(match, 0, true);
            joiner->stage = DISPUTING;
            return;
        }
    }
}

/* The first step for which the listener has not sent every input. */
static uint64_t first_lacking(const struct joiner *joiner)
{
    uint64_t step = UINT64_MAX;

    for (int player = 0; player < TW_MAX_PLAYERS; player++)
        step = earlier(step, joiner->received[player]);
    return step;
}

static void send_inputs(struct joiner *joiner)
{
    struct match *match = &joiner->match;

    packet_begin(&match->out, PACKET_INPUTS);
    put_number(&match->out, tw_step_number(match->tw));
    put_number(&match->out, first_lacking(joiner));
    if (match->has_seat) {
        put_number(&match->out, joiner->received[match->player]);
        timeline_write(&match->timeline, match->player, joiner->received[match->player], UINT64_MAX,
                       &match->out);
    }
    match_send_inputs(match, &joiner->pacer, 0);
}

/* The last packet tells the listener that it need not wait, should the goodbye be lost. */
static void finish(struct joiner *joiner)
{
    uint64_t *own = &joiner->received[joiner->match.player];

    *own = later(*own, joiner->verified); /* the checksums show that those inputs arrived */
    send_inputs(joiner);
    transport_flush(joiner->match.transport);
    match_finish(&joiner->match);
}

static uint64_t decide(struct match *match)
{
    struct joiner *joiner = joiner_of(match);
    const double patience =
        match->settings.timeout * (joiner->stage == GREETING ? LOADING_TIMEOUTS : 1);

    if (joiner->stage == RUNNING)
        verify(joiner);
    if (joiner->stage == RUNNING && joiner->verified >= match->settings.stop_at)
        finish(joiner);
    else if (match->time - joiner->heard_at > patience)
        lose_listener(joiner, "nothing has come from it for too long");
    else if (joiner->stage == LOADING)
        tw_defer(match->tw, start_running, joiner);
    return joiner->stage == RUNNING ? joiner->verified + MOST_LAG : 0;
}

static void send_if_due(struct match *match)
{
    struct joiner *joiner = joiner_of(match);
    const uint64_t step = tw_step_number(match->tw);

    if (joiner->stage >= RUNNING &&
        match_may_send_inputs(match, &joiner->pacer,
                              step + first_lacking(joiner) + match->timeline.known[match->player]))
        send_inputs(joiner);
}

static void call_listener(struct match *match)
{
    joiner_of(match)->heard_at = match->time;
    tw_log(match->tw, TW_INFO, "connecting to %s:%u", match->settings.endpoint.host,
           match->settings.endpoint.port);
}

const struct role joiner_role = {sizeof(struct joiner), call_listener, take, decide,
                                 send_if_due,           NULL};
