/* Every player's input for the steps around the present, and their form in a packet. An input that
 * has been put here is final; one that has not is predicted to repeat the last. */
#pragma once
#include "players.h"
#include "wire.h"

enum {
    HISTORY = 2048,         /* the steps that are remembered */
    MOST_LAG = HISTORY / 2, /* how far a peer may be behind before the others wait for it */
    MOST_STEPS_SENT = 128
};

struct timeline {
    struct input_type type;
    uint8_t *records;               /* a ring of HISTORY for each player */
    uint64_t start;                 /* the first step that this peer takes part in */
    uint64_t known[TW_MAX_PLAYERS]; /* the first step without an input */
    uint64_t first_surprise; /* the earliest input that was not as predicted, or UINT64_MAX */
};

/* False without memory; timeline_free is right either way. */
bool timeline_init(struct timeline *timeline, const struct input_type *type);
void timeline_free(struct timeline *timeline);

/* Begins at a step, before which the world had these players. */
void timeline_start(struct timeline *timeline, uint64_t step, const struct players *players);

/* The first step that lacks somebody's input. */
uint64_t timeline_confirmed(const struct timeline *timeline);

/* Known or predicted, from the step before the start on. */
struct record timeline_get(const struct timeline *timeline, int player, uint64_t step);

/* Gives the player's next step an input, or all their steps before `end` that have none. */
void timeline_put(struct timeline *timeline, int player, const struct record *record);
void timeline_fill(struct timeline *timeline, int player, uint64_t end,
                   const struct record *record);

/* Writes what is known of a player from `from` to before `limit`, as changes to the step before. */
void timeline_write(const struct timeline *timeline, int player, uint64_t from, uint64_t limit,
                    struct packet *out);

/* Takes in the steps that are new, and returns the one after the last that was sent. The parser
 * fails at a gap, at a step from `limit` on, and if `must_play` at an absence. */
uint64_t timeline_read(struct timeline *timeline, int player, uint64_t from, uint64_t limit,
                       bool must_play, struct parser *in);

static inline uint64_t earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}
