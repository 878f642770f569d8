#include "cli/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* `timeout` and `make` pass a signal on, so that it comes twice at once. */
enum { PATIENCE_MILLISECONDS = 1000 };

static _Atomic(tw_runner *) running;
static atomic_llong first_came;
static atomic_bool had_terminal;
static atomic_bool ignores_hang_up; /* as under nohup */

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

static bool has_terminal(void)
{
    const int interrupted = errno;
    const int terminal = open("/dev/tty", O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);

    if (terminal >= 0)
        close(terminal);
    errno = interrupted;
    return terminal >= 0;
}

/* Asks for a reload, unless no world can reload or the terminal really has hung up. */
static void on_hang_up(int number)
{
    tw_runner *runner = running;
    const bool hung_up = had_terminal && !has_terminal();

    if ((hung_up || !runner || !tw_runner_reload(runner)) && !ignores_hang_up)
        on_signal(number);
}

void signals_stop(tw_runner *runner)
{
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    struct sigaction hang_up;

    running = runner;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (sigaction(SIGHUP, NULL, &hang_up) || hang_up.sa_handler == on_hang_up)
        return;
    ignores_hang_up = hang_up.sa_handler == SIG_IGN;
    had_terminal = has_terminal();
    sigaction(SIGHUP, &(struct sigaction){.sa_handler = on_hang_up, .sa_flags = SA_RESTART}, NULL);
}

bool signals_came(void)
{
    return first_came != 0;
}
