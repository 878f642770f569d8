/* Running two worlds in step, or one world twice, and finding where the runs part. */
#include "base/descriptor.h"
#include "diagnose/step_log.h"
#include "snapshot/snapshot.h"
#include "tick/ticking.h"

#include <tickwell/replay.h>

struct comparison {
    tw_compare_desc desc;
    tw_world *worlds[2];
    tw_snapshot *snapshot; /* if the two worlds are one */
    struct step_log step_logs[2];
    uint64_t tick;
};

/* A point in each step log. */
struct parting {
    const struct point *points[2];
    const struct point *cause; /* the end of what brought the difference about */
    const char *remark;
};

static bool is_same_place(const struct point *a, const struct point *b)
{
    return a->kind == b->kind && a->ends == b->ends && a->phase == b->phase &&
           strcmp(a->system, b->system) == 0;
}

static const struct point *last_point(const struct step_log *step_log)
{
    return &array_last(&step_log->points);
}

/* The next point after `from` that is where `wanted` is in the other run, or null. The search for
 * a system stays inside its phase, and that for a submission goes past systems alone. */
static const struct point *counterpart(const struct step_log *step_log, const struct point *from,
                                       const struct point *wanted)
{
    const bool is_local = wanted->kind == PROBE_SYSTEM || wanted->kind == PROBE_SUBMISSION;

    for (const struct point *point = from + 1; point <= last_point(step_log); point++) {
        if (is_same_place(point, wanted))
            return point;
        if (is_local && point->kind != PROBE_SYSTEM &&
            (point->kind != PROBE_SUBMISSION || wanted->kind == PROBE_SUBMISSION))
            break;
    }
    return NULL;
}

/* The first point between two that changed the world, or null. */
static const struct point *change_between(const struct point *from, const struct point *to)
{
    for (const struct point *point = from + 1; point < to; point++) {
        if (point->checksum != from->checksum)
            return point;
    }
    return NULL;
}

/* For runs that agreed at `agreed`, and do not at the next points that both have. */
static struct parting explain(const struct parting *agreed, const struct point *first,
                              const struct point *second)
{
    const struct point *only_first = change_between(agreed->points[0], first);
    const struct point *only_second = change_between(agreed->points[1], second);

    if (only_first)
        return (struct parting){
            {only_first, agreed->points[1]}, only_first, ", which only the first run has there"};
    if (only_second)
        return (struct parting){
            {agreed->points[0], only_second}, only_second, ", which only the second run has there"};
    if (agreed->cause && first->kind == PROBE_SUBMISSION && first->ends)
        return (struct parting){{first, second}, agreed->cause, ", by the changes that it queued"};
    return (struct parting){{first, second}, first, ""};
}

/* Where the runs last went from agreeing to differing: the schedules may differ, and a system that
 * merely runs earlier in one of them is not to blame. They agree at their first points. */
static struct parting find_parting(const struct step_log step_logs[2])
{
    const struct point *first = step_logs[0].points.items;
    struct parting agreed = {{first, step_logs[1].points.items}, NULL, ""};
    struct parting parting = {{last_point(&step_logs[0]), last_point(&step_logs[1])}, NULL, ""};
    bool agree = true;

    parting.cause = parting.points[0];
    for (const struct point *second = agreed.points[1] + 1; second <= last_point(&step_logs[1]);
         second++) {
        const struct point *match = counterpart(&step_logs[0], first, second);

        if (!match)
            continue;
        first = match;
        if (agree && first->checksum != second->checksum)
            parting = explain(&agreed, first, second);
        agree = first->checksum == second->checksum;
        if (first->queued == second->queued)
            agreed.cause = NULL;
        else if (!agreed.cause && first->kind == PROBE_SYSTEM)
            agreed.cause = first;
        agreed.points[0] = first;
        agreed.points[1] = second;
    }
    return parting;
}

/* Returns the system to blame, or "". */
static const char *describe_submission(const struct point *end, struct error *text)
{
    const struct point *start = end - 1;

    error_set(text, TW_OK, "in a submission");
    for (size_t i = 0; i < start->queuer_count; i++)
        error_append(text, "%s %s %s", i ? "," : " of changes from", start->queuers[i]->kind,
                     start->queuers[i]->name);
    error_append(text, ", or in its observers");
    return start->queuer_count == 1 && strcmp(start->queuers[0]->kind, "system") == 0
               ? start->queuers[0]->name
               : "";
}

static const char *describe_moment(const struct point *cause, struct error *text)
{
    if (cause->kind == PROBE_SUBMISSION && cause->ends)
        return describe_submission(cause, text);
    if (cause->kind == PROBE_SYSTEM)
        error_set(text, TW_OK, "in system %s", cause->system);
    else if (cause->kind == PROBE_PHASE)
        error_set(text, TW_OK, "in inputs or event handlers, before the %s phase",
                  tw_phase_name(cause->phase));
    else if (cause->kind == PROBE_SUBMISSION)
        error_set(text, TW_OK, "in a callback, before a submission");
    else if (cause->kind == PROBE_STEP)
        error_set(text, TW_OK, "in event handlers, at the end of the step");
    else if (cause->ends)
        error_set(text, TW_OK, "in event handlers or tasks, at the end of the tick");
    else
        error_set(text, TW_OK, "at the start");
    return cause->system;
}

/* Returns the name of the first part that differs, or "". */
static const char *find_value(const struct step_log step_logs[2], const struct parting *parting,
                              struct image_difference *found)
{
    for (size_t side = 0; side < 2; side++) {
        const struct point *point = parting->points[side];

        for (size_t i = 0; i < point->part_count; i++) {
            const struct checksum_part *part =
                &step_logs[side].parts.items[point->first_part + i]->part;

            if (images_differ(step_log_image(&step_logs[0], parting->points[0], part),
                              step_log_image(&step_logs[1], parting->points[1], part), found))
                return part->name;
        }
    }
    return "";
}

static void report(const struct comparison *comparison, const struct parting *parting)
{
    const struct store *store = &comparison->worlds[0]->store;
    struct image_difference found = {0};
    struct error moment;
    const char *component = find_value(comparison->step_logs, parting, &found);
    const char *system = describe_moment(parting->cause, &moment);
    const char *name = entities_find(&store->entities, found.entity)
                           ? names_get(&store->names, found.entity.index)
                           : NULL;

    error_append(&moment, "%s", parting->remark);
    comparison->desc.found(comparison->desc.data,
                           &(tw_difference){comparison->tick, system, moment.message, found.entity,
                                            name ? name : "", component, found.field,
                                            found.values[0], found.values[1]});
}

static tw_status judge(const struct comparison *comparison)
{
    const struct step_log *step_logs = comparison->step_logs;
    const struct point *first = step_logs[0].points.items;
    const struct point *second = step_logs[1].points.items;
    const bool began_alike = first->checksum == second->checksum;

    if (began_alike && last_point(&step_logs[0])->checksum == last_point(&step_logs[1])->checksum)
        return TW_OK;

    const struct parting parting =
        began_alike ? find_parting(step_logs) : (struct parting){{first, second}, first, ""};
    if (comparison->desc.found)
        report(comparison, &parting);
    return TW_FAILED;
}

static tw_status follow_both(struct comparison *comparison, bool ticks)
{
    tw_world *world = comparison->worlds[0];
    tw_snapshot *snapshot = ticks ? comparison->snapshot : NULL;
    struct error error;

    comparison->tick = tw_tick_number(tw_world_context(world));
    if (snapshot && snapshot_take(world, snapshot, 0, &error))
        return calls_fail(&world->thread.calls, error.status, "cannot take a snapshot: %s",
                          error.message);
    if (step_log_follow(&comparison->step_logs[0], world, ticks))
        return world_status(world);
    if (snapshot && snapshot_deserialize(world, snapshot, 0, &error))
        return calls_fail(&world->thread.calls, error.status, "%s", error.message);
    if (step_log_follow(&comparison->step_logs[1], comparison->worlds[1], ticks))
        return world_status(comparison->worlds[1]);
    return judge(comparison);
}

static tw_status run(struct comparison *comparison)
{
    const tw_compare_desc *desc = &comparison->desc;
    tw_status status = follow_both(comparison, false);

    for (uint64_t done = 0; status == TW_OK && (!desc->ticks || done < desc->ticks);) {
        if (!tw_running(tw_world_context(comparison->worlds[0])) ||
            !tw_running(tw_world_context(comparison->worlds[1])))
            break;
        status = follow_both(comparison, true);
        done++;
        if (status == TW_OK && desc->progress && !desc->progress(desc->data, done, desc->ticks))
            break;
    }
    return status;
}

tw_status tw_world_compare(tw_world *first, tw_world *second, const tw_compare_desc *desc)
{
    struct comparison comparison = {.worlds = {first, second ? second : first}};

    if ((desc && !descriptor_read(&comparison.desc, sizeof comparison.desc, desc)) ||
        comparison.desc.reserved)
        return calls_misuse(&first->thread.calls, __func__, BAD_DESCRIPTOR);
    for (size_t i = 0; i < 2; i++) {
        tw_world *world = comparison.worlds[i];

        if (world->stage != STAGE_RUNNING || ticking_is_busy(world))
            return calls_misuse(&world->thread.calls, __func__,
                                "only for started worlds, outside any callback");
    }
    if (first == comparison.worlds[1]) {
        comparison.snapshot = snapshot_new(first, HOST_OWNER);
        if (!comparison.snapshot)
            return calls_no_memory(&first->thread.calls, __func__);
    }

    const tw_status status = run(&comparison);
    snapshot_free(comparison.snapshot);
    step_log_free(&comparison.step_logs[0]);
    step_log_free(&comparison.step_logs[1]);
    return status;
}
