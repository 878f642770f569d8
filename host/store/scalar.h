/* Loading and storing one number of a reflected kind, at any alignment. */
#pragma once
#include <tickwell/reflect.h>

/* Any value of any integer kind. Zero is not negative. */
struct integer {
    bool negative;
    uint64_t magnitude;
};

/* The magnitudes of an integer kind's lowest and highest values. */
uint64_t integer_lowest(tw_kind kind);
uint64_t integer_highest(tw_kind kind);

struct integer integer_load(tw_kind kind, const char *bytes);
/* The integer must be in the kind's range. */
void integer_store(tw_kind kind, char *bytes, struct integer integer);

/* For TW_FLOAT and TW_DOUBLE. */
double real_load(tw_kind kind, const char *bytes);
void real_store(tw_kind kind, char *bytes, double number);
