#include "cli/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <time.h>

/* `timeout` and `make` pass a signal on, so that it comes twice at once. */
enum { PATIENCE_MILLISECONDS = 1000 };

static _Atomic(tw_runner *) running;
static atomic_llong first_came;

static void on_signal(int number)
{
    struct timespec time;
    long long first = 0;

    clock_gettime(CLOCK_MONOTONIC, &time);

    const long long now = time.tv_sec * 1000LL + time.tv_nsec / 1000000 + 1;
    if (!atomic_compare_exchange_strong(&first_came, &first, now) &&
        now - first >= PATIENCE_MILLISECONDS) {
        signal(number, SIG_DFL);
        raise(number);
    }

    tw_runner *runner = running;
    if (runner)
        tw_runner_stop(runner);
}

void signals_stop(tw_runner *runner)
{
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    struct sigaction hang_up;

    running = runner;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (!sigaction(SIGHUP, NULL, &hang_up) && hang_up.sa_handler == SIG_DFL) /* not under nohup */
        sigaction(SIGHUP, &action, NULL);
}

bool signals_came(void)
{
    return first_came != 0;
}
