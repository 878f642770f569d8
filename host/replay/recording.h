/* Recording files as plain data. docs/recording-format.md describes the bytes. */
#pragma once
#include "io/stream.h"
#include "loop/script.h"
#include "reflect/saved_layout.h"

enum { RECORDING_VERSION = 1, RECORDING_MAGIC_SIZE = 8 };
#define RECORDING_MAGIC "TWPLAY\r\n"

enum part_kind { PART_SETTINGS = 1, PART_SNAPSHOT, PART_NAMES, PART_STEP, PART_TICK, PART_END };

enum snapshot_reason { SNAPSHOT_OF_CHANGE, SNAPSHOT_PERIODIC };

struct part_head {
    uint64_t size; /* of the body */
    uint32_t kind;
    uint32_t check; /* of the above, so that a damaged size is not taken for a cut */
};

/* A recording file that has been checked, and is open for cursors to read. */
struct recording {
    char *path;
    int descriptor;
    uint64_t size; /* up to the end of its last whole part */
    uint64_t last_step;
    uint64_t step_count;
    byte_array settings;           /* the body of the last settings part */
    ARRAY(const char *) overrides; /* of the recorded run; they point into `settings` */
    bool is_complete;
};

/* A snapshot, a step, or the end of a tick. A snapshot comes first, and never inside a tick. */
struct recorded_part {
    enum part_kind kind; /* PART_END after the last */
    uint64_t step;       /* how many steps were done once it had happened */
    enum snapshot_reason reason;
    /* The snapshot; or the inputs and events, for recording_read_item. */
    const char *bytes;
    size_t size;
    /* Of a step or a tick. */
    double dt;
    bool paused;
};

/* One part of a recording, with what the parts before it have established. Its memory is that of
 * the largest part. Zeroed, with `recording` set, it is before the first. */
struct recording_cursor {
    const struct recording *recording;
    struct recorded_part part;
    uint64_t offset; /* of what follows the part */
    uint64_t chain;
    bool saw_end;
    byte_array settings; /* the body of the last settings part */
    size_t pairs_at;     /* where its keys and values start */
    uint64_t settings_count;
    byte_array names; /* the body of the last names part */
    size_t name_count;
    uint64_t checksum;
    byte_array shares; /* four bytes for each name; none until there are checksums */
    byte_array window; /* bytes of the file, from `window_at` */
    uint64_t window_at;
    struct saved_layout layout;
};

/* Opens a file or a pipe, and checks it up to its last whole part. Errors start with the path.
 * Close the recording whatever the result. */
tw_status recording_open(struct recording *recording, const char *path, struct error *error);
void recording_close(struct recording *recording);

/* Moves to the next part, which ends the last one's bytes. */
tw_status recording_advance(struct recording_cursor *cursor, struct error *error);
/* Puts `copy` where `cursor` is. False without memory. */
bool recording_cursor_copy(struct recording_cursor *copy, const struct recording_cursor *cursor);
void recording_cursor_free(struct recording_cursor *cursor);

/* The check of a part's head. */
uint32_t recording_head_check(const struct part_head *head);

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
