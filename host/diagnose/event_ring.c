#include "diagnose/event_ring.h"

enum { PAYLOAD_TEXT_SIZE = 8192 };

static struct kept_event *event_at(const struct event_ring *ring, size_t index)
{
    return &ring->events.items[(ring->first + index) % ring->events.count];
}

bool event_ring_add(struct event_ring *ring, const struct kept_event *event)
{
    if (ring->events.count < ring->most)
        return array_push(&ring->events, *event);
    *event_at(ring, 0) = *event;
    ring->first = (ring->first + 1) % ring->most;
    return true;
}

void event_ring_free(struct event_ring *ring)
{
    array_free(&ring->events);
}

static void reverse(struct kept_event *events, size_t from, size_t to)
{
    for (; from + 1 < to; from++, to--) {
        const struct kept_event spare = events[from];

        events[from] = events[to - 1];
        events[to - 1] = spare;
    }
}

/* Only a full ring may start anywhere but at the start of its array. */
static void straighten(struct event_ring *ring)
{
    if (!ring->first)
        return;
    reverse(ring->events.items, 0, ring->first);
    reverse(ring->events.items, ring->first, ring->events.count);
    reverse(ring->events.items, 0, ring->events.count);
    ring->first = 0;
}

/* The undone need not be the newest: observers may send events while a restore ends. */
void event_ring_drop(struct event_ring *ring, event_test_fn *is_undone, struct moment now)
{
    size_t kept = 0;

    straighten(ring);
    for (size_t i = 0; i < ring->events.count; i++) {
        if (!is_undone(&ring->events.items[i], now))
            ring->events.items[kept++] = ring->events.items[i];
    }
    ring->events.count = kept;
}

size_t event_ring_visit(const struct event_ring *ring, tw_context *tw, tw_event_info_fn *visit,
                        void *data)
{
    char text[PAYLOAD_TEXT_SIZE];

    for (size_t i = 0; visit && i < ring->events.count; i++) {
        const struct kept_event *kept = event_at(ring, i);
        tw_event_info info = kept->info;

        info.event = kept->layout->name;
        info.payload_bytes = kept->layout->bytes;
        if (info.payload_bytes && info.payload_bytes <= MOST_PAYLOAD_BYTES &&
            tw_format_value(kept->layout, kept->payload, text, sizeof text) < sizeof text)
            info.payload = text;
        visit(tw, &info, data);
    }
    return ring->events.count;
}
