#include "diagnose/races.h"

#include "diagnose/mirror.h"
#include "diagnose/report.h"
#include "diagnose/rivals.h"
#include "reflect/compare.h"
#include "render/renderer.h"

static const char switch_field[] = "(switch)";

/* The handlers of one event, or the observers of one kind of change in a pass, at a priority. */
struct round {
    uint64_t delivery;
    int32_t priority;
    struct window window;
    const struct frame *frame; /* of the one that is running */
};

struct races {
    tw_world *world;
    struct conflicts conflicts;
    struct mirror mirror;
    bool stale; /* something but a system may have written since the mirror last looked */
    struct window step;
    struct window tick; /* of the systems outside the fixed steps */
    /* The running system, or null. It answers for the handlers and observers that it sets off. */
    const struct author *system;
    struct window *window;
    uint64_t began; /* the store's time */
    /* The first `depth` have a running callback, which also answers for those that it sets off. */
    ARRAY(struct round) rounds;
    size_t depth;
    struct rivals rivals;
    bool in_tick;    /* outside, a restore or a reload may have replaced all the values */
    bool has_stamps; /* the writes that the mirror has not seen are stamped `looked` or later */
    uint64_t looked;
    /* The first queued command that has not been looked at. */
    size_t next_run;
    size_t next_in_run;
    struct map queued; /* by word_key: one more than where the last queued value starts */
};

static bool is_watching(const struct races *races)
{
    return races->system || races->depth;
}

static void touch(struct races *races, tw_conflict_kind kind, tw_entity entity, const char *name,
                  const char *field)
{
    struct touch made = {kind, races->system, NULL, entity, name, field};
    bool noted = !races->system || conflicts_touch(&races->conflicts, races->window, &made);

    for (size_t i = 0; noted && kind != TW_CONFLICT_READ_ONLY && i < races->depth; i++) {
        struct round *round = &races->rounds.items[i];

        made.author = round->frame->subscription->callback.author;
        made.role = round->frame->subscription->kind->name;
        noted = conflicts_touch(&races->conflicts, &round->window, &made);
    }
    if (!noted)
        report_no_memory(races->world);
}

static void touch_value(struct races *races, const struct value_change *change, const char *field)
{
    const struct column *column = change->column;
    const char *name = column->type->layout.name;

    /* Every call that gives the right to write stamps the column. */
    if (!column->is_switch && column->written < races->began)
        touch(races, TW_CONFLICT_READ_ONLY, change->entity, name, field);
    touch(races, TW_CONFLICT_FIELD, change->entity, name, field);
}

static void note_change(void *data, const struct value_change *change)
{
    const struct type *type = change->column->type;
    const tw_field *field = NULL;

    if (change->column->is_switch) {
        touch_value(data, change, switch_field);
    } else if (type->flags & TW_BUFFER) {
        if (first_different_item(&type->layout, (const void *)change->before,
                                 (const void *)change->after) != SIZE_MAX)
            touch_value(data, change, NULL);
    } else {
        while ((field = next_different_field(&type->layout, field, change->before, change->after)))
            touch_value(data, change, field->name);
    }
}

static bool wants_column(const void *data, const struct table *table, const struct column *column)
{
    (void)data;
    (void)table;
    return column->is_switch ? column->role == COLUMN_SWITCHES : column->type->layout.field_count;
}

/* An add changes the fields in which it differs from the value that it will replace. */
static bool note_queued_value(struct races *races, const struct run *run, size_t index)
{
    const struct store *store = &races->world->store;
    const struct commands *commands = thread_commands(&races->world->thread);
    const tw_type *layout = &run->type->layout;
    const tw_entity entity = run_entity(commands, run, index);
    const size_t value = run->values + (run_is_whole(run) ? 0 : index * run->type->value_size);

    if (!store_is_alive(store, entity))
        return true;

    struct map_entry *last = map_insert(&races->queued, word_key(entity, run->type));
    if (!last)
        return false;

    const char *old = last->number ? commands->values.items + last->number - 1
                                   : store_value(store, entity, run->type);
    last->number = value + 1;
    for (size_t i = 0; i < layout->field_count; i++) {
        if (!old || field_differs(&layout->fields[i], old, commands->values.items + value))
            touch(races, TW_CONFLICT_FIELD, entity, layout->name, layout->fields[i].name);
    }
    return true;
}

static bool note_queued_values(struct races *races)
{
    const struct commands *commands = thread_commands(&races->world->thread);

    for (size_t r = races->next_run; r < commands->runs.count; r++) {
        const struct run *run = &commands->runs.items[r];

        for (size_t i = r == races->next_run ? races->next_in_run : 0;
             run->operation == OP_ADD && run->has_values && i < run->count; i++) {
            if (!note_queued_value(races, run, i))
                return false;
        }
    }
    return true;
}

/* The mirror is up to date. The last run of commands may yet grow. */
static void mark_as_seen(struct races *races)
{
    const struct commands *commands = thread_commands(&races->world->thread);

    races->stale = false;
    races->has_stamps = true;
    races->looked = races->world->store.time - 1; /* the stamp of a running system's writes */
    races->next_run = commands->runs.count ? commands->runs.count - 1 : 0;
    races->next_in_run = commands->runs.count ? array_last(&commands->runs).count : 0;
}

/* Puts what has changed down to those that are running. */
static void collect(struct races *races, uint64_t since)
{
    if (!is_watching(races))
        return;
    if (!mirror_compare(&races->mirror, since) || !note_queued_values(races))
        report_no_memory(races->world);
    mark_as_seen(races);
}

/* Puts it down to nobody. */
static void refresh(struct races *races)
{
    if (races->stale && !mirror_take(&races->mirror))
        report_no_memory(races->world);
    mark_as_seen(races);
}

static void begin_system(struct races *races, const struct probe_note *note)
{
    refresh(races);
    races->system = note->author;
    races->window = note->phase == TW_FIXED ? &races->step : &races->tick;
    races->began = races->world->store.time;
}

void races_pass(struct races *races, bool applied)
{
    if (!applied) {
        collect(races, 0);
        return;
    }
    map_clear(&races->queued);
    races->stale = true;
    races->has_stamps = false;
    if (is_watching(races))
        refresh(races);
    races->next_run = races->next_in_run = 0;
}

/* Between ticks, a reload may change names and rules, and a restore the commands. */
static void forget_addresses(struct races *races)
{
    conflicts_forget_verdicts(&races->conflicts);
    map_clear(&races->queued);
    races->has_stamps = false;
}

/* Handlers and observers may be many, so before each this looks only where there are stamps. */
static void catch_up(struct races *races)
{
    if (is_watching(races)) {
        collect(races, races->looked);
        return;
    }
    if (races->has_stamps && !mirror_compare(&races->mirror, races->looked))
        report_no_memory(races->world);
    races->stale = !races->has_stamps;
    refresh(races);
}

static void begin_callback(struct races *races, const struct frame *frame)
{
    const struct subscription *subscription = frame->subscription;

    if (!rivals_update(&races->rivals, &races->world->subscriptions) ||
        !array_extend(&races->rounds, races->depth + 1)) {
        report_no_memory(races->world);
        return;
    }
    if (!rivals_exist(&races->rivals, subscription))
        return;

    struct round *round = &races->rounds.items[races->depth];
    if (round->delivery != frame->delivery || round->priority != subscription->priority) {
        window_clear(&round->window);
        if (!races->in_tick && !is_watching(races))
            forget_addresses(races);
    }
    catch_up(races);
    round->delivery = frame->delivery;
    round->priority = subscription->priority;
    round->frame = frame;
    races->depth++;
}

void races_switch(struct races *races, const struct frame *entering)
{
    if (entering && entering->subscription && races->world->stage >= STAGE_RUNNING) {
        begin_callback(races, entering);
    } else if (!entering && races->depth &&
               races->rounds.items[races->depth - 1].frame == races->world->thread.calls.frame) {
        collect(races, races->looked);
        races->depth--;
        races->stale |= !is_watching(races);
    }
}

void races_probe(struct races *races, const struct probe_note *note)
{
    if (note->kind == PROBE_SYSTEM) {
        collect(races, 0);
        races->system = NULL;
        if (!note->ends)
            begin_system(races, note);
        return;
    }
    races->stale |= !races->system;
    if (note->kind == PROBE_TICK || note->kind == PROBE_DEFERRED) {
        races->in_tick = note->kind == PROBE_TICK && !note->ends;
        forget_addresses(races);
    }
    if (note->kind == PROBE_TICK && note->ends)
        window_clear(&races->tick);
    else if (note->kind == PROBE_STEP && note->ends)
        window_clear(&races->step);
    else if ((note->kind == PROBE_EMIT || note->kind == PROBE_POST) && !tw_is_null(note->target))
        touch(races, TW_CONFLICT_EVENT, note->target, note->type->name, NULL);
}

static void note_renderer_object(void *data, const struct author *author, const char *object,
                                 bool changed)
{
    (void)author;
    if (changed)
        touch(data, TW_CONFLICT_RENDERER, tw_null(), object, NULL);
}

const struct conflicts *races_conflicts(const struct races *races)
{
    return &races->conflicts;
}

struct races *races_new(tw_world *world)
{
    struct races *races = memory_zeroed(1, sizeof *races);

    if (!races || !renderer_watch(world, (struct renderer_watcher){note_renderer_object, races})) {
        memory_free(races);
        return NULL;
    }
    races->world = world;
    races->conflicts.world = world;
    races->stale = true;
    races->mirror = (struct mirror){
        .store = &world->store, .wants = wants_column, .changed = note_change, .data = races};
    return races;
}

void races_free(struct races *races)
{
    if (!races)
        return;
    conflicts_free(&races->conflicts);
    mirror_free(&races->mirror);
    window_free(&races->step);
    window_free(&races->tick);
    for (size_t i = 0; i < races->rounds.count; i++)
        window_free(&races->rounds.items[i].window);
    array_free(&races->rounds);
    rivals_free(&races->rivals);
    map_free(&races->queued);
    memory_free(races);
}
