#include "ini/problems.h"

#include "base/text.h"

enum { MOST_PROBLEMS = 100 };

void problems_add(struct problems *problems, const struct error *error)
{
    const size_t count = problems->messages.count;

    if (!problems_allocated(problems, error->status != TW_NO_MEMORY) || count > MOST_PROBLEMS)
        return;

    char *message = text_copy(count < MOST_PROBLEMS ? error->message : "more problems follow");
    if (!problems_allocated(problems, message && array_push(&problems->messages, message)))
        memory_free(message);
}

void problems_at(struct problems *problems, const char *origin, const char *format, ...)
{
    struct error error;
    va_list arguments;

    if (!problems_allocated(problems, origin != NULL))
        return;
    va_start(arguments, format);
    error_set_list(&error, TW_BAD_INPUT, format, arguments);
    va_end(arguments);
    error_prefix(&error, "%s: ", origin);
    problems_add(problems, &error);
}

bool problems_allocated(struct problems *problems, bool allocated)
{
    problems->out_of_memory |= !allocated;
    return allocated;
}

tw_status problems_status(const struct problems *problems)
{
    if (problems->out_of_memory)
        return TW_NO_MEMORY;
    return problems->messages.count ? TW_BAD_INPUT : TW_OK;
}

void problems_free(struct problems *problems)
{
    for (size_t i = 0; i < problems->messages.count; i++)
        memory_free(problems->messages.items[i]);
    array_free(&problems->messages);
}
