#include "store/loader.h"

#include "base/text.h"
#include "reflect/migration.h"

enum {
    ALL_SAVED_FLAGS = SAVED_TRANSIENT | SAVED_SWITCHED | SAVED_LOOSE | SAVED_SWITCH_TIMES,
    MAX_NOTES = 256
};

typedef tw_status load_fn(tw_context *tw, void *value, const void *bytes, size_t size);

void loader_end(struct loader *loader, bool placed)
{
    for (size_t i = 0; i < loader->built.count; i++) {
        const struct built_values *built = &loader->built.items[i];

        if (!placed)
            values_release(built->type, built->values, built->count, false, loader->calls);
        memory_free(built->values);
    }
    for (size_t i = 0; !placed && i < loader->type_count; i++) {
        if (loader->types.items[i]->introduced)
            types_withdraw(&loader->store->types, loader->types.items[i]->type);
    }
    for (size_t i = 0; i < loader->dropped.count; i++)
        memory_free(loader->dropped.items[i]);
    loader->built.count = loader->dropped.count = loader->type_count = 0;
}

static void saved_type_free(struct saved_type *saved)
{
    saved_layout_free(&saved->saved);
    conversion_free(&saved->conversion);
}

void loader_free(struct loader *loader)
{
    for (size_t i = 0; i < loader->types.count; i++) {
        saved_type_free(loader->types.items[i]);
        memory_free(loader->types.items[i]);
    }
    saved_type_free(&loader->record);
    array_free(&loader->types);
    array_free(&loader->built);
    array_free(&loader->dropped);
    array_free(&loader->scratch);
}

bool loader_drop(struct loader *loader, const char *format, ...)
{
    struct error note;
    va_list arguments;

    va_start(arguments, format);
    error_set_list(&note, TW_BAD_INPUT, format, arguments);
    va_end(arguments);

    const char *text = loader->dropped.count < MAX_NOTES ? note.message : "more besides";
    for (size_t i = 0; i < loader->dropped.count; i++) {
        if (strcmp(loader->dropped.items[i], text) == 0)
            return true;
    }

    char *copy = array_reserve_more(&loader->dropped, 1) ? text_copy(text) : NULL;
    if (!copy)
        return reader_no_memory(&loader->in);
    array_put(&loader->dropped, copy);
    return true;
}

bool loader_drop_type(struct loader *loader, const struct saved_type *saved)
{
    const tw_type *layout = &saved->saved.layout;

    if (saved->form == FORM_CARRIED)
        return reader_refuse(&loader->in, "component \"%s\" is gone, so its values would leak",
                             layout->name);
    return (saved->flags & SAVED_TRANSIENT) ||
           loader_drop(loader, "%s \"%s\" (%s)", layout->bytes ? "component" : "tag", layout->name,
                       saved->type ? "a tombstone cannot have it" : "no plugin registers it");
}

static struct saved_type *next_saved_type(struct loader *loader)
{
    if (loader->type_count == loader->types.count) {
        struct saved_type *saved =
            array_reserve_more(&loader->types, 1) ? memory_zeroed(1, sizeof *saved) : NULL;

        if (!saved)
            return NULL;
        array_put(&loader->types, saved);
    }
    return loader->types.items[loader->type_count++];
}

/* A tag that a scene introduced is introduced again, as that scene will not be loaded. */
static bool find_type(struct loader *loader, struct saved_type *saved)
{
    const tw_type *layout = &saved->saved.layout;
    struct types *types = &loader->store->types;

    saved->type = types_find(types, layout->name);
    if (saved->type || !(saved->flags & SAVED_LOOSE) || layout->bytes)
        return true;
    saved->type = types_introduce_tag(types, layout->name, loader->in.error);
    saved->introduced = saved->type != NULL;
    return saved->introduced;
}

struct saved_type *load_type(struct loader *loader)
{
    struct reader *in = &loader->in;
    const bool trusted = loader->purpose != FOR_FILE;
    const size_t number = read_at_most(in, smaller(loader->type_count, MAX_TYPES), "a type");

    if (!reader_ok(in))
        return NULL;
    if (number < loader->type_count)
        return loader->types.items[number];

    struct saved_type *saved = next_saved_type(loader);
    if (!saved) {
        reader_no_memory(in);
        return NULL;
    }
    saved->introduced = saved->judged = saved->loses_values = saved->is_verbatim = false;
    saved->form = (enum value_form)read_at_most(in, trusted ? FORM_CARRIED : FORM_SAVED,
                                                "the form of a type");
    saved->flags = (uint32_t)read_at_most(in, ALL_SAVED_FLAGS, "a type's flags");
    if (!layout_read(in, &saved->saved, trusted) || !find_type(loader, saved))
        return NULL;
    return saved;
}

void load_unused_tags(struct loader *loader, struct reader *body)
{
    const struct reader rest = loader->in;

    for (loader->in = *body; loader->in.at < body->end && load_type(loader);)
        continue;
    *body = loader->in;
    loader->in = rest;
}

static bool check_archetype(struct loader *loader, const struct saved_archetype *archetype)
{
    for (size_t i = 0; i < archetype->kept_count; i++) {
        const struct type *type = archetype->kept[i];

        for (size_t j = 0; j < i; j++) {
            const struct type *other = archetype->kept[j];

            if (other == type)
                return reader_damaged(&loader->in, "an entity has \"%s\" twice", type->layout.name);
            if (type->partition && other->partition == type->partition)
                return reader_refuse(&loader->in,
                                     "an entity has \"%s\" and \"%s\", which exclude each other",
                                     other->layout.name, type->layout.name);
        }
    }
    if (archetype->is_local && loader->purpose != FOR_RELOAD)
        return reader_damaged(&loader->in, "it has local entities");
    if (archetype->is_tombstone && archetype->is_global)
        return reader_damaged(&loader->in, "the global entity is destroyed");
    return true;
}

bool load_archetype(struct loader *loader, struct saved_archetype *archetype)
{
    const struct store *store = loader->store;

    archetype->count = read_at_most(&loader->in, MAX_TYPES_PER_ENTITY, "a number of components");
    archetype->kept_count = 0;
    archetype->is_tombstone = archetype->is_global = archetype->is_local = false;
    for (size_t i = 0; i < archetype->count; i++) {
        archetype->types[i] = load_type(loader);
        if (!archetype->types[i])
            return false;
        archetype->is_tombstone |= archetype->types[i]->type == store->destroyed;
        archetype->is_global |= archetype->types[i]->type == store->global;
        archetype->is_local |= archetype->types[i]->type == store->local;
    }
    for (size_t i = 0; i < archetype->count; i++) {
        struct type *type = archetype->types[i]->type;

        if (type && (!archetype->is_tombstone || type->builtin || (type->flags & TW_CLEANUP)))
            archetype->kept[archetype->kept_count++] = type;
    }
    return reader_ok(&loader->in) && check_archetype(loader, archetype);
}

struct table *loader_table(struct loader *loader, struct saved_archetype *archetype)
{
    if (!reader_ok(&loader->in))
        return NULL;
    return store_table(loader->store, archetype->kept, archetype->kept_count, loader->in.error);
}

/* A reload would rather keep the old code than lose a value; a load leaves that to its user. */
static bool lose(void *data, enum loss loss, const char *what)
{
    struct loader *loader = data;

    if (loss == LOSS_OF_PLACE)
        return loader_drop(loader, "%s", what);
    if (loader->purpose == FOR_RELOAD)
        return reader_refuse(&loader->in, "%s", what);
    return loader_drop(loader, "a value (%s)", what);
}

static bool judge_layout(struct loader *loader, struct saved_type *saved, const tw_type *to)
{
    const tw_type *from = &saved->saved.layout;
    const bool keep_unlisted = loader->purpose != FOR_FILE && saved->form != FORM_SAVED;

    if (!conversion_plan(&saved->conversion, from, to, keep_unlisted))
        return reader_no_memory(&loader->in);
    return (keep_unlisted && saved->conversion.verbatim) ||
           migration_judge_fields(from, to, &(struct loss_policy){lose, loader});
}

/* Whether the values can be given to the type's present hooks, which may have changed. */
static bool judge_ownership(struct loader *loader, const struct saved_type *saved)
{
    const struct type *type = saved->type;
    const char *name = type->layout.name;
    struct error difference;

    if (saved->form == FORM_CARRIED && !type->release.function)
        return reader_refuse(&loader->in,
                             "\"%s\" has lost its release hook, so its values would leak", name);
    if (saved->form == FORM_CARRIED &&
        !layout_equal(&saved->saved.layout, &type->layout, &difference))
        return reader_refuse(&loader->in,
                             "\"%s\" has a release hook, so its layout can change only if the old "
                             "and the new code have save and load hooks: %s",
                             name, difference.message);
    if (saved->form == FORM_SAVED && !type->load.function && type->release.function)
        return reader_refuse(&loader->in, "\"%s\" has a release hook but no load hook", name);
    if (saved->form == FORM_SAVED && !type->load.function)
        return loader_drop(loader, "what the values of \"%s\" own (it has no load hook)", name);
    if (saved->form == FORM_PLAIN && type->release.function && loader->purpose != FOR_RELOAD)
        return reader_refuse(&loader->in, "\"%s\" has a release hook, but was saved without one",
                             name);
    return true;
}

static bool judge_type(struct loader *loader, struct saved_type *saved)
{
    const struct type *type = saved->type;

    if (saved->judged)
        return true;
    saved->judged = true;
    if ((saved->form == FORM_BUFFER) != ((type->flags & TW_BUFFER) != 0))
        return reader_refuse(&loader->in, "\"%s\" cannot change to or from a buffer",
                             type->layout.name);
    return judge_ownership(loader, saved) && judge_layout(loader, saved, &type->layout);
}

static bool judge_values(struct loader *loader, struct saved_type *saved, const char *bytes,
                         size_t count)
{
    struct error loss;

    if (saved->loses_values || conversion_is_lossless(&saved->conversion, bytes, count, &loss))
        return true;
    saved->loses_values = true;
    return lose(loader, LOSS_OF_VALUE, loss.message);
}

/* Room for the incoming values, none of which is built yet. Null without memory. */
static struct built_values *start_building(struct loader *loader, struct incoming *incoming)
{
    char *values = array_reserve_more(&loader->built, 1)
                       ? memory_aligned(incoming->count, incoming->type->value_size)
                       : NULL;

    if (!values) {
        reader_no_memory(&loader->in);
        return NULL;
    }
    array_put(&loader->built, (struct built_values){incoming->type, values, 0});
    incoming->built = values;
    return &array_last(&loader->built);
}

static bool load_buffers(struct loader *loader, struct saved_type *saved, struct incoming *incoming)
{
    struct reader *in = &loader->in;
    struct built_values *built = NULL;

    if (incoming->count > (size_t)(in->end - in->at))
        return reader_damaged(in, "some buffers are missing");
    if (incoming->type && !loader->rehearsal)
        built = start_building(loader, incoming);
    for (size_t i = 0; i < incoming->count; i++) {
        const size_t count = read_at_most(in, UINT32_MAX, "the length of a buffer");
        const char *items = read_bytes(in, count, saved->saved.layout.bytes);
        struct buffer buffer = {0};

        if (!items || (incoming->type && !judge_values(loader, saved, items, count)))
            return false;
        if (!built)
            continue;
        if (!buffer_resize(&buffer, incoming->type, count))
            return reader_no_memory(in);
        conversion_run(&saved->conversion, buffer.items, items, count);
        memcpy(built->values + built->count++ * sizeof buffer, &buffer, sizeof buffer);
    }
    return true;
}

static bool hook_failed(struct loader *loader, tw_status status, const char *hook,
                        const struct type *type)
{
    error_set(loader->in.error, status == TW_NO_MEMORY ? TW_NO_MEMORY : TW_BAD_INPUT,
              "the %s hook of \"%s\" failed", hook, type->layout.name);
    return false;
}

static bool call_load_hook(struct loader *loader, struct built_values *built, const char *bytes,
                           size_t size)
{
    const struct type *type = built->type;
    struct frame frame;

    /* The hook may expect the alignment that the save hook was given. */
    if (!array_reserve(&loader->scratch, size + 1))
        return reader_no_memory(&loader->in);
    memcpy(loader->scratch.items, bytes, size);
    calls_enter(loader->calls, &frame, type->load.author, READ_ONLY);
    frame.limited_as = "a load hook";
    const tw_status status = ((load_fn *)type->load.function)(
        type->load.context, built->values + built->count * type->value_size, loader->scratch.items,
        size);
    calls_leave(loader->calls);
    built->count += !status;
    return !status || hook_failed(loader, status, "load", type);
}

static bool load_with_hook(struct loader *loader, struct incoming *incoming)
{
    struct built_values *built = NULL;

    if (incoming->type && incoming->type->load.function && !loader->rehearsal)
        built = start_building(loader, incoming);
    if (built)
        conversion_run(incoming->conversion, built->values, incoming->bytes, incoming->count);
    for (size_t i = 0; i < incoming->count; i++) {
        const size_t size = read_count(&loader->in);
        const char *bytes = read_bytes(&loader->in, size, 1);

        if (!bytes || (built && !call_load_hook(loader, built, bytes, size)))
            return false;
    }
    return true;
}

static bool load_copies(struct loader *loader, struct incoming *incoming)
{
    const struct type *type = incoming->type;
    struct built_values *built = start_building(loader, incoming);
    const struct originals originals = {incoming->bytes, type->value_size, incoming->count};

    if (!built)
        return false;

    const tw_status status =
        values_copy(type, built->values, originals, &built->count, loader->calls);
    return !status || hook_failed(loader, status, "copy", type);
}

bool load_values(struct loader *loader, struct saved_type *saved, size_t count, bool wanted,
                 struct incoming *incoming)
{
    struct reader *in = &loader->in;
    const size_t size = saved->saved.layout.bytes;

    *incoming = (struct incoming){.type = wanted ? saved->type : NULL, .count = count};
    if (!reader_ok(in) || !count || !size || saved->form == FORM_ABSENT)
        return reader_ok(in);
    if (incoming->type && !judge_type(loader, saved))
        return false;
    incoming->conversion = &saved->conversion;
    if (saved->form == FORM_BUFFER)
        return load_buffers(loader, saved, incoming);
    if (saved->form == FORM_COPIED)
        read_bytes(in, read_number(in), 1);
    incoming->bytes = read_bytes(in, count, size);
    if (!incoming->bytes ||
        (incoming->type && !judge_values(loader, saved, incoming->bytes, count)))
        return false;
    if (saved->form == FORM_SAVED)
        return load_with_hook(loader, incoming);
    return saved->form != FORM_COPIED || !incoming->type || load_copies(loader, incoming);
}

bool load_record(struct loader *loader, const tw_type *layout, void *value)
{
    struct saved_type *saved = &loader->record;

    if (!layout_read(&loader->in, &saved->saved, loader->purpose != FOR_FILE))
        return false;

    const char *bytes = read_bytes(&loader->in, 1, saved->saved.layout.bytes);
    if (!bytes || !layout)
        return bytes != NULL;
    saved->loses_values = false;
    if (!judge_layout(loader, saved, layout) || !judge_values(loader, saved, bytes, 1))
        return false;
    conversion_run(&saved->conversion, value, bytes, 1);
    return true;
}

static bool was_transient(const struct loader *loader, const char *name)
{
    for (size_t i = 0; i < loader->type_count; i++) {
        const struct saved_type *saved = loader->types.items[i];

        if (strcmp(saved->saved.layout.name, name) == 0)
            return saved->flags & SAVED_TRANSIENT;
    }
    return false;
}

bool loader_judge_kept(struct loader *loader, const tw_type *layout, const char *values,
                       size_t count)
{
    const struct type *type = types_find(&loader->store->types, layout->name);
    struct saved_type *saved = &loader->record;

    if (!type)
        return was_transient(loader, layout->name) ||
               loader_drop(loader, "component \"%s\" (no plugin registers it)", layout->name);
    saved->saved.layout = *layout;
    saved->loses_values = false;
    return judge_layout(loader, saved, &type->layout) && judge_values(loader, saved, values, count);
}

void incoming_place(const struct incoming *incoming, char *values)
{
    const struct type *type = incoming->type;

    if (incoming->built)
        memcpy(values, incoming->built, incoming->count * type->value_size);
    else if (incoming->conversion)
        conversion_run(incoming->conversion, values, incoming->bytes, incoming->count);
    else
        values_fill(values, type->value_size, incoming->count, type_initial_value(type));
}
