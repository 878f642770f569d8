#include "scene/prefab.h"

#include "reflect/migration.h"
#include "reflect/packing.h"
#include "reflect/saved_layout.h"

struct prefab {
    byte_array form;
    const char *name; /* in the form */
    struct recipe recipe;
    bool has_recipe;
};

/* One ingredient, read from a form. Its text and values point into that. */
struct saved_ingredient {
    struct saved_layout type;
    bool is_buffer;
    bool off;
    uint32_t count;
    const char *values;
};

static void write_ingredient(struct writer *writer, const struct recipe *recipe,
                             const struct ingredient *ingredient)
{
    struct packing packing = {0};

    packing_begin(&packing, writer, &ingredient->type->layout);
    write_number(writer, (ingredient->type->flags & TW_BUFFER) != 0);
    write_number(writer, ingredient->off);
    write_number(writer, ingredient->count);
    packing_write(&packing, writer, recipe_value(recipe, ingredient, 0), ingredient->count);
    packing_free(&packing);
}

static bool read_ingredient(struct reader *reader, struct saved_ingredient *saved)
{
    if (!layout_read(reader, &saved->type, false))
        return false;
    saved->is_buffer = read_flag(reader);
    saved->off = read_flag(reader);
    saved->count = (uint32_t)read_at_most(reader, UINT32_MAX, "the length of a buffer");
    if (saved->is_buffer ? !saved->type.layout.bytes : saved->count != 1)
        return reader_damaged(reader, "a prefab has the wrong number of \"%s\"",
                              saved->type.layout.name);
    saved->values = saved->type.layout.bytes
                        ? read_bytes(reader, saved->count, saved->type.layout.bytes)
                        : NULL;
    return reader_ok(reader);
}

static bool convert_values(struct recipe *recipe, struct ingredient *ingredient,
                           const struct saved_ingredient *saved)
{
    const tw_type *layout = &ingredient->type->layout;

    if (!saved->values || !saved->count || !layout->bytes ||
        saved->is_buffer != ((ingredient->type->flags & TW_BUFFER) != 0))
        return true;
    return (!saved->is_buffer || recipe_reset(recipe, ingredient, saved->count)) &&
           migration_run(recipe_value(recipe, ingredient, 0), layout, saved->values,
                         &saved->type.layout, saved->count, NULL) == TW_OK;
}

static tw_status add_ingredient(struct recipe *recipe, struct types *types,
                                const struct saved_ingredient *saved, struct error *error)
{
    struct type *type = types_find(types, saved->type.layout.name);

    /* A world that started from a snapshot has not read the scene that introduced the tag. */
    if (!type && !saved->type.layout.bytes) {
        type = types_introduce_tag(types, saved->type.layout.name, error);
        if (!type)
            return error->status;
    }
    if (!type || type->builtin)
        return TW_OK;

    struct ingredient *ingredient = recipe_add(recipe, type);
    if (!ingredient || !convert_values(recipe, ingredient, saved))
        return error_no_memory(error);
    ingredient->off = saved->off && (type->flags & TW_ENABLEABLE);
    return TW_OK;
}

/* Reads the form, into the recipe if there are `types` and otherwise only to check it. */
static void read_form(struct prefab *prefab, struct types *types, struct error *error)
{
    struct reader reader = {prefab->form.items, prefab->form.items + prefab->form.count, error};
    struct saved_ingredient saved = {0};

    prefab->name = read_text(&reader);
    for (size_t left = read_count(&reader); left && read_ingredient(&reader, &saved); left--) {
        if (types && add_ingredient(&prefab->recipe, types, &saved, error))
            break;
    }
    array_free(&saved.type.fields);
}

static struct prefab *checked(struct prefab *prefab, struct error *error)
{
    if (error->status == TW_OK)
        read_form(prefab, NULL, error);
    if (error->status == TW_OK)
        return prefab;
    prefab_free(prefab);
    return NULL;
}

struct prefab *prefab_new(const char *name, const struct recipe *recipe)
{
    struct prefab *prefab = memory_zeroed(1, sizeof *prefab);
    struct error error = {0};

    if (!prefab)
        return NULL;

    struct writer writer = {&prefab->form, &error};
    write_text(&writer, name);
    write_number(&writer, recipe->ingredients.count);
    for (size_t i = 0; i < recipe->ingredients.count; i++)
        write_ingredient(&writer, recipe, &recipe->ingredients.items[i]);
    return checked(prefab, &error);
}

void prefab_write(const struct prefab *prefab, struct writer *writer)
{
    write_number(writer, prefab->form.count);
    write_bytes(writer, prefab->form.items, prefab->form.count);
}

static bool is_outdated(const tw_type *saved, const struct types *types, struct error *error)
{
    const struct type *type = types_find(types, saved->name);
    struct packing packing = {0};
    struct error difference;
    bool outdated = saved->bytes != 0;

    if (type && packing_plan(&packing, &type->layout))
        outdated = !layout_equal(saved, packing.layout, &difference);
    else if (type)
        error_no_memory(error);
    packing_free(&packing);
    return outdated;
}

/* What a prefab has lost must leave its form too, or the next snapshot would have it to lose. */
static struct prefab *renewed(struct prefab *prefab, struct types *types, struct error *error)
{
    struct reader reader = {prefab->form.items, prefab->form.items + prefab->form.count, error};
    struct saved_ingredient saved = {0};
    struct prefab *fresh = NULL;
    bool outdated = false;

    read_text(&reader);
    for (size_t left = read_count(&reader); left && read_ingredient(&reader, &saved); left--)
        outdated |= is_outdated(&saved.type.layout, types, error);
    array_free(&saved.type.fields);
    if (!outdated && error->status == TW_OK)
        return prefab;
    read_form(prefab, types, error);
    if (error->status == TW_OK)
        fresh = prefab_new(prefab->name, &prefab->recipe);
    prefab_free(prefab);
    return fresh;
}

struct prefab *prefab_read(struct reader *reader, struct types *types)
{
    const size_t size = read_count(reader);
    const char *form = read_bytes(reader, size, 1);

    if (!reader_ok(reader) || !size) {
        reader_damaged(reader, "a prefab is empty");
        return NULL;
    }

    struct prefab *prefab = memory_zeroed(1, sizeof *prefab);
    if (!prefab || !array_append(&prefab->form, form, size))
        reader_no_memory(reader);
    prefab = prefab ? checked(prefab, reader->error) : NULL;
    return prefab && types ? renewed(prefab, types, reader->error) : prefab;
}

const char *prefab_name(const struct prefab *prefab)
{
    return prefab->name;
}

struct recipe *prefab_recipe(struct prefab *prefab, tw_world *world, struct error *error)
{
    if (!prefab->has_recipe) {
        error->status = TW_OK;
        prefab_forget_recipe(prefab);
        read_form(prefab, &world->store.types, error);
        prefab->has_recipe = error->status == TW_OK;
    }
    return prefab->has_recipe ? &prefab->recipe : NULL;
}

bool prefab_judge(const struct prefab *prefab, struct loader *loader)
{
    struct error *error = loader->in.error;
    struct reader reader = {prefab->form.items, prefab->form.items + prefab->form.count, error};
    struct saved_ingredient saved = {0};

    read_text(&reader);
    for (size_t left = read_count(&reader); left && read_ingredient(&reader, &saved); left--) {
        if (saved.type.layout.bytes &&
            !loader_judge_kept(loader, &saved.type.layout, saved.values, saved.count))
            break;
    }
    array_free(&saved.type.fields);
    if (error->status == TW_BAD_INPUT)
        error_prefix(error, "prefab \"%s\": ", prefab->name);
    return error->status == TW_OK;
}

void prefab_forget_recipe(struct prefab *prefab)
{
    recipe_free(&prefab->recipe);
    prefab->has_recipe = false;
}

void prefab_free(struct prefab *prefab)
{
    if (!prefab)
        return;
    recipe_free(&prefab->recipe);
    array_free(&prefab->form);
    memory_free(prefab);
}
