#include "plugin/services.h"

#include "base/text.h"
#include "plugin/state.h"

enum { MAX_TABLE_BYTES = 4096 };

struct user {
    const struct author *author;
    size_t bytes; /* of the table as it knows it */
};

struct service {
    /* Room for any later build's table, so that users' pointers survive a reload. */
    _Alignas(max_align_t) char table[MAX_TABLE_BYTES];
    size_t bytes;
    const char *name;
    uint32_t version;
    tw_context *provider; /* null while nobody offers it */
    ARRAY(struct user) users;
};

static struct service *find(const tw_world *world, const char *name, uint32_t version)
{
    for (size_t i = 0; i < world->plugins->services.count; i++) {
        struct service *service = world->plugins->services.items[i];
        if (service->version == version && strcmp(service->name, name) == 0)
            return service;
    }
    return NULL;
}

static struct service *add(tw_world *world, const char *name, uint32_t version)
{
    const char *kept_name = text_intern(&world->authors.texts, name);
    struct service *service = kept_name ? memory_zeroed(1, sizeof *service) : NULL;

    if (!service || !array_push(&world->plugins->services, service)) {
        memory_free(service);
        return NULL;
    }
    service->name = kept_name;
    service->version = version;
    return service;
}

tw_status tw_offer_service(tw_context *tw, const char *name, uint32_t version, const void *table,
                           size_t bytes)
{
    struct calls *calls = context_calls(tw);

    if (!context_may_register(tw, __func__))
        return TW_MISUSE;
    if (!name || !*name || !table || !bytes || bytes > MAX_TABLE_BYTES)
        return calls_misuse(calls, __func__, "a service needs a name and a table of 1 to %d bytes",
                            MAX_TABLE_BYTES);

    struct service *service = find(tw->world, name, version);
    if (service && service->provider)
        return calls_blame(calls, TW_BAD_INPUT, __func__,
                           "plugin \"%s\" already offers version %u of service \"%s\"",
                           service->provider->author->plugin, version, name);
    service = service ? service : add(tw->world, name, version);
    if (!service)
        return calls_no_memory(calls, __func__);
    memcpy(service->table, table, bytes);
    service->bytes = bytes;
    service->provider = tw;
    return TW_OK;
}

static void explain_absence(const tw_world *world, const char *name, uint32_t version,
                            struct error *error)
{
    struct suggestion suggestion = {.word = name};
    bool has_other_versions = false;

    error_set(error, TW_BAD_INPUT, "no plugin offers version %u of service \"%s\"", version, name);
    for (size_t i = 0; i < world->plugins->services.count; i++) {
        const struct service *other = world->plugins->services.items[i];

        if (!other->provider)
            continue;
        suggestion_consider(&suggestion, other->name);
        if (strcmp(other->name, name) == 0) {
            error_append(error, "; plugin \"%s\" offers version %u",
                         other->provider->author->plugin, other->version);
            has_other_versions = true;
        }
    }
    if (has_other_versions)
        return;
    if (suggestion.best)
        error_suggest(error, &suggestion);
    else
        error_append(error, "; load its provider, and name that in this plugin's needs");
}

static tw_status check_size(const struct service *service, const struct user *user,
                            struct error *error)
{
    if (user->bytes <= service->bytes)
        return TW_OK;
    return error_set(error, TW_BAD_INPUT,
                     "plugin \"%s\" offers %zu bytes of service \"%s\", but \"%s\" was built for "
                     "%zu; rebuild both from one header",
                     service->provider->author->plugin, service->bytes, service->name,
                     user->author->plugin, user->bytes);
}

static bool add_user(struct service *service, struct user user)
{
    for (size_t i = 0; i < service->users.count; i++) {
        struct user *known = &service->users.items[i];
        if (known->author == user.author) {
            known->bytes = larger(known->bytes, user.bytes);
            return true;
        }
    }
    return array_push(&service->users, user);
}

static const void *take(tw_context *tw, const char *name, uint32_t version, size_t bytes,
                        bool required, const char *call)
{
    const struct user user = {tw->author, bytes};
    struct error error;

    if (!calls_allow(context_calls(tw), IN_JOB, call))
        return NULL;
    if (!name) {
        calls_misuse(context_calls(tw), call, "the name is null");
        return NULL;
    }

    struct service *service = find(tw->world, name, version);
    if (!service || !service->provider) {
        explain_absence(tw->world, name, version, &error);
    } else if (check_size(service, &user, &error) == TW_OK) {
        if (add_user(service, user))
            return service->table;
        error_no_memory(&error);
    }
    if (required || error.status == TW_NO_MEMORY)
        context_fail(tw, call, &error);
    else
        context_refuse(tw, &error);
    return NULL;
}

const void *tw_use_service(tw_context *tw, const char *name, uint32_t version, size_t bytes)
{
    return take(tw, name, version, bytes, true, __func__);
}

const void *tw_find_service(tw_context *tw, const char *name, uint32_t version, size_t bytes)
{
    return take(tw, name, version, bytes, false, __func__);
}

/* Null, after reporting the misuse, for anything but a table that the host gave out. */
static tw_context *provider_of(tw_context *tw, const void *table, const char *call)
{
    const struct plugins *plugins = tw->world->plugins;

    for (size_t i = 0; i < plugins->services.count; i++) {
        const struct service *service = plugins->services.items[i];
        if (service->table == table && service->provider)
            return service->provider;
    }
    calls_misuse(context_calls(tw), call, "the table is not one that tw_use gave in this world");
    return NULL;
}

void *tw_provider_state_type(tw_context *tw, const void *table, const tw_type *type)
{
    const tw_context *provider = provider_of(tw, table, "tw_provider_state");

    if (UNLIKELY(!provider))
        return thread_scratch(tw->thread, 1, type ? type->bytes : 0);
    if (LIKELY(type == provider->state_descriptor && type))
        return provider->state;
    return plugin_checked_state(tw, provider, type, "tw_provider_state");
}

tw_context *tw_provider(tw_context *tw, const void *table)
{
    tw_context *provider =
        calls_allow(context_calls(tw), IN_JOB, __func__) ? provider_of(tw, table, __func__) : NULL;

    return provider ? provider : tw;
}

bool services_link(const tw_world *world, owner_id user, owner_id provider)
{
    for (size_t i = 0; i < world->plugins->services.count; i++) {
        const struct service *service = world->plugins->services.items[i];

        if (!service->provider || service->provider->author->owner != provider)
            continue;
        for (size_t u = 0; u < service->users.count; u++) {
            if (service->users.items[u].author->owner == user)
                return true;
        }
    }
    return false;
}

void services_drop_owner(tw_world *world, owner_id owner)
{
    for (size_t i = 0; i < world->plugins->services.count; i++) {
        struct service *service = world->plugins->services.items[i];

        if (service->provider && service->provider->author->owner == owner) {
            memset(service->table, 0, service->bytes);
            service->bytes = 0;
            service->provider = NULL;
        }
        for (size_t u = service->users.count; u-- > 0;) {
            if (service->users.items[u].author->owner == owner)
                array_remove(&service->users, u);
        }
    }
}

tw_status services_check(const tw_world *world, struct error *error)
{
    for (size_t i = 0; i < world->plugins->services.count; i++) {
        const struct service *service = world->plugins->services.items[i];

        for (size_t u = 0; u < service->users.count; u++) {
            const struct user *user = &service->users.items[u];

            if (!service->provider)
                return error_set(error, TW_BAD_INPUT,
                                 "version %u of service \"%s\" is no longer offered, but plugin "
                                 "\"%s\" uses it",
                                 service->version, service->name, user->author->plugin);
            if (check_size(service, user, error))
                return error->status;
        }
    }
    return TW_OK;
}

void services_free(tw_world *world)
{
    for (size_t i = 0; i < world->plugins->services.count; i++) {
        array_free(&world->plugins->services.items[i]->users);
        memory_free(world->plugins->services.items[i]);
    }
    array_free(&world->plugins->services);
}
