/* Offers the spatial service, and keeps its grids up to date. They are derived from the world, so
 * none of this is listed state. */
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
    tw_subscription subscriptions;
} Spatial;

TW_OPAQUE_TYPE(Spatial);

static bool is_open(const Spatial *state, spatial_grid grid)
{
    return grid.id - 1 < MOST_GRIDS && state->definitions[grid.id - 1].users > 0;
}

static bool make_query(tw_context *own, Spatial *state, uint32_t index)
{
    const char *terms = state->definitions[index].terms;
    char query[TERMS_SIZE + 48];

    snprintf(query, sizeof query, "Position, ?Velocity, !tw_local%s%s", *terms ? ", " : "", terms);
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

    if (!grid_build(&state->grids[index], tw, state->queries[index], definition->cell_size,
                    bounds_for(tw, definition)))
        tw_fail(tw, "out of memory for the grid of \"%s\"", definition->terms);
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

static const struct grid *grid_of(tw_context *tw, const spatial_service *spatial, spatial_grid grid)
{
    static const struct grid empty;
    const Spatial *state = tw_provider_state(tw, spatial, Spatial);

    return is_open(state, grid) ? &state->grids[grid.id - 1] : &empty;
}

static void candidates(tw_context *tw, const spatial_service *spatial, spatial_grid grid,
                       spatial_circle circle, spatial_visit_fn *visit, void *data)
{
    grid_visit(grid_of(tw, spatial, grid), circle, visit, data);
}

static size_t within(tw_context *tw, const spatial_service *spatial, spatial_grid grid,
                     spatial_circle circle, spatial_point *out, size_t capacity)
{
    return search_circle(grid_of(tw, spatial, grid), circle, out, capacity);
}

static size_t in_box(tw_context *tw, const spatial_service *spatial, spatial_grid grid,
                     tw_spatial_box box, spatial_point *out, size_t capacity)
{
    return search_box(grid_of(tw, spatial, grid), box, out, capacity);
}

static const spatial_point *nearest(tw_context *tw, const spatial_service *spatial,
                                    spatial_grid grid, spatial_circle circle, tw_entity except)
{
    return search_nearest(grid_of(tw, spatial, grid), circle, except);
}

static size_t nearest_k(tw_context *tw, const spatial_service *spatial, spatial_grid grid,
                        spatial_circle circle, const tw_spatial_filter *filter, tw_spatial_hit *out,
                        size_t k)
{
    return rank_around(grid_of(tw, spatial, grid), circle, (struct wanted){tw, filter, out, k});
}

static size_t sweep(tw_context *tw, const spatial_service *spatial, spatial_grid grid,
                    tw_spatial_path path, const tw_spatial_filter *filter, tw_spatial_hit *out,
                    size_t k)
{
    return rank_along(grid_of(tw, spatial, grid), path, (struct wanted){tw, filter, out, k});
}

static void rebuild_all(tw_context *tw, const tw_events *events TW_UNUSED)
{
    Spatial *state = tw_state(tw, Spatial);

    for (uint32_t i = 0; i < MOST_GRIDS; i++) {
        if (state->definitions[i].users > 0)
            rebuild(tw, state, i);
    }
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
    /* Events and not a system, so that no order of systems can see a grid from before a restore. */
    static const char *const occasions[] = {TW_READY, TW_DESERIALIZE_COMPLETED,
                                            TW_FIXED_UPDATE_STARTED};
    Spatial *state = tw_state(tw, Spatial);

    tw_component(tw, Position);
    tw_component(tw, Velocity);
    tw_offer(tw, SPATIAL_SERVICE, SPATIAL_VERSION, &service);
    state->subscriptions = tw_group(tw);
    for (size_t i = 0; i < sizeof occasions / sizeof *occasions; i++) {
        const tw_subscriber_desc *desc =
            TW_DESC(tw_subscriber_desc, .event = occasions[i], .handler = rebuild_all,
                    .name = "rebuild", .priority = INT32_MIN);
        tw_gather(tw, state->subscriptions, tw_register_subscriber(tw, desc));
    }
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
