#include "reload/reload.h"

#include "base/text.h"
#include "plugin/config.h"
#include "plugin/library.h"
#include "plugin/loader.h"
#include "plugin/needs.h"
#include "plugin/problems.h"
#include "plugin/services.h"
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

static bool has(const plugin_array *plugins, const struct plugin *plugin)
{
    for (size_t i = 0; i < plugins->count; i++) {
        if (plugins->items[i] == plugin)
            return true;
    }
    return false;
}

struct holder {
    const struct reload *reload;
    owner_id owner;
};

static bool is_in_code_of(const plugin_array *plugins, const struct callback *callback)
{
    for (size_t i = 0; i < plugins->count; i++) {
        const struct library *library = plugins->items[i]->library;

        if (library && (library_contains(library, (uintptr_t)callback->function) ||
                        library_contains(library, (uintptr_t)callback->data)))
            return true;
    }
    return false;
}

static bool is_outgoing(const struct callback *callback, const void *data)
{
    const struct holder *holder = data;

    return callback->function && callback->author->owner == holder->owner &&
           (is_in_code_of(&holder->reload->wanted, callback) ||
            is_in_code_of(&holder->reload->leaving, callback));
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

/* It may be able to do without, which only its init can tell. */
static bool uses_leaving_service(const tw_world *world, const struct reload *reload, owner_id owner)
{
    for (size_t i = 0; i < reload->leaving.count; i++) {
        if (services_link(world, owner, reload->leaving.items[i]->context->author->owner))
            return true;
    }
    return false;
}

static const struct arrival *arrival_of(const struct reload *reload, const struct plugin *plugin)
{
    for (size_t i = 0; i < reload->arriving.count; i++) {
        if (text_equal_ignoring_case(reload->arriving.items[i].request.name, plugin->name))
            return &reload->arriving.items[i];
    }
    return NULL;
}

/* `request` is null to open the plugin's file again. */
static tw_status open_new_code(tw_world *world, const struct plugin_request *request,
                               struct replacement *replacement, struct error *error)
{
    if (request) {
        replacement->library = loader_open(world, request, error);
        return replacement->library
                   ? loader_check_entry(replacement->library, NULL, &replacement->desc, error)
                   : error->status;
    }

    const struct plugin *plugin = replacement->plugin;
    const struct library *old = plugin->library;
    struct library *library = library_open(old->path, old->full_path, true, error);

    replacement->library = library;
    if (!library || loader_check_entry(library, plugin->name, &replacement->desc, error))
        return error_prefix(error, "cannot load plugin \"%s\" from ", plugin->name);
    return TW_OK;
}

static void plan_loaded(tw_world *world, const struct reload *reload, struct swap *swap,
                        struct plugin *plugin)
{
    const owner_id owner = plugin->context->author->owner;
    const struct arrival *moved = arrival_of(reload, plugin);
    const bool wanted = has(&reload->wanted, plugin);
    const bool keeps_order = !reload->arriving.count && !reload->leaving.count;
    struct error error;

    if (has(&reload->leaving, plugin)) {
        array_put(&swap->replacements, (struct replacement){.plugin = plugin, .kind = PLUGIN_GOES});
        return;
    }
    array_put(&swap->list, plugin);
    if (!wanted && settings_agree(plugins_settings(world), &reload->settings, plugin->name) &&
        !holds_outgoing_code(world, reload, owner) && !uses_leaving_service(world, reload, owner))
        return;
    array_put(&swap->replacements, (struct replacement){.plugin = plugin});

    struct replacement *replacement = &array_last(&swap->replacements);
    if (wanted && plugin->library &&
        (open_new_code(world, moved ? &moved->request : NULL, replacement, &error) ||
         (keeps_order && needs_check_order(world, plugin, replacement->desc.needs, &error))))
        plugins_report_problem(world, &error);
}

/* Plans the new plugins that go before `next`. */
static void plan_new(tw_world *world, const struct reload *reload, struct swap *swap,
                     const struct plugin *next)
{
    for (size_t i = 0; i < reload->arriving.count; i++) {
        const struct plugin_request *request = &reload->arriving.items[i].request;
        struct replacement replacement = {.kind = PLUGIN_COMES};
        struct error error;

        if (reload->arriving.items[i].next != next || plugins_find(world, request->name))
            continue;
        if (open_new_code(world, request, &replacement, &error) == TW_OK) {
            replacement.plugin = plugins_record_for(world, replacement.desc.name, request->origin);
            error_no_memory(&error);
        }
        if (!replacement.plugin) {
            library_close(replacement.library);
            plugins_report_problem(world, &error);
            continue;
        }
        replacement.plugin->stage = PLUGIN_ADDED;
        array_put(&swap->replacements, replacement);
        array_put(&swap->list, replacement.plugin);
    }
}

/* Among subscribers, a new plugin comes just before the one that follows it in the list. */
static void give_turns(tw_world *world)
{
    uint64_t turn = subscriptions_present_turn(&world->subscriptions);

    for (size_t i = plugins_count(world); i-- > 0;) {
        struct plugin *plugin = plugins_at(world, i);

        if (plugin->stage == PLUGIN_ADDED)
            plugin->turn = turn;
        turn = plugin->turn;
    }
}

/* Orders and checks the plugins as they would be, without calling any. */
static void plan_order(tw_world *world, struct swap *swap)
{
    swap_exchange(world, swap);
    needs_sort(world);
    give_turns(world);
    config_report_unknown_plugins(world, plugins_settings(world));
    swap_exchange(world, swap);
}

static void plan(tw_world *world, const struct reload *reload, struct swap *swap)
{
    const size_t most = plugins_count(world) + reload->arriving.count;
    struct error error;

    if (!array_reserve(&swap->replacements, most) || !array_reserve(&swap->list, most)) {
        plugins_report_no_memory(world);
        return;
    }
    for (size_t i = 0; i < plugins_count(world); i++) {
        plan_new(world, reload, swap, plugins_at(world, i));
        plan_loaded(world, reload, swap, plugins_at(world, i));
    }
    plan_new(world, reload, swap, NULL);
    if (holds_outgoing_code(world, reload, HOST_OWNER)) {
        error_set(&error, TW_BAD_INPUT,
                  "the program has subscribed a plugin's function; it must dispose that first");
        plugins_report_problem(world, &error);
    }
    if (!plugins_problems(world)->count)
        plan_order(world, swap);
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

static void name_all(struct error *line, const struct swap *swap, enum replacement_kind kind,
                     const char *verb)
{
    size_t count = 0;

    for (size_t i = 0; i < swap->replacements.count; i++)
        count += swap->replacements.items[i].kind == kind;
    if (count)
        error_append(line, "%s%s plugin%s ", *line->message ? "; " : "", verb,
                     count == 1 ? "" : "s");
    for (size_t i = 0; i < swap->replacements.count; i++) {
        const struct replacement *replacement = &swap->replacements.items[i];

        if (replacement->kind == kind)
            error_append(line, "\"%s\"%s", replacement->plugin->name, --count ? ", " : "");
    }
}

static void announce_success(tw_world *world, const struct swap *swap)
{
    struct error line;

    error_set(&line, TW_OK, "%s", swap->replacements.count ? "" : "reloaded the schedule");
    name_all(&line, swap, PLUGIN_COMES, "loaded");
    name_all(&line, swap, PLUGIN_GOES, "unloaded");
    name_all(&line, swap, PLUGIN_STAYS, "reloaded");
    ticking_tell(world, PROBE_RELOAD);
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
        announce_success(world, &swap);
    swap_announce(world, &swap);
    array_free(&swap.replacements);
    array_free(&swap.list);
    return status;
}

void reload_free(struct reload *reload)
{
    array_free(&reload->arriving);
    array_free(&reload->leaving);
    array_free(&reload->wanted);
    settings_free(&reload->settings);
}
