/* Offers the spatial service, and keeps its grids up to date. They are derived from the world, so
 * none of this is listed state. */
#include "halo.h"
#include "ordered.h"
#include "ranking.h"
#include "search.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_GRIDS = 32, TERMS_SIZE = 128 };

/* What a reload hands over. A place without users is free. */
struct definition {
    char terms[TERMS_SIZE];
    float cell_size;
    uint32_t users;
    bool wraps;
};

typedef struct {
    struct definition definitions[MOST_GRIDS];
    tw_query *queries[MOST_GRIDS];
    struct grid grids[MOST_GRIDS];
    bool has_ghosts[MOST_GRIDS]; /* its query names them */
    tw_subscription subscriptions;
    tw_subscription before_steps;
    const tw_shard *shard;               /* or null */
    tw_shard_region regions[MOST_GRIDS]; /* as of each one's last rebuild */
} Spatial;

TW_OPAQUE_TYPE(Spatial);

static bool is_open(const Spatial *state, spatial_grid grid)
{
    return grid.id - 1 < MOST_GRIDS && state->definitions[grid.id - 1].users > 0;
}

static bool make_query(tw_context *own, Spatial *state, uint32_t index)
{
    const char *terms = state->definitions[index].terms;
    char query[TERMS_SIZE + 64];

    state->has_ghosts[index] = tw_find_id(own, "tw_ghost") && !strstr(terms, "tw_ghost");
    snprintf(query, sizeof query, "Position, ?Velocity, !tw_local%s%s%s",
             state->has_ghosts[index] ? ", ?tw_ghost" : "", *terms ? ", " : "", terms);
    state->queries[index] = tw_query_new(own, query);
    return state->queries[index] != NULL;
}

static MotionBounds bounds_for(tw_context *tw, const struct definition *definition)
{
    const MotionBounds *bounds =
        definition->wraps && tw_find_id(tw, "MotionBounds") ? tw_singleton(tw, MotionBounds) : NULL;

    return bounds ? *bounds : (MotionBounds){0};
}

static void rebuild(tw_context *tw, Spatial *state, uint32_t index)
{
    const struct definition *definition = &state->definitions[index];
    const tw_shard_region region =
        state->shard ? state->shard->region(tw, state->shard) : (tw_shard_region){0};
    const Position extent = {region.most.x - region.least.x, region.most.y - region.least.y};

    state->regions[index] = region;
    if (!grid_build(&state->grids[index], tw, state->queries[index], definition->cell_size,
                    bounds_for(tw, definition), extent))
        tw_fail(tw, "out of memory for the grid of \"%s\"", definition->terms);
    state->grids[index].has_ids = tw_find_id(tw, "tw_stable_id") != 0;
}

/* The grid that is already so defined, or else a free place; MOST_GRIDS if there is neither. */
static uint32_t place_for(const Spatial *state, const char *terms, float cell_size, bool wraps)
{
    uint32_t vacant = MOST_GRIDS;

    for (uint32_t i = MOST_GRIDS; i-- > 0;) {
        const struct definition *definition = &state->definitions[i];

        if (definition->users == 0)
            vacant = i;
        else if (definition->cell_size == cell_size && definition->wraps == wraps &&
                 strcmp(definition->terms, terms) == 0)
            return i;
    }
    return vacant;
}

static spatial_grid refuse_grid(tw_context *tw, const char *reason)
{
    tw_fail(tw, "cannot open a spatial grid: %s", reason);
    return (spatial_grid){0};
}

static spatial_grid open_grid(tw_context *tw, const spatial_service *spatial, const char *terms,
                              float cell_size, bool wraps)
{
    Spatial *state = tw_provider_state(tw, spatial, Spatial);

    if (!terms || strlen(terms) >= TERMS_SIZE)
        return refuse_grid(tw, "its terms are null or longer than 127 bytes");
    if (!(cell_size > 0 && isnormal(cell_size)))
        return refuse_grid(tw, "its cell size must be finite and above 0");

    const uint32_t index = place_for(state, terms, cell_size, wraps);
    if (index == MOST_GRIDS)
        return refuse_grid(tw, "32 are open already");

    struct definition *definition = &state->definitions[index];
    if (definition->users == 0) {
        snprintf(definition->terms, sizeof definition->terms, "%s", terms);
        definition->cell_size = cell_size;
        definition->wraps = wraps;
        if (!make_query(tw_provider(tw, spatial), state, index))
            return refuse_grid(tw, "its terms are no query");
    }
    definition->users++;
    return (spatial_grid){index + 1};
}

static spatial_grid open_flat(tw_context *tw, const spatial_service *spatial, const char *terms,
                              float cell_size)
{
    return open_grid(tw, spatial, terms, cell_size, false);
}

static spatial_grid open_wrapped(tw_context *tw, const spatial_service *spatial, const char *terms,
                                 float cell_size)
{
    return open_grid(tw, spatial, terms, cell_size, true);
}

/* Asking for the provider's context from a job is misuse, and gives the job's own. */
static bool is_refused_in_a_job(tw_context *tw, const spatial_service *spatial)
{
    return tw_provider(tw, spatial) == tw;
}

static void close_grid(tw_context *tw, const spatial_service *spatial, spatial_grid grid)
{
    Spatial *state = tw_provider_state(tw, spatial, Spatial);

    if (!is_refused_in_a_job(tw, spatial) && is_open(state, grid) &&
        --state->definitions[grid.id - 1].users == 0) {
        tw_query_free(tw_provider(tw, spatial), state->queries[grid.id - 1]);
        grid_free(&state->grids[grid.id - 1]);
    }
}

static void refresh(tw_context *tw, const spatial_service *spatial, spatial_grid grid)
{
    Spatial *state = tw_provider_state(tw, spatial, Spatial);

    if (!is_refused_in_a_job(tw, spatial) && is_open(state, grid))
        rebuild(tw, state, grid.id - 1);
}

/* The grid for a search that goes `half` to either side of a centre: an empty one if it may not. */
static const struct grid *grid_for(tw_context *tw, const spatial_service *spatial,
                                   spatial_grid grid, Position centre, Position half)
{
    static const struct grid empty;
    const Spatial *state = tw_provider_state(tw, spatial, Spatial);

    return is_open(state, grid) &&
                   halo_allows(tw, state->shard ? &state->regions[grid.id - 1] : NULL, centre, half)
               ? &state->grids[grid.id - 1]
               : &empty;
}

static const struct grid *grid_around(tw_context *tw, const spatial_service *spatial,
                                      spatial_grid grid, spatial_circle circle)
{
    return grid_for(tw, spatial, grid, circle.centre, (Position){circle.radius, circle.radius});
}

static void candidates(tw_context *tw, const spatial_service *spatial, spatial_grid grid,
                       spatial_circle circle, spatial_visit_fn *visit, void *data)
{
    const struct grid *points = grid_around(tw, spatial, grid, circle);

    if (points->has_ids)
        ordered_visit(tw, points, circle, visit, data);
    else
        grid_visit(points, circle, visit, data);
}

static size_t within(tw_context *tw, const spatial_service *spatial, spatial_grid grid,
                     spatial_circle circle, spatial_point *out, size_t capacity)
{
    const struct grid *points = grid_around(tw, spatial, grid, circle);

    return points->has_ids && capacity ? ordered_circle(tw, points, circle, out, capacity)
                                       : search_circle(points, circle, out, capacity);
}

static size_t in_box(tw_context *tw, const spatial_service *spatial, spatial_grid grid,
                     tw_spatial_box box, spatial_point *out, size_t capacity)
{
    const Position half = {box.most.x / 2 - box.least.x / 2, box.most.y / 2 - box.least.y / 2};
    const struct grid *points =
        grid_for(tw, spatial, grid, (Position){box.least.x + half.x, box.least.y + half.y}, half);

    return points->has_ids && capacity ? ordered_box(tw, points, box, out, capacity)
                                       : search_box(points, box, out, capacity);
}

static const spatial_point *nearest(tw_context *tw, const spatial_service *spatial,
                                    spatial_grid grid, spatial_circle circle, tw_entity except)
{
    const struct grid *points = grid_around(tw, spatial, grid, circle);

    return points->has_ids ? ordered_nearest(tw, points, circle, except)
                           : search_nearest(points, circle, except);
}

static size_t nearest_k(tw_context *tw, const spatial_service *spatial, spatial_grid grid,
                        spatial_circle circle, const tw_spatial_filter *filter, tw_spatial_hit *out,
                        size_t k)
{
    return rank_around(circle,
                       (struct wanted){grid_around(tw, spatial, grid, circle), tw, filter, out, k});
}

/* Its start counts as the centre, as that is where the searcher is. */
static size_t sweep(tw_context *tw, const spatial_service *spatial, spatial_grid grid,
                    tw_spatial_path path, const tw_spatial_filter *filter, tw_spatial_hit *out,
                    size_t k)
{
    const Position half = {fabsf(path.to.x - path.from.x) + path.radius,
                           fabsf(path.to.y - path.from.y) + path.radius};

    return rank_along(
        path, (struct wanted){grid_for(tw, spatial, grid, path.from, half), tw, filter, out, k});
}

static void rebuild_all(tw_context *tw, const tw_events *events TW_UNUSED)
{
    Spatial *state = tw_state(tw, Spatial);

    for (uint32_t i = 0; i < MOST_GRIDS; i++) {
        if (state->definitions[i].users > 0)
            rebuild(tw, state, i);
    }
}

static tw_subscription rebuild_on(tw_context *tw, const char *event, tw_event_fn *handler,
                                  int32_t priority)
{
    return tw_gather(
        tw, tw_state(tw, Spatial)->subscriptions,
        tw_register_subscriber(tw, TW_DESC(tw_subscriber_desc, .event = event, .handler = handler,
                                           .name = "rebuild", .priority = priority)));
}

/* Only now is it known whether some plugin makes ghosts. `shard` brings those up to date as a step
 * starts, and says when. */
static void get_ready(tw_context *tw, const tw_events *events)
{
    Spatial *state = tw_state(tw, Spatial);

    for (uint32_t i = 0; tw_find_id(tw, "tw_ghost") && i < MOST_GRIDS; i++) {
        if (state->definitions[i].users > 0 && !state->has_ghosts[i]) {
            tw_query_free(tw, state->queries[i]);
            make_query(tw, state, i);
        }
    }
    if (tw_find_id(tw, "tw_ghost"))
        state->shard =
            tw_find_service(tw, TW_SHARD_SERVICE, TW_SHARD_VERSION, sizeof *state->shard);
    if (state->shard) {
        tw_dispose(tw, state->before_steps);
        state->before_steps = rebuild_on(tw, TW_SHARD_BEFORE_HANDLERS, rebuild_all, INT32_MIN);
    }
    rebuild_all(tw, events);
}

static void take_over_definitions(tw_context *tw, Spatial *state)
{
    size_t bytes;
    const void *definitions = tw_take_over(tw, &bytes);

    if (!definitions || bytes != sizeof state->definitions)
        return;
    memcpy(state->definitions, definitions, bytes);
    for (uint32_t i = 0; i < MOST_GRIDS; i++) {
        if (state->definitions[i].users > 0)
            make_query(tw, state, i);
    }
}

static tw_status spatial_init(tw_context *tw)
{
    static const spatial_service service = {open_flat,  close_grid,   refresh, within,    nearest,
                                            candidates, open_wrapped, in_box,  nearest_k, sweep};
    Spatial *state = tw_state(tw, Spatial);

    tw_component(tw, Position);
    tw_component(tw, Velocity);
    tw_offer(tw, SPATIAL_SERVICE, SPATIAL_VERSION, &service);
    state->subscriptions = tw_group(tw);
    /* Events and not a system, so that no order of systems can see a grid from before a restore. */
    rebuild_on(tw, TW_READY, get_ready, INT32_MIN);
    rebuild_on(tw, TW_DESERIALIZE_COMPLETED, rebuild_all, INT32_MIN);
    state->before_steps = rebuild_on(tw, TW_FIXED_UPDATE_STARTED, rebuild_all, INT32_MIN);
    take_over_definitions(tw, state);
    return TW_OK;
}

static void spatial_shutdown(tw_context *tw)
{
    Spatial *state = tw_state(tw, Spatial);

    tw_dispose(tw, state->subscriptions);
    if (tw_is_reloading(tw))
        tw_hand_over(tw, state->definitions, sizeof state->definitions);
    for (uint32_t i = 0; i < MOST_GRIDS; i++)
        grid_free(&state->grids[i]);
}

TW_PLUGIN("spatial", "1.1", Spatial, spatial_init, spatial_shutdown);
