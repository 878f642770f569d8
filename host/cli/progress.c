#include "cli/progress.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define WIPE "\r\033[K"

static const double first_delay = 0.5;
static const double interval = 0.1;

static enum { UNKNOWN, WANTED, UNWANTED } display;
static double began;
static uint64_t done_at_first;
static double due;
static atomic_bool shown;

static double seconds_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void begin(uint64_t done)
{
    const char *terminal = getenv("TERM");
    const bool is_dumb = terminal && !strcmp(terminal, "dumb");

    display = isatty(STDERR_FILENO) && !is_dumb ? WANTED : UNWANTED;
    began = seconds_now();
    done_at_first = done;
    due = began + first_delay;
}

static void draw_bar(uint64_t done, uint64_t total)
{
    static const char full[] = "####################";
    const int width = (int)strlen(full);

    fprintf(stderr, "[%-*.*s] ", width, (int)(done * (uint64_t)width / total), full);
}

static void show(const char *unit, uint64_t done, uint64_t total, bool has_bar)
{
    if (display == UNKNOWN)
        begin(done);
    if (display == UNWANTED || seconds_now() < due || done <= done_at_first)
        return;

    const double now = seconds_now();
    const double rate = (double)(done - done_at_first) / (now - began);
    fputs(WIPE, stderr);
    if (has_bar && total >= done)
        draw_bar(done, total);
    if (total >= done)
        fprintf(stderr, "%s %" PRIu64 " of %" PRIu64 " (%.0f%%), about %.0f s left", unit, done,
                total, 100.0 * (double)done / (double)total, (double)(total - done) / rate);
    else
        fprintf(stderr, "%s %" PRIu64 ", %.0f a second", unit, done, rate);
    shown = true;
    due = now + interval;
}

void progress_show(const char *unit, uint64_t done, uint64_t total)
{
    show(unit, done, total, false);
}

void progress_show_bar(const char *unit, uint64_t done, uint64_t total)
{
    show(unit, done, total, true);
}

void progress_restart(void)
{
    progress_clear();
    display = UNKNOWN;
}

void progress_disown(void)
{
    shown = false;
}

void progress_clear(void)
{
    if (atomic_exchange(&shown, false))
        fputs(WIPE, stderr);
}
