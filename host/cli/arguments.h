/* The commands and their options. An option is a field here and a row of the table in arguments.c,
 * which also makes --help and, through that, bash completion. Describe it in docs/tickwell.1. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <tickwell/core.h>

enum exit_status { STATUS_SUCCESS = 0, STATUS_FAILED = 1, STATUS_BAD_INPUT = 2 };

/* Ends with a null, unless `items` is null. */
struct words {
    const char **items;
    size_t count;
};

/* Appends a copy. False without memory. */
bool words_add(struct words *words, const char *format, ...) TW_PRINTF(2, 3);
void words_free(struct words *words);
/* For an option of which the last counts. */
const char *words_last(const struct words *words, const char *fallback);

struct count {
    bool given;
    uint64_t value;
};

enum command_bit {
    FOR_RUN = 1,
    FOR_CHECK = 2,
    FOR_REPLAY = 4,
    FOR_COMPARE = 8,
    FOR_NEW = 16,
    FOR_SWEEP = 32
};

struct arguments {
    enum command_bit command;
    struct words operands;
    struct words overrides;
    struct words dumps;
    struct words saves;
    struct words loads;
    struct words traces;
    struct words profiles;
    struct words records;
    struct words varied;
    struct words outs;
    struct words parts;
    struct words schemas;
    struct words templates;
    struct count seeds;
    struct count jobs;
    struct count ticks;
    struct count from;
    struct count until;
    bool fast;
    bool allow_dropping;
    bool watch;
    bool headless;
    bool journal;
    bool leaks;
    bool resume;
    bool verbose;
    bool help;
};

struct command {
    const char *name;
    enum command_bit bit;
    const char *operands; /* for --help */
    size_t least_operands;
    size_t most_operands;
    const char *summary;
    enum exit_status (*run)(const struct arguments *arguments);
};

/* Fills zeroed `arguments` from the words after the command's name, or says what is wrong. */
enum exit_status arguments_parse(struct arguments *arguments, const struct command *command,
                                 char *const *words);
void arguments_free(struct arguments *arguments);

/* Reads the digits that `text` starts with, and returns what follows them. Null if the text is null
 * or has none, or if the number is above `most`. */
const char *arguments_scan_count(const char *text, uint64_t most, uint64_t *count);

void arguments_print_options(const struct command *command);
