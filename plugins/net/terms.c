#include "terms.h"

#include <stdio.h>
#include <string.h>
#include <tickwell/replay.h>

enum { MOST_EXTRA_TERMS = 1024 };

static void put_term(void *out, const char *subject, const char *value)
{
    put_text(out, subject);
    put_text(out, value);
}

void terms_write(tw_context *tw, struct packet *out)
{
    out->failed |= tw_each_assumption(tw, put_term, out) != TW_OK;
}

static size_t skip_terms(struct parser *in)
{
    size_t count = 0;

    for (; parser_has_more(in); count++) {
        get_text(in);
        get_text(in);
    }
    return count;
}

static const char *find(struct parser terms, const char *subject)
{
    while (parser_has_more(&terms)) {
        const bool is_it = strcmp(get_text(&terms), subject) == 0;
        const char *value = get_text(&terms);

        if (is_it)
            return value;
    }
    return NULL;
}

/* Long values, such as layouts, are shown from shortly before they part. */
static void describe(const char *subject, const char *listener, const char *joiner, char *message)
{
    enum { SHOWN_BEFORE = 100 };
    size_t same = 0;

    while (listener[same] && listener[same] == joiner[same])
        same++;

    const size_t skipped = same > SHOWN_BEFORE ? same - SHOWN_BEFORE : 0;
    const char *gap = skipped ? "..." : "";
    (void)snprintf(message, MESSAGE_SIZE,
                   "%.200s differs: the listener has \"%s%.300s\", the joiner \"%s%.300s\"",
                   subject, gap, listener + skipped, gap, joiner + skipped);
}

/* The first subject of `terms` that `others` lacks, or null. */
static const char *first_missing(struct parser terms, struct parser others)
{
    while (parser_has_more(&terms)) {
        const char *subject = get_text(&terms);

        if (!find(others, subject))
            return subject;
        get_text(&terms);
    }
    return NULL;
}

bool terms_differ(const struct packet *listener, struct parser *joiner, char message[MESSAGE_SIZE])
{
    struct parser ours = {listener->bytes, listener->size, false};
    const struct parser theirs = *joiner;

    /* Each term is searched for, so a crowd of them could stall the listener. */
    const size_t most =
        skip_terms(&(struct parser){listener->bytes, listener->size, false}) + MOST_EXTRA_TERMS;
    if (skip_terms(joiner) > most)
        joiner->failed = true;
    if (joiner->failed)
        return false;

    const char *only_ours = first_missing(ours, theirs);
    const char *only_theirs = first_missing(theirs, ours);
    if (only_ours || only_theirs) {
        (void)snprintf(message, MESSAGE_SIZE, "only the %s has %.200s",
                       only_ours ? "listener" : "joiner", only_ours ? only_ours : only_theirs);
        return true;
    }
    while (parser_has_more(&ours)) {
        const char *subject = get_text(&ours);
        const char *value = get_text(&ours);
        const char *other = find(theirs, subject);

        if (other && strcmp(value, other) != 0) {
            describe(subject, value, other, message);
            return true;
        }
    }
    return false;
}
