/* The pending part of a snapshot: queued commands, and the transitions that monitors keep. */
#pragma once
#include "change/monitors.h"
#include "store/saved_store.h"

struct incoming_run {
    struct run run;
    const char *handles;
    const char *parents;
    struct incoming values;
};

struct incoming_kept_batch {
    struct monitor *monitor;
    struct kept_batch kept_batch;
    const char *handles;
    size_t first_column;
    size_t column_count;
};

/* The scratch of both directions. Zeroed is idle. */
struct saved_changes {
    /* Authors and sites are written once, and then by number. */
    struct map author_numbers;
    struct map site_numbers;
    ARRAY(struct author *) authors;
    ARRAY(const char *) sites;
    ARRAY(struct incoming_run) runs;
    struct map spawned; /* by archetype */
    size_t spawn_count;
    size_t handle_count;
    size_t value_bytes;
    ARRAY(struct monitor *) candidates; /* by plugin and scope */
    ARRAY(struct incoming_kept_batch) kept_batches;
    ARRAY(struct incoming) columns;
    ARRAY(struct incoming) graves;
    size_t grave_count;
    size_t grave_room;
};

void save_commands(struct saver *saver, struct saved_changes *saved, const struct changes *changes);
void save_monitors(struct saver *saver, const struct changes *changes);

/* After load_store. */
bool load_commands(struct loader *loader, struct saved_changes *saved, struct changes *changes,
                   struct incoming_store *rows);
bool load_monitors(struct loader *loader, struct saved_changes *saved, struct changes *changes);

/* Release the owned values and forget the rest. The store's rows must be replaced next. */
void discard_commands(struct changes *changes, bool spare_carried);
void discard_transitions(struct changes *changes, enum release release);

/* After place_store. A monitor that the snapshot lacks is left waiting for the existing matches,
 * which observers_report_existing gives it. */
void place_commands(struct changes *changes, const struct saved_changes *saved);
void place_monitors(struct changes *changes, const struct saved_changes *saved);

/* Ends a save or a restore. */
void saved_changes_end(struct saved_changes *saved);
void saved_changes_free(struct saved_changes *saved);
