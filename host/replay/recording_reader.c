/* Reading a recording a part at a time, and checking each. */
#include "base/text.h"
#include "io/file.h"
#include "replay/recording.h"
#include "snapshot/envelope.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    START_SIZE = RECORDING_MAGIC_SIZE + sizeof(uint32_t),
    TAIL_SIZE = sizeof(uint64_t),
    READ_AHEAD = 64 * 1024
};

static void keep(struct reader *in, byte_array *array, const char *start)
{
    array->count = 0;
    if (reader_ok(in) && !array_append(array, start, (size_t)(in->at - start)))
        reader_no_memory(in);
}

static void parse_settings(struct recording_cursor *cursor, struct reader *in)
{
    const char *body = in->at;

    while (read_optional_text(in))
        continue;
    cursor->pairs_at = (size_t)(in->at - body);
    while (read_optional_text(in))
        read_text(in);
    keep(in, &cursor->settings, body);
    cursor->settings_count++;
}

static void parse_snapshot(struct recording_cursor *cursor, struct reader *in)
{
    const struct recorded_part *last = &cursor->part;
    struct recorded_part part = {.kind = PART_SNAPSHOT};

    part.reason = (enum snapshot_reason)read_at_most(in, SNAPSHOT_PERIODIC, "a snapshot's reason");
    part.step = read_number(in);
    if (!cursor->settings_count || last->kind == PART_STEP ||
        (part.reason == SNAPSHOT_PERIODIC && (!last->kind || last->step != part.step)))
        reader_damaged(in, "a snapshot is out of place");
    part.size = (size_t)(in->end - in->at);
    part.bytes = read_bytes(in, part.size, 1);
    if (reader_ok(in) && envelope_check(part.bytes, part.size, in->error))
        error_prefix(in->error, "one of its snapshots is refused: ");
    cursor->part = part;
}

static void parse_names(struct recording_cursor *cursor, struct reader *in)
{
    const char *body = in->at;

    cursor->shares.count = 0;
    for (cursor->name_count = 0; read_optional_text(in); cursor->name_count++)
        read_flag(in);
    keep(in, &cursor->names, body);
}

static void parse_sums(struct recording_cursor *cursor, struct reader *in)
{
    if (read_flag(in)) {
        const char *checksum = read_bytes(in, 1, sizeof cursor->checksum);

        if (checksum)
            memcpy(&cursor->checksum, checksum, sizeof cursor->checksum);
        keep(in, &cursor->shares, read_bytes(in, cursor->name_count, sizeof(uint32_t)));
    }
    if (!cursor->shares.count)
        reader_damaged(in, "a step has no checksums");
}

static void parse_progress(struct recording_cursor *cursor, struct reader *in, enum part_kind kind)
{
    const struct recorded_part *last = &cursor->part;
    struct recorded_part part = {.kind = kind};
    struct outside_item item;

    part.step = read_number(in);
    part.dt = read_double(in);
    part.paused = read_flag(in);
    if (!last->kind || part.step < last->step || part.step - last->step != (kind == PART_STEP))
        reader_damaged(in, "its steps are out of order");
    if (!isfinite(part.dt) || part.dt < 0)
        reader_damaged(in, "a tick has an impossible dt");
    parse_sums(cursor, in);
    part.bytes = in->at;
    part.size = (size_t)(in->end - in->at);
    while (reader_ok(in) && in->at != in->end)
        recording_read_item(in, &item, &cursor->layout);
    cursor->part = part;
}

static void parse_body(struct recording_cursor *cursor, struct reader *in, uint32_t kind)
{
    if (kind == PART_SETTINGS)
        parse_settings(cursor, in);
    else if (kind == PART_SNAPSHOT)
        parse_snapshot(cursor, in);
    else if (kind == PART_NAMES)
        parse_names(cursor, in);
    else if (kind == PART_STEP || kind == PART_TICK)
        parse_progress(cursor, in, (enum part_kind)kind);
    else if (kind == PART_END)
        cursor->saw_end = true;
    else
        reader_damaged(in, "a part has the unknown kind %" PRIu32, kind);
    if (in->at != in->end)
        reader_damaged(in, "a part has bytes left over");
}

/* The `size` bytes at the cursor's offset, which the file had when it was opened. */
static const char *fetch(struct recording_cursor *cursor, size_t size, struct reader *in)
{
    const struct recording *recording = cursor->recording;
    byte_array *window = &cursor->window;

    if (cursor->offset + size <= cursor->window_at + window->count)
        return window->items + (cursor->offset - cursor->window_at);

    const size_t wanted = smaller(larger(size, READ_AHEAD), recording->size - cursor->offset);
    cursor->window_at = cursor->offset;
    window->count = 0;
    if (!array_reserve(window, wanted))
        reader_no_memory(in);
    while (reader_ok(in) && window->count < size) {
        const ssize_t got = pread(recording->descriptor, window->items + window->count,
                                  wanted - window->count, (off_t)(cursor->offset + window->count));

        if (got > 0)
            window->count += (size_t)got;
        else
            reader_refuse(in, "%s", got ? strerror(errno) : "it has shrunk since it was opened");
    }
    return reader_ok(in) ? window->items : NULL;
}

/* Gives the kind of the part that it has passed; zero if that is cut short or refused. */
static uint32_t parse_part(struct recording_cursor *cursor, struct reader *in)
{
    const uint64_t available = cursor->recording->size - cursor->offset;
    struct part_head head;
    uint64_t checksum = 0;

    if (available && cursor->saw_end)
        return reader_damaged(in, "it goes on after its end");

    const char *part = available < sizeof head + TAIL_SIZE ? NULL : fetch(cursor, sizeof head, in);
    if (!part)
        return 0;
    memcpy(&head, part, sizeof head);
    if (head.check != recording_head_check(&head))
        return reader_damaged(in, "the head of a part does not match its checksum");
    if (head.size > available - sizeof head - TAIL_SIZE)
        return 0;

    const size_t size = sizeof head + head.size;
    part = fetch(cursor, size + TAIL_SIZE, in);
    if (!part)
        return 0;
    memcpy(&checksum, part + size, TAIL_SIZE);
    cursor->chain = XXH3_64bits_withSeed(part, size, cursor->chain);
    if (checksum != cursor->chain)
        return reader_damaged(in, "a part does not match its checksum");
    in->at = part + sizeof head;
    in->end = part + size;
    parse_body(cursor, in, head.kind);
    if (!reader_ok(in))
        return 0;
    cursor->offset += size + TAIL_SIZE;
    return head.kind;
}

tw_status recording_advance(struct recording_cursor *cursor, struct error *error)
{
    struct reader in = {.error = error};
    uint32_t kind = 0;

    error->status = TW_OK;
    if (!cursor->offset) {
        cursor->offset = START_SIZE;
        cursor->chain = RECORDING_VERSION;
    }
    do
        kind = parse_part(cursor, &in);
    while (kind == PART_SETTINGS || kind == PART_NAMES || kind == PART_END);
    if (!kind)
        cursor->part = (struct recorded_part){.kind = PART_END, .step = cursor->part.step};
    if (!error->status)
        return TW_OK;
    error_append(error, " (at byte %" PRIu64 ")", cursor->offset);
    return error_prefix(error, "%s: cannot read the recording: ", cursor->recording->path);
}

bool recording_cursor_copy(struct recording_cursor *copy, const struct recording_cursor *cursor)
{
    const struct recording_cursor own = *copy;

    *copy = *cursor;
    copy->settings = own.settings;
    copy->names = own.names;
    copy->shares = own.shares;
    copy->window = own.window;
    copy->layout = own.layout;
    if (!array_assign(&copy->settings, &cursor->settings) ||
        !array_assign(&copy->names, &cursor->names) ||
        !array_assign(&copy->shares, &cursor->shares) ||
        !array_assign(&copy->window, &cursor->window))
        return false;
    if (cursor->part.bytes)
        copy->part.bytes = copy->window.items + (cursor->part.bytes - cursor->window.items);
    return true;
}

void recording_cursor_free(struct recording_cursor *cursor)
{
    array_free(&cursor->settings);
    array_free(&cursor->names);
    array_free(&cursor->shares);
    array_free(&cursor->window);
    saved_layout_free(&cursor->layout);
}

static tw_status check_start(const struct recording *recording, struct error *error)
{
    char start[START_SIZE];
    const ssize_t got = pread(recording->descriptor, start, sizeof start, 0);
    const size_t size = smaller((size_t)got, recording->size);
    uint32_t version = 0;

    if (got < 0)
        return error_set(error, TW_BAD_INPUT, "%s", strerror(errno));
    if (!size)
        return error_set(error, TW_BAD_INPUT, "it is empty");
    if (memcmp(start, RECORDING_MAGIC, smaller(size, RECORDING_MAGIC_SIZE)) != 0)
        return error_set(error, TW_BAD_INPUT, "it is not a Tickwell recording");
    if (size < START_SIZE)
        return error_set(error, TW_BAD_INPUT, "it is cut short, at %zu bytes", size);
    memcpy(&version, start + RECORDING_MAGIC_SIZE, sizeof version);
    if (version > RECORDING_VERSION)
        return error_set(error, TW_BAD_INPUT,
                         "it is from a newer Tickwell: its format is version %" PRIu32
                         ", and this one reads up to %d",
                         version, RECORDING_VERSION);
    return version ? TW_OK : error_set(error, TW_BAD_INPUT, "it is damaged: its version is zero");
}

static tw_status list_overrides(struct recording *recording, struct error *error)
{
    const byte_array *body = &recording->settings;
    struct reader in = {body->items, body->items + body->count, error};

    for (const char *text = read_optional_text(&in); text; text = read_optional_text(&in)) {
        if (!array_push(&recording->overrides, text))
            reader_no_memory(&in);
    }
    return error->status;
}

static tw_status survey(struct recording *recording, struct recording_cursor *cursor,
                        struct error *error)
{
    if (recording_advance(cursor, error))
        return error->status;
    if (cursor->part.kind == PART_END)
        return error_set(
            error, TW_BAD_INPUT,
            "%s: cannot read the recording: it is cut short before its first snapshot ends",
            recording->path);
    while (cursor->part.kind != PART_END) {
        recording->step_count += cursor->part.kind == PART_STEP;
        if (recording_advance(cursor, error))
            return error->status;
    }
    recording->size = cursor->offset;
    recording->last_step = cursor->part.step;
    recording->is_complete = cursor->saw_end;
    recording->settings = cursor->settings;
    cursor->settings = (byte_array){0};
    return list_overrides(recording, error);
}

tw_status recording_open(struct recording *recording, const char *path, struct error *error)
{
    struct recording_cursor cursor = {.recording = recording};

    *recording = (struct recording){.path = text_copy(path), .descriptor = -1};
    if (!recording->path)
        return error_no_memory(error);
    recording->descriptor = file_open_seekable(path, RECORDING_MAGIC, &recording->size, error);
    if (recording->descriptor < 0)
        return error->status;
    if (check_start(recording, error))
        return error_prefix(error, "%s: cannot read the recording: ", path);

    const tw_status status = survey(recording, &cursor, error);
    recording_cursor_free(&cursor);
    return status;
}

void recording_close(struct recording *recording)
{
    if (recording->descriptor >= 0)
        close(recording->descriptor);
    array_free(&recording->settings);
    array_free(&recording->overrides);
    memory_free(recording->path);
}
