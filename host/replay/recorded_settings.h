/* The settings that a recording keeps, so that a replay can repeat them or say what differs. */
#pragma once
#include "context/world.h"
#include "io/stream.h"

/* The body of a settings part: the world's overrides, then the keys that decide how it runs. */
void recorded_settings_write(struct writer *writer, tw_world *world);

/* Warns of each of the recorded keys in `bytes` that has another value in this world, and of those
 * that only one has. Returns how many there are. */
size_t recorded_settings_report(tw_world *world, const char *path, const char *bytes, size_t size);

/* Whether a replay may repeat an override. A recording may come from anyone, so it must not choose
 * which files are loaded or written. */
bool override_is_harmless(const char *override);

bool overrides_share_key(const char *a, const char *b);
