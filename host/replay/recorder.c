#include "replay/recorder.h"

#include "replay/recorded_settings.h"
#include "snapshot/history.h"
#include "tick/playback.h"
#include "tick/ticking.h"

enum { STEPS_PER_SNAPSHOT = 1800 };

static uint64_t steps_done(const struct recorder *recorder)
{
    return tw_step_number(tw_world_context(recorder->world));
}

static uint64_t end_offset(const struct recorder *recorder)
{
    return recorder->parts_at + recorder->parts.count;
}

/* Keeps the oldest `count`. */
static void keep_marks(struct recorder *recorder, size_t count)
{
    for (; recorder->marks.count > count; recorder->marks.count--)
        array_free(&array_last(&recorder->marks).items);
}

static uint64_t take_checksum(struct recorder *recorder)
{
    uint64_t checksum = 0;

    if (!world_checksum(recorder->world, &checksum, &recorder->shares))
        error_no_memory(&recorder->error);
    return checksum;
}

static struct fingerprint fingerprint_of(tw_world *world, uint64_t checksum)
{
    return (struct fingerprint){checksum, snapshot_restore_count(world), playback_switches(world),
                                playback_queued(world), playback_pending_posts(world)};
}

static void write_settings(struct recorder *recorder)
{
    const size_t start = recording_open_part(&recorder->out);

    recorded_settings_write(&recorder->out, recorder->world);
    recording_seal_part(&recorder->out, start, PART_SETTINGS, &recorder->position.chain);
}

static void write_snapshot(struct recorder *recorder, enum snapshot_reason reason)
{
    struct writer *out = &recorder->out;
    tw_snapshot *snapshot = writer_ok(out) ? snapshot_new(recorder->world, HOST_OWNER) : NULL;
    const size_t start = recording_open_part(out);
    size_t size = 0;

    if (!snapshot && writer_ok(out))
        error_no_memory(out->error);
    if (snapshot && writer_ok(out) &&
        snapshot_take(recorder->world, snapshot, TW_PORTABLE, out->error))
        error_prefix(out->error, "cannot take a snapshot: ");

    const void *bytes = tw_snapshot_bytes(snapshot, &size);
    write_number(out, reason);
    write_number(out, steps_done(recorder));
    write_bytes(out, bytes, size);
    recording_seal_part(out, start, PART_SNAPSHOT, &recorder->position.chain);
    snapshot_free(snapshot);
    if (recorder->output || reason == SNAPSHOT_PERIODIC)
        recorder->position.age = 0;
}

/* The snapshot has the effects of what the program has sent since the last tick. */
void recorder_catch_up(struct recorder *recorder)
{
    const struct fingerprint present = fingerprint_of(recorder->world, take_checksum(recorder));

    if (present.restores != recorder->expected.restores)
        keep_marks(recorder, 0);
    if (recorder->was_reloaded)
        write_settings(recorder);
    if (recorder->was_changed || recorder->was_reloaded ||
        memcmp(&present, &recorder->expected, sizeof present) != 0) {
        write_snapshot(recorder, SNAPSHOT_OF_CHANGE);
        recorder->items.count = 0;
    }
    recorder->expected = present;
    recorder->was_changed = recorder->was_reloaded = false;
    recorder->has_begun = true;
}

/* Returns whether they differ from the last that were written. */
static bool write_names(struct recorder *recorder)
{
    byte_array *next = &recorder->next_names;
    struct writer names = {next, &recorder->error};

    next->count = 0;
    for (size_t i = 0; i < recorder->shares.count; i++) {
        write_text(&names, recorder->shares.items[i].name);
        write_number(&names, recorder->shares.items[i].is_state);
    }
    write_text(&names, NULL);
    if (!writer_ok(&names) || (next->count == recorder->names.count &&
                               memcmp(next->items, recorder->names.items, next->count) == 0))
        return false;

    recorder->names_at = end_offset(recorder);

    const size_t start = recording_open_part(&recorder->out);
    write_bytes(&recorder->out, next->items, next->count);
    recording_seal_part(&recorder->out, start, PART_NAMES, &recorder->position.chain);
    if (!array_assign(&recorder->names, next))
        error_no_memory(&recorder->error);
    return true;
}

static void write_progress(struct recorder *recorder, enum part_kind kind,
                           const struct tick_script *script)
{
    struct writer *out = &recorder->out;
    const uint64_t checksum = take_checksum(recorder);
    const bool has_sums = write_names(recorder) || checksum != recorder->position.checksum;
    const size_t start = recording_open_part(out);

    write_number(out, steps_done(recorder) + (kind == PART_STEP));
    write_double(out, script->dt);
    write_number(out, script->paused);
    write_number(out, has_sums);
    if (has_sums)
        write_bytes(out, &checksum, sizeof checksum);
    for (size_t i = 0; has_sums && i < recorder->shares.count; i++)
        write_bytes(out, &(uint32_t){(uint32_t)recorder->shares.items[i].value}, sizeof(uint32_t));
    write_bytes(out, recorder->items.items, recorder->items.count);
    recording_seal_part(out, start, kind, &recorder->position.chain);
    recorder->items.count = 0;
    recorder->position.checksum = checksum;
    /* A resimulation does not pause where the first run did, and handlers can tell. */
    if (script->paused != recorder->is_paused)
        keep_marks(recorder, 0);
    recorder->is_paused = script->paused;
}

/* Keeps from the last periodic snapshot on. The one that follows can begin a recording in its turn.
 */
static void forget_old_parts(struct recorder *recorder)
{
    byte_array *parts = &recorder->parts;
    const uint64_t from = recorder->position.periodic_at;

    if (from > recorder->parts_at) {
        const size_t size = (size_t)(from - recorder->parts_at);

        parts->count -= size;
        memmove(parts->items, parts->items + size, parts->count);
        recorder->parts_at = from;
    }
    recorder->position.periodic_at = end_offset(recorder);
    recorder->names.count = 0;
}

/* Ticks without a step take memory too, so there they count. */
static void write_tick(struct recorder *recorder, const struct tick_script *script)
{
    const uint32_t steps = script->steps + recorder->skipped;

    write_progress(recorder, PART_TICK, script);
    recorder->expected = fingerprint_of(recorder->world, recorder->position.checksum);
    recorder->skipped = 0;
    recorder->position.age += recorder->output ? steps : larger(steps, 1);
    if (recorder->position.age < STEPS_PER_SNAPSHOT)
        return;
    if (!recorder->output)
        forget_old_parts(recorder);
    write_snapshot(recorder, SNAPSHOT_PERIODIC);
}

static void mark_step(struct recorder *recorder, const struct tick_script *script)
{
    const struct history *history = history_of(recorder->world);
    const uint32_t earlier = script->steps + recorder->skipped;
    struct mark mark = {
        .step = steps_done(recorder),
        .earlier_in_tick = earlier,
        .checksum = earlier ? recorder->position.checksum : recorder->expected.checksum,
        .offset = end_offset(recorder),
        .position = recorder->position,
    };

    if (!history || !history->length) {
        keep_marks(recorder, 0);
        return;
    }
    while (recorder->marks.count && !history_step(history, recorder->marks.items[0].step)) {
        array_free(&recorder->marks.items[0].items);
        queue_drop_first(&recorder->marks);
    }
    if (queue_reserve_one(&recorder->marks) && array_assign(&mark.items, &recorder->items))
        array_put(&recorder->marks, mark);
    else
        error_no_memory(&recorder->error);
}

/* Null unless a replay up to the mark would leave the world just as the rewind has. */
static const struct mark *find_mark(struct recorder *recorder)
{
    const uint64_t index =
        recorder->marks.count ? steps_done(recorder) - recorder->marks.items[0].step : 0;

    if (index >= recorder->marks.count ||
        snapshot_restore_count(recorder->world) != recorder->expected.restores + 1 ||
        tw_paused(tw_world_context(recorder->world)) != recorder->is_paused ||
        take_checksum(recorder) != recorder->marks.items[index].checksum)
        return NULL;
    return &recorder->marks.items[index];
}

static bool cut_parts(struct recorder *recorder, uint64_t offset)
{
    if (offset >= recorder->parts_at) {
        recorder->parts.count = (size_t)(offset - recorder->parts_at);
        return true;
    }
    if (!recorder->output || !output_truncate(recorder->output, offset))
        return false;
    recorder->parts.count = 0;
    recorder->parts_at = offset;
    return true;
}

/* Goes back to the step that has just been restored, if it can. */
static bool follow_rewind(struct recorder *recorder)
{
    const struct mark *mark = find_mark(recorder);

    if (!mark || !cut_parts(recorder, mark->offset))
        return false;
    if (!array_assign(&recorder->items, &mark->items))
        error_no_memory(&recorder->error);
    if (recorder->names_at >= mark->offset)
        recorder->names.count = 0;
    recorder->position = mark->position;
    recorder->expected.checksum = mark->checksum;
    recorder->skipped = mark->earlier_in_tick;
    recorder->was_changed = false;
    keep_marks(recorder, (size_t)(mark - recorder->marks.items));
    return true;
}

static void write_item(struct recorder *recorder, const struct probe_note *note)
{
    struct outside_item item = *note->item;

    item.moment += recorder->skipped;
    recording_write_item(&(struct writer){&recorder->items, &recorder->error}, &item, note->type);
    recorder->expected.posts += item.kind == OUTSIDE_POST;
}

tw_status recorder_flush(struct recorder *recorder)
{
    if (!recorder->output)
        return recorder->error.status;
    if (!recorder->error.status && recorder->parts.count) {
        output_write(recorder->output, recorder->parts.items, recorder->parts.count);
        (void)output_publish(recorder->output, &recorder->error);
    }
    recorder->parts_at += recorder->parts.count;
    recorder->parts.count = 0;
    return recorder->error.status;
}

static void record(struct recorder *recorder, const struct probe_note *note, bool is_rerun)
{
    tw_world *world = recorder->world;

    if (note->kind == PROBE_OUTSIDE && note->item->kind > OUTSIDE_EMIT) {
        recorder->was_changed = true; /* an edit, which a snapshot keeps whatever its type */
    } else if (note->kind == PROBE_RELOAD || note->kind == PROBE_REWRITE) {
        recorder->was_changed = true;
        recorder->was_reloaded |= note->kind == PROBE_RELOAD;
    } else if (note->kind == PROBE_OUTSIDE) {
        write_item(recorder, note);
    } else if (note->kind == PROBE_SUBMISSION && !ticking_is_in_tick(world)) {
        recorder->was_changed |= changes_queued(&world->changes);
    } else if (note->kind == PROBE_STEP && note->ends) {
        write_progress(recorder, PART_STEP, note->script);
    } else if (note->kind == PROBE_STEP) {
        mark_step(recorder, note->script);
    } else if (note->kind == PROBE_TICK && note->ends) {
        write_tick(recorder, note->script);
    } else if (note->kind == PROBE_TICK &&
               (!is_rerun ||
                (!note->script->resumes && (recorder->was_changed || recorder->items.count)))) {
        recorder_catch_up(recorder);
    }
}

static void notice(void *data, const struct probe_note *note)
{
    struct recorder *recorder = data;
    tw_world *world = recorder->world;
    const bool is_rerun = tw_run_mode(tw_world_context(world)) == TW_MODE_RESIMULATION;
    const bool tick_begins = note->kind == PROBE_TICK && !note->ends;

    if (world_status(world) || (!recorder->has_begun && (is_rerun || !tick_begins)))
        return;
    if (is_rerun && tick_begins && note->script->resumes)
        recorder->follows_rewind = follow_rewind(recorder);
    if (!is_rerun)
        recorder->follows_rewind = false;
    if (!is_rerun || recorder->follows_rewind)
        record(recorder, note, is_rerun);
    if (recorder_flush(recorder))
        calls_fail(&world->thread.calls,
                   recorder->error.status == TW_NO_MEMORY ? TW_NO_MEMORY : TW_FAILED,
                   "the recording ends here: %s", recorder->error.message);
}

tw_status recorder_start(struct recorder *recorder, tw_world *world, struct output *output)
{
    recorder->world = world;
    recorder->output = output;
    recorder->out = (struct writer){&recorder->parts, &recorder->error};
    recorder->was_reloaded = true;
    if (output)
        recording_write_start(&recorder->out, &recorder->position.chain);
    if (!ticking_add_probe(world, &(struct probe){notice, recorder}))
        error_no_memory(&recorder->error);
    return recorder->error.status;
}

void recorder_stop(struct recorder *recorder)
{
    if (recorder->world)
        ticking_remove_probe(recorder->world, &(struct probe){notice, recorder});
    output_discard(recorder->output);
    keep_marks(recorder, 0);
    queue_free(&recorder->marks);
    array_free(&recorder->parts);
    array_free(&recorder->items);
    array_free(&recorder->names);
    array_free(&recorder->next_names);
    array_free(&recorder->shares);
    *recorder = (struct recorder){0};
}

void recorder_note_reload(void *recorder, owner_id owner TW_UNUSED)
{
    ((struct recorder *)recorder)->was_reloaded = true;
}
