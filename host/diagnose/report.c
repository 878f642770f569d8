#include "diagnose/report.h"

static void describe_link(struct error *text, const struct author *author)
{
    if (author->owner == HOST_OWNER && strcmp(author->kind, "plugin") == 0)
        error_append(text, "the host");
    else
        error_append(text, "%s \"%s\"", author->kind, author->name);
}

void describe_author(struct error *text, const struct author *author, const char *site)
{
    describe_link(text, author);
    if (site)
        error_append(text, " (%s)", site);
    for (const struct author *link = author->after; link; link = link->after) {
        error_append(text, ", after ");
        describe_link(text, link);
    }
}

void describe_entity(struct error *text, const struct store *store, tw_entity entity)
{
    const char *name =
        store_is_alive(store, entity) ? names_get(&store->names, entity.index) : NULL;

    if (tw_same(entity, GLOBAL_ENTITY))
        error_append(text, "the global entity");
    else
        error_append(text, "entity %u:%u", entity.index, entity.generation);
    if (name)
        error_append(text, " \"%.100s\"", name);
}

void report_no_memory(tw_world *world)
{
    calls_fail(&world->thread.calls, TW_NO_MEMORY, "out of memory for diagnostics");
}

bool visit_begin(tw_context *tw, struct frame *frame, const char *call)
{
    struct calls *calls = context_calls(tw);

    if (!calls_allow(calls, IN_JOB, call))
        return false;
    calls_enter_visitor(calls, frame);
    return true;
}
