/* How the outside reaches a tick: inputs, edits, a shared bus, and scripts that repeat them. */
#include "reflect/layout.h"
#include "store/usage.h"
#include "tick/state.h"

#include <stdatomic.h>

/* Warns once, since a game that does it does so in every tick. */
static tw_status refuse_input(const tw_context *tw, const tw_type *type)
{
    if (!atomic_exchange(&tw->world->ticking->has_refused_input, true))
        log_line(&tw->world->logger, TW_WARNING, NULL,
                 "plugin \"%s\" cannot queue the input \"%s\" while %s", tw->author->plugin,
                 type->name, tw->world->seal.reason);
    return TW_BAD_INPUT;
}

/* Any thread may be here, so it reads nothing of the world that the world's thread writes. */
static tw_status queue_input(tw_context *tw, const struct message *model, const void *value,
                             const char *call)
{
    struct error error;

    if (tw->thread->job)
        return calls_misuse(context_calls(tw), call, "not allowed in a parallel job");
    if (layout_check(model->layout, &error) != TW_OK) {
        log_line(&tw->world->logger, TW_ERROR, NULL, "plugin \"%s\": %s: %s", tw->author->plugin,
                 call, error.message);
        return TW_MISUSE;
    }
    if (context_is_shut_out(tw))
        return refuse_input(tw, model->layout);
    return inputs_queue(&tw->world->ticking->inputs, model, value);
}

uint64_t outside_next_step(const tw_world *world)
{
    return world->ticking->clock.steps + world->ticking->tick.took_inputs;
}

tw_status outside_queue(tw_context *tw, uint64_t step, const struct outside_item *item,
                        const tw_type *type, const char *call)
{
    const struct message model = {.layout = type,
                                  .author = tw->author,
                                  .entity = item->entity,
                                  .is_event = item->kind == OUTSIDE_EVENT,
                                  .step = step > outside_next_step(tw->world) ? step : 0};

    return queue_input(tw, &model, item->bytes, call);
}

tw_status tw_input_type(tw_context *tw, tw_entity entity, const tw_type *type, const void *value)
{
    const struct message model = {.layout = type, .author = tw->author, .entity = entity};

    return queue_input(tw, &model, value, "tw_input");
}

tw_status tw_input_event_type(tw_context *tw, tw_entity target, const tw_type *type,
                              const void *payload)
{
    const struct message model = {
        .layout = type, .author = tw->author, .entity = target, .is_event = true};

    return queue_input(tw, &model, payload, "tw_input_event");
}

/* Only plain bytes can be recorded and played back. `use` completes "cannot be". */
static tw_status check_plain(const struct type *type, const char *use, struct error *error)
{
    if (type->layout.bytes && !type_owns_values(type))
        return TW_OK;
    return error_set(error, TW_BAD_INPUT,
                     "\"%s\" cannot be %s, as it is a tag or a buffer or has a release hook",
                     type->layout.name, use);
}

struct type *outside_component(const tw_world *world, const char *name, struct error *error)
{
    struct type *type = types_find(&world->store.types, name);

    if (type)
        return check_plain(type, "an input", error) == TW_OK ? type : NULL;
    error_set(error, TW_BAD_INPUT, "no plugin registers the component \"%s\"", name);
    types_suggest(&world->store.types, name, error);
    return NULL;
}

const tw_type *outside_event(const tw_world *world, const tw_type *type, struct error *error)
{
    const struct event *event = events_resolve(&world->ticking->bus.events, type, error);

    return event ? &event->layout : NULL;
}

static void write_value(tw_world *world, struct type *type, tw_entity entity, const void *value,
                        const struct author *author)
{
    const struct cell cell = store_find(&world->store, entity, type);
    struct column *column = cell.column;

    if (column) {
        values_fill(column_at(column, cell.row), column->size, 1, value);
        column->written = world->store.time;
        if (type->watch)
            watch_mark_entity(type->watch, &world->store, entity, false);
        if (!tw_same(entity, GLOBAL_ENTITY))
            usage_note_write(&world->store, type, author);
    }
}

static void apply_value(tw_world *world, struct type *type, tw_entity entity, const void *value)
{
    const struct author *author = world->thread.calls.frame->author;

    if (index_is_local(entity.index) || !store_is_alive(&world->store, entity))
        return;
    if ((type->flags & TW_RESET_INPUT) &&
        !array_push(&world->ticking->resets, (struct reset){type, entity, author}))
        calls_no_memory(&world->thread.calls, "tw_input");
    else
        write_value(world, type, entity, value, author);
}

void outside_reset_inputs(tw_world *world)
{
    struct ticking *ticking = world->ticking;

    for (size_t i = 0; i < ticking->resets.count; i++) {
        const struct reset *reset = &ticking->resets.items[i];

        write_value(world, reset->type, reset->entity, reset->type->layout.defaults, reset->author);
    }
    ticking->resets.count = 0;
}

static void tell(const tw_world *world, enum outside_kind kind, uint32_t moment,
                 const struct message *message, const void *value)
{
    const tw_type *layout = message->layout;

    PROBE(&world->ticking->probes, .kind = PROBE_OUTSIDE, .author = message->author, .type = layout,
          .item = &(struct outside_item){kind, moment, layout->name, message->entity, value,
                                         layout->bytes});
}

static tw_status apply_input(tw_world *world, const struct message *message, const void *value,
                             struct error *error)
{
    const uint32_t step = world->ticking->tick.record.steps;

    if (index_is_local(message->entity.index))
        return error_set(error, TW_BAD_INPUT,
                         "entity %u:%u is local, and inputs are for the simulation",
                         message->entity.index, message->entity.generation);

    if (message->is_event) {
        struct event *event = events_resolve(&world->ticking->bus.events, message->layout, error);

        if (!event)
            return error->status;
        tell(world, OUTSIDE_EVENT, step, message, value);
        events_emit(
            world, &(struct emission){.event = event, .target = message->entity, .payload = value});
        return TW_OK;
    }

    struct type *type = outside_component(world, message->layout->name, error);
    if (!type)
        return error->status;
    if (!layout_equal(&type->layout, message->layout, error))
        return error_prefix(error,
                            "\"%s\" was registered with another layout: ", type->layout.name);
    tell(world, OUTSIDE_VALUE, step, message, value);
    apply_value(world, type, message->entity, value);
    return TW_OK;
}

static void apply_due_inputs(tw_world *world)
{
    const struct messages *due = &world->ticking->inputs.due;
    const uint64_t step = world->ticking->clock.steps;
    struct calls *calls = &world->thread.calls;
    struct error error;

    if (!inputs_take(&world->ticking->inputs, step))
        calls_no_memory(calls, "tw_input_at");
    for (size_t i = 0; i < due->list.count && !calls_failed(calls); i++) {
        const struct message *message = &due->list.items[i];
        struct frame frame;

        if (message->step > step)
            continue;
        calls_enter(calls, &frame, message->author, 0);
        if (apply_input(world, message, message_values(due, message), &error) != TW_OK)
            calls_misuse(calls, message->is_event ? "tw_input_event" : "tw_input", "%s",
                         error.message);
        calls_leave(calls);
    }
}

static tw_status may_amend(tw_context *tw, const char *call)
{
    struct calls *calls = context_calls(tw);
    struct error error;

    if ((calls->frame->limits & ~(uint32_t)IN_SIMULATION) || ticking_is_in_tick(tw->world) ||
        tw->world->stage != STAGE_RUNNING)
        return calls_misuse(calls, call, "allowed only between ticks; see tw_defer");
    if (world_check_seal(tw->world, "amend the world", &error))
        return context_refuse(tw, &error);
    if (tw_run_mode(tw) == TW_MODE_RUN)
        return TW_OK;
    error_set(&error, TW_BAD_INPUT, "nothing can be amended during a replay or a resimulation");
    return context_refuse(tw, &error);
}

tw_status tw_amend_type(tw_context *tw, tw_entity entity, const tw_type *type, const void *value)
{
    const tw_status status = may_amend(tw, "tw_amend");
    const struct type *known = status ? NULL : thread_type(tw->thread, type, "tw_amend");
    struct error error;

    if (!known)
        return status ? status : TW_MISUSE;

    const tw_type *layout = &known->layout;
    if (!value)
        return calls_misuse(context_calls(tw), "tw_amend", "the value is null");
    if (check_plain(known, "edited", &error) != TW_OK)
        return context_refuse(tw, &error);
    if (!tw_alive(tw, entity) || !tw_has_type(tw, entity, type)) {
        error_set(&error, TW_BAD_INPUT, "entity %u:%u is not alive or has no \"%s\"", entity.index,
                  entity.generation, layout->name);
        return context_refuse(tw, &error);
    }
    if (!index_is_local(entity.index))
        tell(tw->world, OUTSIDE_EDIT, 0,
             &(struct message){.layout = layout, .author = tw->author, .entity = entity}, value);
    tw_set_type(tw, entity, type, value);
    return TW_OK;
}

tw_status tw_amend_system(tw_context *tw, const char *name, bool on)
{
    struct ticking *ticking = tw->world->ticking;
    const uint8_t byte = on;
    tw_status status = may_amend(tw, __func__);

    if (status == TW_OK)
        status = tw_enable_system(tw, name, on);
    if (status != TW_OK)
        return status;

    const struct outside_item item = {
        .kind = OUTSIDE_SWITCH,
        .name = systems_full_name(tw, name),
        .bytes = &byte,
        .size = sizeof byte,
    };
    PROBE(&ticking->probes, .kind = PROBE_OUTSIDE, .author = tw->author, .item = &item);
    return TW_OK;
}

static tw_status play_switch(tw_world *world, const struct outside_item *item, struct error *error)
{
    const uint8_t *on = item->bytes;

    if (item->size != sizeof *on || tw_enable_system(tw_world_context(world), item->name, *on))
        return error_set(error, TW_BAD_INPUT, "the system \"%s\" cannot be switched", item->name);
    return TW_OK;
}

/* A post or an emit between ticks is told as any other is. */
static void tell_again(const tw_world *world, const struct outside_item *item, const tw_type *type)
{
    if (world->ticking->mode == TW_MODE_RESIMULATION &&
        (ticking_is_in_tick(world) || item->kind > OUTSIDE_EMIT))
        PROBE(&world->ticking->probes, .kind = PROBE_OUTSIDE, .type = type, .item = item);
}

/* With `foreign`, a post stays off the shared bus. */
static tw_status play_item(tw_world *world, const struct outside_item *item, bool foreign,
                           struct error *error)
{
    if (item->kind == OUTSIDE_SWITCH) {
        tell_again(world, item, NULL);
        return play_switch(world, item, error);
    }

    struct ticking *ticking = world->ticking;
    const bool is_value = item->kind == OUTSIDE_VALUE || item->kind == OUTSIDE_EDIT;
    struct type *type = is_value ? outside_component(world, item->name, error) : NULL;
    struct event *event = is_value ? NULL : events_find(&ticking->bus.events, item->name);

    if (!type && (!event || event->builtin))
        return is_value ? error->status : events_unknown(&ticking->bus.events, item->name, error);

    const tw_type *layout = type ? &type->layout : &event->layout;
    if (layout->bytes != item->size)
        return error_set(error, TW_BAD_INPUT, "\"%s\" has %u bytes, not %zu", item->name,
                         layout->bytes, item->size);
    if (!array_reserve(&ticking->aligned, item->size + 1))
        return error_no_memory(error);

    const void *value = item->size ? memcpy(ticking->aligned.items, item->bytes, item->size) : NULL;
    const struct post_run run = {.event = event,
                                 .author = world->thread.calls.root.author,
                                 .targeted = !tw_is_null(item->entity),
                                 .foreign = foreign};
    tell_again(world, item, layout);
    if (item->kind == OUTSIDE_EDIT)
        tw_set_type(tw_world_context(world), item->entity, layout, value);
    else if (type)
        apply_value(world, type, item->entity, value);
    else if (item->kind == OUTSIDE_EVENT || item->kind == OUTSIDE_EMIT)
        events_emit(world,
                    &(struct emission){.event = event, .target = item->entity, .payload = value});
    else
        events_post(world, &run, &item->entity, value, 1);
    return TW_OK;
}

/* Plays the script's next items for as long as they are in a range of kinds and for this moment. */
static void play(tw_world *world, enum outside_kind first, enum outside_kind last, uint32_t moment)
{
    struct tick *tick = &world->ticking->tick;
    struct error error;

    for (; tick->next_item < tick->script->item_count && !world_status(world); tick->next_item++) {
        const struct outside_item *item = &tick->script->items[tick->next_item];

        if (item->kind < first || item->kind > last || item->moment != moment)
            break;
        if (play_item(world, item, true, &error) != TW_OK)
            calls_fail(&world->thread.calls, error.status, "a recorded input does not fit: %s",
                       error.message);
    }
}

void outside_send_again(tw_world *world, const struct outside_item *item)
{
    struct error error;

    if (play_item(world, item, false, &error) != TW_OK)
        calls_fail(&world->thread.calls, error.status,
                   "cannot send \"%s\" again after a rewind: %s", item->name, error.message);
}

void outside_start_tick(tw_world *world)
{
    inputs_play(&world->ticking->inputs, true);
    play(world, OUTSIDE_POST, OUTSIDE_SWITCH, 0);
}

void outside_end_tick(tw_world *world)
{
    const struct tick *tick = &world->ticking->tick;

    inputs_play(&world->ticking->inputs, false);
    if (tick->next_item < tick->script->item_count)
        calls_fail(&world->thread.calls, TW_BAD_INPUT,
                   "a recorded input does not fit: \"%s\" is out of order, or for a moment that "
                   "its tick does not have",
                   tick->script->items[tick->next_item].name);
}

void outside_apply_inputs(tw_world *world)
{
    struct ticking *ticking = world->ticking;

    ticking->tick.took_inputs = true;
    if (ticking->tick.script)
        play(world, OUTSIDE_VALUE, OUTSIDE_EVENT, ticking->tick.record.steps);
    else if (ticking->inputs.any_waiting)
        apply_due_inputs(world);
}

/* An arrival whose event a reload has taken away or changed is dropped. */
static void receive(tw_world *world, const struct message *message, const char *values)
{
    struct ticking *ticking = world->ticking;
    struct error error;
    const struct post_run run = {
        .event = events_resolve(&ticking->bus.events, message->layout, &error),
        .author = world->thread.calls.root.author,
        .foreign = true,
    };

    if (!run.event) {
        log_line(&world->logger, TW_WARNING, NULL, "dropped %zu posts from the shared bus: %s",
                 message->count, error.message);
        return;
    }
    for (size_t i = 0; ticking->probes.count && i < message->count; i++)
        tell(world, OUTSIDE_ARRIVAL, ticking->tick.syncs, message,
             values ? values + i * message->layout->bytes : NULL);
    events_post(world, &run, NULL, values, message->count);
}

void outside_receive(tw_world *world)
{
    struct ticking *ticking = world->ticking;

    if (ticking->tick.script) {
        play(world, OUTSIDE_ARRIVAL, OUTSIDE_ARRIVAL, ticking->tick.syncs);
        return;
    }

    const struct messages *arrived = member_receive(ticking->member);
    if (!arrived)
        calls_fail(&world->thread.calls, TW_FAILED,
                   "too many posts came from the shared bus since this world's last sync");
    for (size_t i = 0; arrived && i < arrived->list.count && !world_status(world); i++)
        receive(world, &arrived->list.items[i], message_values(arrived, &arrived->list.items[i]));
}
