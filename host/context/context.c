#include "context/context.h"

#include "base/text.h"
#include "context/world.h"

struct author *context_author(tw_context *tw, const char *kind, const char *name)
{
    const struct author *plugin = tw->author;
    char *full = text_format("%s.%s", plugin->plugin, name);
    struct author *author =
        full ? authors_intern(&tw->world->authors, plugin->owner, plugin->plugin, kind, full)
             : NULL;

    memory_free(full);
    if (!author)
        calls_no_memory(context_calls(tw), NULL);
    return author;
}

tw_status context_refuse(tw_context *tw, const struct error *error)
{
    return error_set(&tw->thread->error, error->status, "%s", error->message);
}

tw_status context_no_memory(tw_context *tw)
{
    return error_no_memory(&tw->thread->error);
}

tw_status context_fail(tw_context *tw, const char *call, const struct error *error)
{
    return calls_blame(context_calls(tw), error->status, call, "%s", error->message);
}

bool context_may_register(tw_context *tw, const char *call)
{
    if (tw->world->stage <= STAGE_INITIALISING)
        return true;
    calls_misuse(context_calls(tw), call, "types and systems are registered during init");
    return false;
}

void tw_log(tw_context *tw, tw_log_level level, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    log_list(&tw->world->logger, level, tw->author->plugin, format, arguments);
    va_end(arguments);
}

tw_status tw_fail(tw_context *tw, const char *format, ...)
{
    struct error error;
    va_list arguments;

    va_start(arguments, format);
    error_set_list(&error, TW_FAILED, format, arguments);
    va_end(arguments);
    return context_fail(tw, NULL, &error);
}

void tw_quit(tw_context *tw)
{
    tw->world->quit = true;
}

const char *tw_error(tw_context *tw)
{
    const struct thread_state *thread = tw->thread;

    return calls_failed(&thread->calls) ? thread->calls.failure.message : thread->error.message;
}
