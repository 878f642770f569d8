#include "cli/sweep_plan.h"

#include "cli/launch.h"
#include "cli/worlds.h"

#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <tickwell/plugins/stats.h>

#define SEED_KEY "world.seed"
enum { MOST_RUNS = 10000000, MOST_JOBS = 4096 };

static bool sets_key(const char *override, const char *key)
{
    return !strncasecmp(override, key, strlen(key)) && strchr("= ", override[strlen(key)]);
}

static enum exit_status check_key(const struct plan *plan, const struct axis *axis)
{
    if (sets_key(axis->key, SEED_KEY))
        return console_refuse("--vary %s: the seeds are set by --seeds", axis->key);
    if (sets_key(axis->key, "plugin.stats.file"))
        return console_refuse("--vary %s: a sweep writes one table, to --out", axis->key);
    for (const struct axis *earlier = plan->axes; earlier < axis; earlier++) {
        if (sets_key(axis->key, earlier->key))
            return console_refuse("--vary %s is given twice; join its values with commas",
                                  axis->key);
    }
    return STATUS_SUCCESS;
}

static enum exit_status read_axes(struct plan *plan)
{
    const struct words *varied = &plan->arguments->varied;
    double runs = (double)plan->seeds;

    plan->axes = calloc(varied->count + 1, sizeof *plan->axes);
    if (!plan->axes)
        return console_fail("out of memory");
    for (size_t i = 0; i < varied->count; i++) {
        struct axis *axis = &plan->axes[plan->axis_count++];
        enum exit_status status = axis_read(axis, varied->items[i]);

        if (status == STATUS_SUCCESS)
            status = check_key(plan, axis);
        if (status != STATUS_SUCCESS)
            return status;
        runs *= (double)axis->count;
    }
    if (runs > MOST_RUNS)
        return console_refuse("this sweep has %.15g runs, and the limit is 10,000,000; take longer "
                              "steps, or fewer keys or seeds",
                              runs);
    plan->runs = (uint64_t)runs;
    return STATUS_SUCCESS;
}

/* Ranks divide the part among themselves. */
static enum exit_status read_part(struct plan *plan)
{
    const char *text = words_last(&plan->arguments->parts, "1/1");
    const char *slash = arguments_scan_count(text, MOST_RUNS, &plan->part);
    const char *end =
        slash && *slash == '/' ? arguments_scan_count(slash + 1, MOST_RUNS, &plan->parts) : NULL;

    if (!end || *end || !plan->part || plan->part > plan->parts)
        return console_refuse("--part %s: expected K/N, with K from 1 to N, as in 2/8", text);

    const struct launch launch = launch_from_environment();
    plan->rank = launch.rank;
    plan->ranks = launch.ranks;
    plan->part += plan->rank * plan->parts - 1;
    plan->parts *= plan->ranks;
    return STATUS_SUCCESS;
}

static size_t count_processors(void)
{
    cpu_set_t processors;

    return sched_getaffinity(0, sizeof processors, &processors) ? 1
                                                                : (size_t)CPU_COUNT(&processors);
}

enum exit_status plan_read(struct plan *plan, const struct arguments *arguments)
{
    const struct count jobs = arguments->jobs;

    plan->arguments = arguments;
    plan->world = worlds_path(arguments, 0);
    plan->out = words_last(&arguments->outs, "-");
    plan->seeds = arguments->seeds.given ? arguments->seeds.value : 1;
    if (!plan->seeds)
        return console_refuse("--seeds must be at least 1");
    if (jobs.given && (!jobs.value || jobs.value > MOST_JOBS))
        return console_refuse("--jobs must be from 1 to %d", MOST_JOBS);
    for (size_t i = 0; i < arguments->overrides.count; i++) {
        if (sets_key(arguments->overrides.items[i], SEED_KEY))
            return console_refuse("--set " SEED_KEY ": the seeds are set by --seeds");
    }

    enum exit_status status = read_axes(plan);
    if (status == STATUS_SUCCESS)
        status = read_part(plan);
    if (status == STATUS_SUCCESS && !arguments->ticks.given)
        status = console_refuse("sweep needs --ticks N, the most that one run may take");
    plan->jobs = jobs.given ? (size_t)jobs.value : plan->ranks > 1 ? 1 : count_processors();
    return status;
}

void plan_free(struct plan *plan)
{
    for (size_t i = 0; i < plan->axis_count; i++)
        axis_free(&plan->axes[i]);
    free(plan->axes);
}

static uint64_t choice_on(const struct plan *plan, uint64_t run, size_t axis)
{
    uint64_t rest = run / plan->seeds;

    for (size_t later = axis + 1; later < plan->axis_count; later++)
        rest /= plan->axes[later].count;
    return rest % plan->axes[axis].count;
}

bool plan_overrides(const struct plan *plan, uint64_t run, struct words *overrides)
{
    const struct words *fixed = &plan->arguments->overrides;
    char room[AXIS_NUMBER_SIZE];
    bool fits = true;

    for (size_t i = 0; i < fixed->count; i++)
        fits &= words_add(overrides, "%s", fixed->items[i]);
    for (size_t i = 0; i < plan->axis_count; i++)
        fits &= words_add(overrides, "%s=%s", plan->axes[i].key,
                          axis_setting(&plan->axes[i], choice_on(plan, run, i), room));
    return fits && words_add(overrides, SEED_KEY "=%" PRIu64, run % plan->seeds + 1);
}

void plan_write_names(const struct plan *plan, FILE *stream)
{
    fputs("run,", stream);
    for (size_t i = 0; i < plan->axis_count; i++) {
        tw_write_csv_cell(stream, plan->axes[i].key);
        fputc(',', stream);
    }
    fputs("seed,", stream);
}

void plan_write_cells(const struct plan *plan, uint64_t run, FILE *stream)
{
    char room[AXIS_NUMBER_SIZE];

    fprintf(stream, "%" PRIu64 ",", run + 1);
    for (size_t i = 0; i < plan->axis_count; i++) {
        tw_write_csv_cell(stream, axis_cell(&plan->axes[i], choice_on(plan, run, i), room));
        fputc(',', stream);
    }
    fprintf(stream, "%" PRIu64 ",", run % plan->seeds + 1);
}

/* Control characters are spelt as $'\x1b', which a shell reads and a terminal does not obey. */
static void write_shell_word(FILE *stream, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@";
    const char *quote = word[strspn(word, plain)] ? "'" : "";

    fprintf(stream, " %s", quote);
    for (const unsigned char *at = (const unsigned char *)word; *at; at++) {
        if (at[0] == 0xC2 && at[1] >= 0x80 && at[1] <= 0x9F)
            fprintf(stream, "'$'\\xc2\\x%02x''", *++at);
        else if (*at < ' ' || *at == 0x7F)
            fprintf(stream, "'$'\\x%02x''", *at);
        else
            fprintf(stream, *at == '\'' ? "'\\%c'" : "%c", *at);
    }
    fputs(quote, stream);
}

void plan_write_command(const struct plan *plan, uint64_t run, FILE *stream)
{
    struct words overrides = {0};
    const bool fits = plan_overrides(plan, run, &overrides);

    fputs("tickwell run", stream);
    write_shell_word(stream, plan->world);
    fprintf(stream, " --headless --ticks %" PRIu64, plan->arguments->ticks.value);
    for (size_t i = 0; i < overrides.count; i++) {
        fputs(" --set", stream);
        write_shell_word(stream, overrides.items[i]);
    }
    fputs(fits ? "\n" : " (out of memory for the rest)\n", stream);
    words_free(&overrides);
}

/* FNV-1a. */
static uint64_t mix(uint64_t hash, uint64_t value)
{
    return (hash ^ value) * UINT64_C(0x100000001B3);
}

static uint64_t mix_words(uint64_t hash, const struct words *words)
{
    for (size_t i = 0; i < words->count; i++) {
        if (sets_key(words->items[i], "world.threads"))
            continue;
        for (size_t k = 0; k <= strlen(words->items[i]); k++)
            hash = mix(hash, (unsigned char)words->items[i][k]);
    }
    return mix(hash, 1);
}

bool plan_signature(const struct plan *plan, uint64_t *signature)
{
    const struct arguments *arguments = plan->arguments;
    uint64_t hash = mix(mix(UINT64_C(0xCBF29CE484222325), plan->seeds), arguments->ticks.value);
    FILE *world = fopen(plan->world, "re");

    if (!world)
        return false;
    for (int byte = 0; (byte = fgetc(world)) != EOF;)
        hash = mix(hash, (uint64_t)byte);

    const bool is_whole = !ferror(world);
    fclose(world);
    *signature = mix_words(mix_words(hash, &arguments->overrides), &arguments->varied);
    return is_whole;
}
