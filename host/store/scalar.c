#include "store/scalar.h"

#include <string.h>

union word {
    uint8_t of8;
    uint16_t of16;
    uint32_t of32;
    uint64_t of64;
};

static bool is_signed(tw_kind kind)
{
    return kind == TW_INT8 || kind == TW_INT16 || kind == TW_INT32 || kind == TW_INT64;
}

uint64_t integer_highest(tw_kind kind)
{
    return UINT64_MAX >> (64 - 8 * tw_kind_size(kind) + is_signed(kind));
}

uint64_t integer_lowest(tw_kind kind)
{
    return is_signed(kind) ? integer_highest(kind) + 1 : 0;
}

struct integer integer_load(tw_kind kind, const char *bytes)
{
    const size_t size = tw_kind_size(kind);
    union word word = {.of64 = 0};

    memcpy(&word, bytes, size);

    const uint64_t bits = size == 1   ? word.of8
                          : size == 2 ? word.of16
                          : size == 4 ? word.of32
                                      : word.of64;
    if (bits <= integer_highest(kind))
        return (struct integer){.magnitude = bits};
    return (struct integer){.negative = true, .magnitude = 2 * integer_lowest(kind) - bits};
}

void integer_store(tw_kind kind, char *bytes, struct integer integer)
{
    const size_t size = tw_kind_size(kind);
    const uint64_t bits = integer.negative ? -integer.magnitude : integer.magnitude;
    union word word = {.of64 = bits};

    if (size == 1)
        word.of8 = (uint8_t)bits;
    else if (size == 2)
        word.of16 = (uint16_t)bits;
    else if (size == 4)
        word.of32 = (uint32_t)bits;
    memcpy(bytes, &word, size);
}

double real_load(tw_kind kind, const char *bytes)
{
    float narrow = 0;
    double wide = 0;

    if (kind == TW_FLOAT) {
        memcpy(&narrow, bytes, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, bytes, sizeof wide);
    return wide;
}

void real_store(tw_kind kind, char *bytes, double number)
{
    const float narrow = (float)number;

    if (kind == TW_FLOAT)
        memcpy(bytes, &narrow, sizeof narrow);
    else
        memcpy(bytes, &number, sizeof number);
}
