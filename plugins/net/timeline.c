#include "timeline.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static size_t record_size(const struct timeline *timeline)
{
    return timeline->type.bytes + 1;
}

static uint8_t *slot(const struct timeline *timeline, int player, uint64_t step)
{
    return timeline->records + ((size_t)player * HISTORY + step % HISTORY) * record_size(timeline);
}

bool timeline_init(struct timeline *timeline, const struct input_type *type)
{
    timeline->type = *type;
    timeline->records = calloc((size_t)TW_MAX_PLAYERS * HISTORY, record_size(timeline));
    return timeline->records != NULL;
}

void timeline_free(struct timeline *timeline)
{
    free(timeline->records);
}

void timeline_start(struct timeline *timeline, uint64_t step, const struct players *players)
{
    timeline->start = step;
    timeline->first_surprise = UINT64_MAX;
    for (int player = 0; player < TW_MAX_PLAYERS; player++) {
        const struct record before = players_record(players, &timeline->type, player);

        memcpy(slot(timeline, player, step - 1), before.bytes, record_size(timeline));
        timeline->known[player] = step;
    }
}

uint64_t timeline_confirmed(const struct timeline *timeline)
{
    uint64_t confirmed = UINT64_MAX;

    for (int player = 0; player < TW_MAX_PLAYERS; player++)
        confirmed = earlier(confirmed, timeline->known[player]);
    return confirmed;
}

/* The step before 0 is UINT64_MAX, which has its place in the ring like any other. */
struct record timeline_get(const struct timeline *timeline, int player, uint64_t step)
{
    struct record record = {0};

    memcpy(record.bytes, slot(timeline, player, earlier(step + 1, timeline->known[player]) - 1),
           record_size(timeline));
    return record;
}

void timeline_put(struct timeline *timeline, int player, const struct record *record)
{
    const uint64_t step = timeline->known[player]++;

    if (memcmp(slot(timeline, player, step - 1), record->bytes, record_size(timeline)) != 0)
        timeline->first_surprise = earlier(timeline->first_surprise, step);
    memcpy(slot(timeline, player, step), record->bytes, record_size(timeline));
}

void timeline_fill(struct timeline *timeline, int player, uint64_t end, const struct record *record)
{
    while (timeline->known[player] < end)
        timeline_put(timeline, player, record);
}

/* For each eight bytes, a mask of those that differ, and then those. */
static void write_change(const uint8_t *old, const uint8_t *new, size_t size, struct packet *out)
{
    for (size_t first = 0; first < size; first += CHAR_BIT) {
        uint8_t group[1 + CHAR_BIT] = {0};
        size_t length = 1;

        for (size_t at = first; at < earlier(first + CHAR_BIT, size); at++) {
            if (old[at] != new[at]) {
                group[0] |= (uint8_t)(1U << (at - first));
                group[length++] = new[at];
            }
        }
        put_bytes(out, group, length);
    }
}

static void read_change(uint8_t *bytes, size_t size, struct parser *in)
{
    for (size_t first = 0; first < size; first += CHAR_BIT) {
        const uint8_t *mask = get_bytes(in, 1);

        for (size_t bit = 0; mask && bit < CHAR_BIT; bit++) {
            const uint8_t *byte = *mask & (1U << bit) ? get_bytes(in, 1) : NULL;

            if (byte && first + bit < size)
                bytes[first + bit] = *byte;
            else if (byte)
                in->failed = true;
        }
    }
}

/* Each run is twice its steps without a change, plus one if a changed step follows. */
void timeline_write(const struct timeline *timeline, int player, uint64_t from, uint64_t limit,
                    struct packet *out)
{
    const uint64_t end = earlier(earlier(timeline->known[player], limit), from + MOST_STEPS_SENT);
    uint64_t same = 0;

    for (uint64_t step = from; step < end; step++) {
        const uint8_t *old = slot(timeline, player, step - 1);
        const uint8_t *new = slot(timeline, player, step);

        if (memcmp(old, new, record_size(timeline)) == 0) {
            same++;
        } else {
            put_number(out, same * 2 + 1);
            write_change(old, new, record_size(timeline), out);
            same = 0;
        }
    }
    put_number(out, same * 2);
}

uint64_t timeline_read(struct timeline *timeline, int player, uint64_t from, uint64_t limit,
                       bool must_play, struct parser *in)
{
    const struct input_type *type = &timeline->type;
    const uint64_t known = timeline->known[player];
    const uint64_t end = earlier(later(limit, from), from + MOST_STEPS_SENT);
    uint64_t step = from;

    in->failed |= from < timeline->start || from > known || known - from >= HISTORY;
    if (in->failed)
        return from;

    struct record record = timeline_get(timeline, player, from - 1);
    for (;;) {
        const uint64_t run = get_number(in, 0, (end - step) * 2);

        step += run / 2;
        timeline_fill(timeline, player, step, &record);
        if (run % 2 == 0)
            return step;
        read_change(record.bytes, record_size(timeline), in);
        in->failed |= must_play && !record_is_playing(type, &record);
        if (in->failed)
            return step;
        record =
            record_is_playing(type, &record) ? record_make(type, record.bytes, true) : type->absent;
        timeline_fill(timeline, player, ++step, &record);
    }
}
