/* What the player sees and presses. The `draw` plugin paints the fish, hunters and food. */
#include "state.h"

#include <inttypes.h>
#include <tickwell/plugins/draw.h>

static const tw_colour BANK = {4, 14, 24, 255};
static const tw_colour WATER = {9, 42, 64, 255};
static const tw_colour FED = {255, 176, 59, 255};
static const tw_colour HUNGRY = {137, 208, 240, 255};
static const tw_colour FOOD = {150, 230, 110, 255};
static const tw_colour HUNTER = {255, 92, 92, 255};
static const tw_colour PLAIN = {222, 234, 240, 255};
static const tw_colour FAINT = {150, 174, 188, 255};

static void control_clock(tw_context *tw, const tw_batch *run TW_UNUSED)
{
    if (tw_key_presses(tw, "space") % 2 == 1)
        tw_pause(tw, !tw_paused(tw));
    for (uint32_t presses = tw_key_presses(tw, "s"); presses > 0; presses--) {
        tw_pause(tw, true);
        tw_single_step(tw);
    }
    if (tw_key_presses(tw, "escape") > 0)
        tw_quit(tw);
}

static void tint_by_hunger(tw_context *tw, const tw_batch *batch)
{
    const tw_colour tint = tw_batch_has(batch, Hungry) ? HUNGRY : FED;

    for (size_t i = 0; i < batch->count; i++) {
        Sprite *sprite = tw_edit(tw, batch->entities[i], Sprite);

        if (sprite)
            sprite->tint = tint;
    }
}

static void draw_ripples(tw_context *tw, const tw_batch *batch)
{
    const Slot *slot = tw_read(batch, Slot);

    for (size_t i = 0; i < batch->count; i++) {
        const float age = fminf(fmaxf((float)slot[i].steps_dead / GRAVE_STEPS, 0), 1);
        tw_circle ripple = {slot[i].grave.x, slot[i].grave.y, 0.5F + age * (slot[i].caught ? 3 : 1),
                            slot[i].caught ? HUNTER : FAINT};

        ripple.colour.alpha = (uint8_t)((1 - age) * (slot[i].caught ? 130 : 60));
        tw_draw_circles(tw, TW_IN_WORLD, &ripple, 1);
    }
}

static void draw_water(tw_context *tw, const tw_batch *run TW_UNUSED)
{
    const MotionBounds *bounds = tw_singleton(tw, MotionBounds);
    const tw_query *graves = tw_state(tw, Pond)->graves;

    tw_set_camera(tw, &(tw_camera){0, 0, bounds->width, bounds->height});
    if (!tw_frame(tw, NULL, NULL))
        return;
    tw_clear_frame(tw, BANK);
    tw_draw_rectangles(tw, TW_IN_WORLD,
                       &(tw_rectangle){0, 0, bounds->width, bounds->height, 0, WATER}, 1);
    for (const tw_batch *batch = tw_first(tw, graves); batch; batch = tw_next(batch))
        draw_ripples(tw, batch);
}

static void draw_counts(tw_context *tw, const tw_batch *run TW_UNUSED)
{
    uint32_t height;

    if (!tw_frame(tw, NULL, &height))
        return;

    const Pond *pond = tw_state(tw, Pond);
    const Census *census = tw_singleton(tw, Census);
    const struct {
        const char *name;
        uint64_t count;
        tw_colour colour;
    } rows[] = {
        {"fish", census->fish, PLAIN},
        {"fed", census->fish - census->hungry, FED},
        {"hungry", census->hungry, HUNGRY},
        {"food", tw_count(tw, pond->all_food), FOOD},
        {"hunters", tw_count(tw, pond->all_hunters), HUNTER},
        {"born", census->born, FAINT},
        {"starved", census->starved, FAINT},
        {"caught", census->caught, FAINT},
        {"step", tw_step_number(tw), FAINT},
    };
    const tw_rectangle panels[] = {
        {96, 112, 168, 200, 0, {2, 12, 20, 205}},
        {242, (float)height - 27, 460, 30, 0, {2, 12, 20, 205}},
    };

    tw_draw_rectangles(tw, TW_ON_SCREEN, panels, 2);
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        const float y = 22 + 20 * (float)i;

        tw_draw_text(tw, TW_ON_SCREEN, &(tw_label){24, y, 15, rows[i].colour}, "%s", rows[i].name);
        tw_draw_text(tw, TW_ON_SCREEN, &(tw_label){104, y, 15, rows[i].colour}, "%" PRIu64,
                     rows[i].count);
    }
    tw_draw_text(tw, TW_ON_SCREEN,
                 &(tw_label){24, (float)height - 36, 15, tw_paused(tw) ? FED : FAINT},
                 "click: drop food     space: %s     S: step     Esc: quit",
                 tw_paused(tw) ? "resume" : "pause");
}

void view_register(tw_context *tw, Pond *pond)
{
    tw_system(tw, "keys", TW_INPUT, NULL, control_clock);
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "water", .phase = TW_RENDER,
                                   .run = draw_water, .before = "counts, ?draw.paint"));
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "counts", .phase = TW_RENDER,
                                   .run = draw_counts, .after = "?draw.paint"));
    tw_gather(tw, pond->subscriptions, tw_observe(tw, TW_ADDED, "Fed", tint_by_hunger));
    tw_gather(tw, pond->subscriptions, tw_observe(tw, TW_ADDED, "Hungry", tint_by_hunger));
}
