#include "diagnose/step_log.h"

#include "tick/playback.h"
#include "tick/ticking.h"

struct image *step_log_image(const struct step_log *step_log, const struct point *point,
                             const struct checksum_part *part)
{
    for (size_t i = 0; i < point->part_count; i++) {
        struct image *image = step_log->parts.items[point->first_part + i];

        if (checksum_part_is(&image->part, part->name, part->is_state))
            return image;
    }
    return NULL;
}

static bool add_part(struct step_log *step_log, const struct checksum_part *part)
{
    struct image *image = step_log->points.count
                              ? step_log_image(step_log, &array_last(&step_log->points), part)
                              : NULL;

    if (!image || image->part.value != part->value) {
        image = array_reserve_more(&step_log->images, 1) ? image_take(step_log->world, part) : NULL;
        if (!image)
            return false;
        array_put(&step_log->images, image);
    }
    return array_push(&step_log->parts, image);
}

static void note_queuers(struct point *point, const struct commands *commands)
{
    for (size_t i = 0; i < commands->runs.count && point->queuer_count < MOST_QUEUERS; i++) {
        const struct author *author = commands->runs.items[i].author;
        size_t at = 0;

        while (at < point->queuer_count && point->queuers[at] != author)
            at++;
        if (at == point->queuer_count)
            point->queuers[point->queuer_count++] = author;
    }
}

static void add_point(struct step_log *step_log, struct point point)
{
    tw_world *world = step_log->world;
    bool added = world_checksum(world, &point.checksum, &step_log->shares);

    point.queued = playback_queued(world);
    point.first_part = step_log->parts.count;
    point.part_count = step_log->shares.count;
    if (point.kind == PROBE_SUBMISSION && !point.ends)
        note_queuers(&point, thread_commands(&world->thread));
    for (size_t i = 0; added && i < step_log->shares.count; i++)
        added = add_part(step_log, &step_log->shares.items[i]);
    step_log->lacked_memory |= !added || !array_push(&step_log->points, point);
}

static void notice(void *data, const struct probe_note *note)
{
    const bool system_ends = note->kind == PROBE_SYSTEM && note->ends;

    if (system_ends || note->kind == PROBE_SUBMISSION || (note->kind == PROBE_STEP && note->ends) ||
        (note->kind == PROBE_PHASE && !note->ends))
        add_point(data, (struct point){.kind = note->kind,
                                       .ends = note->ends,
                                       .phase = note->phase,
                                       .system = system_ends ? note->author->name : ""});
}

static void clear(struct step_log *step_log)
{
    for (size_t i = 0; i < step_log->images.count; i++)
        image_free(step_log->images.items[i]);
    step_log->images.count = step_log->parts.count = step_log->points.count = 0;
}

tw_status step_log_follow(struct step_log *step_log, tw_world *world, bool ticks)
{
    const struct probe probe = {notice, step_log};

    clear(step_log);
    step_log->world = world;
    add_point(step_log, (struct point){.kind = PROBE_DEFERRED, .system = ""});
    if (ticks) {
        if (ticking_add_probe(world, &probe))
            (void)tw_world_step(world);
        else
            step_log->lacked_memory = true;
        ticking_remove_probe(world, &probe);
        add_point(step_log, (struct point){.kind = PROBE_DEFERRED, .ends = true, .system = ""});
    }
    if (step_log->lacked_memory)
        calls_no_memory(&world->thread.calls, "tw_world_compare");
    return world_status(world);
}

void step_log_free(struct step_log *step_log)
{
    clear(step_log);
    array_free(&step_log->images);
    array_free(&step_log->parts);
    array_free(&step_log->points);
    array_free(&step_log->shares);
}
