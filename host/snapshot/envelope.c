#include "snapshot/envelope.h"

#include <inttypes.h>
#include <xxhash.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "snapshots and checksums take values as they lie in memory, lowest byte first");

enum { MAGIC_SIZE = 8, VERSION_AT = 8, SIZE_AT = 12 };

static const char magic[] = ENVELOPE_MAGIC;

void envelope_open(struct writer *writer)
{
    write_bytes(writer, magic, MAGIC_SIZE);
    write_bytes(writer, &(uint32_t){SNAPSHOT_VERSION}, sizeof(uint32_t));
    write_room(writer, sizeof(uint64_t));
}

void envelope_seal(struct writer *writer)
{
    const byte_array *bytes = writer->bytes;
    const uint64_t size = bytes->count + ENVELOPE_TAIL;

    if (!writer_ok(writer))
        return;
    memcpy(bytes->items + SIZE_AT, &size, sizeof size);
    write_bytes(writer, &(uint64_t){XXH3_64bits(bytes->items, bytes->count)}, ENVELOPE_TAIL);
}

uint32_t envelope_version(const char *bytes)
{
    uint32_t version = 0;

    memcpy(&version, bytes + VERSION_AT, sizeof version);
    return version;
}

tw_status envelope_check(const char *bytes, size_t size, struct error *error)
{
    uint64_t full_size = 0;
    uint64_t checksum = 0;

    if (!size)
        return error_set(error, TW_BAD_INPUT, "it is empty");
    if (memcmp(bytes, magic, smaller(size, MAGIC_SIZE)) != 0)
        return error_set(error, TW_BAD_INPUT, "it is not a Tickwell snapshot");
    if (size < ENVELOPE_HEAD + ENVELOPE_TAIL)
        return error_set(error, TW_BAD_INPUT, "it is cut short, at %zu bytes", size);

    const uint32_t version = envelope_version(bytes);
    memcpy(&full_size, bytes + SIZE_AT, sizeof full_size);
    memcpy(&checksum, bytes + size - ENVELOPE_TAIL, sizeof checksum);
    if (version > SNAPSHOT_VERSION)
        return error_set(error, TW_BAD_INPUT,
                         "it is from a newer Tickwell: its format is version %" PRIu32
                         ", and this one reads up to %d",
                         version, SNAPSHOT_VERSION);
    if (size < full_size)
        return error_set(error, TW_BAD_INPUT, "it is cut short, at %zu of %" PRIu64 " bytes", size,
                         full_size);
    if (checksum != XXH3_64bits(bytes, size - ENVELOPE_TAIL))
        return error_set(error, TW_BAD_INPUT, "it is damaged: its checksum does not match");
    if (!version || size > full_size)
        return error_set(error, TW_BAD_INPUT, "it is damaged: its header is wrong");
    return TW_OK;
}
