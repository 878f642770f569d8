/* Writing the part of a snapshot that restore.c reads. */
#include "io/saved_author.h"
#include "reflect/packing.h"
#include "tick/state.h"

/* Posts or inputs of one type from one author. */
struct pending {
    const struct author *author;
    const char *site;
    uint32_t flags;
    const tw_type *layout;
    size_t count;
    const tw_entity *targets;
    const char *values;
    uint64_t step; /* that an input waits for, or zero */
};

static void write_clock(struct writer *writer, const struct ticking *ticking)
{
    const struct clock *clock = &ticking->clock;

    write_number(writer, clock->ticks);
    write_number(writer, clock->steps + ticking->tick.step_is_complete);
    write_double(writer, clock->behind);
    write_double(writer, clock->scale);
    write_double(writer, clock->dropped);
    write_number(writer, clock->single_steps);
    write_number(writer, clock->paused);
    write_number(writer, clock->announced_paused);
}

static void write_system(struct writer *writer, const char *name, const struct system_state *state)
{
    write_text(writer, name);
    write_number(writer, state->last_run);
    write_double(writer, state->elapsed);
    write_number(writer, state->waited);
    write_number(writer, state->switched);
}

/* A group that has been switched is saved as a system, under its marked name. */
static void write_systems(struct writer *writer, const struct schedule *schedule)
{
    size_t count = schedule->order.count;

    for (size_t i = 0; i < schedule->groups.count; i++)
        count += schedule->groups.items[i]->switched != NOT_SWITCHED;
    write_number(writer, count);
    for (size_t i = 0; i < schedule->order.count; i++) {
        const struct system *system = schedule->order.items[i];

        write_system(writer, system->author->name, &system->state);
    }
    for (size_t i = 0; i < schedule->groups.count; i++) {
        const struct group *group = schedule->groups.items[i];

        if (group->switched != NOT_SWITCHED)
            write_system(writer, group->marked_name,
                         &(struct system_state){.switched = group->switched});
    }
}

/* In order of key, since the map's own order depends on its history. There are seldom any. */
static void write_streams(struct writer *writer, const struct map *streams, size_t count)
{
    struct map_entry last = {0};

    write_number(writer, count);
    for (size_t written = 0; written < count; written++) {
        const uint64_t after = last.key;

        last.key = UINT64_MAX;
        for (size_t i = 0; i < streams->capacity; i++) {
            if (streams->entries[i].key > after && streams->entries[i].key <= last.key)
                last = streams->entries[i];
        }
        write_number(writer, last.key);
        write_number(writer, last.number);
    }
}

static void write_pending(struct writer *writer, const struct pending *pending)
{
    struct packing packing = {0};

    author_write(writer, pending->author);
    write_text(writer, pending->site);
    write_number(writer, pending->flags | (pending->step ? SAVED_STEP : 0));
    if (pending->step)
        write_number(writer, pending->step);
    packing_begin(&packing, writer, pending->layout);
    write_number(writer, pending->count);
    for (size_t i = 0; pending->targets && i < pending->count; i++) {
        write_number(writer, pending->targets[i].index);
        write_number(writer, pending->targets[i].generation);
    }
    packing_write(&packing, writer, pending->values, pending->count);
    packing_free(&packing);
}

static void write_posts(struct writer *writer, const struct posts *posts)
{
    size_t count = 0;

    for (size_t i = 0; i < posts->runs.count; i++)
        count += posts->runs.items[i].event != NULL;
    write_number(writer, count);
    for (size_t i = 0; i < posts->runs.count; i++) {
        const struct post_run *run = &posts->runs.items[i];
        const uint32_t flags =
            SAVED_EVENT | (run->targeted ? SAVED_TARGETED : 0) | (run->foreign ? SAVED_FOREIGN : 0);

        if (run->event)
            write_pending(writer,
                          &(struct pending){run->author, run->site, flags, &run->event->layout,
                                            posts_in_run(posts, i), posts_targets(posts, run, 0),
                                            posts_payloads(posts, run, 0), 0});
    }
}

static void write_inputs(struct writer *writer, const struct messages *inputs)
{
    write_number(writer, inputs->list.count);
    for (size_t i = 0; i < inputs->list.count; i++) {
        const struct message *input = &inputs->list.items[i];
        const uint32_t flags = SAVED_TARGETED | (input->is_event ? SAVED_EVENT : 0);

        write_pending(writer, &(struct pending){input->author, NULL, flags, input->layout, 1,
                                                &input->entity, message_values(inputs, input),
                                                input->step});
    }
}

void ticking_save(tw_world *world, struct writer *writer)
{
    struct ticking *ticking = world->ticking;

    write_clock(writer, ticking);
    write_systems(writer, &ticking->schedule);
    write_streams(writer, &ticking->streams,
                  ticking->tick.step_is_complete ? 0 : ticking->streams.count);
    write_posts(writer, &ticking->outbox.posts);
    write_inputs(writer, inputs_lock(&ticking->inputs));
    inputs_unlock(&ticking->inputs);
}
