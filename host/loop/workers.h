/* A pool of threads that sleep until there are jobs. They start when they are first needed. */
#pragma once
#include "base/array.h"

#include <fenv.h>
#include <pthread.h>
#include <stdint.h>

struct work {
    /* `worker` is zero on the caller's thread. */
    void (*run)(void *data, size_t job, uint32_t worker);
    void *data;
    size_t job_count;
};

struct workers {
    pthread_mutex_t lock; /* guards all but `threads` */
    pthread_cond_t has_jobs;
    pthread_cond_t all_done; /* or a request may be due */
    pthread_cond_t requests_done;
    struct request *requests; /* of the jobs that wait in workers_run_alone */
    struct work work;
    femode_t float_mode; /* the caller's, so that no result depends on the thread of a job */
    size_t next_job;
    size_t unfinished;
    uint32_t started;
    bool closing;
    ARRAY(pthread_t) threads;
};

void workers_init(struct workers *workers);
void workers_free(struct workers *workers);

/* Runs all jobs on `thread_count` threads, the caller's included, and returns when they are done.
 * If no more threads can be started, those that there are do the work. */
void workers_run(struct workers *workers, const struct work *work, uint32_t thread_count);

/* For a job: waits until no other is running, and has the caller of workers_run call `run`. */
void workers_run_alone(struct workers *workers, uint32_t worker, void (*run)(void *data),
                       void *data);
