#include "diagnose/races.h"

#include "diagnose/mirror.h"
#include "diagnose/report.h"
#include "store/compare.h"
#include "world/renderer.h"

static const char switch_field[] = "(switch)";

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
    uint64_t began;    /* the store's time */
    size_t first_run;  /* of the commands that it has queued */
    struct map queued; /* by word_key: one more than where the last queued value starts */
};

static void touch(struct races *races, tw_conflict_kind kind, tw_entity entity, const char *name,
                  const char *field)
{
    const struct touch made = {kind, races->system, entity, name, field};

    if (races->system && !conflicts_touch(&races->conflicts, races->window, &made))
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
    return column->is_switch || column->type->layout.field_count;
}

/* An add changes the fields in which it differs from the value that it will replace. */
static bool note_queued_value(struct races *races, const struct run *run, size_t index)
{
    const struct store *store = &races->world->store;
    const struct commands *commands = &races->world->lane.commands;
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
    const struct commands *commands = &races->world->lane.commands;

    for (; races->first_run < commands->runs.count; races->first_run++) {
        const struct run *run = &commands->runs.items[races->first_run];

        for (size_t i = 0; run->operation == OP_ADD && run->has_values && i < run->count; i++) {
            if (!note_queued_value(races, run, i))
                return false;
        }
    }
    return true;
}

static void collect(struct races *races)
{
    if (races->system && !(mirror_compare(&races->mirror, 0) && note_queued_values(races)))
        report_no_memory(races->world);
}

static void refresh(struct races *races)
{
    if (races->stale && !mirror_take(&races->mirror))
        report_no_memory(races->world);
    races->stale = false;
    races->first_run = races->world->lane.commands.runs.count;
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
        collect(races);
        return;
    }
    map_clear(&races->queued);
    races->stale = true;
    if (races->system)
        refresh(races);
    races->first_run = 0;
}

/* Before the next tick, a reload may change names and rules, and a restore the commands. */
static void end_tick(struct races *races)
{
    window_clear(&races->tick);
    conflicts_forget_verdicts(&races->conflicts);
    map_clear(&races->queued);
}

void races_probe(struct races *races, const struct probe_note *note)
{
    if (note->kind == PROBE_SYSTEM) {
        collect(races);
        races->system = NULL;
        if (!note->ends)
            begin_system(races, note);
        return;
    }
    races->stale |= !races->system;
    if (note->kind == PROBE_TICK && note->ends)
        end_tick(races);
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
    map_free(&races->queued);
    memory_free(races);
}
