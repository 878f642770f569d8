/* Recording a run. Each step goes to the file as it ends, so that no crash or kill can lose it. */
#include "base/text.h"
#include "io/output.h"
#include "replay/recorded_settings.h"
#include "replay/recording.h"
#include "run/crash.h"
#include "snapshot/checksum.h"
#include "snapshot/snapshot.h"
#include "tick/playback.h"
#include "tick/ticking.h"

#include <tickwell/replay.h>

enum { STEPS_PER_SNAPSHOT = 1800 };

/* Enough of a world between ticks to tell that something has changed it. */
struct fingerprint {
    uint64_t checksum;
    uint64_t restores;
    uint64_t switches;
    uint64_t queued;
    uint64_t posts;
};

struct recorder {
    tw_world *world;
    struct output *output; /* null while nothing is recorded */
    char *crash_line;
    struct error error;
    struct writer out; /* over `unwritten` */
    byte_array unwritten;
    byte_array items; /* since the last step or tick ended */
    byte_array names; /* the body of the last names part */
    byte_array next_names;
    uint64_t chain;
    checksum_parts shares;
    uint64_t written_checksum;
    struct fingerprint expected;
    uint64_t steps_since_snapshot;
    bool was_changed;
    bool was_reloaded;
};

static uint64_t steps_done(const struct recorder *recorder)
{
    return tw_step_number(tw_world_context(recorder->world));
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
    recording_seal_part(&recorder->out, start, PART_SETTINGS, &recorder->chain);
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
    recording_seal_part(out, start, PART_SNAPSHOT, &recorder->chain);
    snapshot_free(snapshot);
    recorder->steps_since_snapshot = 0;
}

/* The snapshot has the effects of what the program has sent since the last tick. */
static void write_outside_change(struct recorder *recorder)
{
    const struct fingerprint present = fingerprint_of(recorder->world, take_checksum(recorder));

    if (recorder->was_reloaded)
        write_settings(recorder);
    if (recorder->was_changed || recorder->was_reloaded ||
        memcmp(&present, &recorder->expected, sizeof present) != 0) {
        write_snapshot(recorder, SNAPSHOT_OF_CHANGE);
        recorder->items.count = 0;
    }
    recorder->expected = present;
    recorder->was_changed = recorder->was_reloaded = false;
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

    const size_t start = recording_open_part(&recorder->out);
    write_bytes(&recorder->out, next->items, next->count);
    recording_seal_part(&recorder->out, start, PART_NAMES, &recorder->chain);
    if (!array_assign(&recorder->names, next))
        error_no_memory(&recorder->error);
    return true;
}

static void write_progress(struct recorder *recorder, enum part_kind kind,
                           const struct tick_script *script)
{
    struct writer *out = &recorder->out;
    const uint64_t checksum = take_checksum(recorder);
    const bool has_sums = write_names(recorder) || checksum != recorder->written_checksum;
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
    recording_seal_part(out, start, kind, &recorder->chain);
    recorder->items.count = 0;
    recorder->written_checksum = checksum;
}

static void write_tick(struct recorder *recorder, const struct tick_script *script)
{
    write_progress(recorder, PART_TICK, script);
    recorder->expected = fingerprint_of(recorder->world, recorder->written_checksum);
    recorder->steps_since_snapshot += script->steps;
    if (recorder->steps_since_snapshot < STEPS_PER_SNAPSHOT)
        return;
    write_snapshot(recorder, SNAPSHOT_PERIODIC);
}

static tw_status flush(struct recorder *recorder)
{
    if (!recorder->error.status && recorder->unwritten.count) {
        output_write(recorder->output, recorder->unwritten.items, recorder->unwritten.count);
        (void)output_publish(recorder->output, &recorder->error);
    }
    recorder->unwritten.count = 0;
    return recorder->error.status;
}

static void notice(void *data, const struct probe_note *note)
{
    struct recorder *recorder = data;
    tw_world *world = recorder->world;

    if (world_status(world) || tw_run_mode(tw_world_context(world)) == TW_MODE_RESIMULATION)
        return;
    if (note->kind == PROBE_OUTSIDE && note->item->kind > OUTSIDE_EMIT) {
        recorder->was_changed = true; /* an edit, which a snapshot keeps whatever its type */
    } else if (note->kind == PROBE_RELOAD || note->kind == PROBE_REWRITE) {
        recorder->was_changed = true;
        recorder->was_reloaded |= note->kind == PROBE_RELOAD;
    } else if (note->kind == PROBE_OUTSIDE) {
        recording_write_item(&(struct writer){&recorder->items, &recorder->error}, note->item,
                             note->type);
        recorder->expected.posts += note->item->kind == OUTSIDE_POST;
    } else if (note->kind == PROBE_SUBMISSION && !ticking_is_in_tick(world)) {
        recorder->was_changed |= changes_queued(&world->changes);
    } else if (note->kind == PROBE_STEP && note->ends) {
        write_progress(recorder, PART_STEP, note->script);
    } else if (note->kind == PROBE_TICK && note->ends) {
        write_tick(recorder, note->script);
    } else if (note->kind == PROBE_TICK) {
        write_outside_change(recorder);
    }
    if (flush(recorder))
        calls_fail(&world->thread.calls,
                   recorder->error.status == TW_NO_MEMORY ? TW_NO_MEMORY : TW_FAILED,
                   "the recording ends here: %s", recorder->error.message);
}

static void stop(struct recorder *recorder)
{
    crash_remove_note(recorder->crash_line);
    ticking_remove_probe(recorder->world, &(struct probe){notice, recorder});
    output_discard(recorder->output);
    memory_free(recorder->crash_line);
    array_free(&recorder->unwritten);
    array_free(&recorder->items);
    array_free(&recorder->names);
    array_free(&recorder->next_names);
    array_free(&recorder->shares);
    *recorder = (struct recorder){.world = recorder->world};
}

static tw_status finish(struct recorder *recorder, struct error *error)
{
    tw_world *world = recorder->world;

    if (world->stage == STAGE_RUNNING && !world_status(world))
        write_outside_change(recorder);
    recording_seal_part(&recorder->out, recording_open_part(&recorder->out), PART_END,
                        &recorder->chain);
    if (flush(recorder) == TW_OK) {
        (void)output_commit(recorder->output, &recorder->error);
        recorder->output = NULL;
    }
    *error = recorder->error;
    stop(recorder);
    return error->status;
}

static void recorder_free(void *data)
{
    struct recorder *recorder = data;
    const bool had_failed = recorder->error.status != TW_OK;
    struct error error;

    if (recorder->output && finish(recorder, &error) && !had_failed)
        log_line(&recorder->world->logger, TW_ERROR, NULL, "%s", error.message);
    memory_free(recorder);
}

static void note_reload(void *data, owner_id owner)
{
    struct recorder *recorder = data;

    (void)owner;
    recorder->was_reloaded = true;
}

static void recorder_start(void *data, tw_world *world)
{
    ((struct recorder *)data)->world = world;
}

static const struct attachment_kind recorder_kind = {sizeof(struct recorder), recorder_start,
                                                     recorder_free, note_reload};

static tw_status start(struct recorder *recorder, const char *path)
{
    recorder->out = (struct writer){&recorder->unwritten, &recorder->error};
    recorder->output = output_open(path, &recorder->error);
    if (!recorder->output)
        return recorder->error.status;
    recorder->error.status = TW_OK;
    recorder->crash_line = text_format("%s has the recording, up to the last whole step", path);
    if (!recorder->crash_line ||
        !ticking_add_probe(recorder->world, &(struct probe){notice, recorder}))
        return error_no_memory(&recorder->error);
    recording_write_start(&recorder->out, &recorder->chain);
    recorder->was_reloaded = true;
    write_outside_change(recorder);
    (void)crash_add_note(recorder->crash_line); /* without it, a report only lacks a line */
    return flush(recorder);
}

static bool is_outside_callbacks(tw_context *tw, const char *call)
{
    if (!calls_allow(context_calls(tw), IN_JOB, call))
        return false;
    if (!ticking_is_busy(tw->world))
        return true;
    calls_misuse(context_calls(tw), call, "not allowed in a callback");
    return false;
}

tw_status tw_start_recording(tw_context *tw, const char *path)
{
    struct error error;

    if (!is_outside_callbacks(tw, __func__) || !snapshots_allow(tw, __func__))
        return TW_MISUSE;
    if (!path)
        return calls_misuse(context_calls(tw), __func__, "the path is null");

    struct recorder *recorder = world_need(tw->world, &recorder_kind);
    if (!recorder) {
        error_no_memory(&error);
    } else if (recorder->output || tw_run_mode(tw) != TW_MODE_RUN) {
        error_set(&error, TW_BAD_INPUT, "%s: the world is being recorded or replayed already",
                  path);
    } else if (start(recorder, path) == TW_OK) {
        return TW_OK;
    } else {
        error = recorder->error;
        stop(recorder);
    }
    return context_refuse(tw, &error);
}

tw_status tw_finish_recording(tw_context *tw)
{
    struct error error;

    if (!is_outside_callbacks(tw, __func__))
        return TW_MISUSE;

    struct recorder *recorder = world_attachment(tw->world, &recorder_kind);
    if (recorder && recorder->output && finish(recorder, &error))
        return context_refuse(tw, &error);
    return TW_OK;
}

void tw_note_outside_change(tw_context *tw)
{
    if (!calls_allow(context_calls(tw), IN_JOB, __func__))
        return;

    struct recorder *recorder = world_attachment(tw->world, &recorder_kind);
    if (recorder)
        recorder->was_changed = true;
}
