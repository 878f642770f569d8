#include "store/type.h"

#include "reflect/enums.h"
#include "reflect/layout.h"
#include "store/table.h"

#include <tickwell/transfer.h>

#define KNOWN_FLAGS                                                                          \
    (TW_TRANSIENT | TW_ENABLEABLE | TW_BUFFER | TW_CLEANUP | TW_SINGLETON | TW_RESET_INPUT | \
     TW_SPARSE | TW_WATCHED)
/* The flags that tables are built from. */
#define STORAGE_FLAGS (TW_ENABLEABLE | TW_CLEANUP)

static bool has_hooks(const tw_component_desc *desc)
{
    return desc->release || desc->copy || desc->save || desc->load;
}

/* Why the flags cannot work together, or null. */
static const char *fault_in_flags(uint32_t flags, bool in_partition)
{
    if (!(flags & TW_SPARSE))
        return NULL;
    if (flags & TW_CLEANUP)
        return "TW_SPARSE cannot go with TW_CLEANUP, as a tombstone is a row of a table";
    if (flags & TW_SINGLETON)
        return "TW_SPARSE cannot go with TW_SINGLETON, which is part of the global entity's row";
    return in_partition ? "TW_SPARSE cannot go with a partition, which is a set of archetypes"
                        : NULL;
}

static bool is_named_as(const tw_component_desc *desc, const tw_type *known)
{
    return strcmp(desc->type->name, known->name) == 0;
}

static bool departs_from(const tw_component_desc *desc, const tw_type *known, struct error *error)
{
    return is_named_as(desc, known) &&
           (desc->flags || has_hooks(desc) || !layout_equal(known, desc->type, error));
}

static tw_status check_desc(const tw_component_desc *desc, struct error *error)
{
    if (layout_check(desc->type, error))
        return error->status;

    const char *name = desc->type->name;
    if (desc->flags & ~(uint32_t)KNOWN_FLAGS)
        return error_set(error, TW_BAD_INPUT, "\"%s\" has flags that this Tickwell does not know",
                         name);
    if (fault_in_flags(desc->flags, false))
        return error_set(error, TW_BAD_INPUT, "\"%s\": %s", name,
                         fault_in_flags(desc->flags, false));
    if (departs_from(desc, TW_TYPE_OF(tw_ghost), error) ||
        departs_from(desc, TW_TYPE_OF(tw_stable_id), error))
        return error_set(error, TW_BAD_INPUT,
                         "\"%s\" has the SDK's layout, and takes no flags or hooks", name);
    if (!desc->type->bytes && (desc->flags & TW_BUFFER))
        return error_set(error, TW_BAD_INPUT, "tag \"%s\" cannot be a buffer", name);
    if (!desc->type->field_count && (desc->flags & TW_WATCHED))
        return error_set(error, TW_BAD_INPUT, "\"%s\" lists no field that could be watched", name);
    if (has_hooks(desc) && (!desc->type->bytes || (desc->flags & TW_BUFFER)))
        return error_set(error, TW_BAD_INPUT, "\"%s\" is a tag or a buffer, which take no hooks",
                         name);
    if (has_hooks(desc) && !desc->release)
        return error_set(error, TW_BAD_INPUT,
                         "\"%s\" has a copy, save or load hook but no release hook", name);
    return TW_OK;
}

const char *link_fault_with(tw_link_policy policy, uint32_t flags)
{
    const bool is_structural =
        policy == TW_LINK_DESTROY || (policy == TW_LINK_REMOVE && !(flags & TW_BUFFER));

    return is_structural && (flags & TW_TRANSIENT)
               ? "a transient link may differ between runs, so it cannot remove its component or "
                 "destroy its holder; use TW_LINK_CLEAR"
               : NULL;
}

static tw_status check_agreement(const struct type *type, const tw_component_desc *desc,
                                 const struct author *registrant, struct error *error)
{
    const tw_type *layout = desc->type;
    const bool defaults_differ =
        type->layout.defaults && layout->defaults && type->layout.bytes == layout->bytes &&
        !layout_values_equal(layout, type->layout.defaults, layout->defaults);
    const bool other_hooks =
        has_hooks(desc) && type->release.function && type->release.author != registrant;
    const char *fault = fault_in_flags(type->flags | desc->flags, type->partition != NULL);

    for (size_t i = 0; !fault && i < type->indexed.count; i++)
        fault = link_fault_with(type->indexed.items[i].policy, desc->flags);
    if (!layout_equal(&type->layout, layout, error) || !enums_agree(&type->layout, layout, error))
        error->status = TW_BAD_INPUT;
    else if ((type->flags ^ desc->flags) & TW_BUFFER)
        error_set(error, TW_BAD_INPUT, "only one makes it a buffer");
    else if (fault)
        error_set(error, TW_BAD_INPUT, "%s", fault);
    else if (defaults_differ)
        error_set(error, TW_BAD_INPUT, "their defaults differ");
    else if (other_hooks)
        error_set(error, TW_BAD_INPUT, "both give it hooks");
    else if (type->builtin && desc->flags)
        error_set(error, TW_BAD_INPUT, "it is built in, and takes no flags");
    else if (type->in_use && (desc->flags & ~type->flags & STORAGE_FLAGS))
        error_set(error, TW_BAD_INPUT,
                  "the second makes it enableable or cleanup after entities were given it");
    else
        return TW_OK;
    return error_prefix(error, "plugins \"%s\" and \"%s\" disagree on component \"%s\": ",
                        type->registrants.count ? type->registrants.items[0]->plugin : "host",
                        registrant ? registrant->plugin : "host", layout->name);
}

static void free_namings(struct type *type)
{
    for (size_t i = 0; i < type->namings.count; i++)
        memory_free(type->namings.items[i]);
    array_free(&type->namings);
}

static void type_free(struct type *type)
{
    if (!type)
        return;
    array_free(&type->registrants);
    array_free(&type->values_by_slot);
    array_free(&type->claims);
    free_namings(type);
    array_free(&type->indexed);
    memory_free(type->storage);
    memory_free(type->earlier_storage);
    memory_free(type);
}

static void adopt_layout(struct type *type, tw_type *storage, uint32_t flags)
{
    memory_free(type->storage);
    type->storage = storage;
    type->layout = *storage;
    type->value_size = flags & TW_BUFFER ? sizeof(struct buffer) : storage->bytes;
}

static struct type *withdrawn_type(const struct sorted_node *node)
{
    return SORTED_RECORD(node, struct type, in_withdrawn);
}

static int compare_name(const void *name, const struct sorted_node *node)
{
    return strcmp(name, withdrawn_type(node)->layout.name);
}

static struct type *revive(struct types *types, struct type *type, const tw_component_desc *desc,
                           struct error *error)
{
    tw_type *storage = layout_copy(desc->type);

    if (!storage || !map_put_text(&types->by_name, storage->name, type)) {
        memory_free(storage);
        error_no_memory(error);
        return NULL;
    }
    adopt_layout(type, storage, desc->flags);
    free_namings(type);
    type->flags = 0;
    type->partition = NULL;
    sorted_remove(&types->withdrawn, &type->in_withdrawn);
    types->by_id.items[type->id] = type;
    types->reshaped = true;
    return type;
}

/* Only an init may revive a withdrawn type, since only then are its tables reshaped. */
static struct type *add_type(struct types *types, const tw_component_desc *desc, bool may_revive,
                             struct error *error)
{
    const struct sorted_node *withdrawn =
        sorted_find(&types->withdrawn, desc->type->name, compare_name);

    if (withdrawn && may_revive)
        return revive(types, withdrawn_type(withdrawn), desc, error);
    if (types->by_id.count > MAX_TYPES) {
        error_set(error, TW_BAD_INPUT,
                  "\"%s\" is one too many: a world has at most %d components and tags",
                  desc->type->name, MAX_TYPES);
        return NULL;
    }

    struct type *type = memory_zeroed(1, sizeof *type);
    if (type)
        type->storage = layout_copy(desc->type);
    if (!type || !type->storage || !array_reserve(&type->registrants, 1) ||
        !array_reserve(&type->claims, 1) || !array_extend(&types->by_id, 1) ||
        !array_reserve_more(&types->by_id, 1) ||
        !map_put_text(&types->by_name, type->storage->name, type)) {
        type_free(type);
        error_no_memory(error);
        return NULL;
    }
    type->layout = *type->storage;
    type->id = (tw_id)types->by_id.count;
    type->value_size = desc->flags & TW_BUFFER ? sizeof(struct buffer) : desc->type->bytes;
    array_put(&types->by_id, type);
    return type;
}

static void use_enums_of(struct type *type, const tw_type *layout)
{
    type->layout.size = layout->size;
    type->layout.enums = layout->enums;
    type->layout.enum_count = layout->enum_count;
}

/* Of registrants that agree, the one with more names is believed. */
static bool adopt_enums(struct type *type, const tw_type *given)
{
    if (enums_include(&type->layout, given) || !enums_include(given, &type->layout))
        return true;

    tw_type *copy = array_reserve_more(&type->namings, 1) ? layout_copy(given) : NULL;
    if (!copy)
        return false;
    array_put(&type->namings, copy);
    use_enums_of(type, copy);
    return true;
}

static bool adopt_defaults(struct types *types, struct type *type, const tw_component_desc *desc)
{
    if (type->layout.defaults || !desc->type->defaults)
        return true;

    tw_type merged = type->layout;
    merged.defaults = desc->type->defaults;

    tw_type *storage = layout_copy(&merged);
    if (!storage)
        return false;
    map_find_text(&types->by_name, storage->name)->text = storage->name;
    memory_free(type->earlier_storage);
    type->earlier_storage = type->storage;
    type->storage = NULL;
    adopt_layout(type, storage, desc->flags);
    return true;
}

static bool add_registrant(struct type *type, struct author *registrant,
                           const tw_component_desc *desc)
{
    size_t place = 0;

    if (!registrant)
        return true;
    while (place < type->registrants.count && type->registrants.items[place] != registrant)
        place++;
    if (place == type->registrants.count) {
        if (!array_reserve_more(&type->registrants, 1) || !array_extend(&type->claims, place + 1))
            return false;
        array_put(&type->registrants, registrant);
    }
    type->claims.items[place].flags |= desc->flags;
    type->claims.items[place].has_defaults |= desc->type->defaults != NULL;
    type->claims.items[place].has_enums |= enums_size(desc->type) != 0;
    return true;
}

static void set_flags(struct types *types, struct type *type, uint32_t flags)
{
    types->reshaped |= ((type->flags ^ flags) & (STORAGE_FLAGS | TW_WATCHED)) != 0;
    type->flags = flags;
}

struct type *types_register(struct types *types, const tw_component_desc *desc,
                            struct author *registrant, tw_context *context, struct error *error)
{
    if (check_desc(desc, error))
        return NULL;

    struct type *type = types_find(types, desc->type->name);
    if (type && check_agreement(type, desc, registrant, error)) {
        types->disputed = type;
        return NULL;
    }
    if (!type) {
        type = add_type(types, desc, registrant != NULL, error);
        if (!type)
            return NULL;
        type->in_use = false; /* a revived type's tables are about to be reshaped */
    }
    if (!add_registrant(type, registrant, desc) || !adopt_defaults(types, type, desc) ||
        !adopt_enums(type, desc->type)) {
        error_no_memory(error);
        return NULL;
    }
    set_flags(types, type, type->flags | desc->flags);
    if (registrant && is_named_as(desc, TW_TYPE_OF(tw_ghost)))
        types->ghost = type;
    if (registrant && is_named_as(desc, TW_TYPE_OF(tw_stable_id)))
        types->stable_id = type;
    if (has_hooks(desc)) {
        type->release = (struct callback){(void (*)(void))desc->release, NULL, context, registrant};
        type->copy = (struct callback){(void (*)(void))desc->copy, NULL, context, registrant};
        type->save = (struct callback){(void (*)(void))desc->save, NULL, context, registrant};
        type->load = (struct callback){(void (*)(void))desc->load, NULL, context, registrant};
    }
    return type;
}

struct type *types_introduce_tag(struct types *types, const char *name, struct error *error)
{
    const tw_type layout = {.size = sizeof layout, .alignment = 1, .name = name};

    return types_register(types, &(tw_component_desc){.type = &layout}, NULL, NULL, error);
}

tw_status types_suggest(const struct types *types, const char *name, struct error *error)
{
    struct suggestion suggestion = {.word = name};

    for (size_t id = 0; id < types->by_id.count; id++) {
        const struct type *type = types->by_id.items[id];
        if (type && layout_name_is_valid(type->layout.name))
            suggestion_consider(&suggestion, type->layout.name);
    }
    return error_suggest(error, &suggestion);
}

static bool drop_registrant(struct type *type, owner_id owner)
{
    if (type->release.function && type->release.author->owner == owner)
        type->release = type->copy = type->save = type->load = (struct callback){0};
    for (size_t i = type->indexed.count; i-- > 0;) {
        if (type->indexed.items[i].author->owner == owner)
            array_remove(&type->indexed, i);
    }
    for (size_t i = 0; i < type->registrants.count; i++) {
        if (type->registrants.items[i]->owner == owner) {
            array_remove(&type->registrants, i);
            array_remove(&type->claims, i);
            return true;
        }
    }
    return false;
}

static void keep_only_claimed(struct types *types, struct type *type)
{
    struct claim all = {0};

    for (size_t i = 0; i < type->claims.count; i++) {
        all.flags |= type->claims.items[i].flags;
        all.has_defaults |= type->claims.items[i].has_defaults;
        all.has_enums |= type->claims.items[i].has_enums;
        all.has_partition |= type->claims.items[i].has_partition;
    }
    set_flags(types, type, all.flags);
    if (type->partition && !all.has_partition) {
        type->partition = NULL;
        types->reshaped = true;
    }
    if (!all.has_defaults)
        type->layout.defaults = NULL;
    if (!all.has_enums)
        use_enums_of(type, &(tw_type){.size = FIRST_TYPE_SIZE});
}

void types_withdraw(struct types *types, struct type *type)
{
    /* Empty tables may still point to it. */
    sorted_insert(&types->withdrawn, &type->in_withdrawn, type->layout.name, compare_name);
    map_erase(&types->by_name, map_find_text(&types->by_name, type->layout.name));
    types->by_id.items[type->id] = NULL;
}

void types_drop_owner(struct types *types, owner_id owner, bool withdraw)
{
    for (size_t id = 0; id < types->by_id.count; id++) {
        struct type *type = types->by_id.items[id];

        if (!type || !drop_registrant(type, owner) || !withdraw || type->builtin)
            continue;
        if (type->registrants.count)
            keep_only_claimed(types, type);
        else
            types_withdraw(types, type);
    }
}

void types_take_back(struct types *types, size_t count)
{
    while (types->by_id.count > count && !array_last(&types->by_id)->in_use) {
        struct type *type = types->by_id.items[--types->by_id.count];

        map_erase(&types->by_name, map_find_text(&types->by_name, type->layout.name));
        type_free(type);
    }
}

void types_free(struct types *types)
{
    for (size_t id = 0; id < types->by_id.count; id++)
        type_free(types->by_id.items[id]);
    while (types->withdrawn.first) {
        struct type *type = withdrawn_type(types->withdrawn.first);

        sorted_remove(&types->withdrawn, &type->in_withdrawn);
        type_free(type);
    }
    array_free(&types->by_id);
    map_free(&types->by_name);
}

void type_release_value(const struct type *type, void *value, struct calls *calls)
{
    if (type->flags & TW_BUFFER) {
        memory_free(((struct buffer *)value)->items);
    } else if (type->release.function) {
        struct frame frame;

        calls_enter(calls, &frame, type->release.author, READ_ONLY);
        frame.limited_as = "a release hook";
        ((void (*)(tw_context *, void *))type->release.function)(type->release.context, value);
        calls_leave(calls);
    }
}

bool buffer_resize(struct buffer *buffer, const struct type *type, size_t count)
{
    const size_t size = type->layout.bytes;

    if (count > UINT32_MAX)
        return false;
    if (count > buffer->capacity) {
        const size_t capacity = smaller(larger(count, (size_t)buffer->capacity * 2), UINT32_MAX);
        const bool plain = type->layout.alignment <= _Alignof(max_align_t);
        char *items = plain ? memory_resize(NULL, capacity, size) : memory_aligned(capacity, size);

        if (!items)
            return false;
        if (buffer->count)
            memcpy(items, buffer->items, buffer->count * size);
        memory_free(buffer->items);
        buffer->items = items;
        buffer->capacity = (uint32_t)capacity;
    }
    if (count > buffer->count)
        values_fill((char *)buffer->items + buffer->count * size, size, count - buffer->count,
                    type->layout.defaults);
    buffer->count = (uint32_t)count;
    return true;
}

void type_claim_partition(struct type *type, owner_id owner)
{
    for (size_t i = 0; i < type->registrants.count; i++)
        type->claims.items[i].has_partition |= type->registrants.items[i]->owner == owner;
}

tw_status type_suggest_field(const struct type *type, const char *name, struct error *error)
{
    struct suggestion suggestion = {.word = name};

    for (uint32_t i = 0; i < type->layout.field_count; i++)
        suggestion_consider(&suggestion, type->layout.fields[i].name);
    return error_suggest(error, &suggestion);
}

const struct indexed_field *type_link_at(const struct type *type, size_t offset)
{
    for (size_t i = 0; i < type->indexed.count; i++) {
        if (type->indexed.items[i].is_link && type->indexed.items[i].offset == offset)
            return &type->indexed.items[i];
    }
    return NULL;
}

bool type_has_registrant(const struct type *type, owner_id owner)
{
    for (size_t i = 0; i < type->registrants.count; i++) {
        if (type->registrants.items[i]->owner == owner)
            return true;
    }
    return false;
}
