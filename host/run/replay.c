/* Running a recording again, and checking each step against it. */
#include "run/replay.h"

#include "base/descriptor.h"
#include "run/recorded_settings.h"
#include "store/convert.h"
#include "world/checksum.h"
#include "world/playback.h"
#include "world/plugins.h"
#include "world/ticking.h"

#include <inttypes.h>
#include <tickwell/replay.h>

struct player {
    tw_world *world;
    const struct replay *replay;
    tw_replay_desc desc;
    const struct recorded_part *next;
    const struct recorded_part *end;
    const char *settings; /* the last that were compared */
    size_t other_settings;
    const struct recorded_part *reload; /* the snapshot after the last one that was passed */
    uint64_t steps_played;
    uint64_t step_count;
    ARRAY(struct outside_item) items;
    byte_array values; /* of the items, one after another */
    struct saved_layout layout;
    checksum_parts shares;
    struct error error;
};

static tw_status restore(struct player *player, const struct recorded_part *part)
{
    tw_world *world = player->world;
    struct error error;
    tw_snapshot *snapshot = replay_snapshot(player->replay, part, world, &error);
    const tw_status status =
        snapshot ? snapshot_deserialize(world, snapshot, 0, &error) : error.status;

    snapshot_free(snapshot);
    if (status)
        return error_set(&player->error, status, "%s", error.message);
    if (tw_step_number(tw_world_context(world)) != part->step)
        return error_set(&player->error, TW_BAD_INPUT,
                         "%s: it is damaged: a snapshot is not of the step that it claims",
                         player->replay->path);
    /* The ticks that applied them have them too. */
    playback_drop_inputs(world);
    if (part->settings != player->settings)
        player->other_settings = recorded_settings_report(world, player->replay->path,
                                                          part->settings, part->settings_size);
    if (player->settings && part->settings != player->settings)
        player->reload = part;
    player->settings = part->settings;
    return TW_OK;
}

static const tw_type *layout_for(tw_world *world, const struct outside_item *item)
{
    if (item->kind != OUTSIDE_VALUE)
        return tw_event_by_name(tw_world_context(world), item->name);

    const struct type *type = types_find(&world->store.types, item->name);
    return type ? &type->layout : NULL;
}

static tw_status convert_value(struct player *player, const struct outside_item *item,
                               const tw_type *to, struct error *error)
{
    const tw_type *from = &player->layout.layout;
    const size_t offset = player->values.count;
    struct conversion conversion = {0};
    tw_status status = TW_OK;

    for (uint32_t i = 0; i < from->field_count; i++) {
        if (field_fate(&from->fields[i], to) != FIELD_KEPT)
            return error_set(error, TW_BAD_INPUT, "its field \"%s\" has no place any more",
                             from->fields[i].name);
    }
    if (!conversion_plan(&conversion, from, to, false) ||
        !array_extend(&player->values, offset + to->bytes))
        status = error_no_memory(error);
    else if (!conversion_is_lossless(&conversion, item->bytes, 1, error))
        status = TW_BAD_INPUT;
    else if (to->bytes)
        conversion_run(&conversion, player->values.items + offset, item->bytes, 1);
    conversion_free(&conversion);
    return status;
}

static tw_status add_items(struct player *player, const struct recorded_part *part)
{
    struct error error;
    struct reader in = {part->bytes, part->bytes + part->size, &player->error};
    struct outside_item item;

    while (in.at != in.end && recording_read_item(&in, &item, &player->layout)) {
        const tw_type *layout = layout_for(player->world, &item);
        const tw_status status = layout ? convert_value(player, &item, layout, &error)
                                        : error_set(&error, TW_BAD_INPUT, "no plugin registers it");

        if (status || !layout)
            return error_set(&player->error, status,
                             "%s: the recorded input \"%s\" does not fit: %s", player->replay->path,
                             item.name, error.message);
        item.size = layout->bytes;
        if (!array_push(&player->items, item))
            return error_no_memory(&player->error);
    }
    return player->error.status;
}

static bool is_last_wanted(const struct player *player, uint64_t step)
{
    return (player->desc.flags & TW_REPLAY_UNTIL) && step == player->desc.until;
}

/* The next tick, as far as it was recorded and is wanted. */
static tw_status make_script(struct player *player, struct tick_script *script)
{
    size_t offset = 0;

    *script =
        (struct tick_script){.dt = player->next->dt, .paused = player->next->paused, .halts = true};
    player->items.count = player->values.count = 0;
    for (const struct recorded_part *part = player->next; script->halts && part < player->end;
         part++) {
        if (part->kind == PART_STEP && is_last_wanted(player, part->step - 1))
            break;
        if (add_items(player, part))
            return player->error.status;
        script->steps += part->kind == PART_STEP;
        script->halts = part->kind == PART_STEP;
    }
    for (size_t i = 0; i < player->items.count; i++) {
        struct outside_item *item = &player->items.items[i];

        item->bytes = item->size ? player->values.items + offset : NULL;
        offset += item->size;
    }
    script->items = player->items.items;
    script->item_count = player->items.count;
    return TW_OK;
}

static bool is_named(const struct checksum_part *share, const struct recorded_name *name)
{
    return share->is_state == name->is_state && strcmp(share->name, name->name) == 0;
}

static void name_share(struct error *error, size_t *count, const char *name, bool is_state)
{
    error_append(error, "%s%s%s",
                 (*count)++ ? ", " : "; what differs: ", is_state ? "the state of plugin " : "",
                 name);
}

/* Takes the shares that the recording has out of the player's, so that the others are left. */
static void name_differences(struct player *player, const struct recorded_sums *sums)
{
    checksum_parts *shares = &player->shares;
    size_t count = 0;

    for (size_t i = 0; i < sums->count; i++) {
        const struct recorded_name *name =
            &player->replay->recording.names.items[sums->first_name + i];
        uint32_t recorded = 0;
        size_t at = 0;

        memcpy(&recorded, sums->shares + i * sizeof recorded, sizeof recorded);
        while (at < shares->count && !is_named(&shares->items[at], name))
            at++;
        if (at == shares->count || (uint32_t)shares->items[at].value != recorded)
            name_share(&player->error, &count, name->name, name->is_state);
        if (at < shares->count)
            array_remove(shares, at);
    }
    for (size_t i = 0; i < shares->count; i++)
        name_share(&player->error, &count, shares->items[i].name, shares->items[i].is_state);
}

static void verify(struct player *player, const struct recorded_part *part)
{
    const uint64_t tick = tw_tick_number(tw_world_context(player->world));
    struct error *error = &player->error;
    uint64_t checksum = 0;

    if (!world_checksum(player->world, &checksum, &player->shares)) {
        error_no_memory(error);
        return;
    }
    if (checksum == part->sums.world)
        return;
    if (part->kind == PART_STEP)
        error_set(error, TW_FAILED, "%s: desync at step %" PRIu64 " (tick %" PRIu64 ")",
                  player->replay->path, part->step - 1, tick);
    else
        error_set(error, TW_FAILED,
                  "%s: desync before step %" PRIu64
                  ", in the update or late phase of tick %" PRIu64,
                  player->replay->path, part->step, tick - 1);
    name_differences(player, &part->sums);
    if (player->reload)
        error_append(error, "; a plugin was reloaded before step %" PRIu64, player->reload->step);
    if (player->other_settings)
        error_append(error, "; the settings are not the recorded ones, as warned above");
}

static void notice(void *data, const struct probe_note *note)
{
    struct player *player = data;
    const enum part_kind kind = note->kind == PROBE_STEP ? PART_STEP : PART_TICK;

    if (!note->ends || (note->kind != PROBE_STEP && note->kind != PROBE_TICK) ||
        player->next == player->end || player->next->kind != kind)
        return;
    if (!player->error.status && !world_status(player->world))
        verify(player, player->next);
    player->steps_played += kind == PART_STEP;
    player->next++;
}

/* False when the program wants no more. */
static bool play_tick(struct player *player)
{
    struct tick_script script;

    if (make_script(player, &script) || ticking_play(player->world, &script))
        return false;
    return !player->desc.progress ||
           player->desc.progress(player->desc.data, player->steps_played, player->step_count);
}

static void play(struct player *player)
{
    bool goes_on = restore(player, player->next++) == TW_OK;

    while (goes_on && !player->error.status && !world_status(player->world)) {
        if (is_last_wanted(player, player->next[-1].step))
            return;
        if (player->next == player->end)
            break;
        if (player->next->kind != PART_SNAPSHOT)
            goes_on = play_tick(player);
        else if (player->next++->reason == SNAPSHOT_OF_CHANGE)
            (void)restore(player, player->next - 1);
    }
    if (player->next == player->end && !player->replay->recording.is_complete)
        log_line(&player->world->logger, TW_WARNING, NULL,
                 "%s: the recording was cut short; it ends with %" PRIu64 " steps done",
                 player->replay->path, player->end[-1].step);
}

static tw_status refuse_step(struct player *player, const char *verb, uint64_t step)
{
    return error_set(&player->error, TW_BAD_INPUT,
                     "%s: cannot %s at step %" PRIu64 ": this replay goes from step %" PRIu64
                     " to %" PRIu64,
                     player->replay->path, verb, step, player->next->step, player->end[-1].step);
}

static tw_status choose_range(struct player *player)
{
    const struct recording *recording = &player->replay->recording;
    const tw_replay_desc *desc = &player->desc;

    player->next = recording->parts.items;
    player->end = player->next + recording->parts.count;
    if (desc->flags & TW_REPLAY_FROM) {
        for (const struct recorded_part *part = player->next; part < player->end; part++) {
            if (part->kind == PART_SNAPSHOT && part->step <= desc->from)
                player->next = part;
        }
        if (player->next->step > desc->from)
            return refuse_step(player, "start", desc->from);
    }
    for (const struct recorded_part *part = player->next; part < player->end; part++) {
        player->step_count += part->kind == PART_STEP;
        if (is_last_wanted(player, part->step))
            return TW_OK;
    }
    return desc->flags & TW_REPLAY_UNTIL ? refuse_step(player, "stop", desc->until) : TW_OK;
}

/* From the snapshot that the replay begins with, since an earlier one may be of another build. */
static tw_status start(struct player *player)
{
    tw_world *world = player->world;

    if (!world->plugins->was_populated && player->next != player->replay->recording.parts.items) {
        tw_snapshot *first = replay_snapshot(player->replay, player->next, world, &player->error);

        if (!first)
            return player->error.status;
        snapshots_set_start(first, 0);
    }
    return world->plugins->was_ready ? TW_OK : tw_world_start(world);
}

tw_status tw_world_replay(tw_world *world, const tw_replay_desc *desc)
{
    struct player player = {.world = world, .replay = replay_of(world)};
    const struct probe probe = {notice, &player};
    struct calls *calls = &world->lane.calls;

    if ((desc && !descriptor_read(&player.desc, sizeof player.desc, desc)) ||
        (player.desc.flags & ~(uint32_t)(TW_REPLAY_FROM | TW_REPLAY_UNTIL)))
        return calls_misuse(calls, __func__, BAD_DESCRIPTOR);
    if (!player.replay || ticking_is_busy(world) || world->stage > STAGE_RUNNING)
        return calls_misuse(calls, __func__,
                            "only after tw_set_replay_file, before shutdown, outside any callback");
    if (choose_range(&player) == TW_OK && !world_status(world) && start(&player) == TW_OK) {
        if (ticking_add_probe(world, &probe))
            play(&player);
        else
            error_no_memory(&player.error);
        ticking_remove_probe(world, &probe);
    }
    array_free(&player.items);
    array_free(&player.values);
    array_free(&player.layout.fields);
    array_free(&player.shares);
    if (!player.error.status)
        return world_status(world);
    log_line(&world->logger, TW_ERROR, NULL, "%s", player.error.message);
    return context_refuse(tw_world_context(world), &player.error);
}
