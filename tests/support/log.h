/* A log sink that keeps what the running test's worlds say. */
#ifndef TESTS_SUPPORT_LOG_H
#define TESTS_SUPPORT_LOG_H

#include <tickwell/embed.h>

/* The messages, a line each, as far as they fit. A test may empty it. */
extern char logged[8192];

tw_log_fn keep_in_logged;

#endif
