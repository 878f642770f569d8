/* Exact sums: a fixed-point number that spans every double. Each digit has 32 bits and lies in a
 * 64-bit word, so that carries can wait. */
#include "base/memory.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <tickwell/math.h>

enum {
    DIGITS = sizeof((tw_sum *)0)->digits_ / sizeof(int64_t),
    DIGIT_BITS = 32,
    FRACTION_BITS = DBL_MANT_DIG - 1,
    SPECIAL_EXPONENT = 0x7FF,
    LOWEST_POWER = DBL_MIN_EXP - DBL_MANT_DIG, /* of two, which the first digit counts */
    MOST_ADDITIONS = 1 << 29
};
enum special { PLUS_INFINITY = 1, MINUS_INFINITY = 2, NOT_A_NUMBER = 3 };

/* Leaves the sign in the last digit, and all others from 0 to 2^32 - 1. */
static void carry(tw_sum *sum)
{
    for (size_t i = 0; i + 1 < DIGITS; i++) {
        const int64_t kept = (int64_t)(uint32_t)sum->digits_[i];

        sum->digits_[i + 1] += (sum->digits_[i] - kept) / ((int64_t)1 << DIGIT_BITS);
        sum->digits_[i] = kept;
    }
    sum->additions_ = 0;
}

static void add_one(tw_sum *sum, double value)
{
    uint64_t bits = 0;

    memcpy(&bits, &value, sizeof bits);

    const uint64_t leading_one = (uint64_t)1 << FRACTION_BITS;
    const unsigned exponent = bits >> FRACTION_BITS & SPECIAL_EXPONENT;
    if (exponent == SPECIAL_EXPONENT) {
        sum->specials_ |= isnan(value) ? NOT_A_NUMBER : value > 0 ? PLUS_INFINITY : MINUS_INFINITY;
        return;
    }

    const uint64_t significand = (bits & (leading_one - 1)) | (exponent ? leading_one : 0);
    const unsigned place = exponent ? exponent - 1 : 0;
    const uint64_t upper = significand >> (DIGIT_BITS - place % DIGIT_BITS);
    const int64_t sign = bits >> 63 ? -1 : 1;
    int64_t *digit = &sum->digits_[place / DIGIT_BITS];

    digit[0] += sign * (uint32_t)(significand << place % DIGIT_BITS);
    digit[1] += sign * (uint32_t)upper;
    digit[2] += sign * (int64_t)(upper >> DIGIT_BITS);
}

void tw_sum_add(tw_sum *sum, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        add_one(sum, values[i]);
        if (++sum->additions_ >= MOST_ADDITIONS)
            carry(sum);
    }
}

void tw_sum_merge(tw_sum *sum, const tw_sum *other)
{
    for (size_t i = 0; i < DIGITS; i++)
        sum->digits_[i] += other->digits_[i];
    sum->specials_ |= other->specials_;
    carry(sum);
}

/* Of a sum that is carried and not negative. The top 64 bits are rounded once, by the conversion,
 * with the last of them standing for all below. What is small enough to be subnormal is exact. */
static double magnitude(const tw_sum *sum)
{
    int top = DIGITS - 1;

    while (top > 1 && !sum->digits_[top])
        top--;

    uint64_t bits = (uint64_t)sum->digits_[top] << DIGIT_BITS | (uint64_t)sum->digits_[top - 1];
    int power = LOWEST_POWER + (top - 1) * DIGIT_BITS;
    if (top > 1) {
        const int room = __builtin_clzll(bits);
        const uint64_t next = (uint64_t)sum->digits_[top - 2] << room;

        bits = bits << room | next >> DIGIT_BITS | ((uint32_t)next != 0);
        power -= room;
    }
    for (int i = 0; i < top - 2; i++)
        bits |= sum->digits_[i] != 0;
    return ldexp((double)bits, power);
}

double tw_sum_value(const tw_sum *sum)
{
    static const double specials[] = {0, INFINITY, -INFINITY, NAN};
    tw_sum whole = *sum;

    if (sum->specials_)
        return specials[sum->specials_ % COUNT_OF(specials)];
    carry(&whole);
    if (whole.digits_[DIGITS - 1] >= 0)
        return magnitude(&whole);
    for (size_t i = 0; i < DIGITS; i++)
        whole.digits_[i] = -whole.digits_[i];
    carry(&whole);
    return -magnitude(&whole);
}
