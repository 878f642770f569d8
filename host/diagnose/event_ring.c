#include "diagnose/event_ring.h"

enum { PAYLOAD_TEXT_SIZE = 8192 };

bool event_ring_add(struct event_ring *ring, const struct kept_event *event)
{
    if (ring->events.count == ring->most)
        queue_drop_first(&ring->events);
    if (!queue_reserve_one(&ring->events))
        return false;
    array_put(&ring->events, *event);
    return true;
}

/* The undone need not be the newest: observers may send events while a restore ends. */
void event_ring_drop(struct event_ring *ring, event_test_fn *is_undone, struct moment now)
{
    size_t kept = 0;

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
        const struct kept_event *kept = &ring->events.items[i];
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
