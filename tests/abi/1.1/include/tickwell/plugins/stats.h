/* The service of the `stats` plugin, which keeps a table of figures with a row every few steps.
 * Since 1.1. */
#ifndef TICKWELL_PLUGINS_STATS_H
#define TICKWELL_PLUGINS_STATS_H

#include <stdio.h>
#include <string.h>
#include <tickwell.h>

/* The name and version to give tw_use. */
#define TW_STATS_SERVICE "tw_stats"
#define TW_STATS_VERSION 1

/* How a column makes one figure of many values. None depends on their order. */
typedef enum tw_summary {
    TW_STATS_COUNT = 0,
    TW_STATS_SUM = 1,
    TW_STATS_MEAN = 2,
    TW_STATS_MIN = 3,
    TW_STATS_MAX = 4,
    TW_STATS_DEVIATION = 5 /* the standard deviation of a whole population */
} tw_summary;

/* Emitted as each row is made, if a plugin has added a column; again for a step that is rerun. */
TW_SIGNAL(tw_measuring, "stats.measuring");

/* The newest rows, oldest first: a thousand or more, if there have been so many. */
typedef struct tw_stats_table {
    size_t columns;
    size_t rows;
    const char *const *names; /* of the columns; the first is "step" */
    const double *figures;    /* row by row; not a number where a cell is empty */
} tw_stats_table;

/* None of these may be called in a parallel job. */
typedef struct tw_stats tw_stats;
struct tw_stats {
    /* In init: adds a column after the measures. A name that is taken fails the load. */
    tw_status (*add_column)(tw_context *tw, const tw_stats *stats, const char *name,
                            tw_summary summary);

    /* In a handler of tw_measuring: gives such a column a value, or one more. Elsewhere, or for
     * another name, it fails the run. */
    void (*record)(tw_context *tw, const tw_stats *stats, const char *name, double value);

    /* What it points to lasts until the next step, restore or reload. */
    tw_stats_table (*table)(tw_context *tw, const tw_stats *stats);
};

/* A plugin that spreads one world over several processes offers this service, and `stats` then
 * makes one table for them all. It is looked for as each row is made, so neither needs the other.
 */
#define TW_STATS_PEERS_SERVICE "tw_stats_peers"
#define TW_STATS_PEERS_VERSION 1

/* Adds what `other` holds to `into`. No order or grouping of such calls changes the result. */
typedef void tw_stats_merge_fn(void *into, const void *other, void *data);

typedef struct tw_stats_peers tw_stats_peers;
/* What `stats` asks of that plugin. */
struct tw_stats_peers {
    /* This process's number. Number 0 writes the file. */
    uint32_t (*rank)(tw_context *tw, const tw_stats_peers *peers);

    /* Whether this process is the one that counts the entities of a batch. */
    bool (*owns)(tw_context *tw, const tw_stats_peers *peers, const tw_batch *batch);

    /* Replaces the `size` bytes of each process with what `merge` makes of them all. All call it
     * once a row: as *fixed update started* fires for the first, and *fixed update completed* for
     * the others, after the handlers of lower priority than 1000. A failure must fail the run. */
    tw_status (*combine)(tw_context *tw, const tw_stats_peers *peers, void *value, size_t size,
                         tw_stats_merge_fn *merge, void *data);
};

static inline bool tw_is_decimal_(const char *text)
{
    const char *at = text + (*text == '+' || *text == '-');
    const size_t whole = strspn(at, "0123456789");
    const size_t fraction = at[whole] == '.' ? strspn(at + whole + 1, "0123456789") : 0;

    at += whole + (at[whole] == '.') + fraction;
    if ((*at == 'e' || *at == 'E') && at[1]) {
        at += 1 + ((at[1] == '+' || at[1] == '-') && at[2]);
        at += strspn(at, "0123456789");
    }
    return (whole || fraction) && !*at;
}

/* Writes text as one cell of a CSV table, in quotes if it needs them. What a spreadsheet would take
 * for a formula gets an apostrophe before it; a number does not. */
static inline void tw_write_csv_cell(FILE *file, const char *text)
{
    const char first = text[strspn(text, " \t\r\n")];
    const bool is_formula = first && strchr("=+-@", first) && !tw_is_decimal_(text);
    const char *quote = is_formula || *text == ' ' || strpbrk(text, ",;\"\t\r\n") ? "\"" : "";

    fprintf(file, "%s%s", quote, is_formula ? "'" : "");
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', file);
        fputc(*text, file);
    }
    fputs(quote, file);
}

#endif
