/* The searches of `spatial`, against a look at every point, in endless and in wrapped space. */
#include "helpers.h"

#include <math.h>
#include <tickwell/plugins/spatial.h>

enum { POINTS = 300, TRIALS = 120, LAPS = 5 };

static const spatial_service *spatial;
static spatial_grid grid, flat_grid;
static tw_world *world;
static tw_context *tw;
static tw_random chance;
static MotionBounds space;
static Position places[POINTS];
static tw_entity entities[POINTS];

/* Many cells, few, one, and a space that wraps one way only. */
static const MotionBounds spaces[] = {{0, 0, false},     {64, 64, false}, {64, 64, true},
                                      {50, 7, true},     {2, 1, true},    {0, 30, true},
                                      {3000, 3000, true}};
enum { SPACES = sizeof spaces / sizeof *spaces };

static tw_status user_init(tw_context *own)
{
    spatial = tw_use(own, SPATIAL_SERVICE, SPATIAL_VERSION, spatial_service);
    grid = spatial->open_wrapped(own, spatial, "", 3);
    flat_grid = spatial->open(own, spatial, "", 3);
    return TW_OK;
}

static void user_shutdown(tw_context *own)
{
    spatial->close(own, spatial, grid);
    spatial->close(own, spatial, flat_grid);
}

static float extent(float side)
{
    return side > 0 ? side : 100;
}

/* In quarters, so that sums are exact and ties are common. */
static float some(float most)
{
    return roundf(tw_random_range(&chance, 0, most) * 4) / 4;
}

static Position somewhere(void)
{
    const float x = some(extent(space.width) * 1.5F) - extent(space.width) * 0.75F;
    const float y = some(extent(space.height) * 1.5F) - extent(space.height) * 0.75F;

    return (Position){x, y};
}

static void open_space(MotionBounds bounds)
{
    static const tw_plugin_desc user = {sizeof user, TW_SDK_VERSION, "user",        "1",
                                        NULL,        user_init,      user_shutdown, "spatial"};

    world = WORLD_WITH("motion", "spatial");
    ck_assert_int_eq(tw_world_add_plugin(world, &user), TW_OK);
    tw = start(world);
    space = bounds;
    tw_set(tw, tw_global(tw), MotionBounds, &space);
}

static void scatter(int which)
{
    open_space(spaces[which]);
    chance = (tw_random){(uint64_t)which};
    for (size_t i = 0; i < POINTS; i++)
        places[i] = somewhere();
    tw_spawn_many(tw, POINTS, entities, tw_value(Position, places));
    tw_spawn_with(tw, tw_value(Position, &(Position){NAN, 0}));
    step(world, 1);
}

static float some_size(size_t trial)
{
    return some(extent(space.width) * (const float[]){0, 0.05F, 0.3F, 1.2F}[trial % 4]);
}

static int laps_of(float side)
{
    return space.wrap && side > 0 ? LAPS : 0;
}

static size_t number_of(tw_entity entity)
{
    return entity.index - entities[0].index;
}

typedef float measure_fn(Position place, const void *shape, float radius);

/* The least measure of any image of a point. */
static float measure_point(size_t point, measure_fn *measure, const void *shape, float radius)
{
    float least = INFINITY;

    for (int x = -laps_of(space.width); x <= laps_of(space.width); x++) {
        for (int y = -laps_of(space.height); y <= laps_of(space.height); y++) {
            const Position image = {places[point].x + (float)x * space.width,
                                    places[point].y + (float)y * space.height};
            const float measured = measure(image, shape, radius);

            least = measured < least ? measured : least;
        }
    }
    return least;
}

static float from_centre(Position place, const void *shape, float radius)
{
    const float square = spatial_distance_squared(place, *(const Position *)shape);

    return square <= radius * radius ? sqrtf(square) : INFINITY;
}

static float inside_box(Position place, const void *shape, float radius TW_UNUSED)
{
    const tw_spatial_box *box = shape;

    return place.x < box->least.x || place.x > box->most.x || place.y < box->least.y ||
                   place.y > box->most.y
               ? INFINITY
               : 0;
}

/* The first root of |from + t (to - from) - place| = radius. */
static float along_path(Position place, const void *shape, float radius)
{
    const tw_spatial_path *path = shape;
    const double dx = path->to.x - path->from.x, dy = path->to.y - path->from.y;
    const double x = path->from.x - place.x, y = path->from.y - place.y;
    const double a = dx * dx + dy * dy, b = x * dx + y * dy,
                 c = x * x + y * y - (double)radius * radius;

    if (c <= 0)
        return 0;
    if (b * b < a * c || a == 0)
        return INFINITY;

    const double t = (-b - sqrt(b * b - a * c)) / a;
    return t >= 0 && t <= 1 ? (float)(t * sqrt(a)) : INFINITY;
}

static void expect_points(const spatial_point *found, size_t count, measure_fn *measure,
                          const void *shape, float radius)
{
    size_t times[POINTS] = {0};
    size_t wrong = 0;

    for (size_t i = 0; i < count; i++) {
        times[number_of(found[i].entity)]++;
        wrong += isinf(measure(found[i].position, shape, radius)) != 0;
    }
    for (size_t i = 0; i < POINTS; i++)
        wrong += times[i] != (measure_point(i, measure, shape, radius) < INFINITY);
    ck_assert_uint_eq(wrong, 0);
}

START_TEST(circles_and_boxes_hold_each_of_their_points_once)
{
    spatial_point found[POINTS];

    scatter(_i);
    for (size_t trial = 0; trial < TRIALS; trial++) {
        const Position at = somewhere();
        const spatial_circle circle = {at, some_size(trial)};
        const tw_spatial_box box = {at, {at.x + circle.radius, at.y + some(extent(space.height))}};

        expect_points(found, spatial->within(tw, spatial, grid, circle, found, POINTS), from_centre,
                      &at, circle.radius);
        expect_points(found, spatial->in_box(tw, spatial, grid, box, found, POINTS), inside_box,
                      &box, 0);
    }

    const tw_spatial_box all = {{-INFINITY, -INFINITY}, {INFINITY, INFINITY}};
    ck_assert_uint_eq(spatial->in_box(tw, spatial, grid, all, NULL, 0), POINTS);
    finish(world);
}
END_TEST

static bool is_odd(tw_context *caller, const spatial_point *point, void *data)
{
    size_t *asked = data;

    if (caller != tw || asked[number_of(point->entity)]++ > 0)
        ck_abort_msg("the filter was asked twice, or with another context");
    return number_of(point->entity) % 2;
}

static float size_of(tw_context *caller TW_UNUSED, const spatial_point *point, void *data TW_UNUSED)
{
    return 0.3F + (float)(number_of(point->entity) % 40);
}

static float expected_distance(size_t point, const tw_spatial_filter *filter, measure_fn *measure,
                               const void *shape, float radius)
{
    if (filter && (point % 2 == 0 || tw_same(entities[point], filter->except)))
        return INFINITY;
    if (filter && filter->radius_for)
        radius = fminf(radius, size_of(tw, &(spatial_point){.entity = entities[point]}, NULL));
    return measure_point(point, measure, shape, radius);
}

/* Picks the best that is left, `k` times. */
static void expect_ranking(const tw_spatial_hit *hits, size_t count, size_t k, float *distances,
                           float tolerance)
{
    for (size_t rank = 0; rank < k; rank++) {
        size_t best = 0;

        for (size_t i = 0; i < POINTS; i++)
            best = distances[i] < distances[best] ? i : best;
        if (isinf(distances[best])) {
            ck_assert_uint_eq(count, rank);
            return;
        }
        if (rank >= count)
            ck_abort_msg("point %zu was missed", best);

        const size_t found = number_of(hits[rank].point.entity);
        if (fabsf(hits[rank].distance - distances[best]) > tolerance ||
            (tolerance == 0 ? found != best
                            : fabsf(distances[found] - distances[best]) > tolerance))
            ck_abort_msg("hit %zu is point %zu, and not %zu", rank, found, best);
        distances[found] = INFINITY;
    }
    ck_assert_uint_eq(count, k);
}

START_TEST(the_nearest_and_the_first_touched_come_in_order_through_a_filter)
{
    tw_spatial_hit hits[POINTS];
    float distances[POINTS];

    scatter(_i);
    for (size_t trial = 0; trial < TRIALS; trial++) {
        size_t asked[POINTS] = {0};
        const tw_spatial_filter odd = {entities[trial], is_odd, trial % 2 ? size_of : NULL, asked};
        const tw_spatial_filter *filter = trial % 3 ? &odd : NULL;
        const size_t k = (const size_t[]){1, 1, 2, 7, POINTS}[trial % 5];
        const Position at = somewhere();
        const spatial_circle circle = {at, trial % 7 ? some_size(trial) : INFINITY};
        const Position to = trial % 11 ? somewhere() : at;
        const tw_spatial_path path = {at, to, some_size(trial) / 4 + 0.013F};

        for (size_t i = 0; i < POINTS; i++)
            distances[i] = expected_distance(i, filter, from_centre, &at, circle.radius);
        expect_ranking(hits, spatial->nearest_k(tw, spatial, grid, circle, filter, hits, k), k,
                       distances, 0);
        memset(asked, 0, sizeof asked);
        for (size_t i = 0; i < POINTS; i++)
            distances[i] = expected_distance(i, filter, along_path, &path, path.radius);
        expect_ranking(hits, spatial->sweep(tw, spatial, grid, path, filter, hits, k), k, distances,
                       1e-3F);
    }
    finish(world);
}
END_TEST

START_TEST(only_a_wrapped_grid_sees_across_the_edge)
{
    const spatial_circle circle = {{49, 0}, 3};
    const tw_spatial_path shot = {{40, 0}, {1e30F, 0}, 0.5F};
    tw_spatial_hit hit;

    open_space((MotionBounds){100, 100, true});

    const tw_entity target = tw_spawn_with(tw, tw_value(Position, &(Position){-49, 0}));
    step(world, 1);
    ck_assert_ptr_null(spatial->nearest(tw, spatial, flat_grid, circle, tw_null()));
    ck_assert_uint_eq(spatial->sweep(tw, spatial, flat_grid, shot, NULL, &hit, 1), 0);
    ck_assert(tw_same(spatial->nearest(tw, spatial, grid, circle, tw_null())->entity, target));
    ck_assert_uint_eq(spatial->sweep(tw, spatial, grid, shot, NULL, &hit, 1), 1);
    ck_assert_float_eq(hit.distance, 10.5F);
    ck_assert_float_eq(hit.point.position.x, 51);
    finish(world);
}
END_TEST

START_TEST(a_shape_that_is_not_a_number_or_inside_out_finds_nothing)
{
    const Position lost = {NAN, 0}, origin = {0, 0};
    tw_spatial_hit hit;

    scatter(_i);
    ck_assert_uint_eq(spatial->in_box(tw, spatial, grid, (tw_spatial_box){{9, 9}, origin}, NULL, 0),
                      0);
    ck_assert_uint_eq(spatial->in_box(tw, spatial, grid, (tw_spatial_box){lost, {9, 9}}, NULL, 0),
                      0);
    for (size_t i = 0; i < 4; i++) {
        const Position at = i == 0 ? lost : origin;
        const float radius = (const float[]){INFINITY, NAN, -1, INFINITY}[i];
        const size_t k = i < 3;

        ck_assert_uint_eq(
            spatial->nearest_k(tw, spatial, grid, (spatial_circle){at, radius}, NULL, &hit, k), 0);
        ck_assert_uint_eq(
            spatial->sweep(tw, spatial, grid, (tw_spatial_path){origin, at, radius}, NULL, &hit, k),
            0);
    }
    finish(world);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("spatial searches");
    TCase *all = tcase_create("all");

    tcase_set_timeout(all, 60);
    tcase_add_loop_test(all, circles_and_boxes_hold_each_of_their_points_once, 0, SPACES);
    tcase_add_loop_test(all, the_nearest_and_the_first_touched_come_in_order_through_a_filter, 0,
                        SPACES);
    tcase_add_test(all, only_a_wrapped_grid_sees_across_the_edge);
    tcase_add_loop_test(all, a_shape_that_is_not_a_number_or_inside_out_finds_nothing, 0, 3);
    suite_add_tcase(suite, all);
    return suite;
}
