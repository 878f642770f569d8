/* The text that `tickwell check` prints. */
#include "base/text.h"
#include "plugin/library.h"
#include "plugin/plugins.h"
#include "reflect/layout.h"
#include "scene/schema.h"

#include <inttypes.h>
#include <stdio.h>
#include <tickwell/run.h>

struct page {
    tw_world *world;
    tw_write_fn *write;
    void *data;
    bool failed;
};

struct flag_name {
    uint32_t flag;
    const char *name;
};

/* The text is users' own, so it gets no chance to start a line or to steer a terminal. */
static TW_PRINTF(2, 3) void print(struct page *page, const char *format, ...)
{
    char text[ERROR_MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *at = text; *at; at++)
        memset(at, ' ', text_control_length(at));
    page->failed = page->failed || !page->write(page->data, text, strlen(text));
}

static void end_line(struct page *page)
{
    page->failed = page->failed || !page->write(page->data, "\n", 1);
}

static void print_flags(struct page *page, uint32_t flags, const struct flag_name *names)
{
    for (; names->name; names++) {
        if (flags & names->flag)
            print(page, "  [%s]", names->name);
    }
}

static void print_system(struct page *page, const tw_system_info *system)
{
    static const struct flag_name names[] = {{TW_PARALLEL, "parallel"},
                                             {TW_SUBMIT_AFTER, "submit after"},
                                             {TW_DISABLED, "disabled"},
                                             {0}};

    print(page, "%s %s", tw_phase_name(system->phase), system->name);
    if (system->query)
        print(page, "  (%s)", system->query);
    if (system->required)
        print(page, "  [requires %s]", system->required);
    for (size_t i = 0; i < system->group_count; i++)
        print(page, "  [@%s]", system->groups[i]->name);
    if (system->every > 1)
        print(page, "  [every %" PRIu32 "]", system->every);
    print_flags(page, system->flags, names);
    end_line(page);
}

/* All of them if `plugin` is null. */
static void print_systems(struct page *page, const char *plugin)
{
    tw_context *tw = tw_world_context(page->world);

    for (size_t i = 0; tw_system_at(tw, i); i++) {
        const tw_system_info *system = tw_system_at(tw, i);

        if (plugin && strcmp(plugin, system->plugin) != 0)
            continue;
        print(page, "%s", plugin ? "  system " : "");
        print_system(page, system);
    }
}

static void print_groups(struct page *page)
{
    tw_context *tw = tw_world_context(page->world);

    for (size_t i = 0; tw_system_group_at(tw, i); i++) {
        const tw_system_group_info *group = tw_system_group_at(tw, i);

        print(page, "group @%s", group->name);
        if (group->required)
            print(page, "  [requires %s]", group->required);
        if (group->flags & TW_DISABLED)
            print(page, "  [disabled]");
        end_line(page);
    }
}

static void print_indexing(struct page *page, const struct type *type, const tw_field *field)
{
    static const char *const policies[] = {[TW_LINK_KEEP] = "keep",
                                           [TW_LINK_CLEAR] = "clear",
                                           [TW_LINK_REMOVE] = "remove",
                                           [TW_LINK_DESTROY] = "destroy"};
    const struct indexed_field *link = type_link_at(type, field->offset);
    bool is_indexed = false;

    for (size_t i = 0; i < type->indexed.count; i++)
        is_indexed |= type->indexed.items[i].offset == field->offset;
    if (link)
        print(page, "  [link: %s]", policies[link->policy]);
    else if (is_indexed)
        print(page, "  [indexed]");
}

/* `component` is null for the fields of anything else. */
static void print_fields(struct page *page, const tw_type *type, const struct type *component)
{
    for (uint32_t i = 0; i < type->field_count; i++) {
        const tw_field *field = &type->fields[i];
        const size_t length = field_element_count(field);
        const tw_enum *names = tw_find_enum(type, field->name);
        char value[ERROR_MESSAGE_SIZE];

        print(page, "    %s: %s", field->name,
              field->kind == TW_CHARS ? "char" : layout_kind_name((tw_kind)field->kind));
        if (length > 1)
            print(page, "[%zu]", length);
        if (type->defaults && tw_format_field(field, type->defaults, value, sizeof value))
            print(page, " = %s", value);
        for (size_t k = 0; names && k < names->count; k++)
            print(page, "%s%s %" PRId64 "%s", k ? ", " : " (", names->values[k].name,
                  names->values[k].value, k + 1 < names->count ? "" : ")");
        if (component)
            print_indexing(page, component, field);
        end_line(page);
    }
}

static void print_components(struct page *page, owner_id owner)
{
    static const struct flag_name names[] = {
        {TW_TRANSIENT, "transient"}, {TW_ENABLEABLE, "enableable"}, {TW_BUFFER, "buffer"},
        {TW_CLEANUP, "cleanup"},     {TW_SINGLETON, "singleton"},   {TW_RESET_INPUT, "reset input"},
        {TW_SPARSE, "sparse"},       {TW_WATCHED, "watched"},       {0}};
    const struct types *types = &page->world->store.types;

    for (size_t id = 0; id < types->by_id.count; id++) {
        const struct type *type = types->by_id.items[id];

        if (!type || !type_has_registrant(type, owner))
            continue;
        print(page, "  %s %s", type->layout.bytes ? "component" : "tag", type->layout.name);
        print_flags(page, type->flags, names);
        end_line(page);
        print_fields(page, &type->layout, type);
    }
}

static void print_settings(struct page *page, const struct plugin *plugin)
{
    for (size_t i = 0; i < plugin->asked.count; i++) {
        const struct asked_setting *asked = &plugin->asked.items[i];
        const struct setting *given =
            settings_find(plugins_settings(page->world), plugin->name, asked->key);

        print(page, "  setting %s: %s", asked->key, asked->kind);
        if (asked->fallback)
            print(page, ", default %s", *asked->fallback ? asked->fallback : "\"\"");
        if (given)
            print(page, ", set to %s", *given->value ? given->value : "\"\"");
        if (given && given->origin)
            print(page, " (%s)", given->origin);
        end_line(page);
    }
}

static void print_queries(struct page *page, owner_id owner)
{
    const struct store *store = &page->world->store;

    queries_sort(store);
    for (size_t i = 0; i < store->queries.count; i++) {
        const tw_query *query = store->queries.items[i];

        if (query->kind == QUERY_OBJECT && query->author->owner == owner) {
            print(page, "  query (%s)", query->text);
            end_line(page);
        }
    }
}

static void print_subscriptions(struct page *page, owner_id owner)
{
    for (const struct subscription *at = page->world->subscriptions.first; at; at = at->next) {
        if (at->disposed || at->kind == &group_kind || at->callback.author->owner != owner)
            continue;
        print(page, "  %s %s", at->kind->name, at->callback.author->name);
        if (at->topic && !strstr(at->callback.author->name, at->topic))
            print(page, "  (%s)", at->topic);
        if (at->priority)
            print(page, "  [priority %" PRId32 "]", at->priority);
        end_line(page);
    }
}

static void print_plugin(struct page *page, const struct plugin *plugin)
{
    const tw_context *context = plugin->context;

    print(page, "plugin %s %s", plugin->name, plugin->desc.version ? plugin->desc.version : "");
    if (plugin->library)
        print(page, "  (%s)", plugin->library->path);
    if (plugin->desc.needs && *plugin->desc.needs)
        print(page, "  [needs %s]", plugin->desc.needs);
    end_line(page);
    print_settings(page, plugin);
    if (context->state_layout) {
        print(page, "  state %s", context->state_layout->name);
        end_line(page);
        print_fields(page, context->state_layout, NULL);
    }
    print_components(page, context->author->owner);
    print_systems(page, plugin->name);
    print_queries(page, context->author->owner);
    print_subscriptions(page, context->author->owner);
    end_line(page);
}

static tw_status print_world(struct page *page, uint32_t flags)
{
    for (size_t i = 0; (flags & TW_DESCRIBE_PLUGINS) && i < plugins_count(page->world); i++)
        print_plugin(page, plugins_at(page->world, i));
    print_systems(page, NULL);
    print_groups(page);
    return page->failed ? TW_FAILED : TW_OK;
}

tw_status tw_world_describe(tw_world *world, uint32_t flags, tw_write_fn *write, void *data)
{
    const uint32_t known = TW_DESCRIBE_PLUGINS | TW_DESCRIBE_SCHEMA;
    struct error error;

    if (world->stage != STAGE_RUNNING || !write || (flags & ~known))
        return calls_misuse(&world->thread.calls, __func__,
                            "needs a checked or started world, a function and known flags");

    const tw_status status = flags & TW_DESCRIBE_SCHEMA
                                 ? scene_schema_write(world, write, data)
                                 : print_world(&(struct page){world, write, data, false}, flags);
    if (status == TW_OK)
        return TW_OK;
    if (status == TW_NO_MEMORY)
        error_no_memory(&error);
    else
        error_set(&error, TW_FAILED, "the description could not be written");
    return context_refuse(tw_world_context(world), &error);
}
