#include "scene/prefab.h"

#include "reflect/enums.h"
#include "reflect/migration.h"
#include "reflect/packing.h"
#include "reflect/saved_layout.h"

struct prefab {
    byte_array form;
    const char *name; /* in the form */
    struct tree tree;
    bool has_tree;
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
    if (!type || (type->builtin && !type->is_local))
        return TW_OK;

    struct ingredient *ingredient = recipe_add(recipe, type);
    if (!ingredient || !convert_values(recipe, ingredient, saved))
        return error_no_memory(error);
    ingredient->off = saved->off && (type->flags & TW_ENABLEABLE);
    return TW_OK;
}

/* A walk over the ingredients of all the nodes of a form. */
struct form_reader {
    struct reader reader;
    struct tree *tree; /* gets the nodes, if it is not null */
    size_t nodes;      /* so far */
    size_t left;       /* ingredients of the last */
    struct saved_ingredient saved;
};

static struct form_reader begin_form(const struct prefab *prefab, struct error *error)
{
    return (struct form_reader){
        .reader = {prefab->form.items, prefab->form.items + prefab->form.count, error}};
}

static bool read_node(struct form_reader *form)
{
    struct reader *reader = &form->reader;
    const char *name = read_text(reader);
    uint32_t parent = NO_NODE;
    uint32_t count = 1;

    if (form->nodes) {
        parent = (uint32_t)read_at_most(reader, form->nodes - 1, "the parent of a prefab's child");
        count = (uint32_t)read_at_most(reader, MAX_TREE_ENTITIES, "the count of a prefab's child");
    }
    form->left = read_count(reader);
    form->nodes++;
    if (!form->tree || !reader_ok(reader))
        return reader_ok(reader);
    if (parent != NO_NODE && (tree_at(form->tree, parent)->depth == MAX_TREE_DEPTH ||
                              tree_child(form->tree, parent, name) != NO_NODE))
        return reader_damaged(reader, "the children of a prefab nest too deep or share a name");
    if (parent != NO_NODE && !tree_is_child_name(name))
        return reader_damaged(reader, "a prefab's child has a name that cannot be part of a path");
    if (!tree_add(form->tree, parent, name))
        return reader_no_memory(reader);
    array_last(&form->tree->nodes).count = count;
    return true;
}

/* False at the end, and after a failure. */
static bool next_ingredient(struct form_reader *form)
{
    while (!form->left) {
        if (form->reader.at == form->reader.end || !read_node(form))
            return false;
    }
    form->left--;
    return read_ingredient(&form->reader, &form->saved);
}

static void end_form(struct form_reader *form)
{
    saved_layout_free(&form->saved.type);
}

/* Reads the form into the tree, whose recipes stay empty unless there are `types`. */
static void read_form(struct prefab *prefab, struct types *types, struct error *error)
{
    struct form_reader form = begin_form(prefab, error);

    prefab_forget_recipe(prefab);
    form.tree = &prefab->tree;
    while (next_ingredient(&form)) {
        if (types &&
            add_ingredient(&array_last(&prefab->tree.nodes).recipe, types, &form.saved, error))
            break;
    }
    if (error->status == TW_OK && tree_count(&prefab->tree, 0) > MAX_TREE_ENTITIES)
        reader_damaged(&form.reader, "a prefab has too many entities");
    if (error->status == TW_OK)
        prefab->name = tree_at(&prefab->tree, 0)->name;
    end_form(&form);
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

static void write_node(struct writer *writer, const struct node *node)
{
    write_text(writer, node->name);
    if (node->parent != NO_NODE) {
        write_number(writer, node->parent);
        write_number(writer, node->count);
    }
    write_number(writer, node->recipe.ingredients.count);
    for (size_t i = 0; i < node->recipe.ingredients.count; i++)
        write_ingredient(writer, &node->recipe, &node->recipe.ingredients.items[i]);
}

struct prefab *prefab_new(const struct tree *tree)
{
    struct prefab *prefab = memory_zeroed(1, sizeof *prefab);
    struct error error = {0};

    if (!prefab)
        return NULL;

    struct writer writer = {&prefab->form, &error};
    for (size_t i = 0; i < tree->nodes.count; i++)
        write_node(&writer, tree_at(tree, i));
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
        outdated = !layout_equal(saved, packing.layout, &difference) ||
                   !enums_include(saved, packing.layout) || !enums_include(packing.layout, saved);
    else if (type)
        error_no_memory(error);
    packing_free(&packing);
    return outdated;
}

/* What a prefab has lost must leave its form too, or the next snapshot would have it to lose. */
static struct prefab *renewed(struct prefab *prefab, struct types *types, struct error *error)
{
    struct form_reader form = begin_form(prefab, error);
    struct prefab *fresh = NULL;
    bool outdated = false;

    while (next_ingredient(&form))
        outdated |= is_outdated(&form.saved.type.layout, types, error);
    end_form(&form);
    if (!outdated && error->status == TW_OK)
        return prefab;
    read_form(prefab, types, error);
    if (error->status == TW_OK)
        fresh = prefab_new(&prefab->tree);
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

struct tree *prefab_tree(struct prefab *prefab, tw_world *world, struct error *error)
{
    if (!prefab->has_tree) {
        error->status = TW_OK;
        read_form(prefab, &world->store.types, error);
        prefab->has_tree = error->status == TW_OK;
    }
    return prefab->has_tree ? &prefab->tree : NULL;
}

bool prefab_judge(const struct prefab *prefab, struct loader *loader)
{
    struct error *error = loader->in.error;
    struct form_reader form = begin_form(prefab, error);
    const struct saved_ingredient *saved = &form.saved;

    while (next_ingredient(&form)) {
        if (saved->type.layout.bytes &&
            !loader_judge_kept(loader, &saved->type.layout, saved->values, saved->count))
            break;
    }
    end_form(&form);
    if (error->status == TW_BAD_INPUT)
        error_prefix(error, "prefab \"%s\": ", prefab->name);
    return error->status == TW_OK;
}

struct outer_redirection {
    struct redirection own;
    struct redirection *given;
    bool has_changed;
};

static tw_entity redirect_if_outer(struct redirection *redirection, tw_entity entity)
{
    struct outer_redirection *outer = (struct outer_redirection *)redirection;
    const tw_entity target = tw_is_null(entity) || is_tree_reference(entity)
                                 ? entity
                                 : outer->given->target(outer->given, entity);

    outer->has_changed |= !tw_same(target, entity);
    return target;
}

bool prefab_redirect(struct prefab *prefab, struct redirection *redirection)
{
    struct outer_redirection outer = {{.target = redirect_if_outer}, .given = redirection};
    struct error error = {0};
    struct form_reader form = begin_form(prefab, &error);

    while (next_ingredient(&form)) {
        if (form.saved.values)
            redirect_values(&outer.own, &form.saved.type.layout,
                            prefab->form.items + (form.saved.values - prefab->form.items),
                            form.saved.count);
    }
    end_form(&form);
    if (outer.has_changed)
        prefab_forget_recipe(prefab);
    return error.status == TW_OK;
}

void prefab_forget_recipe(struct prefab *prefab)
{
    tree_free(&prefab->tree);
    prefab->has_tree = false;
}

void prefab_free(struct prefab *prefab)
{
    if (!prefab)
        return;
    tree_free(&prefab->tree);
    array_free(&prefab->form);
    memory_free(prefab);
}
