#include "plugin/needs.h"

#include "plugin/problems.h"
#include "plugin/state.h"
#include "reflect/layout.h"

struct need {
    const char *rest;
    char name[MAX_NAME_LENGTH + 1];
};

/* The plugins that wait for the one being placed, innermost first. */
struct chain {
    struct plugin *plugin;
    const struct chain *needed_by;
};

static bool next_need(struct need *need)
{
    if (!need->rest)
        return false;
    need->rest += strspn(need->rest, ", \t\n");

    const size_t length = strcspn(need->rest, ", \t\n");
    const size_t kept = smaller(length, MAX_NAME_LENGTH);
    memcpy(need->name, need->rest, kept);
    need->name[kept] = '\0';
    need->rest += length;
    return length > 0;
}

static tw_status describe_missing(const tw_world *world, const struct plugin *plugin,
                                  const char *name, struct error *error)
{
    error_set(error, TW_BAD_INPUT, "plugin \"%s\" needs plugin \"%s\", which is not loaded",
              plugin->name, name);
    return plugins_suggest(world, name, error);
}

static void report(tw_world *world, struct plugin *plugin, struct error *error)
{
    if (plugin->origin)
        error_prefix(error, "%s: ", plugin->origin);
    plugins_report_problem(world, error);
    if (plugin->stage == PLUGIN_ADDED)
        plugin->stage = PLUGIN_FAILED;
}

/* Describes the circle if `needed` is itself waiting in `chain`. */
static bool closes_circle(const struct chain *chain, const struct plugin *needed,
                          struct error *error)
{
    error_set(error, TW_BAD_INPUT, "\"%s\"", needed->name);
    for (; chain; chain = chain->needed_by) {
        error_prefix(error, "\"%s\" needs ", chain->plugin->name);
        if (chain->plugin == needed) {
            error_prefix(error, "plugins need each other in a circle: ");
            return true;
        }
    }
    return false;
}

static size_t index_of(const tw_world *world, const struct plugin *plugin)
{
    return plugins_rank(world, plugin->context->author->owner) - 1;
}

/* Moves a plugin, after all that it needs, to the end of the first `*placed` of the list. */
static void place(tw_world *world, const struct chain *chain, size_t *placed, struct error *error)
{
    struct plugin **list = world->plugins->list.items;
    struct plugin *plugin = chain->plugin;

    for (struct need need = {.rest = plugin->desc.needs}; next_need(&need);) {
        struct plugin *needed = plugins_find(world, need.name);

        if (!needed && plugins_is_missing(world, need.name))
            continue;
        if (!needed) {
            describe_missing(world, plugin, need.name, error);
            report(world, plugin, error);
        } else if (closes_circle(chain, needed, error)) {
            report(world, plugin, error);
        } else if (index_of(world, needed) >= *placed) {
            place(world, &(struct chain){needed, chain}, placed, error);
        }
    }
    for (size_t at = index_of(world, plugin); at > *placed; at--)
        list[at] = list[at - 1];
    list[(*placed)++] = plugin;
}

void needs_sort(tw_world *world)
{
    struct error error;

    for (size_t placed = 0; placed < world->plugins->list.count;)
        place(world, &(struct chain){world->plugins->list.items[placed], NULL}, &placed, &error);
}

bool needs_are_live(const tw_world *world, const struct plugin *plugin)
{
    for (struct need need = {.rest = plugin->desc.needs}; next_need(&need);) {
        const struct plugin *needed = plugins_find(world, need.name);
        if (!needed || needed->stage != PLUGIN_LIVE)
            return false;
    }
    return true;
}

tw_status needs_check_order(const tw_world *world, const struct plugin *plugin, const char *needs,
                            struct error *error)
{
    for (struct need need = {.rest = needs}; next_need(&need);) {
        const struct plugin *needed = plugins_find(world, need.name);

        if (!needed)
            return describe_missing(world, plugin, need.name, error);
        if (index_of(world, needed) >= index_of(world, plugin))
            return error_set(error, TW_BAD_INPUT,
                             "plugin \"%s\" now needs \"%s\", which was not initialised before it; "
                             "that takes a restart",
                             plugin->name, needed->name);
    }
    return TW_OK;
}

bool needs_include(const tw_world *world, owner_id owner, owner_id needed)
{
    const struct plugin *plugin = plugins_owner(world, owner);

    for (struct need need = {.rest = plugin->desc.needs}; next_need(&need);) {
        const struct plugin *next = plugins_find(world, need.name);

        /* Only earlier plugins count, so that a circle ends. */
        if (!next || index_of(world, next) >= index_of(world, plugin))
            continue;
        if (next->context->author->owner == needed ||
            needs_include(world, next->context->author->owner, needed))
            return true;
    }
    return false;
}
