/* version-1.tws was saved from this plugin, so its types must stay loadable. */
#include "snapshot.h"

#include <string.h>

typedef struct Health {
    int16_t points;
    bool sick;
} Health;
TW_TYPE(Health, points, sick);

typedef struct Trail {
    char place[5];
    double time;
} Trail;
TW_TYPE(Trail, place, time);

typedef struct Plot {
    tw_entity heir;
} Plot;
TW_TYPE(Plot, heir);

typedef struct Glow {
    float level;
} Glow;
TW_TYPE(Glow, level);

typedef struct Weather {
    uint8_t rain[3];
} Weather;
TW_TYPE(Weather, rain);

TW_TAG(Red);
TW_TAG(Blue);

enum { PEN_SIZE = 16, DEEDS = 13 };

typedef struct Farm {
    uint64_t seen;
    tw_entity pen[PEN_SIZE];
    tw_subscription all;
    tw_subscription monitors[2];
    tw_query *reds;
} Farm;
TW_TYPE(Farm, seen, pen);

static const char scene[] =
    "{\"name\": \"yard\", \"prefabs\": {\"calf\": {\"components\": {\"Health\": {\"points\": 3}}}},"
    " \"entities\": {\"tractor\": {\"tags\": [\"Rusty\"], \"components\": {\"Steer\": {}}}}}";

static void see(tw_context *tw, uint64_t fact)
{
    Farm *farm = tw_state(tw, Farm);

    farm->seen = (farm->seen ^ fact) * 0x100000001B3U + (farm->seen >> 29);
}

static void see_text(tw_context *tw, const char *text)
{
    for (const char *letter = text; letter && *letter; letter++)
        see(tw, (uint8_t)*letter);
}

static void see_rows(tw_context *tw, const tw_batch *batch)
{
    see(tw, batch->cause + (batch->arrived << 8) + (batch->left << 16));
    for (size_t i = 0; i < batch->count; i++)
        see(tw, (uint64_t)batch->entities[i].generation << 32 | batch->entities[i].index);
}

static void see_transition(tw_context *tw, const tw_batch *batch)
{
    const Position *positions = tw_read(batch, Position);
    const Note *notes = tw_read(batch, Note);

    see_rows(tw, batch);
    for (size_t i = 0; i < batch->count; i++) {
        see(tw, positions[i].x > 5);
        see_text(tw, notes ? notes[i].text : NULL);
    }
}

static void drain(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_drain(tw, tw_state(tw, Farm)->monitors[tw_step_number(tw) % 2], see_transition,
             see_transition, NULL);
}

static void equip(tw_context *tw, tw_entity entity, tw_entity other, uint32_t deed)
{
    const Note note = deed == 0 ? new_note(other.index % 2 ? "feed me" : "moo") : (Note){0};

    if (deed == 0)
        tw_add(tw, entity, Note, &note);
    else if (deed == 1)
        tw_remove(tw, entity, Note);
    else if (deed == 2)
        tw_add(tw, entity, Plot, &(Plot){other});
    else if (deed == 3)
        tw_add_tag(tw, entity, Red);
    else if (deed == 4)
        tw_append(tw, entity, Trail, &(Trail){"barn", (double)tw_step_number(tw)});
    else if (deed == 5)
        tw_enable(tw, entity, Health, other.index % 2);
    else if (deed == 6)
        tw_set_name(tw, entity, other.index % 2 ? "Daisy" : "Bell");
    else if (deed == 7 && tw_alive(tw, other) && other.index < entity.index)
        tw_set_parent(tw, entity, other);
    else if (deed == 8)
        tw_post_to(tw, entity, Bell, &(Bell){(int32_t)other.index});
    else if (deed == 9)
        tw_add_all(tw, tw_state(tw, Farm)->reds, Health, &(Health){(int16_t)other.index, true});
    else if (deed == 10)
        tw_add_tag(tw, entity, Blue);
    else if (deed == 11)
        tw_set(tw, entity, Position, &(Position){(float)other.index, 1});
    else
        see(tw, tw_destroy(tw, entity));
}

static void churn(tw_context *tw)
{
    Farm *farm = tw_state(tw, Farm);
    tw_random random = tw_random_stream(tw);

    for (int i = 0; i < 12; i++) {
        tw_entity *entity = &farm->pen[tw_random_below(&random, PEN_SIZE)];
        const tw_entity other = farm->pen[tw_random_below(&random, PEN_SIZE)];

        if (tw_alive(tw, *entity)) {
            equip(tw, *entity, other, tw_random_below(&random, DEEDS));
        } else if (other.index % 4 == 3) {
            *entity = tw_instantiate(tw, "calf");
        } else {
            const Position position = {tw_random_range(&random, 0, 10), 0};
            *entity = tw_spawn_with(tw, tw_value(Position, &position), tw_default(Trail),
                                    tw_default(Glow));
        }
    }
}

static void work(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    const Steer *steer = tw_get(tw, farm_tractor(tw), Steer);
    Weather *weather = tw_edit_singleton(tw, Weather);

    churn(tw);
    if (weather)
        weather->rain[tw_step_number(tw) % 3]++;
    see(tw, steer ? (uint32_t)steer->turn : 0);
    see(tw, tw_find(tw, "Daisy").index);
    see(tw, tw_first_child(tw, tw_find(tw, "Bell")).index);
}

static void leave_work_pending(tw_context *tw, const tw_events *events TW_UNUSED)
{
    churn(tw);
    if (tw_run_mode(tw) == TW_MODE_RUN && tw_step_number(tw) % 2 == 0)
        tw_input_event(tw, Bell, &(Bell){-1});
}

static void hear(tw_context *tw, const tw_events *events)
{
    see(tw, (uint32_t)tw_payload(events, Bell)->pitch);
}

static void bury(tw_context *tw, const tw_batch *batch)
{
    see_rows(tw, batch);
    tw_remove_many(tw, batch->entities, batch->count, Plot);
}

static void shine(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    Glow *glows = tw_write(batch, Glow);

    for (size_t i = 0; i < batch->count; i++)
        glows[i].level += 1;
}

static void register_types(tw_context *tw)
{
    tw_component(tw, Position);
    tw_component(tw, Steer);
    tw_component_with(tw, Health, TW_ENABLEABLE);
    tw_component_with(tw, Trail, TW_BUFFER);
    tw_component_with(tw, Plot, TW_CLEANUP);
    tw_component_with(tw, Glow, TW_TRANSIENT);
    tw_component_with(tw, Weather, TW_SINGLETON);
    tw_component(tw, Red);
    tw_component(tw, Blue);
    tw_partition(tw, "Red, Blue");
    register_note(tw, NOTE_COPIES | NOTE_SAVES, 0);
}

static tw_status init(tw_context *tw)
{
    Farm *farm = tw_state(tw, Farm);

    register_types(tw);
    farm->all = tw_group(tw);
    farm->reds = tw_query_new(tw, "Red");
    for (size_t i = 0; i < 2; i++)
        farm->monitors[i] = tw_gather(tw, farm->all, tw_monitor(tw, "Position, ?Note, !Blue"));
    tw_gather(tw, farm->all, tw_on(tw, Bell, hear));
    tw_gather(tw, farm->all, tw_observe(tw, TW_ADDED, "Health", see_rows));
    tw_gather(tw, farm->all, tw_subscribe(tw, TW_VARIABLE_UPDATE_COMPLETED, leave_work_pending));
    tw_system(tw, "work", TW_FIXED, NULL, work);
    tw_system(tw, "watch", TW_FIXED, "changed Position", see_rows);
    tw_system(tw, "nurse", TW_UPDATE, "Health", see_rows);
    tw_system(tw, "shine", TW_RENDER, "mut Glow", shine);
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "drain", .run = drain, .every = 3));
    return tw_register_system(tw, TW_DESC(tw_system_desc, .name = "bury", .run = bury, .every = 4,
                                          .query = "Destroyed, Plot"));
}

static void shut_down(tw_context *tw)
{
    tw_dispose(tw, tw_state(tw, Farm)->all);
}

tw_entity farm_tractor(tw_context *tw)
{
    return tw_find(tw, "tractor");
}

tw_world *new_farm(void)
{
    tw_world *world = new_world();

    ok(tw_world_add_plugin(world, TW_DESC(tw_plugin_desc, .sdk_version = TW_SDK_VERSION,
                                          .name = "farm", .version = "1", .init = init,
                                          .state = TW_TYPE_OF(Farm), .shutdown = shut_down)));
    return world;
}

tw_world *start_farm(tw_world *world)
{
    ok(tw_world_start(world));
    ok(tw_load_scene_text(tw_world_context(world), "yard", scene, strlen(scene), NULL));
    return world;
}

tw_world *started_farm(int steps)
{
    tw_world *world = start_farm(new_farm());

    run_steps(world, steps);
    return world;
}
