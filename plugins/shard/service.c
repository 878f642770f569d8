#include "service.h"

#include "agreement.h"
#include "mail.h"
#include "meeting.h"
#include "saves.h"
#include "settle.h"

#include <math.h>
#include <tickwell/plugins/stats.h>

/* Only this plugin may change ghosts, so what does so runs in a handler of its own. */
TW_SIGNAL(tw_shard_request, "shard.request");

struct request {
    enum { EXCHANGE, SUMMARIZE, SAVE, LOAD } kind;
    tw_shard_summary *summary;
    const char *path;
    uint32_t flags;
    bool is_done;
};

static struct shard *state_of(tw_context *tw, const void *table)
{
    return tw_provider_state(tw, table, tw_shard_state);
}

static uint32_t own_rank(tw_context *tw, const tw_shard *table)
{
    struct shard *shard = state_of(tw, table);

    if (!shard->is_ready)
        shard->has_diverged = true;
    return shard->ranks.own;
}

static uint32_t rank_count(tw_context *tw, const tw_shard *table)
{
    return state_of(tw, table)->ranks.count;
}

static tw_shard_range share(tw_context *tw, const tw_shard *table, uint64_t count)
{
    struct shard *shard = state_of(tw, table);
    const uint64_t own = shard->ranks.own, each = count / shard->ranks.count,
                   rest = count % shard->ranks.count;
    const uint64_t first = own * each + (own < rest ? own : rest);

    if (!shard->is_ready)
        shard->is_shared_out = shard->has_diverged = true;
    return (tw_shard_range){first, first + each + (own < rest)};
}

static void send(tw_context *tw, const tw_shard *table, tw_stable_id from, tw_entity to,
                 const tw_type *event, const void *payload)
{
    mail_send(tw, state_of(tw, table), from, to, event, payload);
}

static tw_status combine(tw_context *tw, const void *table, void *value, size_t size,
                         merge_fn *merge, void *data)
{
    struct shard *shard = state_of(tw, table);

    /* Asking for the provider's context from a job is misuse, and gives the job's own. */
    if (tw_provider(tw, table) != shard->run.tw)
        return TW_MISUSE;
    meet(shard, AT_TOTAL, 0);
    return ranks_combine(&shard->ranks, value, size, merge, data) ? TW_OK : TW_FAILED;
}

static void merge_tallies(void *into, const void *from, void *data TW_UNUSED)
{
    tw_shard_tally *tally = into;
    const tw_shard_tally *other = from;

    if (!other->count)
        return;
    tally->least = tally->count ? fmin(tally->least, other->least) : other->least;
    tally->most = tally->count ? fmax(tally->most, other->most) : other->most;
    tally->count += other->count;
    tw_sum_merge(&tally->sum, &other->sum);
}

static tw_status total(tw_context *tw, const tw_shard *table, tw_shard_tally *tally)
{
    return combine(tw, table, tally, sizeof *tally, merge_tallies, NULL);
}

static tw_shard_region region(tw_context *tw, const tw_shard *table)
{
    const struct shard *shard = state_of(tw, table);

    return regions_of(&shard->regions, shard->ranks.own);
}

static tw_shard_traffic traffic(tw_context *tw, const tw_shard *table)
{
    return state_of(tw, table)->ranks.traffic;
}

static void serve(tw_context *tw, const tw_events *events TW_UNUSED)
{
    struct shard *shard = tw_state(tw, tw_shard_state);
    struct request *request = shard->request;

    shard->request = NULL;
    if (!request)
        return;
    if (shard->is_settling || shard->is_ready == (request->kind == LOAD))
        run_fail(&shard->run, "a world is loaded before its start, and all else is for after it");
    else if (request->kind == EXCHANGE)
        request->is_done = settle_amid_step(shard, false);
    else if (request->kind == SUMMARIZE)
        request->is_done = world_summarize(shard, request->summary);
    else if (request->kind == SAVE)
        request->is_done = world_save(shard, request->path);
    else
        request->is_done =
            check_agreement(shard) && world_load(shard, request->path, request->flags);
}

static tw_status ask(tw_context *tw, const tw_shard *table, struct request request)
{
    struct shard *shard = state_of(tw, table);

    if (tw_provider(tw, table) != shard->run.tw)
        return TW_MISUSE;
    if (request.kind != EXCHANGE && !request.summary && !request.path)
        return tw_fail(tw, "the service of shard was given a null path or summary");
    shard->request = &request;
    tw_emit(tw, tw_shard_request, NULL);
    shard->request = NULL;
    return request.is_done ? TW_OK : TW_FAILED;
}

static tw_status exchange(tw_context *tw, const tw_shard *table)
{
    return ask(tw, table, (struct request){.kind = EXCHANGE});
}

static tw_status summarize(tw_context *tw, const tw_shard *table, tw_shard_summary *summary)
{
    return ask(tw, table, (struct request){SUMMARIZE, .summary = summary});
}

static tw_status save(tw_context *tw, const tw_shard *table, const char *path)
{
    return ask(tw, table, (struct request){SAVE, .path = path});
}

static tw_status load(tw_context *tw, const tw_shard *table, const char *path, uint32_t flags)
{
    return ask(tw, table, (struct request){LOAD, .path = path, .flags = flags});
}

static uint32_t peer_rank(tw_context *tw, const tw_stats_peers *table)
{
    return state_of(tw, table)->ranks.own;
}

static bool peer_owns(tw_context *tw, const tw_stats_peers *table, const tw_batch *batch)
{
    return !state_of(tw, table)->ranks.own || !is_everywhere(tw, batch->entities[0]);
}

static tw_status peer_combine(tw_context *tw, const tw_stats_peers *table, void *value, size_t size,
                              tw_stats_merge_fn *merge, void *data)
{
    return combine(tw, table, value, size, merge, data);
}

tw_subscription offer_services(tw_context *tw)
{
    static const tw_shard service = {own_rank, rank_count, share,     send, total, exchange,
                                     region,   traffic,    summarize, save, load};
    static const tw_stats_peers peers = {peer_rank, peer_owns, peer_combine};

    tw_offer(tw, TW_SHARD_SERVICE, TW_SHARD_VERSION, &service);
    tw_offer(tw, TW_STATS_PEERS_SERVICE, TW_STATS_PEERS_VERSION, &peers);
    tw_event(tw, tw_shard_request);
    return tw_register_subscriber(tw, TW_DESC(tw_subscriber_desc, .name = "serve",
                                              .event = "shard.request", .handler = serve));
}
