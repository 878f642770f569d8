/* The rows, in memory and in the file. */
#pragma once
#include <tickwell/plugins/stats.h>

enum { MOST_COLUMNS = 1024 };

struct table {
    const char *path; /* null for no file */
    FILE *file;
    bool continues; /* this run has begun the file already */
    char *names[MOST_COLUMNS];
    size_t columns;
    double *figures;
    size_t rows;
    size_t capacity; /* in rows */
    size_t settled;  /* the rows that are written, and so cannot be taken back */
};

/* Room for one more row. Null without memory, which fails the run. */
double *table_add_row(tw_context *tw, struct table *table);

/* Takes back the rows after a step, as far as they are not written. */
void table_cut(struct table *table, uint64_t step);

/* Writes the rows up to a step. A failure fails the run. */
void table_settle(tw_context *tw, struct table *table, uint64_t step);

/* Writes and forgets all rows, and closes the file. The names stay. */
void table_close(tw_context *tw, struct table *table);
