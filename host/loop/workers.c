#include "loop/workers.h"

#include "base/signal_stack.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { LEAST_STACK = 8 << 20, MOST_STACK = 256 << 20, STACK_GUARD = 1 << 20, HEADROOM = 16 << 20 };

struct request {
    void (*run)(void *data);
    void *data;
    struct request *next;
    bool done;
};

void workers_init(struct workers *workers)
{
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->has_jobs, NULL);
    pthread_cond_init(&workers->all_done, NULL);
    pthread_cond_init(&workers->requests_done, NULL);
}

/* Called, and returns, with the lock held. */
static void take_jobs(struct workers *workers, uint32_t worker)
{
    while (workers->next_job < workers->work.job_count) {
        const struct work work = workers->work;
        const size_t job = workers->next_job++;

        pthread_mutex_unlock(&workers->lock);
        work.run(work.data, job, worker);
        pthread_mutex_lock(&workers->lock);
        if (--workers->unfinished == 0 || workers->requests)
            pthread_cond_signal(&workers->all_done);
    }
}

/* For the caller's thread, with the lock held, which keeps further jobs from starting. */
static void wait_or_run_requests(struct workers *workers)
{
    const size_t finished = workers->work.job_count - workers->unfinished;
    size_t waiting = 0;

    for (const struct request *request = workers->requests; request; request = request->next)
        waiting++;
    if (!waiting || finished + waiting < workers->next_job) {
        pthread_cond_wait(&workers->all_done, &workers->lock);
        return;
    }
    for (; workers->requests; workers->requests = workers->requests->next) {
        workers->requests->run(workers->requests->data);
        workers->requests->done = true;
    }
    pthread_cond_broadcast(&workers->requests_done);
}

void workers_run_alone(struct workers *workers, uint32_t worker, void (*run)(void *data),
                       void *data)
{
    pthread_mutex_lock(&workers->lock);

    struct request request = {run, data, workers->requests, false};
    workers->requests = &request;
    pthread_cond_signal(&workers->all_done);
    while (!request.done) {
        if (worker)
            pthread_cond_wait(&workers->requests_done, &workers->lock);
        else
            wait_or_run_requests(workers);
    }
    pthread_mutex_unlock(&workers->lock);
}

static void *serve(void *data)
{
    struct workers *workers = data;
    struct signal_stack stack;

    signal_stack_lend(&stack);
    pthread_mutex_lock(&workers->lock);
    const uint32_t worker = ++workers->started;
    while (!workers->closing) {
        if (workers->next_job < workers->work.job_count) {
            (void)fesetmode(&workers->float_mode);
            take_jobs(workers, worker);
        } else {
            pthread_cond_wait(&workers->has_jobs, &workers->lock);
        }
    }
    pthread_mutex_unlock(&workers->lock);
    signal_stack_take_back(&stack);
    return NULL;
}

/* A job must fit a worker's stack if it fits the main thread's, since either may run it. By
 * default glibc gives 2 MiB where the main thread has no limit. */
static size_t stack_size(void)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_STACK, &limit);
    return larger(limit.rlim_cur < MOST_STACK ? (size_t)limit.rlim_cur : MOST_STACK, LEAST_STACK) +
           sizeof(struct signal_stack);
}

/* Signals to the process are left to the program's own threads; a fault stays with its cause. */
static void start_threads(struct workers *workers, size_t count)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGPROF};
    sigset_t blocked;
    sigset_t before;
    pthread_t thread;
    pthread_attr_t attributes;

    if (pthread_attr_init(&attributes) != 0)
        return;
    pthread_attr_setstacksize(&attributes, stack_size());
    /* As wide as the gap below the main stack, so that a large frame does not leap over it. */
    pthread_attr_setguardsize(&attributes, STACK_GUARD);
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    while (workers->threads.count < count && array_reserve_more(&workers->threads, 1) &&
           pthread_create(&thread, &attributes, serve, workers) == 0)
        array_put(&workers->threads, thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

/* Under a limit on the address space, stacks would otherwise take what the run itself needs. */
static void start_threads_with_headroom(struct workers *workers, size_t count)
{
    void *headroom = mmap(NULL, HEADROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (headroom == MAP_FAILED)
        return;
    start_threads(workers, count);
    munmap(headroom, HEADROOM);
}

void workers_run(struct workers *workers, const struct work *work, uint32_t thread_count)
{
    const size_t helpers = larger(smaller(thread_count, work->job_count), 1) - 1;

    if (workers->threads.count < helpers)
        start_threads_with_headroom(workers, helpers);
    pthread_mutex_lock(&workers->lock);
    workers->work = *work;
    (void)fegetmode(&workers->float_mode);
    workers->next_job = 0;
    workers->unfinished = work->job_count;
    for (size_t i = 0; i < helpers; i++)
        pthread_cond_signal(&workers->has_jobs);
    take_jobs(workers, 0);
    while (workers->unfinished)
        wait_or_run_requests(workers);
    pthread_mutex_unlock(&workers->lock);
}

void workers_free(struct workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    workers->closing = true;
    pthread_cond_broadcast(&workers->has_jobs);
    pthread_mutex_unlock(&workers->lock);
    for (size_t i = 0; i < workers->threads.count; i++)
        pthread_join(workers->threads.items[i], NULL);
    array_free(&workers->threads);
    pthread_cond_destroy(&workers->requests_done);
    pthread_cond_destroy(&workers->all_done);
    pthread_cond_destroy(&workers->has_jobs);
    pthread_mutex_destroy(&workers->lock);
}
