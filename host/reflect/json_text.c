#include "reflect/json_text.h"

#include "base/quoted.h"
#include "base/text.h"
#include "reflect/json_place.h"
#include "reflect/json_tokens.h"

#include <errno.h>
#include <locale.h>

enum { SHOWN_DEPTH = 16 };

/* Keeps the lines, and the columns after ASCII. An endless comment is left for the parser. */
static void blank_comments(char *text)
{
    while (*text) {
        size_t blank = (unsigned char)*text >= 0x80 ? quoted_space_length(text) : 0;

        if (text[0] == '/' && text[1] == '/') {
            blank = strcspn(text, "\n");
        } else if (text[0] == '/' && text[1] == '*') {
            const char *end = strstr(text + 2, "*/");
            if (!end)
                return;
            blank = (size_t)(end + 2 - text);
        } else if (!blank) {
            text += *text == '"' ? quoted_token_length(text) : 1;
        }
        for (; blank; blank--, text++)
            *text = *text == '\n' ? '\n' : ' ';
    }
}

/* Where the parser stopped, found by reading the tokens again. */
struct stop {
    const char *token;
    const char *previous;
    size_t depth;
    struct level {
        bool is_object;
        char *key; /* in the text, with its quotes; null between members */
        size_t index;
    } levels[SHOWN_DEPTH];
};

static struct level *innermost(struct stop *stop)
{
    return stop->depth && stop->depth <= SHOWN_DEPTH ? &stop->levels[stop->depth - 1] : NULL;
}

static void pass_token(struct stop *stop, char *token)
{
    struct level *level = innermost(stop);

    if (*token == '{' || *token == '[') {
        if (stop->depth++ < SHOWN_DEPTH)
            *innermost(stop) = (struct level){.is_object = *token == '{'};
    } else if (*token == '}' || *token == ']') {
        stop->depth -= stop->depth > 0;
    } else if (level && *token == ',') {
        level->key = NULL;
        level->index++;
    } else if (level && *token == '"' && level->is_object && !level->key) {
        level->key = token;
    }
}

static void find_stop(struct stop *stop, char *text, size_t position, bool on_key)
{
    const char *end = text + position;

    stop->previous = "";
    for (char *token = text + strspn(text, JSON_SPACES);; token += strspn(token, JSON_SPACES)) {
        const size_t length = token_length(token);
        const bool is_last = !length || token + length >= end;

        stop->token = token;
        if (!is_last || on_key)
            pass_token(stop, token);
        if (is_last)
            return;
        stop->previous = token;
        token += length;
    }
}

static bool token_is_one_of(const char *token, const char *const *words, size_t count)
{
    char word[16] = "";

    memcpy(word, token, smaller(token_length(token), sizeof word - 1));
    for (size_t i = 0; i < count; i++) {
        if (text_equal_ignoring_case(word, words[i]))
            return true;
    }
    return false;
}

static bool has_curly_quote(const char *token)
{
    static const char *const quotes[] = {"\u2018", "\u2019", "\u201C",
                                         "\u201D", "\u201E", "\u00AB"};

    for (size_t i = 0; i < COUNT_OF(quotes); i++) {
        if (memmem(token, token_length(token), quotes[i], strlen(quotes[i])))
            return true;
    }
    return false;
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static const char *advice(const struct stop *stop, enum json_error_code code)
{
    static const char *const non_finite[] = {"nan", "inf", "-inf", "infinity", "-infinity"};
    static const char *const constants[] = {"true", "false", "null", "none"};
    const char *token = stop->token;
    const bool after_comma = *stop->previous == ',';

    if (code == json_error_duplicate_key)
        return "each key may appear once";
    if (code == json_error_numeric_overflow)
        return "the largest number is 1.7976931348623157e308; write infinity as \"Infinity\"";
    if (code == json_error_stack_overflow)
        return "the limit on nesting is " TW_TEXT(JSON_PARSER_MAX_DEPTH) " levels";
    if (has_curly_quote(token) || has_curly_quote(stop->previous))
        return "use straight double quotes, not curly ones";
    if (*token == '\'')
        return "use double quotes, not single ones";
    if (after_comma && (*token == '}' || *token == ']'))
        return "remove the comma before it";
    if (after_comma && is_digit(stop->previous[-1]) && is_digit(stop->previous[1]))
        return "write numbers with a decimal point, and no comma";
    if (token_is_one_of(token, non_finite, COUNT_OF(non_finite)))
        return "write \"NaN\", \"Infinity\" or \"-Infinity\", in quotes";
    if (token_is_one_of(token, constants, COUNT_OF(constants)))
        return "write true, false or null, in lower case";
    if (strncmp(token, "\u2212", 3) == 0 || strncmp(token, "\u2013", 3) == 0)
        return "write a minus sign as the hyphen \"-\"";
    if (*token == '`')
        return "remove the Markdown fence around the JSON";
    if (*token == '#' || *token == '/')
        return "a comment starts with //, or lies between /* and */";
    return NULL;
}

/* Cuts the keys out of the text, so nothing can be read from it afterwards. */
static const struct place *path_of(const struct stop *stop, struct place places[SHOWN_DEPTH])
{
    const struct place *place = NULL;

    for (size_t i = 0; i < smaller(stop->depth, SHOWN_DEPTH); i++) {
        char *key = stop->levels[i].key;

        if (stop->levels[i].is_object && !key)
            break;
        if (key)
            key[quoted_token_length(key) - 1] = '\0';
        places[i] = (struct place){place, key ? key + 1 : NULL, stop->levels[i].index, NULL};
        place = &places[i];
    }
    return place;
}

static void explain(const char *source, char *text, const json_error_t *failure,
                    struct error *error)
{
    const enum json_error_code code = json_error_code(failure);
    const bool has_zero = code == json_error_null_character;
    struct place places[SHOWN_DEPTH];
    struct stop stop = {0};

    find_stop(&stop, text, (size_t)failure->position, code == json_error_duplicate_key);

    const char *fix = advice(&stop, code);
    place_describe(path_of(&stop, places), error, "%s%s%s",
                   has_zero ? "text cannot hold \\u0000" : failure->text, fix ? "; " : "",
                   fix ? fix : "");
    error_prefix(error, "%s:%d:%d: ", source, failure->line, failure->column);
}

/* Whether a token is a whole number that jansson's integers cannot hold: -0, or a large one. */
static bool needs_real(const char *token, size_t length)
{
    const bool is_negative = *token == '-';
    const char *const limit = is_negative ? "9223372036854775808" : "9223372036854775807";
    const char *digits = token + is_negative;
    const size_t count = length - is_negative;

    if (count < strlen(limit))
        return is_negative && count == 1 && *digits == '0';
    return strspn(digits, "0123456789") == count &&
           (count > strlen(limit) || memcmp(digits, limit, count) > 0);
}

/* Copies the text with ".0" after each such number. Leaves `copy` empty if there is none. */
static bool spell_as_reals(const char *text, byte_array *copy)
{
    const char *copied = text;

    for (const char *token = text; *(token += strspn(token, JSON_SPACES));) {
        const size_t length = token_length(token);
        const bool is_real = needs_real(token, length);

        token += length;
        if (!is_real)
            continue;
        if (!array_append(copy, copied, (size_t)(token - copied)) || !array_append(copy, ".0", 2))
            return false;
        copied = token;
    }
    return !copy->count || array_append(copy, copied, strlen(copied));
}

/* Null with errno set to ENOMEM, or else with the reason in `failure`. */
static json_t *load(const byte_array *text, json_error_t *failure)
{
    const size_t flags = JSON_REJECT_DUPLICATES | JSON_DECODE_ANY;
    byte_array copy = {0};
    json_t *root = NULL;

    errno = 0;
    if (!spell_as_reals(text->items, &copy))
        errno = ENOMEM;
    else if (!copy.count)
        root = json_loadb(text->items, text->count, flags, failure);
    else
        root = json_loadb(copy.items, copy.count, flags, failure);
    /* Finds the same fault at its place in the user's text. */
    if (!root && copy.count && errno != ENOMEM)
        json_decref(json_loadb(text->items, text->count, flags | JSON_DECODE_INT_AS_REAL, failure));

    const int reason = errno;
    array_free(&copy);
    errno = reason;
    return root;
}

json_t *json_text_parse(const char *source, byte_array *text, struct error *error)
{
    json_error_t failure = {0};

    blank_comments(text->items);
    if (!text->items[strspn(text->items, JSON_SPACES)]) {
        error_set(error, TW_BAD_INPUT, "%s: is empty", source);
        return NULL;
    }

    /* jansson copes only with locales whose decimal point is one byte. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) {
        error_no_memory(error);
        return NULL;
    }
    locale_t usual = uselocale(plain);
    json_t *root = load(text, &failure);
    /* It reports a failed allocation as no error at all, or as a bad token. */
    const bool out_of_memory = !root && (errno == ENOMEM || !*failure.text);
    uselocale(usual);
    freelocale(plain);

    if (out_of_memory)
        error_set(error, TW_NO_MEMORY, "%s: out of memory", source);
    else if (!root)
        explain(source, text->items, &failure, error);
    return root;
}
