/* SIGINT and SIGTERM ask for a clean stop. Another, a second or more later, kills. SIGHUP asks for
 * a reload or, where there can be none, a stop. */
#pragma once
#include <tickwell/run.h>

/* Catches them from now on, and has them stop `runner`. That may be null, and must be set to null
 * before it is freed. */
void signals_stop(tw_runner *runner);

/* Whether one has come, for work that has no runner. */
bool signals_came(void);
