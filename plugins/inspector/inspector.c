/* A live view of the world for a browser. It registers no component, system, event or listed state,
 * so the world is the same with it and without. */
#include "inspector.h"

#include "api.h"

#include <errno.h>
#include <string.h>

/* No further request is begun once those after one tick have taken this long. */
static const double seconds_per_tick = 0.004;

/* A step, forwards or back, comes after this task; so a POST is the last request that it answers,
 * and every later one sees the effect. */
static void answer_requests(tw_context *tw, void *data)
{
    const Inspector *inspector = data;
    const double deadline = stopwatch_now() + seconds_per_tick;
    bool goes_on = true;

    for (const struct request *request;
         goes_on && (request = request_queue_peek(inspector->queue));) {
        const bool is_post = request->is_post;

        request_queue_answer(inspector->queue, api_answer(tw, request));
        goes_on = !is_post && stopwatch_now() < deadline;
    }
}

static void begin_tick(tw_context *tw, const tw_events *events)
{
    Inspector *inspector = events->data;

    (void)tw;
    stopwatch_start(&inspector->ticks);
}

static void end_tick(tw_context *tw, const tw_events *events)
{
    Inspector *inspector = events->data;

    stopwatch_stop(&inspector->ticks);
    if (!inspector->server || tw_run_mode(tw) != TW_MODE_RUN)
        return;
    step_budget_end_tick(tw, &inspector->budget);
    if (request_queue_has_any(inspector->queue))
        tw_defer(tw, answer_requests, inspector);
}

static void note_restore(tw_context *tw, const tw_events *events)
{
    Inspector *inspector = events->data;

    step_budget_note_restore(tw, &inspector->budget);
}

static void open_server(tw_context *tw, const tw_events *events)
{
    Inspector *inspector = events->data;
    struct address *address = &inspector->address;

    if (inspector->queue || tw_run_mode(tw) != TW_MODE_RUN)
        return;
    inspector->queue = request_queue_new();
    inspector->server = inspector->queue ? server_start(address, inspector->queue) : NULL;
    if (inspector->server) {
        step_budget_fit(tw, &inspector->budget);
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

static void subscribe(tw_context *tw, Inspector *inspector, const char *event, tw_event_fn *handler,
                      int32_t priority)
{
    tw_gather(
        tw, inspector->subscriptions,
        tw_register_subscriber(tw, TW_DESC(tw_subscriber_desc, .event = event, .handler = handler,
                                           .data = inspector, .priority = priority)));
}

static tw_status init(tw_context *tw)
{
    Inspector *inspector = tw_state(tw, Inspector);

    tw_config_local(tw, NULL);
    choose_address(tw, &inspector->address);
    step_budget_init(tw, &inspector->budget);
    inspector->subscriptions = tw_group(tw);
    subscribe(tw, inspector, TW_READY, open_server, INT32_MAX);
    subscribe(tw, inspector, TW_DESERIALIZE_COMPLETED, note_restore, INT32_MAX);
    subscribe(tw, inspector, TW_VARIABLE_UPDATE_STARTED, begin_tick, INT32_MIN);
    /* Last of all, so that what it defers follows what the tick's other callbacks have deferred. */
    subscribe(tw, inspector, TW_VARIABLE_UPDATE_COMPLETED, end_tick, INT32_MAX);
    return tw_diagnose(tw, TW_KEEP_JOURNAL | TW_TIME_SYSTEMS | TW_KEEP_EVENTS);
}

static void shut_down(tw_context *tw)
{
    Inspector *inspector = tw_state(tw, Inspector);

    tw_dispose(tw, inspector->subscriptions);
    if (inspector->queue)
        request_queue_close(inspector->queue);
    server_stop(inspector->server);
    request_queue_free(inspector->queue);
    if (tw_is_reloading(tw))
        tw_hand_over(tw, &inspector->address, sizeof inspector->address);
}

TW_PLUGIN("inspector", "1.1", Inspector, init, shut_down);
