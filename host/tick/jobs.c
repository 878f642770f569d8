/* Parallel systems: cutting rows into jobs, running them, and merging what they did in order. */
#include "change/watching.h"
#include "entity/queueing.h"
#include "plugin/plugins.h"
#include "reflect/layout.h"
#include "tick/state.h"

enum {
    MAX_JOBS = 64,
    /* Less work than this, in nanoseconds, is done before a sleeping thread could join in. */
    WORTH_WAKING = 50000
};

static struct job *make_job(tw_world *world, struct jobs *jobs)
{
    struct job *job = array_reserve_more(&jobs->all, 1) ? memory_aligned(1, sizeof *job) : NULL;

    if (!job)
        return NULL;
    memset(job, 0, sizeof *job);
    thread_init(&job->thread, &world->store, &world->logger, world->thread.calls.root.author);
    job->thread.job = job;
    job->context.thread = &job->thread;
    job->thread.main = &world->thread;
    job->thread.workers = &world->ticking->workers;
    job->number = jobs->all.count;
    array_put(&jobs->all, job);
    return job;
}

static struct job *open_job(tw_world *world, struct jobs *jobs)
{
    const struct system_definition *definition = &jobs->system->definition;
    const tw_type *scratch = definition->scratch;
    struct job *job =
        jobs->count < jobs->all.count ? jobs->all.items[jobs->count] : make_job(world, jobs);

    if (!job || (scratch && !array_reserve(&job->scratch, larger(scratch->bytes, 1))))
        return NULL;
    if (scratch && scratch->bytes)
        values_fill(job->scratch.items, scratch->bytes, 1, scratch->defaults);
    context_stand_for(&job->context, definition->run.context);
    job->thread.store = changes_store(&world->changes);
    job->first_piece = jobs->pieces.count;
    job->streams = 0;
    jobs->count++;
    return job;
}

/* The cut depends on the rows alone, so that it is the same at any number of threads. Local rows
 * get jobs of their own, so that it does not depend on them either. */
static bool cut(tw_world *world, struct jobs *jobs, enum sight sight, size_t *total)
{
    struct cursor *cursor = &jobs->system->cursor;

    cursor_rewind(cursor, sight);

    const size_t first_job = jobs->count;
    const size_t rows = cursor_count(cursor);
    const size_t count = larger(smaller(rows / jobs->system->definition.job_rows, MAX_JOBS), 1);
    struct job *job = NULL;
    size_t room = 0;

    *total += rows;
    while (rows && cursor_next(cursor)) {
        view_touch_writable(&cursor->view);
        if (changes_are_watched(&world->changes))
            watches_mark_writable(&cursor->view);
        for (size_t done = 0; done < cursor->view.batch.count;) {
            if (!room) {
                room = rows / count + (jobs->count - first_job < rows % count);
                job = open_job(world, jobs);
            }
            if (!job || !array_push(&jobs->pieces, cursor->view))
                return false;

            struct view *piece = &array_last(&jobs->pieces);
            piece->row += done;
            piece->batch.entities += done;
            piece->batch.count = smaller(room, piece->batch.count - done);
            piece->batch.context = &job->context;
            job->end_piece = jobs->pieces.count;
            done += piece->batch.count;
            room -= piece->batch.count;
        }
    }
    return true;
}

static void run_job(void *data, size_t number, uint32_t worker)
{
    const struct jobs *jobs = data;
    struct job *job = jobs->all.items[number];
    struct calls *calls = &job->thread.calls;
    tw_batch_fn *run = (tw_batch_fn *)jobs->system->definition.run.function;

    job->thread.worker = worker;
    job->started = jobs->timed ? clock_real_time() : 0;
    for (size_t i = job->first_piece; i < job->end_piece && !calls_failed(calls); i++) {
        const struct view *piece = &jobs->pieces.items[i];
        struct frame frame;

        calls_enter(calls, &frame, jobs->system->author, jobs->frame->limits | IN_JOB);
        frame.limited_as = jobs->frame->limited_as;
        frame.changed_since = jobs->frame->changed_since;
        job->thread.job_view = piece;
        run(&job->context, &piece->batch);
        calls_leave(calls);
    }
    job->thread.job_view = NULL;
    job->ended = jobs->timed ? clock_real_time() : 0;
}

/* How long the last run took decides who runs the jobs, and never what they do. */
static void run_all(tw_world *world, struct jobs *jobs, size_t rows)
{
    struct ticking *ticking = world->ticking;
    struct system *system = jobs->system;
    const bool may_share = world->options.threads > 1 && jobs->count > 1;
    const bool is_light = system->row_cost > 0 && system->row_cost * (double)rows < WORTH_WAKING;
    const uint64_t started = may_share && is_light ? clock_real_time() : 0;
    uint64_t cost = 0;

    jobs->timed = ticking->probes.count || (may_share && !is_light);
    if (may_share && !is_light) {
        workers_run(&ticking->workers, &(struct work){run_job, jobs, jobs->count},
                    world->options.threads);
        for (size_t i = 0; i < jobs->count; i++)
            cost += jobs->all.items[i]->ended - jobs->all.items[i]->started;
    } else {
        for (size_t i = 0; i < jobs->count; i++)
            run_job(jobs, i, 0);
        cost = may_share ? clock_real_time() - started : 0;
    }
    system->row_cost = (double)cost / (double)rows;
}

static void merge_posts(tw_world *world, struct posts *posts)
{
    for (size_t i = 0; i < posts->runs.count && !world_status(world); i++) {
        const struct post_run *run = &posts->runs.items[i];

        events_post(world, run, posts_targets(posts, run, 0), posts_payloads(posts, run, 0),
                    posts_in_run(posts, i));
    }
    posts_clear(posts);
}

static void merge(tw_world *world, const struct system *system, struct job *job)
{
    struct error *failure = &job->thread.calls.failure;

    INVARIANT(!job->thread.job_view && job->thread.calls.frame == &job->thread.calls.root);
    PROBE(&world->ticking->probes, .kind = PROBE_JOB, .phase = system->info.phase,
          .author = system->author, .job = (uint32_t)job->number, .worker = job->thread.worker,
          .started = job->started, .ended = job->ended);
    readers_end_job(&job->context.readers, &world->store);
    thread_merge_commands(system->definition.run.context, &job->thread);
    merge_posts(world, &job->outbox.posts);
    if (failure->status != TW_OK) {
        calls_fail(&world->thread.calls, failure->status, "%s", failure->message);
        error_set(failure, TW_OK, "%s", "");
    }
}

static bool any_failed(const struct jobs *jobs)
{
    for (size_t i = 0; i < jobs->count; i++) {
        if (calls_failed(&jobs->all.items[i]->thread.calls))
            return true;
    }
    return false;
}

void jobs_run(tw_world *world, struct system *system, enum sight sight)
{
    struct jobs *jobs = &world->ticking->jobs;
    struct calls *calls = &world->thread.calls;
    const struct callback *sum = &system->definition.merge;
    size_t rows = 0;

    if (calls_failed(calls))
        return;
    jobs->system = system;
    jobs->frame = calls->frame;
    jobs->pieces.count = 0;
    jobs->count = 0;
    if (!cut(world, jobs, SEES_SIMULATION, &rows) ||
        (sight == SEES_ALL && !cut(world, jobs, SEES_LOCAL, &rows))) {
        calls_no_memory(calls, NULL);
        return;
    }
    if (!rows)
        return;

    const uint64_t state = plugins_state_digest(sum->context);
    run_all(world, jobs, rows);
    /* After a failure, release hooks may have written it. */
    if (state != plugins_state_digest(sum->context) && !any_failed(jobs))
        calls_misuse(calls, "tw_state",
                     "plugin state is read-only in a parallel job; collect sums in tw_scratch");
    for (size_t i = 0; i < jobs->count; i++)
        merge(world, system, jobs->all.items[i]);
    for (size_t i = 0; sum->function && i < jobs->count && !calls_failed(calls); i++) {
        ((tw_merge_fn *)sum->function)(sum->context, jobs->all.items[i]->scratch.items, sum->data);
        calls->frame->serial = ++calls->serial;
    }
}

void *tw_scratch_type(tw_context *tw, const tw_type *type)
{
    struct job *job = tw->thread->job;
    const tw_type *scratch = job ? tw->world->ticking->jobs.system->definition.scratch : NULL;

    if (scratch && type && type->name && type->bytes == scratch->bytes &&
        strcmp(type->name, scratch->name) == 0)
        return job->scratch.items;
    if (scratch)
        calls_misuse(context_calls(tw), "tw_scratch", "the system's scratch is a \"%s\"",
                     scratch->name);
    else
        calls_misuse(context_calls(tw), "tw_scratch",
                     "only for the jobs of a parallel system that has a `scratch`");
    return thread_scratch(tw->thread, 1, type ? type->bytes : 0);
}

void jobs_forget_types(struct jobs *jobs)
{
    for (size_t i = 0; i < jobs->all.count; i++) {
        thread_forget_types(&jobs->all.items[i]->thread);
        outbox_forget_types(&jobs->all.items[i]->outbox);
    }
}

void jobs_free(struct jobs *jobs)
{
    for (size_t i = 0; i < jobs->all.count; i++) {
        struct job *job = jobs->all.items[i];

        thread_free(&job->thread);
        outbox_free(&job->outbox);
        array_free(&job->scratch);
        memory_free(job);
    }
    array_free(&jobs->all);
    array_free(&jobs->pieces);
}
