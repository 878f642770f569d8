/* tickwell sweep: checks every combination, runs each with every seed, and writes one table. */
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "cli/sweep_table.h"
#include "cli/sweep_world.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum { MOST_LOG_BYTES = 16384, CHECKS_AT_ONCE = 32 };

/* A check that has failed. */
struct failure {
    bool is_set, is_refusal;
    uint64_t run; /* the first that it covers */
    char fault[64];
    char *log;
};

struct sweep {
    struct plan plan;
    struct table table;
    char *columns;    /* the header of `stats`, as the first check gave it */
    char *latest_log; /* of a run that succeeded */
    uint64_t next;
    uint64_t end;    /* of the runs whose combinations are being checked */
    uint64_t stride; /* how many runs one process checks */
    struct failure first_failure;
    uint64_t checked;
    uint64_t failed;
};

/* The end of it, where the reason for a failure is. Null without memory. */
static char *text_of_log(struct bytes log)
{
    const size_t skipped = log.size > MOST_LOG_BYTES ? log.size - MOST_LOG_BYTES : 0;

    return strndup(log.at + skipped, log.size - skipped);
}

/* Overwrites the text, which may be null. */
static void print_lines(char *text, const char *prefix)
{
    char *rest = NULL;

    progress_clear();
    for (char *line = text ? strtok_r(text, "\n", &rest) : NULL; line;
         line = strtok_r(NULL, "\n", &rest)) {
        fputs(prefix, stderr);
        console_print_escaped(stderr, line);
        fputc('\n', stderr);
    }
}

static void print_log(struct bytes log, const char *prefix)
{
    char *text = text_of_log(log);

    print_lines(text, prefix);
    free(text);
}

/* Null if the process has left a whole result. */
static const char *fault_of(const struct outcome *outcome)
{
    const struct bytes result = outcome->result;

    if (WIFSIGNALED(outcome->wait_status))
        return strsignal(WTERMSIG(outcome->wait_status));
    if (outcome->wait_status)
        return "";
    return result.size > 2 && !memcmp(result.at + result.size - 2, "\n\n", 2)
               ? NULL
               : "a plugin ended the process";
}

static void report(const struct sweep *sweep, uint64_t run, const char *what, const char *fault)
{
    progress_clear();
    fprintf(stderr, "tickwell: run %" PRIu64 " %s%s%s; to repeat it:\n  ", run + 1, what,
            *fault ? ": " : "", fault);
    plan_write_command(&sweep->plan, run, stderr);
}

static bool next_check(void *data, uint64_t *run)
{
    struct sweep *sweep = data;

    *run = sweep->next;
    sweep->next += sweep->stride;
    return *run < sweep->end && !sweep->first_failure.is_set;
}

static uint64_t end_of_check(const struct sweep *sweep, uint64_t run)
{
    return run + sweep->stride < sweep->end ? run + sweep->stride : sweep->end;
}

static enum exit_status check(void *data, uint64_t run, const char *path)
{
    const struct sweep *sweep = data;

    return sweep_world_check(&sweep->plan, run, end_of_check(sweep, run), path);
}

static bool has_columns(const struct sweep *sweep, struct bytes result)
{
    return result.size > strlen(sweep->columns) &&
           !memcmp(result.at, sweep->columns, strlen(sweep->columns));
}

/* Checks end in any order, so the earliest that fails is known only once all have ended. */
static void note_failure(struct failure *first, const struct outcome *outcome)
{
    const int status = outcome->wait_status;

    if (first->is_set && first->run < outcome->task)
        return;
    free(first->log);
    *first =
        (struct failure){.is_set = true,
                         .is_refusal = WIFEXITED(status) && WEXITSTATUS(status) == STATUS_BAD_INPUT,
                         .run = outcome->task,
                         .log = text_of_log(outcome->log)};
    (void)snprintf(first->fault, sizeof first->fault, "%s", fault_of(outcome));
}

static enum exit_status take_check(void *data, const struct outcome *outcome)
{
    struct sweep *sweep = data;

    if (fault_of(outcome)) {
        note_failure(&sweep->first_failure, outcome);
        return STATUS_SUCCESS;
    }

    struct bytes rest = outcome->result;
    if (!sweep->columns)
        sweep->columns = strndup(
            rest.at, (size_t)((const char *)memmem(rest.at, rest.size, "\n\n", 2) + 1 - rest.at));
    if (!sweep->columns)
        return console_fail("out of memory");
    for (const size_t size = strlen(sweep->columns) + 1; has_columns(sweep, rest); sweep->checked++)
        rest = (struct bytes){rest.at + size, rest.size - size};
    if (rest.size)
        return console_refuse(
            "the varied keys change the columns of stats, so the runs cannot share a table");
    progress_show_bar("check", sweep->checked, sweep->plan.runs / sweep->plan.seeds);
    return STATUS_SUCCESS;
}

static enum exit_status check_runs(struct sweep *sweep, uint64_t first, uint64_t end,
                                   uint64_t at_once)
{
    sweep->next = first;
    sweep->end = end;
    sweep->first_failure.is_set = false;
    sweep->stride = at_once * sweep->plan.seeds;
    sweep->checked = 0;
    progress_restart();
    return processes_run(&(struct tasks){sweep->plan.jobs, sweep, next_check, check, take_check});
}

/* Combinations share a process, for speed, but only one that fails alone is refused. If none of the
 * suspects does, the plugins cannot serve two worlds in one process. */
static enum exit_status check_all(struct sweep *sweep)
{
    const struct failure *failure = &sweep->first_failure;
    enum exit_status status = check_runs(sweep, 0, sweep->plan.runs, CHECKS_AT_ONCE);

    if (status != STATUS_SUCCESS || !failure->is_set)
        return status;
    status = check_runs(sweep, failure->run, end_of_check(sweep, failure->run), 1);
    if (status == STATUS_SUCCESS && !failure->is_set)
        status = check_runs(sweep, 0, sweep->plan.runs, 1);
    if (status != STATUS_SUCCESS || !failure->is_set)
        return status;
    print_lines(failure->log, "");
    if (failure->is_refusal)
        return console_refuse("nothing has been run");
    report(sweep, failure->run, "cannot start, so nothing has been run", failure->fault);
    return STATUS_BAD_INPUT;
}

static bool next_run(void *data, uint64_t *run)
{
    struct sweep *sweep = data;

    while (sweep->next < sweep->plan.runs && table_has(&sweep->table, sweep->next))
        sweep->next += sweep->plan.parts;
    *run = sweep->next;
    sweep->next += sweep->plan.parts;
    return *run < sweep->plan.runs;
}

static enum exit_status perform(void *data, uint64_t run, const char *path)
{
    return sweep_world_run(&((const struct sweep *)data)->plan, run, path);
}

/* So that a warning which every run gives is shown once. */
static bool is_news(struct sweep *sweep, struct bytes log)
{
    char *earlier = sweep->latest_log;

    sweep->latest_log = text_of_log(log);

    const bool differs = !earlier || !sweep->latest_log || strcmp(earlier, sweep->latest_log) != 0;
    free(earlier);
    return differs;
}

static void show_progress(const struct sweep *sweep)
{
    progress_show_bar("run", sweep->table.done + sweep->failed, sweep->table.runs);
}

static enum exit_status take_run(void *data, const struct outcome *outcome)
{
    struct sweep *sweep = data;
    const struct bytes result = outcome->result;
    const size_t header = strlen(sweep->columns);
    const char *fault = fault_of(outcome);
    char prefix[sizeof "run 18446744073709551615: "];
    enum exit_status status = STATUS_SUCCESS;

    if (!fault && !has_columns(sweep, result))
        fault = "its columns are not those of the check";
    (void)snprintf(prefix, sizeof prefix, "run %" PRIu64 ": ", outcome->task + 1);
    if (outcome->log.size && (fault || is_news(sweep, outcome->log)))
        print_log(outcome->log, prefix);
    if (fault) {
        report(sweep, outcome->task, WIFSIGNALED(outcome->wait_status) ? "crashed" : "failed",
               fault);
        sweep->failed++;
    } else {
        status = table_add(&sweep->table, outcome->task,
                           (struct bytes){result.at + header, result.size - header - 1});
    }
    show_progress(sweep);
    return status;
}

static void print_summary(const struct sweep *sweep, uint64_t resumed)
{
    const struct table *table = &sweep->table;

    if (!table->partial_path)
        return;
    console_print_escaped(stdout, table->path);
    printf(": %" PRIu64 " run%s", table->done, table->done == 1 ? "" : "s");
    if (table->done < sweep->plan.runs)
        printf(" of %" PRIu64, sweep->plan.runs);
    if (resumed)
        printf(", %" PRIu64 " from before", resumed);
    putchar('\n');
    console_flush();
}

static enum exit_status run_all(struct sweep *sweep)
{
    struct table *table = &sweep->table;
    const uint64_t resumed = table->done;

    sweep->next = sweep->plan.part;
    progress_restart();
    show_progress(sweep);

    enum exit_status status =
        processes_run(&(struct tasks){sweep->plan.jobs, sweep, next_run, perform, take_run});
    progress_clear();
    if (status == STATUS_SUCCESS)
        status = table_finish(table);
    if (status != STATUS_SUCCESS)
        return console_fail("stopped after %" PRIu64 " of %" PRIu64 " runs%s", table->done,
                            table->runs, table->partial_path ? "; add --resume to go on" : "");
    print_summary(sweep, resumed);
    return !sweep->failed ? STATUS_SUCCESS
                          : console_fail("%" PRIu64 " of %" PRIu64
                                         " runs failed, and the table has no rows for them",
                                         sweep->failed, table->runs);
}

enum exit_status command_sweep(const struct arguments *arguments)
{
    struct sweep sweep = {0};
    enum exit_status status = plan_read(&sweep.plan, arguments);

    signals_stop(NULL);
    if (status == STATUS_SUCCESS)
        status = table_open(&sweep.table, &sweep.plan);
    if (status == STATUS_SUCCESS)
        status = check_all(&sweep);
    if (status == STATUS_FAILED && signals_came())
        console_fail("stopped during the checks; nothing has been run");
    if (status == STATUS_SUCCESS)
        status = table_begin(&sweep.table, sweep.columns);
    if (status == STATUS_SUCCESS)
        status = run_all(&sweep);
    table_close(&sweep.table);
    /* A launcher kills the other ranks as soon as one ends with a failure. */
    if (sweep.failed)
        table_await_ranks(&sweep.plan);
    plan_free(&sweep.plan);
    free(sweep.columns);
    free(sweep.latest_log);
    free(sweep.first_failure.log);
    return status;
}
