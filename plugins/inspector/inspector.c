/* A live view of the world for a browser. It registers no component, system, event or listed state,
 * so the world is the same with it and without. */
#include "api.h"
#include "server.h"

#include <errno.h>
#include <string.h>
#include <time.h>

enum {
    TICKS_BETWEEN_MEASURES = 64,
    FEWEST_STEPS_WORTH_KEEPING = 8, /* a world too large for these is too slow to copy each step */
    SNAPSHOT_BYTES_PER_ENTITY = 16, /* beyond its row: its slot, and a share of names and parents */
    SNAPSHOT_BASE_BYTES = 4096
};

/* No further request is begun once those after one tick have taken this long. */
static const double seconds_per_tick = 0.004;

typedef struct Inspector {
    struct address address;
    struct desk *desk;
    struct server *server;
    tw_subscription subscriptions;
    uint32_t history_steps;
    uint64_t history_bytes;
    size_t measured_entities;
    uint32_t ticks_unmeasured;
} Inspector;
TW_OPAQUE_TYPE(Inspector);

static void add_snapshot_bytes(tw_context *tw, const tw_archetype_info *info, void *data)
{
    (void)tw;
    *(uint64_t *)data += info->used_bytes + info->count * SNAPSHOT_BYTES_PER_ENTITY;
}

/* Keeps as many steps as fit in the allowance, at the world's present size. */
static void fit_history(tw_context *tw, void *data)
{
    Inspector *inspector = data;
    uint64_t bytes = SNAPSHOT_BASE_BYTES;

    tw_each_archetype(tw, add_snapshot_bytes, &bytes);

    const uint64_t fit = inspector->history_bytes / bytes;
    if (fit >= inspector->history_steps)
        tw_keep_steps(tw, inspector->history_steps);
    else
        tw_keep_steps(tw, fit >= FEWEST_STEPS_WORTH_KEEPING ? (uint32_t)fit : 0);
    inspector->measured_entities = tw_entity_count(tw);
    inspector->ticks_unmeasured = 0;
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* A step, forwards or back, comes after this task; so a POST is the last request that it answers,
 * and every later one sees the effect. */
static void answer_requests(tw_context *tw, void *data)
{
    const Inspector *inspector = data;
    const double deadline = now() + seconds_per_tick;
    bool goes_on = true;

    for (const struct request *request; goes_on && (request = desk_peek(inspector->desk));) {
        const bool is_post = request->is_post;

        desk_answer(inspector->desk, api_answer(tw, request));
        goes_on = !is_post && now() < deadline;
    }
}

static void end_tick(tw_context *tw, const tw_events *events)
{
    Inspector *inspector = events->data;
    const size_t measured = inspector->measured_entities;

    if (!inspector->server || tw_run_mode(tw) != TW_MODE_RUN)
        return;
    if (inspector->history_steps && (++inspector->ticks_unmeasured >= TICKS_BETWEEN_MEASURES ||
                                     tw_entity_count(tw) > measured + measured / 16))
        tw_defer(tw, fit_history, inspector);
    if (desk_is_busy(inspector->desk))
        tw_defer(tw, answer_requests, inspector);
}

static void open_server(tw_context *tw, const tw_events *events)
{
    Inspector *inspector = events->data;
    struct address *address = &inspector->address;

    if (inspector->desk || tw_run_mode(tw) != TW_MODE_RUN)
        return;
    inspector->desk = desk_new();
    inspector->server = inspector->desk ? server_start(address, inspector->desk) : NULL;
    if (inspector->server) {
        fit_history(tw, inspector);
        tw_log(tw, TW_INFO, "open http://127.0.0.1:%u/%s/", address->port, address->token);
    } else if (tw_payload(events, tw_ready)->reason == TW_READY_RELOADED) {
        tw_log(tw, TW_ERROR, "cannot listen on 127.0.0.1:%u: %s", address->port, strerror(errno));
    } else {
        tw_fail(tw, "cannot listen on 127.0.0.1:%u: %s", address->port, strerror(errno));
    }
}

/* An open page goes on working after a reload, unless the settings name another port. */
static void choose_address(tw_context *tw, struct address *address)
{
    const uint16_t port = (uint16_t)tw_config_integer_between(tw, "port", 0, 0, UINT16_MAX);
    size_t bytes = 0;
    const void *earlier = tw_take_over(tw, &bytes);

    if (earlier && bytes == sizeof *address)
        memcpy(address, earlier, bytes);
    if (port)
        address->port = port;
}

/* Last of all, so that what it defers follows what the tick's other callbacks have deferred. */
static void subscribe(tw_context *tw, Inspector *inspector, const char *event, tw_event_fn *handler)
{
    tw_gather(
        tw, inspector->subscriptions,
        tw_register_subscriber(tw, TW_DESC(tw_subscriber_desc, .event = event, .handler = handler,
                                           .data = inspector, .priority = INT32_MAX)));
}

static tw_status init(tw_context *tw)
{
    Inspector *inspector = tw_state(tw, Inspector);

    choose_address(tw, &inspector->address);
    inspector->history_steps =
        (uint32_t)tw_config_integer_between(tw, "history_steps", 120, 0, 100000);
    inspector->history_bytes =
        (uint64_t)tw_config_integer_between(tw, "history_megabytes", 64, 0, 1 << 20) << 20;
    inspector->subscriptions = tw_group(tw);
    subscribe(tw, inspector, TW_READY, open_server);
    subscribe(tw, inspector, TW_VARIABLE_UPDATE_COMPLETED, end_tick);
    return tw_diagnose(tw, TW_KEEP_JOURNAL | TW_TIME_SYSTEMS | TW_KEEP_EVENTS);
}

static void shut_down(tw_context *tw)
{
    Inspector *inspector = tw_state(tw, Inspector);

    tw_dispose(tw, inspector->subscriptions);
    if (inspector->desk)
        desk_close(inspector->desk);
    server_stop(inspector->server);
    desk_free(inspector->desk);
    if (tw_is_reloading(tw))
        tw_hand_over(tw, &inspector->address, sizeof inspector->address);
}

TW_PLUGIN("inspector", "1.0.0", Inspector, init, shut_down);
