/* Running a recording again, and checking each step against it. */
#include "replay/replay.h"

#include "base/descriptor.h"
#include "base/text.h"
#include "plugin/plugins.h"
#include "reflect/migration.h"
#include "replay/recorded_settings.h"
#include "snapshot/checksum.h"
#include "tick/playback.h"
#include "tick/ticking.h"

#include <inttypes.h>
#include <tickwell/replay.h>

struct player {
    tw_world *world;
    struct replay *replay;
    const char *path;
    tw_replay_desc desc;
    struct recording_cursor next;  /* the first part that has not been played */
    struct recording_cursor ahead; /* reads the inputs of a tick before that is played */
    uint64_t step;                 /* of the last part that has been */
    bool starts_later;             /* than the first snapshot */
    uint64_t settings_count;       /* tells the last settings that were compared */
    size_t other_settings;
    bool passed_reload;
    uint64_t reload_step;
    uint64_t steps_played;
    uint64_t step_count;
    ARRAY(struct outside_item) items;
    byte_array values; /* of the items, one after another */
    struct saved_layout layout;
    checksum_parts shares;
    struct error error;
};

/* Keeps an earlier failure, such as a desync. */
static tw_status advance(struct player *player, struct recording_cursor *cursor)
{
    struct error error;

    if (recording_advance(cursor, &error) && !player->error.status)
        player->error = error;
    return player->error.status;
}

static void pass_part(struct player *player)
{
    player->step = player->next.part.step;
    advance(player, &player->next);
}

static tw_status load_snapshot(struct player *player)
{
    struct error error;
    tw_snapshot *snapshot =
        replay_snapshot(player->replay, &player->next.part, player->world, &error);
    const tw_status status =
        snapshot ? snapshot_deserialize(player->world, snapshot, 0, &error) : error.status;

    snapshot_free(snapshot);
    return status ? error_set(&player->error, status, "%s", error.message) : TW_OK;
}

/* Once the world is as the next part, a snapshot, has it. */
static void pass_snapshot(struct player *player)
{
    const struct recording_cursor *next = &player->next;
    tw_world *world = player->world;

    if (tw_step_number(tw_world_context(world)) != next->part.step) {
        error_set(&player->error, TW_BAD_INPUT,
                  "%s: it is damaged: a snapshot is not of the step that it claims", player->path);
        return;
    }
    /* The ticks that applied them have them too. */
    playback_drop_inputs(world);
    if (next->settings_count != player->settings_count) {
        player->other_settings =
            recorded_settings_report(world, player->path, next->settings.items + next->pairs_at,
                                     next->settings.count - next->pairs_at);
        player->passed_reload = player->settings_count != 0;
        player->reload_step = next->part.step;
        player->settings_count = next->settings_count;
    }
    pass_part(player);
}

static const tw_type *layout_for(tw_world *world, const struct outside_item *item)
{
    if (item->kind != OUTSIDE_VALUE)
        return tw_event_by_name(tw_world_context(world), item->name);

    const struct type *type = types_find(&world->store.types, item->name);
    return type ? &type->layout : NULL;
}

static bool refuse_loss(void *error, enum loss loss, const char *what)
{
    error_set(error, TW_BAD_INPUT, "%s%s", loss == LOSS_OF_PLACE ? "there is no place for " : "",
              what);
    return false;
}

static tw_status convert_value(struct player *player, const struct outside_item *item,
                               const tw_type *to, struct error *error)
{
    const size_t offset = player->values.count;

    if (!array_reserve_more(&player->values, (size_t)to->bytes + 1))
        return error_no_memory(error);
    player->values.count += to->bytes;

    const tw_status status =
        migration_run(player->values.items + offset, to, item->bytes, &player->layout.layout, 1,
                      &(struct loss_policy){refuse_loss, error});
    return status == TW_NO_MEMORY ? error_no_memory(error) : status;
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
                             "%s: the recorded input \"%s\" does not fit: %s", player->path,
                             item.name, error.message);
        item.size = layout->bytes;
        item.name = text_intern(&player->world->authors.texts, item.name); /* outlasts the part */
        if (!item.name || !array_push(&player->items, item))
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
    const struct recorded_part *part = &player->ahead.part;
    size_t offset = 0;

    if ((player->ahead.offset != player->next.offset || part->kind != player->next.part.kind) &&
        !recording_cursor_copy(&player->ahead, &player->next))
        return error_no_memory(&player->error);
    *script = (struct tick_script){.dt = part->dt, .paused = part->paused, .halts = true};
    player->items.count = player->values.count = 0;
    while (script->halts && part->kind != PART_END) {
        if (part->kind == PART_STEP && is_last_wanted(player, part->step - 1))
            break;
        script->steps += part->kind == PART_STEP;
        script->halts = part->kind == PART_STEP;
        if (add_items(player, part) || advance(player, &player->ahead))
            return player->error.status;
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

static void name_share(struct error *error, size_t *count, const char *name, bool is_state)
{
    error_append(error, "%s%s%s",
                 (*count)++ ? ", " : "; what differs: ", is_state ? "the state of plugin " : "",
                 name);
}

/* Takes the shares that the recording has out of the player's, so that the others are left. */
static void name_differences(struct player *player)
{
    const struct recording_cursor *next = &player->next;
    struct error unused = {0}; /* the names have been checked */
    struct reader names = {next->names.items, next->names.items + next->names.count, &unused};
    checksum_parts *shares = &player->shares;
    size_t count = 0;

    for (size_t i = 0; i < next->name_count; i++) {
        const char *name = read_text(&names);
        const bool is_state = read_flag(&names);
        uint32_t recorded = 0;
        size_t at = 0;

        memcpy(&recorded, next->shares.items + i * sizeof recorded, sizeof recorded);
        while (at < shares->count && !checksum_part_is(&shares->items[at], name, is_state))
            at++;
        if (at == shares->count || (uint32_t)shares->items[at].value != recorded)
            name_share(&player->error, &count, name, is_state);
        if (at < shares->count)
            array_remove(shares, at);
    }
    for (size_t i = 0; i < shares->count; i++)
        name_share(&player->error, &count, shares->items[i].name, shares->items[i].is_state);
}

static void verify(struct player *player)
{
    const struct recorded_part *part = &player->next.part;
    const uint64_t tick = tw_tick_number(tw_world_context(player->world));
    struct error *error = &player->error;
    uint64_t checksum = 0;

    if (!world_checksum(player->world, &checksum, &player->shares)) {
        error_no_memory(error);
        return;
    }
    if (checksum == player->next.checksum)
        return;
    if (part->kind == PART_STEP)
        error_set(error, TW_FAILED, "%s: desync at step %" PRIu64 " (tick %" PRIu64 ")",
                  player->path, part->step - 1, tick);
    else
        error_set(error, TW_FAILED,
                  "%s: desync before step %" PRIu64
                  ", in the update or late phase of tick %" PRIu64,
                  player->path, part->step, tick - 1);
    name_differences(player);
    if (player->passed_reload)
        error_append(error, "; a plugin was reloaded before step %" PRIu64, player->reload_step);
    if (player->other_settings)
        error_append(error, "; the settings are not the recorded ones, as warned above");
}

static void notice(void *data, const struct probe_note *note)
{
    struct player *player = data;
    const enum part_kind kind = note->kind == PROBE_STEP ? PART_STEP : PART_TICK;

    if (!note->ends || (note->kind != PROBE_STEP && note->kind != PROBE_TICK) ||
        player->next.part.kind != kind)
        return;
    if (!player->error.status && !world_status(player->world))
        verify(player);
    player->steps_played += kind == PART_STEP;
    pass_part(player);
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

/* The start has loaded the snapshot, but a handler of *ready* or the program may have changed the
 * world since. The recorded run had done that before its snapshot. */
static bool is_as_loaded(struct player *player)
{
    const uint64_t loaded = player->replay->loaded_digest;

    player->replay->loaded_digest = 0;
    return loaded && loaded == replay_digest(player->world);
}

static void play(struct player *player)
{
    const struct recorded_part *next = &player->next.part;
    bool goes_on = true;

    if (is_as_loaded(player) || load_snapshot(player) == TW_OK)
        pass_snapshot(player);
    while (goes_on && !player->error.status && !world_status(player->world)) {
        if (is_last_wanted(player, player->step))
            return;
        if (next->kind == PART_END)
            break;
        if (next->kind != PART_SNAPSHOT)
            goes_on = play_tick(player);
        else if (next->reason == SNAPSHOT_PERIODIC)
            pass_part(player);
        else if (load_snapshot(player) == TW_OK)
            pass_snapshot(player);
    }
    if (next->kind == PART_END && !player->replay->recording.is_complete)
        log_line(&player->world->logger, TW_WARNING, NULL,
                 "%s: the recording was cut short; it ends with %" PRIu64 " steps done",
                 player->path, player->replay->recording.last_step);
}

static tw_status refuse_step(struct player *player, const char *verb, uint64_t step)
{
    return error_set(
        &player->error, TW_BAD_INPUT,
        "%s: cannot %s at step %" PRIu64 ": this replay goes from step %" PRIu64 " to %" PRIu64,
        player->path, verb, step, player->next.part.step, player->replay->recording.last_step);
}

/* Looks to the end, since a restore may have taken the run back to an earlier step. */
static tw_status choose_start(struct player *player)
{
    const struct recorded_part *part = &player->ahead.part;
    const uint64_t first = player->next.offset;

    while (advance(player, &player->ahead) == TW_OK && part->kind != PART_END) {
        if (part->kind == PART_SNAPSHOT && part->step <= player->desc.from &&
            !recording_cursor_copy(&player->next, &player->ahead))
            return error_no_memory(&player->error);
    }
    player->starts_later = player->next.offset != first;
    if (!player->error.status && player->next.part.step > player->desc.from)
        return refuse_step(player, "start", player->desc.from);
    return player->error.status;
}

static tw_status count_steps(struct player *player)
{
    const struct recorded_part *part = &player->ahead.part;

    if (!recording_cursor_copy(&player->ahead, &player->next))
        return error_no_memory(&player->error);
    while (part->kind != PART_END) {
        player->step_count += part->kind == PART_STEP;
        if (is_last_wanted(player, part->step) || advance(player, &player->ahead))
            return player->error.status;
    }
    return player->desc.flags & TW_REPLAY_UNTIL ? refuse_step(player, "stop", player->desc.until)
                                                : TW_OK;
}

static tw_status choose_range(struct player *player)
{
    const struct recording *recording = &player->replay->recording;

    player->path = recording->path;
    player->next.recording = player->ahead.recording = recording;
    if (advance(player, &player->next) ||
        ((player->desc.flags & TW_REPLAY_FROM) && choose_start(player)))
        return player->error.status;
    if (player->desc.flags)
        return count_steps(player);
    player->step_count = recording->step_count;
    return TW_OK;
}

/* From the snapshot that the replay begins with, since an earlier one may be of another build. */
static tw_status start(struct player *player)
{
    tw_world *world = player->world;

    if (player->starts_later && world->was_populated) {
        player->replay->loaded_digest = 0; /* it is that of another snapshot */
    } else if (player->starts_later) {
        tw_snapshot *first =
            replay_snapshot(player->replay, &player->next.part, world, &player->error);

        if (!first)
            return player->error.status;
        snapshots_set_start(first, 0);
    }
    return world->was_ready ? TW_OK : tw_world_start(world);
}

tw_status tw_world_replay(tw_world *world, const tw_replay_desc *desc)
{
    struct player player = {.world = world, .replay = replay_of(world)};
    const struct probe probe = {notice, &player};
    struct calls *calls = &world->thread.calls;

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
    recording_cursor_free(&player.next);
    recording_cursor_free(&player.ahead);
    array_free(&player.items);
    array_free(&player.values);
    saved_layout_free(&player.layout);
    array_free(&player.shares);
    if (!player.error.status)
        return world_status(world);
    log_line(&world->logger, TW_ERROR, NULL, "%s", player.error.message);
    return context_refuse(tw_world_context(world), &player.error);
}
