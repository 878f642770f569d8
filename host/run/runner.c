/* Ticking several worlds in turn, in real time or as fast as they go. */
#include "base/descriptor.h"
#include "base/text.h"
#include "context/world.h"
#include "loop/clock.h"
#include "run/open.h"
#include "run/watch.h"
#include "scene/sharing.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <tickwell/bus.h>
#include <tickwell/clock.h>
#include <tickwell/run.h>
#include <time.h>
#include <unistd.h>

/* A window needs frames, however seldom its world steps. */
static const double longest_drawn_period = 1.0 / 60;

struct member {
    tw_world *world;
    const char *bus_name; /* with `bus`, set for the first world of that name */
    tw_bus *bus;
    double period;    /* seconds between ticks, in real time */
    uint64_t periods; /* how many of them the world has been told of */
    uint64_t ticks;
    struct watch watch;
    unsigned reloads; /* how many of the runner's requests it has seen */
    bool finished;
};

struct tw_runner {
    tw_runner_desc desc;
    ARRAY(struct member) members;
    atomic_bool stopping;
    atomic_bool may_reload;
    atomic_uint reloads;
    int alarm; /* readable once it is stopping, which ends a sleep from any thread */
    tw_status status;
    uint64_t began; /* by clock_real_time */
};

tw_runner *tw_runner_new(const tw_runner_desc *desc)
{
    tw_runner *runner = memory_zeroed(1, sizeof *runner);

    if (!runner)
        return NULL;
    runner->alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (runner->alarm >= 0 &&
        (!desc || descriptor_read(&runner->desc, sizeof runner->desc, desc)) &&
        !(runner->desc.flags & ~(uint32_t)(TW_UNPACED | TW_WATCH)))
        return runner;
    tw_runner_free(runner);
    return NULL;
}

void tw_runner_free(tw_runner *runner)
{
    if (!runner)
        return;
    for (size_t i = runner->members.count; i-- > 0;) {
        tw_world_free(runner->members.items[i].world);
        tw_bus_free(runner->members.items[i].bus);
        watch_free(&runner->members.items[i].watch);
    }
    array_free(&runner->members);
    if (runner->alarm >= 0)
        close(runner->alarm);
    memory_free(runner);
}

static tw_status refuse_for_memory(tw_world *world)
{
    return calls_fail(&world->thread.calls, TW_NO_MEMORY, "out of memory");
}

static bool is_reloadable(const tw_world *world)
{
    return world->options.flags & TW_RELOADABLE;
}

/* Fails the world's run without memory. */
static tw_status admit(tw_runner *runner, struct member member)
{
    if (!array_push(&runner->members, member))
        return refuse_for_memory(member.world);
    if (is_reloadable(member.world))
        runner->may_reload = true;
    return TW_OK;
}

tw_status tw_runner_add(tw_runner *runner, tw_world *world)
{
    if (!world)
        return TW_MISUSE;
    if (admit(runner, (struct member){.world = world}) == TW_OK)
        return TW_OK;
    tw_world_free(world);
    return TW_NO_MEMORY;
}

static tw_status join_bus(const tw_runner *runner, struct member *member, const char *name)
{
    for (size_t i = 0; i < runner->members.count; i++) {
        const struct member *other = &runner->members.items[i];

        if (other->bus && text_equal_ignoring_case(other->bus_name, name))
            return tw_world_share_bus(member->world, other->bus);
    }
    member->bus_name = text_intern(&member->world->authors.texts, name);
    member->bus = member->bus_name ? tw_bus_new() : NULL;
    return member->bus ? tw_world_share_bus(member->world, member->bus)
                       : refuse_for_memory(member->world);
}

tw_status tw_runner_open(tw_runner *runner, const tw_open_desc *desc, tw_world **world)
{
    struct member member = {0};
    tw_status status = tw_world_open(desc, &member.world);

    if (status == TW_OK && opening_of(member.world)->file.bus.text)
        status = join_bus(runner, &member, opening_of(member.world)->file.bus.text);
    if (status == TW_OK)
        status = admit(runner, member);
    if (status != TW_OK) {
        tw_world_free(member.world);
        tw_bus_free(member.bus);
    }
    if (world)
        *world = status == TW_OK ? member.world : NULL;
    return status;
}

void tw_runner_stop(tw_runner *runner)
{
    const int interrupted = errno;

    runner->stopping = true;
    eventfd_write(runner->alarm, 1);
    errno = interrupted;
}

bool tw_runner_reload(tw_runner *runner)
{
    runner->reloads++;
    return runner->may_reload;
}

static void note(tw_runner *runner, tw_status status)
{
    if (runner->status == TW_OK)
        runner->status = status;
}

static void tell(tw_runner *runner, tw_runner_fn *callback, size_t index)
{
    const struct member *member = &runner->members.items[index];

    if (callback && world_status(member->world) == TW_OK)
        note(runner, callback(runner->desc.data, member->world, index, member->ticks));
}

static double period_of(tw_world *world)
{
    const struct opening *opening = opening_of(world);
    const double step = tw_fixed_dt(tw_world_context(world));

    if (opening && opening->file.frame_rate > 0)
        return 1 / opening->file.frame_rate;
    return opening && opening->file.renderer.text && !opening->file.headless
               ? fmin(step, longest_drawn_period)
               : step;
}

static double seconds_passed(const tw_runner *runner)
{
    return (double)(clock_real_time() - runner->began) / 1e9;
}

static void sleep_until_due(const tw_runner *runner)
{
    double due = INFINITY;

    for (size_t i = 0; i < runner->members.count; i++) {
        const struct member *member = &runner->members.items[i];

        if (!member->finished)
            due = fmin(due, (double)(member->periods + 1) * member->period);
    }

    const double wait = due - seconds_passed(runner);
    if (wait > 0) {
        const struct timespec span = {(time_t)wait, (long)(fmod(wait, 1) * 1e9)};

        ppoll(&(struct pollfd){.fd = runner->alarm, .events = POLLIN}, 1, &span, NULL);
    }
}

/* A reload that is refused has been logged, and does not end the run. */
static void reload_if_due(tw_runner *runner, struct member *member)
{
    const unsigned requests = runner->reloads;

    if (!is_reloadable(member->world) || !tw_running(tw_world_context(member->world)))
        return;
    if (member->reloads != requests)
        (void)tw_world_reload(member->world, NULL);
    member->reloads = requests;
    if (runner->desc.flags & TW_WATCH)
        watch_poll(&member->watch, member->world, seconds_passed(runner));
    note(runner, world_status(member->world));
}

/* dt is a whole number of periods, so that a late wake-up does not make the steps uneven. */
static void tick_if_due(tw_runner *runner, size_t index)
{
    struct member *member = &runner->members.items[index];

    if (runner->desc.flags & TW_UNPACED) {
        note(runner, tw_world_step(member->world));
    } else {
        const uint64_t periods = (uint64_t)(seconds_passed(runner) / member->period);

        if (periods <= member->periods)
            return;
        note(runner,
             tw_world_tick(member->world, (double)(periods - member->periods) * member->period));
        member->periods = periods;
    }
    member->ticks++;
    tell(runner, runner->desc.ticked, index);
    reload_if_due(runner, member);
}

static bool could_go_on(const tw_runner *runner, const struct member *member)
{
    return runner->status == TW_OK &&
           (!runner->desc.max_ticks || member->ticks < runner->desc.max_ticks) &&
           tw_running(tw_world_context(member->world));
}

/* The other parts of a shared world may have begun a step, and hear of a quit only in one. */
static void stop_with_other_parts(tw_runner *runner, size_t index)
{
    struct member *member = &runner->members.items[index];

    if (sharing_of(member->world).parts <= 1 || !could_go_on(runner, member))
        return;
    tw_quit(tw_world_context(member->world));
    note(runner, tw_world_step(member->world));
    member->ticks++;
    tell(runner, runner->desc.ticked, index);
}

/* Shuts down the worlds that have ended, and returns whether any goes on. */
static bool finish_ended(tw_runner *runner)
{
    bool any_left = false;

    for (size_t i = 0; i < runner->members.count; i++) {
        struct member *member = &runner->members.items[i];

        if (!member->finished && (runner->stopping || !could_go_on(runner, member))) {
            stop_with_other_parts(runner, i);
            member->finished = true;
            tell(runner, runner->desc.finished, i);
            note(runner, tw_world_shutdown(member->world));
        }
        any_left |= !member->finished;
    }
    return any_left;
}

static void start_all(tw_runner *runner)
{
    for (size_t i = 0; i < runner->members.count && runner->status == TW_OK; i++) {
        struct member *member = &runner->members.items[i];

        if (!member->world->was_ready)
            note(runner, tw_world_start(member->world));
        member->period = period_of(member->world);
    }
    for (size_t i = runner->members.count; i-- > 0 && runner->status != TW_OK;)
        tw_world_shutdown(runner->members.items[i].world);
}

tw_status tw_runner_run(tw_runner *runner)
{
    start_all(runner);
    if (runner->status != TW_OK)
        return runner->status;
    runner->began = clock_real_time();
    while (finish_ended(runner)) {
        if (!(runner->desc.flags & TW_UNPACED) && runner->status == TW_OK)
            sleep_until_due(runner);
        /* A stop waits for the end of the round, so that unpaced worlds end on the same tick. */
        const size_t count = runner->stopping ? 0 : runner->members.count;
        for (size_t i = 0; i < count && runner->status == TW_OK; i++) {
            if (!runner->members.items[i].finished)
                tick_if_due(runner, i);
        }
    }
    return runner->status;
}
