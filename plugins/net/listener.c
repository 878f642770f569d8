/* The peer that listens. It admits the others, passes their inputs on, and alone decides who plays
 * in which step. */
#include "match.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    INPUT_WINDOW = 256, /* how far beyond the listener's step an input may be */
    RELAY_WINDOW = 64,  /* and how far it is passed on, which keeps the others within that */
    MOST_LEAD = 30,
    CHECKSUMS_PER_PACKET = 16,
    MOST_PACKETS_AT_ONCE = 2048,
    PACKETS_PER_SECOND = 500,
    LOADING_TIMEOUTS = 12
};

/* A peer that is still there sends every 50 ms. */
static const double seconds_for_a_goodbye = 1;

enum stage {
    VACANT,
    GREETING,
    ADMITTED, /* it has a number, and waits for a snapshot */
    LOADING,
    WATCHING, /* it runs the world, and gets its seat once it has caught up */
    PLAYING
};

struct guest {
    enum stage stage;
    char name[NAME_SIZE];
    int player;
    double heard_at;
    double watching_since;
    double allowance; /* of packets */
    uint64_t step;
    uint64_t acknowledged;
    uint64_t checksums_sent;
    struct pacer pacer;
};

struct listener {
    struct match match;
    struct guest guests[MOST_LINKS];
    struct packet terms;
    bool has_begun;
    double moved_at; /* when the clock last took a step */
};

static struct listener *listener_of(struct match *match)
{
    return (struct listener *)match;
}

static int link_of(const struct listener *listener, const struct guest *guest)
{
    return (int)(guest - listener->guests);
}

static uint64_t count_from(const struct listener *listener, enum stage stage)
{
    uint64_t count = 0;

    for (int link = 0; link < MOST_LINKS; link++)
        count += listener->guests[link].stage >= stage;
    return count;
}

/* Whether a peer has that number, and has come as far as `stage`. */
static bool is_taken(const struct listener *listener, int player, enum stage stage)
{
    for (int link = 0; link < MOST_LINKS; link++) {
        if (listener->guests[link].stage >= stage && listener->guests[link].player == player)
            return true;
    }
    return player == listener->match.player;
}

/* Joining and leaving. */

static void let_go(struct listener *listener, struct guest *guest, tw_log_level level,
                   const char *reason)
{
    struct match *match = &listener->match;
    struct timeline *timeline = &match->timeline;

    if (guest->stage == PLAYING && timeline->known[guest->player] < match->settings.stop_at)
        tw_log(match->tw, level, "player %d (%s) leaves at step %" PRIu64 ": %s", guest->player,
               guest->name, timeline->known[guest->player], reason);
    else if (guest->stage != PLAYING || level != TW_INFO)
        tw_log(match->tw, level, "%s is %s: %s", guest->name,
               level == TW_INFO ? "gone" : "turned away", reason);
    if (guest->stage == PLAYING)
        timeline_put(timeline, guest->player, &timeline->type.absent);
    *guest = (struct guest){0};
}

static TW_PRINTF(3, 4) void drop(struct listener *listener, struct guest *guest, const char *format,
                                 ...)
{
    char reason[MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    packet_begin(&listener->match.out, PACKET_FAREWELL);
    put_text(&listener->match.out, reason);
    match_send(&listener->match, link_of(listener, guest), true);
    transport_hang_up(listener->match.transport, link_of(listener, guest));
    let_go(listener, guest, TW_WARNING, reason);
}

static void greet(struct listener *listener, struct guest *guest, struct parser *in)
{
    const uint64_t version = get_number(in, 0, UINT64_MAX);
    char difference[MESSAGE_SIZE];
    int player = 0;

    if (!in->failed && version != PROTOCOL_VERSION) {
        drop(listener, guest,
             "the protocol differs: the listener has version %d, the joiner %" PRIu64,
             PROTOCOL_VERSION, version);
        return;
    }

    const uint64_t stop_at = get_number(in, 0, INT64_MAX);
    const bool differs = terms_differ(&listener->terms, in, difference);
    while (player < TW_MAX_PLAYERS && is_taken(listener, player, ADMITTED))
        player++;
    if (in->failed)
        return;
    if (differs) {
        drop(listener, guest, "%s", difference);
    } else if (stop_at && stop_at != listener->match.settings.stop_at) {
        drop(listener, guest,
             "plugin.net.stop_at differs: the joiner has %" PRIu64
             ", and must have the listener's or none",
             stop_at);
    } else if (player == TW_MAX_PLAYERS) {
        drop(listener, guest, "the match is full, with %d players", TW_MAX_PLAYERS);
    } else {
        guest->stage = ADMITTED;
        guest->player = player;
    }
}

static void welcome(struct listener *listener, struct guest *guest, const tw_snapshot *snapshot)
{
    struct match *match = &listener->match;
    const struct settings *settings = &match->settings;
    const uint64_t step = tw_step_number(match->tw);
    size_t size = 0;
    const void *bytes = tw_snapshot_bytes(snapshot, &size);

    packet_begin(&match->out, PACKET_WELCOME);
    put_number(&match->out, (uint64_t)guest->player);
    put_number(&match->out, step);
    put_number(&match->out, match->timeline.known[guest->player]);
    put_number(&match->out, settings->input_delay);
    put_number(&match->out, settings->max_rollback);
    put_number(&match->out, settings->stop_at);
    put_number(&match->out, tw_checksum(match->tw));
    if (size > MOST_BYTES_FROM_LISTENER - match->out.size) {
        drop(listener, guest, "the world's snapshot has %zu bytes, and at most %d can be sent",
             size, MOST_BYTES_FROM_LISTENER);
        return;
    }
    put_bytes(&match->out, bytes, size);

    const bool is_sent =
        !match->out.failed &&
        transport_send(match->transport, link_of(listener, guest), &match->out, true);
    packet_free(&match->out);
    if (!is_sent) {
        drop(listener, guest, "out of memory for the world's snapshot");
        return;
    }
    guest->stage = LOADING;
    guest->step = guest->acknowledged = guest->checksums_sent = step;
}

/* After the tick and its rewind. Only a world without predictions will do. */
static void welcome_all(tw_context *tw, void *data)
{
    struct listener *listener = data;
    const struct timeline *timeline = &listener->match.timeline;

    if (tw_step_number(tw) > earlier(timeline_confirmed(timeline), timeline->first_surprise))
        return;

    tw_snapshot *snapshot = tw_snapshot_new(tw);
    const bool is_taken = snapshot && tw_take_snapshot(tw, snapshot, TW_PORTABLE) == TW_OK;
    for (struct guest *guest = listener->guests; guest < listener->guests + MOST_LINKS; guest++) {
        if (guest->stage == ADMITTED && is_taken)
            welcome(listener, guest, snapshot);
        else if (guest->stage == ADMITTED)
            drop(listener, guest, "%s", tw_error(tw));
    }
    tw_snapshot_free(tw, snapshot);
    transport_flush(listener->match.transport);
}

/* The listener gives a player's first input, and the player all later ones. */
static void seat(struct match *match, int player, uint64_t step)
{
    struct timeline *timeline = &match->timeline;
    const struct record defaults = record_make(&timeline->type, NULL, true);

    timeline_fill(timeline, player, step, &timeline->type.absent);
    tw_log(match->tw, TW_INFO, "player %d joins at step %" PRIu64, player, timeline->known[player]);
    timeline_put(timeline, player, &defaults);
}

/* A late one joins a round trip ahead, so that nobody has to wait for its first inputs. */
static void seat_if_ready(struct listener *listener, struct guest *guest)
{
    struct match *match = &listener->match;
    const double round_trip = transport_round_trip(match->transport, link_of(listener, guest));
    const uint64_t lead = (uint64_t)fmin(round_trip / tw_fixed_dt(match->tw), MOST_LEAD);

    if (guest->step + lead + 4 < match->now &&
        match->time - guest->watching_since < match->settings.timeout)
        return;
    seat(match, guest->player,
         match->now == match->timeline.start ? match->now : match->now + lead);
    guest->stage = PLAYING;
}

static void fill_empty_seats(struct listener *listener)
{
    struct timeline *timeline = &listener->match.timeline;
    const uint64_t end =
        tw_step_number(listener->match.tw) + listener->match.settings.input_delay + 1;

    for (int player = 0; listener->has_begun && player < TW_MAX_PLAYERS; player++) {
        if (!is_taken(listener, player, PLAYING))
            timeline_fill(timeline, player, end, &timeline->type.absent);
    }
}

/* Packets. */

static void take_inputs(struct listener *listener, struct guest *guest, struct parser *in)
{
    struct match *match = &listener->match;
    struct timeline *timeline = &match->timeline;
    const uint64_t limit = match->now + INPUT_WINDOW;
    const uint64_t step = get_number(in, timeline->start, limit);
    const uint64_t acknowledged = get_number(in, timeline->start, timeline_confirmed(timeline));

    if (guest->stage == PLAYING && parser_has_more(in)) {
        const uint64_t from = get_number(in, timeline->start + 1, limit);
        const struct record before = timeline_get(timeline, guest->player, from - 1);

        in->failed |= !record_is_playing(&timeline->type, &before);
        timeline_read(timeline, guest->player, from, limit, true, in);
    }
    guest->step = later(guest->step, step);
    guest->acknowledged = later(guest->acknowledged, acknowledged);
    if (guest->stage == LOADING) {
        guest->stage = WATCHING;
        guest->watching_since = match->time;
    }
}

static void take_mismatch(struct listener *listener, const struct guest *guest, struct parser *in)
{
    struct match *match = &listener->match;
    const uint64_t oldest =
        match->audit.done - earlier(match->audit.done - match->timeline.start, HISTORY);
    const uint64_t done =
        get_number(in, oldest + 1, earlier(guest->checksums_sent, match->audit.done));
    char names[MESSAGE_SIZE];

    audit_compare(audit_at(&match->audit, done), in, names);
    in->failed |= !*names;
    if (in->failed)
        return;
    packet_begin(&match->out, PACKET_DESYNC);
    put_number(&match->out, done);
    put_number(&match->out, (uint64_t)guest->player);
    put_text(&match->out, names);
    for (int link = 0; link < MOST_LINKS; link++) {
        if (listener->guests[link].stage >= LOADING)
            match_send(match, link, true);
    }
    match_end_in_desync(match, done, guest->player, names);
}

static void take_packet(struct listener *listener, struct guest *guest, struct parser *in)
{
    const uint64_t kind = get_number(in, 0, UINT8_MAX);

    guest->heard_at = listener->match.time;
    if (--guest->allowance < 0) {
        drop(listener, guest, "it sent too many packets");
        return;
    }
    if (kind == PACKET_HELLO && guest->stage == GREETING)
        greet(listener, guest, in);
    else if (kind == PACKET_INPUTS && guest->stage >= LOADING)
        take_inputs(listener, guest, in);
    else if (kind == PACKET_MISMATCH && guest->stage >= LOADING)
        take_mismatch(listener, guest, in);
    else
        in->failed = true;
    if (guest->stage != VACANT && !parser_is_done(in))
        drop(listener, guest, "it sent a malformed packet");
}

static void take(struct match *match, struct arrival *arrival)
{
    struct listener *listener = listener_of(match);
    struct guest *guest = &listener->guests[arrival->link];

    if (guest->stage != VACANT && arrival->kind == ARRIVAL_PACKET)
        take_packet(listener, guest, &arrival->packet);
    else if (guest->stage != VACANT && arrival->kind == ARRIVAL_OVERFLOW)
        drop(listener, guest, "too many packets have piled up on its connection");
    else if (guest->stage != VACANT)
        let_go(listener, guest, TW_INFO, "the connection has ended");
    if (arrival->kind == ARRIVAL_OPEN) {
        *guest = (struct guest){
            .stage = GREETING, .heard_at = match->time, .allowance = MOST_PACKETS_AT_ONCE};
        transport_name(match->transport, arrival->link, guest->name);
    }
}

static void send_checksums(struct listener *listener, struct guest *guest)
{
    struct match *match = &listener->match;
    const uint64_t done = match->audit.done;

    if (done < earlier(guest->checksums_sent + CHECKSUMS_PER_PACKET, match->settings.stop_at) ||
        done <= guest->checksums_sent)
        return;
    packet_begin(&match->out, PACKET_CHECKSUMS);
    while (guest->checksums_sent < done)
        put_word(&match->out, audit_at(&match->audit, ++guest->checksums_sent)->checksum);
    match_send(match, link_of(listener, guest), true);
}

/* A guest's own inputs go back to it too, as the sign that they have arrived. */
static void send_inputs(struct listener *listener, struct guest *guest)
{
    struct match *match = &listener->match;
    const uint64_t step = tw_step_number(match->tw);
    uint64_t progress = step + guest->acknowledged;

    for (int player = 0; player < TW_MAX_PLAYERS; player++)
        progress += match->timeline.known[player];
    if (!match_may_send_inputs(match, &guest->pacer, progress))
        return;
    packet_begin(&match->out, PACKET_INPUTS);
    put_number(&match->out, step);
    put_number(&match->out, guest->acknowledged);
    for (int player = 0; player < TW_MAX_PLAYERS; player++)
        timeline_write(&match->timeline, player, guest->acknowledged, step + RELAY_WINDOW,
                       &match->out);
    match_send_inputs(match, &guest->pacer, link_of(listener, guest));
}

static void send_all(struct match *match)
{
    struct listener *listener = listener_of(match);

    for (struct guest *guest = listener->guests; guest < listener->guests + MOST_LINKS; guest++) {
        if (guest->stage >= LOADING)
            send_checksums(listener, guest);
        if (guest->stage >= WATCHING)
            send_inputs(listener, guest);
    }
    if (count_from(listener, ADMITTED) > count_from(listener, LOADING))
        tw_defer(match->tw, welcome_all, listener);
}

/* The tick. */

static uint64_t step_too_far_ahead_of(const struct guest *guest)
{
    return guest->stage >= LOADING ? earlier(guest->step, guest->acknowledged) + MOST_LAG
                                   : UINT64_MAX;
}

static bool is_waited_for(const struct match *match, const struct guest *guest)
{
    const uint64_t confirmed = timeline_confirmed(&match->timeline);

    return match->now >= step_too_far_ahead_of(guest) ||
           (guest->stage >= LOADING && match->audit.done >= match->settings.stop_at) ||
           (guest->stage == PLAYING && match->timeline.known[guest->player] == confirmed &&
            confirmed <= match->now);
}

/* It needs nothing more, so its silence means that its goodbye was lost. */
static bool has_gone_home(const struct match *match, const struct guest *guest)
{
    const uint64_t reached =
        earlier(guest->step, earlier(guest->acknowledged, guest->checksums_sent));

    return reached >= match->settings.stop_at &&
           match->time - guest->heard_at > fmin(seconds_for_a_goodbye, match->settings.timeout);
}

static void drop_the_unresponsive(struct listener *listener)
{
    const struct match *match = &listener->match;
    const double timeout = match->settings.timeout;
    const bool is_stuck = match->time - listener->moved_at > timeout;

    for (struct guest *guest = listener->guests; guest < listener->guests + MOST_LINKS; guest++) {
        const double patience = guest->stage == ADMITTED || guest->stage == LOADING
                                    ? timeout * LOADING_TIMEOUTS
                                    : timeout;

        guest->allowance =
            fmin(guest->allowance + match->elapsed * PACKETS_PER_SECOND + 2 * (double)match->steps,
                 MOST_PACKETS_AT_ONCE);
        if (guest->stage == PLAYING && has_gone_home(match, guest))
            let_go(listener, guest, TW_INFO, "it has finished");
        else if (guest->stage != VACANT && match->time - guest->heard_at > patience)
            drop(listener, guest, "nothing has come from it for %g s", patience);
    }
    /* One at a time, since the others may only be waiting for the same one. */
    for (struct guest *guest = listener->guests; is_stuck && guest < listener->guests + MOST_LINKS;
         guest++) {
        if (is_waited_for(match, guest)) {
            drop(listener, guest, "it has kept the others waiting for %g s", timeout);
            listener->moved_at = match->time;
            return;
        }
    }
}

static void begin_if_all_are_here(struct listener *listener)
{
    struct match *match = &listener->match;

    if (listener->has_begun ||
        count_from(listener, WATCHING) + !match->settings.is_server < match->settings.players)
        return;
    listener->has_begun = true;
    match->has_seat = !match->settings.is_server;
    if (match->has_seat)
        seat(match, match->player, match->now);
}

static uint64_t decide(struct match *match)
{
    struct listener *listener = listener_of(match);
    uint64_t hold = UINT64_MAX;
    double round_trip = 0;

    if (match->steps || !listener->has_begun)
        listener->moved_at = match->time;
    drop_the_unresponsive(listener);
    begin_if_all_are_here(listener);
    for (struct guest *guest = listener->guests; guest < listener->guests + MOST_LINKS; guest++) {
        if (guest->stage == WATCHING && listener->has_begun)
            seat_if_ready(listener, guest);
        if (guest->stage >= WATCHING)
            round_trip =
                fmax(round_trip, transport_round_trip(match->transport, link_of(listener, guest)));
        if (guest->stage == ADMITTED) /* until the world has no predictions in it */
            hold = earlier(hold, timeline_confirmed(&match->timeline));
        hold = earlier(hold, step_too_far_ahead_of(guest));
    }
    fill_empty_seats(listener);
    if (round_trip > 0)
        match->figures.round_trip = round_trip;
    if (match->audit.done >= match->settings.stop_at && !count_from(listener, LOADING))
        match_finish(match);
    return hold;
}

static void open_lobby(struct match *match)
{
    const struct settings *settings = &match->settings;

    match->player = settings->is_server ? TW_NO_PLAYER : 0;
    match_start_timeline(match);
    terms_write(match->tw, &listener_of(match)->terms);
    if (listener_of(match)->terms.failed)
        tw_fail(match->tw, "out of memory");
    else if (settings->stop_at <= match->now)
        tw_fail(match->tw, "stop_at is %" PRIu64 ", but the world is at step %" PRIu64 " already",
                settings->stop_at, match->now);
    else
        tw_log(match->tw, TW_INFO, "listening on %s:%u, for %" PRIu64 " player%s in all",
               settings->endpoint.host, settings->endpoint.port, settings->players,
               settings->players == 1 ? "" : "s");
}

static void close_lobby(struct match *match)
{
    packet_free(&listener_of(match)->terms);
}

const struct role listener_role = {
    sizeof(struct listener), open_lobby, take, decide, send_all, close_lobby};
