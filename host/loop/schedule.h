/* A world's systems, and the order in which they run. */
#pragma once
#include "loop/rules.h"
#include "store/cursor.h"

#include <tickwell/systems.h>

enum { PHASE_COUNT = 5 };

enum system_switch { NOT_SWITCHED, SWITCHED_ON, SWITCHED_OFF };

static inline bool switch_is_off(enum system_switch switched, bool off_by_default)
{
    return switched == NOT_SWITCHED ? off_by_default : switched == SWITCHED_OFF;
}

/* What is part of the world. Zeroed is a system that has never run. */
struct system_state {
    uint64_t last_run; /* in the store's time */
    double elapsed;    /* seconds since its last turn */
    uint32_t waited;   /* runs of its phase since its last turn */
    enum system_switch switched;
};

/* Says that `earlier` runs before the system that has the edge. */
struct edge {
    struct system *earlier;
    const char *origin;            /* "file:line", or null if it is from the code of `declarer` */
    const struct system *declarer; /* null if it is from the listed order */
    size_t serial;                 /* among that system's edges, in order of declaration */
};

typedef ARRAY(struct edge) edge_array;
typedef ARRAY(const tw_system_group_info *) membership_array;

/* What a registration says. It owns its queries, text and layout. */
struct system_definition {
    struct callback run, begin, end, merge;
    tw_query *query;
    tw_query *required;
    char *before;
    char *after;
    tw_type *scratch;
    tw_phase phase;
    uint32_t every;
    uint32_t flags;
    uint32_t job_rows;
};

/* Lasts as long as its world, so that its state outlives a reload of its plugin. */
struct system {
    tw_system_info info; /* the definition with the rules and the switch applied */
    struct system_state state;
    struct system_definition definition;
    struct author *author;
    size_t index; /* in `all` */
    bool registered;
    bool off_by_default;
    size_t plugin_rank; /* with `serial`, the order of loading and registration; set by the caller
                           of draft_make */
    uint64_t serial;
    edge_array edges;
    membership_array groups;
    double row_cost; /* nanoseconds in the last parallel run; zero if it was not measured */
    size_t node;     /* scratch of a draft */
    uint64_t visit;  /* scratch of schedule_related */
    /* Kept, since setting one up costs as much as a small system's run. Last, since it is large. */
    struct cursor cursor;
};

typedef ARRAY(struct system *) system_array;

struct schedule {
    system_array order;
    size_t phase_start[PHASE_COUNT + 1]; /* in `order`, by phase_rank */
    system_array all;
    struct map by_name;
    rule_array rules;
    ARRAY(struct group *) groups; /* all that there have been */
    rule_array declared;          /* the plugins' groups */
    struct store *store;          /* for the groups' queries, whose author is `host` */
    struct author *host;
    struct map texts; /* of the rules */
    bool is_built;
    uint64_t serial;
};

/* The place of a phase in a tick. */
static inline size_t phase_rank(tw_phase phase)
{
    return phase == TW_INPUT ? 0 : phase == TW_FIXED ? 1 : (size_t)phase;
}

void system_definition_free(struct system_definition *definition);

/* Registers a system under its author's name, and takes over the definition if it succeeds. */
tw_status schedule_add(struct schedule *schedule, struct system_definition *definition,
                       struct author *author, struct error *error);
void schedule_drop_owner(struct schedule *schedule, owner_id owner);
void schedule_free(struct schedule *schedule);

/* The registered system of that name, or null. A name without a dot is one of `plugin`'s. */
struct system *schedule_find(const struct schedule *schedule, const char *plugin, const char *name);

/* Appends the nearest known name to an error about an unknown one. */
tw_status schedule_suggest(const struct schedule *schedule, const char *plugin, const char *name,
                           struct error *error);

/* Appends rules to `copy`, with text that lasts as long as the schedule. */
bool schedule_copy_rules(struct schedule *schedule, const struct rule *rules, size_t count,
                         rule_array *copy);

/* Puts the systems in a new order, and finds where each phase starts. `order` gets the old one. */
void schedule_install(struct schedule *schedule, system_array *order);

/* Brings `info` into line with the default, the switch and the groups. */
void system_apply_switch(struct system *system);

bool schedule_related(struct schedule *schedule, struct system *a, struct system *b);
