#include "base/error.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdio.h>

enum { LONGEST_WORD = 128 };

tw_status error_set_list(struct error *error, tw_status status, const char *format,
                         va_list arguments)
{
    char message[ERROR_MESSAGE_SIZE]; /* the arguments may include the old message */

    (void)vsnprintf(message, sizeof message, format, arguments);
    memcpy(error->message, message, strlen(message) + 1);
    error->status = status;
    return status;
}

tw_status error_set(struct error *error, tw_status status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    error_set_list(error, status, format, arguments);
    va_end(arguments);
    return status;
}

tw_status error_append(struct error *error, const char *format, ...)
{
    const size_t length = strlen(error->message);
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(error->message + length, sizeof error->message - length, format, arguments);
    va_end(arguments);
    return error->status;
}

tw_status error_prefix(struct error *error, const char *format, ...)
{
    struct error prefix;
    va_list arguments;

    va_start(arguments, format);
    error_set_list(&prefix, error->status, format, arguments);
    va_end(arguments);
    return error_set(error, error->status, "%s%s", prefix.message, error->message);
}

/* Edits that turn one word into the other, ignoring case; swapping neighbours is one edit. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t rows[3][LONGEST_WORD + 1] = {{0}};

    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const char letter = text_lower(a[i - 1]);

        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = smaller(smaller(above[j], row[j - 1]) + 1,
                             above[j - 1] + (letter != text_lower(b[j - 1])));
            if (i > 1 && j > 1 && letter == text_lower(b[j - 2]) &&
                text_lower(a[i - 2]) == text_lower(b[j - 1]))
                row[j] = smaller(row[j], rows[(i + 1) % 3][j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
    const size_t length = strlen(suggestion->word);
    const size_t other = strlen(candidate);
    const size_t most_edits = smaller(1 + length / 4, 3);

    if (length > LONGEST_WORD || other > LONGEST_WORD ||
        larger(length, other) - smaller(length, other) > most_edits)
        return;

    const size_t distance = edit_distance(suggestion->word, length, candidate, other);
    const bool near = distance <= most_edits && distance < larger(length, other);
    if (near && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

tw_status error_suggest(struct error *error, const struct suggestion *suggestion)
{
    return suggestion->best ? error_append(error, "; did you mean \"%s\"?", suggestion->best)
                            : error->status;
}
