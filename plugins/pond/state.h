/* What the files of the pond share. Its world is all in components, so no field here is listed. */
#pragma once
#include <math.h>
#include <tickwell/plugins/pond.h>
#include <tickwell/plugins/spatial.h>

enum {
    THINK_EVERY = 4, /* a fish looks around every so many steps */
    GRAVE_STEPS = 45 /* how long a dead fish keeps its slot */
};

typedef struct {
    /* Settings. */
    uint32_t fish, hunters;
    float density, food;

    const spatial_service *spatial;
    spatial_grid fish_grid, hunter_grid, food_grid;
    tw_query *all_fish, *all_food, *all_hunters, *hungry_fish, *living_slots, *graves;
    tw_subscription fish_monitor, hungry_monitor;
    tw_subscription subscriptions;
} Pond;

TW_OPAQUE_TYPE(Pond);

/* Each registers the systems and subscriptions of one file. */
void stock_register(tw_context *tw, Pond *pond);
void swimming_register(tw_context *tw);
void feeding_register(tw_context *tw, Pond *pond);
void hunters_register(tw_context *tw);
void life_register(tw_context *tw, Pond *pond);
void view_register(tw_context *tw, Pond *pond);

/* The rows of a batch whose fish think in this step. Fish take turns, which spreads the work evenly
 * over the steps. Start with `turns_of`, and call `next_turn` until it returns false. */
struct turns {
    const tw_batch *batch;
    uint32_t step;
    size_t scanned;
    size_t next, count;
    uint32_t rows[256];
};

static inline struct turns turns_of(const tw_batch *batch)
{
    return (struct turns){.batch = batch, .step = (uint32_t)tw_step_number(batch->context)};
}

/* Gathers rows in bulk, as a test on each is a branch that cannot be predicted. */
static inline bool next_turn(struct turns *turns, size_t *row)
{
    const size_t capacity = sizeof turns->rows / sizeof *turns->rows;

    if (turns->next == turns->count) {
        const tw_entity *fish = turns->batch->entities;
        const uint32_t step = turns->step;
        size_t scanned = turns->scanned;
        size_t count = 0;

        for (; scanned < turns->batch->count && count < capacity; scanned++) {
            turns->rows[count] = (uint32_t)scanned;
            count += (fish[scanned].index + step) % THINK_EVERY == 0;
        }
        turns->scanned = scanned;
        turns->count = count;
        turns->next = 0;
        if (count == 0)
            return false;
    }
    *row = turns->rows[turns->next++];
    return true;
}

/* A row whose turn comes soon, so that its values can be fetched meanwhile. */
static inline size_t coming_turn(const struct turns *turns)
{
    return turns->rows[turns->next + 2 < turns->count ? turns->next + 2 : turns->count - 1];
}

/* The square root is the only function of the maths library that the simulation uses: it is
 * exactly rounded, and so the same everywhere. */
static inline Course course_along(float x, float y, float length)
{
    const float scale = length / sqrtf(x * x + y * y + 1e-12F);

    return (Course){x * scale, y * scale};
}

static inline Course course_towards(Position from, Position to, float length)
{
    return course_along(to.x - from.x, to.y - from.y, length);
}

static inline Course course_sum(Course a, Course b)
{
    return (Course){a.x + b.x, a.y + b.y};
}

static inline float push_from_bank(float place, float side)
{
    const float margin = 7;
    const float depth = fabsf(place) - (side / 2 - margin);

    return side > 0 && depth > 0 ? copysignf(depth / margin, -place) : 0;
}

/* Grows from nothing, some way off a bank, to 1 at the bank. */
static inline Course away_from_banks(Position position, const MotionBounds *bounds)
{
    return (Course){push_from_bank(position.x, bounds->width),
                    push_from_bank(position.y, bounds->height)};
}
