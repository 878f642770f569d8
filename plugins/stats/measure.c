#include "measure.h"

#include <stdlib.h>
#include <strings.h>

#define SPACES " \t"
enum { LONGEST_NAME = 255, CHUNK = 256, REASON_SIZE = 512 };

/* In the order of tw_summary, and then what other tools call them. */
static const char *const words[] = {"count",     "sum",     "mean",  "min",     "max",
                                    "deviation", "average", "avg",   "minimum", "maximum",
                                    "std",       "sd",      "stdev", "total"};
static const tw_summary synonyms[] = {TW_STATS_MEAN,      TW_STATS_MEAN,      TW_STATS_MIN,
                                      TW_STATS_MAX,       TW_STATS_DEVIATION, TW_STATS_DEVIATION,
                                      TW_STATS_DEVIATION, TW_STATS_SUM};
enum { SUMMARIES = TW_STATS_DEVIATION + 1, WORDS = sizeof words / sizeof *words };

static size_t place_of(const char *word)
{
    size_t place = 0;

    while (place < WORDS && strcasecmp(word, words[place]) != 0)
        place++;
    return place;
}

static bool read_summary(tw_context *tw, struct measure *measure, const char *text, size_t length)
{
    char word[LONGEST_NAME + 1];

    snprintf(word, sizeof word, "%.*s", (int)length, text);
    if (place_of(word) < SUMMARIES) {
        measure->summary = (tw_summary)place_of(word);
        return true;
    }

    const char *close = place_of(word) < WORDS ? word : tw_suggest(word, words, WORDS);
    const size_t meant = close ? place_of(close) : WORDS;
    if (meant < WORDS)
        tw_config_reject(tw, measure->key, "unknown summary \"%s\"; did you mean \"%s\"?", word,
                         words[meant < SUMMARIES ? meant : synonyms[meant - SUMMARIES]]);
    else
        tw_config_reject(tw, measure->key,
                         "a measure starts with count, sum, mean, min, max or deviation");
    return false;
}

/* Cuts "[2]" off the subject. */
static bool read_index(struct measure *measure)
{
    char *bracket = strchr(measure->subject, '[');

    if (!bracket)
        return true;

    const size_t digits = strspn(bracket + 1, "0123456789");
    measure->index = strtol(bracket + 1, NULL, 10);
    *bracket = '\0';
    return digits && !strcmp(bracket + 1 + digits, "]");
}

/* Returns the terms after the subject, or null if it is refused. */
static const char *read_subject(tw_context *tw, struct measure *measure, const char *text)
{
    const size_t length = strcspn(text, SPACES ",");
    const char *rest = text + length + strspn(text + length, SPACES);

    measure->subject = strndup(text, length);
    if (!measure->subject) {
        tw_fail(tw, "out of memory");
        return NULL;
    }
    if (length <= LONGEST_NAME && read_index(measure) && strchr(measure->subject, '.') &&
        (!*rest || *rest == ','))
        return rest + (*rest == ',');
    tw_config_reject(tw, measure->key,
                     "expected \"%s Component.field\", and then a comma before any other terms",
                     words[measure->summary]);
    return NULL;
}

bool measure_read(tw_context *tw, struct measure *measure, const char *key)
{
    const char *text = tw_config_text(tw, key, "");
    const size_t length = strcspn(text, SPACES "(");
    const char *terms = text + length + strspn(text + length, SPACES);

    *measure = (struct measure){.key = key, .index = -1};
    if (!read_summary(tw, measure, text, length))
        return false;
    if (*terms == '(') {
        tw_config_reject(tw, key, "write a space after \"%s\", and no brackets",
                         words[measure->summary]);
        return false;
    }
    if (measure->summary != TW_STATS_COUNT)
        terms = read_subject(tw, measure, terms);
    measure->terms = terms;
    return terms != NULL;
}

void measure_free(struct measure *measure)
{
    free(measure->subject);
}

/* Where a measure's number lies. */
struct source {
    const tw_type *type;
    tw_kind kind;
    size_t offset;
};

/* Names of components may have dots, as those of fields may, so the longest that exists wins. */
static const tw_type *find_component(tw_context *tw, const char *subject)
{
    char name[LONGEST_NAME + 1];
    const tw_type *type = NULL;

    snprintf(name, sizeof name, "%s", subject);
    for (char *dot = NULL; !type && (dot = strrchr(name, '.'));) {
        *dot = '\0';
        type = tw_type_by_name(tw, name);
    }
    return type;
}

static void describe_unknown_field(const tw_type *type, const char *name, char reason[REASON_SIZE])
{
    const char *close = NULL;

    for (uint32_t i = 0; i < type->field_count; i++)
        close = tw_suggest(name, (const char *[]){type->fields[i].name, close}, close ? 2 : 1);

    int used =
        snprintf(reason, REASON_SIZE, "\"%.100s\" has no field \"%.100s\"", type->name, name);
    if (close)
        snprintf(reason + used, (size_t)(REASON_SIZE - used), "; did you mean \"%s\"?", close);
    for (uint32_t i = 0; !close && i < type->field_count && used < REASON_SIZE; i++)
        used += snprintf(reason + used, (size_t)(REASON_SIZE - used), "%s%s",
                         i ? ", " : "; it has ", type->fields[i].name);
}

/* Done for every row, since a reload may move a field. False with a reason. */
static bool find_source(tw_context *tw, const struct measure *measure, const tw_type *type,
                        struct source *source, char reason[REASON_SIZE])
{
    const char *name = measure->subject + strlen(type->name) + 1;
    const tw_field *field = tw_find_field(type, name);

    if (!field) {
        describe_unknown_field(type, name, reason);
        return false;
    }

    const size_t size = tw_kind_size(field->kind);
    const size_t index = measure->index < 0 ? 0 : (size_t)measure->index;
    *source = (struct source){type, field->kind, field->offset + index * size};
    if (tw_component_flags_of(tw, tw_find_id(tw, type->name)) & TW_BUFFER)
        snprintf(reason, REASON_SIZE, "\"%s\" is a buffer, with no one value", type->name);
    else if (field->kind > TW_BOOL)
        snprintf(reason, REASON_SIZE, "\"%s\" is not a number", measure->subject);
    else if (measure->index < 0 ? field->bytes > size : index >= field->bytes / size)
        snprintf(reason, REASON_SIZE, "name an element of \"%s\", from [0] to [%zu]",
                 measure->subject, field->bytes / size - 1);
    else
        return true;
    return false;
}

static bool names_a_field(tw_context *tw, const char *terms)
{
    const tw_type *type = tw_type_by_name(tw, terms) ? NULL : find_component(tw, terms);
    const tw_field *field = type ? tw_find_field(type, terms + strlen(type->name) + 1) : NULL;

    return field && field->kind <= TW_BOOL;
}

/* Makes the query if there is none yet. False with a reason. */
static bool resolve(tw_context *tw, struct measure *measure, struct source *source,
                    char reason[REASON_SIZE])
{
    const tw_type *type = measure->subject ? find_component(tw, measure->subject) : NULL;
    char *terms = NULL;

    if (type && !find_source(tw, measure, type, source, reason))
        return false;
    if (measure->query && (type || !measure->subject))
        return true;
    if (!measure->subject && names_a_field(tw, measure->terms)) {
        snprintf(reason, REASON_SIZE,
                 "count takes a query, not a field; did you mean \"sum %.200s\"?", measure->terms);
        return false;
    }

    /* Of a component that is unknown, the host says so best. */
    const char *first = measure->subject ? measure->subject : "";
    const int length = (int)(type ? strlen(type->name) : strcspn(first, "."));
    const bool has_both = measure->subject && measure->terms[strspn(measure->terms, SPACES)];
    if (asprintf(&terms, "%.*s%s%s", length, first, has_both ? "," : "", measure->terms) < 0) {
        snprintf(reason, REASON_SIZE, "%s", "out of memory");
        tw_fail(tw, "%s", reason);
        return false;
    }
    tw_query_free(tw, measure->query);
    measure->query = tw_query_new(tw, terms);
    free(terms);
    snprintf(reason, REASON_SIZE, "%s", measure->query ? "it names no component" : tw_error(tw));
    return measure->query && (type || !measure->subject);
}

static bool requires_local(const char *terms)
{
    static const char tag[] = "tw_local";

    for (const char *at = terms; (at = strstr(at, tag)); at += strlen(tag)) {
        const char *term = at;

        while (term > terms && term[-1] != ',')
            term--;
        if ((at == term || strchr(SPACES, at[-1])) && strchr(SPACES ",", at[strlen(tag)]) &&
            strcspn(term, "!?|") >= strcspn(term, ","))
            return true;
    }
    return false;
}

void measure_check(tw_context *tw, struct measure *measure)
{
    struct source source;
    char reason[REASON_SIZE];

    if (!resolve(tw, measure, &source, reason))
        tw_config_reject(tw, measure->key, "%s", reason);
    else if (requires_local(measure->terms))
        tw_config_reject(tw, measure->key,
                         "local entities are no part of the simulation, and cannot be measured");
}

static double number_at(const char *bytes, tw_kind kind)
{
#define CASE(kind, type)                     \
    case kind: {                             \
        type value;                          \
        memcpy(&value, bytes, sizeof value); \
        return (double)value;                \
    }
    switch (kind) {
        CASE(TW_INT8, int8_t)
        CASE(TW_UINT8, uint8_t)
        CASE(TW_INT16, int16_t)
        CASE(TW_UINT16, uint16_t)
        CASE(TW_INT32, int32_t)
        CASE(TW_UINT32, uint32_t)
        CASE(TW_INT64, int64_t)
        CASE(TW_UINT64, uint64_t)
        CASE(TW_FLOAT, float)
        CASE(TW_DOUBLE, double)
    default:
        return *bytes != 0;
    }
#undef CASE
}

static void take_batch(const tw_batch *batch, tw_summary summary, const struct source *source,
                       struct tally *tally)
{
    const char *rows = tw_read_type(batch, source->type);
    double values[CHUNK];

    for (size_t row = 0; row < batch->count;) {
        size_t count = 0;

        for (; row < batch->count && count < CHUNK; row++)
            values[count++] =
                rows ? number_at(rows + row * source->type->bytes + source->offset, source->kind)
                     : 0;
        tally_add(tally, summary, values, count);
    }
}

void measure_take(tw_context *tw, struct measure *measure, const tw_stats_peers *peers,
                  struct tally *tally)
{
    struct source source = {0};
    char reason[REASON_SIZE];
    const bool was_lost = measure->is_lost;

    measure->is_lost = !resolve(tw, measure, &source, reason);
    if (measure->is_lost && !was_lost)
        tw_log(tw, TW_WARNING, "%s is empty from now on: %s", measure->key, reason);
    if (measure->is_lost)
        return;
    for (const tw_batch *batch = tw_first(tw, measure->query); batch; batch = tw_next(batch)) {
        if (peers && !peers->owns(tw, peers, batch))
            continue;
        if (source.type)
            take_batch(batch, measure->summary, &source, tally);
        else
            tally->count += batch->count;
    }
}
