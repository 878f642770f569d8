/* The target for the inspector's requests. libmicrohttpd parses HTTP, so they go straight to the
 * API, in a task after a tick as the server's do. */
#include "fuzz/harness.h"

#include "../../plugins/inspector/api.h"
#include "../../plugins/inspector/inspector.h"
#include "../../plugins/inspector/json_text.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_REQUESTS = 8 };

/* The lines that are still to be asked: "POST step {}", or "GET entity {"id": "1:1"}". */
static char *lines;

static void check_reply(struct reply reply)
{
    size_t size = 0;
    char *text = reply.body ? json_text_write(reply.body, &size) : NULL;
    json_t *again = text ? json_text_read(text, size, JSON_ALLOW_NUL, NULL) : NULL;

    require(again, "a reply is valid JSON", "");
    require(reply.status < 400 || json_is_string(json_object_get(again, "error")),
            "a refusal has a reason", "");
    json_decref(again);
    json_decref(reply.body);
    free(text);
}

static void ask(tw_context *tw, void *data TW_UNUSED)
{
    char *line = strsep(&lines, "\n");
    const char *method = strsep(&line, " ");
    const char *name = strsep(&line, " ");
    json_t *arguments = line ? json_text_read(line, strlen(line), 0, NULL) : json_object();

    if (name && json_is_object(arguments))
        check_reply(api_answer(tw, &(struct request){*method == 'P', name, arguments}));
    json_decref(arguments);
}

static void end_tick(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    if (lines && tw_run_mode(tw) == TW_MODE_RUN)
        tw_defer(tw, ask, NULL);
}

static tw_status init(tw_context *tw)
{
    step_budget_init(tw, &tw_state(tw, Inspector)->budget);
    tw_keep_steps(tw, 2);
    tw_system(tw, "ask", TW_LATE, NULL, end_tick);
    return tw_diagnose(tw, TW_KEEP_JOURNAL | TW_TIME_SYSTEMS | TW_KEEP_EVENTS);
}

void fuzz_requests(char *bytes, size_t size TW_UNUSED)
{
    static const tw_plugin_desc asker = {.size = sizeof asker,
                                         .sdk_version = TW_SDK_VERSION,
                                         .name = "asker",
                                         .version = "1",
                                         .state = TW_TYPE_OF(Inspector),
                                         .init = init};
    tw_world *world = new_workshop();
    tw_context *tw = tw_world_context(world);

    lines = bytes;
    tw_world_add_plugin(world, &asker);
    tw_add_start_scene(tw, "scene.json");
    tw_world_start(world);
    tw_set_journal_capacity(tw, 64);
    for (int i = 0; lines && i < MOST_REQUESTS; i++) {
        const bool has_ticked = tw_world_step(world) == TW_OK;

        require(has_ticked, "no request fails the run", tw_error(tw));
    }
    lines = NULL;
    tw_world_free(world);
}
