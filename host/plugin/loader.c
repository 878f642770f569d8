#include "plugin/loader.h"

#include "base/text.h"
#include "io/path.h"
#include "plugin/library.h"
#include "plugin/problems.h"
#include "plugin/state.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SUFFIX ".so"

static bool add_once(tw_world *world, folder_list *list, const char *folder)
{
    const char *kept = text_intern(&world->authors.texts, *folder ? folder : ".");

    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i] == kept)
            return true;
    }
    return kept && array_push(list, kept);
}

bool loader_add_folder(tw_world *world, const char *folder, enum search_place place)
{
    return add_once(world, &world->plugins->folders[place], folder);
}

static bool list_added(tw_world *world, enum search_place place, folder_list *list)
{
    const folder_list *added = &world->plugins->folders[place];
    bool listed = true;

    for (size_t i = 0; listed && i < added->count; i++)
        listed = add_once(world, list, added->items[i]);
    return listed;
}

static bool list_environment(tw_world *world, folder_list *list)
{
    const char *variable = secure_getenv("TICKWELL_PLUGIN_PATH");
    char *copy = text_copy(variable ? variable : "");
    char *rest = copy;
    bool listed = copy != NULL;

    for (const char *folder = NULL; listed && (folder = text_next_item(&rest, ':'));)
        listed = !*folder || add_once(world, list, folder);
    memory_free(copy);
    return listed;
}

/* Like the name of a section, that of the file may differ in case. Keeps the nearest other name. */
static bool find_in(const char *folder, const char *name, char file[NAME_MAX + 1],
                    struct suggestion *suggestion, char nearest[NAME_MAX + 1])
{
    DIR *entries = opendir(folder);
    bool found = false;

    for (const struct dirent *entry = NULL; !found && entries && (entry = readdir(entries));) {
        char stem[NAME_MAX + 1];
        const char *suffix = strrchr(entry->d_name, '.');

        if (!suffix || strcmp(suffix, SUFFIX) != 0)
            continue;
        (void)snprintf(stem, sizeof stem, "%.*s", (int)(suffix - entry->d_name), entry->d_name);
        (void)snprintf(file, NAME_MAX + 1, "%s", entry->d_name);
        found = text_equal_ignoring_case(stem, name);
        suggestion_consider(suggestion, stem);
        if (suggestion->best == stem)
            suggestion->best = memcpy(nearest, stem, sizeof stem);
    }
    if (entries)
        closedir(entries);
    return found;
}

static bool has_file(const char *folder, const char *file)
{
    char path[PATH_MAX];

    return snprintf(path, sizeof path, "%s/%s", folder, file) < PATH_MAX && access(path, F_OK) == 0;
}

static char *search_folders(const folder_list *folders, const char *name, struct error *error)
{
    struct suggestion suggestion = {.word = name};
    char nearest[NAME_MAX + 1];
    char file[NAME_MAX + 1];

    error_set(error, TW_BAD_INPUT, "plugin \"%.300s\" not found; looked in ", name);
    for (size_t i = 0; i < folders->count; i++) {
        const char *folder = folders->items[i];
        const bool fits = snprintf(file, sizeof file, "%s" SUFFIX, name) <= NAME_MAX;

        if ((fits && has_file(folder, file)) || find_in(folder, name, file, &suggestion, nearest)) {
            char *path = path_join(folder, file);
            if (!path)
                error_no_memory(error);
            return path;
        }
        error_append(error, "%s%s", i ? ", " : "", strcmp(folder, ".") == 0 ? "./" : folder);
    }
    error_suggest(error, &suggestion);
    return NULL;
}

char *loader_search(tw_world *world, const char *name, struct error *error)
{
    folder_list folders = {0};
    char *path = NULL;

    if (list_added(world, SEARCH_FIRST, &folders) && list_environment(world, &folders) &&
        list_added(world, SEARCH_LATER, &folders) && add_once(world, &folders, TICKWELL_PLUGINDIR))
        path = search_folders(&folders, name, error);
    else
        error_no_memory(error);
    array_free(&folders);
    return path;
}

tw_status loader_check_entry(const struct library *library, const char *name, tw_plugin_desc *desc,
                             struct error *error)
{
    if (plugin_read_descriptor(desc, library->entry, error))
        return error_prefix(error, "%s: ", library->path);
    if (name && !text_equal_ignoring_case(name, desc->name))
        return error_set(error, TW_BAD_INPUT, "%s: it holds plugin \"%s\", not \"%s\"",
                         library->path, desc->name, name);
    return TW_OK;
}

static struct library *open_checked(const tw_world *world, const char *path, const char *name,
                                    struct error *error)
{
    struct library *library = library_open(path, NULL, world->options.flags & TW_RELOADABLE, error);
    tw_plugin_desc desc;

    if (library && loader_check_entry(library, name, &desc, error) == TW_OK)
        return library;
    library_close(library);
    if (name)
        error_prefix(error, "cannot load plugin \"%s\" from ", name);
    else
        error_prefix(error, "cannot load a plugin from ");
    return NULL;
}

struct library *loader_open(tw_world *world, const struct plugin_request *request,
                            struct error *error)
{
    char *found = request->path ? NULL : loader_search(world, request->name, error);
    const char *path = request->path ? request->path : found;
    struct library *library = path ? open_checked(world, path, request->name, error) : NULL;

    memory_free(found);
    if (!library && request->origin)
        error_prefix(error, "%s: ", request->origin);
    return library;
}

/* Adds a plugin, or leaves the world as it was with the whole message in `error`. */
static tw_status loader_load(tw_world *world, const struct plugin_request *request,
                             struct error *error)
{
    struct library *library = loader_open(world, request, error);

    if (!library)
        return error->status;
    if (plugins_add(world, library->entry, library, request->origin, error) == TW_OK)
        return TW_OK;
    error_prefix(error, "%s: ", request->origin ? request->origin : library->path);
    library_close(library);
    return error->status;
}

tw_status loader_require(tw_world *world, const struct plugin_request *request)
{
    struct error error;

    if (loader_load(world, request, &error) == TW_OK)
        return TW_OK;

    const char *name = text_intern(&world->authors.texts, request->name ? request->name : "");
    if (!name || !array_push(&world->plugins->missing, name))
        error_no_memory(&error);
    return plugins_report_problem(world, &error);
}

static bool is_path(const char *text)
{
    const char *suffix = strrchr(text, '.');

    return strchr(text, '/') || (suffix && strcmp(suffix, SUFFIX) == 0);
}

tw_status tw_world_load_plugin(tw_world *world, const char *plugin)
{
    struct plugin_request request = {0};
    struct error error;

    if (!plugin || world->stage != STAGE_BUILDING)
        return calls_misuse(&world->thread.calls, __func__, "%s",
                            plugin ? "plugins are added before the world starts"
                                   : "the plugin is null");
    *(is_path(plugin) ? &request.path : &request.name) = plugin;
    if (loader_load(world, &request, &error))
        return context_refuse(tw_world_context(world), &error);
    return TW_OK;
}

tw_status tw_world_add_plugin_folder(tw_world *world, const char *folder)
{
    if (!folder)
        return calls_misuse(&world->thread.calls, __func__, "the folder is null");
    if (!loader_add_folder(world, folder, SEARCH_FIRST))
        return context_no_memory(tw_world_context(world));
    return TW_OK;
}
