/* A world that never rests, and digests of the order in which it sees things. It uses only the
 * calls of release 1.0. Every choice follows from a random stream or a handle, and the digests are
 * listed state, so a recording of this world checks them at each step. */
#include <tickwell.h>

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    uint32_t value;
} Core;
typedef struct {
    uint64_t words[5];
} Cargo;
typedef struct {
    uint16_t level;
} Lamp;
typedef struct {
    uint32_t steps;
} Wreck;
typedef struct {
    uint32_t amount;
} Item;
typedef struct {
    uint32_t from;
} Ping;
typedef struct {
    uint64_t handles, rows, events, streams;
    tw_query *cores, *lit, *fed, *marked;
    tw_subscription group, monitor;
    uint32_t population;
    uint32_t touched; /* of each thousand entities, in a step */
} Churn;

TW_TYPE(Core, value);
TW_TYPE(Cargo, words);
TW_TYPE(Lamp, level);
TW_TYPE(Wreck, steps);
TW_TYPE(Item, amount);
TW_TYPE(Ping, from);
TW_TYPE(Churn, handles, rows, events, streams);
TW_TAG(Fed);
TW_TAG(Hungry);
TW_TAG(Marked);

enum action {
    DESTROY,
    ADD_CARGO,
    REMOVE_CARGO,
    ADD_LAMP,
    SWITCH_LAMP,
    FEED,
    STARVE,
    ADD_WRECK,
    ADD_ITEM,
    HAVE_CHILD,
    DETACH,
    MARK,
    THERE_AND_BACK,
    PING,
    ACTION_COUNT
};

static void mix(uint64_t *digest, uint64_t value)
{
    tw_random stream = {*digest ^ value};

    *digest = tw_random_bits(&stream);
}

static void mix_entity(uint64_t *digest, tw_entity entity)
{
    mix(digest, (uint64_t)entity.generation << 32 | entity.index);
}

static void mix_batch(uint64_t *digest, const tw_batch *batch)
{
    const Core *cores = tw_read(batch, Core);

    for (size_t i = 0; i < batch->count; i++) {
        mix_entity(digest, batch->entities[i]);
        mix(digest, cores ? cores[i].value : 0);
    }
}

static tw_entity spawn_one(tw_context *tw, tw_random *random, uint32_t kind)
{
    const Core core = {tw_random_below(random, 1000)};
    const tw_entity entity =
        kind == 0   ? tw_spawn_with(tw, tw_value(Core, &core))
        : kind == 1 ? tw_spawn_with(tw, tw_value(Core, &core), tw_default(Fed), tw_default(Cargo))
                    : tw_spawn(tw);

    if (kind > 1)
        tw_add(tw, entity, Core, &core);
    mix_entity(&tw_state(tw, Churn)->handles, entity);
    return entity;
}

static void refill(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    enum { BULK = 100 };
    Churn *churn = tw_state(tw, Churn);
    tw_random random = tw_random_stream(tw);
    size_t count = tw_count(tw, churn->cores);

    for (; count + BULK <= churn->population && tw_random_below(&random, 8); count += BULK) {
        tw_entity made[BULK];

        tw_spawn_many(tw, BULK, made, tw_default(Core), tw_default(Hungry));
        for (size_t i = 0; i < BULK; i++)
            mix_entity(&churn->handles, made[i]);
    }
    for (uint32_t kind = 0; count < churn->population; count++) {
        if (tw_random_below(&random, 20) == 0)
            kind = tw_random_below(&random, 3);
        spawn_one(tw, &random, kind);
    }
}

static void have_child(tw_context *tw, tw_entity parent, tw_random *random)
{
    const tw_entity child = spawn_one(tw, random, tw_random_below(random, 3));
    char name[16];

    snprintf(name, sizeof name, "child%" PRIu32, tw_random_below(random, 50));
    tw_set_parent(tw, child, parent);
    tw_set_name(tw, child, name);
}

static void act(tw_context *tw, tw_entity entity, enum action action, tw_random *random)
{
    const uint32_t number = tw_random_below(random, 1000);

    switch (action) {
    case DESTROY:
        mix(&tw_state(tw, Churn)->handles, tw_destroy(tw, entity));
        break;
    case ADD_CARGO:
        tw_add(tw, entity, Cargo, &(Cargo){{number, 1, 2, 3, entity.index}});
        break;
    case REMOVE_CARGO:
        tw_remove(tw, entity, Cargo);
        break;
    case ADD_LAMP:
        tw_add(tw, entity, Lamp, &(Lamp){(uint16_t)number});
        break;
    case SWITCH_LAMP:
        tw_enable(tw, entity, Lamp, number % 2);
        break;
    case FEED:
        tw_add_tag(tw, entity, Fed);
        break;
    case STARVE:
        tw_add_tag(tw, entity, Hungry);
        break;
    case ADD_WRECK:
        tw_add(tw, entity, Wreck, &(Wreck){number % 4});
        break;
    case ADD_ITEM:
        if (!tw_append(tw, entity, Item, &(Item){number}))
            tw_add_tag(tw, entity, Item);
        break;
    case HAVE_CHILD:
        have_child(tw, entity, random);
        break;
    case DETACH:
        tw_set_parent(tw, entity, tw_null());
        break;
    case MARK:
        tw_add_tag(tw, entity, Marked);
        break;
    case THERE_AND_BACK:
        tw_remove(tw, entity, Lamp);
        tw_add_tag(tw, entity, Lamp);
        break;
    default:
        tw_post_to(tw, entity, Ping, &(Ping){number});
    }
}

/* Steps take turns: one action for all, then a mixture, so that both long and short runs of equal
 * requests are queued. */
static void stir(tw_context *tw, const tw_batch *batch)
{
    Churn *churn = tw_state(tw, Churn);
    const uint64_t step = tw_step_number(tw);

    for (size_t i = 0; i < batch->count; i++) {
        tw_random random = tw_random_for(tw, batch->entities[i]);
        const uint32_t any = tw_random_below(&random, ACTION_COUNT);

        mix(&churn->streams, random.state);
        if (tw_random_below(&random, 1000) < churn->touched)
            act(tw, batch->entities[i], (enum action)(step % 2 ? any : step / 2 % ACTION_COUNT),
                &random);
    }
}

static void age_in_jobs(tw_context *tw, const tw_batch *batch)
{
    Core *cores = tw_write(batch, Core);

    for (size_t i = 0; i < batch->count; i++) {
        tw_random random = tw_random_for(tw, batch->entities[i]);

        cores[i].value += tw_random_below(&random, 7);
        if (tw_random_below(&random, 300) == 0)
            tw_remove(tw, batch->entities[i], Fed);
        if (tw_random_below(&random, 500) == 0)
            tw_spawn_with(tw, tw_value(Core, &cores[i]), tw_default(Lamp));
    }
}

static void clear_wrecks(tw_context *tw, const tw_batch *batch)
{
    Wreck *wrecks = tw_write(batch, Wreck);

    for (size_t i = 0; i < batch->count; i++) {
        mix_entity(&tw_state(tw, Churn)->rows, batch->entities[i]);
        if (wrecks[i].steps-- == 0)
            tw_remove(tw, batch->entities[i], Wreck);
    }
}

static void act_on_queries(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    Churn *churn = tw_state(tw, Churn);

    if (tw_step_number(tw) % 13 == 4)
        tw_remove_all(tw, churn->fed, Cargo);
    if (tw_step_number(tw) % 13 == 8)
        tw_add_all(tw, churn->lit, Cargo, NULL);
    if (tw_step_number(tw) % 13 == 12)
        mix(&churn->handles, tw_destroy_all(tw, churn->marked));
}

static void note_event(tw_context *tw, const tw_batch *batch)
{
    uint64_t *digest = &tw_state(tw, Churn)->events;

    mix(digest, batch->cause);
    mix(digest, batch->arrived << 32 | batch->left);
    mix_batch(digest, batch);
}

static void react_to_marks(tw_context *tw, const tw_batch *batch)
{
    tw_random random = tw_random_stream(tw);

    note_event(tw, batch);
    for (size_t i = 0; i < batch->count; i++)
        if (tw_random_below(&random, 4) == 0)
            tw_add_tag(tw, batch->entities[i], Hungry);
    mix(&tw_state(tw, Churn)->streams, tw_random_for(tw, batch->entities[0]).state);
}

static void note_ping(tw_context *tw, const tw_events *events)
{
    Churn *churn = tw_state(tw, Churn);

    mix_entity(&churn->events, events->targets[0]);
    mix(&churn->events, tw_payload(events, Ping)->from);
    mix(&churn->streams, tw_random_for(tw, events->targets[0]).state);
    mix(&churn->streams, tw_random_stream(tw).state);
}

static void look(tw_context *tw, const tw_batch *unused TW_UNUSED)
{
    Churn *churn = tw_state(tw, Churn);

    for (const tw_batch *batch = tw_first(tw, churn->cores); batch; batch = tw_next(batch)) {
        mix_batch(&churn->rows, batch);
        for (size_t i = 0; i < batch->count; i++) {
            mix_entity(&churn->rows, tw_first_child(tw, batch->entities[i]));
            mix_entity(&churn->rows, tw_next_sibling(tw, batch->entities[i]));
        }
    }
    for (const tw_batch *batch = tw_first(tw, churn->lit); batch; batch = tw_next(batch)) {
        mix(&churn->rows, batch->count);
        mix_batch(&churn->rows, batch);
    }
    mix_entity(&churn->rows, tw_find(tw, "child7"));
    mix(&churn->streams, tw_random_keyed(tw, 7).state);
    if (tw_step_number(tw) % 3 == 0)
        tw_drain(tw, churn->monitor, note_event, note_event, NULL);
}

static void subscribe(tw_context *tw, Churn *churn)
{
    const tw_subscription group = churn->group = tw_group(tw);

    tw_gather(tw, group, tw_observe(tw, TW_ADDED, "Core", note_event));
    tw_gather(tw, group, tw_observe(tw, TW_REMOVED, "Core", note_event));
    tw_gather(tw, group, tw_observe(tw, TW_MOVED, "Core, ?Cargo, ?Fed", note_event));
    tw_gather(tw, group, tw_observe(tw, TW_ADDED, "Core, Cargo, !Hungry", note_event));
    tw_gather(tw, group, tw_observe(tw, TW_REMOVED, "Wreck, Destroyed", note_event));
    tw_gather(tw, group, tw_observe(tw, TW_ADDED, "Core, Marked", react_to_marks));
    tw_gather(tw, group, tw_on(tw, Ping, note_ping));
    churn->monitor = tw_gather(tw, group, tw_monitor(tw, "Core, Cargo"));
}

static tw_status init(tw_context *tw)
{
    Churn *churn = tw_state(tw, Churn);

    churn->population = (uint32_t)tw_config_integer(tw, "population", 1000);
    churn->touched = (uint32_t)tw_config_integer(tw, "touched", 100);
    tw_component(tw, Core);
    tw_component(tw, Cargo);
    tw_component(tw, Marked);
    tw_component_with(tw, Lamp, TW_ENABLEABLE);
    tw_component_with(tw, Wreck, TW_CLEANUP);
    tw_component_with(tw, Item, TW_BUFFER);
    tw_partition(tw, "Fed, Hungry");
    churn->cores = tw_query_new(tw, "Core");
    churn->lit = tw_query_new(tw, "Core, Lamp");
    churn->fed = tw_query_new(tw, "Fed");
    churn->marked = tw_query_new(tw, "Marked");
    subscribe(tw, churn);
    tw_system(tw, "refill", TW_FIXED, NULL, refill);
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "stir", .query = "Core", .run = stir,
                                   .flags = TW_SUBMIT_AFTER));
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "age", .query = "mut Core",
                                   .run = age_in_jobs, .flags = TW_PARALLEL));
    tw_system(tw, "clear", TW_FIXED, "mut Wreck, Destroyed", clear_wrecks);
    tw_system(tw, "act", TW_FIXED, NULL, act_on_queries);
    return tw_system(tw, "look", TW_FIXED, NULL, look);
}

static void shut_down(tw_context *tw)
{
    const Churn *churn = tw_state(tw, Churn);

    tw_log(tw, TW_INFO,
           "handles %016" PRIx64 " rows %016" PRIx64 " events %016" PRIx64 " streams %016" PRIx64,
           churn->handles, churn->rows, churn->events, churn->streams);
    tw_dispose(tw, churn->group);
}

TW_PLUGIN("churn", "1.0", Churn, init, shut_down);
