#include "match.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwell/diagnose.h>
#include <tickwell/replay.h>
#include <unistd.h>

enum { MOST_ARRIVALS_PER_TICK = 4096, IDLE_MILLISECONDS = 4 };

/* Inputs get this many bytes a second on a link, which leaves room for the rest within 4 kB. */
static const double byte_budget = 2400;
static const double most_credit = 300;
static const double longest_silence = 0.05;
static const double seconds_between_reports = 10;

static void free_match(struct match *match)
{
    transport_close(match->transport);
    timeline_free(&match->timeline);
    audit_free(&match->audit);
    packet_free(&match->out);
    free(match);
}

/* After a desync it would be too late to say so. */
static void check_desync_folder(tw_context *tw, const char *folder)
{
    if (access(folder ? folder : ".", W_OK | X_OK))
        tw_log(tw, TW_WARNING,
               "a desync would leave no recording, as %s cannot be written (%s); set desync_folder",
               folder ? folder : "the working folder", strerror(errno));
}

struct match *match_open(tw_context *tw, const struct settings *settings,
                         const struct input_type *type, const struct players *players,
                         const struct record *local)
{
    const struct endpoint *endpoint = &settings->endpoint;
    const struct role *role = endpoint->listens ? &listener_role : &joiner_role;
    struct match *match = calloc(1, role->size);
    const char *reason = "out of memory";

    if (match) {
        match->tw = tw;
        match->role = role;
        match->settings = *settings;
        match->players = players;
        match->local = local;
        match->player = TW_NO_PLAYER;
        if (timeline_init(&match->timeline, type) && !tw_diagnose(tw, TW_KEEP_CHECKSUMS) &&
            !tw_keep_recording(tw))
            match->transport =
                transport_open(&match->settings.endpoint, settings->timeout, &reason);
    }
    if (!match || !match->transport) {
        tw_fail(tw, "cannot %s %s:%u: %s", endpoint->listens ? "listen on" : "connect to",
                endpoint->host, endpoint->port, reason);
        if (match)
            free_match(match);
        return NULL;
    }
    match->time = transport_time(match->transport);
    match->now = tw_step_number(tw);
    check_desync_folder(tw, settings->desync_folder);
    role->open(match);
    return match;
}

static void report(struct match *match)
{
    const tw_net_figures *figures = &match->figures;

    match->reported_at = match->time;
    tw_log(match->tw, TW_INFO,
           "round trip %.0f ms, rollbacks %" PRIu64 " (%" PRIu64 " step%s), waits %" PRIu64
           " (%.2f s), sending %.1f kB/s",
           figures->round_trip * 1000, figures->rollbacks, figures->steps_rerun,
           figures->steps_rerun == 1 ? "" : "s", figures->waits, figures->waited,
           figures->bytes_per_second / 1000);
}

void match_close(struct match *match)
{
    if (!match)
        return;
    if (match->began_at > 0)
        report(match);
    if (match->role->close)
        match->role->close(match);
    free_match(match);
}

void match_start_timeline(struct match *match)
{
    const uint64_t step = tw_step_number(match->tw);

    timeline_start(&match->timeline, step, match->players);
    match->audit.done = step;
    match->has_world = true;
    tw_pause(match->tw, false);
    tw_set_time_scale(match->tw, 1);
    /* From the first step that is not confirmed, to the one that is beginning. */
    if (tw_keep_steps(match->tw, (uint32_t)match->settings.max_rollback + 2) != TW_OK)
        tw_fail(match->tw, "%s", tw_error(match->tw));
}

void match_send(struct match *match, int link, bool reliable)
{
    if (match->out.failed || !transport_send(match->transport, link, &match->out, reliable))
        tw_fail(match->tw, "out of memory for a packet");
}

bool match_may_send_inputs(const struct match *match, struct pacer *pacer, uint64_t progress)
{
    pacer->credit = fmin(pacer->credit + match->earned * byte_budget, most_credit);
    if ((progress == pacer->progress || pacer->credit <= 0) &&
        match->time - pacer->sent_at < longest_silence)
        return false;
    pacer->progress = progress;
    return true;
}

void match_send_inputs(struct match *match, struct pacer *pacer, int link)
{
    pacer->credit =
        fmax(pacer->credit - (double)(match->out.size + DATAGRAM_OVERHEAD), -most_credit);
    pacer->sent_at = match->time;
    match_send(match, link, false);
}

/* Only changes enter the world. */
static void feed(struct match *match, uint64_t step)
{
    const struct timeline *timeline = &match->timeline;

    for (int player = 0; player < TW_MAX_PLAYERS; player++) {
        const struct record before = timeline_get(timeline, player, step - 1);
        const struct record record = timeline_get(timeline, player, step);

        if (!record_equal(&timeline->type, &before, &record))
            record_queue(match->tw, &timeline->type, &record, player, step);
    }
}

static void correct_the_past(struct match *match)
{
    const uint64_t first = match->timeline.first_surprise;

    match->timeline.first_surprise = UINT64_MAX;
    if (first >= match->now)
        return;
    for (uint64_t step = first; step < match->now && tw_running(match->tw); step++) {
        if (tw_cancel_input_type(match->tw, step, tw_null(), match->timeline.type.event) != TW_OK)
            tw_fail(match->tw, "cannot roll back: %s", tw_error(match->tw));
        else
            feed(match, step);
    }
    if (tw_running(match->tw) && tw_rewind(match->tw, first) != TW_OK)
        tw_fail(match->tw, "cannot roll back: %s", tw_error(match->tw));
    match->rewind_to = first;
    match->figures.rollbacks++;
    match->figures.steps_rerun += match->now - first;
}

/* Up to the start of `step`, as far as nothing can change any more. */
static void audit_up_to(struct match *match, uint64_t step)
{
    const uint64_t final = earlier(timeline_confirmed(&match->timeline), match->rewind_to);

    audit_extend(match->tw, &match->audit, earlier(step, final));
}

static void commit_local_input(struct match *match, uint64_t end)
{
    if (match->has_seat)
        timeline_fill(&match->timeline, match->player, end, match->local);
}

/* An unpaced world that is held would spin, so there it waits for a packet. */
static void receive(struct match *match)
{
    const bool spins = match->is_held && transport_time(match->transport) - match->time < 0.001;
    struct arrival arrival = transport_receive(match->transport, spins ? IDLE_MILLISECONDS : 0);
    const double time = transport_time(match->transport);

    match->elapsed = time - match->time;
    match->time = time;
    for (int count = 1; arrival.kind != ARRIVAL_NONE; count++) {
        match->role->take(match, &arrival);
        if (count == MOST_ARRIVALS_PER_TICK || !tw_running(match->tw))
            break;
        arrival = transport_receive(match->transport, 0);
    }
}

static void update_figures(struct match *match)
{
    tw_net_figures *figures = &match->figures;
    const bool waits = match->is_held && match->now < match->settings.stop_at;

    if (match->began_at == 0)
        return;
    figures->waits += waits && !match->is_waiting;
    figures->waited += match->is_waiting ? match->elapsed : 0;
    match->is_waiting = waits;
    figures->confirmed = match->audit.done;
    figures->bytes_per_second =
        (double)(transport_bytes_sent(match->transport) - match->bytes_before) /
        fmax(match->time - match->began_at, 1);
    if (match->time - match->reported_at >= seconds_between_reports)
        report(match);
}

/* The local input is taken as late as can be: when a step begins, or when none can without it. */
static uint64_t first_step_too_far(struct match *match)
{
    const struct settings *settings = &match->settings;

    if (match->now >= timeline_confirmed(&match->timeline) + settings->max_rollback)
        commit_local_input(match, match->now + settings->input_delay + 1);

    const uint64_t confirmed = timeline_confirmed(&match->timeline);
    if (confirmed == match->timeline.start)
        return confirmed;
    return earlier(confirmed + settings->max_rollback, settings->stop_at);
}

void match_begin_tick(struct match *match)
{
    match->now = tw_step_number(match->tw);
    match->rewind_to = UINT64_MAX;
    receive(match);

    uint64_t hold = tw_running(match->tw) ? match->role->decide(match) : 0;
    if (match->has_world && tw_running(match->tw)) {
        commit_local_input(match, match->now); /* if the seat was heard of late */
        hold = earlier(hold, first_step_too_far(match));
        correct_the_past(match);
        audit_up_to(match, match->now);
    }
    tw_hold_clock(match->tw, tw_running(match->tw) ? hold : 0);
    match->is_held = hold <= match->now;
    update_figures(match);
}

void match_begin_step(struct match *match)
{
    const uint64_t step = tw_step_number(match->tw);

    if (match->began_at == 0) {
        match->began_at = match->reported_at = match->time;
        match->bytes_before = transport_bytes_sent(match->transport);
    }
    commit_local_input(match, step + match->settings.input_delay + 1);
    match->timeline.first_surprise = UINT64_MAX; /* no step that has run had it wrong */
    audit_up_to(match, step);
    feed(match, step);
}

/* An unpaced run also earns for the steps that it takes ahead of real time. */
static void earn_credit(struct match *match)
{
    const double slack = 0.2;
    const double gain =
        match->gain + (double)match->steps * tw_fixed_dt(match->tw) - match->elapsed;

    match->earned = match->elapsed + fmax(gain - slack, 0);
    match->gain = fmax(0, fmin(gain, slack));
}

void match_end_tick(struct match *match)
{
    match->steps = tw_step_number(match->tw) - match->now;
    earn_credit(match);
    match->role->send(match);
    transport_flush(match->transport);
}

void match_end_in_desync(struct match *match, uint64_t done, int player, const char *names)
{
    const char *folder = match->settings.desync_folder;
    char peer[NAME_SIZE] = "server";
    char path[PATH_MAX];

    if (match->player != TW_NO_PLAYER)
        (void)snprintf(peer, sizeof peer, "player-%d", match->player);
    (void)snprintf(path, sizeof path, "%s%sdesync-%" PRIu64 "-%s.twr", folder ? folder : "",
                   folder ? "/" : "", done - 1, peer);
    if (tw_save_recording(match->tw, path) == TW_OK)
        tw_log(match->tw, TW_INFO, "%s has this peer's recording, for tickwell replay", path);
    else
        tw_log(match->tw, TW_ERROR, "%s", tw_error(match->tw));
    tw_fail(match->tw,
            "desync at step %" PRIu64 ", between the listener and player %d; what differs: %s",
            done - 1, player, *names ? names : "unknown");
}

void match_finish(struct match *match)
{
    tw_log(match->tw, TW_INFO, "the match has ended at step %" PRIu64 ", with checksum %016" PRIx64,
           match->now, tw_checksum(match->tw));
    tw_quit(match->tw);
}
