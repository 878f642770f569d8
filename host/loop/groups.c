#include "loop/groups.h"

#include "base/text.h"
#include "loop/order.h"

static struct group *record_of(const struct schedule *schedule, const char *name)
{
    for (size_t i = 0; i < schedule->groups.count; i++) {
        if (text_equal_ignoring_case(schedule->groups.items[i]->info.name, name))
            return schedule->groups.items[i];
    }
    return NULL;
}

/* For a rule whose text is the schedule's. Null without memory. */
static struct group *record_for(struct schedule *schedule, const struct rule *rule)
{
    struct group *group = record_of(schedule, rule->system + 1);

    if (group || !array_reserve_more(&schedule->groups, 1))
        return group;
    group = memory_zeroed(1, sizeof *group);
    if (!group)
        return NULL;
    *group = (struct group){.info.name = rule->system + 1,
                            .marked_name = rule->system,
                            .index = schedule->groups.count};
    array_put(&schedule->groups, group);
    return group;
}

struct group *groups_find(const struct schedule *schedule, const char *name)
{
    struct group *group = record_of(schedule, name);

    return group && group->exists ? group : NULL;
}

tw_status groups_suggest(const struct schedule *schedule, const char *name, struct error *error)
{
    struct suggestion suggestion = {.word = name};

    for (size_t i = 0; i < schedule->groups.count; i++) {
        if (schedule->groups.items[i]->exists)
            suggestion_consider(&suggestion, schedule->groups.items[i]->info.name);
    }
    return error_suggest(error, &suggestion);
}

void groups_apply_switches(struct schedule *schedule)
{
    for (size_t i = 0; i < schedule->groups.count; i++) {
        struct group *group = schedule->groups.items[i];

        group->info.flags = switch_is_off(group->switched, group->off_by_default) ? TW_DISABLED : 0;
    }
    for (size_t i = 0; i < schedule->all.count; i++)
        system_apply_switch(schedule->all.items[i]);
}

bool groups_foresee(struct schedule *schedule, const rule_array *rules)
{
    for (size_t i = 0; !schedule->is_built && i < rules->count; i++) {
        const struct rule *rule = &rules->items[i];
        struct group *group = NULL;

        if (!name_is_group(rule->system))
            continue;
        group = record_for(schedule, rule);
        if (!group)
            return false;
        group->exists |= rule->kind == RULE_GROUP;
        if (rule->kind == RULE_ENABLED)
            group->off_by_default = !rule->value;
    }
    groups_apply_switches(schedule);
    return true;
}

static bool declare(struct schedule *schedule, struct rule rule, enum rule_kind kind,
                    const char *other)
{
    rule.kind = kind;
    rule.other = other;
    return schedule_copy_rules(schedule, &rule, 1, &schedule->declared);
}

static bool declare_each(struct schedule *schedule, struct rule rule, enum rule_kind kind,
                         const char *names)
{
    char *copy = text_copy(names ? names : "");
    char *rest = copy;
    bool kept = copy != NULL;

    for (const char *name = NULL; kept && (name = text_next_item(&rest, ','));)
        kept = !*name || declare(schedule, rule, kind, name);
    memory_free(copy);
    return kept;
}

bool groups_declare(struct schedule *schedule, const tw_system_group_desc *desc,
                    const struct author *plugin)
{
    char *name = text_format("@%s", desc->name);
    char *origin = text_format("plugin \"%s\"", plugin->plugin);
    const struct rule rule = {.system = name, .origin = origin, .author = plugin};
    const bool kept = name && origin && declare(schedule, rule, RULE_GROUP, NULL) &&
                      declare_each(schedule, rule, RULE_MEMBER, desc->systems) &&
                      declare_each(schedule, rule, RULE_BEFORE, desc->before) &&
                      declare_each(schedule, rule, RULE_AFTER, desc->after) &&
                      (!desc->required || declare(schedule, rule, RULE_REQUIRED, desc->required)) &&
                      (!(desc->flags & TW_DISABLED) || declare(schedule, rule, RULE_ENABLED, NULL));

    memory_free(origin);
    memory_free(name);
    return kept && groups_foresee(schedule, &schedule->declared) &&
           groups_foresee(schedule, &schedule->rules);
}

void groups_drop_owner(struct schedule *schedule, owner_id owner)
{
    size_t kept = 0;

    for (size_t i = 0; i < schedule->declared.count; i++) {
        if (schedule->declared.items[i].author->owner != owner)
            schedule->declared.items[kept++] = schedule->declared.items[i];
    }
    schedule->declared.count = kept;
    /* They may name the owner's components, which the next rules need not. */
    for (size_t i = 0; i < schedule->groups.count; i++) {
        query_free(schedule->groups.items[i]->required);
        schedule->groups.items[i]->required = NULL;
    }
}

void groups_free(struct schedule *schedule)
{
    for (size_t i = 0; i < schedule->groups.count; i++) {
        query_free(schedule->groups.items[i]->required);
        memory_free(schedule->groups.items[i]);
    }
    array_free(&schedule->groups);
    array_free(&schedule->declared);
}

struct group_draft *groups_find_drafted(const struct draft *draft, const char *name)
{
    const struct group *group = record_of(draft->schedule, name);

    if (!group || group->index >= draft->groups.count || !draft->groups.items[group->index].exists)
        return NULL;
    return &draft->groups.items[group->index];
}

void groups_suggest_drafted(const struct draft *draft, const char *name, struct error *error)
{
    struct suggestion suggestion = {.word = name};

    for (size_t i = 0; i < draft->groups.count; i++) {
        if (draft->groups.items[i].exists)
            suggestion_consider(&suggestion, draft->schedule->groups.items[i]->info.name);
    }
    error_suggest(error, &suggestion);
    if (!suggestion.best)
        error_append(error, "; a group is made by a plugin, or by `systems` in [group.%s]", name);
}

static void draft_existence(struct draft *draft, const rule_array *rules)
{
    for (size_t i = 0; i < rules->count; i++) {
        if (rules->items[i].kind != RULE_GROUP)
            continue;

        const struct group *group = record_for(draft->schedule, &rules->items[i]);
        if (group && array_extend(&draft->groups, group->index + 1))
            draft->groups.items[group->index].exists = true;
        else
            error_no_memory(order_problems_next(draft->problems));
    }
}

static void add_member(struct draft *draft, struct group_draft *group, const struct rule *rule)
{
    const bool optional = *rule->other == '?';
    const char *plugin = rule->author ? rule->author->plugin : NULL;
    struct system *system = draft_find(draft, plugin, rule->other + optional, !rule->author);
    const struct group *record = draft->schedule->groups.items[group - draft->groups.items];

    if (!system && !optional) {
        struct error *error = order_problems_next(draft->problems);

        error_set(error, TW_BAD_INPUT, "%s: unknown system \"%s\" in group \"%s\"", rule->origin,
                  rule->other, record->info.name);
        if (name_is_group(rule->other))
            error_append(error, "; a group cannot hold another");
        else
            schedule_suggest(draft->schedule, plugin, rule->other, error);
    }
    for (size_t i = 0; system && i < group->members.count; i++) {
        if (group->members.items[i] == system)
            return;
    }
    if (system && (!array_push(&group->members, system) ||
                   !array_push(&draft->nodes.items[system->node].groups, &record->info)))
        error_no_memory(order_problems_next(draft->problems));
}

/* The configuration overrules a plugin, but no plugin another. */
static void set_requirement(struct draft *draft, struct group_draft *group, const struct rule *rule)
{
    const struct rule *earlier = group->requirement;

    if (earlier && rule->author && strcmp(earlier->other, rule->other) != 0)
        error_set(order_problems_next(draft->problems), TW_BAD_INPUT,
                  "%s: group \"%s\" cannot require \"%s\", since %s has it require \"%s\"",
                  rule->origin, rule->system + 1, rule->other, earlier->origin, earlier->other);
    group->requirement = rule;
}

static void draft_keys(struct draft *draft, const rule_array *rules)
{
    for (size_t i = 0; i < rules->count; i++) {
        const struct rule *rule = &rules->items[i];
        struct group_draft *group =
            name_is_group(rule->system) ? groups_find_drafted(draft, rule->system + 1) : NULL;

        if (group && rule->kind == RULE_MEMBER)
            add_member(draft, group, rule);
        else if (group && rule->kind == RULE_REQUIRED)
            set_requirement(draft, group, rule);
        else if (group && rule->kind == RULE_ENABLED)
            group->off_by_default = !rule->value;
    }
}

static void draft_query(struct draft *draft, struct group_draft *group)
{
    const struct rule *rule = group->requirement;
    struct error error;

    if (!rule || !*rule->other)
        return;
    group->required =
        query_new(draft->schedule->store, rule->other, QUERY_SYSTEM, draft->schedule->host, &error);
    if (group->required && query_resolve(group->required, &error) == TW_OK)
        return;
    error_prefix(&error, "%s: `required` of group \"%s\": ", rule->origin, rule->system + 1);
    *order_problems_next(draft->problems) = error;
}

void groups_draft(struct draft *draft, const rule_array *rules)
{
    draft_existence(draft, &draft->schedule->declared);
    draft_existence(draft, rules);
    draft_keys(draft, &draft->schedule->declared);
    draft_keys(draft, rules);
    for (size_t i = 0; i < draft->groups.count; i++)
        draft_query(draft, &draft->groups.items[i]);
}

void groups_commit(struct draft *draft)
{
    struct schedule *schedule = draft->schedule;

    for (size_t i = 0; i < schedule->groups.count; i++) {
        struct group *group = schedule->groups.items[i];
        struct group_draft absent = {0};
        struct group_draft *next = i < draft->groups.count ? &draft->groups.items[i] : &absent;

        if (!next->exists || (schedule->is_built && next->off_by_default != group->off_by_default))
            group->switched = NOT_SWITCHED;
        query_free(group->required);
        group->required = next->required;
        group->info.required = next->required ? next->requirement->other : NULL;
        group->off_by_default = next->off_by_default;
        group->exists = next->exists;
        next->required = NULL;
    }
    groups_apply_switches(schedule);
}
