/* Ends the process if a call that nothing can interrupt, such as MPI_Init, takes too long. */
#pragma once
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <time.h>

struct watchdog {
    pthread_t thread;
    sem_t called_off;
    struct timespec deadline;
    const char *message;
};

/* Unless it is stopped within `seconds`, it writes the message to stderr and exits with status 2.
 * False if its thread cannot start; then it needs no stopping. */
bool watchdog_start(struct watchdog *watchdog, time_t seconds, const char *message);
void watchdog_stop(struct watchdog *watchdog);
