/* Spreads one world over the ranks of an MPI job. This file has what happens when. */
#include "agreement.h"
#include "copies.h"
#include "freshness.h"
#include "identity.h"
#include "mail.h"
#include "meeting.h"
#include "naming.h"
#include "refresh.h"
#include "saves.h"
#include "scenes.h"
#include "service.h"
#include "settle.h"
#include "watchdog.h"

#include <float.h>

/* After the model's own handlers, and before `stats` makes its row. */
enum { HAND_OVER_PRIORITY = 900 };
/* Waiting messages have their epochs in the checksum, so those must not depend on the run's past.
 */
enum { EPOCH_BETWEEN_STEPS = 1 << 30 };

static void subscribe(struct shard *shard, const char *name, const char *event,
                      tw_event_fn *handler, int32_t priority)
{
    tw_context *tw = shard->run.tw;

    tw_gather(tw, shard->subscriptions,
              tw_register_subscriber(tw, TW_DESC(tw_subscriber_desc, .name = name, .event = event,
                                                 .handler = handler, .priority = priority,
                                                 .flags = TW_ARRAYS)));
}

/* In real time, one rank's tick may have more steps left than another's. */
static void quit_with_the_others(const struct shard *shard, uint64_t next_step)
{
    if (!shard->is_quitting || shard->ranks.count == 1)
        return;
    tw_quit(shard->run.tw);
    tw_hold_clock(shard->run.tw, next_step);
}

static bool has_its_entities(struct shard *shard)
{
    return !shard->save_parts ||
           run_fail(&shard->run,
                    "the snapshot is a save of the plugin shard, which has its entities in other "
                    "files; load it with --load, or the service's `load`");
}

static void prepare(tw_context *tw, const tw_events *events)
{
    struct shard *shard = tw_state(tw, tw_shard_state);

    shard->ghost_tag = tw_find_id(tw, "tw_ghost");
    shard->stable_id = tw_find_id(tw, "tw_stable_id");
    naming_begin(shard);
    if (check_agreement(shard) && has_its_entities(shard) &&
        (!shard->save_path || world_check_save(shard, shard->save_path)) &&
        tw_payload(events, tw_ready)->reason == TW_READY_FRESH)
        scenes_hand_over(shard);
}

/* Until now, no observer has noted each entity: that would take as much memory again. */
static void start(tw_context *tw, const tw_events *events)
{
    struct shard *shard = tw_state(tw, tw_shard_state);
    const bool is_reloaded = tw_payload(events, tw_ready)->reason == TW_READY_RELOADED;

    if (!is_reloaded && !run_submit(&shard->run))
        return;
    shard->is_ready = true;
    shard->is_unsettled |= is_reloaded; /* it has forgotten what has happened since the last step */
    tw_gather(tw, shard->subscriptions,
              identity_observe(shard, !shard->is_shared_out && !is_reloaded));
    if (!is_reloaded && copies_note(shard) && settle_without_policies(shard))
        quit_with_the_others(shard, tw_step_number(tw));
}

/* What is sent from here on waits for the next step. */
static void deliver_mail(struct shard *shard)
{
    letter_list letters = mail_take(shard);

    shard->is_between_steps = true;
    settle_show_ghosts(shard);
    mail_deliver(shard, &letters);
    shard->is_between_steps = false;
    list_free(&letters);
}

/* What has changed between steps, and what the handlers of messages change, must reach the ghosts
 * before a system reads them. */
static void begin_step(tw_context *tw, const tw_events *events TW_UNUSED)
{
    struct shard *shard = tw_state(tw, tw_shard_state);

    identity_deliver_posts(shard); /* whether or not a hand-over follows */

    uint64_t concerns = freshness_check(shard, AT_STEP, settle_concerns(shard)).concerns;
    const bool is_unsettled = concerns & (IS_UNSETTLED | HAS_WRITTEN);
    const uint32_t epoch = shard->epoch;
    shard->has_stepped = shard->is_stepping = true;
    if (!is_unsettled)
        freshness_reset(shard);
    if (!has_its_entities(shard) || (is_unsettled && !settle_without_policies(shard)) ||
        !settle_policies(shard))
        return;
    if (shard->epoch != epoch) /* there was a hand-over, whose observers may have sent mail */
        concerns = meet(shard, AT_STEP, settle_concerns(shard)).concerns;
    shard->epoch = 0;
    if (concerns & HAS_MAIL) {
        deliver_mail(shard);
        settle(shard);
    }
    settle_show_ghosts(shard);
}

/* The host is about to bring the look-ups up to date, so the ghosts need their values first. */
static void before_look_ups(tw_context *tw, const tw_events *events TW_UNUSED)
{
    struct shard *shard = tw_state(tw, tw_shard_state);

    if (shard->ranks.count > 1 && has_watched_components(tw) &&
        (freshness_check(shard, AT_STEP, 0).concerns & (HAS_NEW_VALUES | HAS_SUBMITTED)) ==
            HAS_NEW_VALUES)
        refresh_ghosts(shard);
}

static void before_system(tw_context *tw, const tw_events *events TW_UNUSED)
{
    struct shard *shard = tw_state(tw, tw_shard_state);
    const uint64_t concerns = freshness_check(shard, AT_SYSTEM, 0).concerns;

    if (concerns & HAS_SUBMITTED)
        settle_amid_step(shard, true);
    else if (concerns & HAS_NEW_VALUES)
        refresh_ghosts(shard);
}

static void note_submission(tw_context *tw, const tw_events *events TW_UNUSED)
{
    tw_state(tw, tw_shard_state)->has_submitted = true;
}

static void share_requirement(tw_context *tw, const tw_events *events)
{
    bool *is_met = tw_payload(events, tw_requirement)->is_met;

    *is_met = meet(tw_state(tw, tw_shard_state), AT_REQUIREMENT, *is_met ? HAS_MATCH : 0).concerns;
}

static void begin_ending(tw_context *tw, const tw_events *events TW_UNUSED)
{
    struct shard *shard = tw_state(tw, tw_shard_state);

    shard->is_between_steps = true;
    shard->is_stepping = false;
}

static void hand_over(tw_context *tw, const tw_events *events TW_UNUSED)
{
    struct shard *shard = tw_state(tw, tw_shard_state);

    if (settle(shard))
        quit_with_the_others(shard, tw_step_number(tw) + 1);
}

static void end_step(tw_context *tw, const tw_events *events TW_UNUSED)
{
    struct shard *shard = tw_state(tw, tw_shard_state);

    shard->is_between_steps = false;
    shard->has_just_saved = shard->save_path && (tw_step_number(tw) + 1) % shard->save_every == 0 &&
                            tw_run_mode(tw) == TW_MODE_RUN && world_save(shard, shard->save_path);
    shard->epoch = EPOCH_BETWEEN_STEPS;
}

static void end_tick(tw_context *tw, const tw_events *events TW_UNUSED)
{
    struct shard *shard = tw_state(tw, tw_shard_state);

    if (!shard->has_just_saved || shard->has_warned_of_save)
        return;

    const char *writer = freshness_writer(shard);
    shard->has_warned_of_save = writer || (settle_concerns(shard) & IS_UNSETTLED);
    if (shard->has_warned_of_save)
        tw_log(tw, TW_WARNING,
               "%s lacks what %s did after the step, so a run that goes on from there will differ; "
               "change the world and send messages only in `fixed` systems",
               shard->save_path, writer ? writer : "a plugin");
}

static void before_restore(tw_context *tw, const tw_events *events TW_UNUSED)
{
    struct shard *shard = tw_state(tw, tw_shard_state);

    if (shard->is_ready && shard->ranks.count > 1)
        run_fail(&shard->run, "restores and rewinds do not work across ranks");
    roster_free(&shard->roster);
    roster_free(&shard->names);
    shard->is_unsettled = true; /* the snapshot may have changes from between two steps */
}

/* A rank that has failed waits for no other. It is no failure that a submission then fails. */
static void finish(tw_context *tw, const tw_events *events TW_UNUSED)
{
    struct shard *shard = tw_state(tw, tw_shard_state);

    if (shard->ranks.count == 1 || !run_submit(&shard->run))
        return;
    meet(shard, AT_END, 0);
    shard->has_finished = !shard->run.failed;
}

static void read_settings(struct shard *shard)
{
    tw_context *tw = shard->run.tw;

    shard->regions.halo = (float)tw_config_number_between(tw, "halo", 0, 0, FLT_MAX);
    shard->balance_every =
        (uint64_t)tw_config_integer_between(tw, "balance_every", 16, 1, INT32_MAX);
    shard->save_path = tw_config_path(tw, "save", NULL);
    shard->save_every = (uint64_t)tw_config_integer_between(tw, "save_every", 1000, 1, INT64_MAX);
    if (!shard->save_path && tw_config_has(tw, "save_every"))
        tw_config_reject(tw, "save_every", "it needs the key `save`, which names the file");
}

static void leave(struct shard *shard)
{
    tw_context *tw = shard->run.tw;

    /* All may end in good order after `tickwell check`, or a mistake that each has found. */
    if (shard->ranks.channel && !shard->has_agreed) {
        meet(shard, AT_GIVING_UP, 0);
        shard->has_finished = !shard->run.failed;
    }
    if (shard->ranks.channel && !shard->has_finished) {
        tw_log(tw, TW_ERROR, "rank %u of %u ends the run%s", shard->ranks.own, shard->ranks.count,
               tw_is_reloading(tw) ? ": reloads do not work across ranks" : "");
        ranks_abort(&shard->ranks, shard->has_stepped ? 1 : 2);
    }
    ranks_leave(&shard->ranks);
    free(shard->regions.cuts);
}

/* Already in init, since each rank reads only its share of the scenes. */
static tw_status join(struct shard *shard)
{
    tw_context *tw = shard->run.tw;
    struct ranks *ranks = &shard->ranks;
    const bool wants_mpi = tw_config_boolean(tw, "mpi", false) || ranks_were_launched();
    const time_t patience = tw_config_integer_between(tw, "start_timeout", 300, 1, INT32_MAX);
    const bool with_mpi = wants_mpi && !tw_is_reloading(tw); /* which only one rank alone can do */
    struct watchdog watchdog;
    const bool is_watched =
        with_mpi &&
        watchdog_start(&watchdog, patience,
                       "shard: error: not all ranks have started MPI in time; give the world of "
                       "every rank the plugin shard, or raise plugin.shard.start_timeout\n");

    ranks_join(ranks, with_mpi);
    if (is_watched)
        watchdog_stop(&watchdog);
    shard->regions.count = ranks->count;
    shard->regions.cuts = calloc(ranks->count, sizeof *shard->regions.cuts);
    if (!shard->regions.cuts)
        run_no_memory(&shard->run);
    if (tw_share_start(tw, ranks->own, ranks->count) == TW_OK)
        return TW_OK;
    leave(shard);
    return TW_FAILED;
}

static tw_status shard_init(tw_context *tw)
{
    struct shard *shard = tw_state(tw, tw_shard_state);

    shard->run.tw = tw;
    shard->ranks.run = &shard->run;
    read_settings(shard);
    tw_component(tw, Position);
    tw_component(tw, tw_stable_id);
    tw_component(tw, tw_ghost);
    tw_component(tw, tw_everywhere);
    tw_component_with(tw, tw_letter, TW_BUFFER | TW_SINGLETON);
    tw_event(tw, tw_letter);
    tw_event(tw, tw_shard_before_handlers);
    shard->identified = tw_query_new(tw, "tw_stable_id");
    shard->unidentified = tw_query_new(tw, "!tw_stable_id");
    shard->placed = tw_query_new(tw, "tw_stable_id, Position, !tw_everywhere");
    shard->placeless = tw_query_new(tw, "tw_stable_id, !Position, !tw_everywhere");
    shard->everywhere = tw_query_new(tw, "tw_everywhere");
    shard->ghosts = tw_query_new(tw, "tw_stable_id, tw_ghost");
    shard->subscriptions = tw_group(tw);
    tw_gather(tw, shard->subscriptions, offer_services(tw));
    subscribe(shard, "prepare", TW_READY, prepare, INT32_MIN);
    subscribe(shard, "start", TW_READY, start, HAND_OVER_PRIORITY);
    subscribe(shard, "begin_step", TW_FIXED_UPDATE_STARTED, begin_step, INT32_MIN);
    subscribe(shard, "before_look_ups", TW_FIXED_UPDATE_STARTED, before_look_ups, INT32_MAX);
    subscribe(shard, "before_system", TW_BEFORE_SYSTEM, before_system, 0);
    subscribe(shard, "note_submission", TW_SUBMISSION_STARTED, note_submission, 0);
    subscribe(shard, "share_requirement", TW_REQUIREMENT_TESTED, share_requirement, 0);
    subscribe(shard, "hand_over", TW_FIXED_UPDATE_COMPLETED, hand_over, HAND_OVER_PRIORITY);
    subscribe(shard, "begin_ending", TW_FIXED_UPDATE_COMPLETED, begin_ending, INT32_MIN);
    subscribe(shard, "end_step", TW_FIXED_UPDATE_COMPLETED, end_step, INT32_MAX);
    subscribe(shard, "end_tick", TW_VARIABLE_UPDATE_COMPLETED, end_tick, INT32_MAX);
    subscribe(shard, "collect", "tw_letter", mail_collect, 0);
    subscribe(shard, "before_restore", TW_DESERIALIZE_STARTED, before_restore, 0);
    subscribe(shard, "finish", TW_STOPPING, finish, INT32_MAX);
    return join(shard);
}

static void shard_shutdown(tw_context *tw)
{
    struct shard *shard = tw_state(tw, tw_shard_state);

    tw_dispose(tw, shard->subscriptions);
    leave(shard);
    list_free(&shard->outskirts);
    list_free(&shard->mirrored);
    list_free(&shard->lags);
    list_free(&shard->reads);
    list_free(&shard->owners_of_dead);
    roster_free(&shard->roster);
    roster_free(&shard->names);
}

TW_PLUGIN("shard", "1.1", tw_shard_state, shard_init, shard_shutdown);
