/* Loading and storing one number of a reflected kind, at any alignment. Inline, so that a loop over
 * one kind makes no choice per element. */
#pragma once
#include "base/memory.h"

#include <float.h>
#include <math.h>
#include <tickwell/reflect.h>

/* Any listed number, exactly. */
struct number {
    enum { NATURAL, NEGATIVE, REAL } form;
    union {
        uint64_t natural;
        int64_t negative;
        double real;
    };
};

static const struct {
    size_t size;
    int64_t least;
    uint64_t most; /* for a real kind, the last of its unbroken run of whole numbers */
} number_ranges[] = {
    [TW_INT8] = {1, INT8_MIN, INT8_MAX},
    [TW_UINT8] = {1, 0, UINT8_MAX},
    [TW_INT16] = {2, INT16_MIN, INT16_MAX},
    [TW_UINT16] = {2, 0, UINT16_MAX},
    [TW_INT32] = {4, INT32_MIN, INT32_MAX},
    [TW_UINT32] = {4, 0, UINT32_MAX},
    [TW_INT64] = {8, INT64_MIN, INT64_MAX},
    [TW_UINT64] = {8, 0, UINT64_MAX},
    [TW_FLOAT] = {4, -((int64_t)1 << FLT_MANT_DIG), (uint64_t)1 << FLT_MANT_DIG},
    [TW_DOUBLE] = {8, -((int64_t)1 << DBL_MANT_DIG), (uint64_t)1 << DBL_MANT_DIG},
    [TW_BOOL] = {1, 0, 1},
};

union element {
    uint8_t bits8;
    uint16_t bits16;
    uint32_t bits32;
    uint64_t bits64;
    float single;
    double real;
};

static inline bool kind_is_real(uint32_t kind)
{
    return kind == TW_FLOAT || kind == TW_DOUBLE;
}

ALWAYS_INLINE struct number whole_number(int64_t value)
{
    return value < 0 ? (struct number){.form = NEGATIVE, .negative = value}
                     : (struct number){.form = NATURAL, .natural = (uint64_t)value};
}

ALWAYS_INLINE struct number number_load(uint32_t kind, const char *at)
{
    union element element;

    switch (kind) {
    case TW_INT8:
    case TW_UINT8:
    case TW_BOOL:
        memcpy(&element.bits8, at, sizeof element.bits8);
        if (kind == TW_BOOL)
            return whole_number(element.bits8 != 0);
        return whole_number(kind == TW_INT8 ? (int8_t)element.bits8 : element.bits8);
    case TW_INT16:
    case TW_UINT16:
        memcpy(&element.bits16, at, sizeof element.bits16);
        return whole_number(kind == TW_INT16 ? (int16_t)element.bits16 : element.bits16);
    case TW_INT32:
    case TW_UINT32:
        memcpy(&element.bits32, at, sizeof element.bits32);
        return whole_number(kind == TW_INT32 ? (int32_t)element.bits32 : (int64_t)element.bits32);
    case TW_FLOAT:
        memcpy(&element.single, at, sizeof element.single);
        return (struct number){.form = REAL, .real = (double)element.single};
    case TW_DOUBLE:
        memcpy(&element.real, at, sizeof element.real);
        return (struct number){.form = REAL, .real = element.real};
    default:
        memcpy(&element.bits64, at, sizeof element.bits64);
        return kind == TW_INT64 ? whole_number((int64_t)element.bits64)
                                : (struct number){.form = NATURAL, .natural = element.bits64};
    }
}

/* Each changes the form of a number, and says whether it still has its value. */

ALWAYS_INLINE bool number_make_whole(struct number *number)
{
    if (number->form != REAL)
        return true;

    const double real = number->real;
    if (real >= 0 && real < 0x1p64) {
        *number = (struct number){.form = NATURAL, .natural = (uint64_t)real};
        return (double)number->natural == real;
    }
    if (real < 0 && real >= -0x1p63) {
        *number = (struct number){.form = NEGATIVE, .negative = (int64_t)real};
        return (double)number->negative == real;
    }
    return false;
}

ALWAYS_INLINE bool number_make_real(struct number *number)
{
    if (number->form == REAL)
        return true;

    const struct number whole = *number;
    *number = (struct number){.form = REAL,
                              .real = whole.form == NATURAL ? (double)whole.natural
                                                            : (double)whole.negative};
    struct number back = *number;
    return number_make_whole(&back) && back.natural == whole.natural;
}

ALWAYS_INLINE bool number_store_real(uint32_t kind, char *at, double real)
{
    if (kind == TW_DOUBLE) {
        memcpy(at, &real, sizeof real);
        return true;
    }
    if (isfinite(real) &&
        (real > (double)FLT_MAX || real < -(double)FLT_MAX || (double)(float)real != real))
        return false;

    const float single = (float)real;
    memcpy(at, &single, sizeof single);
    return true;
}

/* Writes nothing if the kind cannot hold the number. */
ALWAYS_INLINE bool number_store(uint32_t kind, char *at, struct number number)
{
    if (kind_is_real(kind))
        return number_make_real(&number) && number_store_real(kind, at, number.real);
    if (!number_make_whole(&number) ||
        (number.form == NATURAL ? number.natural > number_ranges[kind].most
                                : number.negative < number_ranges[kind].least))
        return false;
    switch (number_ranges[kind].size) {
    case 1:
        memcpy(at, &(uint8_t){(uint8_t)number.natural}, 1);
        break;
    case 2:
        memcpy(at, &(uint16_t){(uint16_t)number.natural}, 2);
        break;
    case 4:
        memcpy(at, &(uint32_t){(uint32_t)number.natural}, 4);
        break;
    default:
        memcpy(at, &number.natural, 8);
    }
    return true;
}
