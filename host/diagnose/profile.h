/* The spans of a world's ticks, streamed to a file as Chrome trace events. */
#pragma once
#include "context/world.h"
#include "loop/probes.h"

struct profile;

/* Null, with the reason in `error`, if the file cannot be written. */
struct profile *profile_open(tw_world *world, const char *path, struct error *error);

/* False without memory. */
bool profile_probe(struct profile *profile, const struct probe_note *note);

/* Puts the file in place, and frees the profile whatever becomes of that. */
tw_status profile_close(struct profile *profile, struct error *error);
