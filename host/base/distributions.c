/* Draws that are not uniform. They are here, and not inline, so that no plugin's compiler options
 * can change their bits. Recordings rest on each method and on the order of its draws. */
#include <math.h>
#include <tickwell/math.h>
#include <tickwell/random.h>

/* Marsaglia's polar method. Its second number is dropped, as a stream has nowhere to keep it. */
double tw_random_normal(tw_random *random, double mean, double deviation)
{
    for (;;) {
        const double x = 2 * tw_random_double(random) - 1;
        const double y = 2 * tw_random_double(random) - 1;
        const double square = x * x + y * y;

        if (square > 0 && square < 1)
            return mean + deviation * (x * sqrt(-2 * tw_math_log(square) / square));
    }
}

double tw_random_exponential(tw_random *random, double mean)
{
    return mean * fabs(tw_math_log(1 - tw_random_double(random)));
}

/* Counts the uniform factors that a product takes to fall to e^-mean. */
static uint64_t small_poisson(tw_random *random, double mean)
{
    const double least = tw_math_exp(-mean);
    double product = tw_random_double(random);
    uint64_t count = 0;

    for (; product > least; count++)
        product *= tw_random_double(random);
    return count;
}

/* The logarithm of the chance of `count`. With Stirling's series for the factorial, the large terms
 * cancel before they are rounded. */
static double log_poisson_chance(double mean, double count)
{
    enum { SERIES_FROM = 16 };

    if (count < SERIES_FROM) {
        double factorial = 1;

        for (int factor = 2; factor <= count; factor++)
            factorial *= factor;
        return count * tw_math_log(mean) - mean - tw_math_log(factorial);
    }

    const double square = count * count;
    const double series = (1.0 / 12 - (1.0 / 360 - 1.0 / 1260 / square) / square) / count;
    return count * tw_math_log(mean / count) + (count - mean) - tw_math_log(2 * M_PI * count) / 2 -
           series;
}

/* Hörmann's transformed rejection with a squeeze (1993), for a mean of 10 or more. */
static uint64_t large_poisson(tw_random *random, double mean)
{
    const double b = 0.931 + 2.53 * sqrt(mean);
    const double a = -0.059 + 0.02483 * b;
    const double hat_area = 1.1239 + 1.1328 / (b - 3.4);
    const double squeeze = 0.9277 - 3.6224 / (b - 2);

    for (;;) {
        const double across = tw_random_double(random) - 0.5;
        const double height = 1 - tw_random_double(random);
        const double edge = 0.5 - fabs(across);

        if (edge < 0.013 && height > edge)
            continue;

        const double count = floor((2 * a / edge + b) * across + mean + 0.43);
        if (edge >= 0.07 && height <= squeeze)
            return (uint64_t)count;
        if (count >= 0 && tw_math_log(height * hat_area / (a / (edge * edge) + b)) <=
                              log_poisson_chance(mean, count))
            return (uint64_t)count;
    }
}

uint64_t tw_random_poisson(tw_random *random, double mean)
{
    if (!(mean > 0))
        return 0;
    if (mean < 10)
        return small_poisson(random, mean);
    if (mean < 1e12)
        return large_poisson(random, mean);

    /* From here on, rounding would distort the chances more than the normal curve does. */
    const double count = mean < 0x1p65 ? tw_random_normal(random, mean + 0.5, sqrt(mean)) : mean;
    return count < 0x1p64 ? (uint64_t)count : UINT64_MAX;
}

static bool is_weight(double weight)
{
    return weight > 0 && isfinite(weight);
}

size_t tw_random_weighted(tw_random *random, const double *weights, size_t count)
{
    double largest = 0;
    double total = 0;
    size_t chosen = count;

    /* As shares of the largest, the weights can neither overflow nor vanish in their sum. */
    for (size_t i = 0; i < count; i++)
        largest = is_weight(weights[i]) && weights[i] > largest ? weights[i] : largest;
    for (size_t i = 0; i < count; i++)
        total += is_weight(weights[i]) ? weights[i] / largest : 0;

    double left = tw_random_double(random) * total;
    for (size_t i = 0; i < count && left >= 0; i++) {
        if (is_weight(weights[i])) {
            left -= weights[i] / largest;
            chosen = i;
        }
    }
    return chosen;
}
