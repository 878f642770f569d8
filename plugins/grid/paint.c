/* Shows the grid under whatever `draw` shows: a layer as shaded cells, and occupants as discs. */
#include "state.h"

#include <math.h>
#include <string.h>
#include <tickwell/plugins/motion.h>

enum { CHUNK = 256 };

static uint8_t between(uint8_t low, uint8_t high, float share)
{
    return (uint8_t)((float)low + (float)(high - low) * share + 0.5F);
}

static tw_colour shade_of(const struct look *look, float value)
{
    const float share = fminf(fmaxf((value - look->low) / (look->high - look->low), 0), 1);
    const tw_colour low = look->shades[0], high = look->shades[1];

    return (tw_colour){between(low.red, high.red, share), between(low.green, high.green, share),
                       between(low.blue, high.blue, share), 255};
}

static void paint_layer(tw_context *tw, const tw_grid_state *state)
{
    const struct shape *shape = &state->board.shape;
    const float *values = layers_read(tw, state, state->look.layer);
    tw_rectangle squares[CHUNK];
    size_t count = 0;

    for (uint32_t index = 0; values && index < shape_cells(shape); index++) {
        const tw_cell cell = shape_cell(shape, index);

        squares[count++] = (tw_rectangle){
            (float)cell.x, (float)cell.y, 1, 1, 0, shade_of(&state->look, values[index])};
        if (count == CHUNK || index + 1 == shape_cells(shape)) {
            tw_draw_rectangles(tw, TW_IN_WORLD, squares, count);
            count = 0;
        }
    }
}

static void paint_discs(tw_context *tw, const tw_grid_state *state, const tw_batch *batch)
{
    const struct look *look = &state->look;
    const tw_occupant *occupants = tw_read(batch, tw_occupant);
    tw_circle discs[CHUNK];
    size_t count = 0;

    for (size_t i = 0; i < batch->count; i++) {
        const tw_cell cell = occupants[i].cell;

        if (shape_has(&state->board.shape, cell))
            discs[count++] = (tw_circle){(float)cell.x, (float)cell.y, 0.45F,
                                         look->colours[occupants[i].kind % look->colour_count]};
        if (count == CHUNK || (count > 0 && i + 1 == batch->count)) {
            tw_draw_circles(tw, TW_IN_WORLD, discs, count);
            count = 0;
        }
    }
}

static tw_rectangle ground_of(const tw_grid_state *state)
{
    const float width = (float)state->board.shape.width;
    const float height = (float)state->board.shape.height;

    return (tw_rectangle){(width - 1) / 2,      (height - 1) / 2, width, height, 0,
                          state->look.shades[0]};
}

/* Frames the whole grid, unless `draw` then finds a Camera. A world with `draw` has a renderer. */
static void aim(tw_context *tw, const tw_batch *frame TW_UNUSED)
{
    const tw_rectangle ground = ground_of(tw_state(tw, tw_grid_state));

    if (!tw_system_enabled(tw, "draw.paint"))
        return;
    tw_set_camera(tw, &(tw_camera){ground.x, ground.y, ground.width, ground.height});
    tw_clear_frame(tw, (tw_colour){0, 0, 0, 255});
}

static void paint(tw_context *tw, const tw_batch *frame TW_UNUSED)
{
    const tw_grid_state *state = tw_state(tw, tw_grid_state);
    const tw_rectangle ground = ground_of(state);

    if (!tw_system_enabled(tw, "draw.paint") || !tw_frame(tw, NULL, NULL))
        return;
    tw_draw_rectangles(tw, TW_IN_WORLD, &ground, 1);
    if (state->look.layer)
        paint_layer(tw, state);
    if (state->look.colour_count == 0)
        return;
    for (const tw_batch *batch = tw_first(tw, state->look.discs); batch; batch = tw_next(batch))
        paint_discs(tw, state, batch);
}

static bool parse_colour(const char *text, tw_colour *colour)
{
    const size_t digits = text[0] == '#' ? strspn(text + 1, "0123456789abcdefABCDEF") : 0;

    if ((digits != 3 && digits != 6) || text[digits + 1])
        return false;

    const unsigned long bits = strtoul(text + 1, NULL, 16);
    if (digits == 3)
        *colour = (tw_colour){(uint8_t)((bits >> 8) * 17), (uint8_t)((bits >> 4 & 15) * 17),
                              (uint8_t)((bits & 15) * 17), 255};
    else
        *colour = (tw_colour){(uint8_t)(bits >> 16), (uint8_t)(bits >> 8), (uint8_t)bits, 255};
    return true;
}

static size_t read_colours(tw_context *tw, const char *key, const char *fallback,
                           tw_colour *colours, size_t most)
{
    size_t count;
    const char *const *texts = tw_config_list(tw, key, fallback, &count);

    if (count > most) {
        tw_config_reject(tw, key, "takes at most %zu colours", most);
        return 0;
    }
    for (size_t i = 0; i < count; i++) {
        if (!parse_colour(texts[i], &colours[i]))
            tw_config_reject(tw, key, "\"%s\" is not a colour such as #f80 or #ff8800", texts[i]);
    }
    return count;
}

static const char *read_layer(tw_context *tw, const tw_grid_state *state)
{
    const char *name = tw_config_text(tw, "show", "");

    if (!*name || layers_has(state, name))
        return *name ? name : NULL;

    const char *close = layers_suggest(state, name);
    if (close)
        tw_config_reject(tw, "show", "must be one of `layers`; did you mean \"%s\"?", close);
    else
        tw_config_reject(tw, "show", "must be one of `layers`");
    return NULL;
}

void paint_init(tw_context *tw, tw_grid_state *state)
{
    struct look *look = &state->look;

    look->layer = read_layer(tw, state);
    look->low = (float)tw_config_number_between(tw, "low", 0, -1e30, 1e30);
    look->high = (float)tw_config_number_between(tw, "high", 1, -1e30, 1e30);
    if (look->low == look->high)
        tw_config_reject(tw, tw_config_has(tw, "high") ? "high" : "low",
                         "`low` and `high` must differ");
    look->shades[0] = (tw_colour){32, 36, 44, 255};
    look->shades[1] = (tw_colour){255, 255, 255, 255};
    read_colours(tw, "shades", NULL, look->shades, 2);
    look->colour_count =
        read_colours(tw, "colours", "#e69f00, #56b4e9, #009e73, #f0e442, #cc79a7, #d55e00",
                     look->colours, KINDS);
    look->discs = tw_query_new(tw, "tw_occupant, !Position, !tw_local");
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "paint", .phase = TW_RENDER,
                                   .run = paint, .after = "?draw.aim", .before = "?draw.paint"));
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "aim", .phase = TW_RENDER, .run = aim,
                                   .before = "paint, ?draw.aim"));
}
