/* The newest events that were sent on a world's bus. */
#pragma once
#include "loop/probes.h"
#include "world/world.h"

#include <tickwell/introspect.h>

struct event_log;

/* Null without memory; freed with memory_free. */
struct event_log *event_log_new(tw_world *world);

void event_log_probe(struct event_log *log, const struct probe_note *note);

/* For when layouts may change, after which the kept bytes would be misread. */
void event_log_forget_payloads(struct event_log *log);

size_t event_log_visit(const struct event_log *log, tw_context *tw, tw_event_info_fn *visit,
                       void *data);
