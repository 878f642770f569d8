#include "model/worlds.h"
#include "model/actions.h"

#include <check.h>
#include <string.h>
#include <tickwell/bus.h>

enum { WORLDS = 3, ON_THE_BUS = 2, TURNS = 80, MOST_ENTITIES = 40, MOST_SCENES = 4 };

typedef struct {
    tw_entity target;
} Link;
typedef struct {
    int64_t total;
    int64_t rate;
} Bank;
typedef struct bank_service {
    void (*pay)(tw_context *tw, const struct bank_service *self, int64_t amount);
} bank_service;
typedef struct {
    const bank_service *bank;
} Teller;

TW_TYPE(Link, target);
TW_TYPE(Bank, total);
TW_OPAQUE_TYPE(Teller);
TW_TAG(Unused);

/* All that a snapshot of one world holds. Entities and scenes are numbered as they come. */
typedef struct {
    int64_t total;
    int64_t posted;   /* the sum of the posts that wait for the next step */
    int64_t crossing; /* that of the untargeted ones among them */
    struct {
        tw_entity handle;
        bool alive;
        int scene;
        int parent;
        int target;
    } entities[MOST_ENTITIES];
    int entity_count;
    tw_scene scenes[MOST_SCENES];
    int scene_count;
} expected;

typedef struct {
    tw_world *world;
    tw_context *tw;
    int64_t rate;
    int64_t arriving; /* from the bus */
    tw_snapshot *snapshot;
    expected now;
    expected saved;
} member;

static member members[WORLDS];
static unsigned long program_seed;
static worlds_tally *tally;

/* Not ck_assert, which writes to a pipe on each success. */
static void agree_on(bool holds, const char *condition)
{
    if (!holds)
        ck_abort_msg("MODEL_SEED=%lu: %s", program_seed, condition);
}
#define agree(condition) agree_on(condition, #condition)

static void pay(tw_context *tw, const bank_service *self, int64_t amount)
{
    Bank *bank = tw_provider_state(tw, self, Bank);

    bank->total += amount * bank->rate;
}

static tw_status bank_init(tw_context *tw)
{
    static const bank_service service = {pay};

    tw_state(tw, Bank)->rate = tw_config_integer(tw, "rate", 0);
    return tw_offer(tw, "bank", 1, &service);
}

static void pay_in(tw_context *tw, const tw_events *events)
{
    const bank_service *bank = tw_state(tw, Teller)->bank;

    bank->pay(tw, bank, tw_payload(events, Ping)->n);
}

static tw_status teller_init(tw_context *tw)
{
    tw_state(tw, Teller)->bank = tw_use(tw, "bank", 1, bank_service);
    tw_component(tw, Link);
    tw_on(tw, Ping, pay_in);
    return TW_OK;
}

static void open_member(member *it, tw_bus *bus)
{
    const tw_plugin_desc *plugins[] = {
        TW_DESC(tw_plugin_desc, .name = "bank", .state = TW_TYPE_OF(Bank), .init = bank_init),
        TW_DESC(tw_plugin_desc, .name = "teller", .state = TW_TYPE_OF(Teller), .init = teller_init,
                .needs = "bank"),
    };
    const int first = draw(2);

    *it = (member){.world = tw_world_new(TW_DESC(tw_world_desc, .log_level = TW_ERROR)),
                   .rate = 1 + draw(9)};
    it->tw = tw_world_context(it->world);
    if (draw(2))
        tw_register_type(it->tw, TW_TYPE_OF(Link), TW_SPARSE);
    if (draw(2))
        tw_component(it->tw, Unused); /* so that ids differ between the worlds */
    agree(tw_world_add_plugin(it->world, plugins[first]) == TW_OK);
    agree(tw_world_add_plugin(it->world, plugins[!first]) == TW_OK);
    agree(tw_world_set(it->world, "bank", "rate", (char[]){(char)('0' + it->rate), 0}) == TW_OK);
    agree(!bus || tw_world_share_bus(it->world, bus) == TW_OK);
    agree(tw_world_start(it->world) == TW_OK);
}

static void note_entity(expected *now, tw_entity handle, int scene, int parent, int target)
{
    now->entities[now->entity_count].handle = handle;
    now->entities[now->entity_count].alive = true;
    now->entities[now->entity_count].scene = scene;
    now->entities[now->entity_count].parent = parent;
    now->entities[now->entity_count++].target = target;
}

static int draw_living(const expected *now)
{
    const int who = now->entity_count ? draw(now->entity_count) : NOBODY;

    return who != NOBODY && now->entities[who].alive ? who : NOBODY;
}

static tw_entity handle_of(const expected *now, int who)
{
    return who == NOBODY ? tw_null() : now->entities[who].handle;
}

static void spawn_linked(member *it)
{
    expected *now = &it->now;
    const int parent = draw(3) ? NOBODY : draw_living(now);
    const int target = draw_living(now);

    if (now->entity_count == MOST_ENTITIES)
        return;

    const tw_entity handle = tw_spawn_with(it->tw, tw_value(Link, &(Link){handle_of(now, target)}));
    tw_set_parent(it->tw, handle, handle_of(now, parent));
    note_entity(now, handle, NOBODY, parent, target);
}

static void load(member *it)
{
    static const char text[] =
        "{\"entities\": {\"a\": {\"components\": {\"Link\": {\"target\": \"b\"}}},"
        " \"b\": {\"components\": {\"Link\": {}}}}}";
    expected *now = &it->now;
    tw_entity handles[2];

    if (now->scene_count == MOST_SCENES || now->entity_count + 2 > MOST_ENTITIES)
        return;
    agree(tw_load_scene_text(it->tw, "pair", text, sizeof text - 1,
                             &now->scenes[now->scene_count]) == TW_OK);
    agree(tw_scene_entities(it->tw, now->scenes[now->scene_count], handles, 2) == 2);
    note_entity(now, handles[0], now->scene_count, NOBODY, now->entity_count + 1);
    note_entity(now, handles[1], now->scene_count++, NOBODY, NOBODY);
}

static bool goes_with(const expected *now, int who, int scene)
{
    while (who != NOBODY && now->entities[who].alive && now->entities[who].scene != scene)
        who = now->entities[who].parent;
    return who != NOBODY && now->entities[who].alive;
}

static void unload(member *it)
{
    expected *now = &it->now;
    const int scene = draw(MOST_SCENES);
    tw_reference listed[MOST_ENTITIES];
    size_t due = 0;

    if (!now->scenes[scene].id)
        return;

    const size_t count = tw_scene_dangling(it->tw, now->scenes[scene], listed, MOST_ENTITIES);
    for (int who = 0; who < now->entity_count; who++) {
        const int target = now->entities[who].target;
        size_t mentions = 0;

        if (!now->entities[who].alive || goes_with(now, who, scene) ||
            !goes_with(now, target, scene))
            continue;
        for (size_t i = 0; i < count; i++)
            mentions += tw_same(listed[i].entity, handle_of(now, who)) &&
                        tw_same(listed[i].target, handle_of(now, target)) &&
                        strcmp(listed[i].field->name, "target") == 0;
        agree(mentions == 1);
        due++;
    }
    agree(count == due);
    tally->dangling += due;
    agree(tw_unload_scene(it->tw, now->scenes[scene]) == TW_OK);
    now->scenes[scene].id = 0;
    /* Newest first, since a parent is older than its children. */
    for (int who = now->entity_count; who-- > 0;)
        now->entities[who].alive &= !goes_with(now, who, scene);
}

static void post_ping(member *it)
{
    const int amount = 1 + draw(1000);
    const int target = draw(2) ? draw_living(&it->now) : NOBODY;

    tw_post_to(it->tw, handle_of(&it->now, target), Ping, &(Ping){amount});
    it->now.posted += amount;
    it->now.crossing += target == NOBODY ? amount : 0;
}

static void step(member *it)
{
    agree(tw_world_step(it->world) == TW_OK);
    it->now.total += (it->now.posted + it->arriving) * it->rate;
    tally->crossed += it->arriving > 0;
    for (member *other = members; it < members + ON_THE_BUS && other < members + ON_THE_BUS;
         other++)
        other->arriving += other == it ? 0 : it->now.crossing;
    it->now.posted = it->now.crossing = it->arriving = 0;
}

static void save(member *it)
{
    it->snapshot = it->snapshot ? it->snapshot : tw_snapshot_new(it->tw);
    agree(tw_take_snapshot(it->tw, it->snapshot, draw(2) ? TW_PORTABLE : 0) == TW_OK);
    it->saved = it->now;
}

static void restore(member *it)
{
    if (!it->snapshot)
        return;
    agree(tw_restore_snapshot(it->tw, it->snapshot, 0) == TW_OK);
    it->now = it->saved;
    tally->restores++;
}

static void compare_member(const member *it)
{
    const expected *now = &it->now;
    const bank_service *bank = tw_use(it->tw, "bank", 1, bank_service);

    agree(tw_provider_state(it->tw, bank, Bank)->total == now->total);
    for (int who = 0; who < now->entity_count; who++) {
        const Link *link = tw_get(it->tw, handle_of(now, who), Link);

        agree((link != NULL) == now->entities[who].alive);
        agree(!link || tw_same(link->target, handle_of(now, now->entities[who].target)));
    }
}

void run_worlds_program(unsigned long seed, worlds_tally *totals)
{
    static void (*const actions[])(member *) = {spawn_linked, spawn_linked, spawn_linked, load,
                                                unload,       post_ping,    post_ping,    step,
                                                save,         restore};
    tw_bus *bus = tw_bus_new();

    actions_reset(seed);
    program_seed = seed;
    tally = totals;
    for (int i = 0; i < WORLDS; i++)
        open_member(&members[i], i < ON_THE_BUS ? bus : NULL);
    tw_bus_free(bus);
    for (int turn = 0; turn < TURNS; turn++) {
        member *it = &members[draw(WORLDS)];

        actions[draw(sizeof actions / sizeof *actions)](it);
        agree(tw_submit(it->tw) == TW_OK);
        for (int i = 0; i < WORLDS; i++)
            compare_member(&members[i]);
    }
    for (int i = 0; i < WORLDS; i++)
        tw_world_free(members[i].world);
}
