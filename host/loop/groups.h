/* Named sets of systems that are switched, required and ordered together. What a plugin declares is
 * kept as rules, like those of the configuration, which are applied after them. */
#pragma once
#include "loop/schedule.h"

/* Lasts as long as its world, so that its switch outlives a reload. */
struct group {
    tw_system_group_info info; /* first: a system's info lists its groups by this */
    const char *marked_name;   /* "@menu" */
    tw_query *required;        /* null from when a plugin goes until the next order is made */
    size_t index;              /* in the schedule's `groups` */
    enum system_switch switched;
    bool off_by_default;
    bool exists; /* something declares it */
};

/* What the rules say of a group, before that takes effect. Zeroed is one that nothing declares. */
struct group_draft {
    system_array members;
    const struct rule *listed;
    const struct rule *requirement;
    tw_query *required;
    bool off_by_default;
    bool exists;
};

struct draft;

static inline const struct group *system_group(const struct system *system, size_t index)
{
    return (const struct group *)system->groups.items[index];
}

/* Keeps a plugin's declaration until its owner is dropped. False without memory. */
bool groups_declare(struct schedule *schedule, const tw_system_group_desc *desc,
                    const struct author *plugin);
/* Lets the groups that rules declare be found before the first order. False without memory. */
bool groups_foresee(struct schedule *schedule, const rule_array *rules);
void groups_drop_owner(struct schedule *schedule, owner_id owner);
void groups_free(struct schedule *schedule);

/* Takes a name without its mark, and ignores case. Null unless the group exists. */
struct group *groups_find(const struct schedule *schedule, const char *name);
/* Appends the nearest known name to an error about an unknown one. */
tw_status groups_suggest(const struct schedule *schedule, const char *name, struct error *error);

/* Brings the info of all groups and systems into line with their defaults and switches. */
void groups_apply_switches(struct schedule *schedule);

/* The groups' part of a draft: all but their order. */
void groups_draft(struct draft *draft, const rule_array *rules);
void groups_commit(struct draft *draft);
/* Like groups_find and groups_suggest, among those that the draft has. */
struct group_draft *groups_find_drafted(const struct draft *draft, const char *name);
void groups_suggest_drafted(const struct draft *draft, const char *name, struct error *error);
