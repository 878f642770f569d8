#include "reflect/json_place.h"

#include "base/decimal.h"
#include "reflect/json_lines.h"

#include <string.h>

enum { SHOWN_KEY = 200, SHOWN_TEXT = 60 };

#define WORD_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

/* How much of a long text a message shows, in whole characters. */
static int shown_length(const char *text, size_t limit)
{
    size_t length = strnlen(text, limit);

    while (length && ((unsigned char)text[length] & 0xC0) == 0x80)
        length--;
    return (int)length;
}

static bool is_root(const struct place *place)
{
    return !place || place->document;
}

static void append_line(const struct place *place, struct error *error)
{
    const struct place *root = place;

    while (!is_root(root))
        root = root->outer;
    if (!root)
        return;

    const size_t line = document_line(root->document, place);
    if (line)
        error_append(error, "%s:%zu: ", root->document->source, line);
    else
        error_append(error, "%s: ", root->document->source);
}

static void append_path(const struct place *place, struct error *error)
{
    if (is_root(place))
        return;
    append_path(place->outer, error);
    if (!place->key) {
        error_append(error, "[%zu]", place->index);
        return;
    }

    const char *key = place->key;
    const int shown = shown_length(key, SHOWN_KEY);
    if (*key && !key[shown] && !key[strspn(key, WORD_LETTERS)])
        error_append(error, "%s%s", is_root(place->outer) ? "" : ".", key);
    else
        error_append(error, "[\"%.*s%s\"]", shown, key, key[shown] ? "..." : "");
}

void place_describe(const struct place *place, struct error *error, const char *format, ...)
{
    struct error cause;
    va_list arguments;

    va_start(arguments, format);
    error_set_list(&cause, TW_BAD_INPUT, format, arguments);
    va_end(arguments);
    error_set(error, TW_BAD_INPUT, "%s", "");
    append_line(place, error);
    append_path(place, error);
    error_append(error, "%s%s", is_root(place) ? "" : ": ", cause.message);
}

tw_status place_mismatch(const struct place *place, struct error *error, const char *wanted,
                         const json_t *found)
{
    static const char *const kinds[] = {[JSON_OBJECT] = "an object",
                                        [JSON_ARRAY] = "a list",
                                        [JSON_TRUE] = "true",
                                        [JSON_FALSE] = "false",
                                        [JSON_NULL] = "null"};
    const char *text = json_string_value(found);
    char number[DECIMAL_SIZE];

    place_describe(place, error, "expected %s, found ", wanted);
    if (text) {
        const int shown = shown_length(text, SHOWN_TEXT);
        error_append(error, "the text \"%.*s%s\"", shown, text, text[shown] ? "..." : "");
    } else if (json_is_integer(found)) {
        error_append(error, "%" JSON_INTEGER_FORMAT, json_integer_value(found));
    } else if (json_is_real(found)) {
        decimal_shortest(number, json_real_value(found), false);
        error_append(error, "%s", number);
    } else {
        error_append(error, "%s", kinds[json_typeof(found)]);
    }
    return TW_BAD_INPUT;
}
