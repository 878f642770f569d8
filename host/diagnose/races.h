/* Race detection: finds what each system, handler and observer changes by comparing the world
 * before and after it. */
#pragma once
#include "diagnose/conflicts.h"
#include "loop/probes.h"

struct races;

/* Null without memory. */
struct races *races_new(tw_world *world);
/* Null is ignored. */
void races_free(struct races *races);

void races_probe(struct races *races, const struct probe_note *note);
void races_pass(struct races *races, bool applied);
/* As calls->before_switch. */
void races_switch(struct races *races, const struct frame *entering);

const struct conflicts *races_conflicts(const struct races *races);
