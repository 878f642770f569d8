/* Elementary functions whose results are the same to the bit on every processor, which those of
 * <math.h> are not. A simulation that uses these replays on any machine.
 *
 * Each takes what its namesake in <math.h> takes, and is accurate to one unit in the last place,
 * or two if the result is subnormal. A double beyond 1.7976e308, just short of DBL_MAX, becomes
 * infinite. A result that is not a number is always the same one, a positive quiet NaN. None sets
 * errno. They need no context, and may be called from any thread. Since 1.1. */
#ifndef TICKWELL_MATH_H
#define TICKWELL_MATH_H

#include "core.h"

TW_BEGIN_DECLS

/* Of an angle in radians. Since 1.1. */
TW_API double tw_math_sin(double angle);
TW_API double tw_math_cos(double angle);
TW_API double tw_math_tan(double angle);
TW_API float tw_math_sinf(float angle);
TW_API float tw_math_cosf(float angle);
TW_API float tw_math_tanf(float angle);

/* The angle of the point (x, y), from -pi to pi. Since 1.1. */
TW_API double tw_math_atan2(double y, double x);
TW_API float tw_math_atan2f(float y, float x);

/* A power of e, the natural logarithm, and a power of any base. Since 1.1. */
TW_API double tw_math_exp(double exponent);
TW_API double tw_math_log(double number);
TW_API double tw_math_pow(double base, double exponent);
TW_API float tw_math_expf(float exponent);
TW_API float tw_math_logf(float number);
TW_API float tw_math_powf(float base, float exponent);

/* A sum that loses nothing, so that it does not depend on the order or the grouping of its terms.
 * All zeroes is empty. It holds no pointer, so its bytes may be sent to another process. Since 1.1.
 */
typedef struct tw_sum {
    int64_t digits_[68];
    uint32_t additions_;
    uint32_t specials_;
} tw_sum;

/* Adds `count` values, or all that another sum holds. Since 1.1. */
TW_API void tw_sum_add(tw_sum *sum, const double *values, size_t count);
TW_API void tw_sum_merge(tw_sum *sum, const tw_sum *other);

/* The nearest double to the sum; a zero is positive. Infinite if that is too large or a term was,
 * and not a number if a term was not, or two were opposite infinities. Since 1.1. */
TW_API double tw_sum_value(const tw_sum *sum);

TW_END_DECLS

#endif
