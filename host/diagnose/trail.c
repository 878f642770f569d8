#include "diagnose/trail.h"

#include "tick/playback.h"
#include "tick/ticking.h"

struct image *trail_image(const struct trail *trail, const struct point *point,
                          const struct checksum_part *part)
{
    for (size_t i = 0; i < point->part_count; i++) {
        struct image *image = trail->parts.items[point->first_part + i];

        if (image_is_of(image, part))
            return image;
    }
    return NULL;
}

static bool add_part(struct trail *trail, const struct checksum_part *part)
{
    struct image *image =
        trail->points.count ? trail_image(trail, &array_last(&trail->points), part) : NULL;

    if (!image || image_part(image)->value != part->value) {
        image = array_reserve_more(&trail->images, 1) ? image_take(trail->world, part) : NULL;
        if (!image)
            return false;
        array_put(&trail->images, image);
    }
    return array_push(&trail->parts, image);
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

static void add_point(struct trail *trail, struct point point)
{
    tw_world *world = trail->world;
    bool added = world_checksum(world, &point.checksum, &trail->shares);

    point.queued = playback_queued(world);
    point.first_part = trail->parts.count;
    point.part_count = trail->shares.count;
    if (point.kind == PROBE_SUBMISSION && !point.ends)
        note_queuers(&point, &world->lane.commands);
    for (size_t i = 0; added && i < trail->shares.count; i++)
        added = add_part(trail, &trail->shares.items[i]);
    trail->lacked_memory |= !added || !array_push(&trail->points, point);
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

static void clear(struct trail *trail)
{
    for (size_t i = 0; i < trail->images.count; i++)
        image_free(trail->images.items[i]);
    trail->images.count = trail->parts.count = trail->points.count = 0;
}

tw_status trail_follow(struct trail *trail, tw_world *world, bool ticks)
{
    const struct probe probe = {notice, trail};

    clear(trail);
    trail->world = world;
    add_point(trail, (struct point){.kind = PROBE_DEFERRED, .system = ""});
    if (ticks) {
        if (ticking_add_probe(world, &probe))
            (void)tw_world_step(world);
        else
            trail->lacked_memory = true;
        ticking_remove_probe(world, &probe);
        add_point(trail, (struct point){.kind = PROBE_DEFERRED, .ends = true, .system = ""});
    }
    if (trail->lacked_memory)
        calls_no_memory(&world->lane.calls, "tw_world_compare");
    return world_status(world);
}

void trail_free(struct trail *trail)
{
    clear(trail);
    array_free(&trail->images);
    array_free(&trail->parts);
    array_free(&trail->points);
    array_free(&trail->shares);
}
