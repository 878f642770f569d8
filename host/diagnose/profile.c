#include "diagnose/profile.h"

#include "io/output.h"
#include "loop/clock.h"
#include "reflect/printer.h"

#include <inttypes.h>

enum { BUFFER_SIZE = 4096, NANOSECONDS_PER_MICROSECOND = 1000 };

struct span {
    enum probe_kind kind;
    const char *category;
    const char *name;
    const char *counter; /* what `number` counts, or null */
    uint64_t number;
    uint32_t worker;
    uint64_t started;
};

struct profile {
    tw_world *world;
    struct output *output;
    struct printer printer;
    uint64_t origin;
    uint32_t named_workers;
    ARRAY(struct span) open;
    char buffer[BUFFER_SIZE];
};

static void print_microseconds(struct printer *printer, const char *key, uint64_t nanoseconds)
{
    print_format(printer, ",\"%s\":%" PRIu64 ".%03" PRIu64, key,
                 nanoseconds / NANOSECONDS_PER_MICROSECOND,
                 nanoseconds % NANOSECONDS_PER_MICROSECOND);
}

/* Viewers take thread 0 for the idle task, so worker N is thread N + 1. */
static void begin_event(struct printer *printer, const char *type, uint32_t worker)
{
    print_format(printer, ",\n{\"ph\":\"%s\",\"pid\":1,\"tid\":%" PRIu32, type, worker + 1);
}

static void name_workers(struct profile *profile, uint32_t last)
{
    struct printer *printer = &profile->printer;

    for (; profile->named_workers <= last; profile->named_workers++) {
        begin_event(printer, "M", profile->named_workers);
        print_text(printer, ",\"name\":\"thread_name\",\"args\":{\"name\":\"");
        if (profile->named_workers)
            print_format(printer, "worker %" PRIu32 "\"}}", profile->named_workers);
        else
            print_text(printer, "world\"}}");
    }
}

static void print_span(struct profile *profile, const struct span *span, uint64_t ended)
{
    struct printer *printer = &profile->printer;

    name_workers(profile, span->worker);
    begin_event(printer, "X", span->worker);
    print_format(printer, ",\"cat\":\"%s\",\"name\":", span->category);
    print_quoted(printer, span->name);
    print_microseconds(printer, "ts", span->started - profile->origin);
    print_microseconds(printer, "dur", ended - span->started);
    if (span->counter)
        print_format(printer, ",\"args\":{\"%s\":%" PRIu64 "}", span->counter, span->number);
    print_text(printer, "}");
}

/* Without a category for what is no span. */
static struct span span_of(tw_context *tw, const struct probe_note *note)
{
    const enum probe_kind kind = note->kind;

    switch (kind) {
    case PROBE_TICK:
        return (struct span){kind, "tick", "tick", "tick", .number = tw_tick_number(tw)};
    case PROBE_STEP:
        return (struct span){kind, "step", "step", "step", .number = tw_step_number(tw)};
    case PROBE_PHASE:
        return (struct span){kind, "phase", .name = tw_phase_name(note->phase)};
    case PROBE_SYSTEM:
        return (struct span){kind, "system", .name = note->author->name};
    case PROBE_SUBMISSION:
        return (struct span){kind, "submission", .name = "submission"};
    case PROBE_DEFERRED:
        return (struct span){kind, "deferred", .name = "deferred work"};
    case PROBE_JOB:
        return (struct span){kind,      "job",        note->author->name, "job",
                             note->job, note->worker, note->started};
    default:
        return (struct span){.kind = kind};
    }
}

bool profile_probe(struct profile *profile, const struct probe_note *note)
{
    if (note->ends) {
        /* A span that began before the profile did is not open. */
        if (profile->open.count && array_last(&profile->open).kind == note->kind)
            print_span(profile, &profile->open.items[--profile->open.count], clock_real_time());
        return true;
    }

    struct span span = span_of(tw_world_context(profile->world), note);
    if (!span.category)
        return true;
    if (note->kind == PROBE_JOB) {
        if (span.started >= profile->origin)
            print_span(profile, &span, note->ended);
        return true;
    }
    span.started = clock_real_time();
    return array_push(&profile->open, span);
}

struct profile *profile_open(tw_world *world, const char *path, struct error *error)
{
    struct profile *profile = memory_zeroed(1, sizeof *profile);

    if (!profile) {
        error_no_memory(error);
        return NULL;
    }
    profile->output = output_open(path, error);
    if (!profile->output) {
        memory_free(profile);
        return NULL;
    }
    profile->world = world;
    profile->origin = clock_real_time();
    profile->printer = (struct printer){.buffer = profile->buffer,
                                        .capacity = sizeof profile->buffer,
                                        .drain = output_drain,
                                        .drain_data = profile->output};
    print_text(&profile->printer,
               "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\","
               "\"args\":{\"name\":\"tickwell\"}}");
    return profile;
}

tw_status profile_close(struct profile *profile, struct error *error)
{
    const uint64_t now = clock_real_time();

    while (profile->open.count)
        print_span(profile, &profile->open.items[--profile->open.count], now);
    print_text(&profile->printer, "\n]}\n");
    (void)printer_flush(&profile->printer); /* the commit reports a refused write */

    const tw_status status = output_commit(profile->output, error);
    array_free(&profile->open);
    memory_free(profile);
    return status;
}
