#include "diagnose/timings.h"

#include "loop/clock.h"
#include "reflect/printer.h"

#include <inttypes.h>

enum { RECENT_RUNS = 120, RECENT_TICKS = 120 };
#define SECONDS_PER_NANOSECOND 1e-9

struct tick_time {
    uint64_t tick; /* by the count of struct timings, which no restore sets back */
    uint64_t total;
};

/* In nanoseconds. */
struct system_times {
    uint64_t runs;
    uint64_t total;
    uint64_t longest;
    uint64_t recent[RECENT_RUNS];             /* a ring */
    struct tick_time ticks[RECENT_TICKS + 1]; /* likewise, with the tick that is running */
};

struct row {
    const tw_system_info *system;
    const struct system_times *times;
};

typedef ARRAY(struct row) row_array;

static bool add_run(struct timings *timings, const char *system, uint64_t duration)
{
    struct map_entry *entry = map_insert_text(&timings->by_name, system);

    if (entry && !entry->number && array_extend(&timings->systems, timings->systems.count + 1))
        entry->number = timings->systems.count;
    if (!entry || !entry->number)
        return false;

    struct system_times *times = &timings->systems.items[entry->number - 1];
    struct tick_time *tick = &times->ticks[timings->ticks % COUNT_OF(times->ticks)];

    if (tick->tick != timings->ticks)
        *tick = (struct tick_time){.tick = timings->ticks};
    tick->total += duration;
    times->recent[times->runs++ % RECENT_RUNS] = duration;
    times->total += duration;
    if (duration > times->longest)
        times->longest = duration;
    return true;
}

bool timings_probe(struct timings *timings, const struct probe_note *note)
{
    if (note->kind == PROBE_TICK && note->ends)
        timings->ticks++;
    if (note->kind != PROBE_SYSTEM)
        return true;

    const uint64_t now = clock_real_time();
    const uint64_t started = timings->started;
    timings->started = note->ends ? 0 : now;
    return !note->ends || !started || add_run(timings, note->author->name, now - started);
}

void timings_free(struct timings *timings)
{
    array_free(&timings->systems);
    map_free(&timings->by_name);
}

static const struct system_times *times_of(const struct timings *timings, const char *system)
{
    static const struct system_times none;
    const struct map_entry *entry = map_find_text(&timings->by_name, system);

    return entry && entry->number ? &timings->systems.items[entry->number - 1] : &none;
}

static double seconds(uint64_t nanoseconds)
{
    return (double)nanoseconds * SECONDS_PER_NANOSECOND;
}

static double seconds_per_tick(const struct system_times *times, uint64_t ended)
{
    const uint64_t window = ended < RECENT_TICKS ? ended : RECENT_TICKS;
    uint64_t total = 0;

    for (size_t i = 0; i < COUNT_OF(times->ticks); i++) {
        if (times->ticks[i].tick < ended && times->ticks[i].tick >= ended - window)
            total += times->ticks[i].total;
    }
    return window ? seconds(total) / (double)window : 0;
}

size_t timings_visit(const struct timings *timings, tw_context *tw, tw_timing_fn *visit, void *data)
{
    size_t count = 0;

    for (const tw_system_info *system = NULL; (system = tw_system_at(tw, count)); count++) {
        const struct system_times *times = times_of(timings, system->name);
        float recent[RECENT_RUNS];
        const tw_timing timing = {
            .system = system->name,
            .runs = times->runs,
            .total = seconds(times->total),
            .longest = seconds(times->longest),
            .recent = recent,
            .recent_count = smaller(times->runs, RECENT_RUNS),
            .per_tick = seconds_per_tick(times, timings->ticks),
        };

        for (size_t i = 0; i < timing.recent_count; i++)
            recent[i] = (float)seconds(
                times->recent[(times->runs - timing.recent_count + i) % RECENT_RUNS]);
        if (visit)
            visit(tw, &timing, data);
    }
    return count;
}

/* The slowest first; ties in the order of the schedule. */
static bool list_rows(const struct timings *timings, tw_context *tw, row_array *rows)
{
    for (const tw_system_info *system = NULL; (system = tw_system_at(tw, rows->count));) {
        const struct row row = {system, times_of(timings, system->name)};
        size_t place = rows->count;

        while (place && rows->items[place - 1].times->total < row.times->total)
            place--;
        if (!array_insert(rows, place, &row))
            return false;
    }
    return true;
}

static void print_padded(struct printer *printer, const char *text, size_t width)
{
    print_text(printer, text);
    for (size_t length = strlen(text); length < width; length++)
        print_text(printer, " ");
}

/* From whole numbers, since printf's decimal point depends on the locale. */
static void print_hundredths(struct printer *printer, uint64_t hundredths)
{
    print_format(printer, " %8" PRIu64 ".%02" PRIu64, hundredths / 100, hundredths % 100);
}

static void print_row(struct printer *printer, const struct row *row, size_t width, uint64_t sum)
{
    const struct system_times *times = row->times;

    print_padded(printer, row->system->name, width);
    print_format(printer, "  %-6s %9" PRIu64, tw_phase_name(row->system->phase), times->runs);
    print_hundredths(printer, times->total / 10000);
    print_hundredths(printer, times->runs ? times->total / times->runs / 10 : 0);
    print_hundredths(printer, times->longest / 10);
    print_hundredths(printer, sum ? (uint64_t)((double)times->total / (double)sum * 10000) : 0);
    print_text(printer, "\n");
}

static void print_table(struct printer *printer, const row_array *rows)
{
    size_t width = strlen("system");
    uint64_t sum = 0;

    for (size_t i = 0; i < rows->count; i++) {
        width = larger(width, strlen(rows->items[i].system->name));
        sum += rows->items[i].times->total;
    }
    print_padded(printer, "system", width);
    print_text(printer, "  phase       runs    total ms     mean us  longest us     share %\n");
    for (size_t i = 0; i < rows->count; i++)
        print_row(printer, &rows->items[i], width, sum);
}

tw_status timings_write(const struct timings *timings, tw_context *tw, tw_write_fn *write,
                        void *data, struct error *error)
{
    char buffer[1024];
    struct printer printer = {
        .buffer = buffer, .capacity = sizeof buffer, .drain = write, .drain_data = data};
    row_array rows = {0};
    const bool listed = list_rows(timings, tw, &rows);

    if (listed)
        print_table(&printer, &rows);
    array_free(&rows);
    if (!listed)
        return error_no_memory(error);
    return printer_flush(&printer) ? TW_OK : error_set(error, TW_FAILED, "cannot write the times");
}
