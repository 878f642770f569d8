/* Random streams, keyed by the world's seed, the running system or handler, and the step. What one
 * draws disturbs no other. The numbers are the same with every compiler and in every release; they
 * are not for cryptography. */
#ifndef TICKWELL_RANDOM_H
#define TICKWELL_RANDOM_H

#include "queries.h"

TW_BEGIN_DECLS

/* A SplitMix64 generator. Keep it in a local variable. */
typedef struct tw_random {
    uint64_t state;
} tw_random;

/* A new stream, unlike those that this system, handler or job has got before. */
TW_API tw_random tw_random_stream(tw_context *tw);

/* The stream for an entity, or for a number of the caller's choice. It depends on no order of rows
 * or calls: asking again in the same step gives the same one. */
TW_API tw_random tw_random_for(tw_context *tw, tw_entity entity);
TW_API tw_random tw_random_keyed(tw_context *tw, uint64_t key);

/* The next 64 bits. Each of the inline draws below takes one such step. */
static inline uint64_t tw_random_bits(tw_random *random)
{
    uint64_t bits = random->state += UINT64_C(0x9E3779B97F4A7C15);

    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

/* From 0 to `limit` - 1, with a bias of less than 2^-32; zero if `limit` is. */
static inline uint32_t tw_random_below(tw_random *random, uint32_t limit)
{
    const uint64_t bits = tw_random_bits(random);

    return TW_CAST(uint32_t, ((bits >> 32) * limit + ((bits & UINT32_MAX) * limit >> 32)) >> 32);
}

/* At least 0 and less than 1. */
static inline float tw_random_float(tw_random *random)
{
    return TW_CAST(float, tw_random_bits(random) >> 40) / 16777216.0F;
}

/* The same, with 53 bits instead of 24. */
static inline double tw_random_double(tw_random *random)
{
    return TW_CAST(double, tw_random_bits(random) >> 11) / 9007199254740992.0;
}

/* From `low` to `high`. */
static inline float tw_random_range(tw_random *random, float low, float high)
{
    return low + (high - low) * tw_random_float(random);
}

/* From the normal distribution with that mean and standard deviation. Since 1.1. */
TW_API double tw_random_normal(tw_random *random, double mean, double deviation);

/* The wait for an event that comes once in `mean` on average; the rate is 1 / mean. Since 1.1. */
TW_API double tw_random_exponential(tw_random *random, double mean);

/* How many events come when `mean` are expected. Zero unless the mean is above zero, and at most
 * UINT64_MAX. Its time does not grow with the mean. Since 1.1. */
TW_API uint64_t tw_random_poisson(tw_random *random, double mean);

/* An index below `count`, with a chance in proportion to its weight. A weight that is not a finite
 * number above zero is never chosen; if all are such, the result is `count`. Since 1.1. */
TW_API size_t tw_random_weighted(tw_random *random, const double *weights, size_t count);

/* The entities that match now, in a random order that takes one tw_random_stream, and their number.
 * The host owns the array, which lasts, through submissions too, until the callback returns, or
 * shuffles or frees that query. Null with a zero `*count` if none match, and without memory, which
 * fails the run. Callable from any callback or job. Since 1.1. */
TW_API const tw_entity *tw_shuffled(tw_context *tw, const tw_query *query, size_t *count);

TW_END_DECLS

#endif
