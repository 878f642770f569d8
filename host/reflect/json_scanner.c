#include "reflect/json_scanner.h"

#include "reflect/json_text.h"
#include "reflect/json_tokens.h"

static bool ends_line(unsigned char byte)
{
    return !byte || byte == '\n' || byte == '\r';
}

/* Gives `at` if no comment starts there. */
static size_t skip_comment(struct text_file *file, size_t at)
{
    const unsigned char second = text_file_at(file, at + 1);
    size_t end = at + 2;

    if (second == '/') {
        while (!ends_line(text_file_at(file, end)))
            end++;
        return end;
    }
    for (; second == '*' && text_file_at(file, end); end++) {
        if (text_file_at(file, end) == '*' && text_file_at(file, end + 1) == '/')
            return end + 2;
    }
    return second == '*' ? end : at;
}

/* Outside a string, a byte beyond ASCII is part of a space, of the BOM or of a mistake. */
static size_t skip_spaces(struct text_file *file, size_t at)
{
    for (;;) {
        const unsigned char byte = text_file_at(file, at);
        const size_t next =
            byte == '/' ? skip_comment(file, at) : at + (byte && (byte <= ' ' || byte >= 0x80));

        if (next == at)
            return at;
        at = next;
    }
}

/* One that is left open ends with its line. */
static size_t skip_string(struct text_file *file, size_t at)
{
    for (unsigned char byte = 0; !ends_line(byte = text_file_at(file, ++at));) {
        if (byte == '"')
            return at + 1;
        at += byte == '\\' && text_file_at(file, at + 1);
    }
    return at;
}

/* The loop becomes comparisons with constants, where strchr would be a call for each byte. */
static inline bool is_in_word(unsigned char byte)
{
    static const unsigned char others[] = JSON_PUNCTUATION "\"/";

#pragma GCC unroll 8
    for (size_t i = 0; i < sizeof others - 1; i++) {
        if (byte == others[i])
            return false;
    }
    return byte > ' ' && byte < 0x80;
}

struct json_token scanner_next(struct json_scanner *scanner)
{
    struct text_file *file = &scanner->file;
    const size_t start = skip_spaces(file, scanner->at);
    const unsigned char first = text_file_at(file, start);
    size_t end = first == '"' ? skip_string(file, start) : start + (first != 0);

    if (is_in_word(first)) {
        while (is_in_word(text_file_at(file, end)))
            end++;
    }
    scanner->at = end;
    return (struct json_token){(char)first, start, end};
}

static bool spell(struct json_scanner *scanner, struct json_token token)
{
    byte_array *spelling = &scanner->spelling;
    const size_t length = token.end - token.start;

    if (!array_reserve(spelling, length + 1)) {
        scanner->lacks_memory = true;
        return false;
    }
    for (size_t i = 0; i < length; i++)
        spelling->items[i] = (char)text_file_at(&scanner->file, token.start + i);
    spelling->items[spelling->count = length] = '\0';
    return true;
}

json_t *scanner_value(struct json_scanner *scanner, struct json_token token)
{
    struct error error;

    if (!spell(scanner, token))
        return NULL;

    json_t *value = json_text_parse("", &scanner->spelling, &error);
    scanner->lacks_memory |= !value && error.status == TW_NO_MEMORY;
    return value;
}

/* No escape is shorter than what it stands for. */
static char *unescape(struct json_scanner *scanner, struct json_token token)
{
    json_t *value = scanner_value(scanner, token);
    char *text = value ? memcpy(scanner->spelling.items, json_string_value(value),
                                json_string_length(value) + 1)
                       : NULL;

    json_decref(value);
    return text;
}

const char *scanner_text(struct json_scanner *scanner, struct json_token token)
{
    if (token.first != '"' || !spell(scanner, token))
        return NULL;
    if (strchr(scanner->spelling.items, '\\'))
        return unescape(scanner, token);
    array_last(&scanner->spelling) = '\0';
    return scanner->spelling.items + 1;
}

tw_status scanner_check(const struct json_scanner *scanner, struct error *error)
{
    return scanner->lacks_memory ? error_no_memory(error) : text_file_check(&scanner->file, error);
}

void scanner_close(struct json_scanner *scanner)
{
    text_file_close(&scanner->file);
    array_free(&scanner->spelling);
}
