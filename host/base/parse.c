#include "base/parse.h"

#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

#define DIGITS "0123456789"
enum { LARGEST_EXPONENT = 100000 };

/* The parts of a decimal number, as they lie in its text. */
struct decimal {
    const char *whole;
    size_t whole_length;
    const char *fraction;
    size_t fraction_length;
    long exponent;
};

static const char *after_sign(const char *text)
{
    return text + (*text == '+' || *text == '-');
}

/* Returns where the number ends, or null if none starts here. */
static const char *scan_decimal(const char *text, struct decimal *number)
{
    const char *at = after_sign(text);

    *number = (struct decimal){.whole = at, .whole_length = strspn(at, DIGITS)};
    at += number->whole_length;
    if (*at == '.') {
        number->fraction = ++at;
        number->fraction_length = strspn(at, DIGITS);
        at += number->fraction_length;
    }
    if (!number->whole_length && !number->fraction_length)
        return NULL;
    if (text_lower(*at) != 'e' || !strspn(after_sign(at + 1), DIGITS))
        return at;

    const bool negative = at[1] == '-';
    for (at = after_sign(at + 1); *at >= '0' && *at <= '9'; at++) {
        if (number->exponent < LARGEST_EXPONENT)
            number->exponent = number->exponent * 10 + (*at - '0');
    }
    if (negative)
        number->exponent = -number->exponent;
    return at;
}

static tw_status read_decimal(const char *text, const char *wanted, struct decimal *number,
                              struct error *error)
{
    const char *end = scan_decimal(text, number);

    if (end && !*end)
        return TW_OK;
    if (!*text)
        return error_set(error, TW_BAD_INPUT, "the value is empty, but must be %s", wanted);
    error_set(error, TW_BAD_INPUT, "\"%.200s\" is not %s", text, wanted);
    if (end && *end == ',' && strspn(end + 1, DIGITS))
        error_append(error, "; write a decimal point, not a comma, and do not group digits");
    return TW_BAD_INPUT;
}

static tw_status out_of_range(const char *text, struct error *error)
{
    return error_set(error, TW_BAD_INPUT, "\"%.200s\" is out of range", text);
}

tw_status parse_number(const char *text, double *value, struct error *error)
{
    struct decimal number;

    if (read_decimal(text, "a number", &number, error))
        return TW_BAD_INPUT;

    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return error_no_memory(error);

    const double result = strtod_l(text, NULL, plain);
    freelocale(plain);
    if (!isfinite(result))
        return out_of_range(text, error);
    *value = result;
    return TW_OK;
}

static unsigned digit_at(const struct decimal *number, size_t place)
{
    if (place < number->whole_length)
        return (unsigned)(number->whole[place] - '0');
    place -= number->whole_length;
    return place < number->fraction_length ? (unsigned)(number->fraction[place] - '0') : 0;
}

static bool is_hexadecimal(const char *text)
{
    return text[0] == '0' && text_lower(text[1]) == 'x' && text[2] &&
           !text[2 + strspn(text + 2, DIGITS "abcdefABCDEF")];
}

/* Digit by digit, since a double would round what lies beyond 2^53. */
static tw_status read_magnitude(const char *text, uint64_t *magnitude, struct error *error)
{
    struct decimal number;

    *magnitude = 0;
    if (is_hexadecimal(after_sign(text))) {
        errno = 0;
        *magnitude = strtoull(after_sign(text), NULL, 16);
        return errno ? out_of_range(text, error) : TW_OK;
    }
    if (read_decimal(text, "a whole number", &number, error))
        return TW_BAD_INPUT;

    const long point = (long)number.whole_length + number.exponent;
    const long length = (long)(number.whole_length + number.fraction_length);
    for (long place = 0; place < point || place < length; place++) {
        const unsigned digit = digit_at(&number, (size_t)place);

        if (place >= point && digit)
            return error_set(error, TW_BAD_INPUT, "\"%.200s\" is not a whole number", text);
        if (place < point && (__builtin_mul_overflow(*magnitude, 10, magnitude) ||
                              __builtin_add_overflow(*magnitude, digit, magnitude)))
            return out_of_range(text, error);
    }
    return TW_OK;
}

tw_status parse_integer(const char *text, int64_t *value, struct error *error)
{
    const bool negative = *text == '-';
    uint64_t magnitude = 0;

    if (read_magnitude(text, &magnitude, error))
        return TW_BAD_INPUT;
    if (magnitude > (uint64_t)INT64_MAX + negative)
        return out_of_range(text, error);
    *value = (int64_t)(negative ? 0 - magnitude : magnitude);
    return TW_OK;
}

tw_status parse_unsigned(const char *text, uint64_t *value, struct error *error)
{
    uint64_t magnitude = 0;

    if (read_magnitude(text, &magnitude, error))
        return TW_BAD_INPUT;
    if (*text == '-' && magnitude)
        return error_set(error, TW_BAD_INPUT, "\"%.200s\" must not be negative", text);
    *value = magnitude;
    return TW_OK;
}

tw_status parse_boolean(const char *text, bool *value, struct error *error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (text_equal_ignoring_case(text, words[i])) {
            *value = i % 2;
            return TW_OK;
        }
    }
    return error_set(error, TW_BAD_INPUT,
                     "\"%.200s\" is not a boolean; write true or false, yes or no, on or off",
                     text);
}
