/* The command's streams: messages and progress on stderr, results on stdout. */
#pragma once
#include "cli/arguments.h"

#include <stdio.h>
#include <tickwell/run.h>

/* Makes writes to a closed stream, a broken pipe or an oversized file fail with an error. */
void console_open(void);
/* Flushes stdout, and keeps the reason for a failure, which stdio forgets, for console_close. */
void console_flush(void);
/* Flushes stdout, and turns success into a failure if any of it could not be written. */
enum exit_status console_close(enum exit_status status);

/* Writes control characters as the log does: "\x1b". */
void console_print_escaped(FILE *stream, const char *text);

/* Prints "tickwell: message", with control characters escaped, and returns `status`. */
enum exit_status console_complain(enum exit_status status, const char *format, ...) TW_PRINTF(2, 3);
#define console_refuse(...) console_complain(STATUS_BAD_INPUT, __VA_ARGS__)
#define console_fail(...) console_complain(STATUS_FAILED, __VA_ARGS__)

/* A log sink. Its data is the name of the world, if there are several; otherwise null. */
tw_log_fn console_log;
/* Writes to stdout; it has no data. */
tw_write_fn console_write;
/* Writes to the FILE that is its data. */
tw_write_fn console_write_to;

/* Whether writing to `path` is writing to stdout. */
bool console_is_stdout(const char *path);

/* The exit status for the result of a step that reads input. */
enum exit_status status_of(tw_status status);
