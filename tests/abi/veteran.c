/* A plugin for the kept 1.0 headers. It passes descriptors to the host, reads the structs that the
 * host makes, and uses a bundled component and service. It may use nothing newer than 1.0. */
#include <tickwell/plugins/spatial.h>

typedef struct Fuse {
    int32_t steps;
} Fuse;

typedef struct Blast {
    uint32_t hit;
} Blast;

typedef struct Veteran {
    const spatial_service *spatial;
    spatial_grid grid;
    tw_subscription subscriptions;
} Veteran;

TW_TYPE(Fuse, steps);
TW_TYPE(Blast, hit);
TW_OPAQUE_TYPE(Veteran);

static void burn(tw_context *tw, const tw_batch *batch)
{
    Fuse *fuse = tw_write(batch, Fuse);

    for (size_t i = 0; i < batch->count; i++) {
        if (--fuse[i].steps == 0)
            tw_destroy(tw, batch->entities[i]);
    }
}

static void explode(tw_context *tw, const tw_batch *batch)
{
    const Veteran *veteran = batch->data;
    const spatial_circle around = {*tw_read(batch, Position), 2};
    const size_t hit =
        veteran->spatial->within(tw, veteran->spatial, veteran->grid, around, NULL, 0);

    if (batch->cause == TW_CAUSE_DESTROY)
        tw_post(tw, Blast, &(Blast){(uint32_t)hit});
}

static void report(tw_context *tw, const tw_events *events)
{
    tw_log(tw, TW_INFO, "%s hit %u in step %u", events->type->name,
           (unsigned)tw_payload(events, Blast)->hit, (unsigned)tw_step_number(tw));
}

static tw_status init(tw_context *tw)
{
    Veteran *veteran = tw_state(tw, Veteran);
    const tw_subscription group = veteran->subscriptions = tw_group(tw);

    veteran->spatial = tw_use(tw, SPATIAL_SERVICE, SPATIAL_VERSION, spatial_service);
    if (!veteran->spatial)
        return TW_FAILED;
    veteran->grid = veteran->spatial->open(tw, veteran->spatial, "!Fuse", 2);
    tw_component(tw, Position);
    tw_component(tw, Velocity);
    tw_register_component(tw, TW_DESC(tw_component_desc, .type = TW_TYPE_OF(Fuse)));
    tw_gather(tw, group,
              tw_register_observer(tw, TW_DESC(tw_observer_desc, .event = TW_REMOVED,
                                               .scope = "Fuse, Position", .handler = explode,
                                               .data = veteran)));
    tw_gather(tw, group,
              tw_register_subscriber(
                  tw, TW_DESC(tw_subscriber_desc, .type = TW_TYPE_OF(Blast), .handler = report)));
    /* Enough for the inline code to repeat some; only the first is near the blast. */
    for (int i = 1; i <= 20; i++)
        tw_spawn_with(tw, tw_value(Position, &(Position){(float)(10 * i), 0}));
    tw_spawn_with(tw, tw_default(Position), tw_value(Velocity, &(Velocity){60, 0}),
                  tw_value(Fuse, &(Fuse){5}));
    return tw_register_system(tw, TW_DESC(tw_system_desc, .name = "burn", .query = "mut Fuse",
                                          .run = burn, .every = 2, .flags = TW_PARALLEL));
}

static void finish(tw_context *tw)
{
    const Veteran *veteran = tw_state(tw, Veteran);

    veteran->spatial->close(tw, veteran->spatial, veteran->grid);
    tw_dispose(tw, veteran->subscriptions);
}

TW_PLUGIN_NEEDS("veteran", "1.0", Veteran, init, finish, "motion, spatial");
