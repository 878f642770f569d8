/* What a sweep is to run. Runs count from 0 here, and from 1 for users. The first varied key
 * changes slowest, and the seed fastest. */
#pragma once
#include "cli/sweep_axis.h"

#include <stdio.h>

struct plan {
    const struct arguments *arguments;
    const char *world;
    struct axis *axes;
    size_t axis_count;
    uint64_t seeds;
    uint64_t runs;
    uint64_t part, parts; /* this process has the runs whose remainder by `parts` is `part` */
    uint64_t rank, ranks; /* under a launcher; otherwise 0 of 1 */
    size_t jobs;
    const char *out;
};

/* Fills a zeroed plan, or says what is wrong. Free it either way. */
enum exit_status plan_read(struct plan *plan, const struct arguments *arguments);
void plan_free(struct plan *plan);

/* The overrides of a run, for tw_open_desc. False without memory; free them either way. */
bool plan_overrides(const struct plan *plan, uint64_t run, struct words *overrides);

/* The cells that come before those of `stats`, each with its comma. */
void plan_write_names(const struct plan *plan, FILE *stream);
void plan_write_cells(const struct plan *plan, uint64_t run, FILE *stream);

/* A line for a shell, which repeats the run. */
void plan_write_command(const struct plan *plan, uint64_t run, FILE *stream);

/* A hash of the world's file and of the options that decide the table. False, with errno set,
 * if the file cannot be read. */
bool plan_signature(const struct plan *plan, uint64_t *signature);
