#include "base/calls.h"

_Thread_local struct calls *calls_on_thread __attribute__((tls_model("initial-exec")));

void calls_init(struct calls *calls, struct logger *logger, struct author *root)
{
    calls->root = (struct frame){.author = root};
    calls->frame = &calls->root;
    calls->logger = logger;
    error_set(&calls->failure, TW_OK, "%s", "");
}

bool calls_running(const struct calls *calls, uint64_t serial)
{
    for (const struct frame *frame = calls->frame; frame; frame = frame->outer) {
        if (frame->serial == serial)
            return true;
    }
    return false;
}

tw_status calls_fail(struct calls *calls, tw_status status, const char *format, ...)
{
    va_list arguments;

    if (calls_failed(calls))
        return status;
    va_start(arguments, format);
    error_set_list(&calls->failure, status, format, arguments);
    va_end(arguments);
    if (calls->place)
        error_prefix(&calls->failure, "%s: ", calls->place);
    /* A job's failure is logged when it is merged, so that it does not depend on timing. */
    if (!(calls->frame->limits & IN_JOB))
        log_line(calls->logger, TW_ERROR, NULL, "%s", calls->failure.message);
    return status;
}

void error_blame(struct error *error, const struct author *author)
{
    if (author->name != author->plugin)
        error_prefix(error, "plugin \"%s\", %s \"%s\": ", author->plugin, author->kind,
                     author->name);
    else
        error_prefix(error, "plugin \"%s\": ", author->plugin);
}

tw_status calls_blame(struct calls *calls, tw_status status, const char *call, const char *format,
                      ...)
{
    struct error error;
    va_list arguments;

    if (calls_failed(calls))
        return status;
    va_start(arguments, format);
    error_set_list(&error, status, format, arguments);
    va_end(arguments);
    if (call)
        error_prefix(&error, "%s: ", call);
    error_blame(&error, calls->frame->author);
    return calls_fail(calls, status, "%s", error.message);
}

void calls_refuse(struct calls *calls, const char *call)
{
    const struct frame *frame = calls->frame;
    const char *otherwise =
        frame->limits & IN_JOB ? "a parallel job" : "an init, an iteration or a submission";

    calls_misuse(calls, call, "not allowed in %s",
                 frame->limited_as ? frame->limited_as : otherwise);
}
