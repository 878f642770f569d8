/* The newest few of a stream of events, with their payloads. */
#pragma once
#include "diagnose/journal.h"

#include <tickwell/introspect.h>

enum { MOST_PAYLOAD_BYTES = 255 };

/* The payload becomes text only if somebody asks: few events stay long enough. */
struct kept_event {
    tw_event_info info;    /* without the name and the payload */
    const tw_type *layout; /* as it was when the event was sent */
    bool in_tick;
    bool in_step;
    char payload[MOST_PAYLOAD_BYTES];
};

/* Empty when zeroed but for `most`. */
struct event_ring {
    QUEUE(struct kept_event) events;
    size_t most;
};

/* Pushes the oldest out of a full ring. False without memory. */
bool event_ring_add(struct event_ring *ring, const struct kept_event *event);

typedef bool event_test_fn(const struct kept_event *event, struct moment now);

void event_ring_drop(struct event_ring *ring, event_test_fn *is_undone, struct moment now);

/* Oldest first. */
size_t event_ring_visit(const struct event_ring *ring, tw_context *tw, tw_event_info_fn *visit,
                        void *data);
