#include "cli/console.h"

#include "cli/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int write_failure; /* the errno of the first failed write to stdout */

void console_open(void)
{
    /* The next file opened would take a closed stream's number, and get what is meant for it. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0)
            (void)open("/", O_RDONLY);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

/* Then nobody is left to miss the summary. */
static bool terminal_has_hung_up(void)
{
    return !isatty(STDOUT_FILENO) && errno == EIO;
}

void console_flush(void)
{
    if (fflush(stdout) && !write_failure)
        write_failure = errno;
}

enum exit_status console_close(enum exit_status status)
{
    progress_clear();
    /* stdio forgets why a write inside printf failed, so one more is made to find the reason. */
    if (ferror(stdout) && !write_failure)
        putchar('\n');
    console_flush();
    if ((!write_failure && !ferror(stdout)) || terminal_has_hung_up())
        return status;
    console_fail("cannot write to stdout: %s", strerror(write_failure ? write_failure : EIO));
    return status == STATUS_SUCCESS ? STATUS_FAILED : status;
}

enum { LONGEST_ESCAPE = 4, LONGEST_MESSAGE = 4096 };

/* Writes the next character of `*text` as a string, moves past it, and returns the length. */
static size_t escape_next(const char **text, char out[static LONGEST_ESCAPE + 1])
{
    const unsigned char *at = (const unsigned char *)*text;
    /* Terminals obey U+0080 to U+009F as they do the ASCII controls. */
    const bool wide = at[0] == 0xC2 && at[1] >= 0x80 && at[1] <= 0x9F;

    *text += 1 + wide;
    return (size_t)snprintf(out, LONGEST_ESCAPE + 1,
                            wide || *at < ' ' || *at == 0x7F ? "\\x%02x" : "%c", at[wide]);
}

void console_print_escaped(FILE *stream, const char *text)
{
    char escaped[LONGEST_ESCAPE + 1];

    while (*text)
        fwrite(escaped, 1, escape_next(&text, escaped), stream);
}

enum exit_status console_complain(enum exit_status status, const char *format, ...)
{
    char message[LONGEST_MESSAGE], escaped[LONGEST_MESSAGE * LONGEST_ESCAPE] = "";
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    progress_clear();
    /* In one write, so that the lines of several ranks do not mix. */
    char *end = escaped;
    for (const char *at = message; *at;)
        end += escape_next(&at, end);
    fprintf(stderr, "tickwell: %s\n", escaped);
    return status;
}

void console_log(void *data, tw_log_level level, const char *source, const char *message)
{
    const char *world = data;
    const bool named = !world || (!source && !strncmp(message, world, strlen(world)));
    const char *label = level == TW_WARNING ? "warning: " : "";

    progress_clear();
    console_print_escaped(stderr, named ? "" : world);
    fprintf(stderr, "%s%s%s%s%s\n", named ? "" : ": ", source ? source : "", source ? ": " : "",
            source && level == TW_ERROR ? "error: " : label, message);
}

bool console_write(void *data, const char *bytes, size_t size)
{
    (void)data;
    progress_clear();
    if (!write_failure && fwrite(bytes, 1, size, stdout) != size)
        write_failure = errno;
    return !write_failure;
}

bool console_write_to(void *data, const char *bytes, size_t size)
{
    return fwrite(bytes, 1, size, data) == size;
}

bool console_is_stdout(const char *path)
{
    struct stat file;
    struct stat stream;

    return !strcmp(path, "-") ||
           (!stat(path, &file) && !fstat(STDOUT_FILENO, &stream) && file.st_dev == stream.st_dev &&
            file.st_ino == stream.st_ino && strcmp(path, "/dev/null") != 0);
}

enum exit_status status_of(tw_status status)
{
    if (status == TW_OK)
        return STATUS_SUCCESS;
    return status == TW_BAD_INPUT ? STATUS_BAD_INPUT : STATUS_FAILED;
}
