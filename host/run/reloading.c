#include "run/reloading.h"

#include "base/text.h"
#include "entity/queries.h"
#include "plugin/library.h"
#include "reload/reload.h"
#include "run/open.h"
#include "tick/ticking.h"

#define TAKES_A_RESTART ", which takes a restart"

/* A file that is not there is about to be written, or has been cleaned away. */
static bool has_changed(const char *path, struct file_stamp loaded,
                        const struct reload_filter *filter)
{
    const struct file_stamp now = file_stamp_of(path);

    return file_stamp_exists(now) && !file_stamp_equal(now, loaded) &&
           (!filter || filter->accepts(filter->data, path));
}

static tw_status want_named(tw_world *world, const char *names, struct reload *reload,
                            struct error *error)
{
    char *copy = text_copy(names ? names : "");
    char *rest = copy;
    tw_status status = copy ? TW_OK : error_no_memory(error);

    for (const char *name = NULL; !status && (name = text_next_item(&rest, ','));) {
        struct plugin *plugin = plugins_find(world, name);

        if (plugin && !array_push(&reload->wanted, plugin)) {
            status = error_no_memory(error);
        } else if (!plugin && *name) {
            error_set(error, TW_BAD_INPUT, "there is no plugin \"%s\"", name);
            status = plugins_suggest(world, name, error);
        }
    }
    memory_free(copy);
    return status;
}

static bool want_changed(tw_world *world, const struct reload_filter *filter, struct reload *reload)
{
    for (size_t i = 0; i < plugins_count(world); i++) {
        struct plugin *plugin = plugins_at(world, i);
        const struct library *library = plugin->library;

        if (library && has_changed(library->full_path, library->stamp, filter) &&
            !array_push(&reload->wanted, plugin))
            return false;
    }
    return true;
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* The first plugin that `a` loads and `b` does not, or not from the same path. */
static const struct plugin_section *first_not_in(const struct world_file *a,
                                                 const struct world_file *b)
{
    for (size_t i = 0; i < a->plugins.count; i++) {
        const struct plugin_section *section = &a->plugins.items[i];
        const struct plugin_section *other =
            world_file_plugin(b, section->name, strlen(section->name));

        if (section->enabled &&
            (!other || !other->enabled || !same_text(section->path.text, other->path.text)))
            return section;
    }
    return NULL;
}

static tw_status read_edited_file(const struct opening *opening, struct world_file *edited,
                                  struct error *error)
{
    const tw_status status = world_file_read(edited, &opening->request);

    if (status == TW_NO_MEMORY)
        return error_no_memory(error);
    error_set(error, status, "%s", "");
    for (size_t i = 0; i < edited->problems.messages.count; i++)
        error_append(error, "%s%s", i ? "; " : "", edited->problems.messages.items[i]);
    if (status)
        return status;

    const struct plugin_section *section = first_not_in(edited, &opening->file);
    if (section)
        return error_set(error, TW_BAD_INPUT,
                         "%s: plugin \"%s\" is new or has a new path" TAKES_A_RESTART,
                         section->origin, section->name);
    section = first_not_in(&opening->file, edited);
    if (section)
        return error_set(error, TW_BAD_INPUT, "%s: plugin \"%s\" is taken out" TAKES_A_RESTART,
                         edited->ini.path, section->name);
    return TW_OK;
}

static const struct ini_section *world_section(const struct world_file *file)
{
    static const struct ini_section absent;
    const struct ini_section *section = ini_find_section(&file->ini, "world");

    return section ? section : &absent;
}

static void warn_of_world_keys(tw_world *world, const struct world_file *started,
                               const struct world_file *edited)
{
    const struct ini_section *sections[] = {world_section(started), world_section(edited)};

    for (size_t side = 0; side < COUNT_OF(sections); side++) {
        for (size_t i = 0; i < sections[side]->entries.count; i++) {
            const struct ini_entry *entry = &sections[side]->entries.items[i];
            const struct ini_entry *other = ini_find_entry(sections[!side], entry->key);

            if (!other || (side && !same_text(other->value, entry->value)))
                log_line(&world->logger, TW_WARNING, NULL,
                         "%s: \"%s\" in [world] has changed" TAKES_A_RESTART,
                         side ? entry->origin : edited->ini.path, entry->key);
        }
    }
}

/* Those that have no origin came from tw_world_set, and outlast an edit of the file. */
static bool put_programs_settings(struct settings *to, const struct settings *from)
{
    for (size_t i = 0; i < from->given.count; i++) {
        if (!from->given.items[i].origin && !settings_put(to, &from->given.items[i]))
            return false;
    }
    return true;
}

static tw_status run_with(tw_world *world, struct reload *reload, const struct settings *settings,
                          struct error *error)
{
    if (!settings_copy(&reload->settings, settings) ||
        !put_programs_settings(&reload->settings, plugins_settings(world)) ||
        !put_programs_settings(&reload->settings, plugins_next_settings(world)))
        return error_no_memory(error);
    return reload_run(world, reload, error);
}

static tw_status run_with_edited_file(tw_world *world, struct opening *opening,
                                      struct reload *reload, struct error *error)
{
    const struct file_stamp stamp = file_stamp_of(opening->request.path);
    struct world_file edited = {0};
    tw_status status = read_edited_file(opening, &edited, error);

    reload->rules = &edited.rules;
    reload->old_rules = opening->edited.folder ? &opening->edited.rules : &opening->file.rules;
    if (status == TW_OK)
        status = run_with(world, reload, &edited.settings, error);
    reload->rules = reload->old_rules = NULL;
    if (status != TW_OK) {
        world_file_free(&edited);
        return status;
    }
    warn_of_world_keys(world, &opening->file, &edited);
    world_file_free(&opening->edited);
    opening->edited = edited;
    opening->stamp = stamp;
    return TW_OK;
}

tw_status reloading_try(tw_world *world, const char *names, const struct reload_filter *filter,
                        bool *found, struct error *error)
{
    struct opening *opening = opening_of(world);
    const bool is_edited = opening && has_changed(opening->request.path, opening->stamp, filter);
    struct reload reload = {0};
    tw_status status = want_named(world, names, &reload, error);

    if (status == TW_OK && !want_changed(world, filter, &reload))
        status = error_no_memory(error);
    *found = is_edited || reload.wanted.count || plugins_next_settings(world)->given.count;
    if (status == TW_OK && *found && thread_is_iterating(&world->thread, NULL))
        status = error_set(error, TW_BAD_INPUT,
                           "the program has an iteration open; it must finish or stop that first");
    if (status == TW_OK && *found)
        status = is_edited ? run_with_edited_file(world, opening, &reload, error)
                           : run_with(world, &reload, plugins_settings(world), error);
    settings_free(plugins_next_settings(world));
    reload_free(&reload);
    return status;
}

tw_status reloading_refuse(tw_world *world, struct error *error)
{
    if (world_status(world)) {
        error_set(&world->thread.calls.failure, world_status(world), "reload failed: %s",
                  error->message);
        reload_report(world, &world->thread.calls.failure);
        return world_status(world);
    }
    error_prefix(error, "reload refused, and the old code runs on: ");
    reload_report(world, error);
    return context_refuse(tw_world_context(world), error);
}

static tw_status reload_now(tw_world *world, const char *names)
{
    struct error error;
    bool found = false;

    if (reloading_try(world, names, NULL, &found, &error))
        return reloading_refuse(world, &error);
    if (!found)
        log_line(&world->logger, TW_INFO, NULL, "nothing to reload: no file has changed");
    return world_status(world);
}

static void run_deferred(tw_world *world, void *names)
{
    if (world->stage == STAGE_RUNNING && !world_status(world))
        reload_now(world, names);
    memory_free(names);
}

static tw_status check_reloadable(tw_context *tw)
{
    const tw_world *world = tw->world;
    struct error error;

    if (world_status(world))
        return world_status(world);
    if (!(world->options.flags & TW_RELOADABLE))
        error_set(&error, TW_BAD_INPUT,
                  "this world cannot reload; that takes --watch, \"reload = true\" in [world], or "
                  "TW_RELOADABLE");
    else if (world->stage != STAGE_RUNNING)
        error_set(&error, TW_BAD_INPUT, "a world reloads only between its start and its shutdown");
    else
        return TW_OK;
    return context_refuse(tw, &error);
}

tw_status tw_request_reload(tw_context *tw, const char *plugins)
{
    if (!calls_allow(context_calls(tw), IN_JOB, __func__))
        return TW_MISUSE;

    const tw_status status = check_reloadable(tw);
    if (status)
        return status;

    char *names = text_copy(plugins ? plugins : "");
    const struct deferred work = {run_deferred, memory_free, names, HOST_OWNER};
    if (!names || !ticking_defer(tw->world, &work))
        return calls_no_memory(context_calls(tw), __func__);
    return TW_OK;
}

tw_status tw_world_reload(tw_world *world, const char *plugins)
{
    if (ticking_is_busy(world))
        return tw_request_reload(tw_world_context(world), plugins);

    const tw_status status = check_reloadable(tw_world_context(world));
    return status ? status : reload_now(world, plugins);
}
