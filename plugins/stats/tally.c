#include "tally.h"

#include <math.h>

/* Where a variance cancels, the values are close, so this many doubles hold their sums whole. */
enum { PARTS = 3 };

static void add_product(tw_sum *sum, double a, double b)
{
    const double rounded = a * b;
    const double parts[] = {rounded, fma(a, b, -rounded)};

    tw_sum_add(sum, parts, parts[1] == 0 ? 1 : 2);
}

/* What is not a number stays, whenever it comes. */
static void add_extreme(struct tally *tally, tw_summary summary, double value, bool is_first)
{
    if (is_first || isnan(value) ||
        (summary == TW_STATS_MIN ? value < tally->extreme : value > tally->extreme))
        tally->extreme = value;
}

void tally_add(struct tally *tally, tw_summary summary, const double *values, size_t count)
{
    if (summary == TW_STATS_MIN || summary == TW_STATS_MAX) {
        for (size_t i = 0; i < count; i++)
            add_extreme(tally, summary, values[i], !i && !tally->count);
    } else {
        tw_sum_add(&tally->sum, values, count);
    }
    for (size_t i = 0; summary == TW_STATS_DEVIATION && i < count; i++)
        add_product(&tally->squares, values[i], values[i]);
    tally->count += count;
}

void tally_merge(struct tally *tally, tw_summary summary, const struct tally *other)
{
    if (!other->count)
        return;
    add_extreme(tally, summary, other->extreme, !tally->count);
    tw_sum_merge(&tally->sum, &other->sum);
    tw_sum_merge(&tally->squares, &other->squares);
    tally->count += other->count;
}

static void split(tw_sum sum, double parts[PARTS])
{
    for (size_t i = 0; i < PARTS; i++) {
        parts[i] = tw_sum_value(&sum);
        tw_sum_add(&sum, &(double){-parts[i]}, 1);
    }
}

/* The root of (n * the sum of squares - the square of the sum), over n. */
static double deviation(const struct tally *tally)
{
    double sum[PARTS];
    double squares[PARTS];
    tw_sum spread = {0};

    split(tally->sum, sum);
    split(tally->squares, squares);
    for (size_t i = 0; i < PARTS; i++) {
        add_product(&spread, squares[i], (double)tally->count);
        for (size_t k = 0; k < PARTS; k++)
            add_product(&spread, sum[i], -sum[k]);
    }

    const double value = tw_sum_value(&spread);
    return value < 0 ? 0 : sqrt(value) / (double)tally->count;
}

double tally_figure(const struct tally *tally, tw_summary summary)
{
    if (summary == TW_STATS_COUNT)
        return (double)tally->count;
    if (summary == TW_STATS_SUM)
        return tw_sum_value(&tally->sum);
    if (!tally->count)
        return NAN;
    if (summary == TW_STATS_MEAN)
        return tw_sum_value(&tally->sum) / (double)tally->count;
    if (summary == TW_STATS_DEVIATION)
        return deviation(tally);
    return tally->extreme == 0 ? 0 : tally->extreme; /* whichever zero came first */
}
