#include "cli/sweep_table.h"

#include "cli/results.h"
#include "cli/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define PARTIAL ".partial"
#define MARK "user.tickwell.sweep"
#define ANOTHER_SWEEP "%s is from a sweep with other options or another world; "
enum { MARK_SIZE = 64, POLL_MICROSECONDS = 100000, POLLS_FOR_A_START = 100 };

static enum exit_status fail_to(const char *verb, const char *path)
{
    return console_fail("cannot %s %s: %s", verb, path ? path : "a temporary file",
                        strerror(errno));
}

static bool is_a_stream(const char *path)
{
    struct stat file;

    return console_is_stdout(path) || (!stat(path, &file) && !S_ISREG(file.st_mode));
}

/* The lock is the process's own, and ends with it. A file system may have no locks. */
static bool is_in_use(int descriptor, int command)
{
    return lockf(descriptor, command, 0) && (errno == EACCES || errno == EAGAIN);
}

static enum exit_status open_partial(struct table *table)
{
    struct stat file;
    FILE *partial = fopen(table->partial_path, "a+e");
    enum exit_status status = STATUS_SUCCESS;

    if (!partial)
        return console_refuse("cannot write %s: %s", table->partial_path, strerror(errno));
    if (is_in_use(fileno(partial), F_TLOCK))
        status =
            console_refuse("another sweep is writing %s; give each its own --out", table->path);
    else if (!table->plan->arguments->resume && !fstat(fileno(partial), &file) && file.st_size)
        status = console_refuse(
            "%s has the runs of an unfinished sweep; go on with --resume, or delete it",
            table->partial_path);
    if (status == STATUS_SUCCESS)
        table->partial = partial;
    else
        fclose(partial);
    return status;
}

enum exit_status table_open(struct table *table, const struct plan *plan)
{
    const bool is_stream = is_a_stream(plan->out);
    char rank[sizeof ".18446744073709551615"] = "";

    table->plan = plan;
    table->runs = (plan->runs + plan->parts - 1 - plan->part) / plan->parts;
    if (plan->ranks > 1)
        (void)snprintf(rank, sizeof rank, ".%" PRIu64, plan->rank + 1);
    table->world = tw_world_new(NULL);
    if (!table->world || asprintf(&table->path, "%s%s", plan->out, rank) < 0)
        return console_fail("out of memory");

    const enum exit_status status =
        results_check_file(plan->arguments, tw_world_context(table->world), "--out", table->path);
    if (status != STATUS_SUCCESS)
        return status;
    if (is_stream && (*rank || plan->arguments->resume))
        return console_refuse("%s needs a file: --out FILE",
                              *rank ? "a sweep on several ranks" : "--resume");
    if (is_stream)
        return (table->partial = tmpfile()) ? STATUS_SUCCESS : fail_to("make", NULL);
    return asprintf(&table->partial_path, "%s" PARTIAL, table->path) < 0
               ? console_fail("out of memory")
               : open_partial(table);
}

static size_t starts_size(const struct table *table)
{
    return (size_t)(table->runs + 1) * sizeof *table->starts;
}

void table_close(struct table *table)
{
    struct stat file;

    if (table->partial && table->partial_path && !fstat(fileno(table->partial), &file) &&
        !file.st_size)
        unlink(table->partial_path);
    if (table->partial)
        fclose(table->partial);
    if (table->starts)
        munmap(table->starts, starts_size(table));
    tw_world_free(table->world);
    free(table->path);
    free(table->partial_path);
    free(table->header);
}

bool table_has(const struct table *table, uint64_t run)
{
    return table->starts[run / table->plan->parts] != 0;
}

static bool lacks(const struct table *table, uint64_t run)
{
    return run % table->plan->parts == table->plan->part && !table_has(table, run);
}

static bool take(struct bytes *rest, const char *text)
{
    const size_t length = strlen(text);

    if (rest->size < length || memcmp(rest->at, text, length) != 0)
        return false;
    *rest = (struct bytes){rest->at + length, rest->size - length};
    return true;
}

/* Takes nothing unless the line is whole. */
static struct bytes take_line(struct bytes *rest)
{
    const char *end = memchr(rest->at, '\n', rest->size);
    const struct bytes line = {rest->at, end ? (size_t)(end + 1 - rest->at) : 0};

    *rest = (struct bytes){rest->at + line.size, rest->size - line.size};
    return line;
}

/* What each row of a run starts with, or the header for no run; null without memory. */
static char *text_of(const struct plan *plan, const uint64_t *run, const char *ending)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);

    if (!stream)
        return NULL;
    if (run)
        plan_write_cells(plan, *run, stream);
    else
        plan_write_names(plan, stream);
    fputs(ending, stream);
    if (!fclose(stream))
        return text;
    free(text);
    return NULL;
}

/* Takes the rows of one run, if they are of this sweep, and gives its number. Empty if not, and
 * also null without memory. */
static struct bytes take_run(const struct plan *plan, struct bytes *rest, uint64_t *run)
{
    char digits[sizeof "10000000,"] = "";
    struct bytes rows = {rest->at, 0};

    memcpy(digits, rest->at, rest->size < sizeof digits ? rest->size : sizeof digits - 1);
    *run = strtoull(digits, NULL, 10) - 1;

    char *cells = *run < plan->runs ? text_of(plan, run, "") : NULL;
    for (struct bytes row = *rest; cells && take(&row, cells) && take_line(&row).size;)
        *rest = row;
    rows.size = (size_t)(rest->at - rows.at);
    if (*run < plan->runs && !cells)
        rows.at = NULL;
    free(cells);
    return rows;
}

/* Adds lines to the draft, each after `cells`. */
static enum exit_status append(struct table *table, uint64_t run, const char *cells,
                               struct bytes rows)
{
    FILE *partial = table->partial;

    if (!table->done)
        fprintf(partial, "%s%s", table->signature, table->header);

    const off_t start = ftello(partial);
    for (struct bytes line = take_line(&rows); line.size; line = take_line(&rows)) {
        fputs(cells, partial);
        fwrite(line.at, 1, line.size, partial);
    }
    fputc('\n', partial);
    if (fflush(partial) || ferror(partial))
        return fail_to("write", table->partial_path);
    table->starts[run / table->plan->parts] = (uint64_t)start;
    table->done++;
    return STATUS_SUCCESS;
}

enum exit_status table_add(struct table *table, uint64_t run, struct bytes rows)
{
    char *cells = text_of(table->plan, &run, "");
    const enum exit_status status =
        cells ? append(table, run, cells, rows) : console_fail("out of memory");

    free(cells);
    return status;
}

/* Takes the first two lines of a draft. One that ends within them is left with nothing. */
static bool take_head(const struct table *table, struct bytes *rest)
{
    const char *const lines[] = {table->signature, table->header};

    for (size_t i = 0; i < 2; i++) {
        if (take(rest, lines[i]))
            continue;
        if (rest->size >= strlen(lines[i]) || memcmp(rest->at, lines[i], rest->size) != 0)
            return false;
        rest->size = 0;
    }
    return true;
}

/* Drops the run that was being written when the sweep was killed. */
static enum exit_status read_own_draft(struct table *table)
{
    struct bytes draft;
    off_t end = 0;
    uint64_t run = 0;

    if (!bytes_map(&draft, fileno(table->partial)))
        return fail_to("read", table->partial_path);

    struct bytes rest = draft, rows = draft;
    bool is_ours = take_head(table, &rest);
    while (is_ours && (rows = take_run(table->plan, &rest, &run)).size && take(&rest, "\n")) {
        is_ours = lacks(table, run);
        if (is_ours)
            table->starts[run / table->plan->parts] = (uint64_t)(rows.at - draft.at);
        table->done += is_ours;
        end = rest.at - draft.at;
    }
    bytes_unmap(&draft);
    if (!rows.at)
        return console_fail("out of memory");
    if (!is_ours)
        return console_refuse(ANOTHER_SWEEP "resume it as it began, or delete it",
                              table->partial_path);
    return ftruncate(fileno(table->partial), end) || fseeko(table->partial, 0, SEEK_END)
               ? fail_to("write", table->partial_path)
               : STATUS_SUCCESS;
}

static void mark_for(const struct table *table, size_t size, char mark[MARK_SIZE])
{
    (void)snprintf(mark, MARK_SIZE, "%s%zu", table->signature, size);
}

enum origin { ORIGIN_UNKNOWN, ORIGIN_THIS_SWEEP, ORIGIN_ANOTHER };

static enum origin origin_of(const struct table *table, const char *path)
{
    char found[MARK_SIZE] = "";
    char expected[MARK_SIZE];
    struct stat file;

    if (stat(path, &file) || getxattr(path, MARK, found, sizeof found - 1) < 0)
        return ORIGIN_UNKNOWN;
    mark_for(table, (size_t)file.st_size, expected);
    return strcmp(found, expected) ? ORIGIN_ANOTHER : ORIGIN_THIS_SWEEP;
}

static enum exit_status merge_runs(struct table *table, const char *path, struct bytes rest,
                                   bool is_draft)
{
    enum exit_status status = STATUS_SUCCESS;
    uint64_t run = 0;

    if (is_draft ? !take_head(table, &rest)
                 : origin_of(table, path) == ORIGIN_ANOTHER || !take(&rest, table->header))
        return console_refuse(ANOTHER_SWEEP "move it away, or leave out --resume", path);
    while (rest.size && status == STATUS_SUCCESS) {
        const struct bytes rows = take_run(table->plan, &rest, &run);

        if (!rows.at)
            return console_fail("out of memory");
        if (is_draft && !(rows.size && take(&rest, "\n")))
            break;
        if (!rows.size || (rest.size && !memchr(rest.at, '\n', rest.size)))
            return console_refuse(
                "%s has a row that is cut short or is not of this sweep; move it away", path);
        if (lacks(table, run))
            status = append(table, run, "", rows);
    }
    return status;
}

/* A file that is refused adds nothing, as its earlier rows may only look right. */
static enum exit_status merge(struct table *table, const char *path, bool is_draft)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    const off_t size_before = ftello(table->partial);
    struct bytes contents = {0};
    enum exit_status status = STATUS_SUCCESS;

    if (descriptor < 0 || !bytes_map(&contents, descriptor))
        status = fail_to("read", path);
    else if (is_draft && is_in_use(descriptor, F_TEST))
        status = console_refuse("a sweep is still writing %s; wait for it to end", path);
    else
        status = merge_runs(table, path, contents, is_draft);
    if (status != STATUS_SUCCESS && ftruncate(fileno(table->partial), size_before))
        fail_to("write", table->partial_path);
    bytes_unmap(&contents);
    if (descriptor >= 0)
        close(descriptor);
    return status;
}

/* FILE.K and FILE.K.partial, for any K. */
static enum exit_status merge_parts(struct table *table)
{
    static const char suffix[] = ".[0-9]*";
    char pattern[2 * PATH_MAX + sizeof suffix];
    size_t length = 0;
    glob_t found = {0};
    enum exit_status status = STATUS_SUCCESS;
    bool has_warned = false;

    for (const char *at = table->path; *at && length + 2 + sizeof suffix <= sizeof pattern; at++) {
        if (strchr("*?[\\", *at))
            pattern[length++] = '\\';
        pattern[length++] = *at;
    }
    memcpy(pattern + length, suffix, sizeof suffix);
    if (glob(pattern, 0, NULL, &found) == GLOB_NOSPACE)
        status = console_fail("out of memory");
    for (size_t i = 0; i < found.gl_pathc && status == STATUS_SUCCESS; i++) {
        const char *path = found.gl_pathv[i];
        const char *number = path + strlen(table->path) + 1;
        const char *ending = number + strspn(number, "0123456789");

        if (!*ending || !strcmp(ending, PARTIAL))
            status = merge(table, path, *ending);
        if (status == STATUS_SUCCESS && !*ending && !has_warned &&
            origin_of(table, path) == ORIGIN_UNKNOWN) {
            console_complain(status,
                             "warning: %s has the right columns and values, but does not "
                             "show whether it had the same --ticks, --set and world",
                             path);
            has_warned = true;
        }
    }
    globfree(&found);
    return status;
}

/* A FILE that does not show its origin is not trusted, nor an older one that a draft is to replace.
 */
static enum exit_status resume(struct table *table)
{
    const enum origin origin = origin_of(table, table->path);
    enum exit_status status = read_own_draft(table);

    if (status == STATUS_SUCCESS &&
        (origin == ORIGIN_THIS_SWEEP || (origin == ORIGIN_ANOTHER && !table->done)))
        status = merge(table, table->path, false);
    return status == STATUS_SUCCESS && table->plan->ranks == 1 ? merge_parts(table) : status;
}

enum exit_status table_begin(struct table *table, const char *columns)
{
    uint64_t signature = 0;
    void *starts =
        mmap(NULL, starts_size(table), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    table->starts = starts == MAP_FAILED ? NULL : starts;
    table->header = text_of(table->plan, NULL, columns);
    if (!table->starts || !table->header)
        return console_fail("out of memory");
    /* Or else each run of a long sweep would start more slowly than the last. */
    madvise(starts, starts_size(table), MADV_DONTFORK);
    if (!plan_signature(table->plan, &signature))
        return fail_to("read", table->plan->world);
    (void)snprintf(table->signature, sizeof table->signature, "tickwell sweep %016" PRIx64 "\n",
                   signature);
    return table->plan->arguments->resume ? resume(table) : STATUS_SUCCESS;
}

/* A file with no name. It lies beside the table if it can, where there is room for such a size. */
static FILE *open_scratch(const struct table *table)
{
    char path[PATH_MAX + sizeof ".XXXXXX"];

    if (!table->partial_path)
        return tmpfile();
    (void)snprintf(path, sizeof path, "%s.XXXXXX", table->partial_path);

    const int descriptor = mkstemp(path);
    FILE *scratch = descriptor < 0 || unlink(path) ? NULL : fdopen(descriptor, "w+");
    if (!scratch && descriptor >= 0)
        close(descriptor);
    return scratch;
}

/* False with errno set. */
static bool write_in_order(const struct table *table, FILE *stream)
{
    struct bytes draft;
    uint64_t run = 0;
    bool is_whole = bytes_map(&draft, fileno(table->partial));

    fputs(table->header, stream);
    for (uint64_t i = 0; is_whole && i < table->runs; i++) {
        if (!table->starts[i])
            continue;

        const size_t start = table->starts[i] < draft.size ? (size_t)table->starts[i] : draft.size;
        const struct bytes rows =
            take_run(table->plan, &(struct bytes){draft.at + start, draft.size - start}, &run);
        is_whole = rows.size && fwrite(rows.at, 1, rows.size, stream) == rows.size;
    }
    bytes_unmap(&draft);
    return is_whole && !fflush(stream);
}

enum exit_status table_finish(struct table *table)
{
    tw_context *tw = tw_world_context(table->world);
    FILE *scratch = open_scratch(table);
    struct bytes whole = {0};
    char mark[MARK_SIZE];
    enum exit_status status = STATUS_SUCCESS;

    if (!scratch || !write_in_order(table, scratch) || !bytes_map(&whole, fileno(scratch)))
        status = fail_to("write", table->path);
    else if (tw_write_file(tw, table->path, whole.at, whole.size) != TW_OK)
        status = console_fail("%s", tw_error(tw));
    mark_for(table, whole.size, mark);
    /* Where there are no attributes, the draft is what lets the missing runs be made up. */
    if (status == STATUS_SUCCESS && table->partial_path &&
        (!setxattr(table->path, MARK, mark, strlen(mark), 0) || table->done == table->runs))
        unlink(table->partial_path);
    bytes_unmap(&whole);
    if (scratch)
        fclose(scratch);
    return status;
}

static bool rank_is_at_work(const struct plan *plan, uint64_t rank, bool may_be_starting)
{
    char path[PATH_MAX];

    (void)snprintf(path, sizeof path, "%s.%" PRIu64, plan->out, rank + 1);
    const bool has_table = !access(path, F_OK);

    (void)snprintf(path, sizeof path, "%s.%" PRIu64 PARTIAL, plan->out, rank + 1);
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return may_be_starting && !has_table;

    const bool is_at_work = is_in_use(descriptor, F_TEST);
    close(descriptor);
    return is_at_work;
}

void table_await_ranks(const struct plan *plan)
{
    uint64_t polls = 0;

    for (uint64_t rank = 0; rank < plan->ranks; rank++) {
        while (rank != plan->rank && !signals_came() &&
               rank_is_at_work(plan, rank, polls < POLLS_FOR_A_START)) {
            usleep(POLL_MICROSECONDS);
            polls++;
        }
    }
}
