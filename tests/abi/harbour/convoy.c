/* A plugin for the kept 1.1 headers, which uses the service of `shard`. It never changes. */
#include <tickwell/plugins/shard.h>

typedef struct Cargo {
    int32_t crates;
} Cargo;

typedef struct Convoy {
    const tw_shard *shard;
    tw_query *loaded;
    tw_subscription deliveries;
} Convoy;

TW_TYPE(Cargo, crates);
TW_EVENT(Delivery, "convoy.delivery", Cargo);
TW_OPAQUE_TYPE(Convoy);

static void set_out(tw_context *tw)
{
    const tw_shard *shard = tw_state(tw, Convoy)->shard;
    const tw_shard_range ours = shard->share(tw, shard, 4);

    for (uint64_t i = ours.first; i < ours.end; i++) {
        const tw_stable_id id = tw_child_id(tw, tw_global(tw), i);

        tw_spawn_with(tw, tw_value(tw_stable_id, &id), tw_value(Position, &(Position){(float)i, 0}),
                      tw_value(Cargo, &(Cargo){(int32_t)i}));
    }
}

static void order(tw_context *tw, const tw_batch *batch)
{
    const tw_stable_id *ids = tw_read(batch, tw_stable_id);

    for (size_t i = 0; i < batch->count; i++)
        tw_shard_send(tw, tw_state(tw, Convoy)->shard, ids[i], batch->entities[i], Delivery,
                      &(Cargo){2});
}

static void load(tw_context *tw, const tw_events *events)
{
    for (size_t i = 0; i < events->count; i++)
        tw_edit(tw, events->targets[i], Cargo)->crates += tw_payload(events, Delivery)[i].crates;
}

static void report(tw_context *tw, const tw_batch *frame TW_UNUSED)
{
    const Convoy *convoy = tw_state(tw, Convoy);
    const tw_shard *shard = convoy->shard;
    tw_shard_tally tally = {0};

    for (const tw_batch *batch = tw_first(tw, convoy->loaded); batch; batch = tw_next(batch)) {
        for (size_t i = 0; i < batch->count; i++)
            tw_shard_tally_add(&tally, tw_read(batch, Cargo)[i].crates);
    }
    if (shard->total(tw, shard, &tally) == TW_OK)
        tw_log(tw, TW_INFO, "%g crates, from %g to %g, on %u rank with halo %g",
               tw_sum_value(&tally.sum), tally.least, tally.most, (unsigned)shard->ranks(tw, shard),
               (double)shard->region(tw, shard).halo);
}

static void wave(tw_context *tw, const tw_batch *batch)
{
    tw_log(tw, TW_INFO, "%zu have set out", batch->count);
}

static tw_status init(tw_context *tw)
{
    Convoy *convoy = tw_state(tw, Convoy);

    convoy->shard = tw_use(tw, TW_SHARD_SERVICE, TW_SHARD_VERSION, tw_shard);
    tw_component(tw, tw_stable_id);
    tw_component_with(tw, Position, TW_WATCHED);
    tw_component(tw, Cargo);
    tw_event(tw, Delivery);
    convoy->loaded = tw_query_new(tw, "Cargo");
    convoy->deliveries = tw_on(tw, Delivery, load);
    tw_on_start(tw, set_out);
    tw_system(tw, "order", TW_FIXED, "Cargo, tw_stable_id", order);
    tw_system(tw, "wave", TW_FIXED, "modified Position", wave);
    return tw_system(tw, "report", TW_FIXED, NULL, report);
}

static void finish(tw_context *tw)
{
    tw_dispose(tw, tw_state(tw, Convoy)->deliveries);
}

TW_PLUGIN_NEEDS("convoy", "1.1", Convoy, init, finish, "shard");
