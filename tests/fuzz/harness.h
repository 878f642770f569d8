/* What the fuzz targets share. Each runs in a temporary folder with the workshop's two files. */
#ifndef TESTS_FUZZ_HARNESS_H
#define TESTS_FUZZ_HARNESS_H

#include <tickwell/run.h>
#include <tickwell/snapshots.h>

/* A target gets a copy of the input that it may change, with a zero byte after it. */
typedef void target_fn(char *bytes, size_t size);

target_fn fuzz_ini, fuzz_query, fuzz_scene, fuzz_snapshot, fuzz_recording;
target_fn fuzz_packets, fuzz_measure, fuzz_transfer, fuzz_shares, fuzz_requests;

/* Options whose log checks that each line is printable. */
extern const tw_world_desc checked_options;

/* Aborts with the claim and the detail unless it holds, or the memory budget has run out. */
void require(bool holds, const char *claim, const char *detail);

void write_file(const char *path, const void *bytes, size_t size);

/* A world with the workshop plugin, not yet started. Null only past the memory budget. */
tw_world *new_workshop(void);

/* Ticks a started world, and checks that its dump and its snapshot load into a new one. */
void exercise(tw_world *world);

/* Takes any stream, and drops it. */
tw_write_fn discard;

#endif
