#include "watchdog.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { BAD_INPUT_STATUS = 2 };

/* The world's log belongs to the thread that is stuck. */
static void *watch(void *data)
{
    struct watchdog *watchdog = data;

    while (sem_clockwait(&watchdog->called_off, CLOCK_MONOTONIC, &watchdog->deadline) != 0) {
        if (errno == ETIMEDOUT) {
            fputs(watchdog->message, stderr);
            _exit(BAD_INPUT_STATUS);
        }
    }
    return NULL;
}

bool watchdog_start(struct watchdog *watchdog, time_t seconds, const char *message)
{
    watchdog->message = message;
    clock_gettime(CLOCK_MONOTONIC, &watchdog->deadline);
    watchdog->deadline.tv_sec += seconds;
    sem_init(&watchdog->called_off, 0, 0);
    if (pthread_create(&watchdog->thread, NULL, watch, watchdog) == 0)
        return true;
    sem_destroy(&watchdog->called_off);
    return false;
}

void watchdog_stop(struct watchdog *watchdog)
{
    sem_post(&watchdog->called_off);
    pthread_join(watchdog->thread, NULL);
    sem_destroy(&watchdog->called_off);
}
