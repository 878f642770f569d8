#include "reload/reload.h"

#include "plugin/config.h"
#include "plugin/library.h"
#include "plugin/loader.h"
#include "plugin/needs.h"
#include "plugin/problems.h"
#include "reload/swap.h"
#include "tick/ticking.h"

/* Stands in for the world's sink, and gathers the host's errors into one message. */
struct gatherer {
    tw_log_fn *sink;
    void *data;
    struct error *reasons;
};

static void gather(void *data, tw_log_level level, const char *source, const char *message)
{
    const struct gatherer *gatherer = data;

    if (level == TW_ERROR && !source)
        error_append(gatherer->reasons, "%s%s", *gatherer->reasons->message ? "; " : "", message);
    else
        gatherer->sink(gatherer->data, level, source, message);
}

static bool is_wanted(const struct reload *reload, const struct plugin *plugin)
{
    for (size_t i = 0; i < reload->wanted.count; i++) {
        if (reload->wanted.items[i] == plugin)
            return true;
    }
    return false;
}

struct holder {
    const struct reload *reload;
    owner_id owner;
};

static bool is_outgoing(const struct callback *callback, const void *data)
{
    const struct holder *holder = data;

    if (!callback->function || callback->author->owner != holder->owner)
        return false;
    for (size_t i = 0; i < holder->reload->wanted.count; i++) {
        const struct library *library = holder->reload->wanted.items[i]->library;

        if (library && (library_contains(library, (uintptr_t)callback->function) ||
                        library_contains(library, (uintptr_t)callback->data)))
            return true;
    }
    return false;
}

/* A service's function may have registered its own code through its caller's context. */
static bool holds_outgoing_code(const tw_world *world, const struct reload *reload, owner_id owner)
{
    const struct holder holder = {reload, owner};

    for (const struct subscription *held = world->subscriptions.first; held; held = held->next) {
        if (!held->disposed && is_outgoing(&held->callback, &holder))
            return true;
    }
    for (size_t id = 0; id < world->store.types.by_id.count; id++) {
        const struct type *type = world->store.types.by_id.items[id];

        if (type && (is_outgoing(&type->release, &holder) || is_outgoing(&type->copy, &holder) ||
                     is_outgoing(&type->save, &holder) || is_outgoing(&type->load, &holder)))
            return true;
    }
    return ticking_any_callback(world, is_outgoing, &holder);
}

static tw_status open_new_code(const tw_world *world, struct replacement *replacement,
                               struct error *error)
{
    const struct plugin *plugin = replacement->plugin;
    const struct library *old = plugin->library;
    struct library *library = library_open(old->path, old->full_path, true, error);

    replacement->library = library;
    if (!library || loader_check_entry(library, plugin->name, &replacement->desc, error))
        return error_prefix(error, "cannot load plugin \"%s\" from ", plugin->name);
    return needs_check_order(world, plugin, replacement->desc.needs, error);
}

static void plan(tw_world *world, const struct reload *reload, struct swap *swap)
{
    struct error error;

    if (!array_reserve(&swap->replacements, plugins_count(world))) {
        plugins_report_no_memory(world);
        return;
    }
    for (size_t i = 0; i < plugins_count(world); i++) {
        struct plugin *plugin = plugins_at(world, i);
        const bool wanted = is_wanted(reload, plugin);

        if (!wanted && settings_agree(plugins_settings(world), &reload->settings, plugin->name) &&
            !holds_outgoing_code(world, reload, plugin->context->author->owner))
            continue;
        array_put(&swap->replacements, (struct replacement){.plugin = plugin});
        if (wanted && plugin->library &&
            open_new_code(world, &array_last(&swap->replacements), &error))
            plugins_report_problem(world, &error);
    }
    if (holds_outgoing_code(world, reload, HOST_OWNER)) {
        error_set(&error, TW_BAD_INPUT,
                  "the program has subscribed a plugin's function; it must dispose that first");
        plugins_report_problem(world, &error);
    }
    config_report_unknown_plugins(world, &reload->settings);
}

static tw_status attempt(tw_world *world, const struct reload *reload, struct swap *swap,
                         struct error *error)
{
    struct logger *logger = &world->logger;
    struct gatherer gatherer = {logger->sink, logger->data, error};

    error_set(error, TW_OK, "%s", "");
    logger_redirect(logger, gather, &gatherer);
    plugins_problems(world)->count = 0;
    plan(world, reload, swap);
    if (!plugins_problems(world)->count)
        swap_run(world, swap);
    logger_redirect(logger, gatherer.sink, gatherer.data);
    error->status = plugins_problems(world)->count ? plugins_problems(world)->first.status
                                                   : world_status(world);
    plugins_problems(world)->count = 0;
    return error->status;
}

void reload_report(tw_world *world, const struct error *outcome)
{
    plugins_latest_reload(world)->outcome = *outcome;
    plugins_latest_reload(world)->info = (tw_reload_info){
        .number = plugins_latest_reload(world)->info.number + 1,
        .step = tw_step_number(tw_world_context(world)),
        .message = plugins_latest_reload(world)->outcome.message,
        .status = outcome->status,
    };
    log_line(&world->logger, outcome->status ? TW_ERROR : TW_INFO, NULL, "%s", outcome->message);
}

static void log_success(tw_world *world, const struct swap *swap)
{
    const size_t count = swap->replacements.count;
    struct error line;

    error_set(&line, TW_OK, "reloaded %s",
              count ? (count == 1 ? "plugin " : "plugins ") : "the schedule");
    for (size_t i = 0; i < count; i++)
        error_append(&line, "%s\"%s\"", i ? ", " : "", swap->replacements.items[i].plugin->name);
    reload_report(world, &line);
}

tw_status reload_run(tw_world *world, struct reload *reload, struct error *error)
{
    struct swap swap = {
        .settings = &reload->settings, .rules = reload->rules, .old_rules = reload->old_rules};
    const tw_status status = attempt(world, reload, &swap, error);

    for (size_t i = 0; i < swap.replacements.count; i++)
        library_close(swap.replacements.items[i].library);
    if (status == TW_OK && (swap.replacements.count || swap.rules))
        log_success(world, &swap);
    swap_announce(world, &swap);
    array_free(&swap.replacements);
    return status;
}

void reload_free(struct reload *reload)
{
    array_free(&reload->wanted);
    settings_free(&reload->settings);
}
