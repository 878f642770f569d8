/* The newest events that were sent on a world's bus, of all kinds and of each, and their counts. */
#pragma once
#include "diagnose/journal.h"
#include "loop/probes.h"

#include <tickwell/introspect.h>

struct event_log;

/* Null without memory. */
struct event_log *event_log_new(tw_world *world);
/* Null is ignored. */
void event_log_free(struct event_log *log);

/* False without memory. */
bool event_log_probe(struct event_log *log, const struct probe_note *note);

/* For when the layouts of events may change. */
void event_log_doubt_layouts(struct event_log *log);

/* Forgets what came after `now`, to which the world has been restored. */
void event_log_rewind(struct event_log *log, struct moment now);

/* Those with one name, or of all kinds if that is null. */
size_t event_log_visit(const struct event_log *log, tw_context *tw, const char *name,
                       tw_event_info_fn *visit, void *data);
size_t event_log_visit_kinds(const struct event_log *log, tw_context *tw, tw_event_kind_fn *visit,
                             void *data);
