/* Printing from the handler of a fatal signal, where the heap and stdio's locks are not to be
 * trusted. */
#pragma once
#include <signal.h>
#include <tickwell/core.h>

/* Does ahead of time what would need the heap. */
void backtrace_prepare(void);

/* Writes one line, with control characters replaced. */
void backtrace_say(int descriptor, const char *format, ...) TW_PRINTF(2, 3);

/* Writes the stack from where the signal struck. `handler_return` is the handler's return address.
 * The process's stdout is useless afterwards. */
void backtrace_print(int descriptor, const siginfo_t *fault, ucontext_t *context,
                     const void *handler_return);
