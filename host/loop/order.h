/* Putting systems in order, by the rules and by their own `before` and `after`. */
#pragma once
#include "loop/schedule.h"

/* Collects problems. Each is logged when the next is found, so the last is left for the caller. */
struct order_problems {
    struct logger *logger;
    struct error *last;
    size_t count;
};

/* Returns the error to fill in for one more problem. */
struct error *order_problems_next(struct order_problems *problems);

enum placement { UNPLACED, PLACING, PLACED };

struct node {
    struct system *system;
    const struct rule *listed; /* points into the array of rules; null if it is not listed */
    edge_array edges;
    uint32_t every;
    uint32_t flags;
    enum placement placement;
    const struct edge *waits_on; /* while it is being placed */
};

/* An order that has been worked out, and has changed nothing yet. Zeroed is empty. */
struct draft {
    struct schedule *schedule;
    struct order_problems *problems;
    ARRAY(struct node) nodes; /* in the order that holds where nothing demands another */
    system_array order;
};

/* Reports every problem that it finds, a lack of memory too. */
void draft_make(struct draft *draft, struct schedule *schedule, const rule_array *rules,
                struct order_problems *problems);
/* For a draft without problems. Cannot fail. */
void draft_commit(struct draft *draft);
void draft_free(struct draft *draft);
