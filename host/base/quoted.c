#include "base/quoted.h"

#include "base/memory.h"
#include "base/text.h"

static const char *const wide_spaces[] = {"\xC2\xA0", "\u2002", "\u2003", "\u2007", "\u2009",
                                          "\u200B",   "\u202F", "\u3000", "\uFEFF"};

/* The two marks of a pair have the same length. */
static const struct pair {
    const char *open;
    const char *close;
} pairs[] = {{"\"", "\""}, {"'", "'"}, {"\u201C", "\u201D"}, {"\u2018", "\u2019"}};

static size_t one_space(const char *text)
{
    if (text_is_space(*text))
        return 1;
    for (size_t i = 0; (unsigned char)*text >= 0x80 && i < COUNT_OF(wide_spaces); i++) {
        if (!strncmp(text, wide_spaces[i], strlen(wide_spaces[i])))
            return strlen(wide_spaces[i]);
    }
    return 0;
}

size_t quoted_space_length(const char *text)
{
    size_t length = 0;

    for (size_t more = one_space(text); more; more = one_space(text + length))
        length += more;
    return length;
}

char *quoted_trim(char *text)
{
    text += quoted_space_length(text);

    char *end = text;
    for (char *at = text; *at; at += quoted_space_length(at))
        end = ++at;
    *end = '\0';
    return text;
}

void quoted_note_wide_space(const char *text, struct error *error)
{
    static const char note[] = " (it has a no-break or other special space; type a plain one)";

    while (*text && one_space(text) <= 1)
        text++;
    if (*text && !strstr(error->message, note))
        error_append(error, "%s", note);
}

static const struct pair *opening_pair(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (!strncmp(text, pairs[i].open, strlen(pairs[i].open)))
            return &pairs[i];
    }
    return NULL;
}

size_t quoted_length(const char *text)
{
    const struct pair *pair = opening_pair(text);
    const char *close = pair ? strstr(text + strlen(pair->open), pair->close) : NULL;

    return close ? (size_t)(close - text) + strlen(pair->close) : 0;
}

char *quoted_strip(char *text)
{
    text = quoted_trim(text);

    const struct pair *pair = opening_pair(text);
    const size_t length = quoted_length(text);
    if (!pair || !length || text[length])
        return text;
    text[length - strlen(pair->close)] = '\0';
    return text + strlen(pair->open);
}

char *quoted_next_item(char **rest)
{
    while (*rest) {
        char *item = *rest + quoted_space_length(*rest);

        *rest = strchr(item + quoted_length(item), ',');
        if (*rest)
            *(*rest)++ = '\0';
        item = quoted_strip(item);
        if (*item)
            return item;
    }
    return NULL;
}
