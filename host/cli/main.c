#include "cli/commands.h"
#include "cli/console.h"

#include <string.h>
#include <unistd.h>

static const struct command commands[] = {
    {"run", FOR_RUN, "[WORLD.ini ...]", 0, SIZE_MAX,
     "Run a world per file (default: world.ini) until each quits or a signal comes.", command_run},
    {"check", FOR_CHECK, "[WORLD.ini]", 0, 1, "Load and validate a world, and print its schedule.",
     command_check},
    {"replay", FOR_REPLAY, "WORLD.ini RECORDING", 2, 2,
     "Run a recording again, without a display, and verify every step.", command_replay},
    {"compare", FOR_COMPARE, "A.ini [B.ini] --ticks N", 1, 2,
     "Find the first difference between two worlds, or between two runs of one.", command_compare},
    {"sweep", FOR_SWEEP, "[WORLD.ini] --ticks N", 0, 1,
     "Run every combination of some settings and seeds, and write their measures as one table.",
     command_sweep},
    {"new", FOR_NEW, "NAME", 1, 1,
     "Write a project with tests in the folder NAME: a plain plugin, a game or an agent model.",
     command_new},
    {0},
};

static enum exit_status print_command(const struct command *command)
{
    printf("tickwell %s %s\n  %s\n", command->name, command->operands, command->summary);
    arguments_print_options(command);
    return STATUS_SUCCESS;
}

static enum exit_status print_help(void)
{
    puts("Usage: tickwell COMMAND [ARGUMENT...] [OPTION...]\n"
         "       tickwell --help | --version\n"
         "Runs worlds of entities whose systems come from plugins.\n");
    for (const struct command *command = commands; command->name; command++) {
        print_command(command);
        putchar('\n');
    }
    puts("Status: 0 success, 1 a failure during the run, 2 bad usage or input.\n"
         "See also the manual pages tickwell(1) and world.ini(5).");
    return STATUS_SUCCESS;
}

static enum exit_status perform(const struct command *command, char *const *words)
{
    struct arguments arguments = {0};
    enum exit_status status = arguments_parse(&arguments, command, words);

    if (status == STATUS_SUCCESS)
        status = arguments.help ? print_command(command) : command->run(&arguments);
    arguments_free(&arguments);
    return status;
}

static enum exit_status dispatch(char *const *words)
{
    const char *name = words[0];

    if (!name)
        return console_refuse("a command is needed, such as \"run\"; see \"tickwell --help\"");
    if (!strcmp(name, "--help") || !strcmp(name, "-h") || !strcmp(name, "help"))
        return print_help();
    if (!strcmp(name, "--version")) {
        printf("tickwell %s\n", tw_version());
        return STATUS_SUCCESS;
    }
    for (const struct command *command = commands; command->name; command++) {
        if (!strcmp(name, command->name))
            return perform(command, words + 1);
    }
    if (strstr(name, ".ini"))
        return console_refuse("unknown command \"%s\"; did you mean \"tickwell run %s\"?", name,
                              name);
    return console_refuse("unknown command \"%s\"; see \"tickwell --help\"", name);
}

int main(int count, char **words)
{
    console_open();
    tw_report_crashes(STDERR_FILENO);
    return (int)console_close(dispatch(words + (count > 0)));
}
