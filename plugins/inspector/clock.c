/* Where the run stands, and the control of its clock. */
#include "api.h"
#include "inspector.h"

#include <inttypes.h>
#include <tickwell/plugins/net.h>

static json_t *reload_json(const tw_reload_info *reload)
{
    if (!reload)
        return json_null();
    return json_pack("{sI sI sb so}", "number", (json_int_t)reload->number, "step",
                     (json_int_t)reload->step, "done", reload->status == TW_OK, "message",
                     text_json(reload->message));
}

static json_t *match_json(tw_context *tw)
{
    const tw_net *net = tw_find_service(tw, TW_NET_SERVICE, TW_NET_VERSION, sizeof *net);
    const tw_net_figures *figures = net ? tw_net_figures_of(tw, net) : NULL;

    if (!figures)
        return json_null();
    return json_pack("{sf sI sI sI sI sf sf}", "round_trip", figures->round_trip, "confirmed",
                     (json_int_t)figures->confirmed, "rollbacks", (json_int_t)figures->rollbacks,
                     "steps_rerun", (json_int_t)figures->steps_rerun, "waits",
                     (json_int_t)figures->waits, "waited", figures->waited, "bytes_per_second",
                     figures->bytes_per_second);
}

static const char *why_no_steps(tw_context *tw)
{
    return step_budget_explain(tw, &tw_state(tw, Inspector)->budget);
}

struct reply api_status(tw_context *tw, const struct request *request)
{
    (void)request;
    return reply_with(
        json_pack("{ss sI sI sI sb sf sI so so so so}", "version", tw_version(), "tick",
                  (json_int_t)tw_tick_number(tw), "step", (json_int_t)tw_step_number(tw),
                  "oldest_step", (json_int_t)tw_oldest_step(tw), "paused", tw_paused(tw),
                  "fixed_dt", tw_fixed_dt(tw), "entities", (json_int_t)tw_entity_count(tw),
                  "global", handle_json(tw_global(tw)), "why_no_steps", text_json(why_no_steps(tw)),
                  "reload", reload_json(tw_latest_reload(tw)), "match", match_json(tw)));
}

struct reply api_checksum(tw_context *tw, const struct request *request)
{
    (void)request;
    return reply_with(json_pack("{sI so}", "step", (json_int_t)tw_step_number(tw), "checksum",
                                json_sprintf("%016" PRIx64, tw_checksum(tw))));
}

struct reply api_pause(tw_context *tw, const struct request *request)
{
    const json_t *paused = json_object_get(request->arguments, "paused");

    if (!json_is_boolean(paused))
        return reply_error(MHD_HTTP_BAD_REQUEST, "\"paused\" must be true or false");
    tw_pause(tw, json_is_true(paused));
    return api_status(tw, request);
}

struct reply api_step(tw_context *tw, const struct request *request)
{
    (void)request;
    tw_pause(tw, true);
    tw_single_step(tw);
    return reply_with(json_pack("{sI}", "step", (json_int_t)tw_step_number(tw) + 1));
}

struct reply api_step_back(tw_context *tw, const struct request *request)
{
    const uint64_t now = tw_step_number(tw);
    const uint64_t kept = now - tw_oldest_step(tw);
    const json_t *clamp = json_object_get(request->arguments, "clamp");
    uint64_t steps = 1;

    if (!request_number(tw, request, "steps", 1, UINT32_MAX, &steps))
        return reply_error(MHD_HTTP_BAD_REQUEST, "\"steps\" must be a whole number above 0");
    if (clamp && !json_is_boolean(clamp))
        return reply_error(MHD_HTTP_BAD_REQUEST, "\"clamp\" must be true or false");
    if (steps > kept && json_is_true(clamp))
        steps = kept;
    if (steps > kept && !kept)
        return reply_error(MHD_HTTP_CONFLICT, "no steps are kept: %s", why_no_steps(tw));
    if (steps > kept)
        return reply_error(MHD_HTTP_CONFLICT, "cannot go back that far: %" PRIu64 " steps are kept",
                           kept);
    if (steps && tw_step_back(tw, now - steps) != TW_OK)
        return reply_error(MHD_HTTP_CONFLICT, "%s", tw_error(tw));
    tw_pause(tw, true);
    return reply_with(json_pack("{sI}", "step", (json_int_t)(now - steps)));
}
