#include "cli/arguments.h"

#include "cli/console.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum option_kind {
    OPTION_ABSENT,  /* is refused in this build, for the reason in `prefix` */
    OPTION_FLAG,    /* sets a bool */
    OPTION_COUNT,   /* sets a struct count */
    OPTION_LIST,    /* adds to a struct words */
    OPTION_OVERRIDE /* adds `prefix` and its value, if it takes one, to the overrides */
};

struct option {
    const char *name;
    const char *value; /* what --help calls it; null if it takes none */
    unsigned commands;
    enum option_kind kind;
    size_t offset;
    const char *prefix;
    const char *help;
};

#define FLAG(field) OPTION_FLAG, offsetof(struct arguments, field), ""
#define COUNT(field) OPTION_COUNT, offsetof(struct arguments, field), ""
#define LIST(field) OPTION_LIST, offsetof(struct arguments, field), ""
#define OVERRIDE(prefix) OPTION_OVERRIDE, offsetof(struct arguments, overrides), prefix

#ifdef HAVE_MICROHTTPD
#define INSPECTOR OVERRIDE("plugin.inspector.enabled=yes")
#else
#define INSPECTOR \
    OPTION_ABSENT, 0, "the inspector plugin was not built; install libmicrohttpd and build again"
#endif

enum {
    FOR_WORLDS = FOR_RUN | FOR_CHECK | FOR_REPLAY | FOR_COMPARE | FOR_SWEEP,
    FOR_ALL = FOR_WORLDS | FOR_NEW
};

static const struct option options[] = {
    {"--fast", NULL, FOR_RUN, FLAG(fast), "do not wait; one fixed step a tick"},
    {"--ticks", "N", FOR_RUN, COUNT(ticks), "as --fast, and stop after N ticks at most"},
    {"--ticks", "N", FOR_COMPARE, COUNT(ticks), "how many ticks to compare"},
    {"--ticks", "N", FOR_SWEEP, COUNT(ticks), "the most ticks of each run"},
    {"--vary", "SECTION.KEY=VALUES", FOR_SWEEP, LIST(varied),
     "a,b,c or FROM:TO:STEP; may be repeated"},
    {"--seeds", "N", FOR_SWEEP, COUNT(seeds), "run each combination with the seeds 1 to N"},
    {"--jobs", "N", FOR_SWEEP, COUNT(jobs), "runs at a time (default: one a processor)"},
    {"--out", "FILE", FOR_SWEEP, LIST(outs), "where the table goes (default: stdout)"},
    {"--resume", NULL, FOR_SWEEP, FLAG(resume), "keep the runs that are done, and merge FILE.K"},
    {"--part", "K/N", FOR_SWEEP, LIST(parts), "do only the Kth of N shares of the runs"},
    {"--from", "STEP", FOR_REPLAY, COUNT(from), "start at the last snapshot up to this step"},
    {"--until", "STEP", FOR_REPLAY, COUNT(until), "stop before this step; the first is 0"},
    {"--set", "SECTION.KEY=VALUE", FOR_WORLDS, OVERRIDE(""), "override a key of the file"},
    {"--threads", "N", FOR_WORLDS, OVERRIDE("world.threads="), "threads for parallel systems"},
    {"--headless", NULL, FOR_WORLDS, FLAG(headless), "draw nothing, and do not load the renderer"},
    {"--dump", "FILE", FOR_RUN | FOR_REPLAY, LIST(dumps),
     "write the final world as a scene; - is stdout"},
    {"--save", "FILE", FOR_RUN | FOR_REPLAY, LIST(saves), "write the final world as a snapshot"},
    {"--load", "FILE", FOR_RUN, LIST(loads), "start from a snapshot instead of the scenes"},
    {"--allow-dropping", NULL, FOR_RUN, FLAG(allow_dropping),
     "let --load drop what no longer has a place"},
    {"--record", "FILE", FOR_RUN, LIST(records), "record the run, for tickwell replay"},
    {"--watch", NULL, FOR_RUN, FLAG(watch), "apply edits to plugins, the file and scenes"},
    {"--trace", "COMPONENT[.FIELD]", FOR_RUN | FOR_REPLAY, LIST(traces),
     "log its changes, and who made them"},
    {"--detect-races", NULL, FOR_RUN | FOR_REPLAY, OVERRIDE("world.detect_races=yes"),
     "warn of systems whose order matters but is not set"},
    {"--journal", NULL, FOR_RUN | FOR_REPLAY, FLAG(journal),
     "let errors say who destroyed a dead handle"},
    {"--leaks", NULL, FOR_RUN | FOR_REPLAY, FLAG(leaks),
     "report tombstones and dead handles that linger"},
    {"--profile", "FILE", FOR_RUN, LIST(profiles), "write a trace for Perfetto, and print times"},
    {"--inspect", NULL, FOR_RUN, INSPECTOR, "serve a live view of the world to a browser"},
    {"--verbose", NULL, FOR_CHECK, FLAG(verbose), "also list all that each plugin registers"},
    {"--schema", "FILE", FOR_CHECK, LIST(schemas), "write a JSON Schema of scenes, for editors"},
    {"--template", "plain|game|model", FOR_NEW, LIST(templates),
     "what to start from (default: plain)"},
    {"--help", NULL, FOR_ALL, FLAG(help), "show this help"},
    {0},
};

bool words_add(struct words *words, const char *format, ...)
{
    const char **items = realloc((void *)words->items, (words->count + 2) * sizeof *items);
    char *word = NULL;
    va_list arguments;

    if (!items)
        return false;
    va_start(arguments, format);
    const bool fits = vasprintf(&word, format, arguments) >= 0;
    va_end(arguments);
    words->items = items;
    if (fits)
        items[words->count++] = word;
    items[words->count] = NULL;
    return fits;
}

const char *words_last(const struct words *words, const char *fallback)
{
    return words->count ? words->items[words->count - 1] : fallback;
}

static enum exit_status add_word(struct words *words, const char *prefix, const char *text)
{
    return words_add(words, "%s%s", prefix, text) ? STATUS_SUCCESS : console_fail("out of memory");
}

static enum exit_status read_count(struct count *count, const char *name, const char *text)
{
    errno = 0;
    *count = (struct count){.given = true, .value = strtoull(text, NULL, 10)};
    if (!*text || text[strspn(text, "0123456789")])
        return console_refuse("%s needs a whole number, not \"%s\"", name, text);
    return errno ? console_refuse("%s %s is too large", name, text) : STATUS_SUCCESS;
}

static enum exit_status apply(struct arguments *arguments, const struct option *option,
                              const char *value)
{
    void *field = (char *)arguments + option->offset;

    if (option->kind == OPTION_ABSENT)
        return console_refuse("%s: %s", option->name, option->prefix);
    if (option->kind == OPTION_FLAG) {
        *(bool *)field = true;
        return STATUS_SUCCESS;
    }
    if (option->kind == OPTION_COUNT)
        return read_count(field, option->name, value);
    return add_word(field, option->prefix, value);
}

/* Whole names only: an abbreviation would break when a later release adds an option. */
static const struct option *find_option(const struct command *command, const char *word)
{
    const char *name = strcmp(word, "-h") ? word : "--help";
    const size_t length = strcspn(name, "=");

    for (const struct option *option = options; option->name; option++) {
        if ((option->commands & command->bit) && !strncmp(option->name, name, length) &&
            !option->name[length])
            return option;
    }
    return NULL;
}

static enum exit_status refuse_option(const struct command *command, const char *word)
{
    const char *close = NULL;
    char name[64];

    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    for (const struct option *option = options; option->name; option++) {
        if (option->commands & command->bit)
            close = tw_suggest(name, (const char *[]){option->name, close}, close ? 2 : 1);
    }
    if (close)
        return console_refuse("unknown option \"%s\"; did you mean \"%s\"?", word, close);
    return console_refuse("unknown option \"%s\"; see \"tickwell %s --help\"", word, command->name);
}

/* Moves `*words` on if the option takes the next word for its value. */
static enum exit_status read_option(struct arguments *arguments, const struct command *command,
                                    char *const **words)
{
    const char *word = **words;
    const char *equals = strchr(word, '=');
    const struct option *option = find_option(command, word);

    if (!option)
        return refuse_option(command, word);
    if (!option->value)
        return equals ? console_refuse("%s takes no value", option->name)
                      : apply(arguments, option, "");

    const char *value = equals ? equals + 1 : *++*words;
    if (!value || !*value || (!equals && !strncmp(value, "--", 2)))
        return console_refuse("%s needs a value: %s %s", option->name, option->name, option->value);
    return apply(arguments, option, value);
}

enum exit_status arguments_parse(struct arguments *arguments, const struct command *command,
                                 char *const *words)
{
    bool options_ended = false;

    arguments->command = command->bit;
    for (; *words; words++) {
        enum exit_status status = STATUS_SUCCESS;

        if (options_ended || (*words)[0] != '-')
            status = add_word(&arguments->operands, "", *words);
        else if (!strcmp(*words, "--"))
            options_ended = true;
        else
            status = read_option(arguments, command, &words);
        if (status != STATUS_SUCCESS)
            return status;
    }

    const size_t count = arguments->operands.count;
    if (arguments->help || (count >= command->least_operands && count <= command->most_operands))
        return STATUS_SUCCESS;
    return console_refuse("too %s arguments; usage: tickwell %s %s",
                          count < command->least_operands ? "few" : "many", command->name,
                          command->operands);
}

void words_free(struct words *words)
{
    for (size_t i = 0; i < words->count; i++)
        free((void *)words->items[i]);
    free((void *)words->items);
    *words = (struct words){0};
}

void arguments_free(struct arguments *arguments)
{
    words_free(&arguments->operands);
    for (const struct option *option = options; option->name; option++) {
        if (option->kind == OPTION_LIST || option->kind == OPTION_OVERRIDE)
            words_free((void *)((char *)arguments + option->offset));
    }
}

void arguments_print_options(const struct command *command)
{
    enum { HELP_COLUMN = 26 };

    for (const struct option *option = options; option->name; option++) {
        if (option->commands & command->bit)
            printf("  %s %-*s %s\n", option->name, HELP_COLUMN - (int)strlen(option->name),
                   option->value ? option->value : "", option->help);
    }
}

const char *arguments_scan_count(const char *text, uint64_t most, uint64_t *count)
{
    const size_t digits = text ? strspn(text, "0123456789") : 0;

    *count = digits ? strtoull(text, NULL, 10) : 0;
    return digits && *count <= most ? text + digits : NULL;
}
