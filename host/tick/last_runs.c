#include "tick/last_runs.h"

#include "tick/state.h"

#include <stdlib.h>

/* Zero is for one that has never run. */
static bool add_run(struct last_runs *runs, struct last_run run)
{
    return !run.time || array_push(&runs->list, run);
}

static bool collect(struct last_runs *runs, const tw_world *world)
{
    const system_array *order = &world->ticking->schedule.order;
    const struct frame *frame = world->thread.calls.frame;
    bool collected = true;

    while (frame && !frame->is_system)
        frame = frame->outer;
    runs->now = world->store.time;
    for (size_t i = 0; collected && i < order->count; i++) {
        const struct system *system = order->items[i];

        collected = add_run(runs, (struct last_run){system, .time = system->state.last_run});
        if (collected && frame && frame->author == system->author)
            collected =
                add_run(runs, (struct last_run){system, frame->changed_since, .is_previous = true});
    }
    return collected;
}

static int latest_first(const void *first, const void *second)
{
    const struct last_run *a = first, *b = second;

    return (a->time < b->time) - (a->time > b->time);
}

static void write_runs(struct last_runs *runs, const tw_world *world, struct writer *out)
{
    if (!collect(runs, world))
        error_no_memory(out->error);
    array_sort(&runs->list, latest_first);
    write_number(out, runs->list.count);
    for (size_t i = 0; i < runs->list.count; i++) {
        write_text(out, runs->list.items[i].system->author->name);
        write_number(out, runs->list.items[i].is_previous);
    }
}

void last_runs_write_time(struct last_runs *runs, const tw_world *world, struct writer *out,
                          uint64_t time)
{
    size_t count = 0;

    if (!runs->now)
        write_runs(runs, world, out);
    while (count < runs->list.count && runs->list.items[count].time >= time)
        count++;
    write_number(out, count);
}

/* Worlds that take the same steps run their fixed systems alike. They may have different ticks, and
 * a requirement of another system may be met in only one of them. */
static int doubt_of(const struct system *system)
{
    bool has_requirement = system->definition.required != NULL;

    for (size_t i = 0; i < system->groups.count; i++)
        has_requirement |= system_group(system, i)->required != NULL;
    return system->info.phase == TW_FIXED ? 0 : 1 + has_requirement;
}

static int surest_first(const void *first, const void *second)
{
    const struct last_run *a = first, *b = second;
    const int order = doubt_of(a->system) - doubt_of(b->system);

    return order ? order : latest_first(a, b);
}

static void read_runs(struct last_runs *runs, const tw_world *world, struct reader *in)
{
    runs->count_read = read_count(in);
    if (!collect(runs, world))
        reader_no_memory(in);
    array_sort(&runs->list, surest_first);
    for (size_t place = 1; place <= runs->count_read && reader_ok(in); place++) {
        const struct system *system = schedule_find(&world->ticking->schedule, NULL, read_text(in));
        const bool is_previous = read_flag(in);

        for (size_t i = 0; i < runs->list.count; i++) {
            struct last_run *run = &runs->list.items[i];

            if (run->system == system && run->is_previous == is_previous)
                run->place = place;
        }
    }
}

/* Each system narrows the choice, as far as the surer ones allow. */
uint64_t last_runs_read_time(struct last_runs *runs, const tw_world *world, struct reader *in)
{
    if (!runs->now)
        read_runs(runs, world, in);

    const uint64_t count = read_at_most(in, runs->count_read, "a count of runs");
    uint64_t earliest = 1, latest = runs->now;

    for (size_t i = 0; i < runs->list.count; i++) {
        const struct last_run *run = &runs->list.items[i];

        if (run->place > count && run->time < latest)
            earliest = larger(earliest, run->time + 1);
        else if (run->place && run->place <= count && run->time >= earliest)
            latest = smaller(latest, run->time);
    }
    return latest;
}

void last_runs_free(struct last_runs *runs)
{
    array_free(&runs->list);
}
