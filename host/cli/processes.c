#include "cli/processes.h"

#include "cli/console.h"
#include "cli/progress.h"
#include "cli/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Files in memory and not pipes, so that a process never waits for this one, or wakes it. */
struct slot {
    pid_t process; /* zero if it is free */
    uint64_t task;
    int result, log;
};

struct pool {
    const struct tasks *tasks;
    struct slot *slots;
    size_t busy;
    sigset_t signals_before;
};

bool bytes_map(struct bytes *bytes, int descriptor)
{
    struct stat file;

    *bytes = (struct bytes){"", 0};
    if (fstat(descriptor, &file))
        return false;
    if (!file.st_size)
        return true;

    const char *at = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_SHARED, descriptor, 0);
    if (at != MAP_FAILED)
        *bytes = (struct bytes){at, (size_t)file.st_size};
    return at != MAP_FAILED;
}

void bytes_unmap(struct bytes *bytes)
{
    if (bytes->size)
        munmap((void *)bytes->at, bytes->size);
    *bytes = (struct bytes){"", 0};
}

static _Noreturn void become_worker(const struct pool *pool, const struct slot *slot, pid_t parent)
{
    char path[sizeof "/proc/self/fd/" + 3 * sizeof(int)];

    if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
        _exit(STATUS_FAILED);
    signal(SIGTERM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &pool->signals_before, NULL);
    progress_disown();
    dup2(slot->log, STDOUT_FILENO);
    dup2(slot->log, STDERR_FILENO);
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", slot->result);

    const enum exit_status status = pool->tasks->perform(pool->tasks->data, slot->task, path);
    fflush(NULL);
    _exit((int)status);
}

static void release(struct pool *pool, struct slot *slot)
{
    close(slot->result);
    close(slot->log);
    slot->process = 0;
    pool->busy--;
}

/* False, with errno set, if the system has no room for it. */
static bool start(struct pool *pool, uint64_t task)
{
    const pid_t parent = getpid();
    struct slot *slot = pool->slots;

    while (slot->process)
        slot++;
    pool->busy++;
    slot->task = task;
    slot->result = memfd_create("result", MFD_CLOEXEC);
    slot->log = memfd_create("log", MFD_CLOEXEC);
    fflush(NULL);
    slot->process = slot->result < 0 || slot->log < 0 ? -1 : fork();
    if (!slot->process)
        become_worker(pool, slot, parent);
    if (slot->process > 0)
        return true;

    const int reason = errno;
    release(pool, slot);
    errno = reason;
    return false;
}

static enum exit_status collect(struct pool *pool, struct slot *slot, int wait_status)
{
    struct outcome outcome = {.task = slot->task, .wait_status = wait_status};
    const enum exit_status status =
        bytes_map(&outcome.result, slot->result) && bytes_map(&outcome.log, slot->log)
            ? pool->tasks->finish(pool->tasks->data, &outcome)
            : console_fail("cannot read the result of a run: %s", strerror(errno));

    bytes_unmap(&outcome.result);
    bytes_unmap(&outcome.log);
    release(pool, slot);
    return status;
}

/* The wait is short, as a request to stop may come just before it. */
static enum exit_status await_one(struct pool *pool, const sigset_t *ended)
{
    int wait_status = 0;
    pid_t process = 0;

    while (!signals_came() && (process = waitpid(-1, &wait_status, WNOHANG)) == 0)
        sigtimedwait(ended, NULL, &(struct timespec){.tv_nsec = 200000000});
    if (process < 0)
        return console_fail("cannot wait for a run: %s", strerror(errno));
    for (struct slot *slot = pool->slots; process && slot < pool->slots + pool->tasks->jobs;
         slot++) {
        if (slot->process == process && signals_came())
            release(pool, slot);
        else if (slot->process == process)
            return collect(pool, slot, wait_status);
    }
    return signals_came() ? STATUS_FAILED : STATUS_SUCCESS;
}

/* If the system has room for fewer processes than were asked for, those do the work. */
static enum exit_status work(struct pool *pool, const sigset_t *ended)
{
    const struct tasks *tasks = pool->tasks;
    enum exit_status status = STATUS_SUCCESS;
    uint64_t task = 0;
    bool has_task = tasks->next(tasks->data, &task);

    while (status == STATUS_SUCCESS && (has_task || pool->busy)) {
        if (has_task && pool->busy < tasks->jobs && start(pool, task))
            has_task = tasks->next(tasks->data, &task);
        else
            status = pool->busy ? await_one(pool, ended)
                                : console_fail("cannot start a run: %s", strerror(errno));
    }
    return status;
}

enum exit_status processes_run(const struct tasks *tasks)
{
    struct pool pool = {.tasks = tasks, .slots = calloc(tasks->jobs, sizeof *pool.slots)};
    sigset_t ended;

    if (!pool.slots)
        return console_fail("out of memory");
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &ended, &pool.signals_before);

    const enum exit_status status = work(&pool, &ended);
    for (struct slot *slot = pool.slots; pool.busy; slot++) {
        if (!slot->process)
            continue;
        kill(slot->process, SIGKILL);
        waitpid(slot->process, NULL, 0);
        release(&pool, slot);
    }
    sigprocmask(SIG_SETMASK, &pool.signals_before, NULL);
    free(pool.slots);
    return status;
}
