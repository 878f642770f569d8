/* The error type. It needs no allocation, so it can report a lack of memory. Zeroed is no error. */
#pragma once
#include <stdarg.h>
#include <tickwell/core.h>

enum { ERROR_MESSAGE_SIZE = 2048 };

struct error {
    tw_status status;
    char message[ERROR_MESSAGE_SIZE];
};

/* Each returns the error's status, for `return error_set(...)`. */
tw_status error_set(struct error *error, tw_status status, const char *format, ...) TW_PRINTF(3, 4);
tw_status error_set_list(struct error *error, tw_status status, const char *format,
                         va_list arguments) TW_PRINTF(3, 0);
tw_status error_append(struct error *error, const char *format, ...) TW_PRINTF(2, 3);
/* Puts the place, such as "world.ini:3: ", before the message. */
tw_status error_prefix(struct error *error, const char *format, ...) TW_PRINTF(2, 3);

static inline tw_status error_no_memory(struct error *error)
{
    error_set(error, TW_NO_MEMORY, "out of memory");
    return TW_NO_MEMORY;
}

/* Finds the candidate nearest to a mistyped word. Start with {.word = ...}. */
struct suggestion {
    const char *word;
    const char *best; /* null while none is near */
    size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *candidate);
/* Appends `; did you mean "..."?` if a candidate was near. */
tw_status error_suggest(struct error *error, const struct suggestion *suggestion);
