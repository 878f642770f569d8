/* A pond where fish school, feed, breed, starve and flee from hunters. */
#include "state.h"

#include <inttypes.h>
#include <tickwell/plugins/draw.h>
#include <tickwell/plugins/lifetime.h>
#include <tickwell/plugins/spawner.h>

enum { MOST_ANIMALS = 10000000, FISH_PER_HUNTER = 400 };

static void register_components(tw_context *tw)
{
    tw_component(tw, Position);
    tw_component(tw, Velocity);
    tw_component(tw, MotionBounds);
    tw_component(tw, Lifetime);
    tw_component(tw, Spawner);
    tw_component(tw, Sprite);
    tw_component(tw, Fish);
    tw_component(tw, Fed);
    tw_component(tw, Hungry);
    tw_partition(tw, "Fed, Hungry");
    tw_component(tw, Energy);
    tw_component(tw, Course);
    tw_component(tw, Meal);
    tw_component(tw, Food);
    tw_component(tw, Reserved);
    tw_component(tw, Hunter);
    tw_component_with(tw, Slot, TW_CLEANUP);
    tw_component_with(tw, Census, TW_SINGLETON);
}

static void report(tw_context *tw, const tw_events *events TW_UNUSED)
{
    const Census *census = tw_singleton(tw, Census);

    if (tw_step_number(tw) > 0) {
        tw_log(tw, TW_INFO,
               "%" PRIu64 " fish, %" PRIu64 " of them hungry; %" PRIu64 " born, %" PRIu64
               " starved, %" PRIu64 " caught; %" PRIu64 " meals, %" PRIu64 " clicks",
               census->fish, census->hungry, census->born, census->starved, census->caught,
               census->meals, census->clicks);
    }
}

static tw_status pond_init(tw_context *tw)
{
    Pond *pond = tw_state(tw, Pond);

    pond->fish = (uint32_t)tw_config_integer_between(tw, "fish", 3000, 1, MOST_ANIMALS);
    pond->hunters = (uint32_t)tw_config_integer_between(tw, "hunters", pond->fish / FISH_PER_HUNTER,
                                                        0, MOST_ANIMALS);
    pond->density = (float)tw_config_number_between(tw, "density", 0.16, 0.001, 10);
    pond->food = (float)tw_config_number_between(tw, "food", 1, 0, 100);
    /* Only the functions of 1.0, so that a provider built for it will do. */
    pond->spatial = tw_use_service(tw, SPATIAL_SERVICE, SPATIAL_VERSION,
                                   offsetof(spatial_service, open_wrapped));
    if (!pond->spatial)
        return TW_FAILED;
    register_components(tw);
    pond->fish_grid = pond->spatial->open(tw, pond->spatial, "Fish", 3);
    pond->hunter_grid = pond->spatial->open(tw, pond->spatial, "Hunter", 16);
    pond->food_grid = pond->spatial->open(tw, pond->spatial, "Food, !Reserved", 8);
    pond->all_fish = tw_query_new(tw, "Fish");
    pond->all_food = tw_query_new(tw, "Food");
    pond->all_hunters = tw_query_new(tw, "Hunter");
    pond->hungry_fish = tw_query_new(tw, "Fish, Hungry, mut Energy, Position, Velocity");
    pond->living_slots = tw_query_new(tw, "Slot");
    pond->graves = tw_query_new(tw, "Destroyed, Slot");
    pond->subscriptions = tw_group(tw);
    tw_gather(tw, pond->subscriptions, tw_subscribe(tw, TW_STOPPING, report));
    stock_register(tw, pond);
    swimming_register(tw);
    hunters_register(tw);
    feeding_register(tw, pond);
    life_register(tw, pond);
    view_register(tw, pond);
    return TW_OK;
}

static void pond_shutdown(tw_context *tw)
{
    const Pond *pond = tw_state(tw, Pond);

    tw_dispose(tw, pond->subscriptions);
    pond->spatial->close(tw, pond->spatial, pond->fish_grid);
    pond->spatial->close(tw, pond->spatial, pond->hunter_grid);
    pond->spatial->close(tw, pond->spatial, pond->food_grid);
}

TW_PLUGIN_NEEDS("pond", "1.1", Pond, pond_init, pond_shutdown,
                "motion, lifetime, spawner, spatial");
