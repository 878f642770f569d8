/* The tokens of JSON text, for what jansson does not tell: where things are and how they were
 * spelled. The text ends with a zero byte, and need not be valid. */
#pragma once
#include <string.h>

#define JSON_SPACES " \t\r\n"
#define JSON_PUNCTUATION "{}[],:"

/* With its quotes. A string that is left open ends with its line. */
static inline size_t quoted_token_length(const char *text)
{
    size_t length = 1;

    while (text[length] && text[length] != '"' && text[length] != '\n')
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return length + (text[length] == '"');
}

/* Zero at the end of the text. */
static inline size_t token_length(const char *token)
{
    if (*token == '"')
        return quoted_token_length(token);
    return *token && strchr(JSON_PUNCTUATION, *token)
               ? 1
               : strcspn(token, JSON_SPACES JSON_PUNCTUATION "\"");
}
