#include "run/reloading.h"

#include "base/text.h"
#include "entity/queries.h"
#include "plugin/library.h"
#include "reload/reload.h"
#include "scene/edits.h"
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

static const struct world_file *file_in_force(const struct opening *opening)
{
    return opening->edited.folder ? &opening->edited : &opening->file;
}

static const struct plugin_section *section_of(const struct world_file *file, const char *plugin)
{
    return world_file_plugin(file, plugin, strlen(plugin));
}

static tw_status refuse_renderer(const char *origin, const char *plugin, struct error *error)
{
    return error_set(error, TW_BAD_INPUT, "%s: the renderer \"%s\" comes or goes" TAKES_A_RESTART,
                     origin, plugin);
}

/* A plugin that the program added needs no section, so only one that disables it counts. */
static tw_status list_leaving(tw_world *world, const struct opening *opening,
                              const struct world_file *edited, struct reload *reload,
                              struct error *error)
{
    for (size_t i = 0; i < plugins_count(world); i++) {
        struct plugin *plugin = plugins_at(world, i);
        const struct plugin_section *was = section_of(file_in_force(opening), plugin->name);
        const struct plugin_section *is = section_of(edited, plugin->name);
        const char *origin = is ? is->origin : edited->ini.path;

        if ((was && !was->enabled) || (is ? is->enabled : !was || !plugin->library))
            continue;
        if (world_file_is_renderer(&opening->file, plugin->name))
            return refuse_renderer(origin, plugin->name, error);
        if (!plugin->library)
            return error_set(error, TW_BAD_INPUT,
                             "%s: plugin \"%s\" is part of the program and is now "
                             "disabled" TAKES_A_RESTART,
                             origin, plugin->name);
        if (!array_push(&reload->leaving, plugin))
            return error_no_memory(error);
    }
    return TW_OK;
}

/* The first loaded plugin among the sections from `first` on, or null. */
static const struct plugin *first_loaded(const tw_world *world, const struct world_file *file,
                                         size_t first)
{
    const struct plugin *plugin = NULL;

    for (size_t i = first; !plugin && i < file->plugins.count; i++)
        plugin = plugins_find(world, file->plugins.items[i].name);
    return plugin;
}

static tw_status list_arriving(tw_world *world, const struct opening *opening,
                               const struct world_file *edited, struct reload *reload,
                               struct error *error)
{
    for (size_t i = 0; i < edited->plugins.count; i++) {
        const struct plugin_section *is = &edited->plugins.items[i];
        const struct plugin_section *was = section_of(file_in_force(opening), is->name);
        struct plugin *loaded = plugins_find(world, is->name);
        const struct arrival arrival = {
            {is->name, is->path.text, is->path.text ? is->path.origin : is->origin},
            first_loaded(world, edited, i)};

        if (!is->enabled ||
            (loaded && (!loaded->library || same_text(was ? was->path.text : NULL, is->path.text))))
            continue;
        if (!loaded && (world_file_is_renderer(edited, is->name) ||
                        world_file_is_renderer(&opening->file, is->name)))
            return refuse_renderer(is->origin, is->name, error);
        if (!array_push(&reload->arriving, arrival) ||
            (loaded && !array_push(&reload->wanted, loaded)))
            return error_no_memory(error);
    }
    return TW_OK;
}

const char *reloading_awaited_path(tw_world *world, const struct awaited_plugin *awaited)
{
    struct error error;
    char *found = awaited->path ? NULL : loader_search(world, awaited->name, &error);
    const char *path = found ? text_intern(&world->authors.texts, found) : awaited->path;

    memory_free(found);
    return path;
}

/* A section may be saved before its plugin is built, so a refusal leaves these to be watched. */
static bool await_arrivals(tw_world *world, struct opening *opening, const struct reload *reload)
{
    for (size_t i = 0; i < reload->arriving.count; i++) {
        const struct plugin_request *request = &reload->arriving.items[i].request;
        struct awaited_plugin awaited = {
            .name = text_intern(&world->authors.texts, request->name),
            .path = request->path ? text_intern(&world->authors.texts, request->path) : NULL};

        if (!awaited.name || (request->path && !awaited.path))
            return false;

        const char *path = reloading_awaited_path(world, &awaited);
        if (path)
            awaited.stamp = file_stamp_of(path);
        if (!array_push(&opening->awaited, awaited))
            return false;
    }
    return true;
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
    return status;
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
    reload->old_rules = &file_in_force(opening)->rules;
    opening->awaited.count = 0;
    if (status == TW_OK && !file_stamp_equal(stamp, file_stamp_of(opening->request.path)))
        status = error_set(error, TW_BAD_INPUT, "%s: it changed while it was being read",
                           opening->request.path);
    if (status == TW_OK)
        status = list_leaving(world, opening, &edited, reload, error);
    if (status == TW_OK)
        status = list_arriving(world, opening, &edited, reload, error);
    if (status == TW_OK && !await_arrivals(world, opening, reload))
        status = error_no_memory(error);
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
    opening->awaited.count = 0;
    return TW_OK;
}

/* Whatever forbids a reload belongs here, since it forbids the edit of a scene too. */
static tw_status check_may_change(tw_world *world, struct error *error)
{
    if (world_check_seal(world, "reload", error))
        return error->status;
    if (thread_is_iterating(&world->thread, NULL))
        return error_set(error, TW_BAD_INPUT,
                         "the program has an iteration open; it must finish or stop that first");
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
    if (status == TW_OK && *found)
        status = check_may_change(world, error);
    if (status == TW_OK && *found)
        status = is_edited ? run_with_edited_file(world, opening, &reload, error)
                           : run_with(world, &reload, plugins_settings(world), error);
    settings_free(plugins_next_settings(world));
    reload_free(&reload);
    return status;
}

tw_status reloading_edit_scenes(tw_world *world, const struct reload_filter *filter, bool *found)
{
    const char *refused = NULL; /* a file that was loaded several times is refused once */
    tw_status status = TW_OK;
    size_t at = 0;

    for (struct scene_file *file = NULL;
         !world_status(world) && (file = scene_files_next(world, &at));) {
        struct error outcome;

        if (file->path == refused || !has_changed(file->path, file->stamp, filter))
            continue;
        *found = true;
        if (check_may_change(world, &outcome) || scene_edits_apply(world, file, &outcome)) {
            if (!world_status(world))
                error_prefix(&outcome, "edit refused, and nothing has changed: ");
            status = context_refuse(tw_world_context(world), &outcome);
            refused = file->path;
        }
        reload_report(world, &outcome);
    }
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

    /* A status must not say that the old code runs on when it does not. */
    const bool has_reloaded = found;
    const tw_status status = reloading_edit_scenes(world, NULL, &found);
    if (status && !has_reloaded)
        return status;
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
