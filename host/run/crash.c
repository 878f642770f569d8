#include "run/crash.h"

#include "base/signal_stack.h"
#include "context/world.h"
#include "plugin/temporary_folder.h"
#include "run/backtrace.h"
#include "run/open.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <tickwell/run.h>
#include <unistd.h>

enum { MOST_NOTES = 256, MOST_CALLERS = 8, PATIENCE_SECONDS = 10 };

static const struct fault {
    int number;
    const char *name;
} faults[] = {
    {SIGSEGV, "SIGSEGV (invalid memory access)"},
    {SIGBUS, "SIGBUS (bus error)"},
    {SIGFPE, "SIGFPE (arithmetic error)"},
    {SIGILL, "SIGILL (illegal instruction)"},
    {SIGTRAP, "SIGTRAP (trap)"},
    {SIGABRT, "SIGABRT (aborted)"},
};

static _Atomic(const char *) notes[MOST_NOTES];
static atomic_int report_descriptor;
static atomic_int fatal_signal;

static bool swap_note(const char *old, const char *replacement)
{
    for (size_t i = 0; i < MOST_NOTES; i++) {
        const char *expected = old;

        if (atomic_compare_exchange_strong(&notes[i], &expected, replacement))
            return true;
    }
    return false;
}

bool crash_add_note(const char *line)
{
    return swap_note(NULL, line);
}

void crash_remove_note(const char *line)
{
    swap_note(line, NULL);
}

/* The calls of every thread of a world share its logger. */
static tw_world *world_of(const struct calls *calls)
{
    return (tw_world *)(void *)((char *)calls->logger - offsetof(tw_world, logger));
}

static void report_moment(int descriptor, tw_world *world)
{
    const struct opening *opening = opening_of(world);
    const char *name = opening ? opening->request.path : "the world";
    const unsigned long long tick = tw_tick_number(tw_world_context(world));

    if (world->stage >= STAGE_STOPPING)
        backtrace_say(descriptor, "  at the shutdown of %s, after %llu ticks", name, tick);
    else if (!world->was_ready)
        backtrace_say(descriptor, "  at the start of %s", name);
    else
        backtrace_say(descriptor, "  at tick %llu of %s", tick, name);
}

static void report_callbacks(int descriptor, const struct calls *calls)
{
    const struct frame *frame = calls->frame;

    for (int depth = 0; frame->outer && depth < MOST_CALLERS; depth++, frame = frame->outer) {
        struct error blame = {0};

        error_blame(&blame, frame->author);
        blame.message[larger(strlen(blame.message), 2) - 2] = '\0'; /* its ": " */
        backtrace_say(descriptor, "  %s %s%s", depth ? "called from" : "in", blame.message,
                      frame->limits & IN_JOB ? ", in a parallel job" : "");
    }
    report_moment(descriptor, world_of(calls));
}

static void report(int descriptor, int number)
{
    if (isatty(descriptor))
        backtrace_say(descriptor, "%s", ""); /* ends a line of progress */
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        if (faults[i].number == number)
            backtrace_say(descriptor, "tickwell: crashed with %s", faults[i].name);
    }
    if (calls_on_thread)
        report_callbacks(descriptor, calls_on_thread);
    else
        backtrace_say(descriptor, "  outside any plugin's callback");
    for (size_t i = 0; i < MOST_NOTES; i++) {
        const char *line = notes[i];

        if (line)
            backtrace_say(descriptor, "%s", line);
    }
}

static void die(int ignored)
{
    const int number = fatal_signal;
    sigset_t only;

    (void)ignored;
    temporary_folders_remove_all(); /* not before now: the backtrace reads the plugins' copies */
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
}

static void on_fault(int number, siginfo_t *fault, void *context)
{
    static _Thread_local bool reporting __attribute__((tls_model("initial-exec")));
    int none = 0;

    if (reporting)
        die(number);
    reporting = true;
    /* Several jobs often crash at once; the first speaks for them. */
    while (!atomic_compare_exchange_strong(&fatal_signal, &none, number))
        pause();
    /* The report could wait for ever for a lock that the crash has left held. */
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = die, .sa_flags = SA_ONSTACK}, NULL);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    alarm(PATIENCE_SECONDS);

    const int copy = fcntl(report_descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const int descriptor = copy < 0 ? report_descriptor : copy;
    report(descriptor, number);
    /* Last, because walking a damaged stack can crash in its turn. */
    backtrace_print(descriptor, fault, context, __builtin_return_address(0));
    die(number);
}

void tw_report_crashes(int descriptor)
{
    static struct signal_stack stack;
    static atomic_flag lent = ATOMIC_FLAG_INIT;
    const struct sigaction action = {.sa_sigaction = on_fault,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};

    report_descriptor = descriptor;
    backtrace_prepare();
    if (!atomic_flag_test_and_set(&lent))
        signal_stack_lend(&stack);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigaction(faults[i].number, &action, NULL);
}
