#include "loop/order.h"

#include "base/text.h"

#include <stdlib.h>

struct error *order_problems_next(struct order_problems *problems)
{
    if (problems->count++)
        log_line(problems->logger, TW_ERROR, NULL, "%s", problems->last->message);
    return problems->last;
}

static struct node *node_of(const struct draft *draft, const struct system *system)
{
    return &draft->nodes.items[system->node];
}

static int compare_ignoring_case(const void *key, const struct sorted_node *link)
{
    const char *a = key;
    const char *b = SORTED_RECORD(link, struct node, link)->system->info.name;

    for (; *a && text_lower(*a) == text_lower(*b); a++)
        b++;
    return text_lower(*a) - text_lower(*b);
}

struct system *draft_find(struct draft *draft, const char *plugin, const char *name, bool in_rule)
{
    struct system *system = schedule_find(draft->schedule, plugin, name);

    if (system || !in_rule)
        return system;
    while (draft->by_name.count < draft->nodes.count) {
        struct node *node = &draft->nodes.items[draft->by_name.count];

        sorted_insert(&draft->by_name, &node->link, node->system->info.name, compare_ignoring_case);
    }

    const struct sorted_node *link = sorted_find(&draft->by_name, name, compare_ignoring_case);
    return link ? SORTED_RECORD(link, struct node, link)->system : NULL;
}

static void append_origin(struct error *error, const struct edge *edge)
{
    if (edge->origin)
        error_append(error, "%s", edge->origin);
    else if (edge->declarer)
        error_append(error, "plugin \"%s\"", edge->declarer->info.plugin);
}

static struct error *problem_at(const struct draft *draft, const struct edge *edge)
{
    struct error *error = order_problems_next(draft->problems);

    error_set(error, TW_BAD_INPUT, "%s", "");
    append_origin(error, edge);
    error_append(error, ": ");
    return error;
}

static void add_edge(struct draft *draft, const struct system *later, const struct edge *edge)
{
    const tw_system_info *first = &edge->earlier->info;
    edge_array *edges = &node_of(draft, later)->edges;

    if (phase_rank(first->phase) > phase_rank(later->info.phase))
        error_append(problem_at(draft, edge),
                     "\"%s\" cannot run before \"%s\", since the %s phase follows the %s phase",
                     first->name, later->info.name, tw_phase_name(first->phase),
                     tw_phase_name(later->info.phase));
    else if (!array_push(edges,
                         (struct edge){edge->earlier, edge->origin, edge->declarer, edges->count}))
        error_no_memory(order_problems_next(draft->problems));
}

/* A `before` or an `after`, of one system or of all the members of a group. */
struct constraint {
    struct system *const *systems;
    size_t count;
    const char *name;   /* of the system, or of the group with its mark */
    const char *plugin; /* whose systems need no dot; may be null */
    const char *origin; /* null if it is from the system's code */
    bool before;
};

static void add_pair(struct draft *draft, const struct constraint *constraint,
                     struct system *system, struct system *other)
{
    add_edge(draft, constraint->before ? other : system,
             &(struct edge){.earlier = constraint->before ? system : other,
                            .origin = constraint->origin,
                            .declarer = system});
}

/* A group may span the phases, so the pairs that those forbid are left out, unless all are. */
static void add_pairs(struct draft *draft, const struct constraint *constraint,
                      struct system *const *others, size_t other_count)
{
    bool is_possible = !constraint->count || !other_count;

    for (size_t i = 0; i < constraint->count; i++) {
        struct system *system = constraint->systems[i];
        const size_t own = phase_rank(system->info.phase);

        for (size_t k = 0; k < other_count; k++) {
            const size_t other = phase_rank(others[k]->info.phase);

            if (constraint->before ? own > other : own < other)
                continue;
            is_possible = true;
            if (others[k] != system)
                add_pair(draft, constraint, system, others[k]);
        }
    }
    if (!is_possible)
        add_pair(draft, constraint, constraint->systems[0], others[0]);
}

static void report_unknown_other(struct draft *draft, const struct constraint *constraint,
                                 const char *name)
{
    const bool is_group = name_is_group(name);
    struct error *error = problem_at(
        draft, &(struct edge){.origin = constraint->origin,
                              .declarer = constraint->count ? constraint->systems[0] : NULL});

    error_append(error, "unknown %s \"%s\" in `%s` of \"%s\"", is_group ? "group" : "system",
                 name + is_group, constraint->before ? "before" : "after", constraint->name);
    if (is_group)
        groups_suggest_drafted(draft, name + 1, error);
    else if (groups_find_drafted(draft, name))
        error_append(error, "; did you mean \"@%s\"?", name);
    else
        schedule_suggest(draft->schedule, constraint->plugin, name, error);
}

static void add_constraint(struct draft *draft, const struct constraint *constraint,
                           const char *written)
{
    const bool optional = *written == '?';
    const char *name = written + optional;
    const struct group_draft *group =
        name_is_group(name) ? groups_find_drafted(draft, name + 1) : NULL;
    struct system *other = draft_find(draft, constraint->plugin, name, constraint->origin);

    if (other && !name_is_group(constraint->name))
        add_pair(draft, constraint, constraint->systems[0], other);
    else if (other)
        add_pairs(draft, constraint, &other, 1);
    else if (group)
        add_pairs(draft, constraint, group->members.items, group->members.count);
    else if (!optional)
        report_unknown_other(draft, constraint, name);
}

static void add_constraints(struct draft *draft, struct system *system, const char *names,
                            bool before, const char *origin)
{
    const struct constraint constraint = {&system, 1,     system->info.name, system->info.plugin,
                                          origin,  before};
    char *copy = names ? text_copy(names) : NULL;
    char *rest = copy;

    if (names && !copy)
        error_no_memory(order_problems_next(draft->problems));
    for (const char *name; rest && (name = text_next_item(&rest, ','));) {
        if (*name)
            add_constraint(draft, &constraint, name);
    }
    memory_free(copy);
}

static uint32_t with_flag(uint32_t flags, uint32_t flag, bool set)
{
    return set ? flags | flag : flags & ~flag;
}

static void apply_rule(struct draft *draft, struct node *node, const struct rule *rule)
{
    switch (rule->kind) {
    case RULE_LISTED:
        if (node->listed && !name_is_group(node->listed->system))
            error_set(order_problems_next(draft->problems), TW_BAD_INPUT,
                      "%s: system \"%s\" is listed twice in order; first at %s", rule->origin,
                      rule->system, node->listed->origin);
        else
            node->listed = rule;
        break;
    case RULE_ENABLED:
        node->flags = with_flag(node->flags, TW_DISABLED, !rule->value);
        break;
    case RULE_EVERY:
        node->every = rule->value ? rule->value : 1;
        break;
    case RULE_SUBMIT_AFTER:
        node->flags = with_flag(node->flags, TW_SUBMIT_AFTER, rule->value);
        break;
    case RULE_BEFORE:
    case RULE_AFTER:
        add_constraints(draft, node->system, rule->other, rule->kind == RULE_BEFORE, rule->origin);
        break;
    case RULE_SECTION:
    case RULE_GROUP:
    case RULE_MEMBER:
    case RULE_REQUIRED:
        break;
    }
}

/* The keys of a section repeat its name, which is one mistake and not several. */
static bool is_reported(const rule_array *rules, const struct rule *rule)
{
    for (const struct rule *other = rules->items; other < rule; other++) {
        if (rule->kind != RULE_LISTED && other->kind != RULE_LISTED &&
            other->system == rule->system)
            return true;
    }
    return false;
}

/* The members share one place. One that is listed by name, or with another group, keeps its own. */
static void list_group(struct draft *draft, struct group_draft *group, const struct rule *rule)
{
    if (group->listed)
        error_set(order_problems_next(draft->problems), TW_BAD_INPUT,
                  "%s: group \"%s\" is listed twice in order; first at %s", rule->origin,
                  rule->system + 1, group->listed->origin);
    group->listed = rule;
    for (size_t i = 0; i < group->members.count; i++) {
        struct node *node = node_of(draft, group->members.items[i]);

        if (!node->listed)
            node->listed = rule;
    }
}

static void apply_group_rule(struct draft *draft, struct group_draft *group,
                             const struct rule *rule)
{
    if (rule->kind == RULE_LISTED)
        list_group(draft, group, rule);
    else if (rule->kind == RULE_BEFORE || rule->kind == RULE_AFTER)
        add_constraint(draft,
                       &(struct constraint){group->members.items, group->members.count,
                                            rule->system,
                                            rule->author ? rule->author->plugin : NULL,
                                            rule->origin, rule->kind == RULE_BEFORE},
                       rule->other);
}

static void report_unknown(struct draft *draft, const struct rule *rule)
{
    const bool is_group = name_is_group(rule->system);
    struct error *error = order_problems_next(draft->problems);

    error_set(error, TW_BAD_INPUT, "%s: unknown %s \"%s\"%s", rule->origin,
              is_group ? "group" : "system", rule->system + is_group,
              rule->kind == RULE_LISTED ? " in order" : "");
    if (is_group)
        groups_suggest_drafted(draft, rule->system + 1, error);
    else if (rule->kind == RULE_LISTED && groups_find_drafted(draft, rule->system))
        error_append(error, "; did you mean \"@%s\"?", rule->system);
    else
        schedule_suggest(draft->schedule, NULL, rule->system, error);
}

static void apply_rules(struct draft *draft, const rule_array *rules)
{
    for (size_t i = 0; i < rules->count; i++) {
        const struct rule *rule = &rules->items[i];
        const struct system *system = draft_find(draft, NULL, rule->system, true);
        struct group_draft *group =
            name_is_group(rule->system) ? groups_find_drafted(draft, rule->system + 1) : NULL;

        if (group)
            apply_group_rule(draft, group, rule);
        else if (system)
            apply_rule(draft, node_of(draft, system), rule);
        else if (!is_reported(rules, rule))
            report_unknown(draft, rule);
    }
}

static int compare_nodes(const void *first, const void *second)
{
    const struct node *a = first;
    const struct node *b = second;

    if (a->system->info.phase != b->system->info.phase)
        return phase_rank(a->system->info.phase) < phase_rank(b->system->info.phase) ? -1 : 1;
    if (a->listed != b->listed)
        return !b->listed || (a->listed && a->listed < b->listed) ? -1 : 1;
    if (a->system->plugin_rank != b->system->plugin_rank)
        return a->system->plugin_rank < b->system->plugin_rank ? -1 : 1;
    return (a->system->serial > b->system->serial) - (a->system->serial < b->system->serial);
}

static void sort_nodes(struct draft *draft)
{
    struct node *nodes = draft->nodes.items;

    qsort(nodes, draft->nodes.count, sizeof *nodes, compare_nodes);
    /* The nodes from `previous` to `present` have the place in the list before that of node i. */
    for (size_t i = 0, previous = 0, present = 0; i < draft->nodes.count; i++) {
        struct system *system = nodes[i].system;

        system->node = i;
        if (nodes[present].system->info.phase != system->info.phase) {
            previous = present = i;
        } else if (nodes[present].listed != nodes[i].listed) {
            previous = present;
            present = i;
        }
        for (size_t k = previous; nodes[i].listed && k < present; k++)
            add_edge(draft, system,
                     &(struct edge){.earlier = nodes[k].system, .origin = nodes[i].listed->origin});
    }
}

/* `start` waits, through the nodes that are being placed, on itself. */
static void report_cycle(const struct draft *draft, const struct node *start)
{
    const struct edge *place = start->waits_on;
    const struct node *node = start;
    bool has_listed = false;

    do {
        if (!place->origin && node->waits_on->origin)
            place = node->waits_on;
        has_listed |= !node->waits_on->declarer;
        node = node_of(draft, node->waits_on->earlier);
    } while (node != start);

    struct error *error = problem_at(draft, place);
    error_append(error, has_listed ? "the listed order contradicts `before` and `after`"
                                   : "the systems' order has a cycle");
    do {
        const struct edge *edge = node->waits_on;

        error_append(error, "%s \"%s\" %s after \"%s\" (", node == start ? ":" : ",",
                     node->system->info.name, edge->declarer ? "runs" : "is listed",
                     edge->earlier->info.name);
        append_origin(error, edge);
        error_append(error, ")");
        node = node_of(draft, edge->earlier);
    } while (node != start);
}

static int compare_places(const void *key, const struct sorted_node *link)
{
    return (const struct node *)key < SORTED_RECORD(link, struct node, link) ? -1 : 1;
}

/* The system that states a constraint is the one that moves: `before` pulls it forward, and `after`
 * holds it back. A listed system keeps its place, and pulls the other forward. */
static void hold_back_or_make_ready(struct draft *draft, struct node *node)
{
    for (; !node->listed && node->next_edge < node->edges.count; node->next_edge++) {
        const struct edge *edge = &node->edges.items[node->next_edge];
        struct node *earlier = node_of(draft, edge->earlier);

        if (edge->declarer == node->system && earlier->placement != PLACED) {
            node->next_held = earlier->first_held;
            earlier->first_held = node;
            return;
        }
    }
    node->is_ready = true;
    sorted_insert(&draft->ready, &node->link, node, compare_places);
}

static int compare_edges(const void *first, const void *second)
{
    const struct edge *a = first;
    const struct edge *b = second;

    if (a->earlier != b->earlier)
        return a->earlier->node < b->earlier->node ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

static struct node *begin_placing(struct draft *draft, struct node *node, struct node *pulled_by)
{
    if (node->is_ready)
        sorted_remove(&draft->ready, &node->link);
    node->placement = PLACING;
    node->pulled_by = pulled_by;
    for (size_t i = 0; i < node->edges.count; i++) {
        node->waits_on = &node->edges.items[i];
        if (node_of(draft, node->waits_on->earlier)->placement == PLACING)
            report_cycle(draft, node);
    }
    array_sort(&node->edges, compare_edges);
    node->next_edge = 0;
    return node;
}

/* Returns the node that pulled this one forward, or null. */
static struct node *finish_placing(struct draft *draft, struct node *node)
{
    node->placement = PLACED;
    array_put(&draft->order, node->system);
    while (node->first_held) {
        struct node *held = node->first_held;

        node->first_held = held->next_held;
        if (held->placement == UNPLACED)
            hold_back_or_make_ready(draft, held);
    }
    return node->pulled_by;
}

/* Places a system now, after pulling forward all that must precede it. A chain of those may be too
 * long for recursion. */
static void place(struct draft *draft, struct node *start)
{
    for (struct node *node = begin_placing(draft, start, NULL); node;) {
        if (node->next_edge == node->edges.count) {
            node = finish_placing(draft, node);
            continue;
        }
        node->waits_on = &node->edges.items[node->next_edge++];

        struct node *earlier = node_of(draft, node->waits_on->earlier);
        if (earlier->placement == UNPLACED)
            node = begin_placing(draft, earlier, node);
    }
}

static void place_all(struct draft *draft)
{
    for (size_t i = 0; i < draft->nodes.count; i++)
        hold_back_or_make_ready(draft, &draft->nodes.items[i]);
    for (size_t i = 0; i < draft->nodes.count; i++) {
        struct node *first = &draft->nodes.items[i];

        while (first->placement == UNPLACED)
            place(draft, draft->ready.first ? SORTED_RECORD(draft->ready.first, struct node, link)
                                            : first);
    }
}

void draft_make(struct draft *draft, struct schedule *schedule, const rule_array *rules,
                struct order_problems *problems)
{
    const size_t room = schedule->all.count + 1;

    *draft = (struct draft){.schedule = schedule, .problems = problems};
    if (!array_reserve(&draft->nodes, room) || !array_reserve(&draft->order, room)) {
        error_no_memory(order_problems_next(problems));
        return;
    }
    for (size_t i = 0; i < schedule->all.count; i++) {
        struct system *system = schedule->all.items[i];
        const struct system_definition *definition = &system->definition;

        system->node = draft->nodes.count;
        if (system->registered)
            array_put(&draft->nodes, (struct node){.system = system,
                                                   .every = definition->every,
                                                   .flags = definition->flags});
    }
    groups_draft(draft, rules);
    for (size_t i = 0; i < draft->nodes.count; i++) {
        struct system *system = draft->nodes.items[i].system;

        add_constraints(draft, system, system->definition.before, true, NULL);
        add_constraints(draft, system, system->definition.after, false, NULL);
    }
    apply_rules(draft, &schedule->declared);
    apply_rules(draft, rules);
    sort_nodes(draft);
    place_all(draft);
}

void draft_commit(struct draft *draft)
{
    const bool is_rebuild = draft->schedule->is_built;

    for (size_t i = 0; i < draft->nodes.count; i++) {
        struct node *node = &draft->nodes.items[i];
        struct system *system = node->system;
        const edge_array old = system->edges;
        const membership_array old_groups = system->groups;
        const bool off_by_default = node->flags & TW_DISABLED;

        system->edges = node->edges;
        node->edges = old;
        system->groups = node->groups;
        node->groups = old_groups;
        /* Somebody who edits the file of a running world expects the edit to count. */
        if (is_rebuild && off_by_default != system->off_by_default)
            system->state.switched = NOT_SWITCHED;
        system->off_by_default = off_by_default;
        system->info.every = node->every;
        system->info.flags = node->flags;
    }
    groups_commit(draft);
    schedule_install(draft->schedule, &draft->order);
}

void draft_free(struct draft *draft)
{
    for (size_t i = 0; i < draft->nodes.count; i++) {
        array_free(&draft->nodes.items[i].edges);
        array_free(&draft->nodes.items[i].groups);
    }
    for (size_t i = 0; i < draft->groups.count; i++) {
        array_free(&draft->groups.items[i].members);
        query_free(draft->groups.items[i].required);
    }
    array_free(&draft->groups);
    array_free(&draft->nodes);
    array_free(&draft->order);
}
