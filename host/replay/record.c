/* Recording a run. In a file, each step is written as it ends, so that no crash or kill can lose
 * it.
 */
#include "base/text.h"
#include "replay/recorded_settings.h"
#include "replay/recorder.h"
#include "run/crash.h"
#include "snapshot/snapshot.h"
#include "tick/ticking.h"

#include <tickwell/replay.h>

struct filing {
    struct recorder recorder; /* without an output while nothing is recorded */
    char *crash_line;
};

static void stop(struct filing *filing)
{
    crash_remove_note(filing->crash_line);
    memory_free(filing->crash_line);
    filing->crash_line = NULL;
    recorder_stop(&filing->recorder);
}

static tw_status finish(struct filing *filing, struct error *error)
{
    struct recorder *recorder = &filing->recorder;

    if (recorder->world->stage == STAGE_RUNNING && !world_status(recorder->world))
        recorder_catch_up(recorder);
    recording_seal_part(&recorder->out, recording_open_part(&recorder->out), PART_END,
                        &recorder->position.chain);
    if (recorder_flush(recorder) == TW_OK) {
        (void)output_commit(recorder->output, &recorder->error);
        recorder->output = NULL;
    }
    *error = recorder->error;
    stop(filing);
    return error->status;
}

static void filing_free(void *data)
{
    struct filing *filing = data;
    tw_world *world = filing->recorder.world;
    const bool had_failed = filing->recorder.error.status != TW_OK;
    struct error error;

    if (filing->recorder.output && finish(filing, &error) && !had_failed)
        log_line(&world->logger, TW_ERROR, NULL, "%s", error.message);
    memory_free(filing);
}

static void kept_free(void *recorder)
{
    recorder_stop(recorder);
    memory_free(recorder);
}

static const struct attachment_kind filing_kind = {sizeof(struct filing), NULL, filing_free,
                                                   recorder_note_reload};
static const struct attachment_kind kept_kind = {sizeof(struct recorder), NULL, kept_free,
                                                 recorder_note_reload};

static tw_status start(struct filing *filing, tw_world *world, const char *path,
                       struct error *error)
{
    struct recorder *recorder = &filing->recorder;
    struct output *output = output_open(path, error);

    if (!output)
        return error->status;
    filing->crash_line = text_format("%s has the recording, up to the last whole step", path);
    if (recorder_start(recorder, world, output) == TW_OK && filing->crash_line) {
        recorder_catch_up(recorder);
        (void)crash_add_note(filing->crash_line); /* without it, a report only lacks a line */
    } else {
        error_no_memory(&recorder->error);
    }
    if (recorder_flush(recorder) == TW_OK)
        return TW_OK;
    *error = recorder->error;
    stop(filing);
    return error->status;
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

    struct filing *filing = world_need(tw->world, &filing_kind);
    if (!filing)
        error_no_memory(&error);
    else if (filing->recorder.output || tw_run_mode(tw) != TW_MODE_RUN)
        error_set(&error, TW_BAD_INPUT, "%s: the world is being recorded or replayed already",
                  path);
    else if (start(filing, tw->world, path, &error) == TW_OK)
        return TW_OK;
    return context_refuse(tw, &error);
}

tw_status tw_finish_recording(tw_context *tw)
{
    struct error error;

    if (!is_outside_callbacks(tw, __func__))
        return TW_MISUSE;

    struct filing *filing = world_attachment(tw->world, &filing_kind);
    if (filing && filing->recorder.output && finish(filing, &error))
        return context_refuse(tw, &error);
    return TW_OK;
}

tw_status tw_keep_recording(tw_context *tw)
{
    if (!calls_allow(context_calls(tw), IN_JOB, __func__))
        return TW_MISUSE;
    if (tw_run_mode(tw) == TW_MODE_REPLAY)
        return TW_OK;

    struct recorder *recorder = world_need(tw->world, &kept_kind);
    if (recorder && (recorder->world || recorder_start(recorder, tw->world, NULL) == TW_OK))
        return TW_OK;
    if (recorder)
        recorder_stop(recorder);
    return context_no_memory(tw);
}

/* Each part is sealed again, since those that it was chained to may have been forgotten. */
static void write_kept(struct writer *out, const struct recorder *recorder)
{
    const byte_array *parts = &recorder->parts;
    struct part_head head;
    uint64_t chain = 0;

    recording_write_start(out, &chain);
    if (recorder->parts_at) {
        const size_t start = recording_open_part(out);

        recorded_settings_write(out, recorder->world);
        recording_seal_part(out, start, PART_SETTINGS, &chain);
    }
    for (size_t at = 0; at < parts->count; at += sizeof head + head.size + sizeof chain) {
        const size_t start = recording_open_part(out);

        memcpy(&head, parts->items + at, sizeof head);
        write_bytes(out, parts->items + at + sizeof head, head.size);
        if (at == 0 && head.kind == PART_SNAPSHOT && writer_ok(out))
            out->bytes->items[start + sizeof head] = SNAPSHOT_OF_CHANGE;
        recording_seal_part(out, start, (enum part_kind)head.kind, &chain);
    }
    recording_seal_part(out, recording_open_part(out), PART_END, &chain);
}

tw_status tw_save_recording(tw_context *tw, const char *path)
{
    const struct recorder *recorder = world_attachment(tw->world, &kept_kind);
    byte_array bytes = {0};
    struct error error = {0};

    if (!calls_allow(context_calls(tw), IN_JOB, __func__))
        return TW_MISUSE;
    if (!path)
        return calls_misuse(context_calls(tw), __func__, "the path is null");
    if (!recorder || !recorder->has_begun || recorder->error.status)
        error_set(&error, TW_BAD_INPUT, "%s: no recording is kept; see tw_keep_recording", path);
    else
        write_kept(&(struct writer){&bytes, &error}, recorder);

    const tw_status status =
        error.status ? error.status : output_write_file(path, bytes.items, bytes.count, &error);
    array_free(&bytes);
    return status ? context_refuse(tw, &error) : TW_OK;
}

void tw_note_outside_change(tw_context *tw)
{
    if (!calls_allow(context_calls(tw), IN_JOB, __func__))
        return;

    struct filing *filing = world_attachment(tw->world, &filing_kind);
    struct recorder *kept = world_attachment(tw->world, &kept_kind);
    if (filing)
        filing->recorder.was_changed = true;
    if (kept)
        kept->was_changed = true;
}
