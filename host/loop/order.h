/* Putting systems in order, by the rules and by their own `before` and `after`. */
#pragma once
#include "base/sorted_list.h"
#include "loop/groups.h"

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
    membership_array groups;
    uint32_t every;
    uint32_t flags;
    enum placement placement;
    struct sorted_node link; /* in the draft's `by_name`, and later in its `ready` */
    bool is_ready;
    size_t next_edge; /* those before it hold it back no more or, while it is placed, are met */
    struct node *first_held; /* the nodes that it holds back, chained by `next_held` */
    struct node *next_held;
    /* While it is being placed. */
    const struct edge *waits_on;
    struct node *pulled_by;
};

/* An order that has been worked out, and has changed nothing yet. Zeroed is empty. */
struct draft {
    struct schedule *schedule;
    struct order_problems *problems;
    ARRAY(struct node) nodes;   /* in the order that holds where nothing demands another */
    struct sorted_list by_name; /* ignoring case; filled at need, and void once `nodes` is sorted */
    struct sorted_list ready;   /* the unplaced nodes that nothing holds back, in that order */
    ARRAY(struct group_draft) groups; /* by their index; those past the end do not exist */
    system_array order;
};

/* Reports every problem that it finds, a lack of memory too. */
void draft_make(struct draft *draft, struct schedule *schedule, const rule_array *rules,
                struct order_problems *problems);
/* Like schedule_find. Rules come from a file whose section names ignore case; code must be exact.
 */
struct system *draft_find(struct draft *draft, const char *plugin, const char *name, bool in_rule);
/* For a draft without problems. Cannot fail. */
void draft_commit(struct draft *draft);
void draft_free(struct draft *draft);
