/* The table of a sweep. Runs end in any order, so each is first added to FILE.partial: a line with
 * the sweep's signature, the header, and then each run's rows with an empty line after them. FILE
 * is made from that at the end, and carries the signature in an extended attribute. */
#pragma once
#include "cli/processes.h"
#include "cli/sweep_plan.h"

#include <tickwell/embed.h>

struct table {
    const struct plan *plan;
    tw_world *world; /* empty, for the calls that write files */
    char *path;
    char *partial_path; /* null if `path` is no regular file, and so the draft has no name */
    FILE *partial;
    char *header;
    char signature[sizeof "tickwell sweep 0123456789abcdef\n"];
    uint64_t *starts; /* for each run of this part, where its rows are in the draft; or zero */
    uint64_t runs;    /* of this part */
    uint64_t done;
};

/* Each says why it fails. A zeroed table is opened ahead of the checks, and closed in any case. */
enum exit_status table_open(struct table *table, const struct plan *plan);
void table_close(struct table *table);

/* Given the header of `stats`, takes in the runs that --resume finds. */
enum exit_status table_begin(struct table *table, const char *columns);

bool table_has(const struct table *table, uint64_t run);

/* `rows` are as `stats` wrote them. */
enum exit_status table_add(struct table *table, uint64_t run, struct bytes rows);

/* Writes FILE, with the runs that there are. */
enum exit_status table_finish(struct table *table);

/* After table_close: waits while another rank is at work on its part. */
void table_await_ranks(const struct plan *plan);
