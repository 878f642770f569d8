/* All that a summary needs to know of some values. Tallies merge exactly, in any order. */
#pragma once
#include <tickwell/plugins/stats.h>

/* Zeroed is empty. */
struct tally {
    uint64_t count;
    double extreme;
    tw_sum sum;
    tw_sum squares;
};

void tally_add(struct tally *tally, tw_summary summary, const double *values, size_t count);
void tally_merge(struct tally *tally, tw_summary summary, const struct tally *other);

/* Not a number if there is no such figure, as for the mean of nothing. */
double tally_figure(const struct tally *tally, tw_summary summary);
