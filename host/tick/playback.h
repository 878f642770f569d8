/* What recording and replay need to know of a world's moving parts, between ticks. */
#pragma once
#include "bus/events.h"
#include "context/world.h"
#include "loop/groups.h"

size_t playback_pending_posts(const tw_world *world);

/* Changes when a system is switched on or off. */
uint64_t playback_switches(const tw_world *world);

/* Changes when a structural change is queued. */
uint64_t playback_queued(tw_world *world);

/* Forgets the inputs that wait for a step. */
void playback_drop_inputs(tw_world *world);

const struct events *playback_events(const tw_world *world);
const struct schedule *playback_schedule(const tw_world *world);
