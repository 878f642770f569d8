#include "run/open.h"

#include "base/descriptor.h"
#include "base/text.h"
#include "io/output.h"
#include "plugin/loader.h"
#include "plugin/problems.h"
#include "render/renderer.h"
#include "tick/ticking.h"
#include "world/lifecycle.h"

#include <errno.h>
#include <tickwell/run.h>
#include <unistd.h>

static const uint32_t known_flags = TW_HEADLESS | TW_DISPLAY_OPTIONAL | TW_MOCK_RENDERER;

static void opening_free(void *data)
{
    struct opening *opening = data;

    world_file_free(&opening->file);
    world_file_free(&opening->edited);
    for (size_t i = 0; i < opening->texts.count; i++)
        memory_free(opening->texts.items[i]);
    array_free(&opening->texts);
    array_free(&opening->awaited);
    memory_free(opening);
}

static const struct attachment_kind opening_kind = {.free = opening_free};

struct opening *opening_of(const tw_world *world)
{
    return world_attachment(world, &opening_kind);
}

bool plugin_is_local(const tw_world *world, const struct plugin *plugin)
{
    const struct opening *opening = opening_of(world);

    return plugin->is_local || (opening && world_file_is_renderer(&opening->file, plugin->name));
}

static bool copy_request(struct opening *opening, const tw_open_desc *desc,
                         const tw_world_desc *defaults)
{
    size_t count = 0;

    while (desc->overrides && desc->overrides[count])
        count++;
    if (!array_extend(&opening->texts, count + 2))
        return false;

    char **texts = opening->texts.items;
    texts[0] = text_copy(desc->path ? desc->path : "world.ini");
    for (size_t i = 0; i < count && texts[i]; i++)
        texts[i + 1] = text_copy(desc->overrides[i]);
    opening->request = (struct world_request){
        .path = texts[0],
        .overrides = (const char *const *)texts + 1,
        .defaults = *defaults,
        .headless = desc->flags & (TW_HEADLESS | TW_MOCK_RENDERER),
    };
    if (texts[0])
        opening->stamp = file_stamp_of(texts[0]);
    return texts[count] != NULL;
}

static struct opening *opening_new(const tw_open_desc *desc, const tw_world_desc *defaults)
{
    struct opening *opening = memory_zeroed(1, sizeof *opening);

    if (!opening)
        return NULL;
    if (copy_request(opening, desc, defaults) &&
        world_file_read(&opening->file, &opening->request) != TW_NO_MEMORY)
        return opening;
    opening_free(opening);
    return NULL;
}

/* For what goes wrong before there is a world to log it. */
static tw_status log_refusal(const tw_world_desc *options, tw_status status, const char *message)
{
    struct logger logger;

    logger_init(&logger, options->log, options->log_data, options->log_level);
    log_line(&logger, TW_ERROR, NULL, "%s", message);
    logger_free(&logger);
    return status;
}

/* The steps of the assembly. What is wrong with the input goes to plugins_report_problem, so that
 * the later steps can find more; a step returns false only without memory. */
struct assembly {
    tw_world *world;
    const struct world_file *file;
    const tw_open_desc *desc;
};

static bool set_search_path(const struct assembly *assembly)
{
    const struct world_file *file = assembly->file;

    for (size_t i = 0; i < file->plugin_path.count; i++) {
        if (!loader_add_folder(assembly->world, file->plugin_path.items[i].text, SEARCH_FIRST))
            return false;
    }
    return !file->folder || loader_add_folder(assembly->world, file->folder, SEARCH_LATER);
}

static bool set_settings_and_rules(const struct assembly *assembly)
{
    const struct world_file *file = assembly->file;
    struct error error;

    return settings_copy(plugins_settings(assembly->world), &file->settings) &&
           ticking_set_rules(assembly->world, file->rules.items, file->rules.count, &error) ==
               TW_OK;
}

static bool add_linked_plugins(const struct assembly *assembly)
{
    struct error error;

    for (const tw_plugin_desc *const *at = assembly->desc->plugins; at && *at; at++) {
        tw_plugin_desc plugin;

        if (plugin_read_descriptor(&plugin, *at, &error) != TW_OK) {
            plugins_report_problem(assembly->world, &error);
            continue;
        }

        const struct plugin_section *section =
            world_file_plugin(assembly->file, plugin.name, strlen(plugin.name));
        if ((!section || section->enabled) &&
            plugins_add(assembly->world, &plugin, NULL, section ? section->origin : NULL, &error) !=
                TW_OK &&
            plugins_report_problem(assembly->world, &error) == TW_NO_MEMORY)
            return false;
    }
    return true;
}

static bool load_plugins(const struct assembly *assembly)
{
    for (size_t i = 0; i < assembly->file->plugins.count; i++) {
        const struct plugin_section *section = &assembly->file->plugins.items[i];
        const struct plugin_request request = {
            .name = section->name,
            .path = section->path.text,
            .origin = section->path.text ? section->path.origin : section->origin,
        };

        if (!section->enabled || plugins_find(assembly->world, section->name))
            continue;

        const tw_status status = loader_require(assembly->world, &request);
        if (status == TW_NO_MEMORY)
            return false;
        if (status != TW_OK && world_file_is_renderer(assembly->file, section->name))
            log_line(&assembly->world->logger, TW_ERROR, NULL,
                     "%s: \"%s\" is the renderer; use --headless to run without it",
                     assembly->file->renderer.origin, section->name);
    }
    return true;
}

static bool choose_renderer(const struct assembly *assembly)
{
    const uint32_t flags = assembly->desc->flags;
    const struct placed_text chosen = assembly->file->renderer;
    const bool records = (flags & TW_MOCK_RENDERER) && chosen.text;

    if (records || (flags & TW_HEADLESS))
        return renderer_make_headless(assembly->world, records);
    if (chosen.text && plugins_find(assembly->world, chosen.text) &&
        !renderer_choose(assembly->world, chosen.text, chosen.origin))
        return false;
    return !(flags & TW_DISPLAY_OPTIONAL) || renderer_allow_no_display(assembly->world);
}

static bool list_scenes(const struct assembly *assembly)
{
    const struct world_file *file = assembly->file;
    tw_context *tw = tw_world_context(assembly->world);
    const tw_scene_options options = {sizeof options, TW_SKIP_UNKNOWN, NULL, NULL};
    struct error error;

    for (size_t i = 0; i < file->scenes.count; i++) {
        const struct placed_text *scene = &file->scenes.items[i];

        if (access(scene->text, R_OK)) {
            error_set(&error, TW_BAD_INPUT, "%s: cannot read the scene \"%s\": %s", scene->origin,
                      scene->text, strerror(errno));
            plugins_report_problem(assembly->world, &error);
        } else if (tw_add_start_scene(tw, scene->text) != TW_OK) {
            return false;
        }
    }
    return !file->skip_unknown || tw_set_scene_options(tw, &options) == TW_OK;
}

static bool start_diagnostics(const struct assembly *assembly)
{
    return !assembly->file->detect_races ||
           tw_diagnose(tw_world_context(assembly->world),
                       TW_DETECT_RACES | TW_KEEP_JOURNAL | TW_WATCH_LEAKS) == TW_OK;
}

static tw_status assemble(const struct assembly *assembly)
{
    static bool (*const steps[])(const struct assembly *) = {
        set_search_path, set_settings_and_rules, add_linked_plugins, load_plugins, choose_renderer,
        list_scenes,     start_diagnostics,
    };
    const struct problems *problems = &assembly->file->problems;
    tw_world *world = assembly->world;
    struct error error;

    for (size_t i = 0; i < problems->messages.count; i++) {
        error_set(&error, TW_BAD_INPUT, "%s", problems->messages.items[i]);
        plugins_report_problem(world, &error);
    }
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        if (!steps[i](assembly))
            return calls_fail(&world->thread.calls, TW_NO_MEMORY, "out of memory");
    }
    /* Only their inits can tell which of the plugins' settings are wrong too. */
    return plugins_problems(world)->count ? lifecycle_initialise(world) : TW_OK;
}

tw_status tw_world_open(const tw_open_desc *desc, tw_world **world)
{
    tw_open_desc request = {0};
    tw_world_desc defaults = {0};

    *world = NULL;
    if ((desc && !descriptor_read(&request, sizeof request, desc)) ||
        (request.flags & ~known_flags) ||
        (request.world && !descriptor_read(&defaults, sizeof defaults, request.world)) ||
        (defaults.flags & ~(uint32_t)WORLD_FLAGS))
        return log_refusal(&(tw_world_desc){0}, TW_MISUSE, "tw_world_open: " BAD_DESCRIPTOR);
    defaults.size = sizeof defaults;

    struct opening *opening = opening_new(&request, &defaults);
    if (!opening)
        return log_refusal(&defaults, TW_NO_MEMORY, "out of memory");

    tw_world *made = tw_world_new(&opening->file.options);
    if (!made) {
        opening_free(opening);
        return TW_NO_MEMORY;
    }

    const tw_status status = world_attach(made, &opening_kind, opening)
                                 ? assemble(&(struct assembly){made, &opening->file, &request})
                                 : log_refusal(&defaults, TW_NO_MEMORY, "out of memory");
    if (status == TW_OK)
        *world = made;
    else
        tw_world_free(made);
    return status;
}

tw_status tw_check_output(tw_context *tw, const char *path)
{
    struct error error;

    if (!path)
        return calls_misuse(context_calls(tw), __func__, "the path is null");
    return output_probe(path, &error) == TW_OK ? TW_OK : context_refuse(tw, &error);
}
