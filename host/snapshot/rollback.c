/* Correcting the inputs of kept steps, and going back to them. */
#include "entity/queries.h"
#include "reflect/layout.h"
#include "scene/scenes.h"
#include "snapshot/history.h"
#include "tick/outside.h"
#include "tick/ticking.h"

#include <inttypes.h>

/* Null, with the reason for tw_error, unless the step can be gone back to. */
static struct history *history_with(tw_context *tw, uint64_t step)
{
    struct history *history = history_of(tw->world);
    struct error error;

    if (context_is_shut_out(tw))
        world_check_seal(tw->world, "change the past", &error);
    else if (tw_run_mode(tw) != TW_MODE_RUN)
        error_set(&error, TW_BAD_INPUT, "the past cannot change during a replay or a resimulation");
    else if (history_step(history, step))
        return history;
    else if (history && history->steps.count)
        error_set(&error, TW_BAD_INPUT,
                  "step %" PRIu64 " is not kept; steps %" PRIu64 " to %" PRIu64 " are", step,
                  history->steps.items[0].number, array_last(&history->steps).number);
    else
        error_set(&error, TW_BAD_INPUT, "step %" PRIu64 " is not kept, and neither is any other%s",
                  step, history && history->length ? "" : "; see tw_keep_steps");
    context_refuse(tw, &error);
    return NULL;
}

/* The world's layout for an input. Null after reporting the misuse. */
static const tw_type *input_layout(tw_context *tw, const tw_type *type, bool is_event,
                                   const char *call)
{
    struct error error;

    if (!snapshots_allow(tw, call))
        return NULL;
    if (is_event && layout_check(type, &error) == TW_OK) {
        const tw_type *event = outside_event(tw->world, type, &error);
        if (event)
            return event;
    } else if (!is_event) {
        const struct type *known = thread_type(tw->thread, type, call);
        if (!known || outside_component(tw->world, known->layout.name, &error))
            return known ? &known->layout : NULL;
    }
    calls_misuse(context_calls(tw), call, "%s", error.message);
    return NULL;
}

static tw_status correct(tw_context *tw, uint64_t step, struct outside_item item,
                         const tw_type *layout)
{
    struct history *history = history_with(tw, step);

    if (!history)
        return TW_BAD_INPUT;

    struct kept_tick *tick = history_tick(history, step);
    item.moment = (uint32_t)(step - tick->first_step);
    item.name = layout->name;
    item.size = layout->bytes;
    item.bytes = item.bytes ? item.bytes : layout->defaults;

    struct map *pool = &tw->world->authors.texts;
    if (item.kind == OUTSIDE_VALUE ? kept_items_replace(&tick->items, pool, item)
                                   : kept_items_add(&tick->items, pool, item))
        return TW_OK;
    return context_no_memory(tw);
}

tw_status tw_correct_input_type(tw_context *tw, uint64_t step, tw_entity entity,
                                const tw_type *type, const void *value)
{
    const struct outside_item item = {.kind = OUTSIDE_VALUE, .entity = entity, .bytes = value};
    const tw_type *layout = input_layout(tw, type, false, "tw_correct_input");

    return layout ? correct(tw, step, item, layout) : TW_MISUSE;
}

tw_status tw_correct_event_type(tw_context *tw, uint64_t step, tw_entity target,
                                const tw_type *type, const void *payload)
{
    const struct outside_item item = {.kind = OUTSIDE_EVENT, .entity = target, .bytes = payload};
    const tw_type *layout = input_layout(tw, type, true, "tw_correct_event");

    return layout ? correct(tw, step, item, layout) : TW_MISUSE;
}

tw_status tw_cancel_input_type(tw_context *tw, uint64_t step, tw_entity entity, const tw_type *type)
{
    const bool is_event = type && type->name && tw_event_by_name(tw, type->name);
    const tw_type *layout = input_layout(tw, type, is_event, "tw_cancel_input");
    struct history *history = layout ? history_with(tw, step) : NULL;

    if (!history)
        return layout ? TW_BAD_INPUT : TW_MISUSE;

    struct kept_tick *tick = history_tick(history, step);
    struct outside_item like = {.kind = OUTSIDE_VALUE,
                                .moment = (uint32_t)(step - tick->first_step),
                                .name = layout->name,
                                .entity = entity};
    kept_items_cancel(&tick->items, &like);
    like.kind = OUTSIDE_EVENT;
    kept_items_cancel(&tick->items, &like);
    return TW_OK;
}

/* Plays a tick from the start of one of its steps if it `resumes`, and otherwise whole. */
static void play(struct history *history, struct kept_tick *tick, bool resumes, uint32_t skipped)
{
    history->script.count = 0;
    kept_items_settle(&tick->items);
    for (size_t i = 0; i < tick->items.list.count; i++) {
        struct outside_item item = kept_items_at(&tick->items, i);

        if (resumes && item_rank(&item) <= (uint64_t)skipped * 2)
            continue;
        item.moment -= skipped;
        array_put(&history->script, item);
    }
    ticking_play(history->world, &(struct tick_script){.dt = tick->dt,
                                                       .steps = tick->steps - skipped,
                                                       .resumes = resumes,
                                                       .halts = tick->halts,
                                                       .items = history->script.items,
                                                       .item_count = history->script.count});
}

/* What the program has sent or amended since the last tick went with the restore. */
static void send_again(struct history *history)
{
    kept_items_settle(&history->open.items);
    for (size_t i = 0; i < history->open.items.list.count; i++) {
        const struct outside_item item = kept_items_at(&history->open.items, i);

        outside_send_again(history->world, &item);
    }
}

static void resimulate(struct history *history, uint64_t step)
{
    struct kept_tick *first = history_tick(history, step);

    play(history, first, true, (uint32_t)(step - first->first_step));
    for (struct kept_tick *tick = first + 1; tick <= &array_last(&history->ticks); tick++)
        play(history, tick, false, 0);
    send_again(history);
}

static tw_status go_back(struct history *history, uint64_t step, bool stays, struct error *error)
{
    tw_world *world = history->world;
    size_t most_items = 0;

    for (size_t i = history->ticks.count; i-- > 0;) {
        const struct kept_tick *tick = &history->ticks.items[i];

        if (tick->first_step + tick->steps <= step)
            break;
        most_items = larger(most_items, tick->items.list.count);
    }
    if (!array_reserve(&history->script, most_items))
        return error_no_memory(error);
    history->resimulating = true;
    ticking_set_mode(world, stays ? TW_MODE_RUN : TW_MODE_RESIMULATION);

    const tw_status status =
        snapshot_deserialize(world, history_step(history, step)->snapshot, SNAPSHOT_REWIND, error);
    history->restores = snapshot_restore_count(world);
    if (!status && stays)
        history_cut(history, step);
    else if (!status)
        resimulate(history, step);
    ticking_set_mode(world, TW_MODE_RUN);
    scenes_drop_strays(world);
    history->resimulating = false;
    return status;
}

static void go_back_after_tick(tw_world *world, void *data)
{
    struct history *history = data;
    const uint64_t step = history->pinned;
    const bool stays = history->pinned_to_stay;
    struct error error;

    history->pinned = NO_STEP;
    if (!history_step(history_of(world), step))
        error_set(&error, TW_BAD_INPUT, "a restore or a reload came first");
    else if (go_back(history, step, stays, &error) == TW_OK)
        return;
    /* A sealed world that went on uncorrected would part from those that it is kept equal to. */
    if (world->seal.reason)
        calls_fail(&world->thread.calls, error.status, "cannot go back to step %" PRIu64 ": %s",
                   step, error.message);
    else
        log_line(&world->logger, TW_ERROR, NULL, "cannot go back to step %" PRIu64 ": %s", step,
                 error.message);
}

static tw_status ask_to_go_back(tw_context *tw, uint64_t step, bool stays, const char *call)
{
    struct error error;

    if (!snapshots_allow(tw, call))
        return TW_MISUSE;

    const bool now = !ticking_is_busy(tw->world);
    if (now && thread_is_iterating(tw->thread, NULL))
        return calls_misuse(context_calls(tw), call, "not allowed inside an iteration");

    struct history *history = history_with(tw, step);
    if (!history)
        return TW_BAD_INPUT;
    if (now) {
        /* Other waiting work must not run at the end of a resimulated tick. */
        const bool was_held = ticking_hold_deferred(tw->world, true);
        const tw_status status = go_back(history, step, stays, &error);

        ticking_hold_deferred(tw->world, was_held);
        return status ? context_refuse(tw, &error) : world_status(tw->world);
    }
    if (history->pinned != NO_STEP && stays != history->pinned_to_stay)
        return error_set(&tw->thread->error, TW_BAD_INPUT,
                         "%s: a %s is already waiting for the end of this tick", call,
                         stays ? "rewind" : "step back");
    if (history->pinned == NO_STEP &&
        !ticking_defer(tw->world,
                       &(struct deferred){go_back_after_tick, NULL, history, HOST_OWNER}))
        return context_no_memory(tw);
    history->pinned = smaller(history->pinned, step);
    history->pinned_to_stay = stays;
    return TW_OK;
}

tw_status tw_rewind(tw_context *tw, uint64_t step)
{
    return ask_to_go_back(tw, step, false, __func__);
}

tw_status tw_step_back(tw_context *tw, uint64_t step)
{
    return ask_to_go_back(tw, step, true, __func__);
}

static tw_status input_at(tw_context *tw, uint64_t step, struct outside_item item,
                          const tw_type *type, const char *call)
{
    if (!snapshots_allow_objects(tw, call))
        return TW_MISUSE;
    if (step >= outside_next_step(tw->world))
        return outside_queue(tw, step, &item, type, call);

    const tw_type *layout = input_layout(tw, type, item.kind == OUTSIDE_EVENT, call);
    const tw_status status = layout ? correct(tw, step, item, layout) : TW_MISUSE;
    return status ? status : ask_to_go_back(tw, step, false, call);
}

tw_status tw_input_at_type(tw_context *tw, uint64_t step, tw_entity entity, const tw_type *type,
                           const void *value)
{
    const struct outside_item item = {.kind = OUTSIDE_VALUE, .entity = entity, .bytes = value};

    return input_at(tw, step, item, type, "tw_input_at");
}

tw_status tw_input_event_at_type(tw_context *tw, uint64_t step, tw_entity target,
                                 const tw_type *type, const void *payload)
{
    const struct outside_item item = {.kind = OUTSIDE_EVENT, .entity = target, .bytes = payload};

    return input_at(tw, step, item, type, "tw_input_event_at");
}
