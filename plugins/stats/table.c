#include "table.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { ROWS_KEPT = 1000, FIRST_CAPACITY = 64, NUMBER_SIZE = 40 };

static double *row_at(const struct table *table, size_t row)
{
    return table->figures + row * table->columns;
}

double *table_add_row(tw_context *tw, struct table *table)
{
    const size_t row_bytes = table->columns * sizeof(double);

    if (table->rows == table->capacity && table->settled >= ROWS_KEPT + table->rows / 2) {
        const size_t dropped = table->settled - ROWS_KEPT;

        table->rows -= dropped;
        table->settled -= dropped;
        memmove(table->figures, row_at(table, dropped), table->rows * row_bytes);
    }
    if (table->rows == table->capacity) {
        const size_t capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY;
        double *figures = reallocarray(table->figures, capacity, row_bytes);

        if (!figures) {
            tw_fail(tw, "out of memory for the table");
            return NULL;
        }
        table->figures = figures;
        table->capacity = capacity;
    }
    return row_at(table, table->rows++);
}

void table_cut(struct table *table, uint64_t step)
{
    while (table->rows > table->settled && *row_at(table, table->rows - 1) > (double)step)
        table->rows--;
}

/* Null without memory. */
static char *header_of(const struct table *table)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);

    for (size_t i = 0; stream && i < table->columns; i++) {
        tw_write_csv_cell(stream, table->names[i]);
        fputc(i + 1 < table->columns ? ',' : '\n', stream);
    }
    if (stream && !fclose(stream))
        return text;
    free(text);
    return NULL;
}

/* Closes the file. */
static bool starts_with(FILE *file, const char *header)
{
    while (*header && fgetc(file) == (unsigned char)*header)
        header++;
    fclose(file);
    return !*header;
}

/* Rows with other columns cannot share a table, and are not to be lost. */
static bool set_aside(tw_context *tw, const char *path)
{
    char *kept = NULL;

    if (asprintf(&kept, "%s.until-%llu", path, (unsigned long long)tw_step_number(tw)) < 0)
        return false;

    const bool is_moved = !rename(path, kept);
    if (is_moved)
        tw_log(tw, TW_WARNING, "the columns have changed; the earlier rows are now in %s", kept);
    free(kept);
    return is_moved;
}

static bool open_file(tw_context *tw, struct table *table, const char *header)
{
    struct stat status;
    const bool is_stdout = !strcmp(table->path, "-");
    const bool exists = is_stdout || !stat(table->path, &status);
    bool appends = table->continues && exists;

    if (appends && !is_stdout && S_ISREG(status.st_mode)) {
        FILE *earlier = fopen(table->path, "re");

        appends = earlier && starts_with(earlier, header);
        if (!earlier || (!appends && !set_aside(tw, table->path)))
            return false;
    }
    table->file = is_stdout ? stdout : fopen(table->path, appends ? "ae" : "we");
    table->continues = true;
    return table->file && (appends || fputs(header, table->file) >= 0);
}

/* The shortest text that reads back as the same number, in any locale. */
static void write_figure(FILE *file, double figure)
{
    static const tw_field field = {"figure", TW_DOUBLE, 0, sizeof(double), 0};
    char text[NUMBER_SIZE] = "";

    if (isfinite(figure))
        tw_format_field(&field, &figure, text, sizeof text);
    fputs(!isinf(figure) ? text : figure > 0 ? "Inf" : "-Inf", file);
}

static bool write_rows(tw_context *tw, struct table *table, size_t end)
{
    if (!table->file) {
        char *header = header_of(table);
        const bool is_open = header && open_file(tw, table, header);

        free(header);
        if (!is_open)
            return false;
    }
    for (size_t row = table->settled; row < end; row++) {
        for (size_t i = 0; i < table->columns; i++) {
            write_figure(table->file, row_at(table, row)[i]);
            fputc(i + 1 < table->columns ? ',' : '\n', table->file);
        }
    }
    return !fflush(table->file) && !ferror(table->file);
}

static void fail_to_write(tw_context *tw, struct table *table)
{
    if (table->path)
        tw_fail(tw, "cannot write %s: %s", table->path, strerror(errno));
    table->path = NULL;
}

void table_settle(tw_context *tw, struct table *table, uint64_t step)
{
    size_t end = table->settled;

    while (end < table->rows && *row_at(table, end) <= (double)step)
        end++;
    if (end > table->settled && table->path && !write_rows(tw, table, end))
        fail_to_write(tw, table);
    table->settled = end;
}

void table_close(tw_context *tw, struct table *table)
{
    table_settle(tw, table, UINT64_MAX);
    if (table->file && table->file != stdout && fclose(table->file))
        fail_to_write(tw, table);
    free(table->figures);
    table->file = NULL;
    table->figures = NULL;
    table->rows = table->capacity = table->settled = 0;
}
