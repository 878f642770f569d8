#include "borders.h"

#include <math.h>

enum { BLOCK_ROWS = 32, FOUND_AT_ONCE = 64, SAMPLES_PER_RANK = 1024, FEWEST_SAMPLES = 16384 };

static void read_bounds(struct shard *shard)
{
    tw_context *tw = shard->run.tw;
    const MotionBounds *bounds =
        tw_find_id(tw, "MotionBounds") ? tw_singleton(tw, MotionBounds) : NULL;
    const bool wraps = bounds && bounds->wrap;

    shard->regions.period.x =
        wraps && bounds->width > 0 && isnormal(bounds->width) ? bounds->width : 0;
    shard->regions.period.y =
        wraps && bounds->height > 0 && isnormal(bounds->height) ? bounds->height : 0;
}

/* Every so many entities count, each at the place of its root. */
static void take_samples(struct shard *shard, uint64_t stride, byte_list *samples)
{
    tw_context *tw = shard->run.tw;
    size_t row = 0;

    for (const tw_batch *batch = tw_first(tw, shard->placed); batch; batch = tw_next(batch)) {
        for (; row < batch->count; row += stride) {
            const Position *place = tw_get(tw, root_of(tw, batch->entities[row]), Position);

            if (place && isfinite(place->x) && isfinite(place->y))
                list_append(&shard->run, samples, place, sizeof *place);
        }
        row -= batch->count;
    }
}

static bool balance(struct shard *shard, uint64_t load)
{
    struct run *run = &shard->run;
    const size_t size = shard->ranks.count * sizeof *shard->regions.cuts;
    message_list messages = {0};
    byte_list all = {0};
    byte_list *own = messages_for(run, &messages, 0);

    if (own)
        take_samples(shard,
                     load / (FEWEST_SAMPLES + (uint64_t)SAMPLES_PER_RANK * shard->ranks.count) + 1,
                     own);
    ranks_exchange(&shard->ranks, &messages);
    for (size_t i = 0; i < messages.count; i++)
        list_append(run, &all, messages.items[i].bytes.items, messages.items[i].bytes.count);
    regions_balance(&shard->regions, (void *)all.items, all.count / sizeof(Position));
    all.count = 0;
    list_append(run, &all, shard->regions.cuts, size);
    if (ranks_broadcast(&shard->ranks, &all) && all.items)
        memcpy(shard->regions.cuts, all.items, size);
    messages_free(&messages);
    list_free(&all);
    return !run->failed;
}

bool borders_adjust(struct shard *shard, struct minutes minutes)
{
    const uint64_t step = tw_step_number(shard->run.tw);
    const uint64_t fair = minutes.load / shard->ranks.count + 1;
    /* Among many ranks, the samples alone leave the fullest about a tenth above the mean. */
    const uint64_t slack = fair / (shard->ranks.count <= 16 ? 16 : 7);

    read_bounds(shard);
    /* Until the first cut, even loads say nothing of where the entities are. */
    if (shard->ranks.count == 1 || !minutes.load ||
        (shard->next_balance && (step < shard->next_balance || minutes.most_load <= fair + slack)))
        return !shard->run.failed;
    shard->next_balance = step + shard->balance_every;
    return balance(shard, minutes.load);
}

static inline bool is_outside(Position place, tw_shard_region box)
{
    return !((place.x >= box.least.x) & (place.x < box.most.x) & (place.y >= box.least.y) &
             (place.y < box.most.y));
}

/* Positions, or the corners of a box as many times, in a form that vectors can compare. */
union block {
    Position places[BLOCK_ROWS];
    float coordinates[2 * BLOCK_ROWS];
};

/* The first row from `row` on that is outside, or `count`. Whole blocks are ruled out first. */
TW_VECTORIZED static size_t next_outside(const Position *places, size_t row, size_t count,
                                         tw_shard_region box)
{
    union block least, most;

    for (size_t i = 0; i < BLOCK_ROWS; i++) {
        least.places[i] = box.least;
        most.places[i] = box.most;
    }
    for (; count - row >= BLOCK_ROWS; row += BLOCK_ROWS) {
        const float *at = ((const union block *)&places[row])->coordinates;
        int32_t inside = -1;

        for (size_t i = 0; i < sizeof least / sizeof *at; i++)
            inside &= -((at[i] >= least.coordinates[i]) & (at[i] < most.coordinates[i]));
        if (!inside)
            break;
    }
    while (row < count && !is_outside(places[row], box))
        row++;
    return row;
}

static int by_rank(const void *first, const void *second)
{
    const struct route *a = first, *b = second;

    return a->rank != b->rank ? ORDER_OF(a->rank, b->rank) : ORDER_OF(a->root.index, b->root.index);
}

static void put_in_order(route_list *routes)
{
    size_t kept = 0;

    list_sort(routes, by_rank);
    for (size_t i = 0; i < routes->count; i++) {
        if (!kept || by_rank(&routes->items[kept - 1], &routes->items[i]))
            routes->items[kept++] = routes->items[i];
    }
    routes->count = kept;
}

/* A newborn always goes, since other ranks may have copies of it that must become one. */
static bool may_leave(const struct shard *shard, tw_entity entity)
{
    const struct contact *contact =
        shard->keeps_owners ? roster_find(&shard->roster, id_of(shard->run.tw, entity)) : NULL;

    return tw_is_null(tw_parent(shard->run.tw, entity)) &&
           (!shard->keeps_owners || (contact && contact->is_new));
}

/* Lists the next rows outside the box, from `*row` on, and starts to load their handles. */
static size_t find_outside(const tw_batch *batch, size_t *row, tw_shard_region box,
                           size_t rows[FOUND_AT_ONCE])
{
    const Position *places = tw_read(batch, Position);
    size_t count = 0;

    for (; count < FOUND_AT_ONCE &&
           (*row = next_outside(places, *row, batch->count, box)) < batch->count;
         ++*row) {
        __builtin_prefetch(&batch->entities[*row]);
        rows[count++] = *row;
    }
    return count;
}

/* What a survey looks for. Unless `crossed` is null, it gets up to `most` trees that are to leave.
 */
struct survey {
    struct shard *shard;
    tw_shard_region region, interior;
    route_list *crossed;
    size_t most;
};

static bool is_full(const struct survey *survey)
{
    return survey->crossed && survey->crossed->count == survey->most;
}

/* For an entity that is not in the interior. */
static inline void note_outlier(const struct survey *survey, tw_entity entity, Position place)
{
    struct shard *shard = survey->shard;
    const uint32_t rank = survey->crossed && is_outside(place, survey->region)
                              ? regions_owner(&shard->regions, place)
                              : shard->ranks.own;

    if (rank != shard->ranks.own && !is_full(survey) && may_leave(shard, entity))
        (void)list_push(&shard->run, survey->crossed, (struct route){rank, entity});
    (void)list_push(&shard->run, &shard->outskirts, entity);
}

/* To a query, a position that is switched off is absent. */
static void survey_switched_off(const struct survey *survey)
{
    tw_context *tw = survey->shard->run.tw;

    for (const tw_batch *batch = tw_first(tw, survey->shard->placeless); batch;
         batch = tw_next(batch)) {
        for (size_t row = 0; row < batch->count && !is_full(survey); row++) {
            const Position *place = tw_get(tw, batch->entities[row], Position);

            if (place && is_outside(*place, survey->interior))
                note_outlier(survey, batch->entities[row], *place);
        }
    }
}

/* The one pass over all positions. It lists the outskirts, but stops once `crossed` is full. */
static void take_survey(struct shard *shard, route_list *crossed, size_t most)
{
    tw_context *tw = shard->run.tw;
    const struct survey survey = {shard, regions_of(&shard->regions, shard->ranks.own),
                                  regions_interior(&shard->regions, shard->ranks.own), crossed,
                                  most};
    size_t rows[FOUND_AT_ONCE];

    shard->outskirts.count = 0;
    for (const tw_batch *batch = tw_first(tw, shard->placed); batch; batch = tw_next(batch)) {
        const Position *places = tw_read(batch, Position);

        for (size_t row = 0; row < batch->count && !is_full(&survey);) {
            const size_t count = find_outside(batch, &row, survey.interior, rows);

            for (size_t i = 0; i < count; i++)
                note_outlier(&survey, batch->entities[rows[i]], places[rows[i]]);
        }
    }
    if (tw_component_flags_of(tw, tw_find_id(tw, "Position")) & TW_ENABLEABLE)
        survey_switched_off(&survey);
}

route_list borders_crossed(struct shard *shard, size_t most)
{
    route_list routes = {0};

    take_survey(shard, &routes, most);
    put_in_order(&routes);
    return routes;
}

/* Whether the model has written a position or submitted a change, as an observer may have. */
static bool may_have_moved(const struct shard *shard)
{
    tw_context *tw = shard->run.tw;

    return tw_take_usage(tw, tw_find_id(tw, "Position")).writer ||
           tw_take_usage(tw, shard->ghost_tag).writer;
}

static void route_to_neighbours(struct shard *shard, tw_entity entity, Position place,
                                rank_list *near, route_list *routes)
{
    tw_context *tw = shard->run.tw;

    if (tw_has(tw, entity, tw_ghost) || tw_has(tw, entity, tw_everywhere))
        return;

    const tw_entity root = root_of(tw, entity);
    near->count = 0;
    regions_near(&shard->regions, place, &shard->run, near);
    for (size_t i = 0; i < near->count; i++) {
        if (near->items[i] != shard->ranks.own)
            (void)list_push(&shard->run, routes, (struct route){near->items[i], root});
    }
}

/* These entities lie scattered in memory, and tw_get_many waits for many at once. */
route_list borders_approached(struct shard *shard, const route_list *wanted)
{
    tw_context *tw = shard->run.tw;
    const entity_list *outer = &shard->outskirts;
    LIST(Position) places = {0};
    LIST(bool) is_placed = {0};
    route_list routes = {0};
    rank_list near = {0};

    if (may_have_moved(shard))
        take_survey(shard, NULL, 0);
    if (outer->count && list_reserve(&shard->run, &places, outer->count) &&
        list_reserve(&shard->run, &is_placed, outer->count)) {
        tw_get_many(tw, outer->items, outer->count, Position, places.items, is_placed.items);
        for (size_t i = 0; i < outer->count; i++) {
            if (is_placed.items[i])
                route_to_neighbours(shard, outer->items[i], places.items[i], &near, &routes);
        }
    }
    for (size_t i = 0; i < wanted->count; i++) {
        const struct route route = {wanted->items[i].rank, root_of(tw, wanted->items[i].root)};

        if (tw_alive(tw, route.root) && !is_everywhere(tw, route.root))
            (void)list_push(&shard->run, &routes, route);
    }
    list_free(&places);
    list_free(&is_placed);
    list_free(&near);
    put_in_order(&routes);
    return routes;
}
