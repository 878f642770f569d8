#include "loop/schedule.h"

#include "base/text.h"
#include "loop/groups.h"
#include "reflect/layout.h"

#include <stdio.h>

enum { FULL_NAME_SIZE = 2 * MAX_NAME_LENGTH + 2 };

const char *tw_phase_name(tw_phase phase)
{
    static const char *const names[PHASE_COUNT] = {
        [TW_FIXED] = "fixed", [TW_INPUT] = "input",   [TW_UPDATE] = "update",
        [TW_LATE] = "late",   [TW_RENDER] = "render",
    };

    return (unsigned)phase < PHASE_COUNT ? names[phase] : NULL;
}

void system_definition_free(struct system_definition *definition)
{
    query_free(definition->query);
    query_free(definition->required);
    memory_free(definition->before);
    memory_free(definition->after);
    memory_free(definition->scratch);
    *definition = (struct system_definition){0};
}

static struct system *create(struct schedule *schedule, struct author *author)
{
    struct system *system = memory_zeroed(1, sizeof *system);

    if (!system || !array_reserve_more(&schedule->all, 1) ||
        !map_put_text(&schedule->by_name, author->name, system)) {
        memory_free(system);
        return NULL;
    }
    system->index = schedule->all.count;
    array_put(&schedule->all, system);
    return system;
}

void system_apply_switch(struct system *system)
{
    bool off = switch_is_off(system->state.switched, system->off_by_default);

    for (size_t i = 0; i < system->groups.count; i++)
        off = off || (system->groups.items[i]->flags & TW_DISABLED);
    system->info.groups = system->groups.items;
    system->info.group_count = system->groups.count;
    system->info.flags = (system->info.flags & ~(uint32_t)TW_DISABLED) | (off ? TW_DISABLED : 0);
}

tw_status schedule_add(struct schedule *schedule, struct system_definition *definition,
                       struct author *author, struct error *error)
{
    struct system *system = map_get_text(&schedule->by_name, author->name);

    if (system && system->registered)
        return error_set(error, TW_BAD_INPUT, "system \"%s\" is registered twice", author->name);
    if (!system) {
        system = create(schedule, author);
        if (!system)
            return error_no_memory(error);
        system->off_by_default = definition->flags & TW_DISABLED;
    }
    system->author = author;
    system->definition = *definition;
    system->registered = true;
    system->serial = ++schedule->serial;
    system->info = (tw_system_info){
        .name = author->name,
        .plugin = author->plugin,
        .query = definition->query ? definition->query->text : NULL,
        .required = definition->required ? definition->required->text : NULL,
        .phase = definition->phase,
        .every = definition->every,
        .flags = definition->flags,
    };
    system_apply_switch(system);
    cursor_start(&system->cursor, definition->query, 0);
    system->cursor.view.batch.context = definition->run.context;
    system->cursor.view.batch.data = definition->run.data;
    *definition = (struct system_definition){0};
    return TW_OK;
}

static void find_phases(struct schedule *schedule)
{
    size_t at = 0;

    for (size_t rank = 0; rank <= PHASE_COUNT; rank++) {
        while (at < schedule->order.count &&
               phase_rank(schedule->order.items[at]->info.phase) < rank)
            at++;
        schedule->phase_start[rank] = at;
    }
}

void schedule_install(struct schedule *schedule, system_array *order)
{
    const system_array old = schedule->order;

    schedule->order = *order;
    *order = old;
    schedule->is_built = true;
    find_phases(schedule);
}

void schedule_drop_owner(struct schedule *schedule, owner_id owner)
{
    size_t kept = 0;

    for (size_t i = 0; i < schedule->all.count; i++) {
        struct system *system = schedule->all.items[i];

        if (system->author->owner == owner) {
            system->registered = false;
            system_definition_free(&system->definition);
        }
    }
    for (size_t i = 0; i < schedule->order.count; i++) {
        if (schedule->order.items[i]->registered)
            schedule->order.items[kept++] = schedule->order.items[i];
    }
    schedule->order.count = kept;
    groups_drop_owner(schedule, owner);
    find_phases(schedule);
}

void schedule_free(struct schedule *schedule)
{
    for (size_t i = 0; i < schedule->all.count; i++) {
        struct system *system = schedule->all.items[i];

        system_definition_free(&system->definition);
        array_free(&system->edges);
        array_free(&system->groups);
        memory_free(system);
    }
    groups_free(schedule);
    array_free(&schedule->all);
    array_free(&schedule->order);
    array_free(&schedule->rules);
    map_free(&schedule->by_name);
    text_pool_free(&schedule->texts);
}

static const char *full_name(char buffer[FULL_NAME_SIZE], const char *plugin, const char *name)
{
    if (!plugin || strchr(name, '.'))
        return name;
    (void)snprintf(buffer, FULL_NAME_SIZE, "%s.%s", plugin, name);
    return buffer;
}

struct system *schedule_find(const struct schedule *schedule, const char *plugin, const char *name)
{
    char buffer[FULL_NAME_SIZE];
    struct system *system = map_get_text(&schedule->by_name, full_name(buffer, plugin, name));

    return system && system->registered ? system : NULL;
}

tw_status schedule_suggest(const struct schedule *schedule, const char *plugin, const char *name,
                           struct error *error)
{
    char buffer[FULL_NAME_SIZE];
    struct suggestion suggestion = {.word = full_name(buffer, plugin, name)};
    const char *with_plugin = NULL;

    for (size_t i = 0; i < schedule->all.count; i++) {
        const struct system *system = schedule->all.items[i];

        if (!system->registered)
            continue;
        suggestion_consider(&suggestion, system->info.name);
        if (!with_plugin && strcmp(strrchr(system->info.name, '.') + 1, name) == 0)
            with_plugin = system->info.name;
    }
    if (with_plugin)
        suggestion.best = with_plugin;
    return error_suggest(error, &suggestion);
}

static bool keep_text(struct schedule *schedule, const char **text, const char *otherwise)
{
    *text = text_intern(&schedule->texts, *text ? *text : otherwise);
    return *text;
}

bool schedule_copy_rules(struct schedule *schedule, const struct rule *rules, size_t count,
                         rule_array *copy)
{
    for (size_t i = 0; i < count; i++) {
        struct rule rule = rules[i];

        if (!keep_text(schedule, &rule.system, "") || !keep_text(schedule, &rule.other, "") ||
            !keep_text(schedule, &rule.origin, "the configuration") || !array_push(copy, rule))
            return false;
    }
    return true;
}

static bool follows(struct system *system, const struct system *earlier, uint64_t visit)
{
    system->visit = visit;
    for (size_t i = 0; i < system->edges.count; i++) {
        const struct edge *edge = &system->edges.items[i];

        if (edge->declarer &&
            (edge->earlier == earlier ||
             (edge->earlier->visit != visit && follows(edge->earlier, earlier, visit))))
            return true;
    }
    return false;
}

bool schedule_related(struct schedule *schedule, struct system *a, struct system *b)
{
    return follows(a, b, ++schedule->serial) || follows(b, a, ++schedule->serial);
}
