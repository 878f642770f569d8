/* Recording files as plain data. docs/recording-format.md describes the bytes. */
#pragma once
#include "base/stream.h"
#include "loop/script.h"
#include "store/saved_layout.h"

enum { RECORDING_VERSION = 1, RECORDING_MAGIC_SIZE = 8 };
#define RECORDING_MAGIC "TWPLAY\r\n"

enum part_kind { PART_SETTINGS = 1, PART_SNAPSHOT, PART_NAMES, PART_STEP, PART_TICK, PART_END };

enum snapshot_reason { SNAPSHOT_OF_CHANGE, SNAPSHOT_PERIODIC };

struct part_head {
    uint64_t size; /* of the body */
    uint32_t kind;
    uint32_t check; /* of the above, so that a damaged size is not taken for a cut */
};

struct recorded_name {
    const char *name;
    bool is_state;
};

struct recorded_sums {
    uint64_t world;
    size_t first_name; /* in the recording's `names` */
    size_t count;
    const char *shares; /* four bytes for each name; null until there are sums */
};

/* A snapshot, a step, or the end of a tick. */
struct recorded_part {
    enum part_kind kind;
    uint64_t step; /* how many steps were done once it had happened */
    /* Of a snapshot. */
    enum snapshot_reason reason;
    const char *settings; /* the body of the last settings part before it */
    size_t settings_size;
    /* The snapshot; or the inputs and events, for recording_read_item. */
    const char *bytes;
    size_t size;
    /* Of a step or a tick. */
    double dt;
    bool paused;
    struct recorded_sums sums;
};

/* Zeroed is empty. All its pointers lead into `bytes`. */
struct recording {
    byte_array bytes;
    ARRAY(struct recorded_part) parts; /* the first is a snapshot, and none lies inside a tick */
    ARRAY(struct recorded_name) names;
    ARRAY(const char *) overrides; /* of the recorded run */
    bool is_complete;
};

/* Reads and checks a file, up to its last whole part. Errors start with the path. Free the
 * recording whatever the result. */
tw_status recording_read(struct recording *recording, const char *path, struct error *error);
void recording_free(struct recording *recording);

/* An item is kept with its layout and only its listed fields. */
void recording_write_item(struct writer *writer, const struct outside_item *item,
                          const tw_type *layout);
bool recording_read_item(struct reader *reader, struct outside_item *item,
                         struct saved_layout *layout);

/* A body is written between the opening and the sealing of its part. `*chain` is the checksum of
 * the part before, and becomes that of this one. */
void recording_write_start(struct writer *writer, uint64_t *chain);
size_t recording_open_part(struct writer *writer);
void recording_seal_part(struct writer *writer, size_t start, enum part_kind kind, uint64_t *chain);
