/* Registering and switching systems and their groups. */
#include "base/descriptor.h"
#include "base/text.h"
#include "entity/observing.h"
#include "entity/queries.h"
#include "reflect/layout.h"
#include "tick/state.h"

enum {
    DEFAULT_JOB_ROWS = 256,
    SYSTEM_FLAGS = TW_PARALLEL | TW_DISABLED | TW_SUBMIT_AFTER | TW_OWN_ROWS
};

static const char *fault_of(const tw_system_desc *desc)
{
    const bool parallel = desc->flags & TW_PARALLEL;

    if (!layout_name_is_one_word(desc->name) || strchr(desc->name, '.'))
        return "its name must have 1 to 255 bytes, without spaces or any of .,|!?";
    if (!tw_phase_name(desc->phase))
        return "`phase` is not a tw_phase";
    if ((desc->flags & ~(uint32_t)SYSTEM_FLAGS) || desc->reserved)
        return "`flags` or `reserved` has a bit that this Tickwell does not know";
    if (!desc->run && !desc->begin && !desc->end && !desc->on_added && !desc->on_removed)
        return "it has no function to run";
    if (!desc->query && (parallel || desc->on_added || desc->on_removed))
        return "TW_PARALLEL, `on_added` and `on_removed` need a `query`";
    if (!parallel && (desc->scratch || desc->merge))
        return "`scratch` and `merge` need TW_PARALLEL";
    if (desc->merge && !desc->scratch)
        return "`merge` needs a `scratch`";
    return NULL;
}

static struct callback callback_of(tw_context *tw, const tw_system_desc *desc,
                                   struct author *author, void (*function)(void))
{
    return (struct callback){function, desc->data, tw, author};
}

static tw_status define(tw_context *tw, const tw_system_desc *desc, struct author *author,
                        struct system_definition *definition, struct error *error)
{
    if (desc->scratch && layout_check(desc->scratch, error) != TW_OK)
        return error_prefix(error, "`scratch`: ");
    *definition = (struct system_definition){
        .run = callback_of(tw, desc, author, (void (*)(void))desc->run),
        .begin = callback_of(tw, desc, author, (void (*)(void))desc->begin),
        .end = callback_of(tw, desc, author, (void (*)(void))desc->end),
        .merge = callback_of(tw, desc, author, (void (*)(void))desc->merge),
        .before = text_copy(desc->before ? desc->before : ""),
        .after = text_copy(desc->after ? desc->after : ""),
        .scratch = desc->scratch ? layout_copy(desc->scratch) : NULL,
        .phase = desc->phase,
        .every = desc->every ? desc->every : 1,
        .flags = desc->flags,
        .job_rows = desc->job_rows ? desc->job_rows : DEFAULT_JOB_ROWS,
    };
    if (!definition->before || !definition->after || (desc->scratch && !definition->scratch))
        return error_no_memory(error);
    if (desc->query)
        definition->query = context_query(tw, desc->query, QUERY_SYSTEM, author, error);
    if (desc->query && !definition->query)
        return error->status;
    if (desc->required)
        definition->required = context_query(tw, desc->required, QUERY_SYSTEM, author, error);
    if (desc->required && !definition->required)
        return error->status;
    if (desc->phase == TW_FIXED && ((desc->query && definition->query->needs_local) ||
                                    (desc->required && definition->required->needs_local)))
        return error_set(error, TW_BAD_INPUT,
                         "a fixed system sees no local entities; run it in TW_UPDATE or TW_RENDER");
    return TW_OK;
}

/* Blanks out each use of a word that stands before a name. */
static void drop_modifier(char *scope, const char *word)
{
    const size_t length = strlen(word);

    for (char *at = scope; (at = strstr(at, word)); at += length) {
        const char *next = at + length;

        while (text_is_space(*next))
            next++;
        if ((at == scope || text_is_space(at[-1]) || strchr(",|?", at[-1])) && next > at + length &&
            !strchr(",|", *next))
            memset(at, ' ', length);
    }
}

/* A system's query as a scope, which has no `changed` or `modified`. Null without memory. */
static char *scope_of(const char *query)
{
    char *scope = text_copy(query);

    if (scope) {
        drop_modifier(scope, "changed");
        drop_modifier(scope, "modified");
    }
    return scope;
}

static tw_status observe(tw_context *tw, const tw_system_desc *desc, struct author *author,
                         tw_lifecycle event, tw_batch_fn *handler)
{
    if (!handler)
        return TW_OK;

    char *scope = scope_of(desc->query);
    if (!scope)
        return calls_no_memory(context_calls(tw), "tw_system");

    const tw_subscription subscription =
        context_observe(tw,
                        TW_DESC(tw_observer_desc, .event = event, .scope = scope,
                                .handler = handler, .data = desc->data, .name = desc->name),
                        author, true);
    memory_free(scope);
    return subscription.id ? TW_OK : world_status(tw->world);
}

static tw_status add_system(tw_context *tw, const tw_system_desc *desc, const char *call)
{
    struct system_definition definition = {0};
    struct error error;

    if (!context_may_register(tw, call))
        return TW_MISUSE;

    const char *fault = fault_of(desc);
    if (fault)
        return calls_misuse(context_calls(tw), call, "system \"%s\": %s",
                            desc->name ? desc->name : "", fault);

    struct author *author = context_author(tw, "system", desc->name);
    if (!author)
        return TW_NO_MEMORY;

    tw_status status = define(tw, desc, author, &definition, &error);
    if (status != TW_OK)
        error_prefix(&error, "system \"%s\": ", author->name);
    else
        status = schedule_add(&tw->world->ticking->schedule, &definition, author, &error);
    system_definition_free(&definition);
    if (status != TW_OK)
        return context_fail(tw, call, &error);
    status = observe(tw, desc, author, TW_ADDED, desc->on_added);
    return status ? status : observe(tw, desc, author, TW_REMOVED, desc->on_removed);
}

tw_status tw_system(tw_context *tw, const char *name, tw_phase phase, const char *query,
                    tw_batch_fn *run)
{
    return add_system(
        tw, TW_DESC(tw_system_desc, .name = name, .phase = phase, .query = query, .run = run),
        __func__);
}

tw_status tw_register_system(tw_context *tw, const tw_system_desc *desc)
{
    tw_system_desc copy;

    if (!descriptor_read(&copy, sizeof copy, desc))
        return calls_misuse(context_calls(tw), __func__, BAD_DESCRIPTOR);
    return add_system(tw, &copy, __func__);
}

tw_status tw_register_system_group(tw_context *tw, const tw_system_group_desc *desc)
{
    struct calls *calls = context_calls(tw);
    tw_system_group_desc copy;

    if (!descriptor_read(&copy, sizeof copy, desc))
        return calls_misuse(calls, __func__, BAD_DESCRIPTOR);
    if (!context_may_register(tw, __func__))
        return TW_MISUSE;
    if (!layout_name_is_one_word(copy.name) || name_is_group(copy.name))
        return calls_misuse(calls, __func__, "group \"%s\": " GROUP_NAME_RULE,
                            copy.name ? copy.name : "");
    if (copy.flags & ~(uint32_t)TW_DISABLED)
        return calls_misuse(calls, __func__, "group \"%s\": its only flag is TW_DISABLED",
                            copy.name);
    if (!groups_declare(&tw->world->ticking->schedule, &copy, tw->author))
        return calls_no_memory(calls, __func__);
    return TW_OK;
}

static tw_status switch_group(tw_context *tw, const char *name, bool on)
{
    struct schedule *schedule = &tw->world->ticking->schedule;
    struct group *group = groups_find(schedule, name);
    struct error error;

    if (!group) {
        error_set(&error, TW_BAD_INPUT, "unknown group \"%s\"", name);
        groups_suggest(schedule, name, &error);
        return context_refuse(tw, &error);
    }
    group->switched = on ? SWITCHED_ON : SWITCHED_OFF;
    groups_apply_switches(schedule);
    return TW_OK;
}

tw_status tw_enable_system_group(tw_context *tw, const char *name, bool on)
{
    if (!calls_allow(context_calls(tw), IN_JOB | NO_CHANGES, __func__))
        return TW_MISUSE;
    if (!name)
        return calls_misuse(context_calls(tw), __func__, "the name is null");
    return switch_group(tw, name + name_is_group(name), on);
}

tw_status tw_enable_system(tw_context *tw, const char *name, bool on)
{
    const struct schedule *schedule = &tw->world->ticking->schedule;
    struct error error;

    if (!calls_allow(context_calls(tw), IN_JOB | NO_CHANGES, __func__))
        return TW_MISUSE;
    if (!name)
        return calls_misuse(context_calls(tw), __func__, "the name is null");
    if (name_is_group(name))
        return switch_group(tw, name + 1, on);

    struct system *system = schedule_find(schedule, tw->author->plugin, name);
    if (!system) {
        error_set(&error, TW_BAD_INPUT, "unknown system \"%s\"", name);
        schedule_suggest(schedule, tw->author->plugin, name, &error);
        return context_refuse(tw, &error);
    }
    system->state.switched = on ? SWITCHED_ON : SWITCHED_OFF;
    system_apply_switch(system);
    return TW_OK;
}

const char *systems_full_name(tw_context *tw, const char *name)
{
    const struct schedule *schedule = &tw->world->ticking->schedule;

    return name_is_group(name) ? groups_find(schedule, name + 1)->marked_name
                               : schedule_find(schedule, tw->author->plugin, name)->info.name;
}

bool tw_system_enabled(tw_context *tw, const char *name)
{
    const struct schedule *schedule = &tw->world->ticking->schedule;

    if (name && name_is_group(name)) {
        const struct group *group = groups_find(schedule, name + 1);

        return group && !(group->info.flags & TW_DISABLED);
    }

    const struct system *system = name ? schedule_find(schedule, tw->author->plugin, name) : NULL;
    return system && !(system->info.flags & TW_DISABLED);
}

bool tw_is_last_run(tw_context *tw)
{
    return tw->world->ticking->last_run;
}

const tw_system_group_info *tw_system_group_at(tw_context *tw, size_t index)
{
    const struct schedule *schedule = &tw->world->ticking->schedule;

    for (size_t i = 0; schedule->is_built && i < schedule->groups.count; i++) {
        if (schedule->groups.items[i]->exists && index-- == 0)
            return &schedule->groups.items[i]->info;
    }
    return NULL;
}

const tw_system_info *tw_system_at(tw_context *tw, size_t index)
{
    const system_array *order = &tw->world->ticking->schedule.order;

    return index < order->count ? &order->items[index]->info : NULL;
}
