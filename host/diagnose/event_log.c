#include "diagnose/event_log.h"

enum { KEPT_EVENTS = 256, MOST_PAYLOAD_BYTES = 255, PAYLOAD_TEXT_SIZE = 8192 };

/* The payload becomes text only if somebody asks: few events stay long enough. */
struct kept_event {
    tw_event_info info;
    const tw_type *type;
    bool has_payload;
    char payload[MOST_PAYLOAD_BYTES];
};

struct event_log {
    tw_world *world;
    uint64_t count;
    struct kept_event ring[KEPT_EVENTS];
};

struct event_log *event_log_new(tw_world *world)
{
    struct event_log *log = memory_zeroed(1, sizeof *log);

    if (log)
        log->world = world;
    return log;
}

static void keep(struct event_log *log, const struct probe_note *note)
{
    tw_context *tw = tw_world_context(log->world);
    struct kept_event *kept = &log->ring[log->count % KEPT_EVENTS];
    const size_t bytes = note->type->bytes;
    const void *payload = note->payload ? note->payload : note->type->defaults;

    kept->info = (tw_event_info){
        .number = log->count++,
        .tick = tw_tick_number(tw),
        .step = tw_step_number(tw),
        .target = note->target,
        .origin = {note->author->plugin, note->author->name,
                   changes_site(&log->world->changes, note->site)},
        .posted = note->kind == PROBE_POST,
    };
    kept->type = note->type;
    kept->has_payload = bytes && bytes <= MOST_PAYLOAD_BYTES;
    if (kept->has_payload)
        values_fill(kept->payload, bytes, 1, payload);
}

void event_log_probe(struct event_log *log, const struct probe_note *note)
{
    if (note->kind == PROBE_EMIT || note->kind == PROBE_POST)
        keep(log, note);
}

void event_log_forget_payloads(struct event_log *log)
{
    for (size_t i = 0; i < KEPT_EVENTS; i++)
        log->ring[i].has_payload = false;
}

size_t event_log_visit(const struct event_log *log, tw_context *tw, tw_event_info_fn *visit,
                       void *data)
{
    const size_t count = smaller(log->count, KEPT_EVENTS);
    char text[PAYLOAD_TEXT_SIZE];

    for (uint64_t number = log->count - count; visit && number < log->count; number++) {
        const struct kept_event *kept = &log->ring[number % KEPT_EVENTS];
        tw_event_info info = kept->info;

        info.event = kept->type->name;
        if (kept->has_payload &&
            tw_format_value(kept->type, kept->payload, text, sizeof text) < sizeof text)
            info.payload = text;
        visit(tw, &info, data);
    }
    return count;
}
