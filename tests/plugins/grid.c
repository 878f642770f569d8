/* The plugin `grid`, against a look at every entity and every cell. */
#include "helpers.h"

#include <math.h>
#include <stdlib.h>
#include <tickwell/plugins/draw.h>
#include <tickwell/plugins/grid.h>

enum { MOST = 400 };

TW_TAG(Agent);

static tw_world *world;
static tw_context *tw;
static const tw_grid *grid;
static tw_random chance;
static char warnings[512];
static uint32_t threads = 1;

static void keep_warning(void *data TW_UNUSED, tw_log_level level, const char *source TW_UNUSED,
                         const char *message)
{
    if (level >= TW_WARNING)
        strncat(warnings, message, sizeof warnings - strlen(warnings) - 1);
}

/* `settings` is keys and values in turn, then a null. */
static void make_world(const char *const *settings)
{
    world = tw_world_new(
        TW_DESC(tw_world_desc, .flags = TW_RELOADABLE, .threads = threads, .log = keep_warning));
    tw = tw_world_context(world);
    ck_assert_int_eq(tw_world_add_plugin_folder(world, TEST_PLUGIN_DIR), TW_OK);
    ck_assert_int_eq(tw_world_load_plugin(world, "grid"), TW_OK);
    for (; *settings; settings += 2)
        ck_assert_int_eq(tw_world_set(world, "grid", settings[0], settings[1]), TW_OK);
    tw_component(tw, Agent);
}
#define MAKE_WORLD(...) make_world((const char *const[]){__VA_ARGS__, NULL})

static void begin(void)
{
    start(world);
    grid = tw_use(tw, TW_GRID_SERVICE, TW_GRID_VERSION, tw_grid);
}

static tw_entity put(int32_t x, int32_t y, uint8_t kind)
{
    const tw_occupant occupant = {{x, y}, kind};

    return tw_grid_spawn(tw, grid, &occupant, tw_default(Agent));
}

static tw_cell cell_of(tw_entity entity)
{
    return tw_get(tw, entity, tw_occupant)->cell;
}

static size_t count_at(int32_t x, int32_t y)
{
    return grid->count(tw, grid, (tw_cell){x, y}, 0, TW_ANY_KIND);
}

static bool diagonals;

static void begin_shape(int shape)
{
    static const char *const sizes[][2] = {{"9", "6"}, {"1", "5"}, {"2", "2"}};

    diagonals = shape & 1;
    chance = (tw_random){(uint64_t)shape};
    MAKE_WORLD("neighbours", diagonals ? "8" : "4", "wrap", shape & 2 ? "yes" : "no", "width",
               sizes[shape / 4][0], "height", sizes[shape / 4][1]);
    begin();
}

static bool is_near(tw_cell a, tw_cell b, uint32_t radius)
{
    if (tw_is_nowhere(a) || tw_is_nowhere(b))
        return false;

    int x = abs(a.x - b.x), y = abs(a.y - b.y);
    x = grid->wrap && grid->width - x < x ? grid->width - x : x;
    y = grid->wrap && grid->height - y < y ? grid->height - y : y;
    return (uint32_t)(!diagonals ? x + y : x > y ? x : y) <= radius;
}

static uint32_t some_radius(void)
{
    return (const uint32_t[]){0, 0, 1, 1, 2, 3, 5, UINT32_MAX}[tw_random_below(&chance, 8)];
}

static void compare_with_plain_search(const tw_entity *entities, size_t count)
{
    const tw_cell cell = grid->random_cell(tw, grid, &chance);
    const uint32_t radius = some_radius();
    const int kind = (int)tw_random_below(&chance, 5) - 1;
    const tw_entity picked = grid->random_occupant(tw, grid, cell, radius, kind, &chance);
    tw_entity found[MOST];
    const size_t total = grid->occupants(tw, grid, cell, radius, kind, found, MOST);
    size_t expected = 0, listed = 0, pickable = 0;

    for (size_t i = 0; i < count; i++) {
        const tw_occupant *occupant = tw_get(tw, entities[i], tw_occupant);

        if (!occupant || !is_near(occupant->cell, cell, radius) ||
            (kind >= 0 && occupant->kind != kind))
            continue;
        expected++;
        pickable += tw_same(picked, entities[i]);
        for (size_t k = 0; k < total; k++)
            listed +=
                tw_same(found[k], entities[i]) && (k == 0 || found[k - 1].index < found[k].index);
    }
    ck_assert_uint_eq(grid->count(tw, grid, cell, radius, kind), expected);
    ck_assert(total == expected && listed == expected);
    ck_assert(expected ? pickable == 1 : tw_is_null(picked));
}

static void wander_all(void)
{
    tw_query *occupants = tw_query_new(tw, "mut tw_occupant");

    for (const tw_batch *batch = tw_first(tw, occupants); batch; batch = tw_next(batch))
        grid->wander(tw, grid, batch, &chance);
    tw_query_free(tw, occupants);
}

static void meddle(tw_entity entity, tw_cell cell, tw_snapshot *snapshot)
{
    switch (tw_random_below(&chance, 16)) {
    case 0:
        grid->remove(tw, grid, entity);
        break;
    case 1:
        grid->destroy(tw, grid, entity);
        break;
    case 2:
        tw_spawn(tw); /* so that the submission changes something */
        tw_destroy(tw, entity);
        tw_submit(tw);
        break;
    case 3:
        tw_remove(tw, entity, tw_occupant);
        tw_submit(tw);
        break;
    case 4:
        tw_set(tw, entity, tw_occupant, &(tw_occupant){cell, 2});
        step(world, 1);
        break;
    case 5:
        tw_input(tw, entity, tw_occupant, &(tw_occupant){cell, 1});
        step(world, 1);
        break;
    case 6:
        step(world, 1);
        ck_assert_int_eq(tw_take_snapshot(tw, snapshot, cell.y % 2 ? TW_PORTABLE : 0), TW_OK);
        grid->move(tw, grid, entity, cell);
        put(0, 0, 0);
        ck_assert_int_eq(tw_restore_snapshot(tw, snapshot, 0), TW_OK);
        break;
    case 7:
        tw_destroy(tw, entity);
        step(world, 1);
        break;
    case 8:
        wander_all();
        break;
    default:
        ck_assert(grid->move(tw, grid, entity, cell) == tw_has(tw, entity, tw_occupant));
    }
}

START_TEST(searches_agree_with_the_components_through_every_kind_of_change)
{
    tw_entity entities[MOST];
    size_t count = 0;

    begin_shape(_i);

    tw_snapshot *snapshot = tw_snapshot_new(tw);
    for (int turn = 0; turn < 2 * MOST; turn++) {
        const tw_cell cell = grid->random_cell(tw, grid, &chance);
        const uint32_t back = tw_random_below(&chance, turn % 3 ? (uint32_t)count : 1);

        if (turn % 4 == 0)
            entities[count++] = put(cell.x, cell.y, (uint8_t)(turn % 3));
        else
            meddle(entities[count - 1 - back], cell, snapshot);
        if (turn == MOST && tw_submit(tw) == TW_OK)
            ck_assert_int_eq(tw_world_reload(world, "grid"), TW_OK);
        compare_with_plain_search(entities, count);
    }
    finish(world);
}
END_TEST

static void expect_even(const size_t *seen, const bool *possible, size_t count, size_t draws)
{
    double choices = 0;

    for (size_t i = 0; i < count; i++)
        choices += possible[i];
    for (size_t i = 0; i < count; i++) {
        const double expected = possible[i] ? (double)draws / choices : 0;

        if (fabs((double)seen[i] - expected) > 5 * sqrt(expected))
            ck_abort_msg("choice %zu came %zu times, and not about %g", i, seen[i], expected);
    }
}

START_TEST(each_other_cell_in_reach_is_listed_once_and_drawn_evenly)
{
    enum { DRAWS = 4000 };

    begin_shape(_i);
    for (int trial = 0; trial < 20; trial++) {
        const tw_cell centre = grid->random_cell(tw, grid, &chance);
        const uint32_t radius = some_radius();
        tw_cell cells[MOST];
        const size_t count = grid->neighbours(tw, grid, centre, radius, cells, MOST);
        size_t listed[MOST] = {0}, drawn[MOST] = {0};
        bool near[MOST] = {0};

        for (size_t i = 0; i < count; i++)
            listed[tw_grid_index(grid, cells[i])]++;
        for (int32_t i = 0; i < (int32_t)grid->cells; i++) {
            near[i] = is_near((tw_cell){i % grid->width, i / grid->width}, centre, radius) &&
                      (size_t)i != tw_grid_index(grid, centre);
            ck_assert_uint_eq(listed[i], near[i]);
        }
        ck_assert(tw_is_nowhere(grid->random_neighbour(tw, grid, centre, radius, &chance)) ==
                  !count);
        for (int i = 0; count && i < DRAWS; i++)
            drawn[tw_grid_index(grid, grid->random_neighbour(tw, grid, centre, radius, &chance))]++;
        expect_even(drawn, near, MOST, DRAWS);
    }
    finish(world);
}
END_TEST

START_TEST(empty_cells_are_drawn_evenly_until_the_grid_is_full)
{
    enum { CELLS = 30 * 25, DRAWS = 3000 };
    bool empty[CELLS];

    MAKE_WORLD("width", "30", "height", "25", "capacity", "1");
    begin();
    memset(empty, true, sizeof empty);
    for (int left = CELLS; left > 0; left--) {
        size_t drawn[CELLS] = {0};

        if (left == 40 || left == 6) {
            for (int i = 0; i < DRAWS; i++)
                drawn[tw_grid_index(grid, grid->random_empty(tw, grid, &chance))]++;
            expect_even(drawn, empty, CELLS, DRAWS);
        }

        const tw_cell cell = grid->random_empty(tw, grid, &chance);
        ck_assert(!tw_is_nowhere(cell_of(put(cell.x, cell.y, 0))));
        empty[tw_grid_index(grid, cell)] = false;
    }
    ck_assert(tw_is_nowhere(grid->random_empty(tw, grid, &chance)));
    finish(world);
}
END_TEST

START_TEST(the_draw_of_an_occupant_is_even_and_forgets_who_came_first)
{
    enum { CROWD = 5, DRAWS = 5000 };
    const bool all[CROWD] = {true, true, true, true, true};
    size_t drawn[2][CROWD] = {0};
    tw_entity crowd[CROWD];

    begin_shape(0);
    for (int i = 0; i < CROWD; i++)
        crowd[i] = put(1, 1, 0);
    for (int round = 0; round < 2; round++) {
        tw_random random = {7};

        for (int i = 0; i < DRAWS; i++)
            drawn[round][grid->random_occupant(tw, grid, (tw_cell){1, 1}, 0, 0, &random).index -
                         crowd[0].index]++;
        grid->move(tw, grid, crowd[1], (tw_cell){2, 2});
        grid->move(tw, grid, crowd[1], (tw_cell){1, 1});
    }
    expect_even(drawn[0], all, CROWD, DRAWS);
    ck_assert_mem_eq(drawn[0], drawn[1], sizeof drawn[0]);
    finish(world);
}
END_TEST

START_TEST(a_move_is_refused_by_a_full_cell_and_by_an_edge_that_does_not_wrap)
{
    MAKE_WORLD("width", "4", "height", "3", "capacity", "2", "wrap", _i ? "yes" : "no");
    begin();
    put(1, 1, 0);

    const tw_entity second = put(1, 1, 0);
    const tw_entity third = put(0, 0, 0);
    ck_assert(tw_is_nowhere(cell_of(put(1, 1, 0))));
    ck_assert(!grid->move(tw, grid, third, (tw_cell){1, 1}));
    ck_assert(!grid->move(tw, grid, third, tw_nowhere));
    ck_assert(grid->move(tw, grid, second, (tw_cell){1, 1}));
    ck_assert(grid->move(tw, grid, third, (tw_cell){-9, 7}) == (_i == 1));
    ck_assert(cell_of(third).x == 3 * _i && cell_of(third).y == _i);
    step(world, 1);
    ck_assert_uint_eq(count_at(1, 1), 2);
    finish(world);
    ck_assert_str_eq(warnings, "");
}
END_TEST

START_TEST(a_written_cell_that_is_full_or_outside_gets_one_warning)
{
    MAKE_WORLD("capacity", "1");
    begin();

    const tw_entity a = put(1, 1, 0), b = put(2, 2, 0);
    step(world, 1);
    tw_edit(tw, a, tw_occupant)->cell = (tw_cell){2, 2};
    tw_edit(tw, b, tw_occupant)->cell = (tw_cell){1, 1};
    step(world, 1);
    ck_assert_str_eq(warnings, "");
    tw_edit(tw, b, tw_occupant)->cell = _i ? (tw_cell){2, 2} : (tw_cell){2, 100};
    step(world, 3);
    assert_contains(warnings, _i ? "2, 2, which now holds more" : "2, 100, which is off the grid");
    ck_assert_ptr_null(strstr(strstr(warnings, "cell") + 1, "the cell"));
    ck_assert_uint_eq(count_at(2, 2), 1 + (size_t)_i);
    finish(world);
}
END_TEST

START_TEST(a_clone_joins_its_originals_cell_and_a_position_follows_the_cell)
{
    begin_shape(0);

    const tw_entity original =
        tw_grid_spawn(tw, grid, (&(tw_occupant){{3, 4}, 0}), tw_default(Position));
    const tw_entity copy = tw_clone(tw, original);
    step(world, 1);
    ck_assert_uint_eq(count_at(3, 4), 2);
    ck_assert(tw_get(tw, copy, Position)->x == 3 && tw_get(tw, copy, Position)->y == 4);
    finish(world);
}
END_TEST

START_TEST(wanderers_spread_evenly_to_the_neighbouring_cells)
{
    enum { AGENTS = 2000 };
    size_t seen[54] = {0};
    bool possible[54];

    begin_shape(_i % 4);

    const tw_cell from = _i < 4 ? (tw_cell){4, 3} : (tw_cell){0, 5};
    const tw_entity absent = put(INT32_MIN, INT32_MIN, 0);
    for (int i = 0; i < AGENTS; i++)
        put(from.x, from.y, i > 700);
    step(world, 1);
    wander_all();
    for (int32_t i = 0; i < 54; i++) {
        const tw_cell cell = {i % 9, i / 9};

        seen[i] = count_at(cell.x, cell.y);
        possible[i] = is_near(from, cell, 1) && !is_near(from, cell, 0);
    }
    expect_even(seen, possible, 54, AGENTS);
    ck_assert(tw_is_nowhere(cell_of(absent)));
    finish(world);
}
END_TEST

START_TEST(a_wanderer_stays_out_of_a_full_cell)
{
    MAKE_WORLD("width", "3", "height", "1", "capacity", "1");
    begin();

    const tw_entity boxed_in = put(0, 0, 0);
    put(1, 0, 0);
    step(world, 1);
    wander_all();
    ck_assert_int_eq(cell_of(boxed_in).x, 0);
    ck_assert_uint_eq(count_at(1, 0) + count_at(2, 0), 1);
    finish(world);
}
END_TEST

static void look_around(tw_context *job, const tw_batch *batch)
{
    const tw_occupant *at = tw_read(batch, tw_occupant);
    tw_entity found[2];

    for (size_t i = 0; i < batch->count; i++) {
        const int kind = at[i].cell.y % 2 ? TW_ANY_KIND : at[i].kind;

        if (grid->occupants(job, grid, at[i].cell, 0, kind, found, 2) != 1 ||
            !tw_same(found[0], batch->entities[i]))
            tw_fail(job, "an occupant was not found in its cell");
    }
}

START_TEST(the_first_searches_may_come_from_several_jobs)
{
    threads = 4;
    MAKE_WORLD("width", "40", "height", "40");
    threads = 1;
    tw_component(tw, tw_occupant);
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "look", .query = "tw_occupant",
                                   .run = look_around, .flags = TW_PARALLEL, .job_rows = 16));
    begin();
    for (int32_t i = 0; i < 1600; i++)
        put(i % 40, i / 40, (uint8_t)(i % 7));
    ck_assert_int_eq(tw_world_step(world), TW_OK);
    finish(world);
}
END_TEST

static bool spreads_at_once;

/* Each of a row of cells takes kind 1 if a neighbour has it. */
static void spread(tw_context *system, const tw_batch *batch)
{
    tw_occupant *occupants = tw_write(batch, tw_occupant);

    for (size_t i = 0; i < batch->count; i++) {
        if (grid->count(system, grid, occupants[i].cell, 1, 1))
            occupants[i].kind = 1;
        if (spreads_at_once)
            grid->move(system, grid, batch->entities[i], occupants[i].cell);
    }
}

START_TEST(a_system_sees_a_kind_that_it_has_written_only_after_a_move)
{
    spreads_at_once = _i;
    MAKE_WORLD("width", "9", "height", "1");
    tw_component(tw, tw_occupant);
    tw_system(tw, "spread", TW_FIXED, "mut tw_occupant", spread);
    begin();
    for (int32_t x = 0; x < 9; x++)
        put(x, 0, x == 0);
    step(world, 3);

    tw_entity all[9];
    int reached = 0;
    ck_assert_uint_eq(grid->occupants(tw, grid, (tw_cell){0, 0}, 9, TW_ANY_KIND, all, 9), 9);
    for (size_t i = 0; i < 9; i++)
        reached += tw_get(tw, all[i], tw_occupant)->kind;
    ck_assert_int_eq(reached, spreads_at_once ? 9 : 4);
    finish(world);
}
END_TEST

START_TEST(a_layer_decays_to_zero_from_either_side)
{
    MAKE_WORLD("layers", "sugar, scent", "decay.scent", "2");
    begin();
    grid->edit_layer(tw, grid, "sugar")[0] = 5;
    grid->edit_layer(tw, grid, "scent")[0] = 5;
    grid->edit_layer(tw, grid, "scent")[9999] = -3;
    step(world, 1);
    ck_assert_float_eq(grid->layer(tw, grid, "scent")[0], 3);
    ck_assert_float_eq(grid->layer(tw, grid, "scent")[9999], -1);
    step(world, 2);
    ck_assert_float_eq(grid->layer(tw, grid, "scent")[0], 0);
    ck_assert_float_eq(grid->layer(tw, grid, "scent")[9999], 0);
    ck_assert_float_eq(grid->layer(tw, grid, "sugar")[0], 5);
    finish(world);
}
END_TEST

START_TEST(layers_are_part_of_the_world)
{
    MAKE_WORLD("layers", "sugar, spice");
    begin();
    grid->edit_layer(tw, grid, "spice")[9999] = 2;
    step(world, 1);

    tw_snapshot *snapshot = tw_snapshot_new(tw);
    const uint64_t checksum = tw_checksum(tw);
    ck_assert_int_eq(tw_take_snapshot(tw, snapshot, _i ? TW_PORTABLE : 0), TW_OK);
    grid->edit_layer(tw, grid, "spice")[9999] = 3;
    ck_assert_uint_ne(tw_checksum(tw), checksum);
    ck_assert_int_eq(tw_restore_snapshot(tw, snapshot, 0), TW_OK);
    ck_assert_int_eq(tw_world_reload(world, "grid"), TW_OK);
    ck_assert_float_eq(grid->layer(tw, grid, "spice")[9999], 2);
    ck_assert_float_eq(grid->layer(tw, grid, "sugar")[9999], 0);
    ck_assert_uint_eq(tw_checksum(tw), checksum);
    ck_assert_ptr_null(grid->layer(tw, grid, _i ? "salt" : "spce"));
    assert_contains(tw_error(tw), _i ? "no layer \"salt\"" : "did you mean \"spice\"?");
    tw_world_free(world);
}
END_TEST

static void move_first(tw_context *job, const tw_batch *batch)
{
    grid->move(job, grid, batch->entities[0], (tw_cell){0, 0});
}

START_TEST(a_move_in_a_job_is_misuse)
{
    MAKE_WORLD("width", "5");
    tw_component(tw, tw_occupant);
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "move", .query = "mut tw_occupant",
                                   .run = move_first, .flags = TW_PARALLEL));
    begin();
    put(1, 1, 0);
    ck_assert_int_eq(tw_world_step(world), TW_MISUSE);
    ck_assert_uint_eq(count_at(1, 1), 1);
    tw_world_free(world);
}
END_TEST

START_TEST(a_bad_setting_is_refused_with_its_reason)
{
    static const char *const cases[][3] = {{"neighbours", "6", "4 or 8"},
                                           {"height", "1000000", "more than"},
                                           {"show", "grass", "one of `layers`"},
                                           {"show", "sugr", "did you mean \"sugar\"?"},
                                           {"layers", "a, b, A", "\"A\" twice"},
                                           {"colours", "#12, #fff", "\"#12\" is not a colour"},
                                           {"shades", "#111, #222, #333", "at most 2"},
                                           {"high", "0", "must differ"},
                                           {"capacity", "0", "from 1"}};

    MAKE_WORLD("width", "1000", "layers", "sugar", cases[_i][0], cases[_i][1]);
    ck_assert_int_eq(tw_world_start(world), TW_BAD_INPUT);
    assert_contains(tw_error(tw), cases[_i][2]);
    tw_world_free(world);
}
END_TEST

START_TEST(draw_shows_a_layer_and_the_occupants_under_its_shapes)
{
    MAKE_WORLD("width", "2", "height", "1", "layers", "heat", "show", "heat", "high", "10",
               "shades", "#000, #c86400", "colours", "#f00, #00f");
    ck_assert_int_eq(tw_world_load_plugin(world, "draw"), TW_OK);
    tw_provide_mock_renderer(tw, true);
    begin();
    grid->edit_layer(tw, grid, "heat")[1] = 5;
    put(1, 0, 1);
    tw_spawn_with(tw, tw_default(Position), tw_default(Shape));
    step(world, 1);
    ck_assert_int_eq(tw_mock_drawing(tw, 0)->kind, TW_DRAW_CLEAR);
    ck_assert_float_eq(tw_mock_drawing(tw, 2)->scale, 640);
    ck_assert_mem_eq(&tw_mock_drawing(tw, 2)->items.rectangles[1].colour,
                     (&(tw_colour){100, 50, 0, 255}), 4);
    ck_assert_int_eq(tw_mock_drawing(tw, 3)->items.circles->colour.blue, 255);
    ck_assert_int_eq(tw_mock_drawing(tw, 4)->kind, TW_DRAW_RECTANGLES);
    ck_assert_ptr_null(tw_mock_drawing(tw, 5));
    finish(world);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("grid");
    TCase *all = tcase_create("all");

    tcase_set_timeout(all, 60);
    tcase_add_loop_test(all, searches_agree_with_the_components_through_every_kind_of_change, 0,
                        12);
    tcase_add_loop_test(all, each_other_cell_in_reach_is_listed_once_and_drawn_evenly, 0, 12);
    tcase_add_test(all, empty_cells_are_drawn_evenly_until_the_grid_is_full);
    tcase_add_test(all, the_draw_of_an_occupant_is_even_and_forgets_who_came_first);
    tcase_add_loop_test(all, a_move_is_refused_by_a_full_cell_and_by_an_edge_that_does_not_wrap, 0,
                        2);
    tcase_add_loop_test(all, a_written_cell_that_is_full_or_outside_gets_one_warning, 0, 2);
    tcase_add_test(all, a_clone_joins_its_originals_cell_and_a_position_follows_the_cell);
    tcase_add_loop_test(all, wanderers_spread_evenly_to_the_neighbouring_cells, 0, 8);
    tcase_add_test(all, a_wanderer_stays_out_of_a_full_cell);
    tcase_add_test(all, the_first_searches_may_come_from_several_jobs);
    tcase_add_loop_test(all, a_system_sees_a_kind_that_it_has_written_only_after_a_move, 0, 2);
    tcase_add_test(all, a_layer_decays_to_zero_from_either_side);
    tcase_add_loop_test(all, layers_are_part_of_the_world, 0, 2);
    tcase_add_test(all, a_move_in_a_job_is_misuse);
    tcase_add_loop_test(all, a_bad_setting_is_refused_with_its_reason, 0, 9);
    tcase_add_test(all, draw_shows_a_layer_and_the_occupants_under_its_shapes);
    suite_add_tcase(suite, all);
    return suite;
}
