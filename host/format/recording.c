#include "format/recording.h"

#include "format/file.h"
#include "store/convert.h"
#include "world/snapshot_envelope.h"

#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

enum { START_SIZE = RECORDING_MAGIC_SIZE + sizeof(uint32_t), TAIL_SIZE = sizeof(uint64_t) };

static uint32_t head_check(const struct part_head *head)
{
    return (uint32_t)XXH3_64bits(head, offsetof(struct part_head, check));
}

void recording_write_start(struct writer *writer, uint64_t *chain)
{
    write_bytes(writer, RECORDING_MAGIC, RECORDING_MAGIC_SIZE);
    write_bytes(writer, &(uint32_t){RECORDING_VERSION}, sizeof(uint32_t));
    *chain = RECORDING_VERSION;
}

size_t recording_open_part(struct writer *writer)
{
    const size_t start = writer->bytes->count;

    write_room(writer, sizeof(struct part_head));
    return start;
}

void recording_seal_part(struct writer *writer, size_t start, enum part_kind kind, uint64_t *chain)
{
    if (!writer_ok(writer))
        return;

    char *part = writer->bytes->items + start;
    struct part_head head = {writer->bytes->count - start - sizeof head, kind, 0};
    head.check = head_check(&head);
    memcpy(part, &head, sizeof head);
    *chain = XXH3_64bits_withSeed(part, sizeof head + head.size, *chain);
    write_bytes(writer, chain, TAIL_SIZE);
}

void recording_write_item(struct writer *writer, const struct outside_item *item,
                          const tw_type *layout)
{
    tw_type *packed = layout_packed(layout);
    struct conversion conversion = {0};

    if (packed && conversion_plan(&conversion, layout, packed, false)) {
        const void *value = item->bytes ? item->bytes : layout->defaults;

        write_number(writer, item->kind);
        write_number(writer, item->moment);
        write_number(writer, item->entity.index);
        write_number(writer, item->entity.generation);
        layout_write(writer, packed);

        char *room = packed->bytes ? write_room(writer, packed->bytes) : NULL;
        if (room)
            memset(room, 0, packed->bytes);
        if (room && value)
            conversion_run(&conversion, room, value, 1);
    } else {
        error_no_memory(writer->error);
    }
    conversion_free(&conversion);
    memory_free(packed);
}

bool recording_read_item(struct reader *reader, struct outside_item *item,
                         struct saved_layout *layout)
{
    item->kind = (enum outside_kind)read_at_most(reader, OUTSIDE_EMIT, "an input's kind");
    item->moment = (uint32_t)read_at_most(reader, UINT32_MAX, "an input's moment");
    item->entity.index = (uint32_t)read_at_most(reader, UINT32_MAX, "an entity's index");
    item->entity.generation = (uint32_t)read_at_most(reader, UINT32_MAX, "a generation");
    if (!layout_read(reader, layout, false))
        return false;
    item->name = layout->layout.name;
    item->size = layout->layout.bytes;
    item->bytes = read_bytes(reader, item->size, 1);
    return reader_ok(reader);
}

/* What the parts so far have established. */
struct parser {
    struct recording *recording;
    struct reader in; /* over one body */
    struct saved_layout layout;
    struct reader settings;
    struct recorded_sums sums;
};

static const struct recorded_part *last_part(const struct parser *parser)
{
    return parser->recording->parts.count ? &array_last(&parser->recording->parts) : NULL;
}

static void keep_rest(struct parser *parser, struct recorded_part *part)
{
    part->bytes = parser->in.at;
    part->size = (size_t)(parser->in.end - parser->in.at);
}

static void add_part(struct parser *parser, const struct recorded_part *part)
{
    if (reader_ok(&parser->in) && !array_push(&parser->recording->parts, *part))
        reader_no_memory(&parser->in);
}

static void parse_settings(struct parser *parser)
{
    struct reader *in = &parser->in;

    parser->recording->overrides.count = 0;
    for (const char *text = read_optional_text(in); text; text = read_optional_text(in)) {
        if (!array_push(&parser->recording->overrides, text))
            reader_no_memory(in);
    }
    parser->settings = *in;
    while (read_optional_text(in))
        read_text(in);
}

static void parse_snapshot(struct parser *parser)
{
    struct reader *in = &parser->in;
    const struct recorded_part *last = last_part(parser);
    struct recorded_part part = {.kind = PART_SNAPSHOT};

    part.reason = (enum snapshot_reason)read_at_most(in, SNAPSHOT_PERIODIC, "a snapshot's reason");
    part.step = read_number(in);
    if (!parser->settings.at || (last && last->kind == PART_STEP) ||
        (part.reason == SNAPSHOT_PERIODIC && (!last || last->step != part.step)))
        reader_damaged(in, "a snapshot is out of place");
    if (!reader_ok(in))
        return;
    part.settings = parser->settings.at;
    part.settings_size = (size_t)(parser->settings.end - parser->settings.at);
    keep_rest(parser, &part);
    in->at = in->end;
    if (envelope_check(part.bytes, part.size, in->error))
        error_prefix(in->error, "one of its snapshots is refused: ");
    add_part(parser, &part);
}

static void parse_names(struct parser *parser)
{
    struct reader *in = &parser->in;

    parser->sums = (struct recorded_sums){.first_name = parser->recording->names.count};
    for (const char *name = read_optional_text(in); name; name = read_optional_text(in)) {
        const struct recorded_name entry = {name, read_flag(in)};

        if (!array_push(&parser->recording->names, entry))
            reader_no_memory(in);
        parser->sums.count++;
    }
}

static void parse_sums(struct parser *parser)
{
    struct reader *in = &parser->in;

    if (read_flag(in)) {
        const char *world = read_bytes(in, 1, sizeof(uint64_t));

        if (world)
            memcpy(&parser->sums.world, world, sizeof(uint64_t));
        parser->sums.shares = read_bytes(in, parser->sums.count, sizeof(uint32_t));
    }
    if (!parser->sums.shares || !parser->sums.count)
        reader_damaged(in, "a step has no checksums");
}

static void parse_progress(struct parser *parser, enum part_kind kind)
{
    struct reader *in = &parser->in;
    const struct recorded_part *last = last_part(parser);
    struct recorded_part part = {.kind = kind};
    struct outside_item item;

    part.step = read_number(in);
    part.dt = read_double(in);
    part.paused = read_flag(in);
    if (!last || part.step < last->step || part.step - last->step != (kind == PART_STEP))
        reader_damaged(in, "its steps are out of order");
    if (!isfinite(part.dt) || part.dt < 0)
        reader_damaged(in, "a tick has an impossible dt");
    parse_sums(parser);
    part.sums = parser->sums;
    keep_rest(parser, &part);
    while (reader_ok(in) && in->at != in->end)
        recording_read_item(in, &item, &parser->layout);
    add_part(parser, &part);
}

static void parse_body(struct parser *parser, uint32_t kind)
{
    if (kind == PART_SETTINGS)
        parse_settings(parser);
    else if (kind == PART_SNAPSHOT)
        parse_snapshot(parser);
    else if (kind == PART_NAMES)
        parse_names(parser);
    else if (kind == PART_STEP || kind == PART_TICK)
        parse_progress(parser, (enum part_kind)kind);
    else if (kind == PART_END)
        parser->recording->is_complete = true;
    else
        reader_damaged(&parser->in, "a part has the unknown kind %" PRIu32, kind);
    if (parser->in.at != parser->in.end)
        reader_damaged(&parser->in, "a part has bytes left over");
}

/* The size of the part that `available` bytes start with; zero if it is cut short or refused. */
static size_t parse_part(struct parser *parser, const char *part, size_t available, uint64_t *chain)
{
    struct reader *in = &parser->in;
    struct part_head head;
    uint64_t checksum = 0;

    if (available && parser->recording->is_complete)
        return reader_damaged(in, "it goes on after its end");
    if (available < sizeof head + TAIL_SIZE)
        return 0;
    memcpy(&head, part, sizeof head);
    if (head.check != head_check(&head))
        return reader_damaged(in, "the head of a part does not match its checksum");
    if (head.size > available - sizeof head - TAIL_SIZE)
        return 0;

    const size_t size = sizeof head + head.size;
    memcpy(&checksum, part + size, TAIL_SIZE);
    *chain = XXH3_64bits_withSeed(part, size, *chain);
    if (checksum != *chain)
        return reader_damaged(in, "a part does not match its checksum");
    in->at = part + sizeof head;
    in->end = part + size;
    parse_body(parser, head.kind);
    return reader_ok(in) ? size + TAIL_SIZE : 0;
}

static tw_status check_start(const byte_array *bytes, struct error *error)
{
    uint32_t version = 0;

    if (!bytes->count)
        return error_set(error, TW_BAD_INPUT, "it is empty");
    if (memcmp(bytes->items, RECORDING_MAGIC, smaller(bytes->count, RECORDING_MAGIC_SIZE)) != 0)
        return error_set(error, TW_BAD_INPUT, "it is not a Tickwell recording");
    if (bytes->count < START_SIZE)
        return error_set(error, TW_BAD_INPUT, "it is cut short, at %zu bytes", bytes->count);
    memcpy(&version, bytes->items + RECORDING_MAGIC_SIZE, sizeof version);
    if (version > RECORDING_VERSION)
        return error_set(error, TW_BAD_INPUT,
                         "it is from a newer Tickwell: its format is version %" PRIu32
                         ", and this one reads up to %d",
                         version, RECORDING_VERSION);
    return version ? TW_OK : error_set(error, TW_BAD_INPUT, "it is damaged: its version is zero");
}

static tw_status parse(struct recording *recording, struct error *error)
{
    const byte_array *bytes = &recording->bytes;
    struct parser parser = {.recording = recording, .in.error = error};
    uint64_t chain = RECORDING_VERSION;
    size_t at = START_SIZE;

    error->status = TW_OK;
    for (size_t size = 1; size; at += size)
        size = parse_part(&parser, bytes->items + at, bytes->count - at, &chain);
    array_free(&parser.layout.fields);
    if (error->status)
        return error_append(error, " (at byte %zu)", at);
    if (!recording->parts.count)
        return error_set(error, TW_BAD_INPUT, "it is cut short before its first snapshot ends");
    return TW_OK;
}

tw_status recording_read(struct recording *recording, const char *path, struct error *error)
{
    if (file_read_marked(path, RECORDING_MAGIC, &recording->bytes, error))
        return error->status;
    if (check_start(&recording->bytes, error) || parse(recording, error))
        return error_prefix(error, "%s: cannot read the recording: ", path);
    return TW_OK;
}

void recording_free(struct recording *recording)
{
    array_free(&recording->bytes);
    array_free(&recording->parts);
    array_free(&recording->names);
    array_free(&recording->overrides);
}
