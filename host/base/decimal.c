#include "base/decimal.h"

#include "base/memory.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Written without an exponent between these powers of ten. Longer whole numbers would be padded
 * with zeroes that are not their digits, and soon overflow a reader's integers. */
enum { LOWEST_PLAIN_POWER = -6, HIGHEST_PLAIN_POWER = 15 };

static const double exact_powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                      1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                      1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

struct decimal {
    uint64_t digits;
    int exponent; /* of the last digit */
};

/* Takes only the digits from printf, whose decimal point depends on the locale. */
static struct decimal round_to(double number, int precision)
{
    char text[DECIMAL_SIZE];
    struct decimal decimal = {0};
    const char *at = text;

    (void)snprintf(text, sizeof text, "%.*e", precision - 1, number);
    for (; *at != 'e'; at++) {
        if (*at >= '0' && *at <= '9')
            decimal.digits = decimal.digits * 10 + (uint64_t)(*at - '0');
    }
    decimal.exponent = (int)strtol(at + 1, NULL, 10) - (precision - 1);
    return decimal;
}

/* Rounds off the last digits. */
static struct decimal shorten(struct decimal decimal, int dropped)
{
    const uint64_t unit = (uint64_t)exact_powers[dropped];

    return (struct decimal){(decimal.digits + unit / 2) / unit, decimal.exponent + dropped};
}

static double to_double(struct decimal decimal)
{
    char text[DECIMAL_SIZE];
    const size_t power = (size_t)abs(decimal.exponent);

    /* One operation on exact numbers is rounded as strtod would round it. */
    if (FLT_EVAL_METHOD == 0 && decimal.digits >> DBL_MANT_DIG == 0 &&
        power < COUNT_OF(exact_powers))
        return decimal.exponent < 0 ? (double)decimal.digits / exact_powers[power]
                                    : (double)decimal.digits * exact_powers[power];
    (void)snprintf(text, sizeof text, "%" PRIu64 "e%d", decimal.digits, decimal.exponent);
    return strtod(text, NULL);
}

static bool reads_back(struct decimal decimal, double number, bool single)
{
    const double read = to_double(decimal);
    char text[DECIMAL_SIZE];

    if (!single || (float)read != (float)number)
        return read == number;
    /* Only on the very border between two floats can a direct reading go the other way. */
    if ((float)(read * (1 + DBL_EPSILON)) == (float)(read * (1 - DBL_EPSILON)))
        return true;
    (void)snprintf(text, sizeof text, "%" PRIu64 "e%d", decimal.digits, decimal.exponent);
    return strtof(text, NULL) == (float)number;
}

static bool is_power_of_two(double number)
{
    uint64_t bits = 0;

    memcpy(&bits, &number, sizeof bits);
    return bits << (64 - (DBL_MANT_DIG - 1)) == 0;
}

static struct decimal search(double number, bool single)
{
    /* A normal number rounded to this many digits shows any shorter form, with zeroes after it. */
    const int safe_precision = single ? FLT_DIG : DBL_DIG;
    const bool subnormal = number < (single ? FLT_MIN : DBL_MIN);

    if (number < (single ? 1e7 : 1e15) && number == (double)(uint64_t)number)
        return (struct decimal){(uint64_t)number, 0};

    const struct decimal full = round_to(number, DBL_DECIMAL_DIG);
    for (int precision = subnormal ? 1 : safe_precision; precision < DBL_DECIMAL_DIG; precision++) {
        struct decimal decimal =
            single ? shorten(full, DBL_DECIMAL_DIG - precision) : round_to(number, precision);

        if (reads_back(decimal, number, single))
            return decimal;
        /* The gap above a power of two is twice the gap below, so the farther neighbour may do. */
        decimal.digits++;
        if (is_power_of_two(number) && reads_back(decimal, number, single))
            return decimal;
    }
    return full;
}

void decimal_shortest(char text[DECIMAL_SIZE], double number, bool single)
{
    static const char zeroes[] = "000000000000000";
    const char *sign = signbit(number) ? "-" : "";
    char digits[DBL_DECIMAL_DIG + 4];

    if (number == 0) {
        (void)snprintf(text, DECIMAL_SIZE, "%s", *sign ? "-0.0" : "0");
        return;
    }

    struct decimal decimal = search(*sign ? -number : number, single);
    for (; decimal.digits % 10 == 0; decimal.digits /= 10)
        decimal.exponent++;

    const int count = snprintf(digits, sizeof digits, "%" PRIu64, decimal.digits);
    const int power = decimal.exponent + count - 1;
    if (power < LOWEST_PLAIN_POWER || power > HIGHEST_PLAIN_POWER)
        (void)snprintf(text, DECIMAL_SIZE, "%s%c%s%se%d", sign, digits[0], count > 1 ? "." : "",
                       digits + 1, power);
    else if (decimal.exponent >= 0)
        (void)snprintf(text, DECIMAL_SIZE, "%s%s%.*s", sign, digits, decimal.exponent, zeroes);
    else if (power >= 0)
        (void)snprintf(text, DECIMAL_SIZE, "%s%.*s.%s", sign, power + 1, digits,
                       digits + power + 1);
    else
        (void)snprintf(text, DECIMAL_SIZE, "%s0.%.*s%s", sign, -power - 1, zeroes, digits);
}
