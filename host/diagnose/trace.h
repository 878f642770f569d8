/* Logs the changes to chosen components and fields as they happen. */
#pragma once
#include "change/hooks.h"
#include "context/world.h"
#include "loop/probes.h"

struct tracer;

/* Null without memory. */
struct tracer *tracer_new(tw_world *world);
/* Null is ignored. */
void tracer_free(struct tracer *tracer);

/* Before the first submission a name cannot be checked yet, and an unknown one fails the start. */
tw_status tracer_add(struct tracer *tracer, const char *subject, struct error *error);

void tracer_note_change(struct tracer *tracer, const struct change_note *note);
void tracer_probe(struct tracer *tracer, const struct probe_note *note);
void tracer_pass(struct tracer *tracer, bool applied);
/* Before a callback starts or returns. */
void tracer_switch(struct tracer *tracer);
/* The values that a restore has brought are nobody's writes. */
void tracer_restored(struct tracer *tracer);
